//! A filler's score: the sum of its PMI with each unit in the window before and after the gap.
//!
//! The sum splits in two. Σ ln(E + 1) needs only the marginals, and Σ ln(c + 1) only the rows of the units around the
//! gap. Gaps that are weighed together decode each row once.

use std::ops::Range;

use itertools::Itertools;

use super::{AS_FIRST, AS_SECOND, FOLLOWERS, LEADERS, MARGINALS, OCCURRENCES, PmiState, units_of};
use crate::models::lexicon::Lexicon;
use crate::models::scoring::{Gap, Scorer, WeightSink};
use crate::storage::{Caching, Grams, Table};
use crate::support::error::Result;

const GAPS_AT_ONCE: usize = 64;
const MAX_BLOCK_UNITS: usize = 16_384;
/// So many factors E + 1, each at most 2⁴⁸, cannot overflow.
const FACTORS_PER_LOGARITHM: usize = 20;

pub(crate) struct PmiModel {
    lexicon: Lexicon,
    state: PmiState,
    /// What one call may take.
    bytes: usize,
}

/// The units on one side of some gaps.
struct Side {
    /// Has their rows.
    table: Table<Grams>,
    /// The marginal of a filler that E needs.
    filler_marginal: usize,
    /// Each occurrence of a unit and its gap, sorted.
    occurrences: Vec<(u32, usize)>,
    /// For each gap, its units' marginals over N.
    shares: Vec<Vec<f64>>,
}

impl PmiModel {
    /// Each call of [`weigh`](Scorer::weigh) takes about `bytes`.
    pub fn new(lexicon: Lexicon, state: PmiState, bytes: usize) -> Self {
        Self { lexicon, state, bytes }
    }

    /// Visits each pair with its count.
    pub fn for_each_count(&self, mut visit: impl FnMut(&[u32], u64) -> Result<()>) -> Result<()> {
        let mut cursor = FOLLOWERS.cursor(&self.lexicon.db, &self.lexicon.tables, Caching::Skip);
        cursor.seek(&[])?;
        while let Some(pair) = cursor.key() {
            visit(pair, cursor.value()[0])?;
            cursor.advance()?;
        }
        Ok(())
    }

    fn side(&self, gaps: &[Gap], is_left: bool) -> Result<Side> {
        let window = self.state.window;
        let mut occurrences = Vec::new();
        for (index, gap) in gaps.iter().enumerate() {
            let (left, right) = (units_of(gap.left), units_of(gap.right));
            let near =
                if is_left { &left[left.len().saturating_sub(window)..] } else { &right[..right.len().min(window)] };
            occurrences.extend(near.iter().map(|&unit| (unit, index)));
        }
        occurrences.sort_unstable();
        let (table, own_marginal, filler_marginal) =
            if is_left { (FOLLOWERS, AS_FIRST, AS_SECOND) } else { (LEADERS, AS_SECOND, AS_FIRST) };
        let mut marginals = MARGINALS.cursor(&self.lexicon.db, &self.lexicon.tables, Caching::Keep);
        let mut shares = vec![Vec::<f64>::new(); gaps.len()];
        for &(unit, gap) in &occurrences {
            shares[gap].push(marginals.get(&[unit])?[own_marginal] as f64 / self.state.pairs.max(1) as f64);
        }
        // Rounding in their product must not depend on the order of the ids, which follows the model's history.
        shares.iter_mut().for_each(|shares| shares.sort_unstable_by(f64::total_cmp));
        Ok(Side { table, filler_marginal, occurrences, shares })
    }

    /// Each place of the marginals' values, for a block of ids.
    fn marginals(&self, block: &Range<u32>) -> Result<[Vec<f64>; 3]> {
        let mut marginals = std::array::from_fn(|_| vec![0.0; block.len()]);
        let mut cursor = MARGINALS.cursor(&self.lexicon.db, &self.lexicon.tables, Caching::Keep);
        cursor.seek(&[block.start])?;
        while let Some(&[id]) = cursor.key().filter(|key| block.contains(&key[0])) {
            let places = marginals.iter_mut().zip(cursor.value());
            places.for_each(|(place, count)| place[(id - block.start) as usize] = count as f64);
            cursor.advance()?;
        }
        Ok(marginals)
    }

