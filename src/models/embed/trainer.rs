//! Passes over the corpus, on several threads, in rounds between which a checkpoint can be taken.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel::Line;
use super::lbl::Lbl;
use super::noise::{Totals, noise_weight};
use super::parameters::Parameters;
use super::piece::{Learner, Loss, Piece};
use super::positions::Positions;
use super::records::{Records, Scratch};
use super::word2vec::Word2Vec;
use super::{Architecture, Hyperparameters};
use crate::models::lexicon::{END_ID, Encoded, START_ID};
use crate::support::budget::locked;
use crate::support::error::Result;

/// The learning rate ends at this share of its start: word2vec's 0.0001 of 0.025.
const LAST_RATE_FACTOR: f64 = 0.004;
/// About how many different units a block of text has. It decides how many blocks go into a chunk.
const RECORDS_PER_BLOCK: usize = 1 << 14;

/// How far training has come. With the seed, it fixes the learning rate and every random choice still to be made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// Where in the journal the sequences end that are being trained on.
    pub until: u64,
    pub epochs: u32,
    pub epoch: u32,
    /// The blocks that this epoch has finished, in its own order.
    pub blocks: usize,
    /// This epoch's loss so far.
    pub loss: Loss,
}

/// Told of each block that is done, with its units and loss. Returns whether the round should go on.
pub(super) type Observer<'a> = dyn Fn(usize, usize, Loss) -> bool + Sync + 'a;

pub(super) struct Trainer {
    pub settings: Hyperparameters,
    pub records: Records,
    /// Only the log-bilinear model has any.
    pub positions: Mutex<Positions>,
    pub totals: Totals,
}

impl Trainer {
    /// The fewest records with which a chunk can always advance.
    pub fn least_capacity(settings: &Hyperparameters) -> usize {
        8 * settings.reach() + 256
    }

    /// Trains on the current rayon pool to the end of the epoch, or until `observer` says to pause.
    pub fn round(&mut self, blocks: &Encoded, progress: &mut Progress, observer: &Observer) -> Result<()> {
        let Self { settings, records, positions, totals } = self;
        let mut order: Vec<usize> = (0..blocks.blocks()).collect();
        seeded(settings.seed, [u64::from(progress.epoch), u64::MAX]).shuffle(&mut order);
        let round = Round { settings, totals: *totals, blocks, order, start: *progress, observer };
        let (done, loss) = match settings.architecture {
            Architecture::Lbl => round.run(records, || Lbl::new(settings, positions))?,
            Architecture::SkipGram | Architecture::Cbow => round.run(records, || Word2Vec::new(settings))?,
        };
        progress.blocks = done;
        progress.loss = loss;
        Ok(())
    }
}

/// A generator for one step of the work, so that a resumed run makes the choices of an unbroken one.
pub(super) fn seeded(seed: u64, step: [u64; 2]) -> Rng {
    Rng::with_seed(xxhash_rust::xxh3::xxh3_64_with_seed(step.map(u64::to_le_bytes).as_flattened(), seed))
}

struct Round<'a> {
    settings: &'a Hyperparameters,
    totals: Totals,
    blocks: &'a Encoded,
    order: Vec<usize>,
    start: Progress,
    observer: &'a Observer<'a>,
}

