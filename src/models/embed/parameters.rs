//! The parameters that are in memory during training, and how threads share them.

use std::sync::{Mutex, MutexGuard};

use bytemuck::{Pod, Zeroable};

use super::kernel::{LANES, Line};
use super::noise::{Sampler, Subsampling, Totals};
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

/// A way for threads to share records.
pub(super) trait Sharing<'a>: Sync {
    /// The records' vectors have this many lines.
    fn new(records: &'a mut [Line], lines: usize) -> Self;
}

/// Records under a lock each. A thread holds one lock at a time, for one pass over a vector, so there are no deadlocks
/// and few waits.
pub(super) struct Locked<'a>(Vec<Mutex<Record<'a>>>);

impl<'a> Sharing<'a> for Locked<'a> {
    fn new(records: &'a mut [Line], lines: usize) -> Self {
        Self(records.chunks_exact_mut(2 * lines + 1).map(Record::new).map(Mutex::new).collect())
    }
}

/// A bound on the bytes that a slot takes beside its record, also while [`Parameters`] are being set up.
pub(super) const SLOT_BYTES: usize = size_of::<Mutex<Record>>() + 64;

/// Records by slot. A slot is the unit's id when all records fit in memory, and otherwise its place in a chunk.
pub(super) struct Parameters<R> {
    pub records: R,
    /// The lines in a vector.
    pub lines: usize,
    pub subsampling: Subsampling,
    pub noise: Sampler,
    pub totals: Totals,
}

impl<'a, R: Sharing<'a>> Parameters<R> {
    /// `noise_weight` is given each slot and its count.
    pub fn new(records: &'a mut [Line], dim: usize, totals: Totals, noise_weight: impl Fn(usize, f32) -> f64) -> Self {
        let counts = records.chunks_exact_mut(Record::lines(dim)).map(|record| Record::new(record).scalars.count);
        let (chances, weights): (Vec<_>, _) =
            counts.enumerate().map(|(slot, count)| (totals.survival(count), noise_weight(slot, count))).unzip();
        let (lines, subsampling) = (dim.div_ceil(LANES), Subsampling::new(chances));
        Self { records: R::new(records, lines), lines, subsampling, noise: Sampler::new(weights), totals }
    }
}

impl<'a> Parameters<Locked<'a>> {
    #[inline(always)]
    pub fn lock(&self, slot: u32) -> MutexGuard<'_, Record<'a>> {
        locked(&self.records.0[slot as usize])
    }
}
