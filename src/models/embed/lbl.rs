//! The log-bilinear model (Mnih and Teh 2012): p(w | c) ∝ exp(v(w)·u + b(w)), with u = Σᵢ qᵢ ⊙ v′(cᵢ).
//!
//! It learns by the ranking form of noise-contrastive estimation (Ma and Collins 2018): tell the true unit from noise
//! units, each weighted by the inverse of its chance of being drawn. Unlike the binary form, this does not ask the
//! scores to normalise themselves, which one set of biases could not do for both the next unit and a gap. A piece
//! shares its noise, so that scores and gradients are three matrix products.

use std::ops::Range;
use std::sync::Mutex;

use fastrand::Rng;
use hashbrown::HashMap;
use pulp::Simd;

use super::Hyperparameters;
use super::kernel::{self, Factor, LANES, Line, floats, floats_mut};
use super::noise::Totals;
use super::parameters::{Locked, Parameters, Record};
use super::piece::{Learner, Loss, Piece, window};
use super::positions::{self, Band, Positions, Side};
use crate::models::lexicon::{END_ID, START_ID};
use crate::support::budget::locked;

/// Noise units drawn for a piece.
const NOISE: usize = 64;
/// AdaGrad's first rates: for units' vectors, and for biases and position vectors.
const UNIT_RATE: f32 = 0.2;
const SHARED_RATE: f32 = 0.1;
/// What AdaGrad's sums start from, so that a faint first gradient does not make a full step.
const INITIAL_SQUARED_GRADIENT: f32 = 0.01;
/// The weight decay of a unit's vector over an epoch: a Gaussian prior, which matters most for rare units.
const PRIOR: f32 = 30.0;
/// In a corpus of fewer units than this the prior is weaker, or it would leave a toy example nothing but unigrams.
const FULL_PRIOR_UNITS: f32 = 40_000.0;
/// The share of a hidden vector's numbers that are dropped.
const DROPOUT: f32 = 0.15;
/// Lines of random dropout factors, of which each hidden vector takes a random stretch.
const MASK_LINES: usize = 509;

/// Readies a unit for training. A new one, for which `rng` is given, starts with its unigram probability. Its small random
/// input and output vectors are equal, so from the start the model expects a unit to recur, which units often do.
pub(super) fn prepare(record: &mut Record, dim: usize, totals: Totals, rng: Option<Rng>) {
    let Some(mut rng) = rng else { return };
    floats_mut(record.input)[..dim].fill_with(|| (rng.f32() - 0.5) / 10.0);
    record.output.copy_from_slice(record.input);
    record.scalars.bias = (f64::from(record.scalars.count.max(1.0)) / totals.count).ln() as f32;
}

/// Vectors of one width, each with its gradient.
struct Vectors {
    lines: usize,
    values: Vec<Line>,
    gradients: Vec<Line>,
}

impl Vectors {
    fn new(lines: usize) -> Self {
        Self { lines, values: Vec::new(), gradients: Vec::new() }
    }

    /// Makes room for `count` vectors, with gradients of zero.
    fn reset(&mut self, count: usize) {
        self.values.resize(count * self.lines, Line::default());
        zero(&mut self.gradients, count * self.lines);
    }

    #[inline(always)]
    fn span(&self, index: usize) -> Range<usize> {
        index * self.lines..(index + 1) * self.lines
    }
}

/// The distinct units that a piece touches in one role, so that each is read once and takes one step.
#[derive(Default)]
struct Members {
    indices: HashMap<u32, usize>,
    /// Each one's slot, and its occurrences in the text.
    list: Vec<(u32, f32)>,
}

impl Members {
    fn clear(&mut self) {
        self.indices.clear();
        self.list.clear();
    }

    fn add(&mut self, slot: u32, occurrences: f32) -> usize {
        let index = *self.indices.entry(slot).or_insert(self.list.len());
        if index == self.list.len() {
            self.list.push((slot, 0.0));
        }
        self.list[index].1 += occurrences;
        index
    }
}

/// One unit to predict, from the past or from both sides.
struct Example {
    /// Its index among the outputs.
    target: usize,
    /// Its part of `Lbl::terms`.
    terms: Range<usize>,
    is_gap: bool,
    /// Where its dropout factors start.
    mask: usize,
}

/// The scaled sum of the input vectors in one band of a context (see [`positions`](super::positions)).
struct Pool {
    places: Range<usize>,
    scale: f32,
}