    /// Adds Σ ln(c + 1) to the scores of a block, which lie gap after gap.
    fn add_seen(&self, side: &Side, block: &Range<u32>, scores: &mut [f64]) -> Result<()> {
        let mut cursor = side.table.cursor(&self.lexicon.db, &self.lexicon.tables, Caching::Keep);
        let small: [f64; 64] = std::array::from_fn(|count| summable_ln_1p(count as u64));
        let mut row = Vec::new();
        for occurrences in side.occurrences.chunk_by(|a, b| a.0 == b.0) {
            let unit = occurrences[0].0;
            row.clear();
            cursor.seek(&[unit, block.start])?;
            while let Some(&[of, filler]) = cursor.key()
                && of == unit
                && block.contains(&filler)
            {
                let count = cursor.value()[0];
                let logarithm = small.get(count as usize).copied().unwrap_or_else(|| summable_ln_1p(count));
                row.push(((filler - block.start) as usize, logarithm));
                cursor.advance()?;
            }
            for (repeats, &(_, gap)) in occurrences.iter().dedup_with_count() {
                let scores = &mut scores[gap * block.len()..][..block.len()];
                row.iter().for_each(|&(filler, logarithm)| scores[filler] += repeats as f64 * logarithm);
            }
        }
        Ok(())
    }

    fn weigh_together(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()> {
        let sides = [self.side(gaps, true)?, self.side(gaps, false)?];
        // Beside each gap's score, a unit has its marginals, its product and its place in a row.
        let block_units = (self.bytes / size_of::<f64>() / (gaps.len() + 6)).clamp(256, MAX_BLOCK_UNITS);
        let (id_bound, mut scores, mut products) = (self.lexicon.state.id_bound, Vec::new(), Vec::new());
        for first in (0..id_bound).step_by(block_units) {
            let block = first..id_bound.min(first.saturating_add(block_units as u32));
            let marginals = self.marginals(&block)?;
            scores.clear();
            for _ in gaps {
                scores
                    .extend(marginals[OCCURRENCES].iter().map(|&count| if count > 0.0 { 0.0 } else { self.nothing() }));
            }
            sides.iter().try_for_each(|side| self.add_seen(side, &block, &mut scores))?;
            for (gap, scores) in scores.chunks_mut(block.len()).enumerate() {
                let factors = sides.iter().flat_map(|side| {
                    side.shares[gap].iter().map(|&share| (share, marginals[side.filler_marginal].as_slice()))
                });
                subtract_expected(&factors.collect_vec(), &mut products, scores);
                sink(gap, first, scores)?;
            }
        }
        Ok(())
    }
}

/// ln(count + 1), rounded to a multiple of 2⁻⁴⁰. Sums of such numbers are exact in any order, so an updated model and a
/// fresh one, whose ids differ, give the same scores to the last bit and therefore the same ties.
fn summable_ln_1p(count: u64) -> f64 {
    const STEPS: f64 = (1u64 << 40) as f64;
    ((count as f64).ln_1p() * STEPS).round() / STEPS
}

/// Subtracts Σ ln(E + 1), where each E is a neighbour's share times the filler's marginal.
fn subtract_expected(factors: &[(f64, &[f64])], products: &mut Vec<f64>, scores: &mut [f64]) {
    for factors in factors.chunks(FACTORS_PER_LOGARITHM) {
        products.clear();
        products.resize(scores.len(), 1.0);
        for &(share, marginals) in factors {
            products.iter_mut().zip(marginals).for_each(|(product, marginal)| *product *= share * marginal + 1.0);
        }
        scores.iter_mut().zip(&*products).for_each(|(score, product)| *score -= product.ln());
    }
}

impl Scorer for PmiModel {
    fn weigh(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()> {
        gaps.chunks(GAPS_AT_ONCE).enumerate().try_for_each(|(chunk, gaps)| {
            self.weigh_together(gaps, &mut |gap, first, scores| sink(chunk * GAPS_AT_ONCE + gap, first, scores))
        })
    }

    fn has_probabilities(&self) -> bool {
        false
    }
}
