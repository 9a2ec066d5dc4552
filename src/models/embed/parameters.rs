//! The parameters that are in memory during training, shared between threads under one lock a unit.

use std::sync::{Mutex, MutexGuard};

use bytemuck::{Pod, Zeroable};

use super::kernel::{LANES, Line, prefetch};
use super::noise::{Sampler, Totals};
use crate::support::budget::locked;

/// What is kept of a unit beside its two vectors. It is stored in this order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Scalars {
    pub count: f32,
    /// Added to the unit's logit.
    pub bias: f32,
    /// AdaGrad's sums of squared gradients, for the log-bilinear model.
    pub input_energy: f32,
    pub output_energy: f32,
    pub bias_energy: f32,
    padding: [f32; LANES - 5],
}

/// One unit's parameters. They are adjacent, so that paging a unit is one read.
pub(super) struct Record<'a> {
    /// Its vector as context.
    pub input: &'a mut [Line],
    /// Its vector as the unit to predict.
    pub output: &'a mut [Line],
    pub scalars: &'a mut Scalars,
}

impl<'a> Record<'a> {
    /// The lines in a record of vectors this wide.
    pub fn lines(dim: usize) -> usize {
        2 * dim.div_ceil(LANES) + 1
    }

    pub fn new(lines: &'a mut [Line]) -> Self {
        let (input, rest) = lines.split_at_mut(lines.len() / 2);
        let (output, scalars) = rest.split_at_mut(input.len());
        Self { input, output, scalars: bytemuck::cast_mut(&mut scalars[0]) }
    }
}

/// Records by slot. A slot is the unit's id when all records fit in memory, and otherwise its place in a chunk.
///
/// A thread holds one lock at a time, for one pass over a vector, so there are no deadlocks and few waits.
pub(super) struct Parameters<'a> {
    records: Vec<Mutex<Record<'a>>>,
    /// Where the records start, for prefetching without a lock.
    address: usize,
    /// The lines in a vector.
    pub lines: usize,
    /// For each slot, the random numbers up to this let an occurrence survive subsampling.
    pub survival: Vec<u32>,
    pub noise: Sampler,
    pub totals: Totals,
}

impl<'a> Parameters<'a> {
    /// A bound on the bytes that a slot takes beside its record, also while these are being set up.
    pub const SLOT_BYTES: usize = size_of::<Mutex<Record>>() + 64;

    /// `noise_weight` is given each slot and its count.
    pub fn new(records: &'a mut [Line], dim: usize, totals: Totals, noise_weight: impl Fn(usize, f32) -> f64) -> Self {
        let address = records.as_ptr().addr();
        let (mut survival, mut weights) = (Vec::new(), Vec::new());
        let records =
            records.chunks_exact_mut(Record::lines(dim)).map(Record::new).enumerate().map(|(slot, record)| {
                survival.push((totals.survival(record.scalars.count) * f64::from(u32::MAX)) as u32);
                weights.push(noise_weight(slot, record.scalars.count));
                Mutex::new(record)
            });
        let records = records.collect();
        Self { records, address, lines: dim.div_ceil(LANES), survival, noise: Sampler::new(weights), totals }
    }

    #[inline(always)]
    pub fn lock(&self, slot: u32) -> MutexGuard<'_, Record<'a>> {
        locked(&self.records[slot as usize])
    }

    #[inline(always)]
    pub fn prefetch_input(&self, slot: u32) {
        self.prefetch(slot, 0);
    }

    #[inline(always)]
    pub fn prefetch_output(&self, slot: u32) {
        self.prefetch(slot, self.lines);
    }

    #[inline(always)]
    fn prefetch(&self, slot: u32, offset: usize) {
        prefetch(self.records.as_ptr().wrapping_add(slot as usize).addr());
        let first = slot as usize * (2 * self.lines + 1) + offset;
        for line in first..first + self.lines {
            prefetch(self.address + line * size_of::<Line>());
        }
    }
}
