//! Pages whose keys are short lists of ids, coded as a walk of their trie: most entries are a header byte and the
//! step from the previous sibling's id. `schema/README.md` gives the bytes.

use std::cmp::Ordering;

use super::restarts::{self, OpenPage};
use super::{Format, Numbers, PAGE_BYTES, Page, PageBuilder, malformed_page, varint};
use crate::support::error::Result;

pub(crate) const MAX_GRAM: usize = 8;

const RESTART_INTERVAL: usize = 32;
/// Room for a full page, its last entry, its restart list, and for reading a little past the end.
const BUFFER_BYTES: usize = PAGE_BYTES + 1024;
/// Three step bytes of this value are followed by the real step in four.
const WIDE_STEP: u32 = 0xff_ffff;

/// How a value is coded: the top three bits of the header.
mod class {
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
    pub const BYTES: [usize; 8] = [0, 0, 0, 0, 1, 1, 2, 1];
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

pub(crate) struct GramPage {
    bytes: Box<[u8; BUFFER_BYTES]>,
    shortest: usize,
    /// Where the entries end and the restart list begins.
    end: usize,
    restarts: usize,
    /// The next restart, and where it starts; `end` if there is none.
    next_restart: usize,
    next_restart_at: usize,
    /// Where the next node starts.
    at: usize,
    key: [u32; MAX_GRAM],
    length: usize,
    class: u8,
    value_at: usize,
}

impl Default for GramPage {
    fn default() -> Self {
        Self {
            bytes: Box::new([0; BUFFER_BYTES]),
            shortest: 0,
            end: 0,
            restarts: 0,
            next_restart: 0,
            next_restart_at: 0,
            at: 0,
            key: [0; MAX_GRAM],
            length: 0,
            class: class::PASSAGE,
            value_at: 0,
        }
    }
}

impl GramPage {
    #[inline(always)]
    fn four_bytes(&self, at: usize) -> u32 {
        self.bytes[at..].first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes))
    }

    #[inline]
    fn restart_at(&self, restart: usize) -> usize {
        if restart < self.restarts {
            (self.four_bytes(self.end + 2 * restart) as usize & 0xffff).min(self.end)
        } else {
            self.end
        }
    }

    #[inline]
    fn compare_restart(&self, restart: usize, target: &[u32]) -> Ordering {
        let mut at = self.restart_at(restart);
        let length = usize::from(self.bytes[at] & 7) + 1;
        at += 1;
        for &wanted in &target[..length.min(target.len())] {
            let id = varint::read(&self.bytes[..], &mut at) as u32;
            if id != wanted {
                return id.cmp(&wanted);
            }
        }
        length.cmp(&target.len())
    }

    /// Moves to the next restart, if there is one.
    fn enter_restart(&mut self) -> bool {
        if self.next_restart >= self.restarts {
            return false;
        }
        self.at = self.restart_at(self.next_restart);
        self.next_restart += 1;
        self.next_restart_at = self.restart_at(self.next_restart);
        let header = self.bytes[self.at];
        self.at += 1;
        self.length = usize::from(header & 7) + 1;
        for id in &mut self.key[..self.length] {
            *id = varint::read(&self.bytes[..], &mut self.at) as u32;
        }
        self.pass_value(header >> 5);
        true
    }

    #[inline(always)]
    fn pass_value(&mut self, class: u8) {
        self.class = class;
        self.value_at = self.at;
        self.at += class::BYTES[usize::from(class & 7)];
        if class == class::LIST {
            self.at += usize::from(self.bytes[self.value_at]);
        }
    }

    /// Moves to the next node, and returns how many ids it is known to share with the one before.
    #[inline(always)]
    fn step(&mut self) -> Option<usize> {
        if self.at >= self.next_restart_at {
            return self.enter_restart().then_some(0);
        }
        let coded = self.four_bytes(self.at);
        let (depth, step_bytes) = (coded as usize & 7, coded as usize >> 3 & 3);
        let mut step = coded >> 8 & !(u32::MAX << (8 * step_bytes));
        self.at += 1 + step_bytes;
        if step == WIDE_STEP {
            step = self.four_bytes(self.at);
            self.at += 4;
        }
        let base = std::hint::select_unpredictable(depth < self.length, self.key[depth].wrapping_add(1), 0);
        self.key[depth] = base.wrapping_add(step);
        self.length = depth + 1;
        while self.length < self.shortest {
            self.key[self.length] = varint::read(&self.bytes[..], &mut self.at) as u32;
            self.length += 1;
        }
        self.pass_value(coded as u8 >> 5);
        Some(depth)
    }
}

impl Page<u32> for GramPage {
    fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let (shortest, entries, restarts) = restarts::split(bytes)?;
        if entries.len() >= PAGE_BYTES + 256 || shortest > MAX_GRAM {
            return Err(malformed_page());
        }
        (self.shortest, self.end, self.restarts) = (shortest, entries.len(), restarts.len());
        self.bytes[..bytes.len()].copy_from_slice(bytes);
        self.next_restart = 0;
        if self.enter_restart() { Ok(()) } else { Err(malformed_page()) }
    }

    #[inline]
    fn advance(&mut self) -> bool {
        while self.step().is_some() {
            if self.class != class::PASSAGE {
                return true;
            }
        }
        false
    }

    fn seek(&mut self, target: &[u32]) -> bool {
        let reaches = |restart| self.compare_restart(restart, target).is_le();
        if self.next_restart < self.restarts && reaches(self.next_restart) {
            let (mut low, mut size) = (self.next_restart, self.restarts - self.next_restart);
            while size > 1 {
                let half = size / 2;
                low = std::hint::select_unpredictable(reaches(low + half), low + half, low);
                size -= half;
            }
            self.next_restart = low;
            self.enter_restart();
        }
        let wanted: [u32; MAX_GRAM] = std::array::from_fn(|depth| target.get(depth).copied().unwrap_or(0));
        let mut matched = 0;
        loop {
            while matched < self.length.min(target.len()) && self.key[matched] == wanted[matched] {
                matched += 1;
            }
            if matched == target.len() || (matched < self.length && self.key[matched] > wanted[matched]) {
                return self.class != class::PASSAGE || self.advance();
            }
            // Nodes below the point where the key falls short of the target, and smaller siblings, are all less.
            loop {
                let Some(depth) = self.step() else { return false };
                if !((depth > matched) | ((depth == matched) & (self.key[depth] < wanted[depth]))) {
                    matched = depth;
                    break;
                }
            }
        }
    }

    #[inline]
    fn key(&self) -> &[u32] {
        &self.key[..self.length]
    }

    #[inline]
    fn value(&self) -> Numbers {
        if self.class == class::LIST {
            let mut at = self.value_at + 1;
            return std::array::from_fn(|_| if at < self.at { varint::read(&self.bytes[..], &mut at) } else { 0 });
        }
        // Through a table, since no processor predicts a branch on the class.
        let (fixed, widths) = &class::PACKING[usize::from(self.class & 7)];
        let mut bits = u64::from(self.four_bytes(self.value_at));
        std::array::from_fn(|index| {
            let number = bits & !(u64::MAX << widths[index]);
            bits >>= widths[index];
            number | u64::from(fixed[index])
        })
    }
}
