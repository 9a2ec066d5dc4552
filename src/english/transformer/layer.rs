//! One layer of a transformer: attention, and then a network that each piece passes through alone.

use itertools::izip;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, s};
use pulp::{Arch, Simd, WithSimd};
use xxhash_rust::xxh3::xxh3_64;

use super::Config;
use super::tensors::Tensors;
use crate::english::kernel::{Matrix, PANEL, ROWS, Step};
use crate::support::error::Result;

pub(super) struct Layer {
    heads: usize,
    /// The queries, keys and values, side by side.
    attention: Dense,
    attention_output: Dense,
    attention_norm: Norm,
    inner: Dense,
    output: Dense,
    norm: Norm,
}

impl Layer {
    pub fn read(tensors: &Tensors, config: &Config, index: usize) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let attention = ["query", "key", "value"].map(|part| name(&format!("attention.self.{part}")));
        Ok(Self {
            heads: config.num_attention_heads,
            attention: Dense::read(tensors, &attention, width, width)?,
            attention_output: Dense::read(tensors, &[name("attention.output.dense")], width, width)?,
            attention_norm: Norm::read(tensors, config, &name("attention.output.LayerNorm"))?,
            inner: Dense::read(tensors, &[name("intermediate.dense")], width, inner)?,
            output: Dense::read(tensors, &[name("output.dense")], inner, width)?,
            norm: Norm::read(tensors, config, &name("output.LayerNorm"))?,
        })
    }

    /// Any training changes the sums of the weights, so they tell one model from another.
    pub fn fingerprint(&self) -> u64 {
        xxh3_64(bytemuck::cast_slice(&self.output.totals))
    }

    /// `states` has a row for each piece.
    pub fn apply(&self, states: &mut Array2<f32>) {
        Arch::new().dispatch(Pass(self, states));
    }

    #[inline(always)]
    fn attend(&self, states: &Array2<f32>) -> Array2<f32> {
        let ((pieces, width), all) = (states.dim(), self.attention.apply(states, |value| value));
        let (mut mixed, mut weights) = (Array2::zeros((pieces, width)), Array2::zeros((pieces, pieces)));
        let narrow = width / self.heads;
        for start in (0..width).step_by(narrow) {
            let [queries, keys, values] =
                [0, width, 2 * width].map(|at| all.slice(s![.., at + start..at + start + narrow]));
            general_mat_mul((narrow as f32).sqrt().recip(), &queries, &keys.t(), 0.0, &mut weights);
            for row in rows_mut(&mut weights) {
                softmax(row);
            }
            general_mat_mul(1.0, &weights, &values, 0.0, &mut mixed.slice_mut(s![.., start..start + narrow]));
        }
        mixed
    }
}

/// `pulp` compiles this, and all that is inlined into it, for the processor's widest instructions.
struct Pass<'a>(&'a Layer, &'a mut Array2<f32>);

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self(layer, states) = self;
        *states += &layer.attention_output.apply(&layer.attend(states), |value| value);
        layer.attention_norm.apply(states);
        *states += &layer.output.apply(&layer.inner.apply(states, gelu), |value| value);
        layer.norm.apply(states);
    }
}

/// A linear layer. Each output's weights are rounded to 7 bits, and each row of inputs to 8.
#[derive(Default)]
struct Dense {
    panels: Vec<Step>,
    scales: Vec<f32>,
    bias: Vec<f32>,
    /// The sum of each output's rounded weights.
    totals: Vec<f32>,
}

impl Dense {
    /// Joins the layers with these names, which have `outputs` each.
    fn read(tensors: &Tensors, names: &[String], inputs: usize, outputs: usize) -> Result<Self> {
        let mut dense = Self::default();
        dense.panels.reserve_exact(names.len() * inputs * outputs / size_of::<Step>());
        for name in names {
            let tensor = tensors.find(&format!("{name}.weight"), &[outputs, inputs])?;
            dense.bias.extend(tensors.vector(&format!("{name}.bias"), outputs)?);
            for first in (0..outputs).step_by(PANEL) {
                dense.add_panel(&tensors.rows(tensor, first..first + PANEL)?, inputs);
            }
        }
        Ok(dense)
    }

    fn add_panel(&mut self, weights: &[f32], inputs: usize) {
        let start = self.panels.len();
        self.panels.resize(start + inputs / 4, [0; _]);
        for (output, row) in weights.chunks(inputs).enumerate() {
            let scale = fold(row, f32::MIN_POSITIVE, |most, weight| most.max(weight.abs())) / 63.0;
            let mut total = 0;
            for (step, four) in self.panels[start..].iter_mut().zip(row.as_chunks::<4>().0) {
                let rounded = four.map(|weight| (weight / scale + 0.5f32.copysign(weight)) as i8);
                step[4 * output..][..4].copy_from_slice(&rounded);
                total += rounded.map(i32::from).iter().sum::<i32>();
            }
            self.scales.push(scale);
            self.totals.push(total as f32);
        }
    }