impl Round<'_> {
    /// Returns the blocks and the loss of the epoch so far.
    fn run<L: Learner>(&self, records: &mut Records, learner: impl Fn() -> L + Sync) -> Result<(usize, Loss)> {
        match &records.scratch {
            None => self.in_memory(&mut records.resident, learner),
            Some(scratch) => self.in_chunks(scratch, &mut records.resident, learner),
        }
    }

    fn rng(&self, turn: usize) -> Rng {
        seeded(self.settings.seed, [u64::from(self.start.epoch), turn as u64])
    }

    /// The factor of the learning rate after this many of the epoch's blocks. It falls linearly across all epochs.
    fn rate_factor(&self, blocks: f64) -> f64 {
        let done = (f64::from(self.start.epoch) + blocks / self.order.len() as f64) / f64::from(self.start.epochs);
        1.0 - done * (1.0 - LAST_RATE_FACTOR)
    }

    /// Each thread takes whole blocks.
    fn in_memory<L: Learner>(&self, records: &mut [Line], learner: impl Fn() -> L + Sync) -> Result<(usize, Loss)> {
        let parameters = Parameters::new(records, self.settings.dim, self.totals, |_, count| noise_weight(count));
        let (next, total) = (AtomicUsize::new(self.start.blocks), Mutex::new(self.start.loss));
        let work = || -> Result<()> {
            let (mut learner, mut text) = (learner(), Vec::new());
            loop {
                let turn = next.fetch_add(1, Ordering::Relaxed);
                let Some(&block) = self.order.get(turn) else { return Ok(()) };
                text.clear();
                self.blocks.read_block(block, &mut text)?;
                let rate_factor = self.rate_factor(turn as f64)..self.rate_factor(turn as f64 + 1.0);
                let (centres, rng) = (0..text.len(), self.rng(turn));
                let loss = Arch::new().dispatch(TrainingPass {
                    learner: &mut learner,
                    parameters: &parameters,
                    text: &text,
                    centres,
                    rate_factor,
                    rng,
                });
                *locked(&total) += loss;
                if !(self.observer)(1, text.len(), loss) {
                    return Ok(());
                }
            }
        };
        rayon::broadcast(|_| work()).into_iter().collect::<Result<()>>()?;
        Ok((next.into_inner().min(self.order.len()), *locked(&total)))
    }

    /// The text is cut into chunks whose units, with noise drawn beforehand, fit in memory. The threads share a chunk.
    fn in_chunks<L: Learner>(
        &self,
        scratch: &Scratch,
        records: &mut Vec<Line>,
        learner: impl Fn() -> L + Sync,
    ) -> Result<(usize, Loss)> {
        let (mut turn, mut total, mut text) = (self.start.blocks, self.start.loss, Vec::new());
        for blocks in self.order[turn..].chunks(scratch.capacity.div_ceil(RECORDS_PER_BLOCK)) {
            text.clear();
            for &block in blocks {
                let seam = text.len();
                self.blocks.read_block(block, &mut text)?;
                // Parts of long sequences have no marker at their cuts, and must not be each other's context.
                if seam > 0 && text[seam - 1] != END_ID && text.get(seam).is_some_and(|&id| id != START_ID) {
                    text.insert(seam, START_ID);
                }
            }
            let pace_at =
                |place: usize| self.rate_factor(turn as f64 + (blocks.len() * place) as f64 / text.len() as f64);
            let (mut rng, mut loss, mut start) = (self.rng(turn), Loss::default(), 0);
            while start < text.len() {
                let noise = scratch.draw_noise((scratch.capacity / 2).min(text.len() / 4 + 1024), &mut rng)?;
                let chunk = Chunk::new(&text, start, self.settings.reach(), &noise, scratch.capacity);
                scratch.load(&chunk.ids, records)?;
                let parameters =
                    Parameters::new(records, self.settings.dim, self.totals, |slot, _| f64::from(chunk.draws[slot]));
                let rate_factor = pace_at(start)..pace_at(start + chunk.centres.len());
                let share = chunk.centres.len().div_ceil(rayon::current_num_threads());
                let shares: Vec<_> = cut(chunk.centres.clone(), share).map(|centres| (centres, rng.fork())).collect();
                let losses = shares.into_par_iter().map(|(centres, rng)| {
                    let (learner, rate_factor) = (&mut learner(), rate_factor.clone());
                    Arch::new().dispatch(TrainingPass {
                        learner,
                        parameters: &parameters,
                        text: &chunk.text,
                        centres,
                        rate_factor,
                        rng,
                    })
                });
                losses.collect::<Vec<_>>().into_iter().for_each(|part| loss += part);
                drop(parameters);
                scratch.store(&chunk.ids, records)?;
                start += chunk.centres.len();
            }
            total += loss;
            turn += blocks.len();
            if !(self.observer)(blocks.len(), text.len(), loss) {
                break;
            }
        }
        Ok((turn, total))
    }
}

fn cut(whole: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    whole.clone().step_by(size).map(move |start| start..whole.end.min(start + size))
}

/// A stretch of text whose units' records all fit in memory together. Its units are renumbered as slots.
struct Chunk {
    /// The id in each slot, ascending. The markers keep their numbers.
    ids: Vec<u32>,
    /// How often each slot was drawn as noise.
    draws: Vec<u32>,
    text: Vec<u32>,
    centres: Range<usize>,
}

impl Chunk {
    /// Its centres begin at `start`, and have `margin` units of context on both sides.
    fn new(text: &[u32], start: usize, margin: usize, noise: &[u32], capacity: usize) -> Self {
        let mut ids: HashSet<u32> = (0..=END_ID).chain(noise.iter().copied()).collect();
        let first = start.saturating_sub(margin);
        let mut end = first;
        while end < text.len() && ids.len() < capacity {
            ids.insert(text[end]);
            end += 1;
        }
        let ids = ids.into_iter().sorted_unstable().collect_vec();
        let slots: HashMap<u32, u32> = ids.iter().copied().zip(0..).collect();
        let mut draws = vec![0; ids.len()];
        noise.iter().for_each(|id| draws[slots[id] as usize] += 1);
        let centres = start - first..if end == text.len() { end } else { end - margin } - first;
        Self { ids, draws, text: text[first..end].iter().map(|id| slots[id]).collect(), centres }
    }
}

/// One learner's pass over some centres, in shuffled pieces.
struct TrainingPass<'a, 'records, L: Learner> {
    learner: &'a mut L,
    parameters: &'a Parameters<L::Records<'records>>,
    text: &'a [u32],
    centres: Range<usize>,
    /// The factor of the learning rate at the start and at the end.
    rate_factor: Range<f64>,
    rng: Rng,
}

impl<L: Learner> WithSimd for TrainingPass<'_, '_, L> {
    type Output = Loss;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Loss {
        let mut pieces = cut(self.centres, L::PIECE).collect_vec();
        self.rng.shuffle(&mut pieces);
        let slope = (self.rate_factor.end - self.rate_factor.start) / pieces.len() as f64;
        let mut loss = Loss::default();
        for (turn, centres) in pieces.into_iter().enumerate() {
            let rate_factor = (self.rate_factor.start + slope * turn as f64) as f32;
            loss += self.learner.learn(
                simd,
                self.parameters,
                Piece { text: self.text, centres, rate_factor },
                &mut self.rng,
            );
        }
        loss
    }
}