pub(super) struct Lbl<'a> {
    dim: usize,
    window: usize,
    shared_positions: &'a Mutex<Positions>,
    masks: Vec<Line>,
    examples: Vec<Example>,
    /// The summands of hidden vectors: a position, and an index among the inputs.
    terms: Vec<(usize, usize)>,
    input_members: Members,
    /// For each place of the piece and its margins, its unit's index among the inputs.
    places: Vec<usize>,
    /// Their vectors follow the members' among the inputs.
    pools: Vec<Pool>,
    /// Sums over the places so far, of which each pool is a difference.
    running: Vectors,
    /// The noise comes first.
    output_members: Members,
    /// How often each noise unit was drawn.
    draws: Vec<f32>,
    /// For each noise unit, its bias plus the logarithm of its importance weight.
    offsets: Vec<f32>,
    inputs: Vectors,
    outputs: Vectors,
    positions: Vectors,
    hidden: Vectors,
    noise_columns: Vec<Line>,
    /// A row for each example and a column for each noise unit.
    scores: Vec<Line>,
    biases: Vec<f32>,
    bias_gradients: Vec<f32>,
}

impl<'a> Lbl<'a> {
    pub fn new(settings: &Hyperparameters, shared_positions: &'a Mutex<Positions>) -> Self {
        let lines = settings.dim.div_ceil(LANES);
        let (mut masks, mut rng) = (vec![Line::default(); MASK_LINES + lines], Rng::with_seed(settings.seed));
        floats_mut(&mut masks).fill_with(|| if rng.f32() < DROPOUT { 0.0 } else { 1.0 / (1.0 - DROPOUT) });
        Self {
            dim: settings.dim,
            window: settings.window,
            shared_positions,
            masks,
            examples: Vec::new(),
            terms: Vec::new(),
            input_members: Members::default(),
            places: Vec::new(),
            pools: Vec::new(),
            running: Vectors::new(lines),
            output_members: Members::default(),
            draws: Vec::new(),
            offsets: Vec::new(),
            inputs: Vectors::new(lines),
            outputs: Vectors::new(lines),
            positions: Vectors::new(lines),
            hidden: Vectors::new(lines),
            noise_columns: Vec::new(),
            scores: Vec::new(),
            biases: Vec::new(),
            bias_gradients: Vec::new(),
        }
    }

    /// Draws the noise and lists the examples.
    fn plan(&mut self, parameters: &Parameters<Locked>, piece: &Piece, rng: &mut Rng) {
        self.input_members.clear();
        self.output_members.clear();
        self.draws.clear();
        for _ in 0..NOISE {
            let index = self.output_members.add(parameters.noise.draw(rng), 0.0);
            self.draws.resize(self.output_members.list.len(), 0.0);
            self.draws[index] += 1.0;
        }
        let Piece { text, centres, .. } = piece;
        let first = centres.start.saturating_sub(self.window);
        self.places.clear();
        for place in first..text.len().min(centres.end + self.window) {
            self.places.push(self.input_members.add(text[place], f32::from(centres.contains(&place))));
        }
        self.examples.clear();
        self.terms.clear();
        self.pools.clear();
        for centre in centres.clone().filter(|&centre| text[centre] != START_ID) {
            let (around, own) = (window(text, centre, self.window), centre - first);
            let (before, after) = (centre - around.start, around.end - centre - 1);
            let (target, start) = (self.output_members.add(text[centre], 1.0), self.terms.len());
            for Band { position, offsets, scale } in Side::Past.bands(before, self.window) {
                self.add_term(position, Pool { places: own - offsets.end..own - offsets.start, scale });
            }
            let past = start..self.terms.len();
            self.examples.push(Example { target, terms: past.clone(), is_gap: false, mask: rng.usize(..MASK_LINES) });
            if after > 0 {
                for (band, term) in Side::Left.bands(before, self.window).zip(past.clone()) {
                    self.terms.push((band.position, self.terms[term].1));
                }
                for Band { position, offsets, scale } in Side::Right.bands(after, self.window) {
                    self.add_term(position, Pool { places: own + 1 + offsets.start..own + 1 + offsets.end, scale });
                }
                let terms = past.end..self.terms.len();
                self.examples.push(Example { target, terms, is_gap: true, mask: rng.usize(..MASK_LINES) });
            }
        }
    }