    #[inline(always)]
    fn apply(&self, inputs: &Array2<f32>, activation: impl Fn(f32) -> f32) -> Array2<f32> {
        let ((count, width), outputs) = (inputs.dim(), self.scales.len());
        let (mut bytes, mut grids) = (vec![0; count.next_multiple_of(ROWS) * width], Vec::with_capacity(count));
        for (row, bytes) in rows(inputs).zip(bytes.chunks_exact_mut(width)) {
            let least = fold(row, f32::MAX, f32::min);
            let step = ((fold(row, f32::MIN, f32::max) - least) / 255.0).max(f32::MIN_POSITIVE);
            for (byte, value) in bytes.iter_mut().zip(row) {
                *byte = ((value - least) * step.recip() + ROUNDER).to_bits() as u8;
            }
            grids.push((least, step));
        }
        let mut sums = vec![0; count.next_multiple_of(ROWS) * outputs];
        Matrix { panels: &self.panels, scales: &self.scales, bias: &self.bias }.multiply(&bytes, &mut sums);
        let mut result = Array2::zeros((count, outputs));
        for (row, sums, (least, step)) in izip!(rows_mut(&mut result), sums.chunks_exact(outputs), grids) {
            for (value, &sum, total, scale, bias) in izip!(row, sums, &self.totals, &self.scales, &self.bias) {
                *value = activation((step * sum as f32 + least * total) * scale + bias);
            }
        }
        result
    }
}

/// Layer normalisation.
pub(super) struct Norm {
    weights: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub fn read(tensors: &Tensors, config: &Config, name: &str) -> Result<Self> {
        let read = |part: &str| tensors.vector(&format!("{name}.{part}"), config.hidden_size);
        Ok(Self { weights: read("weight")?, bias: read("bias")?, epsilon: config.layer_norm_eps })
    }

    #[inline(always)]
    pub fn apply(&self, states: &mut Array2<f32>) {
        for row in rows_mut(states) {
            let mean = fold(row, 0.0, |sum, value| sum + value) / row.len() as f32;
            let variance = row.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / row.len() as f32;
            let scale = (variance + self.epsilon).sqrt().recip();
            for (value, weight, bias) in izip!(row, &self.weights, &self.bias) {
                *value = (*value - mean) * scale * weight + bias;
            }
        }
    }
}

#[inline(always)]
fn rows(matrix: &Array2<f32>) -> impl Iterator<Item = &[f32]> {
    matrix.as_slice().expect("it is stored by rows").chunks_exact(matrix.ncols())
}

#[inline(always)]
fn rows_mut(matrix: &mut Array2<f32>) -> impl Iterator<Item = &mut [f32]> {
    let columns = matrix.ncols();
    matrix.as_slice_mut().expect("it is stored by rows").chunks_exact_mut(columns)
}

/// Folds in eight lanes, which the compiler vectorises.
#[inline(always)]
fn fold(values: &[f32], start: f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let (mut lanes, (eights, rest)) = ([start; 8], values.as_chunks::<8>());
    for eight in eights {
        for lane in 0..8 {
            lanes[lane] = join(lanes[lane], eight[lane]);
        }
    }
    lanes.iter().chain(rest).fold(start, |all, &value| join(all, value))
}

#[inline(always)]
fn softmax(scores: &mut [f32]) {
    let top = fold(scores, f32::MIN, f32::max);
    for score in &mut *scores {
        *score = exp(*score - top);
    }
    let scale = fold(scores, 0.0, |sum, odds| sum + odds).recip();
    for odds in scores {
        *odds *= scale;
    }
}

/// Adding this rounds a small number to a whole one in the low bits. Unlike a cast, the compiler vectorises that.
const ROUNDER: f32 = 12_582_912.0;

/// The approximation of Hendrycks and Gimpel 2016, with its tanh written as a sigmoid.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    x / (1.0 + exp(-1.595_769 * x * (1.0 + 0.044_715 * x * x)))
}

/// A power of two times a short series, which vectorises. The clamp keeps later products clear of slow subnormals.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let x = x.clamp(-30.0, 30.0);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0))));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_functions_are_close() {
        for x in (-2900..=2900).map(|step| step as f32 / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-4, "{x}");
        }
        for (x, exact) in [(-50.0, 0.0), (-1.0, -0.158_655), (0.5, 0.345_731), (2.0, 1.954_5), (50.0, 50.0)] {
            assert!((gelu(x) - exact).abs() < 1e-3, "{x}");
        }
    }
}
