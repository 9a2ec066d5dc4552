//! An n-gram model's invariants, in one pass over each table.
//!
//! What must agree lies in different orders, so each side is summed as hashes, each weighed by its number.

use std::num::Wrapping;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::discounts::CountsOfCounts;
use super::entry::Entry;
use super::listing::for_each_entry;
use super::{NGRAMS, NgramState, SUCCESSORS, UNIGRAMS, suffix_key};
use crate::models::lexicon::{FIRST_ID, Lexicon, START_ID};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

type Sum = Wrapping<u64>;

fn hash(ids: &[u32], seed: u64) -> Sum {
    Wrapping(xxh3_64_with_seed(bytemuck::cast_slice(ids), seed))
}

/// Adding two entries' successors adds their sums.
fn successors_of(context: &[u32], entry: Entry) -> Sum {
    let numbers = (0..).zip(entry.successor_numbers()).filter(|&(_, number)| number > 0);
    numbers.map(|(seed, number)| hash(context, seed) * Wrapping(number)).sum()
}

/// Each difference is between what entries say of their neighbours and what those neighbours are.
struct Audit {
    /// The record that the tables give.
    found: NgramState,
    successors: Sum,
    predecessors: Sum,
    bigrams: Sum,
    /// Whether any context has lost successors.
    has_pruned: bool,
    has_counts: bool,
}

impl Audit {
    /// An imported model's successors need not repeat their probabilities.
    fn bigram(&self, first: u32, second: u32, entry: Entry) -> Sum {
        let repeated = &entry.0[usize::from(!self.has_counts)..];
        hash(&[first, second], xxh3_64_with_seed(bytemuck::cast_slice(repeated), 0))
    }

    fn add(&mut self, key: &[u32], entry: Entry) {
        let (order, highest) = (key.len(), self.found.orders.len());
        self.found.orders[order - 1].change(0, entry.count());
        self.found.ngrams[order - 1] += u64::from(order > 1 || key[0] >= FIRST_ID);
        self.has_pruned |= entry.pruned() > 0.0;
        self.successors += successors_of(key, entry);
        if order < highest && key.get(1) != Some(&START_ID) {
            self.predecessors += hash(key, 0) * Wrapping(entry.count());
        }
        if order == 1 {
            self.found.unigram_total = self.found.unigram_total.wrapping_add(entry.count());
            return;
        }
        let mut alone = Entry::default();
        alone.change_successor(0, entry.count());
        self.successors -= successors_of(if order == 2 { &key[1..] } else { &key[..order - 1] }, alone);
        self.predecessors -= hash(&suffix_key(key)[..order - 1], 0);
        if order == 2 {
            self.bigrams += self.bigram(key[1], key[0], entry);
        }
    }
}

/// Checks that the tables agree with each other and with the record.
pub(crate) fn verify(lexicon: &Lexicon, state: &NgramState, monitor: &Monitor) -> Result<()> {
    let damaged = |what: &str| Err(Error::Damaged(format!("an n-gram model's {what}")));
    let (order, zero) = (state.orders.len(), Wrapping(0));
    let mut audit = Audit {
        found: NgramState::empty(order),
        successors: zero,
        predecessors: zero,
        bigrams: zero,
        has_pruned: false,
        has_counts: state.has_counts(),
    };
    for (table, lengths) in [(UNIGRAMS, 1..=order.min(1)), (NGRAMS, 2..=order), (SUCCESSORS, 2..=order.min(2))] {
        let is_mirror = table.name == SUCCESSORS.name;
        for_each_entry(lexicon, &table, monitor, |key, entry| {
            if !lengths.contains(&key.len()) || key.iter().any(|&id| id >= lexicon.state.id_bound) {
                return damaged("tables hold a key beyond its order or its vocabulary");
            }
            if is_mirror {
                audit.bigrams -= audit.bigram(key[0], key[1], entry);
            } else {
                audit.add(key, entry);
            }
            Ok(())
        })?;
    }
    let Audit { mut found, successors, predecessors, bigrams, has_pruned, .. } = audit;
    let units = found.ngrams.first().copied();
    found.ngrams.iter_mut().take(1).for_each(|unigrams| *unigrams += u64::from(FIRST_ID));
    // A pruned model keeps the counts of counts that it had.
    let whole_orders = if state.is_pruned() { 1 } else { order };
    let counts_of = |state: &NgramState| -> (Vec<CountsOfCounts>, u64) {
        (state.orders.iter().take(whole_orders).copied().collect(), state.unigram_total)
    };
    if bigrams != zero {
        damaged("successors differ from its bigrams")
    } else if found.ngrams != state.ngrams || units != Some(lexicon.state.units) {
        damaged("n-grams are not as many as its record says")
    } else if !state.has_counts() {
        Ok(())
    } else if counts_of(&found) != counts_of(state) {
        damaged("counts of counts differ from its counts")
    } else if successors != zero || (has_pruned && !state.is_pruned()) {
        damaged("contexts differ from their successors")
    } else if predecessors != zero && !state.is_pruned() {
        damaged("adjusted counts differ from their predecessors")
    } else {
        Ok(())
    }
}
