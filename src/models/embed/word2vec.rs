//! Skip-gram and CBOW with negative sampling (Mikolov et al. 2013).
//!
//! Both score a hidden vector h against output vectors: the loss is −ln σ(h·v) for the true unit and −ln σ(−h·v) for
//! each noise unit. Up to [`GROUP`] hidden vectors share their noise (Ji et al. 2016), so that an output vector is
//! fetched and locked once for all of them.

use std::ops::Range;

use fastrand::Rng;
use pulp::Simd;

use super::kernel::{self, LANES, Line, floats_mut};
use super::noise::Totals;
use super::parameters::{Parameters, Record};
use super::piece::{Learner, Loss, Piece};
use super::{Architecture, Hyperparameters};
use crate::models::lexicon::{END_ID, FIRST_ID, START_ID};

const NEGATIVES: usize = 5;
/// The first learning rates, as in the original word2vec.
const RATE: f32 = 0.025;
const CBOW_RATE: f32 = 0.05;
/// CBOW keeps its first rate until the schedule's factor has fallen to this. It takes only one step for each window,
/// and so starts slowly.
const CBOW_PLATEAU: f32 = 0.75;
const GROUP: usize = 8;
/// CBOW shares noise between different centres, which it does in smaller groups so that noise stays varied.
const CBOW_GROUP: usize = 4;
/// Subsampling widens windows, so a piece looks this many windows past its ends for context.
pub(super) const REACH: usize = 4;

/// Readies a unit for training; `rng` is given for a new one.
///
/// Negative sampling learns the log ratio of a unit's probability in the subsampled text to its probability as noise. The
/// bias undoes both the subsampling and the noise, so that a softmax gives probabilities for the whole text.
pub(super) fn prepare(record: &mut Record, dim: usize, totals: Totals, rng: Option<Rng>) {
    if let Some(mut rng) = rng {
        floats_mut(record.input)[..dim].fill_with(|| (2.0 * rng.f32() - 1.0) / dim as f32);
    }
    let count = record.scalars.count;
    if count > 0.0 {
        record.scalars.bias = (totals.noise_probability(count) / totals.survival(count)).ln() as f32;
    }
}

/// An occurrence that survived subsampling and is to be predicted.
struct Centre {
    slot: u32,
    /// Its context among the survivors.
    before: Range<usize>,
    after: Range<usize>,
}

impl Centre {
    #[inline(always)]
    fn context<'a>(&self, survivors: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
        survivors[self.before.clone()].iter().chain(&survivors[self.after.clone()]).copied()
    }

    #[inline(always)]
    fn context_size(&self) -> usize {
        self.before.len() + self.after.len()
    }
}

/// Deals `items` into groups of at most `size`, whose members are as far apart as can be.
///
/// A group's members do not see each other's changes, so neighbours, whose windows overlap, would make worse vectors.
#[inline(always)]
fn spread<T>(items: &[T], size: usize) -> impl Iterator<Item = impl ExactSizeIterator<Item = &T> + Clone> {
    let groups = items.len().div_ceil(size);
    (0..groups).map(move |first| items[first..].iter().step_by(groups))
}

pub(super) struct Word2Vec {
    skipgram: bool,
    window: usize,
    survivors: Vec<u32>,
    centres: Vec<Centre>,
    /// The output slots in their order of use, drawn ahead so that they can be prefetched.
    outputs: Vec<u32>,
    context: Vec<u32>,
    group: Group,
}

impl Word2Vec {
    pub fn new(settings: &Hyperparameters) -> Self {
        let vectors = vec![Line::default(); GROUP * settings.dim.div_ceil(LANES)];
        Self {
            skipgram: settings.architecture == Architecture::SkipGram,
            window: settings.window,
            survivors: Vec::new(),
            centres: Vec::new(),
            outputs: Vec::new(),
            context: Vec::new(),
            group: Group {
                hidden: vectors.clone(),
                changes: vectors,
                rate: 0.0,
                likelihood: 1.0,
                loss: Loss::default(),
            },
        }
    }

