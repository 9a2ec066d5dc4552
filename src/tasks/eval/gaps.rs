//! Which units are taken out. Nothing here knows of a model, so every model meets the same gaps.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::test_set::{Case, Question, TestSet};
use crate::support::error::Result;
use crate::support::named::by_name;

/// The true unit and four others.
const CHOICES: usize = 5;
/// The size of the sample of test units from which wrong choices are drawn.
const POOL_UNITS: u64 = 16_384;
/// How often to try drawing five different choices. A test set with very few different units may never give five.
const MAX_ATTEMPTS: usize = 200;

/// What a model is asked about each gap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EvalTask {
    /// The model ranks its whole vocabulary.
    #[default]
    Cloze,
    /// The model chooses among the true unit and four others. Those are drawn from the test set by frequency, so
    /// guessing by frequency is right one time in five.
    Choice,
}

impl EvalTask {
    /// Every task.
    pub const ALL: &[Self] = &[Self::Cloze, Self::Choice];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cloze => "cloze",
            Self::Choice => "choice",
        }
    }
}

by_name!(EvalTask, "task");

/// How gaps are drawn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GapSampling {
    pub seed: u64,
    pub task: EvalTask,
    /// How many different gaps a sequence gives, if it is long enough.
    pub per_sequence: usize,
    /// The most in all, spread evenly over the set.
    pub most: Option<u64>,
}

/// Random numbers that depend only on the seed and the sequence. They are hashes, so that a new version of a
/// random-number library cannot move the gaps.
struct SequenceRng {
    sequence: u64,
    draws: u64,
}

impl SequenceRng {
    fn new(case: &Case, seed: u64) -> Self {
        Self { sequence: xxh3_64_with_seed(case.text.as_bytes(), seed), draws: 0 }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.draws += 1;
        (xxh3_64_with_seed(&self.draws.to_le_bytes(), self.sequence) % bound as u64) as usize
    }
}

/// How many items the sequence at `index` gets when `wanted` items are spread evenly over `all` sequences.
fn share(index: u64, all: u64, wanted: u64) -> usize {
    let dealt = |to: u64| u128::from(to) * u128::from(wanted) / u128::from(all);
    (dealt(index + 1) - dealt(index)) as usize
}

/// Draws the gaps of one test set.
pub(super) struct GapSampler {
    sampling: GapSampling,
    sequences: u64,
    /// The units from which wrong choices are drawn. They are sampled in the same way as true units.
    pool: Vec<String>,
}

impl GapSampling {
    /// Leaves out the cloze.
    pub const NOTHING: Self = Self { seed: 0, task: EvalTask::Cloze, per_sequence: 0, most: None };

    pub(super) fn prepare(&self, set: &TestSet) -> Result<GapSampler> {
        let mut pool = Vec::new();
        if self.task == EvalTask::Choice {
            for (index, case) in (0..).zip(set.cases()) {
                let case = case?;
                let (units, mut rng) = (case.units().collect_vec(), SequenceRng::new(&case, !self.seed ^ index));
                let wanted = share(index, set.sequences(), POOL_UNITS);
                pool.extend((0..wanted).map(|_| units[rng.below(units.len())].to_owned()));
            }
        }
        Ok(GapSampler { sampling: *self, sequences: set.sequences(), pool })
    }
}

impl GapSampler {
    pub fn questions(&self, index: u64, case: &Case) -> Vec<Question> {
        let GapSampling { seed, task, per_sequence, most } = self.sampling;
        let wanted = most.map_or(per_sequence, |most| per_sequence.min(share(index, self.sequences, most)));
        if wanted == 0 {
            return Vec::new();
        }
        let (length, mut rng) = (case.units().count(), SequenceRng::new(case, seed));
        let wanted = wanted.min(length);
        match task {
            EvalTask::Cloze => {
                let gaps = std::iter::repeat_with(|| rng.below(length)).unique().take(wanted);
                gaps.map(|gap| Question { gap, choices: None }).collect()
            }
            EvalTask::Choice => {
                let units = case.units().collect_vec();
                let questions = (0..MAX_ATTEMPTS * wanted).filter_map(|_| self.choice(&units, &mut rng));
                questions.unique_by(|question| question.gap).take(wanted).collect()
            }
        }
    }

    /// Draws a gap and its five choices. If two choices are the same, the gap is drawn again too. Redrawing only the
    /// wrong choices would make a frequent unit likelier to be the true one than a wrong one.
    fn choice(&self, units: &[&str], rng: &mut SequenceRng) -> Option<Question> {
        let gap = rng.below(units.len());
        let others = (1..CHOICES).map(|_| self.pool[rng.below(self.pool.len())].as_str());
        let choices = others.chain([units[gap]]).sorted_unstable().dedup().map(String::from).collect_vec();
        (choices.len() == CHOICES).then_some(Question { gap, choices: Some(choices) })
    }
}
