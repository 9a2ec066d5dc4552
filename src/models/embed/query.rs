//! Probabilities from vectors: an exact softmax over the vocabulary, streamed a block at a time.

use std::f64::consts::LOG10_E;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use itertools::{Itertools, izip};
use pulp::{Arch, Simd, WithSimd};

use super::kernel::{self, Factor, LANES, Line, floats, floats_mut};
use super::matrix::Reader;
use super::positions::Side;
use super::stored::{BIAS, SCALARS, VectorModel, length};
use crate::models::lexicon::{FIRST_ID, START_ID, Sequences};
use crate::models::scoring::{Embeddings, Gap, Scorer, WeightSink};
use crate::support::budget::{map_parts, threads_here};
use crate::support::error::Result;

/// Contexts are scaled down where a product with an output vector could pass this, so that every weight is a positive
/// `f64`. Only imported vectors can be that long.
const MAX_PRODUCT: f32 = 300.0;
/// More contexts than this in one pass would fall out of the cache.
const MAX_CONTEXTS: usize = 512;

/// A unit to score, and all that precedes it.
#[derive(Clone, Copy)]
struct Prediction<'a> {
    left: &'a [u32],
    target: u32,
}

/// Input vectors as contexts need them. Neighbouring contexts share nearly all their units, and a rare unit costs the
/// reading of a whole block, so the latest are held.
struct Inputs<'a> {
    model: &'a VectorModel,
    reader: Reader<'a>,
    latest: HashMap<u32, Vec<f32>>,
}

impl Inputs<'_> {
    fn row(&mut self, id: u32) -> Result<&[f32]> {
        if self.model.input.keeps(id) {
            return self.reader.row(id);
        }
        if self.latest.len() >= self.model.affordable_vectors() {
            self.latest.clear();
        }
        Ok(match self.latest.entry(id) {
            Entry::Occupied(held) => held.into_mut(),
            Entry::Vacant(place) => place.insert(self.reader.row(id)?.to_vec()),
        })
    }
}

/// Turns contexts into vectors.
struct Encoder<'a> {
    model: &'a VectorModel,
    input: Inputs<'a>,
    positions: Option<Reader<'a>>,
}

impl<'a> Encoder<'a> {
    fn new(model: &'a VectorModel) -> Self {
        let input = Inputs { model, reader: model.input.reader(), latest: HashMap::new() };
        Self { model, input, positions: model.positions.as_ref().map(|matrix| matrix.reader()) }
    }

    /// u = Σᵢ qᵢ ⊙ v′(cᵢ) for the log-bilinear model, and otherwise the mean of the v′(cᵢ) that are not markers.
    fn encode(&mut self, left: &[u32], right: &[u32]) -> Result<Vec<f32>> {
        let (state, window) = (&self.model.state, self.model.state.settings.window);
        let mut sum = vec![0.0; state.settings.dim];
        if let Some(positions) = &mut self.positions {
            let left_side = if right.is_empty() { Side::Past } else { Side::Left };
            let before = left_side
                .bands(left.len(), window)
                .map(|band| (&left[left.len() - band.offsets.end..left.len() - band.offsets.start], band));
            let after = Side::Right.bands(right.len(), window).map(|band| (&right[band.offsets.clone()], band));
            for (ids, band) in before.chain(after) {
                let weights = positions.row(band.position as u32)?;
                for &id in ids {
                    izip!(&mut sum, weights, self.input.row(id)?).for_each(|(sum, q, v)| *sum += band.scale * q * v);
                }
            }
        } else {
            let context = left.iter().rev().take(window).chain(right.iter().take(window)).filter(|&&id| id >= FIRST_ID);
            let share = 1.0 / context.clone().count() as f32;
            for &id in context {
                sum.iter_mut().zip(self.input.row(id)?).for_each(|(sum, v)| *sum += share * v);
            }
        }
        let scale = (MAX_PRODUCT / (length(&sum) * state.longest)).min(1.0);
        sum.iter_mut().for_each(|value| *value *= scale);
        Ok(sum)
    }
}

impl Scorer for VectorModel {
    fn vectors(&self) -> Option<&dyn Embeddings> {
        Some(self)
    }

    fn score(&self, batch: &Sequences) -> Result<Vec<f64>> {
        let parts = map_parts(batch.ids.len(), LANES, |places| {
            let predict = |place: usize| {
                let start = batch.range(batch.ends.partition_point(|&end| end <= place)).start;
                Prediction { left: &batch.ids[start..place], target: batch.ids[place] }
            };
            let mut scores = vec![0.0; places.len()];
            let predicted =
                places.map(predict).zip(&mut scores).filter(|(prediction, _)| prediction.target != START_ID);
            for group in &predicted.chunks(self.contexts_a_pass()) {
                let (predictions, scores): (Vec<_>, Vec<_>) = group.unzip();
                scores.into_iter().zip(self.score_together(&predictions)?).for_each(|(score, value)| *score = value);
            }
            Ok(scores)
        })?;
        Ok(parts.concat())
    }