    /// Subsamples the piece, and draws each centre's window. `<unk>` and `</s>` are predicted, so that they get
    /// probabilities, but as in word2vec no marker is context.
    fn choose_centres(&mut self, parameters: &Parameters, piece: &Piece, rng: &mut Rng) {
        self.survivors.clear();
        self.centres.clear();
        let reach = REACH * self.window;
        let mut place = piece.centres.start.saturating_sub(reach);
        let text = &piece.text[place..piece.text.len().min(piece.centres.end + reach)];
        for sequence in text.chunk_by(|&before, &after| before != END_ID && after != START_ID) {
            let (first, first_centre) = (self.survivors.len(), self.centres.len());
            for &slot in sequence {
                if rng.u32(..) <= parameters.survival[slot as usize] {
                    let start = self.survivors.len();
                    self.survivors.extend((slot >= FIRST_ID).then_some(slot));
                    if piece.centres.contains(&place) && slot != START_ID {
                        let (radius, end) = (rng.usize(1..=self.window), self.survivors.len());
                        let before = start.saturating_sub(radius).max(first)..start;
                        self.centres.push(Centre { slot, before, after: end..end + radius });
                    }
                }
                place += 1;
            }
            for centre in &mut self.centres[first_centre..] {
                centre.after.end = centre.after.end.min(self.survivors.len());
            }
        }
        self.centres.retain(|centre| centre.context_size() > 0);
    }

    /// Lists, for each group of centres that share their noise, the centres and then the noise.
    fn choose_outputs(&mut self, parameters: &Parameters, rng: &mut Rng) {
        self.outputs.clear();
        for sharing in spread(&self.centres, if self.skipgram { 1 } else { CBOW_GROUP }) {
            self.outputs.extend(sharing.map(|centre| centre.slot));
            self.outputs.extend((0..NEGATIVES).map(|_| parameters.noise.draw(rng)));
        }
    }

    /// Each unit of a window predicts the centre. The hidden vectors are the window's input vectors.
    #[inline(always)]
    fn skipgram<S: Simd>(&mut self, simd: S, parameters: &Parameters) {
        let Self { survivors, outputs, context, group, .. } = self;
        for (index, centre) in self.centres.iter().enumerate() {
            let outputs = &outputs[index * (1 + NEGATIVES)..];
            if let Some(&entering) = survivors.get(centre.after.start + self.window) {
                parameters.prefetch_input(entering);
            }
            context.clear();
            context.extend(centre.context(survivors));
            for (part, slots) in context.chunks(context.len().div_ceil(context.len().div_ceil(GROUP))).enumerate() {
                for (hidden, &slot) in group.hidden.chunks_exact_mut(parameters.lines).zip(slots) {
                    hidden.copy_from_slice(parameters.lock(slot).input);
                }
                group.begin(slots.len(), parameters.lines);
                for (order, &output) in outputs[..=NEGATIVES].iter().enumerate() {
                    if let (0, Some(&ahead)) = (part, outputs.get(order + 2)) {
                        parameters.prefetch_output(ahead);
                    }
                    if order == 0 || output != outputs[0] {
                        let signs = [if order == 0 { 1.0 } else { -1.0 }; GROUP];
                        group.contrast(simd, parameters.lock(output).output, 0..slots.len(), signs);
                    }
                }
                for (change, &slot) in group.changes.chunks_exact(parameters.lines).zip(slots) {
                    kernel::add_scaled(simd, parameters.lock(slot).input, 1.0, change);
                }
            }
        }
    }

