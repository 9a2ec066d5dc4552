//! Ordering a stream of weights, heaviest first.
//!
//! Ids depend on the order in which a model met its units, so they must not settle ties. Both orderings here keep all ids
//! of equal weight, for the caller to order by token.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::support::error::Result;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace};

/// A number that sorts as the weight does, and back.
fn sortable(weight: f64) -> u64 {
    // Adding zero turns −0 into 0, so that the two tie.
    let bits = (weight + 0.0).to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

fn weight_of(sortable: u64) -> f64 {
    f64::from_bits(if sortable >> 63 == 1 { sortable & !(1 << 63) } else { !sortable })
}

/// Finds the heaviest few ids, with any that tie with the last of them, and sums all weights.
pub(crate) struct Best {
    wanted: usize,
    /// The lightest on top.
    heap: BinaryHeap<(Reverse<u64>, u32)>,
    /// The least weight that can still get in.
    floor: f64,
    /// The ids outside the heap that weigh as much as its lightest. It stops growing once it is past `max_ties`.
    ties: Vec<u32>,
    max_ties: usize,
    pub sum: f64,
}

/// What [`Best`] found.
pub(crate) struct Shortlist {
    /// Ids and their weights, heaviest first. Whatever ties with one of them is among them too.
    pub leading: Vec<(u32, f64)>,
    /// The ids that tie for the next place, ascending, or `None` if they were too many to hold.
    pub tied: Option<Vec<u32>>,
    pub tied_weight: f64,
    /// Whether lighter ids may have been left out.
    pub is_cut: bool,
}

impl Best {
    /// Weights of `nothing` or less are never kept.
    pub fn new(wanted: usize, nothing: f64, max_ties: usize) -> Self {
        Self { wanted, heap: BinaryHeap::new(), floor: nothing.next_up(), ties: Vec::new(), max_ties, sum: 0.0 }
    }

    pub fn add(&mut self, first: u32, weights: &[f64]) {
        // Lanes of independent sums let the compiler use vector instructions.
        const LANES: usize = 16;
        let (chunks, rest) = weights.as_chunks::<LANES>();
        let mut sums = [0.0; LANES];
        for (index, chunk) in chunks.iter().enumerate() {
            sums.iter_mut().zip(chunk).for_each(|(sum, weight)| *sum += weight);
            if chunk.iter().fold(false, |any, &weight| any | (weight >= self.floor)) {
                self.offer(first + (index * LANES) as u32, chunk);
            }
        }
        self.offer(first + (chunks.len() * LANES) as u32, rest);
        self.sum += sums.iter().chain(rest).sum::<f64>();
    }

    fn offer(&mut self, first: u32, weights: &[f64]) {
        for (id, &weight) in (first..).zip(weights) {
            if weight == self.floor && self.heap.len() == self.wanted {
                self.add_tie(id);
            } else if weight >= self.floor {
                self.heap.push((Reverse(sortable(weight)), id));
                let evicted = if self.heap.len() > self.wanted { self.heap.pop() } else { None };
                let Some(&(lightest, _)) = self.heap.peek().filter(|_| self.heap.len() == self.wanted) else {
                    continue;
                };
                self.floor = weight_of(lightest.0);
                match evicted {
                    Some((weight, id)) if weight == lightest => self.add_tie(id),
                    _ => self.ties.clear(),
                }
            }
        }
    }

    fn add_tie(&mut self, id: u32) {
        if self.ties.len() <= self.max_ties {
            self.ties.push(id);
        }
    }

    pub fn finish(mut self) -> Shortlist {
        let (is_cut, has_all_ties) = (self.heap.len() == self.wanted, self.ties.len() <= self.max_ties);
        let sorted = self.heap.into_sorted_vec().into_iter();
        let mut leading = Vec::from_iter(sorted.map(|(weight, id)| (id, weight_of(weight.0))));
        if !self.ties.is_empty() {
            let heavier = leading.partition_point(|&(_, weight)| weight > self.floor);
            self.ties.extend(leading.drain(heavier..).map(|(id, _)| id));
            self.ties.sort_unstable();
        }
        Shortlist { leading, tied: has_all_ties.then_some(self.ties), tied_weight: self.floor, is_cut }
    }
}

/// Sorts all ids by weight, on disk if they are many, and sums their weights.
pub(crate) struct Ranking {
    sorter: RecordSorter,
    nothing: f64,
    pub sum: f64,
}

impl Ranking {
    /// Weights of `nothing` or less are left out.
    pub fn new(space: ScratchSpace, nothing: f64) -> Self {
        Self { sorter: RecordSorter::new(Layout::new([64, 32], []), space), nothing, sum: 0.0 }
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
