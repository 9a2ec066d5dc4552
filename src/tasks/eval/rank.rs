//! Ranks the *target*, the unit that was taken out, among all fillers of its gap, without sorting or holding the
//! vocabulary.

use crate::models::lexicon::UNKNOWN_ID;
use crate::models::scoring::{Gap, Scorer};
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// A model may weigh this many gaps in one pass over its tables.
const GAPS_AT_ONCE: usize = 64;

/// A gap whose target is in the vocabulary.
pub(super) struct RankedGap<'a> {
    /// Its place among a batch's answers.
    pub answer: usize,
    pub gap: Gap<'a>,
    pub target: u32,
    /// The only ids that the target is up against, if not the whole vocabulary.
    pub distractors: Option<Vec<u32>>,
}

/// How many other fillers beat the target, and how many tie with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rank {
    above: u64,
    level: u64,
}

impl Rank {
    /// The rank from 1. Tied fillers share their mean rank, so it depends neither on their ids nor on their spelling.
    pub fn mean(self) -> f64 {
        1.0 + self.above as f64 + self.level as f64 / 2.0
    }

    /// The chance of coming first, if ties were broken at random.
    pub fn first(self) -> f64 {
        if self.above == 0 { 1.0 / (1 + self.level) as f64 } else { 0.0 }
    }

    fn count(&mut self, weights: &[f64], target: f64) {
        for &weight in weights {
            self.above += u64::from(weight > target);
            self.level += u64::from(weight == target);
        }
    }
}

/// Counts the fillers that beat a gap's target, as their weights stream by in the order of their ids. Weights that come
/// before the target's are held until it is known. If they are too many to hold, the gap is weighed a second time.
struct RankCounter<'a> {
    problem: &'a RankedGap<'a>,
    target: Option<f64>,
    waiting: Vec<f64>,
    needs_second_pass: bool,
    rank: Rank,
}

impl RankCounter<'_> {
    fn add(&mut self, first: u32, weights: &mut [f64], nothing: f64) {
        let (index, length) = (|id: u32| id.wrapping_sub(first) as usize, weights.len());
        if let Some(distractors) = &self.problem.distractors {
            self.waiting.extend(distractors.iter().filter_map(|&id| weights.get(index(id))));
        }
        if index(self.problem.target) < length {
            self.target.get_or_insert(std::mem::replace(&mut weights[index(self.problem.target)], nothing));
        }
        if index(UNKNOWN_ID) < length {
            weights[index(UNKNOWN_ID)] = nothing;
        }
        match self.target {
            _ if self.problem.distractors.is_some() || self.needs_second_pass => {}
            Some(target) => self.rank.count(weights, target),
            None => self.waiting.extend_from_slice(weights),
        }
    }

    fn finish(mut self, nothing: f64) -> Option<Rank> {
        let target = self.target.filter(|&target| target > nothing)?;
        self.rank.count(&self.waiting, target);
        Some(self.rank)
    }
}

fn pass(scorer: &dyn Scorer, mut counters: Vec<&mut RankCounter>) -> Result<()> {
    if counters.is_empty() {
        return Ok(());
    }
    let gaps: Vec<Gap> = counters.iter().map(|counter| counter.problem.gap).collect();
    scorer.fill(&gaps, &mut |gap, first, weights| {
        counters[gap].add(first, weights, scorer.nothing());
        Ok(())
    })
}

/// Each target's rank, or `None` if the model gives it no weight. About `held_bytes` of weights are held at most.
pub(super) fn ranks(
    scorer: &dyn Scorer,
    problems: &[RankedGap],
    held_bytes: usize,
    monitor: &Monitor,
) -> Result<Vec<Option<Rank>>> {
    let mut ranks = Vec::with_capacity(problems.len());
    for group in problems.chunks(GAPS_AT_ONCE) {
        monitor.check()?;
        // Frequent units have low ids, so for most targets few weights come earlier and have to be held.
        let mut room = held_bytes / size_of::<f64>();
        let mut counters = Vec::from_iter(group.iter().map(|problem| {
            let before = if problem.distractors.is_some() { 0 } else { problem.target as usize };
            let needs_second_pass = before > room;
            let waiting = Vec::with_capacity(if needs_second_pass { 0 } else { before });
            room -= waiting.capacity();
            RankCounter { problem, target: None, waiting, needs_second_pass, rank: Rank::default() }
        }));
        pass(scorer, counters.iter_mut().collect())?;
        let unsettled =
            |counter| Some::<&mut RankCounter>(counter).take_if(|it| std::mem::take(&mut it.needs_second_pass));
        pass(scorer, counters.iter_mut().filter_map(unsettled).collect())?;
        ranks.extend(counters.into_iter().map(|counter| counter.finish(scorer.nothing())));
    }
    Ok(ranks)
}
