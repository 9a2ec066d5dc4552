//! Scoring a batch: its positions are sorted by the n-grams that pass through them, so that each page is read once
//! and each distinct n-gram decoded once.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::estimator::Node;
use super::{MAX_ORDER, NGRAMS, NgramModel, UNIGRAMS, swap_first_two};
use crate::models::lexicon::{END_ID, START_ID, Sequences};
use crate::storage::Caching;
use crate::support::budget::{map_parts, map_uneven_parts, scattered};
use crate::support::error::Result;
use crate::support::sort::{Layout, Records, bits_for};

/// A sequence that is a batch of its own may be of any length, so it is scored in windows of this many units.
const WINDOW: usize = 1 << 17;
/// Fewer positions are not worth a thread.
const MIN_PART: usize = 2048;

/// The numbers that scoring needs at each position, 2 × order of them. First come the unigram's scale, probability and
/// backoff weight. Then, for each longer n-gram that starts one position earlier, come its discounted probability and its
/// backoff weight. The bigram's probability is yet to be multiplied by the scale, and the longest has no backoff weight.
struct PositionWeights {
    /// Floats. They are atomic only so that threads can write to scattered positions.
    numbers: Vec<AtomicU32>,
    width: usize,
}

const SCALE: usize = 0;

const fn own(order: usize) -> usize {
    2 * order - 1
}

const fn backoff(order: usize) -> usize {
    2 * order
}

impl PositionWeights {
    #[inline(always)]
    fn get(&self, position: usize, number: usize) -> f64 {
        f32::from_bits(self.numbers[position * self.width + number].load(Relaxed)).into()
    }

    #[inline(always)]
    fn set(&self, position: usize, numbers: &[f32]) {
        let stored = &self.numbers[position * self.width..][..self.width];
        stored.iter().zip(numbers).for_each(|(stored, number)| stored.store(number.to_bits(), Relaxed));
    }
}

impl NgramModel {
    fn layout(&self, positions: usize) -> Layout {
        let id_bits = bits_for(u64::from(self.lexicon.state.id_bound) - 1);
        Layout::new(std::iter::repeat_n(id_bits, self.order), [bits_for(positions as u64)])
    }

    pub(super) fn score_bytes_per_token(&self) -> usize {
        self.layout(1 << 24).record_bytes() + 8 * self.order
    }

    pub(super) fn score_batch(&self, batch: &Sequences) -> Result<Vec<f64>> {
        if batch.ends.len() != 1 {
            return self.score_at_once(batch);
        }
        let mut log10s = Vec::with_capacity(batch.ids.len());
        for start in (0..batch.ids.len()).step_by(WINDOW) {
            let context = start.min(self.order - 1);
            let mut window = Sequences::default();
            window.push(batch.ids[start - context..].iter().copied().take(context + WINDOW));
            log10s.extend(&self.score_at_once(&window)?[context..]);
        }
        Ok(log10s)
    }

    fn score_at_once(&self, batch: &Sequences) -> Result<Vec<f64>> {
        let mut records = Records::with_capacity(self.layout(batch.ids.len()), batch.ids.len());
        for range in batch.ranges() {
            let ids = &batch.ids[range.clone()];
            for at in 0..ids.len() {
                // Beyond the sequence stand ids that no n-gram has in that place.
                let ahead = ids.get(at.wrapping_sub(1)..).and_then(<[u32]>::first_chunk::<MAX_ORDER>);
                let padded = || std::array::from_fn(|n| ids.get((at + n).wrapping_sub(1)).copied().unwrap_or(START_ID));
                let mut key = ahead.copied().unwrap_or_else(padded);
                (key[0], key[1]) = (ids[at], if at == 0 { END_ID } else { key[0] });
                records.push(&key[..self.order], &[(range.start + at) as u64]);
            }
        }
        records.sort();

        let width = 2 * self.order;
        let weights_at = PositionWeights { numbers: scattered(batch.ids.len() * width, AtomicU32::default), width };
        map_uneven_parts(records.len(), MIN_PART, |part| self.look_up(&records, part, &weights_at))?;
        drop(records);

        let parts = map_parts(batch.ends.len(), 64, |sequences| {
            let ranges = sequences.map(|sequence| batch.range(sequence));
            let positions = ranges.flat_map(|range| range.clone().map(move |position| (range.start, position)));
            let log10 = |(start, position)| match batch.ids[position] {
                START_ID => 0.0,
                _ => self.estimator.log10(self.probability(&weights_at, start, position)),
            };
            Ok(positions.map(log10).collect::<Vec<f64>>())
        })?;
        drop(weights_at);
        Ok(parts.concat())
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

    fn look_up(&self, records: &Records, part: Range<usize>, weights_at: &PositionWeights) -> Result<()> {
        let caching = Caching::for_batch(records.len());
        let (mut unigrams, mut ngrams) = (self.cursor(&UNIGRAMS, caching), self.cursor(&NGRAMS, caching));
        let (mut key, mut previous) = ([0; MAX_ORDER], [u32::MAX; MAX_ORDER]);
        let (mut numbers, mut scales) = ([0.0; 2 * MAX_ORDER + 1], [1.0; MAX_ORDER + 1]);
        // The order of the longest n-gram that the previous key had.
        let mut found = 0;
        for record in part.map(|index| records.get(index)) {
            records.layout.ids(record, &mut key[..self.order]);
            let shared = key[..self.order].iter().zip(&previous).take_while(|(a, b)| a == b).count();
            previous = key;
            if shared == 0 {
                let node = self.estimator.unigram(key[0], unigrams.get(&key[..1])?);
                (numbers[SCALE], numbers[own(1)], numbers[backoff(1)]) =
                    (node.scale as f32, node.kept as f32, node.backoff as f32);
            }
            // If the keys agree beyond what the previous one found, this one finds no more.
            if shared <= found {
                found = shared.max(1);
                for order in found + 1..=self.order {
                    let is_possible =
                        found == order - 1 && key[order - 1] != if order == 2 { END_ID } else { START_ID };
                    let node = if is_possible { self.estimator.node(order, ngrams.get(&key[..order])?) } else { None };
                    found += usize::from(node.is_some());
                    let node = node.unwrap_or(Node::UNSEEN);
                    (numbers[own(order)], numbers[backoff(order)]) =
                        ((node.kept * scales[order - 1]) as f32, node.backoff as f32);
                    scales[order] = node.scale;
                }
            }
            weights_at.set(records.layout.field(record, self.order) as usize, &numbers);
        }
        Ok(())
    }

    #[inline(always)]
    fn probability(&self, weights_at: &PositionWeights, start: usize, position: usize) -> f64 {
        let mut probability = weights_at.get(position, own(1));
        let longest = self.order.min(position - start + 1);
        if longest > 1 {
            let share = weights_at.get(position, own(2)) * weights_at.get(position - 1, SCALE);
            probability = self.estimator.interpolate(share, weights_at.get(position - 1, backoff(1)), probability);
        }
        for order in 3..=longest {
            let second = position + 2 - order;
            let (share, backoff) = (weights_at.get(second, own(order)), weights_at.get(second, backoff(order - 1)));
            probability = self.estimator.interpolate(share, backoff, probability);
        }
        probability
    }
}
