//! The probabilities of chosen fillers, or of all, as arrays.

use std::collections::HashSet;

use super::OpenModel;
use crate::models::scoring::Gap;
use crate::support::error::Result;

impl OpenModel {
    /// Each id's token, or an empty string for an id that is not in use.
    pub fn units(&self) -> Result<Vec<String>> {
        let vocabulary = self.vocabulary();
        let mut units = vocabulary.names(&Vec::from_iter(0..vocabulary.id_bound()))?;
        if self.mixture().is_some() {
            // A unit that both models know has two ids, and all its weight is under the first.
            let mut seen = HashSet::new();
            units.iter_mut().filter(|unit| !seen.insert(unit.to_string())).for_each(String::clear);
        }
        Ok(units)
    }

    /// Each id's probability in the gap of a query.
    pub fn distribution(&self, query: &str) -> Result<Vec<f64>> {
        let mut all = vec![0.0; self.vocabulary().id_bound() as usize];
        let scorer = self.probability_scorer()?;
        self.run(true, || {
            self.with_gaps(&[query], |gaps| {
                scorer.fill(gaps, &mut |_, first, weights| {
                    all.iter_mut().skip(first as usize).zip(weights).for_each(|(place, weight)| *place = *weight);
                    Ok(())
                })
            })
        })?;
        let sum: f64 = all.iter().sum();
        all.iter_mut().for_each(|weight| *weight /= sum);
        Ok(all)
    }

    /// For each gap, the probability of each of its `wanted` ids among all its fillers.
    pub fn filler_probabilities(&self, gaps: &[Gap], wanted: &[impl AsRef<[u32]>]) -> Result<Vec<Vec<f64>>> {
        let (mut weights, sums) = self.filler_weights(gaps, wanted)?;
        weights.iter_mut().zip(sums).for_each(|(row, sum)| row.iter_mut().for_each(|weight| *weight /= sum));
        Ok(weights)
    }

    /// For each gap, the weight of each of its `wanted` ids, and the sum of all its fillers' weights.
    pub(super) fn filler_weights(
        &self,
        gaps: &[Gap],
        wanted: &[impl AsRef<[u32]>],
    ) -> Result<(Vec<Vec<f64>>, Vec<f64>)> {
        let mut weights: Vec<_> = wanted.iter().map(|ids| vec![0.0; ids.as_ref().len()]).collect();
        let mut sums = vec![0.0; gaps.len()];
        self.scorer().fill(gaps, &mut |gap, first, block| {
            sums[gap] += block.iter().sum::<f64>();
            for (weight, id) in weights[gap].iter_mut().zip(wanted[gap].as_ref()) {
                *weight += id.checked_sub(first).and_then(|offset| block.get(offset as usize)).unwrap_or(&0.0);
            }
            Ok(())
        })?;
        Ok((weights, sums))
    }
}
