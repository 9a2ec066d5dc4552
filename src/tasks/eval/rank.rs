//! Where a target stands among the fillers of its gap, without sorting or holding the vocabulary.

use crate::models::lexicon::UNKNOWN_ID;
use crate::models::scoring::{Gap, Scorer};
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// A model may weigh this many gaps in one pass over its tables.
const GAPS_AT_ONCE: usize = 64;

/// A gap whose target is in the vocabulary.
pub(super) struct Problem<'a> {
    /// Its place among a batch's answers.
    pub answer: usize,
    pub gap: Gap<'a>,
    pub target: u32,
    /// The only ids that the target is up against, if not the whole vocabulary.
    pub rivals: Option<Vec<u32>>,
}

/// How many other fillers beat the target, and how many tie with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Standing {
    above: u64,
    level: u64,
}

impl Standing {
    /// From 1. Ties share their mean rank.
    pub fn rank(self) -> f64 {
        1.0 + self.above as f64 + self.level as f64 / 2.0
    }

    /// The chance of coming first, if ties are settled by lot.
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

/// One gap's stream of weights. Those before the target's own wait for it, or else need a second pass.
struct Contest<'a> {
    problem: &'a Problem<'a>,
    target: Option<f64>,
    waiting: Vec<f64>,
    needs_second_pass: bool,
    standing: Standing,
}

impl Contest<'_> {
    fn add(&mut self, first: u32, weights: &mut [f64], nothing: f64) {
        let (index, length) = (|id: u32| id.wrapping_sub(first) as usize, weights.len());
        if let Some(rivals) = &self.problem.rivals {
            self.waiting.extend(rivals.iter().filter_map(|&id| weights.get(index(id))));
        }
        if index(self.problem.target) < length {
            self.target.get_or_insert(std::mem::replace(&mut weights[index(self.problem.target)], nothing));
        }
        if index(UNKNOWN_ID) < length {
            weights[index(UNKNOWN_ID)] = nothing;
        }
        match self.target {
            _ if self.problem.rivals.is_some() || self.needs_second_pass => {}
            Some(target) => self.standing.count(weights, target),
            None => self.waiting.extend_from_slice(weights),
        }
    }

    fn finish(mut self, nothing: f64) -> Option<Standing> {
        let target = self.target.filter(|&target| target > nothing)?;
        self.standing.count(&self.waiting, target);
        Some(self.standing)
    }
}

fn pass(scorer: &dyn Scorer, mut contests: Vec<&mut Contest>) -> Result<()> {
    if contests.is_empty() {
        return Ok(());
    }
    let gaps: Vec<Gap> = contests.iter().map(|contest| contest.problem.gap).collect();
    scorer.fill(&gaps, &mut |gap, first, weights| {
        contests[gap].add(first, weights, scorer.nothing());
        Ok(())
    })
}

/// Each target's standing, or `None` if the model gives it no weight. About `held_bytes` of weights are held at most.
pub(super) fn standings(
    scorer: &dyn Scorer,
    problems: &[Problem],
    held_bytes: usize,
    monitor: &Monitor,
) -> Result<Vec<Option<Standing>>> {
    let mut standings = Vec::with_capacity(problems.len());
    for group in problems.chunks(GAPS_AT_ONCE) {
        monitor.check()?;
        // Ids follow frequency, so few weights come before most targets.
        let mut room = held_bytes / size_of::<f64>();
        let mut contests = Vec::from_iter(group.iter().map(|problem| {
            let before = if problem.rivals.is_some() { 0 } else { problem.target as usize };
            let needs_second_pass = before > room;
            let waiting = Vec::with_capacity(if needs_second_pass { 0 } else { before });
            room -= waiting.capacity();
            Contest { problem, target: None, waiting, needs_second_pass, standing: Standing::default() }
        }));
        pass(scorer, contests.iter_mut().collect())?;
        let unsettled = |contest| Some::<&mut Contest>(contest).take_if(|it| std::mem::take(&mut it.needs_second_pass));
        pass(scorer, contests.iter_mut().filter_map(unsettled).collect())?;
        standings.extend(contests.into_iter().map(|contest| contest.finish(scorer.nothing())));
    }
    Ok(standings)
}
