//! Sorting strings of bytes.

use super::spill::{FRAME_BYTES, Framing, Merge, Spills};
use super::{ScratchSpace, reserve_within, sort_in_parallel};
use crate::support::error::Result;

/// The layout of spilled strings: a length in four bytes, then the string.
#[derive(Clone, Copy)]
struct LengthFirst;

impl LengthFirst {
    fn record(self, bytes: &[u8], start: usize) -> &[u8] {
        &bytes[start..][..self.length(&bytes[start..])]
    }
}

impl Framing for LengthFirst {
    type Item = u8;

    fn length(&self, items: &[u8]) -> usize {
        4 + items.first_chunk().map_or(0, |&length| u32::from_ne_bytes(length) as usize)
    }

    fn key<'a>(&self, record: &'a [u8]) -> &'a [u8] {
        &record[4..]
    }

    fn rank(&self, key: &[u8]) -> u64 {
        rank_of(key)
    }
}

/// A string's first eight bytes as a number, for fast comparison. Only strings with equal ranks need comparing in full.
pub(crate) fn rank_of(string: &[u8]) -> u64 {
    let padded = || std::array::from_fn(|index| string.get(index).copied().unwrap_or(0));
    u64::from_be_bytes(string.first_chunk().copied().unwrap_or_else(padded))
}

pub(crate) struct StringSorter {
    bytes: Vec<u8>,
    /// Each string's rank, and where it starts.
    index: Vec<(u64, usize)>,
    spills: Spills<LengthFirst>,
    space: ScratchSpace,
}

impl StringSorter {
    pub fn new(space: ScratchSpace) -> Self {
        Self { bytes: Vec::new(), index: Vec::new(), spills: Spills::new(LengthFirst, &space), space }
    }

    /// Adds the concatenation of these parts as one string.
    pub fn push(&mut self, parts: &[&[u8]]) -> Result<()> {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let limit = self.space.bytes.max(FRAME_BYTES);
        if self.bytes.len() + length > limit / 2 || size_of_val(self.index.as_slice()) >= limit / 2 {
            self.spill()?;
        }
        reserve_within(&mut self.bytes, 4 + length, limit / 2 + 4);
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&(length as u32).to_ne_bytes());
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.index.push((LengthFirst.rank(&self.bytes[start + 4..]), start));
        Ok(())
    }

    fn sort(&mut self) {
        let key = |start| LengthFirst.key(LengthFirst.record(&self.bytes, start));
        sort_in_parallel(&mut self.index, |a, b| a.0.cmp(&b.0).then_with(|| key(a.1).cmp(key(b.1))));
    }

    fn spill(&mut self) -> Result<()> {
        self.sort();
        self.spills.add(self.index.drain(..).map(|(_, start)| LengthFirst.record(&self.bytes, start)))?;
        self.bytes.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<SortedStrings> {
        if self.spills.is_empty() {
            self.sort();
        } else {
            self.spill()?;
            (self.bytes, self.index) = (Vec::new(), Vec::new());
        }
        Ok(SortedStrings { bytes: self.bytes, index: self.index, spills: self.spills.fitted(&self.space)? })
    }
}

/// The result of a sort. The strings are either all in memory or all in the scratch file.
pub(crate) struct SortedStrings {
    bytes: Vec<u8>,
    index: Vec<(u64, usize)>,
    spills: Spills<LengthFirst>,
}

impl SortedStrings {
    pub fn for_each(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        for &(_, start) in &self.index {
            visit(LengthFirst.key(LengthFirst.record(&self.bytes, start)))?;
        }
        let mut merge: Merge<'_, _> = self.spills.merge()?;
        while let Some(record) = merge.peek() {
            visit(LengthFirst.key(record))?;
            merge.advance()?;
        }
        Ok(())
    }
}
