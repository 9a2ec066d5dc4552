//! How much a context raises the chance that a unit is the next event after it, or the last before it. That *lift* is
//! the logarithm of a ratio, so it does not favour units that are common everywhere.

use itertools::Itertools;

use super::OpenModel;
use crate::models::lexicon::{Anchors, FIRST_ID};
use crate::models::scoring::Gap;
use crate::support::error::Result;
use crate::support::unit::{GAP, PERIOD, split_units};

/// What most often stands between two events. The next event may come directly, or after one of these.
const JOINERS: [&str; 2] = [PERIOD, "and"];

/// Where the unit stands, seen from the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Before,
    After,
}

impl Side {
    fn gap(self, context: &[u32]) -> Gap<'_> {
        match self {
            Self::Before => Gap { left: &[], right: context },
            Self::After => Gap { left: context, right: &[] },
        }
    }

    /// The context with a joiner between it and the gap.
    fn joined(self, context: &[u32], joiner: u32) -> Vec<u32> {
        match self {
            Self::Before => [&[joiner], context].concat(),
            Self::After => [context, &[joiner]].concat(),
        }
    }
}

impl OpenModel {
    /// The ids of a stretch of units, from its first event to its last. Unknown units are left out.
    pub fn context_ids(&self, units: &str) -> Result<Vec<u32>> {
        let units = split_units(units).filter(|&unit| unit != GAP).collect_vec();
        let is_event = |unit: &&str| !self.vocabulary().projection().is_joiner(unit);
        let Some((first, last)) = units.iter().positions(is_event).minmax().into_option() else {
            return Ok(Vec::new());
        };
        self.known_ids(&units[first..=last].join(" "))
    }

    /// The ids of the events among some units. Unknown ones are left out.
    pub fn event_ids(&self, units: &str) -> Result<Vec<u32>> {
        let projection = self.vocabulary().projection();
        self.known_ids(&split_units(units).filter(|&unit| unit != GAP && !projection.is_joiner(unit)).join(" "))
    }

    fn known_ids(&self, units: &str) -> Result<Vec<u32>> {
        Ok(self.encode(&[units], Anchors::NONE)?.ids.into_iter().filter(|&id| id >= FIRST_ID).collect())
    }

    /// For each context, the lift in nats of each of the `wanted` ids. An empty context lifts nothing.
    pub fn lifts(&self, contexts: &[&[u32]], side: Side, wanted: &[u32]) -> Result<Vec<Vec<f64>>> {
        self.require_trained()?;
        self.monitor().check()?;
        if !self.has_probabilities() {
            return self.mean_scores(contexts, side, wanted);
        }
        let mut lifts = self.event_probabilities(&[contexts, &[&[]]].concat(), side, wanted)?;
        let alone = lifts.pop().unwrap_or_default();
        for (p, p0) in lifts.iter_mut().flat_map(|row| row.iter_mut().zip(&alone)) {
            *p = if *p > 0.0 && *p0 > 0.0 { (*p / p0).ln() } else { 0.0 };
        }
        Ok(lifts)
    }

    /// For each context, the probability that each of the `wanted` ids is the nearest event on that side of it.
    pub fn event_probabilities(&self, contexts: &[&[u32]], side: Side, wanted: &[u32]) -> Result<Vec<Vec<f64>>> {
        let projection = self.vocabulary().projection();
        let joiners = JOINERS.into_iter().filter(|joiner| projection.is_joiner(joiner)).collect_vec();
        let joiners = self.vocabulary().ids(&joiners)?.into_iter().flatten().collect_vec();
        let asked = [&joiners, wanted].concat();
        let of_context = |&context: &&[u32]| {
            let joined = joiners.iter().map(|&joiner| side.joined(context, joiner)).collect_vec();
            let gaps =
                [context].into_iter().chain(joined.iter().map(Vec::as_slice)).map(|ids| side.gap(ids)).collect_vec();
            let mut rows = self.filler_probabilities(&gaps, &vec![&asked; gaps.len()])?.into_iter();
            let mut of_joiners = rows.next().unwrap_or_default();
            let mut sums = of_joiners.split_off(joiners.len());
            for (row, share) in rows.zip(of_joiners) {
                sums.iter_mut().zip(&row[joiners.len()..]).for_each(|(sum, p)| *sum += share * p);
            }
            Ok(sums)
        };
        contexts.iter().map(of_context).collect()
    }

    /// A PMI model's score is a sum of lifts already, one for each unit of the context that is in its window.
    fn mean_scores(&self, contexts: &[&[u32]], side: Side, wanted: &[u32]) -> Result<Vec<Vec<f64>>> {
        let window = self.info().window.unwrap_or(usize::MAX);
        let gaps = contexts.iter().map(|context| side.gap(context)).collect_vec();
        let means = gaps.iter().map(|&gap| self.scorer().mean_scores(gap, wanted));
        if let Some(means) = means.collect::<Result<Option<_>>>()? {
            return Ok(means);
        }
        let mut scores = self.filler_weights(&gaps, &vec![wanted; gaps.len()])?.0;
        for (row, context) in scores.iter_mut().zip(contexts) {
            let units = context.len().clamp(1, window) as f64;
            row.iter_mut().for_each(|score| *score = if score.is_finite() { *score / units } else { 0.0 });
        }
        Ok(scores)
    }
}
