//! The second form of a model: another program's probabilities and backoff weights, in the same three tables.
//!
//! Scoring and gaps rely on each n-gram's prefix and suffix being there. Those that the other program pruned are
//! filled in with no probability of their own and a backoff weight of 1, which changes no answer.

use super::assembly::Assembly;
use super::codebook::{Codebook, Tally};
use super::entry::Entry;
use super::estimator::Node;
use super::{MAX_ORDER, NgramState, SUCCESSORS, UNIGRAMS, suffix_key, swap_first_two};
use crate::models::lexicon::{FIRST_ID, Lexicon};
use crate::storage::{Db, PackedGrams, Run, numbers};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace, SortedRecords, bits_for};

/// Logarithms are multiplied by this and stored as integers, which keeps the seven decimals of an ARPA file.
const STEPS: f64 = 1e7;
/// Logarithms are cut to this size. It is what KenLM gives `<unk>` when a file has none.
pub(crate) const MAX_LOG10: f64 = 100.0;
/// Nodes hold the fourth root of each number, so that 10⁻¹⁰⁰ fits single precision. That is sound because the backoff rule
/// only multiplies.
pub(super) const ROOT: i32 = 4;
/// The first number of an n-gram that was filled in. Those with a probability are above it.
pub(super) const FILLED_IN: u64 = 1;
/// A unit with up to so many successors does not repeat their probabilities in [`SUCCESSORS`], where they count as filled in.
/// So few are soon looked up in the other table, and they are the dearest to store, since they are seldom alike.
const MAX_DEFERRED: usize = 32;

/// An n-gram's two numbers, as logarithms to base 10.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weights {
    pub probability: f64,
    pub backoff: f64,
}

impl Weights {
    /// The backoff's sign is its lowest bit.
    pub(super) fn numbers(self) -> [u64; 2] {
        let steps = |log10: f64| (log10.abs().min(MAX_LOG10) * STEPS).round() as u64;
        [FILLED_IN + 1 + steps(self.probability), steps(self.backoff) << 1 | u64::from(self.backoff > 0.0)]
    }

    pub(super) fn of_numbers([probability, backoff]: [u64; 2]) -> Self {
        let sign = if backoff & 1 == 1 { 1.0 } else { -1.0 };
        let probability = -(probability.saturating_sub(FILLED_IN + 1) as f64) / STEPS;
        Self { probability, backoff: sign * (backoff >> 1) as f64 / STEPS }
    }
}

#[inline]
pub(super) fn node([probability, backoff]: [u64; 2]) -> Node {
    let power = |steps: f64| (steps * (std::f64::consts::LN_10 / STEPS / f64::from(ROOT))).exp();
    let sign = if backoff & 1 == 1 { 1.0 } else { -1.0 };
    Node {
        kept: probability.checked_sub(FILLED_IN + 1).map_or(0.0, |steps| power(-(steps as f64))),
        scale: 1.0,
        backoff: if backoff == 0 { 1.0 } else { power(sign * (backoff >> 1) as f64) },
    }
}

/// Builds a model of n-grams that come in any order. Takes half of its space, and all of it to finish.
pub(crate) struct BackoffBuilder {
    /// From order 1. A record is a key, its two numbers and its line.
    orders: Vec<RecordSorter>,
    tallies: Vec<[Tally; 2]>,
    space: ScratchSpace,
}

impl BackoffBuilder {
    /// Each id will be below `id_bound`.
    pub fn new(order: usize, id_bound: u32, space: ScratchSpace) -> Self {
        let layout = |order| Layout::new(std::iter::repeat_n(bits_for(id_bound.into()), order), [31, 31, 40]);
        let orders = (1..=order).map(|n| RecordSorter::new(layout(n), space.part(2 * order))).collect();
        Self { orders, tallies: vec![Default::default(); order], space }
    }

    pub fn push(&mut self, ngram: &[u32], weights: Weights, line: u64) -> Result<()> {
        let (mut key, [probability, backoff]) = ([0; MAX_ORDER], weights.numbers());
        key[..ngram.len()].copy_from_slice(ngram);
        swap_first_two(&mut key[..ngram.len()]);
        self.tallies[ngram.len() - 1].iter_mut().zip([probability, backoff]).for_each(|(tally, it)| tally.add(it));
        self.orders[ngram.len() - 1].push(&key[..ngram.len()], &[probability, backoff, line])
    }

