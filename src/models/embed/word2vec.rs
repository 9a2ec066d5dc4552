//! Skip-gram and CBOW with negative sampling (Mikolov et al. 2013).
//!
//! Both score a hidden vector h against output vectors: the loss is −ln σ(h·v) for the true unit and −ln σ(−h·v) for
//! each noise unit. This file chooses the windows and the noise; [`contrast`](super::contrast) takes the steps.

use std::ops::Range;

use fastrand::Rng;
use pulp::Simd;

use super::contrast::{Contrast, GROUP, Outputs};
use super::kernel::{Line, floats_mut};
use super::logistic::OUTPUTS;
use super::noise::{Sampler, Subsampling, Totals};
use super::parameters::{Parameters, Record};
use super::piece::{Learner, Loss, Piece};
use super::shared::{Shared, Vector};
use super::{Architecture, Hyperparameters};
use crate::models::lexicon::{END_ID, FIRST_ID, START_ID};

const NEGATIVES: usize = OUTPUTS - 1;
/// The first learning rates, as in the original word2vec.
const RATE: f32 = 0.025;
const CBOW_RATE: f32 = 0.05;
/// CBOW keeps its first rate until the schedule's factor has fallen to this. It takes only one step for each window,
/// and so starts slowly.
const CBOW_PLATEAU: f32 = 0.75;
/// A noise unit serves [`NEGATIVES`] centres, so that it comes from memory only once for all of them. They are this many
/// centres apart: it is still in cache then, and neighbours, whose windows overlap, would make worse vectors.
const NOISE_GAP: usize = 23;
/// Vectors are fetched this many centres before they are needed.
const LOOKAHEAD: usize = 2;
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
#[derive(Clone, Default)]
struct Centre {
    slot: u32,
    /// Its context among the survivors.
    before: Range<usize>,
    after: Range<usize>,
}

pub(super) struct Word2Vec {
    skipgram: bool,
    window: usize,
    survivors: Vec<u32>,
    centres: Vec<Centre>,
    /// The noise of the centre at `turn` is at `turn`, `turn + NOISE_GAP` and so on.
    noise: Vec<u32>,
}

impl Word2Vec {
    pub fn new(settings: &Hyperparameters) -> Self {
        Self {
            skipgram: settings.architecture == Architecture::SkipGram,
            window: settings.window,
            survivors: Vec::new(),
            centres: Vec::new(),
            noise: Vec::new(),
        }
    }

    /// Subsamples the piece, and draws each centre's window. `<unk>` and `</s>` are predicted, so that they get
    /// probabilities, but as in word2vec no marker is context.
    fn choose_centres(&mut self, subsampling: &Subsampling, piece: &Piece, rng: &mut Rng) {
        let reach = REACH * self.window;
        let mut place = piece.centres.start.saturating_sub(reach);
        let text = &piece.text[place..piece.text.len().min(piece.centres.end + reach)];
        // Each unit is written to both lists, and counted only where it belongs: a branch would often be mispredicted.
        self.survivors.resize(text.len(), 0);
        self.centres.resize(text.len(), Centre::default());
        let (mut survivors, mut centres) = (0, 0);
        for sequence in text.chunk_by(|&before, &after| before != END_ID && after != START_ID) {
            let (first, first_centre) = (survivors, centres);
            for &slot in sequence {
                let (bits, start) = (rng.u64(..), survivors);
                let survives = subsampling.survives(slot, bits as u32);
                let radius = 1 + (((bits >> 32) * self.window as u64) >> 32) as usize;
                self.survivors[survivors] = slot;
                survivors += usize::from(survives & (slot >= FIRST_ID));
                let before = start.saturating_sub(radius).max(first)..start;
                self.centres[centres] = Centre { slot, before, after: survivors..survivors + radius };
                centres += usize::from(survives & piece.centres.contains(&place) & (slot != START_ID));
                place += 1;
            }
            for centre in &mut self.centres[first_centre..centres] {
                centre.after.end = centre.after.end.min(survivors);
            }
        }
        self.survivors.truncate(survivors);
        self.centres.truncate(centres);
        self.centres.retain(|centre| centre.before.len() + centre.after.len() > 0);
    }

    fn choose_noise(&mut self, sampler: &Sampler, rng: &mut Rng) {
        self.noise.resize(self.centres.len() + (NEGATIVES - 1) * NOISE_GAP + LOOKAHEAD, 0);
        self.noise.fill_with(|| sampler.draw(rng));
    }

