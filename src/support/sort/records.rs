//! Sorting records of a few numbers, packed into as few machine words as their sizes allow.

use super::layout::{Layout, MAX_WORDS};
use super::packing::{pack, unpack};
use super::spill::{FRAME_BYTES, Framing, Merge, Spills};
use super::{ScratchSpace, reserve_within, sort_in_parallel};
use crate::support::error::Result;
use crate::support::spool::Spool;

/// Records in memory.
struct Records {
    layout: Layout,
    words: Vec<u64>,
}

impl Records {
    /// Adds a record from its leading ids and its other fields.
    #[inline(always)]
    fn push(&mut self, ids: &[u32], others: &[u64]) {
        self.layout.push(&mut self.words, ids, others);
    }

    fn sort(&mut self) {
        fn by_one_word<const WORDS: usize>(words: &mut [u64]) {
            sort_in_parallel(words.as_chunks_mut::<WORDS>().0, |a, b| a[0].cmp(&b[0]));
        }
        fn by_two_words<const WORDS: usize>(words: &mut [u64]) {
            let key = |record: &[u64; WORDS]| u128::from(record[0]) << 64 | u128::from(record[1]);
            sort_in_parallel(words.as_chunks_mut().0, |a, b| key(a).cmp(&key(b)));
        }
        fn whole<const WORDS: usize>(words: &mut [u64]) {
            sort_in_parallel(words.as_chunks_mut::<WORDS>().0, Ord::cmp);
        }
        let sort = match (self.layout.words, self.layout.key_words) {
            (1, _) => by_one_word::<1>,
            (2, 1) => by_one_word::<2>,
            (3, 1) => by_one_word::<3>,
            (2, _) => by_two_words::<2>,
            (3, _) => whole::<3>,
            (4, _) => whole::<4>,
            (5, _) => whole::<5>,
            (6, _) => whole::<6>,
            (7, _) => whole::<7>,
            _ => whole::<MAX_WORDS>,
        };
        sort(&mut self.words);
    }
}

impl Framing for Layout {
    type Item = u64;

    fn length(&self, _: &[u64]) -> usize {
        self.words
    }

    fn key<'a>(&self, record: &'a [u64]) -> &'a [u64] {
        &record[..self.key_words]
    }

    fn rank(&self, key: &[u64]) -> u64 {
        key[0]
    }

    fn write(&self, frame: &[u64], spool: &mut Spool, buffer: &mut Vec<u8>) -> Result<()> {
        pack(self, frame, buffer);
        spool.write_frame(buffer)
    }

    fn read(&self, spool: &Spool, at: &mut u64, frame: &mut Vec<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        spool.read_frame(at, buffer).map(|()| unpack(self, buffer, frame))
    }
}

pub(crate) struct RecordSorter {
    records: Records,
    spills: Spills<Layout>,
    space: ScratchSpace,
    pushed: u64,
}

impl RecordSorter {
    pub fn new(layout: Layout, space: ScratchSpace) -> Self {
        let spills = Spills::new(layout.clone(), &space);
        Self { records: Records { layout, words: Vec::new() }, spills, space, pushed: 0 }
    }

    /// Adds a record from its leading ids and its other fields.
    #[inline(always)]
    pub fn push(&mut self, ids: &[u32], others: &[u64]) -> Result<()> {
        if self.records.words.capacity() - self.records.words.len() < self.records.layout.words {
            self.make_room()?;
        }
        self.records.push(ids, others);
        self.pushed += 1;
        Ok(())
    }

    #[cold]
    fn make_room(&mut self) -> Result<()> {
        let (limit, width) = (self.space.bytes.max(FRAME_BYTES) / 8, self.records.layout.words);
        if self.records.words.len() + width > limit {
            self.spill()?;
        }
        reserve_within(&mut self.records.words, width, limit);
        Ok(())
    }

    fn spill(&mut self) -> Result<()> {
        self.records.sort();
        let frame_words = (FRAME_BYTES / 8).next_multiple_of(self.records.layout.words);
        self.spills.add(self.records.words.chunks(frame_words))?;
        self.records.words.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<SortedRecords> {
        if self.spills.is_empty() {
            self.records.sort();
        } else {
            self.spill()?;
            self.records.words = Vec::new();
        }
        Ok(SortedRecords { records: self.records, spills: self.spills.fitted(&self.space)?, len: self.pushed })
    }
}

/// The result of a sort. The records are either all in memory or all in the scratch file.
pub(crate) struct SortedRecords {
    records: Records,
    spills: Spills<Layout>,
    pub len: u64,
}

impl SortedRecords {
    pub fn reader(&self) -> Result<RecordReader<'_>> {
        Ok(RecordReader { layout: &self.records.layout, unread: &self.records.words, merge: self.spills.merge()? })
    }
}

pub(crate) struct RecordReader<'a> {
    pub layout: &'a Layout,
    unread: &'a [u64],
    merge: Merge<'a, Layout>,
}

impl RecordReader<'_> {
    /// The next record in sorted order, without moving past it. Read its fields through the layout.
    #[inline(always)]
    pub fn peek(&self) -> Option<&[u64]> {
        self.unread.get(..self.layout.words).or_else(|| self.merge.peek())
    }

    /// Moves past the record that [`peek`](Self::peek) gave.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<()> {
        match self.unread.get(self.layout.words..) {
            Some(rest) => self.unread = rest,
            None => self.merge.advance()?,
        }
        Ok(())
    }

    /// Returns the first fields of the next record, and moves past it.
    pub fn next<const FIELDS: usize>(&mut self) -> Result<Option<[u64; FIELDS]>> {
        let Some(record) = self.peek() else { return Ok(None) };
        let fields = std::array::from_fn(|index| self.layout.field(record, index));
        self.advance()?;
        Ok(Some(fields))
    }

    /// Moves past the next record and all that equal it. Its first fields are read into `ids`. Returns the field after
    /// those, and how many such records there were.
    #[inline(always)]
    pub fn next_equal(&mut self, ids: &mut [u32]) -> Result<Option<(u64, u64)>> {
        let Some(record) = self.peek() else { return Ok(None) };
        self.layout.ids(record, ids);
        let after = self.layout.field(record, ids.len());
        let mut first = [0; MAX_WORDS];
        (first[0], first[1]) = (record[0], record[record.len().min(2) - 1]);
        if record.len() > 2 {
            first[..record.len()].copy_from_slice(record);
        }
        let mut repeats = 0;
        loop {
            self.advance()?;
            repeats += 1;
            if !self.peek().is_some_and(|record| record.iter().zip(&first).all(|(a, b)| a == b)) {
                return Ok(Some((after, repeats)));
            }
        }
    }
}