    fn add_term(&mut self, position: usize, pool: Pool) {
        if (pool.places.len(), pool.scale) == (1, 1.0) {
            self.terms.push((position, self.places[pool.places.start]));
        } else {
            self.terms.push((position, self.input_members.list.len() + self.pools.len()));
            self.pools.push(pool);
        }
    }

    /// Copies the parameters that the piece needs.
    fn gather(&mut self, parameters: &Parameters<Locked>) {
        self.inputs.reset(self.input_members.list.len() + self.pools.len());
        for (vector, &(slot, _)) in self.inputs.values.chunks_exact_mut(parameters.lines).zip(&self.input_members.list)
        {
            vector.copy_from_slice(parameters.lock(slot).input);
        }
        self.outputs.reset(self.output_members.list.len());
        self.biases.clear();
        self.offsets.clear();
        for (vector, &(slot, _)) in
            self.outputs.values.chunks_exact_mut(parameters.lines).zip(&self.output_members.list)
        {
            let record = parameters.lock(slot);
            vector.copy_from_slice(record.output);
            if let Some(draws) = self.draws.get(self.biases.len()) {
                let expected = NOISE as f32 * parameters.totals.noise_probability(record.scalars.count) as f32;
                self.offsets.push(record.scalars.bias + (draws / expected).ln());
            }
            self.biases.push(record.scalars.bias);
        }
        self.positions.reset(positions::count(self.window));
        self.positions.values.copy_from_slice(&locked(self.shared_positions).vectors);
    }

    /// Computes the pools' vectors from the units'.
    #[inline(always)]
    fn pool<S: Simd>(&mut self, simd: S) {
        let Self { places, pools, running, inputs, .. } = self;
        running.reset(places.len() + 1);
        for (place, &input) in places.iter().enumerate() {
            let (before, after) = (running.span(place), running.span(place + 1));
            running.values.copy_within(before, after.start);
            kernel::add_scaled(simd, &mut running.values[after], 1.0, &inputs.values[inputs.span(input)]);
        }
        let vectors = inputs.values.chunks_exact_mut(running.lines).skip(self.input_members.list.len());
        for (vector, Pool { places, scale }) in vectors.zip(&*pools) {
            vector.fill(Line::default());
            kernel::add_scaled(simd, vector, *scale, &running.values[running.span(places.end)]);
            kernel::add_scaled(simd, vector, -scale, &running.values[running.span(places.start)]);
        }
    }

    /// Hands the pools' gradients on to the units.
    #[inline(always)]
    fn unpool<S: Simd>(&mut self, simd: S) {
        let Self { places, pools, running, inputs, .. } = self;
        let gradients = inputs.gradients.chunks_exact(running.lines).skip(self.input_members.list.len());
        for (gradient, Pool { places, scale }) in gradients.zip(&*pools) {
            let (start, end) = (running.span(places.start), running.span(places.end));
            kernel::add_scaled(simd, &mut running.gradients[end], *scale, gradient);
            kernel::add_scaled(simd, &mut running.gradients[start], -scale, gradient);
        }
        for (place, &input) in places.iter().enumerate().rev() {
            let (own, input) = (running.span(place), inputs.span(input));
            let (earlier, later) = running.gradients.split_at_mut(own.end);
            kernel::add_scaled(simd, &mut inputs.gradients[input], 1.0, later);
            kernel::add_scaled(simd, &mut earlier[own], 1.0, later);
        }
    }

