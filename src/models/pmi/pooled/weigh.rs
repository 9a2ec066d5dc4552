//! A filler's score: the sum of its PMI with each unit around the gap. The window limits what is counted, but the whole
//! of a query counts, up to [`REACH`] units on each side.

use itertools::Itertools;

use super::{OCCURRENCES, PAIRS, PooledState};
use crate::models::lexicon::Lexicon;
use crate::models::pmi::units_of;
use crate::models::scoring::{Gap, Scorer, WeightSink};
use crate::storage::Caching;
use crate::support::error::Result;

const REACH: usize = 64;
/// A longer context repeats itself, and weighs as much as one of so many units.
const INDEPENDENT_UNITS: f64 = 6.0;
const BLOCK_UNITS: usize = 4096;

#[derive(Clone)]
pub(super) struct PooledModel {
    pub lexicon: Lexicon,
    pub state: PooledState,
}

impl PooledModel {
    fn occurrences(&self, ids: impl Iterator<Item = u32>) -> Result<Vec<f64>> {
        let sorted = ids.enumerate().sorted_unstable_by_key(|&(_, id)| id);
        let mut cursor = OCCURRENCES.cursor(&self.lexicon.db, &self.lexicon.tables, Caching::Keep);
        let mut counts = vec![0.0; sorted.len()];
        for (place, id) in sorted {
            counts[place] = cursor.get(&[id])?[0] as f64;
        }
        Ok(counts)
    }

    /// `product` is that of the two units' occurrences.
    fn pmi(&self, in_order: u64, reversed: u64, product: f64) -> f64 {
        let expected = 2.0 * self.state.pairs as f64 * product / (self.lexicon.state.tokens as f64).powi(2);
        let seen = match (4 * in_order + 2 * reversed, self.state.pruned_to) {
            // The pair may have been pruned, so it gets about the mean count of those that were.
            (0, pruned_to @ 1..) => expected.min((pruned_to + 1) as f64 / 2.0),
            (thirds, _) => thirds as f64 / 3.0,
        };
        // Sums of multiples of 2⁻⁴⁰ are exact in any order, so ties do not depend on the ids.
        const STEPS: f64 = (1u64 << 40) as f64;
        (((seen + 1.0) / (expected + 1.0)).ln() * STEPS).round() / STEPS
    }

    /// The score of each filler, and the number of units that it is a sum over. Words recur, so a unit has a high PMI
    /// with itself, which only `with_repeats` counts.
    fn scores(&self, gap: Gap, fillers: &[u32], with_repeats: bool) -> Result<(Vec<f64>, usize)> {
        let (left, right) = (units_of(gap.left), units_of(gap.right));
        let before = left.iter().rev().take(REACH).map(|&unit| (unit, true));
        let around = before.chain(right.iter().take(REACH).map(|&unit| (unit, false))).collect_vec();
        let own = self.occurrences(around.iter().map(|&(unit, _)| unit))?;
        let theirs = self.occurrences(fillers.iter().copied())?;
        // A cursor only moves forward.
        let lookups = (0..around.len()).cartesian_product(0..fillers.len()).map(|(near, filler)| {
            let (a, b) = (around[near].0, fillers[filler]);
            ([a.min(b), a.max(b)], near as u32, filler as u32)
        });
        let mut pairs = PAIRS.cursor(&self.lexicon.db, &self.lexicon.tables, Caching::Keep);
        let mut scores = theirs.iter().map(|&count| if count > 0.0 { 0.0 } else { self.nothing() }).collect_vec();
        for (key, near, filler) in lookups.sorted_unstable() {
            let ((unit, is_before), filler, counts) = (around[near as usize], filler as usize, pairs.get(&key)?);
            let first = if is_before { unit } else { fillers[filler] };
            let (in_order, reversed) = match key {
                [a, b] if a == b && !with_repeats => continue,
                [a, b] if a == b => (counts[0], counts[0]),
                [a, _] if a == first => (counts[0], counts[1]),
                _ => (counts[1], counts[0]),
            };
            scores[filler] += self.pmi(in_order, reversed, own[near as usize] * theirs[filler]);
        }
        Ok((scores, around.len()))
    }
}

/// Hands `sink` what `weights` makes of each gap and each block of the vocabulary.
fn weigh_blocks(
    lexicon: &Lexicon,
    gaps: &[Gap],
    sink: &mut WeightSink,
    weights: impl Fn(Gap, &[u32]) -> Result<Vec<f64>>,
) -> Result<()> {
    let id_bound = lexicon.state.id_bound;
    for ((index, &gap), first) in gaps.iter().enumerate().cartesian_product((0..id_bound).step_by(BLOCK_UNITS)) {
        sink(index, first, &mut weights(gap, &(first..id_bound).take(BLOCK_UNITS).collect_vec())?)?;
    }
    Ok(())
}

/// A filler's count times e to its score, which takes the units around the gap for independent evidence.
struct NaiveBayes(PooledModel);

impl Scorer for NaiveBayes {
    fn weigh(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()> {
        weigh_blocks(&self.0.lexicon, gaps, sink, |gap, block| {
            let ((scores, units), counts) =
                (self.0.scores(gap, block, false)?, self.0.occurrences(block.iter().copied())?);
            let scale = (INDEPENDENT_UNITS / units as f64).min(1.0);
            Ok(scores.iter().zip(counts).map(|(score, count)| count * (scale * score).exp()).collect())
        })
    }
}

impl Scorer for PooledModel {
    fn weigh(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()> {
        weigh_blocks(&self.lexicon, gaps, sink, |gap, block| Ok(self.scores(gap, block, true)?.0))
    }

    fn gap_probabilities(&self) -> Option<Box<dyn Scorer>> {
        Some(Box::new(NaiveBayes(self.clone())))
    }

    fn mean_scores(&self, gap: Gap, wanted: &[u32]) -> Result<Option<Vec<f64>>> {
        let mut means = Vec::with_capacity(wanted.len());
        for block in wanted.chunks(BLOCK_UNITS) {
            let (scores, units) = self.scores(gap, block, true)?;
            means.extend(scores.iter().map(|&score| if score.is_finite() { score / units.max(1) as f64 } else { 0.0 }));
        }
        Ok(Some(means))
    }

    fn has_probabilities(&self) -> bool {
        false
    }
}
