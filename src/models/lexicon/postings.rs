//! Which sequences hold a token. When a token crosses the minimum count, either way, those sequences are recounted.
//!
//! Tokens below the minimum have no id, so the key is a hash. A collision only costs a needless recount.

use itertools::Itertools;

use super::tokenised::{BlockChange, Tokenised};
use super::{Job, Lexicon};
use crate::storage::{Block, Caching, Db, Family, Grams, Table, Tables, numbers};
use crate::support::error::Result;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace, bits_for};

/// Hash, high and low half of the sequence's number → 1. Only training reads it.
pub(crate) const POSTINGS: Table<Grams> = Table::of_grams("postings", Family::Vocabulary, 3);

pub(super) fn hash(token: &[u8]) -> u32 {
    xxhash_rust::xxh3::xxh3_64(token) as u32
}

/// Changes to the postings.
pub(super) struct Postings(RecordSorter);

impl Postings {
    pub fn new(job: &Job) -> Self {
        Self(RecordSorter::new(Layout::new([32, bits_for(job.span.end.added), 1], []), job.space.part(8)))
    }

    pub fn change(&mut self, sequence: u64, removed: bool, mut hashes: impl Iterator<Item = u32>) -> Result<()> {
        hashes.try_for_each(|hash| self.0.push(&[hash], &[sequence, (!removed).into()]))
    }

    pub fn write(self, db: &Db, tables: &mut Tables) -> Result<()> {
        let sorted = self.0.finish()?;
        let (mut reader, mut writer, mut last) = (sorted.reader()?, POSTINGS.writer(db), None);
        while let Some(posting @ [hash, sequence, is_there]) = reader.next()? {
            if last.replace(posting) != Some(posting) {
                writer.push(&[hash as u32, (sequence >> 32) as u32, sequence as u32], &numbers([is_there]))?;
            }
        }
        POSTINGS.add(db, tables, writer.finish()?)
    }
}

/// The hashes of the tokens whose counts crossed the minimum count, up or down.
pub(super) struct ThresholdCrossings(RecordSorter);

impl ThresholdCrossings {
    pub fn new(space: ScratchSpace) -> Self {
        Self(RecordSorter::new(Layout::new([32], []), space))
    }

    pub fn push(&mut self, hash: u32) -> Result<()> {
        self.0.push(&[hash], &[])
    }
}

/// The sequences that the model has counted, that are still in the corpus, and that hold one of these tokens.
pub(super) fn sequences_with(crossers: ThresholdCrossings, job: &Job, lexicon: &Lexicon) -> Result<Option<Tokenised>> {
    let crossers = crossers.0.finish()?;
    if crossers.len == 0 {
        return Ok(None);
    }
    let mut wanted = RecordSorter::new(Layout::new([64], []), job.space.part(16));
    let (mut hashes, mut cursor) = (crossers.reader()?, POSTINGS.cursor(job.db, &lexicon.tables, Caching::Skip));
    while let Some((hash, _)) = hashes.next_equal(&mut [])? {
        cursor.seek(&[hash as u32])?;
        while let Some(&[_, high, low]) = cursor.key().filter(|key| key[0] == hash as u32) {
            wanted.push(&[], &[u64::from(high) << 32 | u64::from(low)])?;
            cursor.advance()?;
        }
    }
    let wanted = wanted.finish()?;
    let (mut numbers, mut parts) = (wanted.reader()?, job.db.live_parts(job.view, 0..job.span.start.added)?);
    let mut is_midway = false;
    let mut next_block = move || {
        if is_midway {
            let part = parts.next().transpose()?;
            is_midway = part.as_ref().is_some_and(Block::goes_on);
            return Ok(part);
        }
        let Some(first) = numbers.peek().map(|record| record[0]) else { return Ok(None) };
        parts.skip_to(first);
        let Some(block) = parts.next().transpose()? else { return Ok(None) };
        let mut text = String::new();
        for (number, line) in (block.first..).zip(block.lines()) {
            // Lower numbers are of sequences that have been removed.
            while numbers.peek().is_some_and(|record| record[0] <= number) {
                if numbers.next_equal(&mut [])?.is_some_and(|(wanted, _)| wanted == number) {
                    text.extend([line, "\n"]);
                }
            }
        }
        is_midway = block.goes_on() && !text.is_empty();
        Ok(Some(if is_midway { block } else { Block { text, ..block } }))
    };
    let blocks = std::iter::from_fn(|| next_block().transpose()).map_ok(|block| BlockChange { block, removed: false });
    Tokenised::read(job, &lexicon.state.projection, blocks).map(Some)
}
