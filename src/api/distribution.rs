//! Whole distributions, as arrays.

use std::collections::HashSet;

use super::Model;
use crate::support::error::Result;

impl Model {
    /// The unit at each place of a [`distribution`](Self::distribution), with `<unk>`, `<s>` and `</s>`. A place that is
    /// not in use has an empty string. The list is held whole, outside the budget.
    pub fn units(&self) -> Result<Vec<String>> {
        let vocabulary = self.vocabulary();
        let mut units = vocabulary.names(&Vec::from_iter(0..vocabulary.id_bound()))?;
        if self.mixture().is_some() {
            // A unit that both models know is weighed at its first place.
            let mut seen = HashSet::new();
            units.iter_mut().filter(|unit| !seen.insert(unit.to_string())).for_each(String::clear);
        }
        Ok(units)
    }

    /// The probability of each of [`units`](Self::units) in the gap of a query, which is read as by
    /// [`predict`](Self::predict). They sum to 1.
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
}
