//! One step of negative sampling, on vectors where they lie in [`Shared`](super::shared::Shared) memory.
//!
//! The loops are shaped for AVX2's sixteen registers: twelve hold sums or values for the six output vectors, and stay
//! there while the input vectors pass by.

use std::slice::{from_mut, from_ref};

use pulp::Simd;

use super::kernel::{self, Line};
use super::logistic::{Logistic, OUTPUTS};
use super::shared::{Vector, load, load_part, parts, store, store_part};

/// The most input vectors in a step of skip-gram. They do not see each other's changes to the output vectors.
pub(super) const GROUP: usize = 10;

/// What a hidden vector is scored against.
pub(super) struct Outputs<'a> {
    pub vectors: [Vector<'a>; OUTPUTS],
    /// The loss of a hidden vector h is −Σ ln σ(sign · h · vector). A sign of zero leaves its vector out.
    pub signs: Line,
}

/// Vectors that a later step will need, and that are fetched during this one.
pub(super) type Ahead<'a> = [Vector<'a>; 3];

pub(super) struct Contrast {
    rate: f32,
    hidden: Vec<Line>,
    pub logistic: Logistic,
}

impl Contrast {
    pub fn new(lines: usize, rate: f32) -> Self {
        Self { rate, hidden: vec![Line::default(); lines], logistic: Logistic::new() }
    }

    /// Each input vector, of at most [`GROUP`], is a hidden vector.
    #[inline(always)]
    pub fn skipgram<S: Simd>(&mut self, simd: S, inputs: &[Vector], outputs: &Outputs, ahead: Ahead) {
        let lines = self.checked_lines(inputs, outputs);
        let steps = &mut [Line::default(); GROUP][..inputs.len()];
        for (products, input) in steps.iter_mut().zip(inputs) {
            let mut sums = [Line::default(); OUTPUTS];
            for line in 0..lines {
                // SAFETY: all these vectors have `lines` lines.
                unsafe { add_products(simd, &mut sums, load(simd, input, line), outputs, line) };
            }
            *products = totals(simd, sums);
        }
        for products in steps.iter_mut() {
            self.logistic.descend(simd, products, &outputs.signs, self.rate);
        }
        for line in 0..lines {
            prefetch(ahead, line);
            for part in 0..parts::<S>() {
                let (mut old, mut changes) = ([simd.splat_f32s(0.0); OUTPUTS], [simd.splat_f32s(0.0); OUTPUTS]);
                // SAFETY: as above.
                unsafe {
                    for (old, output) in old.iter_mut().zip(&outputs.vectors) {
                        *old = load_part(simd, output, line, part);
                    }
                    for (steps, input) in steps.iter().zip(inputs) {
                        let hidden = load_part(simd, input, line, part);
                        let mut new = hidden;
                        for i in 0..OUTPUTS {
                            let step = simd.splat_f32s(steps.0[i]);
                            changes[i] = simd.mul_add_e_f32s(step, hidden, changes[i]);
                            new = simd.mul_add_e_f32s(step, old[i], new);
                        }
                        store_part(simd, input, line, part, new);
                    }
                    // They are read again, since a unit may be drawn twice.
                    for (&change, output) in changes.iter().zip(&outputs.vectors) {
                        let new = simd.add_f32s(load_part(simd, output, line, part), change);
                        store_part(simd, output, line, part, new);
                    }
                }
            }
        }
    }

    /// The hidden vector is the mean of the input vectors, of which there is at least one. As in word2vec, each of them
    /// then takes the mean's whole change, undivided.
    #[inline(always)]
    pub fn cbow<S: Simd>(&mut self, simd: S, inputs: &[Vector], outputs: &Outputs, ahead: Ahead) {
        // A known length unrolls the loops over the inputs. Windows are even, but for the ends of sequences.
        match inputs.len() {
            2 => self.cbow_step(simd, &inputs[..2], outputs, ahead),
            4 => self.cbow_step(simd, &inputs[..4], outputs, ahead),
            6 => self.cbow_step(simd, &inputs[..6], outputs, ahead),
            8 => self.cbow_step(simd, &inputs[..8], outputs, ahead),
            10 => self.cbow_step(simd, &inputs[..10], outputs, ahead),
            _ => self.cbow_step(simd, inputs, outputs, ahead),
        }
    }