    /// Writes the tables. `repeated` makes the error for two lines that hold one n-gram.
    pub fn finish(
        mut self,
        lexicon: &mut Lexicon,
        monitor: &Monitor,
        repeated: impl Fn(u64, u64) -> Error,
    ) -> Result<NgramState> {
        let (db, mut state) = (&lexicon.db, NgramState::empty(self.orders.len()));
        let mut assembly =
            Assembly::new(self.orders.len(), lexicon.state.id_bound, [31, 31, 1, 1, 1, 1], self.space.part(2));
        state.codebooks = self.tallies.into_iter().map(|tallies| tallies.map(Tally::into_book)).collect();
        let coders = Vec::from_iter(state.codebooks.iter().map(|books| books.each_ref().map(Codebook::coder)));
        let mut unigrams = UNIGRAMS.coded_as::<PackedGrams>().writer(db);
        while let Some(records) = self.orders.pop() {
            let (order, mut prefix) = (self.orders.len() + 1, Vec::new());
            for_each_distinct(order, records, monitor, &repeated, |key, stored| {
                let entry = Entry(numbers([0, 1].map(|field| coders[order - 1][field](stored[field]))));
                state.ngrams[order - 1] += 1;
                let Some(shorter) = self.orders.last_mut() else { return unigrams.push(key, &entry.0) };
                // Every unit has its unigram already.
                if order > 2 {
                    shorter.push(&suffix_key(key)[..order - 1], &[FILLED_IN, 0, 0])?;
                    if prefix != key[..order - 1] {
                        key[..order - 1].clone_into(&mut prefix);
                        shorter.push(&prefix, &[FILLED_IN, 0, 0])?;
                    }
                }
                assembly.push(key, &entry)
            })?;
        }
        debug_assert_eq!(state.ngrams[0], u64::from(FIRST_ID) + lexicon.state.units);
        UNIGRAMS.add(db, &mut lexicon.tables, unigrams.finish()?)?;
        let bigrams = assembly.write_ngrams::<PackedGrams>(db, &mut lexicon.tables, monitor)?;
        if let Some([code, _]) = coders.get(1) {
            SUCCESSORS.add(db, &mut lexicon.tables, write_successors(db, &bigrams, code(FILLED_IN))?)?;
        }
        Ok(state)
    }
}

/// `deferred` is the code that stands in for a probability.
fn write_successors(db: &Db, bigrams: &SortedRecords, deferred: u64) -> Result<Option<Run>> {
    let (mut reader, mut writer) = (bigrams.reader()?, SUCCESSORS.coded_as::<PackedGrams>().writer(db));
    let (mut waiting, mut successors) = (Vec::new(), 0);
    while let Some(bigram) = reader.next::<4>()? {
        waiting.push(bigram);
        successors += 1;
        let is_last = reader.peek().is_none_or(|next| reader.layout.field(next, 0) != bigram[0]);
        if is_last || successors > MAX_DEFERRED {
            for [first, second, probability, backoff] in waiting.drain(..) {
                let probability = if successors > MAX_DEFERRED { probability } else { deferred };
                writer.push(&[first as u32, second as u32], &numbers([probability, backoff]))?;
            }
        }
        if is_last {
            successors = 0;
        }
    }
    writer.finish()
}

/// Visits each key of an order once, with its own numbers if it has any.
fn for_each_distinct(
    order: usize,
    records: RecordSorter,
    monitor: &Monitor,
    repeated: impl Fn(u64, u64) -> Error,
    mut visit: impl FnMut(&[u32], [u64; 2]) -> Result<()>,
) -> Result<()> {
    let (sorted, stage) = (records.finish()?, format!("{order}-grams"));
    let mut reader = sorted.reader()?;
    let mut open: Option<([u32; MAX_ORDER], [u64; 3])> = None;
    for read in 0u64.. {
        if read % (1 << 16) == 0 {
            monitor.progress(&stage, read, Some(sorted.len), "")?;
        }
        let record = reader.peek().map(|record| {
            let mut key = [0; MAX_ORDER];
            reader.layout.ids(record, &mut key[..order]);
            (key, [0, 1, 2].map(|field| reader.layout.field(record, order + field)))
        });
        if let Some((key, [probability, backoff, _])) = open.take_if(|open| record.is_none_or(|next| next.0 != open.0))
        {
            visit(&key[..order], [probability, backoff])?;
        }
        let Some((_, [probability, _, line])) = record else { break };
        match open {
            None | Some((_, [FILLED_IN, ..])) => open = record,
            Some(_) if probability == FILLED_IN => {}
            Some((_, [.., other])) => return Err(repeated(line.min(other), line.max(other))),
        }
        reader.advance()?;
    }
    Ok(())
}
