//! Ordering a stream of weights, heaviest first. Equal weights go by id.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::support::error::Result;
use crate::support::sort::{Layout, RecordSorter, Room};

/// A number that sorts as the weight does, and back.
fn sortable(weight: f64) -> u64 {
    let bits = weight.to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

fn weight_of(sortable: u64) -> f64 {
    f64::from_bits(if sortable >> 63 == 1 { sortable & !(1 << 63) } else { !sortable })
}

/// The heaviest few ids, and the sum of all weights.
pub(crate) struct Best {
    wanted: usize,
    /// The lightest on top.
    heap: BinaryHeap<(Reverse<u64>, u32)>,
    /// What a weight must exceed to get in.
    floor: f64,
    pub sum: f64,
}

impl Best {
    /// Weights of `nothing` or less are never kept.
    pub fn new(wanted: usize, nothing: f64) -> Self {
        Self { wanted, heap: BinaryHeap::new(), floor: nothing, sum: 0.0 }
    }

    pub fn add(&mut self, first: u32, weights: &[f64]) {
        // Lanes of independent sums let the compiler use vector instructions.
        const LANES: usize = 16;
        let (chunks, rest) = weights.as_chunks::<LANES>();
        let mut sums = [0.0; LANES];
        for (index, chunk) in chunks.iter().enumerate() {
            sums.iter_mut().zip(chunk).for_each(|(sum, weight)| *sum += weight);
            if chunk.iter().fold(false, |any, &weight| any | (weight > self.floor)) {
                self.offer(first + (index * LANES) as u32, chunk);
            }
        }
        self.offer(first + (chunks.len() * LANES) as u32, rest);
        self.sum += sums.iter().chain(rest).sum::<f64>();
    }

    fn offer(&mut self, first: u32, weights: &[f64]) {
        for (id, &weight) in (first..).zip(weights) {
            if weight > self.floor {
                self.heap.push((Reverse(sortable(weight)), id));
                if self.heap.len() > self.wanted {
                    self.heap.pop();
                    self.floor = self.heap.peek().map_or(f64::INFINITY, |lightest| weight_of(lightest.0.0));
                }
            }
        }
    }

    pub fn into_sorted(self) -> Vec<(u32, f64)> {
        self.heap.into_sorted_vec().into_iter().map(|(weight, id)| (id, weight_of(weight.0))).collect()
    }
}

/// All ids by weight, however many, and the sum of their weights.
pub(crate) struct Ranking {
    sorter: RecordSorter,
    nothing: f64,
    pub sum: f64,
}

impl Ranking {
    /// Weights of `nothing` or less are left out.
    pub fn new(room: Room, nothing: f64) -> Self {
        Self { sorter: RecordSorter::new(Layout::new([64, 32], []), room), nothing, sum: 0.0 }
    }

    pub fn add(&mut self, first: u32, weights: &[f64]) -> Result<()> {
        self.sum += weights.iter().sum::<f64>();
        let mut kept = (first..).zip(weights).filter(|(_, weight)| **weight > self.nothing);
        kept.try_for_each(|(id, &weight)| self.sorter.push(&[], &[!sortable(weight), id.into()]))
    }

    /// Hands over the ids and weights in order, `size` at a time, while `visit` returns true.
    pub fn for_each_batch(self, size: usize, mut visit: impl FnMut(&[(u32, f64)]) -> Result<bool>) -> Result<()> {
        let sorted = self.sorter.finish()?;
        let (mut reader, mut batch) = (sorted.reader()?, Vec::new());
        loop {
            batch.clear();
            while batch.len() < size
                && let Some([weight, id]) = reader.next()?
            {
                batch.push((id as u32, weight_of(!weight)));
            }
            if batch.is_empty() || !visit(&batch)? {
                return Ok(());
            }
        }
    }
}
