//! Numbers the distinct units of some text in memory, so that each is projected and looked up once.
//!
//! With a general hash table this was a third of training, nearly all of it spent waiting for memory. Here a short
//! unit is its own key, so that a lookup touches one cache line, and a group of lookups wait for theirs together.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use crate::support::budget::{discard, scattered};

/// A slot is a key and a number. The key is a unit of fewer bytes than this followed by its length, or else the
/// unit's hash followed by this. A vacant slot is zero.
const KEY_BYTES: usize = 12;
const NUMBER_SHIFT: usize = 8 * KEY_BYTES;
const LENGTH_SHIFT: usize = NUMBER_SHIFT - 8;
const GROUP: usize = 32;

pub(super) struct Interner {
    /// A power of two of them, at most five eighths full, probed linearly.
    slots: Vec<u128>,
    hasher: RandomState,
    text: String,
    ends: Vec<usize>,
}

impl Default for Interner {
    fn default() -> Self {
        Self { slots: vec![0; 64], hasher: RandomState::default(), text: String::new(), ends: Vec::new() }
    }
}

fn key_of(slot: u128) -> u128 {
    slot & !(u128::MAX << NUMBER_SHIFT)
}

impl Interner {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// An upper estimate, allowing for the table's next doubling.
    pub fn bytes(&self) -> usize {
        self.len() * 96 + self.text.len()
    }

    /// Frees the table. It can then list its units, but take no more.
    pub fn close(&mut self) {
        discard(std::mem::take(&mut self.slots));
    }

    pub fn units(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|number| self.unit(number))
    }

    fn unit(&self, number: usize) -> &str {
        &self.text[number.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[number]]
    }

    /// Appends the number of each unit of a line, which is split at ASCII whitespace.
    pub fn intern_line(&mut self, line: &str, numbers: &mut Vec<u32>) {
        let (mut group, mut at) = (Vec::with_capacity(GROUP), 0);
        while at < line.len() {
            while group.len() < GROUP && at < line.len() {
                let (key, length) = self.first_key(&line.as_bytes()[at..]);
                if length > 0 {
                    group.push((key, self.hasher.hash_one(key) as usize, at..at + length));
                }
                at += length + 1;
            }
            let mask = self.slots.len() - 1;
            std::hint::black_box(group.iter().fold(0, |touched, (_, hash, _)| touched ^ self.slots[hash & mask] as u8));
            numbers.extend(group.drain(..).map(|(key, hash, unit)| self.intern(key, hash, || &line[unit.clone()])));
        }
    }

    /// The key and length of what precedes the first whitespace.
    #[inline(always)]
    fn first_key(&self, bytes: &[u8]) -> (u128, usize) {
        const ONES: u128 = u128::MAX / 255;
        // Finding the first byte up to a space among sixteen at once saves a mispredicted branch a unit.
        let word = bytes.first_chunk().map_or(u128::MAX, |&word| u128::from_le_bytes(word));
        let length = (word.wrapping_sub(ONES * 0x21) & !word & (ONES * 0x80)).trailing_zeros() as usize / 8;
        let (content, length) = if length < KEY_BYTES && bytes[length] == b' ' {
            (word & !(u128::MAX << (8 * length)), length)
        } else {
            let unit = &bytes[..bytes.iter().position(u8::is_ascii_whitespace).unwrap_or(bytes.len())];
            let packed = || unit.iter().rev().fold(0, |key, &byte| key << 8 | u128::from(byte));
            (if unit.len() < KEY_BYTES { packed() } else { self.hasher.hash_one(unit).into() }, unit.len())
        };
        (content | (length.min(KEY_BYTES) as u128) << LENGTH_SHIFT, length)
    }

    #[inline(always)]
    fn intern<'a>(&mut self, key: u128, hash: usize, unit: impl Fn() -> &'a str) -> u32 {
        let (mask, is_whole) = (self.slots.len() - 1, key >> LENGTH_SHIFT < KEY_BYTES as u128);
        let mut at = hash & mask;
        while self.slots[at] != 0 {
            let number = (self.slots[at] >> NUMBER_SHIFT) as u32;
            if key_of(self.slots[at]) == key && (is_whole || self.unit(number as usize) == unit()) {
                return number;
            }
            at = (at + 1) & mask;
        }
        let number = self.len() as u32;
        self.slots[at] = key | u128::from(number) << NUMBER_SHIFT;
        self.text.push_str(unit());
        self.ends.push(self.text.len());
        if self.len() > self.slots.len() / 8 * 5 {
            self.grow();
        }
        number
    }

    #[cold]
    fn grow(&mut self) {
        let mask = 2 * self.slots.len() - 1;
        let old = std::mem::replace(&mut self.slots, scattered(mask + 1, || 0));
        for &slot in old.iter().filter(|&&slot| slot != 0) {
            let mut at = self.hasher.hash_one(key_of(slot)) as usize & mask;
            while self.slots[at] != 0 {
                at = (at + 1) & mask;
            }
            self.slots[at] = slot;
        }
        discard(old);
    }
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
            let pieces = ["a", "a", "a", "bcd", "efghijk", "é", "!", "\0", "\u{1}", "\u{a0}", " ", " ", "\t", "\r"];
            let line: String = (0..rng.usize(..30)).map(|_| rng.choice(pieces).unwrap()).collect();
            interner.intern_line(&line, &mut numbers);
            expected.extend(line.split_ascii_whitespace().map(String::from));
        }
        let units: Vec<_> = interner.units().collect();
        assert!(units.iter().all_unique());
        assert!(numbers.iter().map(|&number| units[number as usize]).eq(&expected));
    }
}
