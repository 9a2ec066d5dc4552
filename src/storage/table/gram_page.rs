//! Pages whose keys are short lists of ids, coded as a walk of their trie: most entries are a header byte and the
//! step from the previous sibling's id. `schema/README.md` gives the bytes.

use super::restarts::OpenPage;
use super::{Format, GramPage, Numbers, PageBuilder, varint};
use crate::support::error::Result;

pub(crate) const MAX_GRAM: usize = 8;

pub(super) const RESTART_INTERVAL: usize = 32;
/// Three step bytes of this value are followed by the real step in four.
pub(super) const WIDE_STEP: u32 = 0xff_ffff;

/// How a value is coded: the top three bits of the header.
pub(super) mod class {
    /// No entry: a trie node on the way to one.
    pub const PASSAGE: u8 = 0;
    pub const ONE: u8 = 1;
    pub const ONE_ONE: u8 = 2;
    pub const TWO: u8 = 3;
    /// The first number in a byte. Zero is a deletion.
    pub const BYTE: u8 = 4;
    /// Three numbers in 3, 3 and 2 bits.
    pub const THREE_IN_A_BYTE: u8 = 5;
    /// Five numbers in 5, 5, 2, 1 and 3 bits.
    pub const FIVE_IN_TWO_BYTES: u8 = 6;
    /// A length byte, then varints.
    pub const LIST: u8 = 7;
    /// For each class but the last, the numbers that it stands for, and the bits that it has for each.
    pub static PACKING: [([u8; 6], [u8; 6]); 8] = [
        ([0; 6], [0; 6]),
        ([1, 0, 0, 0, 0, 0], [0; 6]),
        ([1, 1, 0, 0, 0, 0], [0; 6]),
        ([2, 0, 0, 0, 0, 0], [0; 6]),
        ([0; 6], [8, 0, 0, 0, 0, 0]),
        ([0; 6], [3, 3, 2, 0, 0, 0]),
        ([0; 6], [5, 5, 2, 1, 3, 0]),
        ([0; 6], [0; 6]),
    ];

    /// The bytes of a value of this class, of which `first` would be the first.
    #[inline(always)]
    pub fn bytes(class: u8, first: u8) -> usize {
        /// Four bits for each class.
        const FIXED: usize = 0x1211_0000;
        (FIXED >> (4 * class) & 3) + std::hint::select_unpredictable(class == LIST, first.into(), 0)
    }
}

/// Keys of ids.
pub(crate) struct Grams;

impl Format for Grams {
    type Item = u32;
    type Page = GramPage;
    type Builder = GramPageBuilder;

    fn write_key(key: &[u32], bytes: &mut Vec<u8>) {
        bytes.extend(key.iter().flat_map(|id| id.to_be_bytes()));
    }

    fn read_key(bytes: &[u8], key: &mut Vec<u32>) {
        key.extend(bytes.as_chunks().0.iter().map(|&id| u32::from_be_bytes(id)));
    }
}

pub(crate) struct GramPageBuilder {
    page: OpenPage,
    until_restart: usize,
    shortest: usize,
    last: [u32; MAX_GRAM],
    last_length: usize,
}

impl GramPageBuilder {
    /// Writes the node whose key is `key[..max(depth + 1, shortest)]`, and returns where its header is.
    #[inline(always)]
    fn write_node(&mut self, key: &[u32], depth: usize) -> usize {
        let step = if depth < self.last_length { key[depth] - self.last[depth] - 1 } else { key[depth] };
        let step_bytes = (4 - step.leading_zeros() as usize / 8).min(3);
        let header = self.page.bytes.len();
        let coded = u32::from(depth as u8 | (step_bytes as u8) << 3) | step.min(WIDE_STEP) << 8;
        self.page.bytes.extend_from_slice(&coded.to_le_bytes());
        self.page.bytes.truncate(header + 1 + step_bytes);
        if step >= WIDE_STEP {
            self.page.bytes.extend_from_slice(&step.to_le_bytes());
        }
        self.last[depth] = key[depth];
        self.last_length = depth + 1;
        while self.last_length < self.shortest {
            self.last[self.last_length] = key[self.last_length];
            varint::write(&mut self.page.bytes, key[self.last_length].into());
            self.last_length += 1;
        }
        header
    }

    fn write_restart(&mut self, key: &[u32]) -> usize {
        let header = self.page.bytes.len();
        self.page.restart();
        self.until_restart = RESTART_INTERVAL;
        self.page.bytes.push(key.len() as u8 - 1);
        key.iter().for_each(|&id| varint::write(&mut self.page.bytes, id.into()));
        self.last[..key.len()].copy_from_slice(key);
        self.last_length = key.len();
        header
    }

    #[inline(always)]
    fn write_value(&mut self, value: &Numbers) -> u8 {
        let [a, b, c, d, e, f] = *value;
        if c | d | e | f == 0 {
            match (a, b) {
                (1, 0) => return class::ONE,
                (1, 1) => return class::ONE_ONE,
                (2, 0) => return class::TWO,
                (..256, 0) => {
                    self.page.bytes.push(a as u8);
                    return class::BYTE;
                }
                _ => {}
            }
        }
        if a >> 3 | b >> 3 | c >> 2 | d | e | f == 0 {
            self.page.bytes.push((a | b << 3 | c << 6) as u8);
            return class::THREE_IN_A_BYTE;
        }
        if a >> 5 | b >> 5 | c >> 2 | d >> 1 | e >> 3 | f == 0 {
            self.page.bytes.extend_from_slice(&((a | b << 5 | c << 10 | d << 12 | e << 13) as u16).to_le_bytes());
            return class::FIVE_IN_TWO_BYTES;
        }
        let length_at = self.page.bytes.len();
        self.page.bytes.push(0);
        let used = value.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1);
        value[..used].iter().for_each(|&number| varint::write(&mut self.page.bytes, number));
        self.page.bytes[length_at] = (self.page.bytes.len() - length_at - 1) as u8;
        class::LIST
    }
}

impl PageBuilder<u32> for GramPageBuilder {
    fn new(shortest: u8) -> Self {
        let (page, shortest) = (OpenPage::new(shortest), shortest.into());
        Self { page, until_restart: 0, shortest, last: [0; MAX_GRAM], last_length: 0 }
    }

    #[inline]
    fn push(&mut self, key: &[u32], value: &Numbers) {
        let header = if self.until_restart == 0 {
            self.write_restart(key)
        } else {
            let shared = key.iter().zip(&self.last[..self.last_length]).take_while(|(a, b)| a == b).count();
            let mut header = self.write_node(key, shared);
            while self.last_length < key.len() {
                header = self.write_node(key, self.last_length);
            }
            header
        };
        self.until_restart -= 1;
        let class = self.write_value(value);
        self.page.bytes[header] |= class << 5;
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.page.is_full()
    }

    fn flush(&mut self, sink: impl FnOnce(&[u32], &[u8]) -> Result<()>) -> Result<()> {
        self.until_restart = 0;
        self.page.flush(|bytes| sink(&self.last[..self.last_length], bytes))
    }
}
