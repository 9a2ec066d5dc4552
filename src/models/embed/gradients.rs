//! What the tests of gradients share: a small random model, and finite differences.

use super::kernel::{Line, floats, floats_mut};
use super::noise::{Totals, noise_weight};
use super::parameters::{Parameters, Record, Sharing};
use super::{Architecture, Hyperparameters};
use crate::models::lexicon::START_ID;

/// Just over one line, so that there is padding.
pub const DIM: usize = 19;
const UNITS: usize = 9;

pub fn settings(architecture: Architecture) -> Hyperparameters {
    Hyperparameters { architecture, dim: DIM, window: 2, epochs: None, seed: 1 }
}

pub fn records() -> Vec<Line> {
    let (mut records, mut rng) = (vec![Line::default(); UNITS * Record::lines(DIM)], fastrand::Rng::with_seed(1));
    for (id, record) in (0..).zip(records.chunks_exact_mut(Record::lines(DIM)).map(Record::new)) {
        floats_mut(record.input)[..DIM].fill_with(|| rng.f32() - 0.5);
        floats_mut(record.output)[..DIM].fill_with(|| rng.f32() - 0.5);
        (record.scalars.count, record.scalars.bias) = (f32::from(id != START_ID), rng.f32());
    }
    records
}

pub fn parameters<'a, R: Sharing<'a>>(records: &'a mut [Line]) -> Parameters<R> {
    let units = (UNITS - 1) as f64;
    Parameters::new(records, DIM, Totals { count: units, noise: units }, |_, count| noise_weight(count))
}

pub fn doubles(vector: &[Line]) -> Vec<f64> {
    floats(vector).iter().map(|&value| value.into()).collect()
}

pub fn dot(a: &[f64], b: &[Line]) -> f64 {
    a.iter().zip(doubles(b)).map(|(a, b)| a * b).sum()
}

/// `loss_after_shift` moves one parameter and returns the loss. The parameter ends where it began.
#[track_caller]
pub fn assert_slope(gradient: f64, mut loss_after_shift: impl FnMut(f32) -> f64) {
    const STEP: f32 = 1.0 / 128.0;
    let slope = (loss_after_shift(STEP) - loss_after_shift(-2.0 * STEP)) / f64::from(2.0 * STEP);
    loss_after_shift(STEP);
    assert!((gradient - slope).abs() < 3e-3, "the gradient is {gradient}, but the slope {slope}");
}
