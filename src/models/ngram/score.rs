//! Scoring a batch. Its positions are looked up in the order of the n-grams that pass through them, so that each page is
//! read once and each distinct n-gram decoded once. Then each position's probability is put together.

use std::sync::atomic::Ordering::Relaxed;

use super::rows::{MAX_POSITIONS, Row, Rows, SCALE, backoff, own};
use super::{MAX_ORDER, NGRAMS, NgramModel, swap_first_two};
use crate::models::lexicon::{START_ID, Sequences};
use crate::storage::Caching;
use crate::support::budget::for_each_item;
use crate::support::error::Result;

/// A sequence that is a batch of its own may be of any length, so it is scored in windows of this many units.
const WINDOW: usize = 1 << 17;
/// The numbers of [`Rows`] that a batch has room for, for each of its positions. New text takes less. Text that the model
/// was trained on can take more, and is then scored in several windows.
const NUMBERS_PER_POSITION: usize = 5;
/// Up to so many positions have all the room that they could take.
const MAX_ROOMY: usize = 1 << 14;
/// The positions that a thread takes at a time, and those of them whose rows are fetched together.
const PIECE: usize = 1 << 14;
const BLOCK: usize = 64;

impl NgramModel {
    /// The rows. What the caller allows for scores also holds the sorted positions, and the place of each one's row.
    pub(super) const SCORE_BYTES_PER_TOKEN: usize = size_of::<f32>() * NUMBERS_PER_POSITION;

    pub(super) fn score_batch(&self, batch: &Sequences) -> Result<Vec<f64>> {
        let total = batch.ids.len();
        let mut most = total.min(if batch.ends.len() == 1 { WINDOW } else { MAX_POSITIONS });
        let room = (most * NUMBERS_PER_POSITION).max(Rows::most_numbers(most.min(MAX_ROOMY), self.order));
        let mut log10s = Vec::new();
        while log10s.len() < total {
            let (start, left) = (log10s.len(), total - log10s.len());
            let likely_to_fit = (room / self.numbers_per_thousand.load(Relaxed).max(1) * 1000).max(MAX_ROOMY);
            let length = left.div_ceil(left.div_ceil(most.min(likely_to_fit)));
            let origin = start.saturating_sub(self.order - 1);
            let Some(rows) = self.look_up(&batch.ids[origin..start + length], room)? else {
                most = length.div_ceil(2);
                continue;
            };
            if length > MAX_ROOMY {
                // With a twentieth to spare.
                self.numbers_per_thousand.store(rows.numbers_used / (length / 1050), Relaxed);
            }
            log10s.reserve_exact(left);
            log10s.resize(start + length, 0.0);
            let pieces = log10s[start..].chunks_mut(PIECE).zip((start..).step_by(PIECE));
            for_each_item(pieces.collect(), |(log10s, first)| {
                self.combine(batch, &rows, origin, first, log10s);
                Ok(())
            })?;
        }
        Ok(log10s)
    }

    /// Scores the positions from `first` on, given the rows of those from `origin` on.
    fn combine(&self, batch: &Sequences, rows: &Rows, origin: usize, first: usize, log10s: &mut [f64]) {
        let mut sequence = batch.ends.partition_point(|&end| end <= first);
        let mut range = batch.range(sequence);
        let mut near = [Row::default(); MAX_ORDER + BLOCK];
        for (log10s, first) in log10s.chunks_mut(BLOCK).zip((first..).step_by(BLOCK)) {
            // In a loop of their own, the rows wait for memory together.
            let from = first.saturating_sub(self.order - 1);
            (from..first + log10s.len()).zip(&mut near).for_each(|(position, row)| *row = rows.of(position - origin));
            for (position, log10) in (first..).zip(log10s) {
                while position >= range.end {
                    sequence += 1;
                    range = batch.range(sequence);
                }
                let longest = self.order.min(position - range.start + 1);
                if batch.ids[position] != START_ID {
                    *log10 = self.estimator.log10(self.probability(&near[..=position - from], longest));
                }
            }
        }
    }

    /// The probability of the unit of the last row, from the n-grams up to this length that end in it.
    #[inline(always)]
    fn probability(&self, rows: &[Row], longest: usize) -> f64 {
        let get = |back: usize, number: usize| f64::from(rows[rows.len() - 1 - back][number]);
        let mut probability = get(0, own(1));
        if longest > 1 {
            probability = self.estimator.interpolate(get(0, own(2)) * get(1, SCALE), get(1, backoff(1)), probability);
        }
        for order in 3..=longest {
            let (share, backoff) = (get(order - 2, own(order)), get(order - 2, backoff(order - 1)));
            probability = self.estimator.interpolate(share, backoff, probability);
        }
        probability
    }

    /// For each id, the length of the longest n-gram of the model that ends in it.
    pub(super) fn longest_ngrams(&self, batch: &Sequences) -> Result<Vec<u8>> {
        let mut lengths = vec![1; batch.ids.len()];
        for order in 2..=self.order {
            let key = |last: usize| {
                let mut key = [0; MAX_ORDER];
                key[..order].copy_from_slice(&batch.ids[last + 1 - order..=last]);
                swap_first_two(&mut key);
                key
            };
            let mut lasts = Vec::from_iter(batch.ranges().flat_map(|range| range.skip(order - 1)));
            lasts.sort_unstable_by_key(|&last| key(last));
            let mut ngrams = self.cursor(&NGRAMS, Caching::for_batch(lasts.len()));
            for last in lasts {
                let node = self.estimator.node(order, ngrams.get(&key(last)[..order])?);
                // An import fills in n-grams that its file does not list, with no probability.
                if node.is_some_and(|node| node.kept > 0.0 || self.state.has_counts()) {
                    lengths[last] = order as u8;
                }
            }
        }
        Ok(lengths)
    }
}
