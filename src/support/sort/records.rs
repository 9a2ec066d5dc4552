//! Sorting records of a few numbers, packed into as few machine words as their sizes allow.

use super::spill::{FRAME_BYTES, Framing, Merge, Spills};
use super::{ScratchSpace, reserve_within, sort_in_parallel};
use crate::support::error::Result;

const MAX_WORDS: usize = 8;

/// How many bits hold any number up to `largest`.
pub(crate) fn bits_for(largest: u64) -> u32 {
    largest.max(1).ilog2() + 1
}

#[derive(Clone, Copy)]
struct Field {
    word: usize,
    shift: u32,
    mask: u64,
}

/// Where each field lies in a record's words. Records sort by their key fields in order; the order of records with
/// equal keys is arbitrary.
#[derive(Clone)]
pub(crate) struct Layout {
    fields: Vec<Field>,
    words: usize,
    key_words: usize,
}

impl Layout {
    /// `key` and `rest` give the width in bits of each key field and each other field. A field never straddles two
    /// words.
    pub fn new(key: impl IntoIterator<Item = u32>, rest: impl IntoIterator<Item = u32>) -> Self {
        let mut widths = Vec::from_iter(key);
        let key_fields = widths.len();
        widths.extend(rest);
        let (mut word, mut free) = (0, 64);
        let place = |bits: u32| {
            if bits > free {
                (word, free) = (word + 1, 64);
            }
            free -= bits;
            Field { word, shift: free, mask: u64::MAX >> (64 - bits) }
        };
        let fields: Vec<Field> = widths.into_iter().map(place).collect();
        debug_assert!(word < MAX_WORDS);
        Self { key_words: fields[key_fields - 1].word + 1, words: word + 1, fields }
    }

    #[inline(always)]
    pub fn field(&self, record: &[u64], index: usize) -> u64 {
        let Field { word, shift, mask } = self.fields[index];
        record[word] >> shift & mask
    }

    /// Reads the first fields into `ids`.
    #[inline(always)]
    pub fn ids(&self, record: &[u64], ids: &mut [u32]) {
        for (id, &Field { word, shift, mask }) in ids.iter_mut().zip(&self.fields) {
            *id = (record[word] >> shift & mask) as u32;
        }
    }
}

/// Records in memory.
struct Records {
    layout: Layout,
    words: Vec<u64>,
}

impl Records {
    /// Adds a record from its leading ids and its other fields.
    #[inline(always)]
    fn push(&mut self, ids: &[u32], others: &[u64]) {
        let (mut index, mut word) = (0, 0);
        let mut place = |field: &Field, value: u64| {
            debug_assert!(value <= field.mask);
            if field.word != index {
                self.words.push(word);
                (index, word) = (field.word, 0);
            }
            word |= value << field.shift;
        };
        let (id_fields, other_fields) = self.layout.fields.split_at(ids.len());
        id_fields.iter().zip(ids).for_each(|(field, &id)| place(field, id.into()));
        other_fields.iter().zip(others).for_each(|(field, &value)| place(field, value));
        self.words.push(word);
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

#[derive(Clone, Copy)]
struct FixedWidth {
    words: usize,
    key_words: usize,
}

impl Framing for FixedWidth {
    type Item = u64;

    fn length(self, _: &[u64]) -> usize {
        self.words
    }

    fn key(self, record: &[u64]) -> &[u64] {
        &record[..self.key_words]
    }

    fn rank(self, key: &[u64]) -> u64 {
        key[0]
    }
}

pub(crate) struct RecordSorter {
    records: Records,
    spills: Spills<FixedWidth>,
    space: ScratchSpace,
    pushed: u64,
}

impl RecordSorter {
    pub fn new(layout: Layout, space: ScratchSpace) -> Self {
        let spills = Spills::new(FixedWidth { words: layout.words, key_words: layout.key_words }, &space);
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
    spills: Spills<FixedWidth>,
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
    merge: Merge<'a, FixedWidth>,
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