    /// The mean of a window's input vectors predicts the centre. As in word2vec, each of them then takes the mean's
    /// whole change, undivided.
    #[inline(always)]
    fn cbow<S: Simd>(&mut self, simd: S, parameters: &Parameters) {
        let Self { survivors, outputs, group, .. } = self;
        let mut outputs = outputs.as_slice();
        for centres in spread(&self.centres, CBOW_GROUP) {
            let (targets, noise);
            (targets, outputs) = outputs.split_at(centres.len());
            (noise, outputs) = outputs.split_at(NEGATIVES);
            group.begin(centres.len(), parameters.lines);
            for (member, centre) in centres.clone().enumerate() {
                parameters.prefetch_output(targets[member]);
                let hidden = &mut group.hidden[member * parameters.lines..][..parameters.lines];
                hidden.fill(Line::default());
                let share = 1.0 / centre.context_size() as f32;
                for slot in centre.context(survivors) {
                    kernel::add_scaled(simd, hidden, share, parameters.lock(slot).input);
                }
                noise.iter().skip(member).step_by(CBOW_GROUP).for_each(|&ahead| parameters.prefetch_output(ahead));
                group.contrast(simd, parameters.lock(targets[member]).output, member..member + 1, [1.0; GROUP]);
            }
            for &output in noise {
                let signs = std::array::from_fn(|member| if targets.get(member) == Some(&output) { 0.0 } else { -1.0 });
                group.contrast(simd, parameters.lock(output).output, 0..centres.len(), signs);
            }
            for (change, centre) in group.changes.chunks_exact(parameters.lines).zip(centres) {
                if let Some(&entering) = survivors.get(centre.after.start + self.window) {
                    parameters.prefetch_input(entering);
                }
                for slot in centre.context(survivors) {
                    kernel::add_scaled(simd, parameters.lock(slot).input, 1.0, change);
                }
            }
        }
    }

    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, parameters: &Parameters, rate: f32) -> Loss {
        self.group.rate = rate;
        if self.skipgram {
            self.skipgram(simd, parameters);
        } else {
            self.cbow(simd, parameters);
        }
        self.group.settle();
        std::mem::take(&mut self.group.loss)
    }
}

impl Learner for Word2Vec {
    const PIECE: usize = 2048;

    #[inline(always)]
    fn learn<S: Simd>(&mut self, simd: S, parameters: &Parameters, piece: Piece, rng: &mut Rng) -> Loss {
        self.choose_centres(parameters, &piece, rng);
        self.choose_outputs(parameters, rng);
        let rate = if self.skipgram {
            RATE * piece.rate_factor
        } else {
            CBOW_RATE * (piece.rate_factor / CBOW_PLATEAU).min(1.0)
        };
        self.descend(simd, parameters, rate)
    }
}

/// Hidden vectors that meet the same output vectors, and the changes due to them.
struct Group {
    hidden: Vec<Line>,
    changes: Vec<Line>,
    rate: f32,
    /// Probabilities not yet in `loss`: multiplying them saves nearly all logarithms.
    likelihood: f64,
    loss: Loss,
}

impl Group {
    #[inline(always)]
    fn begin(&mut self, members: usize, lines: usize) {
        self.changes[..members * lines].fill(Line::default());
        self.loss.examples += members as u64;
    }

    fn settle(&mut self) {
        self.loss.sum -= std::mem::replace(&mut self.likelihood, 1.0).ln();
    }

    /// One step on −ln σ(sign · h · output) for each member's h. A sign of zero leaves that member out.
    #[inline(always)]
    fn contrast<S: Simd>(&mut self, simd: S, output: &mut [Line], members: Range<usize>, signs: [f32; GROUP]) {
        let start = members.start * output.len();
        match members.len() {
            1 => self.contrast_exactly::<S, 1>(simd, output, start, signs),
            2 => self.contrast_exactly::<S, 2>(simd, output, start, signs),
            3 => self.contrast_exactly::<S, 3>(simd, output, start, signs),
            4 => self.contrast_exactly::<S, 4>(simd, output, start, signs),
            5 => self.contrast_exactly::<S, 5>(simd, output, start, signs),
            6 => self.contrast_exactly::<S, 6>(simd, output, start, signs),
            7 => self.contrast_exactly::<S, 7>(simd, output, start, signs),
            _ => self.contrast_exactly::<S, GROUP>(simd, output, start, signs),
        }
        if self.likelihood < 1e-200 {
            self.settle();
        }
    }

