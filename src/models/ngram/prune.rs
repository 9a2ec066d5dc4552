//! Dropping rare n-grams, as `lmplz --prune` does: by raw count, with the discounts of the whole model, and with the
//! adjusted counts of a context's dropped successors added to what it leaves for the shorter context.

use super::assembly::Assembly;
use super::entry::Entry;
use super::listing::{RawCounts, for_each_entry};
use super::pass::Contexts;
use super::spool::{EntryReader, EntrySpool};
use super::{NGRAMS, NgramState, UNIGRAMS};
use crate::models::family::Thresholds;
use crate::models::lexicon::Lexicon;
use crate::storage::{Caching, Db, Tables, compare_keys};
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::sort::{ScratchSpace, bits_for};

/// Writes a pruned copy of a model's own tables into `target`, and returns them. The model must have all its counts.
pub(crate) fn prune(
    source: &Lexicon,
    state: &mut NgramState,
    thresholds: Thresholds,
    target: &Db,
    space: &ScratchSpace,
    monitor: &Monitor,
) -> Result<Tables> {
    let (highest, words, mut tables) = (state.orders.len(), &source.state, Tables::new());
    let (id_bits, count_bits) = (bits_for(words.id_bound.into()), bits_for(words.tokens + words.sequences));
    let widths = [count_bits, id_bits, id_bits, id_bits, count_bits, count_bits];
    let mut assembly = Assembly::new(highest, words.id_bound, widths, space.part(4));
    let mut counts = RawCounts::new(source, highest, space.part(2), monitor);
    // Contexts start from nothing, and gather the successors that are kept.
    let mut nothing = NGRAMS.cursor(target, &tables, Caching::Skip);
    let mut kept = EntrySpool::new(highest, space).into_reader()?;
    for order in (2..=highest).rev() {
        monitor.progress("pruning", (highest - order) as u64, Some(highest as u64), "")?;
        let mut contexts = Contexts::new(order - 1, space);
        state.ngrams[order - 1] = 0;
        counts.pass(order, |key, entry, count| {
            if count <= thresholds.of(order) {
                return Ok(());
            }
            state.ngrams[order - 1] += 1;
            if order > 2 {
                contexts.of(key, &mut nothing)?.change_successor(0, entry.count());
            }
            assembly.push(key, &pruned(key, entry, &mut kept)?)
        })?;
        kept = contexts.finish()?;
    }
    drop(counts);

    let mut contexts = Contexts::new(1, space);
    assembly.finish(target, &mut tables, monitor, |bigram, entry| {
        contexts.of(bigram, &mut nothing).map(|context| context.change_successor(0, entry.count()))
    })?;
    let (mut kept, mut unigrams) = (contexts.finish()?, UNIGRAMS.writer(target));
    for_each_entry(source, &UNIGRAMS, monitor, |key, entry| match pruned(key, entry, &mut kept)? {
        // `<s>`, if it lost all its successors.
        entry if entry == Entry::default() => Ok(()),
        entry => unigrams.push(key, &entry.0),
    })?;
    UNIGRAMS.add(target, &mut tables, unigrams.finish()?)?;
    Ok(tables)
}

/// An entry with the successors that it keeps. One that keeps none backs off wholly, like one that never had any.
fn pruned(key: &[u32], entry: Entry, kept: &mut EntryReader) -> Result<Entry> {
    if !kept.key().is_some_and(|context| compare_keys(context, key).is_eq()) {
        return Ok(Entry::default().with_count(entry.count()));
    }
    let pruned = entry.keeping(kept.entry());
    kept.advance()?;
    Ok(pruned)
}