    /// In skip-gram each unit of a window predicts the centre, and in CBOW their mean does.
    #[inline(always)]
    fn descend<S: Simd>(&self, simd: S, parameters: &Parameters<Shared>, rate: f32) -> Loss {
        let records = &parameters.records;
        let mut inputs: Vec<Vector> = self.survivors.iter().map(|&slot| records.input(slot)).collect();
        let (mut contrast, mut examples) = (Contrast::new(parameters.lines, rate), 0);
        for (turn, centre) in self.centres.iter().enumerate() {
            let mut outputs = Outputs { vectors: [records.output(centre.slot); _], signs: Line([1.0; _]) };
            for i in 1..OUTPUTS {
                let slot = self.noise[turn + (i - 1) * NOISE_GAP];
                (outputs.vectors[i], outputs.signs.0[i]) = (records.output(slot), -f32::from(slot != centre.slot));
            }
            let ahead = [
                records.output(self.centres.get(turn + LOOKAHEAD).unwrap_or(centre).slot),
                records.output(self.noise[turn + LOOKAHEAD + (NEGATIVES - 1) * NOISE_GAP]),
                inputs[(centre.after.start + self.window + LOOKAHEAD - 1).min(inputs.len() - 1)],
            ];
            // The centre trades places with the window's first unit, so that the context is one slice. A marker is not
            // among the survivors, and needs no trade.
            let own = centre.after.start - centre.before.end;
            let trade = (centre.before.start, centre.before.start + own * centre.before.len());
            inputs.swap(trade.0, trade.1);
            let context = &inputs[centre.before.start + own..centre.after.end];
            if self.skipgram {
                for group in context.chunks(context.len().div_ceil(context.len().div_ceil(GROUP))) {
                    contrast.skipgram(simd, group, &outputs, ahead);
                }
                examples += context.len() as u64;
            } else {
                contrast.cbow(simd, context, &outputs, ahead);
                examples += 1;
            }
            inputs.swap(trade.0, trade.1);
        }
        Loss { sum: contrast.logistic.loss(), examples }
    }
}

impl Learner for Word2Vec {
    const PIECE: usize = 2048;

    type Records<'a> = Shared<'a>;

    #[inline(always)]
    fn learn<S: Simd>(&mut self, simd: S, parameters: &Parameters<Shared>, piece: Piece, rng: &mut Rng) -> Loss {
        self.choose_centres(&parameters.subsampling, &piece, rng);
        self.choose_noise(&parameters.noise, rng);
        let rate = if self.skipgram {
            RATE * piece.rate_factor
        } else {
            CBOW_RATE * (piece.rate_factor / CBOW_PLATEAU).min(1.0)
        };
        self.descend(simd, parameters, rate)
    }
}

#[cfg(test)]
mod tests {
    use super::super::gradients::{self, DIM, dot};
    use super::super::parameters::Locked;
    use super::*;
    use crate::models::lexicon::UNKNOWN_ID;

    const RATE: f32 = 1e-3;

    /// Steps on unit 5 between the units 3 and 4, and 6, with noise that repeats a unit and includes the centre.
    fn step(architecture: Architecture, records: &mut [Line]) -> f64 {
        let mut learner = Word2Vec::new(&gradients::settings(architecture));
        learner.survivors = vec![3, 4, 5, 6];
        learner.centres = vec![Centre { slot: 5, before: 0..2, after: 3..4 }];
        learner.noise = [7, 3, 5, 7, 8].map(|slot| [slot; NOISE_GAP]).concat();
        learner.descend(pulp::Scalar::new(), &gradients::parameters(records), RATE).sum
    }

    fn plain_loss(parameters: &Parameters<Locked>, hidden: &[f64]) -> f64 {
        let loss = |(slot, sign): (u32, f64)| (-sign * dot(hidden, parameters.lock(slot).output)).exp().ln_1p();
        [(5, 1.0), (7, -1.0), (3, -1.0), (7, -1.0), (8, -1.0)].map(loss).iter().sum()
    }

    fn context(parameters: &Parameters<Locked>) -> [Vec<f64>; 3] {
        [3, 4, 6].map(|slot| gradients::doubles(parameters.lock(slot).input))
    }

    /// `input_scale` is how much further than the gradient says the input vectors move.
    fn check(architecture: Architecture, input_scale: f64, loss: impl Fn(&Parameters<Locked>) -> f64) {
        let (mut before, mut after) = (gradients::records(), gradients::records());
        let reported = step(architecture, &mut after);
        let (before, after) = (gradients::parameters(&mut before), gradients::parameters(&mut after));
        assert!((reported - loss(&before)).abs() < 1e-2);
        for (slot, is_input, index) in itertools::iproduct!(3..9, [true, false], 0..DIM) {
            let shift = |parameters: &Parameters<Locked>, by| {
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
    fn windows_hold_the_neighbours_within_a_sequence_and_no_markers() {
        let mut learner = Word2Vec::new(&Hyperparameters { window: 1, ..gradients::settings(Architecture::Cbow) });
        let text = [START_ID, 3, 4, UNKNOWN_ID, 8, 5, END_ID, START_ID, 6, END_ID, START_ID, 7, 3, END_ID];
        let never_eight = Subsampling::new([[1.0; 8].as_slice(), &[0.0]].concat());
        learner.choose_centres(
            &never_eight,
            &Piece { text: &text, centres: 2..12, rate_factor: 1.0 },
            &mut Rng::with_seed(1),
        );
        let context =
            |centre: &Centre| [&centre.before, &centre.after].map(|part| &learner.survivors[part.clone()]).concat();
        assert_eq!(
            Vec::from_iter(learner.centres.iter().map(|centre| (centre.slot, context(centre)))),
            [
                (4, vec![3, 5]),
                (UNKNOWN_ID, vec![4, 5]),
                (5, vec![4]),
                (END_ID, vec![5]),
                (END_ID, vec![6]),
                (7, vec![3])
            ]
        );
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
