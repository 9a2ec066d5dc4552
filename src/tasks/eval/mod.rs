//! Perplexity and narrative cloze of any model on a test set, within a memory budget.

mod evaluation;
mod gaps;
mod items;
mod overlap;
mod rank;
mod tally;
mod test_set;

use std::ops::Range;

pub use evaluation::{ClozeScores, EvalOptions, Evaluation};
pub(crate) use evaluation::{evaluate, run_test};
pub use gaps::EvalTask;
pub(crate) use gaps::GapSampling;
pub(crate) use overlap::warn_of_stored;
pub(crate) use tally::{Likelihood, Ranks, Tally};
pub(crate) use test_set::{Case, TestSet};

use crate::models::lexicon::{Anchors, Sequences, UNKNOWN_ID};
use crate::models::scoring::{Gap, Scorer, Vocabulary};
use crate::support::budget::map_parts;
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::unit::{self, View};
use rank::{Rank, RankedGap};

/// The most memory that a unit of a batch takes for its text and for looking it up. What the model takes is extra.
const BATCH_BYTES_PER_TOKEN: usize = 200;
/// Ranking is slow enough that larger batches would only make progress jerky.
const MAX_BATCH_GAPS: usize = 2048;

/// A model under test.
pub(crate) struct TestedModel<'a> {
    pub lexicon: Vocabulary<'a>,
    pub scorer: &'a dyn Scorer,
    /// The memory that the test may take.
    pub bytes: usize,
    pub monitor: &'a Monitor,
}

/// How a model did on one sequence.
pub(crate) struct Outcome<'a> {
    pub case: &'a Case,
    pub likelihood: Likelihood,
    /// The log10 probability of each unit that the model keeps. Empty if they were not computed.
    pub log10s: &'a [f64],
    /// One for each of the case's questions.
    pub answers: &'a [Answer],
}

/// How a model did on one gap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Answer {
    pub is_frame: bool,
    /// `None` if the target is outside the vocabulary.
    pub rank: Option<Rank>,
}

impl TestedModel<'_> {
    /// Hands `visit` the outcome of each sequence, in order, using the threads of the pool that it is called in.
    /// Without a `sampling`, the gaps are those that the set came with.
    pub fn take(
        &self,
        set: &TestSet,
        sampling: Option<&GapSampling>,
        mut visit: impl FnMut(Outcome) -> Result<()>,
    ) -> Result<()> {
        let sampler = sampling.map(|sampling| sampling.prepare(set)).transpose()?;
        let most_tokens = self.bytes / 2 / (self.scorer.bytes_per_token() + BATCH_BYTES_PER_TOKEN);
        let (mut batch, mut tokens, mut gaps) = (Vec::new(), 0, 0);
        for (index, case) in (0..).zip(set.cases()) {
            let mut case = case?;
            if let Some(sampler) = &sampler {
                case.questions = sampler.questions(index, &case);
            }
            tokens += case.bytes() / BATCH_BYTES_PER_TOKEN + case.units().count() + 2;
            gaps += case.questions.len();
            batch.push(case);
            if tokens >= most_tokens || gaps >= MAX_BATCH_GAPS || index + 1 == set.sequences() {
                self.take_batch(&std::mem::take(&mut batch), &mut visit)?;
                (tokens, gaps) = (0, 0);
                self.monitor.progress("evaluating", index + 1, Some(set.sequences()), "")?;
            }
        }
        Ok(())
    }

    fn take_batch(&self, cases: &[Case], visit: &mut impl FnMut(Outcome) -> Result<()>) -> Result<()> {
        let lines: Vec<&str> = cases.iter().map(|case| case.text.as_str()).collect();
        let sequences = self.lexicon.encode(&lines, Anchors::BOTH)?;
        let log10s = if self.scorer.has_probabilities() { self.scorer.score(&sequences)? } else { Vec::new() };
        let answers = self.answer(cases, &sequences)?;
        let mut unvisited = answers.as_slice();
        for (case, Range { start, end }) in cases.iter().zip(sequences.ranges()) {
            let units = start + 1..end - 1;
            let (ids, unit_log10s) = (&sequences.ids[units.clone()], log10s.get(units).unwrap_or_default());
            let likelihood = Likelihood {
                sequences: 1,
                tokens: ids.len() as u64,
                unknown: ids.iter().filter(|&&id| id == UNKNOWN_ID).count() as u64,
                log10: unit_log10s.iter().sum(),
                end_log10: log10s.get(end - 1).copied().unwrap_or(0.0),
            };
            let answers;
            (answers, unvisited) = unvisited.split_at(case.questions.len());
            visit(Outcome { case, likelihood, log10s: unit_log10s, answers })?;
        }
        Ok(())
    }

    /// The answers to all the questions of these cases.
    fn answer(&self, cases: &[Case], sequences: &Sequences) -> Result<Vec<Answer>> {
        let projection = self.lexicon.projection();
        let (mut answers, mut problems) = (Vec::new(), Vec::new());
        for (case, ids) in cases.iter().zip(sequences.iter()).filter(|(case, _)| !case.questions.is_empty()) {
            let drops_some = case.units().count() + 2 != ids.len();
            let mut places = 1..;
            let mut place_of =
                |unit| (!drops_some || projection.apply(unit).is_some()).then(|| places.next()).flatten();
            let units = Vec::from_iter(case.units().map(|unit| (unit, place_of(unit))));
            for question in &case.questions {
                let (target, place) = units[question.gap];
                if let Some(at) = place.filter(|&at| ids[at] != UNKNOWN_ID) {
                    let gap = Gap { left: &ids[..at], right: &ids[at + 1..] };
                    let distractors =
                        question.choices.as_ref().map(|choices| self.distractors(choices, target)).transpose()?;
                    problems.push(RankedGap { answer: answers.len(), gap, target: ids[at], distractors });
                }
                let is_frame = projection.view() != View::Tokens && unit::is_frame(target);
                answers.push(Answer { is_frame, rank: None });
            }
        }
        let held_bytes = self.bytes / 2 / crate::support::budget::threads_here();
        let rank = |part: Range<usize>| rank::ranks(self.scorer, &problems[part], held_bytes, self.monitor);
        for (problem, rank) in problems.iter().zip(map_parts(problems.len(), 1, rank)?.into_iter().flatten()) {
            answers[problem.answer].rank = rank;
        }
        Ok(answers)
    }

    /// The ids of the wrong choices that the model knows.
    fn distractors(&self, choices: &[String], target: &str) -> Result<Vec<u32>> {
        let wrong: Vec<&str> = choices.iter().map(String::as_str).filter(|&choice| choice != target).collect();
        Ok(self.lexicon.ids(&wrong)?.into_iter().flatten().filter(|&id| id != UNKNOWN_ID).collect())
    }
}
