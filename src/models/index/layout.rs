//! The records of a segment's run. `schema/README.md` states the bytes.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::models::lexicon::START_ID;

/// Suffixes are sorted by so many bytes, about forty words. That bounds the work on text that repeats itself. The
/// candidates for a longer phrase are compared with it one by one.
pub(super) const SORTED_BYTES: usize = 64;
pub(super) const TEXT_PAGE_BYTES: usize = 4096;
pub(super) const PAGE_SUFFIXES: u32 = 1024;
/// A page of suffixes ends with the first bytes of every 32nd, which spares most readings of the text.
pub(super) const SAMPLE_STRIDE: u32 = 32;
pub(super) const SAMPLE_BYTES: usize = 8;
/// A *fence* is the first bytes of the first suffix of a page.
pub(super) const FENCE_BYTES: usize = 16;
/// How many fences, pieces or ranges a page has.
pub(super) const PAGE_ENTRIES: usize = 256;
/// A range of so many suffixes has its number of documents stored. In a smaller one they are counted when asked for.
pub(super) const MIN_COUNTED_RANGE: u32 = 256;
/// Stands before each sequence, and after the last.
pub(super) const BOUNDARY: u32 = START_ID;

/// The first byte of a record's key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Section {
    Text = 0,
    Suffixes = 1,
    Fences = 2,
    Pieces = 3,
    Ranges = 4,
    Header = 5,
}

impl Section {
    pub fn key(self, page: usize) -> Vec<u8> {
        [&[self as u8][..], &(page as u32).to_be_bytes()].concat()
    }
}

/// What a search needs to find the right page of each section.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Header {
    pub text_bytes: u32,
    /// The first fence of each page of fences.
    pub fences: Vec<[u8; FENCE_BYTES]>,
    /// Where the first piece of each page of pieces starts.
    pub pieces: Vec<u32>,
    /// The bounds of the first range of each page of ranges.
    pub ranges: Vec<[u32; 2]>,
}

/// One block of the journal, as a stretch of the text. The numbers are little-endian on disk.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Piece {
    start: [u8; 4],
    document: [u8; 8],
    first_sequence: [u8; 8],
}

impl Piece {
    pub fn new(start: u32, document: u64, first_sequence: u64) -> Self {
        Self {
            start: start.to_le_bytes(),
            document: document.to_le_bytes(),
            first_sequence: first_sequence.to_le_bytes(),
        }
    }

    pub fn start(self) -> u32 {
        u32::from_le_bytes(self.start)
    }

    pub fn document(self) -> u64 {
        u64::from_le_bytes(self.document)
    }

    pub fn first_sequence(self) -> u64 {
        u64::from_le_bytes(self.first_sequence)
    }
}

/// The first bytes at which the codes of two, three, four and five bytes begin.
const LONGER_CODES: [u32; 4] = [160, 240, 252, 255];

/// Appends an id in one to five bytes, the first of which says how many. Frequent units have the low ids.
#[inline]
pub(super) fn push_code(mut id: u32, text: &mut Vec<u8>) {
    let mut first = 0;
    for (more, end) in LONGER_CODES.into_iter().enumerate() {
        let codes = (end - first) << (8 * more);
        if id < codes {
            text.push((first + (id >> (8 * more))) as u8);
            return text.extend_from_slice(&id.to_be_bytes()[4 - more..]);
        }
        (id, first) = (id - codes, end);
    }
    text.push(u8::MAX);
    text.extend(id.to_be_bytes());
}

/// The length of the code that starts with this byte.
#[inline]
pub(super) fn code_length(first: u8) -> usize {
    1 + LONGER_CODES.iter().filter(|&&start| u32::from(first) >= start).count()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn codes_differ_and_state_their_length() {
        let edges = [0, 160, 20_640, 807_072, 51_138_720, u32::MAX - 1];
        let codes = edges.into_iter().flat_map(|edge| edge.saturating_sub(1)..=edge + 1).map(|id| {
            let mut code = Vec::new();
            push_code(id, &mut code);
            assert_eq!(code_length(code[0]), code.len(), "{id}");
            code
        });
        let codes = codes.collect_vec();
        assert!(codes.iter().all_unique());
        assert_eq!(codes.iter().map(Vec::len).dedup().collect_vec(), [1, 2, 3, 4, 5]);
    }
}