    #[inline(always)]
    fn cbow_step<S: Simd>(&mut self, simd: S, inputs: &[Vector], outputs: &Outputs, ahead: Ahead) {
        let lines = self.checked_lines(inputs, outputs);
        let (mut sums, share) = ([Line::default(); OUTPUTS], 1.0 / inputs.len() as f32);
        let hidden = &mut self.hidden[..lines];
        for (line, hidden) in hidden.iter_mut().enumerate() {
            // SAFETY: all these vectors have `lines` lines.
            unsafe {
                let mut sum = load(simd, inputs[0], line);
                for input in &inputs[1..] {
                    sum = kernel::sum(simd, sum, load(simd, input, line));
                }
                let mean = times(simd, share, sum);
                *hidden = mean;
                add_products(simd, &mut sums, mean, outputs, line);
            }
        }
        let mut steps = totals(simd, sums);
        self.logistic.descend(simd, &mut steps, &outputs.signs, self.rate);
        for (line, &mean) in hidden.iter().enumerate() {
            prefetch(ahead, line);
            let mut change = Line::default();
            // SAFETY: as above.
            unsafe {
                for (output, &step) in outputs.vectors.iter().zip(&steps.0) {
                    let old = load(simd, output, line);
                    change = plus(simd, change, step, old);
                    store(simd, output, line, plus(simd, old, step, mean));
                }
                for input in inputs {
                    store(simd, input, line, kernel::sum(simd, load(simd, input, line), change));
                }
            }
        }
    }

    /// The lines in the hidden vector, after checking that all others have as many.
    #[inline(always)]
    fn checked_lines(&self, inputs: &[Vector], outputs: &Outputs) -> usize {
        let lines = self.hidden.len();
        assert!(
            inputs.iter().all(|input| input.len() == lines)
                && outputs.vectors.iter().all(|output| output.len() == lines)
        );
        lines
    }
}

/// `sum + scale · x`
#[inline(always)]
fn plus<S: Simd>(simd: S, mut sum: Line, scale: f32, x: Line) -> Line {
    kernel::add_scaled(simd, from_mut(&mut sum), scale, from_ref(&x));
    sum
}

/// `scale · x`
#[inline(always)]
fn times<S: Simd>(simd: S, scale: f32, mut x: Line) -> Line {
    for register in kernel::registers_mut::<S>(from_mut(&mut x)) {
        *register = simd.mul_f32s(*register, simd.splat_f32s(scale));
    }
    x
}

/// `sums[i] += hidden ⊙ outputs[i][line]`
///
/// # Safety
/// The output vectors have that line.
#[inline(always)]
unsafe fn add_products<S: Simd>(simd: S, sums: &mut [Line; OUTPUTS], hidden: Line, outputs: &Outputs, line: usize) {
    for (sum, output) in sums.iter_mut().zip(&outputs.vectors) {
        // SAFETY: the caller vouches for the line.
        let output = unsafe { load(simd, output, line) };
        kernel::add_product(simd, from_mut(sum), from_ref(&hidden), from_ref(&output));
    }
}

#[inline(always)]
fn totals<S: Simd>(simd: S, sums: [Line; OUTPUTS]) -> Line {
    let mut totals = Line::default();
    for (total, &sum) in totals.0.iter_mut().zip(&sums) {
        *total = kernel::total(simd, sum);
    }
    totals
}

/// A line at a time, between the arithmetic: a burst of requests would stall the processor until most were answered.
#[inline(always)]
fn prefetch(vectors: Ahead, line: usize) {
    for vector in vectors {
        kernel::prefetch(vector.as_ptr().wrapping_add(line).addr());
    }
}

#[cfg(test)]
mod tests {
    use pulp::WithSimd;

    use super::super::kernel::{LANES, floats, on_each_instruction_set};
    use super::super::parameters::Sharing;
    use super::super::shared::Shared;
    use super::*;

