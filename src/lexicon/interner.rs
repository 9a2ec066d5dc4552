//! Numbers the distinct units of some text in memory, so that each is projected and looked up once.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A unit of fewer than eight bytes is its own key, so most lookups touch the table alone.
struct Slot {
    /// The bytes of a short unit, or the hash of a longer one.
    key: u64,
    length: u32,
    number: u32,
}

#[derive(Default)]
pub(super) struct Interner {
    slots: HashTable<Slot>,
    hasher: RandomState,
    text: String,
    ends: Vec<usize>,
}

impl Interner {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// An upper estimate, allowing for the table's next doubling.
    pub fn bytes(&self) -> usize {
        self.len() * 80 + self.text.len()
    }

    pub fn units(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|number| unit(&self.text, &self.ends, number))
    }

    /// Appends the number of each unit of a line, which is split at ASCII whitespace.
    pub fn intern_line(&mut self, line: &str, numbers: &mut Vec<u32>) {
        const ONES: u64 = u64::MAX / 255;
        let (bytes, mut at) = (line.as_bytes(), 0);
        while at < bytes.len() {
            // Finds the first byte up to a space among eight at once, which saves a mispredicted branch a unit.
            let word = bytes[at..].first_chunk().map_or(u64::MAX, |&word| u64::from_le_bytes(word));
            let mut length = (word.wrapping_sub(ONES * 0x21) & !word & (ONES * 0x80)).trailing_zeros() as usize / 8;
            let key = if length < 8 && bytes[at + length] == b' ' {
                word & !(u64::MAX << (8 * length))
            } else {
                length = bytes[at..].iter().position(u8::is_ascii_whitespace).unwrap_or(bytes.len() - at);
                match &bytes[at..at + length] {
                    short if length < 8 => short.iter().rev().fold(0, |key, &byte| key << 8 | u64::from(byte)),
                    long => self.hasher.hash_one(long),
                }
            };
            if length > 0 {
                numbers.push(self.intern(key, &line[at..at + length]));
            }
            at += length + 1;
        }
    }

    #[inline(always)]
    fn intern(&mut self, key: u64, wanted: &str) -> u32 {
        let (hash, length) = (self.hasher.hash_one(key), wanted.len() as u32);
        let is_wanted = |slot: &Slot| {
            slot.key == key
                && slot.length == length
                && (length < 8 || unit(&self.text, &self.ends, slot.number as usize) == wanted)
        };
        if let Some(slot) = self.slots.find(hash, is_wanted) {
            return slot.number;
        }
        let number = self.len() as u32;
        self.text.push_str(wanted);
        self.ends.push(self.text.len());
        self.slots.insert_unique(hash, Slot { key, length, number }, |slot| self.hasher.hash_one(slot.key));
        number
    }
}

fn unit<'a>(text: &'a str, ends: &[usize], number: usize) -> &'a str {
    &text[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn splits_as_the_standard_library_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut interner, mut numbers, mut expected) = (Interner::default(), Vec::new(), Vec::new());
        for _ in 0..3000 {
            let pieces = ["a", "a", "a", "bcd", "é", "!", "\0", "\u{1}", "\u{a0}", " ", " ", "\t", "\r"];
            let line: String = (0..rng.usize(..30)).map(|_| rng.choice(pieces).unwrap()).collect();
            interner.intern_line(&line, &mut numbers);
            expected.extend(line.split_ascii_whitespace().map(String::from));
        }
        let units: Vec<_> = interner.units().collect();
        assert!(units.iter().all_unique());
        assert!(numbers.iter().map(|&number| units[number as usize]).eq(&expected));
    }
}
