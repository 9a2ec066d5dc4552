//! Reading a whole model: its n-grams by order, and their raw counts.

use super::entry::Entry;
use super::{MAX_ORDER, NGRAMS, NgramModel, SUCCESSORS, UNIGRAMS, suffix_key, swap_first_two};
use crate::models::lexicon::{FIRST_ID, Lexicon, START_ID};
use crate::storage::{Caching, Grams, Table};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace, bits_for};

/// Visits each key and entry of a table.
pub(super) fn for_each_entry(
    lexicon: &Lexicon,
    table: &Table<Grams>,
    monitor: &Monitor,
    mut visit: impl FnMut(&[u32], Entry) -> Result<()>,
) -> Result<()> {
    let mut cursor = table.cursor(&lexicon.db, &lexicon.tables, Caching::Skip);
    cursor.seek(&[])?;
    while let Some(key) = cursor.key() {
        monitor.check()?;
        visit(key, Entry(cursor.value()))?;
        cursor.advance()?;
    }
    Ok(())
}

/// The n-gram that has this key in [`NGRAMS`] or [`UNIGRAMS`], padded.
fn ngram_of(key: &[u32]) -> [u32; MAX_ORDER] {
    let mut ngram = [0; MAX_ORDER];
    ngram[..key.len()].copy_from_slice(key);
    swap_first_two(&mut ngram[..key.len()]);
    ngram
}

impl NgramModel {
    /// Visits the n-grams that an ARPA file lists for an order, each with the log10 of its backoff weight. Those of
    /// one context are adjacent.
    pub fn for_each_ngram(
        &self,
        order: usize,
        monitor: &Monitor,
        mut visit: impl FnMut(&[u32], f64) -> Result<()>,
    ) -> Result<()> {
        let estimator = &self.estimator;
        if order == 1 {
            // The reserved units are listed even if they have no entry.
            let mut unigrams = self.cursor(&UNIGRAMS, Caching::Skip);
            for id in 0..FIRST_ID {
                visit(&[id], estimator.log10(estimator.unigram(id, unigrams.get(&[id])?).backoff))?;
            }
        }
        let table = [&UNIGRAMS, &SUCCESSORS].get(order - 1).copied().unwrap_or(&NGRAMS);
        for_each_entry(&self.lexicon, table, monitor, |key, entry| {
            if key.len() != order || (order == 1 && key[0] < FIRST_ID) {
                return Ok(());
            }
            let backoff = estimator.log10(estimator.node(order, entry.0).map_or(1.0, |node| node.backoff));
            if order > 2 { visit(&ngram_of(key)[..order], backoff) } else { visit(key, backoff) }
        })
    }

    /// Visits each n-gram with the number of times that it occurred, the highest order first. The model must have
    /// all its counts.
    pub fn for_each_count(
        &self,
        space: &ScratchSpace,
        monitor: &Monitor,
        mut visit: impl FnMut(&[u32], u64) -> Result<()>,
    ) -> Result<()> {
        let mut counts = RawCounts::new(&self.lexicon, self.order, space.clone(), monitor);
        for order in (1..=self.order).rev() {
            if order == 1 {
                visit(&[START_ID], self.lexicon.state.sequences)?;
            }
            counts
                .pass(order, |key, _, count| if count > 0 { visit(&ngram_of(key)[..order], count) } else { Ok(()) })?;
        }
        Ok(())
    }
}

/// Recovers raw counts, an order at a time from the highest. There, and for an n-gram that starts with `<s>`, the
/// adjusted count is the raw one. Any other n-gram occurred as often as all those whose suffix it is.
pub(super) struct RawCounts<'a> {
    lexicon: &'a Lexicon,
    highest: usize,
    /// The suffixes of the order last passed, with their counts.
    suffixes: RecordSorter,
    space: ScratchSpace,
    monitor: &'a Monitor,
}

impl<'a> RawCounts<'a> {
    pub fn new(lexicon: &'a Lexicon, highest: usize, space: ScratchSpace, monitor: &'a Monitor) -> Self {
        Self { lexicon, highest, suffixes: Self::sorter(lexicon, highest, &space), space, monitor }
    }

    fn sorter(lexicon: &Lexicon, order: usize, space: &ScratchSpace) -> RecordSorter {
        let words = &lexicon.state;
        let ids = std::iter::repeat_n(bits_for(words.id_bound.into()), order.max(1));
        RecordSorter::new(Layout::new(ids, [bits_for(words.tokens + words.sequences)]), space.part(2))
    }

    /// Visits each key of the next order down, with its entry and its raw count.
    pub fn pass(&mut self, order: usize, mut visit: impl FnMut(&[u32], Entry, u64) -> Result<()>) -> Result<()> {
        let sorted =
            std::mem::replace(&mut self.suffixes, Self::sorter(self.lexicon, order - 1, &self.space)).finish()?;
        let mut parts = sorted.reader()?;
        for_each_entry(self.lexicon, if order == 1 { &UNIGRAMS } else { &NGRAMS }, self.monitor, |key, entry| {
            if key.len() != order {
                return Ok(());
            }
            let mut count = if order == self.highest || key.get(1) == Some(&START_ID) { entry.count() } else { 0 };
            while let Some(part) = parts.peek()
                && key.iter().enumerate().all(|(at, &id)| parts.layout.field(part, at) == u64::from(id))
            {
                count += parts.layout.field(part, order);
                parts.advance()?;
            }
            if order > 1 {
                self.suffixes.push(&suffix_key(key)[..order - 1], &[count])?;
            }
            visit(key, entry, count)
        })?;
        if parts.peek().is_some() { Err(Error::Damaged("an n-gram's suffix is missing".into())) } else { Ok(()) }
    }
}
