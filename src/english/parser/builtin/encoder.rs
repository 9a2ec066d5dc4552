//! The bidirectional LSTMs, which give each word a vector that reflects its whole passage.
//!
//! Several passages advance together, a word at a time, so that the weights are read once for all of them. The
//! functions here are inlined into one that `pulp` compiles for the processor's widest instructions.

use itertools::izip;

use super::features::{Embedder, Word};
use super::weights::{EMBEDDING, HIDDEN, Weights};
use crate::english::kernel::{Matrix, ROWS, quantise};

pub(super) const STATE: usize = 2 * HIDDEN;

/// A state of [`STATE`] bytes for each word, passage after passage. The passages come longest first.
#[inline(always)]
pub(super) fn encode<'a>(weights: &Weights, embedder: &mut Embedder<'a>, passages: &[&[Word<'a>]]) -> Vec<u8> {
    let lengths = Vec::from_iter(passages.iter().map(|passage| passage.len()));
    let words: usize = lengths.iter().sum();
    let mut inputs = vec![0; words * EMBEDDING];
    let places = passages.iter().flat_map(|&passage| (0..passage.len()).map(move |index| (passage, index)));
    for ((passage, index), input) in places.zip(inputs.chunks_exact_mut(EMBEDDING)) {
        embedder.embed(passage, index, input);
    }
    for directions in &weights.layers {
        // The spare rows let the last passage be multiplied in whole groups of rows.
        let mut outputs = vec![0; (words + ROWS) * STATE];
        for (gates, is_backward) in directions.iter().zip([false, true]) {
            run_lstm(gates, is_backward, &lengths, &inputs, &mut outputs);
        }
        inputs = outputs;
    }
    inputs
}

/// Fills one half of each word's state.
#[inline(always)]
fn run_lstm(gates: &Matrix, is_backward: bool, lengths: &[usize], inputs: &[u8], outputs: &mut [u8]) {
    let (row_width, rows) = (gates.inputs(), lengths.len().next_multiple_of(ROWS));
    let width = row_width - HIDDEN;
    // For each passage, its next word's input and then its last state.
    let mut joined = vec![quantise(0.0); rows * row_width];
    let (mut sums, mut cells) = (vec![0; rows * 4 * HIDDEN], vec![[0.0; HIDDEN]; rows]);
    let mut words = Vec::with_capacity(rows);
    for step in 0..lengths.first().copied().unwrap_or(0) {
        words.clear();
        let mut start = 0;
        for (&length, row) in lengths.iter().take_while(|&&length| step < length).zip(joined.chunks_mut(row_width)) {
            let word = start + if is_backward { length - 1 - step } else { step };
            row[..width].copy_from_slice(&inputs[word * width..][..width]);
            words.push(word);
            start += length;
        }
        gates.multiply(&joined[..words.len().next_multiple_of(ROWS) * row_width], &mut sums);
        for (row, &word) in words.iter().enumerate() {
            let state = advance(gates, &sums[row * 4 * HIDDEN..], &mut cells[row]);
            joined[row * row_width + width..][..HIDDEN].copy_from_slice(&state);
            outputs[word * STATE + usize::from(is_backward) * HIDDEN..][..HIDDEN].copy_from_slice(&state);
        }
    }
}

/// One step of an LSTM. The gates are in PyTorch's order: input, forget, candidate and output.
#[inline(always)]
fn advance(gates: &Matrix, sums: &[i32], cell: &mut [f32; HIDDEN]) -> [u8; HIDDEN] {
    // One short loop after another lets the processor work on many numbers at once, where one long formula would not.
    let mut values = [[0.0; HIDDEN]; 4];
    for (value, &sum, scale, bias) in izip!(values.as_flattened_mut(), sums, gates.scales, gates.bias) {
        *value = sum as f32 * scale + bias;
    }
    let [input, forget, candidate, output] = &mut values;
    for gate in [&mut *input, &mut *forget, &mut *output] {
        for value in gate {
            *value = sigmoid(*value);
        }
    }
    for unit in 0..HIDDEN {
        cell[unit] = forget[unit] * cell[unit] + input[unit] * tanh(candidate[unit]);
    }
    let mut state = [0; HIDDEN];
    for unit in 0..HIDDEN {
        state[unit] = quantise(output[unit] * tanh(cell[unit]));
    }
    state
}

/// Lambert's continued fraction, cut short. It vectorises, and errs by less than rounding to 8 bits does.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-3.64, 3.64);
    let square = x * x;
    x * (945.0 + square * (105.0 + square)) / (945.0 + square * (420.0 + square * 15.0))
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

#[cfg(test)]
mod tests {
    #[test]
    fn tanh_is_close_and_never_past_one() {
        for x in (-2000..=2000).map(|step| step as f32 / 100.0) {
            assert!((super::tanh(x) - x.tanh()).abs() < 1.5e-3 && super::tanh(x).abs() <= 1.0, "{x}");
        }
    }
}