    const RATE: f32 = 0.05;
    const UNITS: usize = 16;
    const OUTPUT_SLOTS: [u32; OUTPUTS] = [2, 15, 0, 9, 4, 7];
    const SIGNS: [f32; OUTPUTS] = [1.0, -1.0, -1.0, 0.0, -1.0, -1.0];

    /// The records after a step, in plain arithmetic, and its loss. Each list of `means` makes a hidden vector.
    fn plain_step(records: &[f32], lines: usize, means: &[&[u32]]) -> (Vec<f32>, f64) {
        let (width, mut after, mut loss) = (lines * LANES, records.to_vec(), 0.0);
        let input = |slot: u32| slot as usize * (2 * width + LANES);
        for (slots, (output, sign)) in itertools::iproduct!(means, OUTPUT_SLOTS.into_iter().zip(SIGNS)) {
            let output = input(output) + width;
            let hidden = |j| slots.iter().map(|&slot| records[input(slot) + j]).sum::<f32>() / slots.len() as f32;
            let odds = (-sign * (0..width).map(|j| hidden(j) * records[output + j]).sum::<f32>()).exp();
            let step = RATE * sign * odds / (1.0 + odds);
            loss += f64::from(sign.abs() * odds.ln_1p());
            for j in 0..width {
                after[output + j] += step * hidden(j);
                slots.iter().for_each(|&slot| after[input(slot) + j] += step * records[output + j]);
            }
        }
        (after, loss)
    }

    #[derive(Clone, Copy)]
    struct Step {
        is_cbow: bool,
        lines: usize,
        inputs: u32,
    }

    impl WithSimd for Step {
        type Output = ();

        fn with_simd<S: Simd>(self, simd: S) {
            let Self { is_cbow, lines, inputs } = self;
            let mut rng = fastrand::Rng::with_seed(1);
            let mut records = vec![Line::default(); UNITS * (2 * lines + 1)];
            kernel::floats_mut(&mut records).fill_with(|| rng.f32() - 0.5);
            let slots = Vec::from_iter(0..inputs);
            let means = Vec::from_iter(slots.chunks(if is_cbow { slots.len() } else { 1 }));
            let (wanted, loss) = plain_step(floats(&records), lines, &means);

            let (shared, mut contrast) = (Shared::new(&mut records, lines), Contrast::new(lines, RATE));
            let mut outputs = Outputs { vectors: OUTPUT_SLOTS.map(|slot| shared.output(slot)), signs: Line::default() };
            outputs.signs.0[..OUTPUTS].copy_from_slice(&SIGNS);
            let vectors = Vec::from_iter(slots.iter().map(|&slot| shared.input(slot)));
            let step = if is_cbow { Contrast::cbow } else { Contrast::skipgram };
            step(&mut contrast, simd, &vectors, &outputs, [vectors[0]; _]);
            assert!((contrast.logistic.loss() / loss - 1.0).abs() < 1e-4, "{simd:?}: {lines} lines, {inputs} inputs");
            for (found, wanted) in floats(&records).iter().zip(wanted) {
                assert!(
                    (found - wanted).abs() < 1e-5,
                    "{simd:?}: {lines} lines, {inputs} inputs: {found} is not {wanted}"
                );
            }
        }
    }

    #[test]
    fn steps_agree_with_plain_loops_at_awkward_sizes() {
        for (is_cbow, lines) in itertools::iproduct!([true, false], [1, 2, 19]) {
            for inputs in 1..=if is_cbow { 13 } else { GROUP as u32 } {
                on_each_instruction_set(Step { is_cbow, lines, inputs });
            }
        }
    }

    #[test]
    #[should_panic(expected = "assertion failed")]
    fn vectors_of_another_width_are_refused() {
        let mut records = [Line::default(); 3];
        let vector = Shared::new(&mut records, 1).input(0);
        let outputs = Outputs { vectors: [vector; _], signs: Line::default() };
        Contrast::new(2, RATE).cbow(pulp::Scalar::new(), &[vector], &outputs, [vector; _]);
    }
}