    #[inline(always)]
    fn contrast_exactly<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        output: &mut [Line],
        start: usize,
        signs: [f32; GROUP],
    ) {
        let products = kernel::dots::<S, N>(simd, output, &self.hidden[start..]);
        let (mut steps, mut chances) = ([0.0; N], [0.0; N]);
        for i in 0..N {
            // The clamp keeps a group's product of chances within an f32.
            let chance = 1.0 / (1.0 + kernel::exp((-signs[i] * products[i]).clamp(-20.0, 10.0)));
            steps[i] = self.rate * signs[i] * (1.0 - chance);
            chances[i] = if signs[i] == 0.0 { 1.0 } else { chance };
        }
        self.likelihood *= f64::from(chances.iter().product::<f32>());
        kernel::exchange(simd, output, steps, &self.hidden[start..], &mut self.changes[start..]);
    }
}

#[cfg(test)]
mod tests {
    use super::super::gradients::{self, DIM, dot};
    use super::*;

    const RATE: f32 = 1e-3;

    /// Steps on unit 5 between the units 3 and 4, and 6, with noise that repeats a unit and includes the centre.
    fn step(architecture: Architecture, parameters: &Parameters, rate: f32) -> f64 {
        let mut learner = Word2Vec::new(&gradients::settings(architecture));
        learner.survivors = vec![3, 4, 5, 6];
        learner.centres = vec![Centre { slot: 5, before: 0..2, after: 3..4 }];
        learner.outputs = vec![5, 7, 3, 5, 7, 8];
        learner.descend(pulp::Scalar::new(), parameters, rate).sum
    }

    fn plain_loss(parameters: &Parameters, hidden: &[f64]) -> f64 {
        let loss = |(slot, sign): (u32, f64)| (-sign * dot(hidden, parameters.lock(slot).output)).exp().ln_1p();
        [(5, 1.0), (7, -1.0), (3, -1.0), (7, -1.0), (8, -1.0)].map(loss).iter().sum()
    }

    fn context(parameters: &Parameters) -> [Vec<f64>; 3] {
        [3, 4, 6].map(|slot| gradients::doubles(parameters.lock(slot).input))
    }

    /// `input_scale` is how much further than the gradient says the input vectors move.
    fn check(architecture: Architecture, input_scale: f64, loss: impl Fn(&Parameters) -> f64) {
        let (mut before, mut after) = (gradients::records(), gradients::records());
        let (before, after) = (gradients::parameters(&mut before), gradients::parameters(&mut after));
        assert!((step(architecture, &after, RATE) - loss(&before)).abs() < 1e-2);
        for (slot, is_input, index) in itertools::iproduct!(3..9, [true, false], 0..DIM) {
            let shift = |parameters: &Parameters, by| {
                let Record { input, output, .. } = &mut *parameters.lock(slot);
                let value = &mut floats_mut(if is_input { input } else { output })[index];
                *value += by;
                f64::from(*value)
            };
            let gradient = (shift(&before, 0.0) - shift(&after, 0.0)) / f64::from(RATE);
            gradients::assert_slope(gradient / if is_input { input_scale } else { 1.0 }, |by| {
                shift(&before, by);
                loss(&before)
            });
        }
    }

    #[test]
    fn groups_hold_every_centre_once_and_no_neighbours() {
        let groups = |count, size| -> Vec<Vec<u32>> {
            spread(&Vec::from_iter(0..count), size).map(|group| group.copied().collect()).collect()
        };
        assert_eq!(groups(10, 4), [vec![0, 3, 6, 9], vec![1, 4, 7], vec![2, 5, 8]]);
        assert_eq!(groups(3, 1), [[0], [1], [2]]);
        assert!(groups(0, 4).is_empty());
    }

    #[test]
    fn skipgram_follows_its_gradient() {
        check(Architecture::SkipGram, 1.0, |parameters| {
            context(parameters).iter().map(|input| plain_loss(parameters, input)).sum()
        });
    }

    #[test]
    fn cbow_follows_its_gradient_undivided() {
        check(Architecture::Cbow, 3.0, |parameters| {
            let mean = |index: usize| context(parameters).iter().map(|input| input[index] / 3.0).sum();
            plain_loss(parameters, &(0..DIM).map(mean).collect::<Vec<_>>())
        });
    }
}
