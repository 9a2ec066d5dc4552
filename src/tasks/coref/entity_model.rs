//! An open `ec` model as the source of coreference features.

use itertools::Itertools;

use super::{EntityModel, Estimate};
use crate::models::lexicon::{Anchors, UNKNOWN_ID};
use crate::models::query::OpenModel;
use crate::models::scoring::Gap;
use crate::support::error::Result;

impl EntityModel for OpenModel {
    fn last_units(&self, fragments: &[String]) -> Result<Vec<Estimate>> {
        let fragments = fragments.iter().map(String::as_str).collect_vec();
        let anchors = Anchors { start: false, end: false };
        let mut estimates = Vec::with_capacity(fragments.len());
        // A fragment has no ids if it is only a connective, and the model drops those.
        let mut add = |ids: &[u32], log10: Option<f64>| {
            let is_unknown = ids.last().is_none_or(|&id| id == UNKNOWN_ID);
            estimates.push(Estimate { log10: log10.unwrap_or_default(), is_unknown });
        };
        if !self.is_neural() {
            self.for_each_scored(&fragments, anchors, |_, ids, log10s| {
                add(ids, log10s.last().copied());
                Ok(())
            })?;
        } else {
            let sequences = self.encode(&fragments, anchors)?;
            let ids = sequences.iter().collect_vec();
            let log10s = self.run(false, || last_by_context(self, &ids))?;
            ids.iter().zip(log10s).for_each(|(ids, log10)| add(ids, log10));
        }
        Ok(estimates)
    }

    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        if self.is_neural() { OpenModel::vector(self, unit) } else { Ok(None) }
    }
}

/// The log10 probability of each fragment's last id. A neural model goes through its whole vocabulary for each
/// prediction, so the fragments that share a context share that pass.
fn last_by_context(model: &OpenModel, fragments: &[&[u32]]) -> Result<Vec<Option<f64>>> {
    let split = fragments.iter().zip(0..).filter_map(|(ids, index)| {
        let (&last, left) = ids.split_last()?;
        Some((left, (index, last)))
    });
    let (gaps, groups): (Vec<_>, Vec<_>) =
        split.into_group_map().into_iter().map(|(left, group)| (Gap { left, right: &[] }, group)).unzip();
    let (indices, wanted): (Vec<Vec<usize>>, Vec<Vec<u32>>) =
        groups.into_iter().map(|group| group.into_iter().unzip()).unzip();
    let mut log10s = vec![None; fragments.len()];
    for (index, probability) in indices.concat().into_iter().zip(model.filler_probabilities(&gaps, &wanted)?.concat()) {
        log10s[index] = Some(probability.log10());
    }
    Ok(log10s)
}
