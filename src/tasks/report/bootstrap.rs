//! Bootstrap confidence intervals, from resampling the test documents. Every model gets the same resamples, so
//! comparisons between models are paired.

use super::results::Estimate;
use crate::tasks::eval::{Outcome, Tally, TestSet};

pub(crate) const RESAMPLES: usize = 1000;
/// Beyond this many documents, several are resampled together as one group. That bounds memory without changing the
/// intervals.
const MAX_GROUPS: usize = 2000;
/// With fewer documents than this, resampling them gives unreliable intervals, so sequences are resampled instead.
const MIN_DOCUMENTS: u64 = 10;
/// The share of resamples that falls outside each end of a 95% interval.
const TAIL: f64 = 0.025;

/// A model's outcomes, summed for each group that is resampled: a document, or else a sequence.
pub(crate) struct Groups {
    pub tallies: Vec<Tally>,
    is_by_document: bool,
    document: Option<String>,
    seen: usize,
}

impl Groups {
    pub fn new(set: &TestSet) -> Self {
        Self { tallies: Vec::new(), is_by_document: Self::are_documents(set), document: None, seen: 0 }
    }

    pub fn are_documents(set: &TestSet) -> bool {
        set.documents() >= MIN_DOCUMENTS
    }

    pub fn count(&mut self, outcome: &Outcome) {
        if !self.is_by_document || self.document.as_ref() != Some(&outcome.case.document) {
            self.document = Some(outcome.case.document.clone());
            self.seen += 1;
            self.tallies.resize(self.seen.min(MAX_GROUPS), Tally::default());
        }
        self.tallies[(self.seen - 1) % MAX_GROUPS].count(outcome);
    }
}

/// A test set's tally, and those of its resamples.
pub(super) struct Resampled {
    pub whole: Tally,
    samples: Vec<Tally>,
}

fn total<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Tally {
    let mut sum = Tally::default();
    tallies.for_each(|tally| sum.add(tally));
    sum
}

fn estimate(value: f64, samples: impl Iterator<Item = f64>) -> Estimate {
    let mut samples: Vec<f64> = samples.collect();
    samples.sort_unstable_by(f64::total_cmp);
    let tail = (samples.len() as f64 * TAIL) as usize;
    Estimate { value, low: samples.get(tail).copied(), high: samples.iter().rev().nth(tail).copied() }
}

impl Resampled {
    pub fn new(groups: &[Tally], seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let sample = |_| total(groups.iter().map(|_| &groups[rng.u32(..groups.len() as u32) as usize]));
        let resamples = if groups.len() > 1 { RESAMPLES } else { 0 };
        Self { whole: total(groups.iter()), samples: (0..resamples).map(sample).collect() }
    }

    pub fn estimate(&self, measure: impl Fn(&Tally) -> Option<f64>) -> Option<Estimate> {
        Some(estimate(measure(&self.whole)?, self.samples.iter().filter_map(&measure)))
    }

    /// The relative change of the measure from the baseline's: 0.05 means 5% higher.
    pub fn change_from(&self, baseline: &Self, measure: impl Fn(&Tally) -> Option<f64>) -> Option<Estimate> {
        let change = |(own, base)| Some(measure(own)? / measure(base)? - 1.0).filter(|change| change.is_finite());
        let samples = self.samples.iter().zip(&baseline.samples).filter_map(change);
        Some(estimate(change((&self.whole, &baseline.whole))?, samples))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tasks::eval::Likelihood;

    fn resampled(log10s: impl Iterator<Item = f64>) -> Resampled {
        let tally =
            |log10| Tally { likelihood: Likelihood { tokens: 1, log10, ..Default::default() }, ..Default::default() };
        Resampled::new(&Vec::from_iter(log10s.map(tally)), 1)
    }

    #[test]
    fn an_interval_spans_two_standard_errors_on_each_side() {
        let mean = |tally: &Tally| Some(tally.likelihood.log10 / tally.likelihood.tokens as f64);
        let Estimate { value, low, high } = resampled((0..400).map(|at| f64::from(at % 2))).estimate(mean).unwrap();
        let margin = 1.96 * 0.5 / 400f64.sqrt();
        assert_eq!(value, 0.5);
        assert!((low.unwrap() - (0.5 - margin)).abs() < 0.008 && (high.unwrap() - (0.5 + margin)).abs() < 0.008);
        assert_eq!(resampled([1.0].into_iter()).estimate(mean).unwrap().low, None);
    }

    #[test]
    fn a_gain_on_every_document_is_certain_however_the_documents_differ() {
        let [worse, better] = [0.0, 1.0].map(|gain| resampled((0..50).map(|at| gain - f64::from(at))));
        let change = better.change_from(&worse, |tally| tally.likelihood.perplexity()).unwrap();
        assert!(
            [change.value, change.low.unwrap(), change.high.unwrap()].iter().all(|share| (share + 0.9).abs() < 1e-9)
        );
    }
}