    /// The loss of the gathered parameters, leaving its gradient beside them.
    #[inline(always)]
    fn differentiate<S: Simd>(&mut self, simd: S) -> Loss {
        if !self.pools.is_empty() {
            self.pool(simd);
        }
        let Self { examples, terms, inputs, outputs, positions, hidden, masks, .. } = self;
        let (lines, noise) = (hidden.lines, self.draws.len());
        hidden.reset(examples.len());
        for (vector, example) in hidden.values.chunks_exact_mut(lines).zip(&*examples) {
            vector.fill(Line::default());
            for &(position, input) in &terms[example.terms.clone()] {
                kernel::add_product(
                    simd,
                    vector,
                    &positions.values[positions.span(position)],
                    &inputs.values[inputs.span(input)],
                );
            }
            kernel::multiply(simd, vector, &masks[example.mask..]);
        }

        // Scores become the loss's derivatives by them: the softmax over the noise and the target, less 1 at the target.
        let noise_vectors = &outputs.values[..noise * lines];
        let (width, score_lines) = (lines * LANES, noise.div_ceil(LANES));
        zero(&mut self.noise_columns, self.dim * score_lines);
        for (column, vector) in noise_vectors.chunks_exact(lines).enumerate() {
            kernel::set_column(&mut self.noise_columns, score_lines, column, floats(vector));
        }
        zero(&mut self.scores, examples.len() * score_lines);
        let hidden_rows = Factor::Rows(floats(&hidden.values), width);
        kernel::add_matrix_product(simd, &mut self.scores, hidden_rows, &self.noise_columns, score_lines);
        self.offsets.resize(score_lines * LANES, f32::NEG_INFINITY);
        self.bias_gradients.clear();
        self.bias_gradients.resize(self.biases.len(), 0.0);
        let end = self.output_members.indices.get(&END_ID).copied();
        let mut loss = Loss { sum: 0.0, examples: examples.len() as u64 };
        let rows = self.scores.chunks_exact_mut(score_lines).map(floats_mut);
        for (index, (example, scores)) in examples.iter().zip(rows).enumerate() {
            let (own, target) = (hidden.span(index), outputs.span(example.target));
            for (score, offset) in scores.iter_mut().zip(&self.offsets) {
                *score += offset;
            }
            // The target is counted exactly, so not again as noise; and no gap is the end of its sequence.
            for excluded in [Some(example.target), end.filter(|_| example.is_gap)].into_iter().flatten() {
                if let Some(score) = scores.get_mut(excluded) {
                    *score = f32::NEG_INFINITY;
                }
            }
            let (vector, target_vector) = (&hidden.values[own.clone()], &outputs.values[target.clone()]);
            let target_score = kernel::dot(simd, floats(vector), floats(target_vector)) + self.biases[example.target];
            let shift = kernel::max(simd, target_score, scores);
            let target_weight = kernel::exp(target_score - shift);
            let total = kernel::exponentiate(simd, scores, shift) + target_weight;
            loss.sum += f64::from(shift + total.ln() - target_score);
            let scale = total.recip();
            for (score, bias_gradient) in scores.iter_mut().zip(&mut self.bias_gradients) {
                *score *= scale;
                *bias_gradient += *score;
            }
            let slope = target_weight * scale - 1.0;
            self.bias_gradients[example.target] += slope;
            kernel::add_scaled(simd, &mut hidden.gradients[own], slope, target_vector);
            kernel::add_scaled(simd, &mut outputs.gradients[target], slope, vector);
        }
        let (slopes, length) = (floats(&self.scores), score_lines * LANES);
        kernel::add_matrix_product(simd, &mut hidden.gradients, Factor::Rows(slopes, length), noise_vectors, lines);
        let noise_gradients = &mut outputs.gradients[..noise * lines];
        kernel::add_matrix_product(simd, noise_gradients, Factor::Columns(slopes, length), &hidden.values, lines);

        for (gradient, example) in hidden.gradients.chunks_exact_mut(lines).zip(&*examples) {
            kernel::multiply(simd, gradient, &masks[example.mask..]);
            for &(position, input) in &terms[example.terms.clone()] {
                let (position, input) = (positions.span(position), inputs.span(input));
                kernel::add_product(
                    simd,
                    &mut inputs.gradients[input.clone()],
                    gradient,
                    &positions.values[position.clone()],
                );
                kernel::add_product(simd, &mut positions.gradients[position], gradient, &inputs.values[input]);
            }
        }
        if !self.pools.is_empty() {
            self.unpool(simd);
        }
        loss
    }

    /// Moves the shared parameters against the gradient.
    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, parameters: &Parameters<Locked>, rate_factor: f32) {
        let prior = PRIOR * (parameters.totals.count as f32 / FULL_PRIOR_UNITS).min(1.0);
        let decay = |occurrences: f32, count: f32| if count > 0.0 { prior * occurrences / count } else { 0.0 };
        let step = Step { rate: UNIT_RATE * rate_factor, dim: self.dim as f32 };
        for (gradient, &(slot, occurrences)) in
            self.inputs.gradients.chunks_exact_mut(parameters.lines).zip(&self.input_members.list)
        {
            let Record { input, scalars, .. } = &mut *parameters.lock(slot);
            step.take(simd, input, gradient, decay(occurrences, scalars.count), &mut scalars.input_energy);
        }
        let outputs = self.outputs.gradients.chunks_exact_mut(parameters.lines).zip(&self.bias_gradients);
        for ((gradient, bias_gradient), &(slot, occurrences)) in outputs.zip(&self.output_members.list) {
            let Record { output, scalars, .. } = &mut *parameters.lock(slot);
            step.take(simd, output, gradient, decay(occurrences, scalars.count), &mut scalars.output_energy);
            scalars.bias_energy += bias_gradient * bias_gradient;
            scalars.bias -= SHARED_RATE * rate_factor * bias_gradient / (scalars.bias_energy + 1.0).sqrt();
        }
        let Positions { vectors, energies } = &mut *locked(self.shared_positions);
        let step = Step { rate: SHARED_RATE * rate_factor, ..step };
        let gradients = self.positions.gradients.chunks_exact_mut(parameters.lines);
        for ((vector, gradient), energy) in vectors.chunks_exact_mut(parameters.lines).zip(gradients).zip(energies) {
            step.take(simd, vector, gradient, 0.0, energy);
        }
    }
}