    fn weigh(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()> {
        let (mut encoder, mut weights, size) = (Encoder::new(self), Vec::new(), self.contexts_a_pass());
        for (first_gap, gaps) in (0..).step_by(size).zip(gaps.chunks(size)) {
            let contexts: Vec<_> = gaps.iter().map(|gap| encoder.encode(gap.left, gap.right)).try_collect()?;
            self.scan_outputs(|first, vectors, biases| {
                weights.resize(biases.len(), 0.0);
                (first_gap..).zip(&contexts).try_for_each(|(gap, context)| {
                    Arch::new().dispatch(Weigh { weights: &mut weights, vectors, biases, context });
                    sink(gap, first, &mut weights)
                })
            })?;
        }
        Ok(())
    }

    fn bytes_per_token(&self) -> usize {
        2 * size_of::<f64>()
    }
}

impl VectorModel {
    /// How many vectors fit in half of a thread's share of the working memory.
    fn affordable_vectors(&self) -> usize {
        self.working_memory / 2 / threads_here() / (self.state.settings.dim * size_of::<f32>())
    }

    /// How many contexts share one pass over the output vectors.
    fn contexts_a_pass(&self) -> usize {
        self.affordable_vectors().clamp(1, MAX_CONTEXTS).next_multiple_of(LANES)
    }

    /// Gives `visit` each block's first id, output vectors and biases. `<s>` is never predicted, and has a bias of −∞.
    fn scan_outputs(&self, mut visit: impl FnMut(u32, &[f32], &[f32]) -> Result<()>) -> Result<()> {
        let (mut outputs, mut scalars, mut biases) = (self.outputs().reader(), self.scalars.reader(), Vec::new());
        for block in self.scalars.blocks() {
            let first = (block * self.scalars.layout.block_rows) as u32;
            biases.clear();
            biases.extend(
                (first..)
                    .zip(scalars.block(block)?.chunks_exact(SCALARS))
                    .map(|(id, row)| if id == START_ID { f32::NEG_INFINITY } else { row[BIAS] }),
            );
            visit(first, outputs.block(block)?, &biases)?;
        }
        Ok(())
    }

    /// The log10 probability of each prediction.
    fn score_together(&self, predictions: &[Prediction]) -> Result<Vec<f64>> {
        let mut encoder = Encoder::new(self);
        let mut panels = Vec::new();
        for predictions in predictions.chunks(LANES) {
            let mut contexts = vec![Line::default(); self.state.settings.dim];
            for (lane, prediction) in predictions.iter().enumerate() {
                kernel::set_column(&mut contexts, 1, lane, &encoder.encode(prediction.left, &[])?);
            }
            let (greatest, targets) = ([f32::MIN; LANES], [f32::NEG_INFINITY; LANES]);
            panels.push(Panel { predictions, contexts, greatest, sums: [0.0; LANES], targets });
        }
        let mut logits = Vec::new();
        self.scan_outputs(|first, vectors, biases| {
            Arch::new().dispatch(Normalise { panels: &mut panels, first, vectors, biases, logits: &mut logits });
            Ok(())
        })?;
        let score = |panel: &Panel, lane: usize| {
            (f64::from(panel.targets[lane] - panel.greatest[lane]) - panel.sums[lane].ln()) * LOG10_E
        };
        Ok(panels.iter().flat_map(|panel| (0..panel.predictions.len()).map(move |lane| score(panel, lane))).collect())
    }
}

/// Sets each unit's weight to e^logit.
struct Weigh<'a> {
    weights: &'a mut [f64],
    vectors: &'a [f32],
    biases: &'a [f32],
    context: &'a [f32],
}

impl WithSimd for Weigh<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let units = self.vectors.chunks_exact(self.context.len()).zip(self.biases);
        for (weight, (vector, bias)) in self.weights.iter_mut().zip(units) {
            *weight = f64::from(bias + kernel::dot(simd, vector, self.context));
        }
        self.weights.iter_mut().for_each(|weight| *weight = weight.exp());
    }
}

/// Predictions that are scored side by side, one in each lane.
struct Panel<'a> {
    predictions: &'a [Prediction<'a>],
    /// A line for each dimension.
    contexts: Vec<Line>,
    /// The greatest logit so far, and the sum of e^(logit − greatest).
    greatest: [f32; LANES],
    sums: [f64; LANES],
    /// The target's logit, once its block has passed.
    targets: [f32; LANES],
}

/// Takes one block of output vectors into each panel's running softmax.
struct Normalise<'a, 'p> {
    panels: &'a mut [Panel<'p>],
    first: u32,
    vectors: &'a [f32],
    biases: &'a [f32],
    logits: &'a mut Vec<Line>,
}

impl WithSimd for Normalise<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.logits.resize(self.biases.len(), Line::default());
        for panel in self.panels {
            for (row, &bias) in floats_mut(self.logits).as_chunks_mut::<LANES>().0.iter_mut().zip(self.biases) {
                *row = [bias; LANES];
            }
            kernel::add_matrix_product(
                simd,
                self.logits,
                Factor::Rows(self.vectors, panel.contexts.len()),
                &panel.contexts,
                1,
            );
            let rows = floats(self.logits).as_chunks::<LANES>().0;
            let (mut greatest, mut sums) = (panel.greatest, [0.0; LANES]);
            for row in rows {
                for lane in 0..LANES {
                    greatest[lane] = if row[lane] > greatest[lane] { row[lane] } else { greatest[lane] };
                }
            }
            for row in rows {
                for lane in 0..LANES {
                    sums[lane] += kernel::exp(row[lane] - greatest[lane]);
                }
            }
            for (lane, prediction) in panel.predictions.iter().enumerate() {
                panel.sums[lane] *= f64::from(kernel::exp(panel.greatest[lane] - greatest[lane]));
                panel.sums[lane] += f64::from(sums[lane]);
                if let Some(row) = rows.get(prediction.target.wrapping_sub(self.first) as usize) {
                    panel.targets[lane] = row[lane];
                }
            }
            panel.greatest = greatest;
        }
    }
}