impl Learner for Lbl<'_> {
    const PIECE: usize = 64;

    type Records<'a> = Locked<'a>;

    #[inline(always)]
    fn learn<S: Simd>(&mut self, simd: S, parameters: &Parameters<Locked>, piece: Piece, rng: &mut Rng) -> Loss {
        self.plan(parameters, &piece, rng);
        self.gather(parameters);
        let loss = self.differentiate(simd);
        self.descend(simd, parameters, piece.rate_factor);
        loss
    }
}

/// AdaGrad with one sum for a whole vector.
#[derive(Clone, Copy)]
struct Step {
    rate: f32,
    dim: f32,
}

impl Step {
    #[inline(always)]
    fn take<S: Simd>(self, simd: S, vector: &mut [Line], gradient: &mut [Line], decay: f32, energy: &mut f32) {
        kernel::add_scaled(simd, gradient, decay, vector);
        *energy += kernel::dot(simd, floats(gradient), floats(gradient)) / self.dim;
        kernel::add_scaled(simd, vector, -self.rate / (*energy + INITIAL_SQUARED_GRADIENT).sqrt(), gradient);
    }
}

fn zero(buffer: &mut Vec<Line>, lines: usize) {
    buffer.clear();
    buffer.resize(lines, Line::default());
}

#[cfg(test)]
mod tests {
    use super::super::Architecture;
    use super::super::gradients::{self, DIM};
    use super::*;

    #[test]
    fn every_gradient_agrees_with_finite_differences() {
        let settings = Hyperparameters { window: 11, ..gradients::settings(Architecture::Lbl) };
        let mut records = gradients::records();
        let (parameters, positions) = (gradients::parameters(&mut records), Mutex::new(Positions::new(&settings)));
        let (lbl, simd) = (&mut Lbl::new(&settings, &positions), pulp::Scalar::new());
        let text = [START_ID, 3, 4, 3, 6, 7, 3, 5, 6, 4, 7, 3, END_ID, START_ID, 5, 8, END_ID];
        lbl.plan(&parameters, &Piece { text: &text, centres: 0..text.len(), rate_factor: 1.0 }, &mut Rng::with_seed(1));
        lbl.gather(&parameters);
        assert_eq!(lbl.differentiate(simd).examples, 15 + 13);
        assert!(lbl.pools.iter().any(|pool| pool.places.len() == 3));

        let bias_gradients = lbl.bias_gradients.clone();
        let parts: [for<'l> fn(&'l mut Lbl) -> &'l mut Vectors; 3] =
            [|l| &mut l.inputs, |l| &mut l.outputs, |l| &mut l.positions];
        let mut analytics = parts.map(|part| (part, floats(&part(lbl).gradients).to_vec()));
        // The pools' vectors are no parameters.
        analytics[0].1.truncate(lbl.input_members.list.len() * parameters.lines * LANES);
        // Each further pass adds to the gradients.
        for (part, analytic) in analytics {
            assert!(analytic.iter().any(|gradient| gradient.abs() > 0.1));
            for (index, &gradient) in analytic.iter().enumerate().filter(|(index, _)| index % (2 * LANES) < DIM) {
                gradients::assert_slope(gradient.into(), |by| {
                    floats_mut(&mut part(lbl).values)[index] += by;
                    lbl.differentiate(simd).sum
                });
            }
        }
        for (index, gradient) in bias_gradients.into_iter().enumerate() {
            gradients::assert_slope(gradient.into(), |by| {
                parameters.lock(lbl.output_members.list[index].0).scalars.bias += by;
                lbl.gather(&parameters);
                lbl.differentiate(simd).sum
            });
        }
    }
}
