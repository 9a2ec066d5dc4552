//! What most distinguishes two selections of documents: log-odds ratios with an informative Dirichlet prior (Monroe,
//! Colaresi and Quinn 2008).

use serde::Serialize;

use super::search::Search;
use super::tally::{Tally, Top};
use crate::models::projection::Projection;
use crate::storage::StoredDocument;
use crate::support::error::{Error, Result};
use crate::support::metadata::Selection;
use crate::support::unit::View;

/// The prior counts as so many units, shared out as in the two selections together.
const PRIOR_UNITS: f64 = 500.0;
const MAX_TOP: usize = 10_000;

/// What to compare.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CompareOptions {
    /// As in [`CountOptions`](crate::CountOptions).
    pub view: Option<View>,
    /// Selects the first set of documents, as in [`CountOptions`](crate::CountOptions).
    pub conditions: Vec<String>,
    /// Selects the second. By default it is every document that is not in the first.
    pub against: Vec<String>,
    /// How many units, and how many pairs, to list for each side; 10 by default.
    pub top: usize,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { view: None, conditions: Vec::new(), against: Vec::new(), top: 10 }
    }
}

/// How two selections differ. Each list runs from what is most typical of the first to what is most typical of the second.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The size of each selection.
    pub selections: [SelectionSize; 2],
    /// Single units.
    pub units: Vec<Contrast>,
    /// Neighbouring units. In `fc` and `ec` they are neighbouring events, whatever connectives and periods are between.
    pub pairs: Vec<Contrast>,
}

/// The size of a selection in one view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SelectionSize {
    /// How many of its documents have sequences.
    pub documents: u64,
    /// How many units those hold.
    pub units: u64,
    /// How many pairs they hold.
    pub pairs: u64,
}

/// A unit or pair that is commoner in one of two selections.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contrast {
    /// The unit, or the two with a space between them.
    pub phrase: String,
    /// The log-odds ratio over its standard error. It is positive for what is typical of the first selection. Beyond
    /// about ±2 it is unlikely to be chance, if occurrences are independent.
    pub z: f64,
    /// The natural logarithm of the ratio of its odds in the two.
    pub log_odds: f64,
    /// Its occurrences in each.
    pub counts: [u64; 2],
    /// Its occurrences for each million units or pairs of each.
    pub per_million: [f64; 2],
}

impl Search {
    /// Compares its own selection with another.
    pub fn compare(self, options: &CompareOptions) -> Result<Comparison> {
        if self.selection.is_everything() || !(1..=MAX_TOP).contains(&options.top) {
            return Err(Error::Usage(format!("compare needs --where, and a --top from 1 to {MAX_TOP}")));
        }
        let against = Selection::parse(&options.against)?;
        self.db.corpus()?.warn_of_missing(against.fields(), &self.monitor);
        let is_in_second = |document: &StoredDocument| match against.is_everything() {
            true => !self.selection.takes(&document.metadata),
            false => against.takes(&document.metadata),
        };
        let is_in_first = |document: &StoredDocument| self.selection.takes(&document.metadata);
        let [mut units, mut pairs] = [(); 2].map(|()| Tally::<2>::new(self.space().part(3)));
        let (mut selections, spelling, mut pair) =
            ([SelectionSize::default(); 2], Projection::plain(self.view), String::new());
        for (side, takes) in [&is_in_first as &dyn Fn(&StoredDocument) -> bool, &is_in_second].into_iter().enumerate() {
            let (size, mut last_document) = (&mut selections[side], None);
            self.scan_where(&self.whole()?, takes, &mut |document, block| {
                size.documents += u64::from(last_document.replace(document) != Some(document));
                for line in block.lines() {
                    let mut previous = None;
                    for unit in line.split(' ') {
                        size.units += 1;
                        units.add(unit, side)?;
                        if let Some(previous) = (!spelling.is_joiner(unit)).then(|| previous.replace(unit)).flatten() {
                            size.pairs += 1;
                            pair.clear();
                            pair.extend([previous, " ", unit]);
                            pairs.add(&pair, side)?;
                        }
                    }
                }
                self.monitor.progress("reading units", size.units, None, "")
            })?;
            if size.units == 0 {
                let (which, view) = (["first", "second"][side], self.view);
                return Err(Error::NotFound(format!(
                    "the {which} selection has no sequences in the view {view}; `semlm info` sums up the metadata"
                )));
            }
        }
        let units = contrasts(units, selections.map(|size| size.units), options.top)?;
        Ok(Comparison { selections, units, pairs: contrasts(pairs, selections.map(|size| size.pairs), options.top)? })
    }
}

fn contrasts(tally: Tally<2>, totals: [u64; 2], top: usize) -> Result<Vec<Contrast>> {
    let (totals, mut sides) = (totals.map(|total| total as f64), [Top::new(top), Top::new(top)]);
    tally.for_each(|phrase, counts| {
        let prior = PRIOR_UNITS * (counts[0] + counts[1]) as f64 / (totals[0] + totals[1]);
        let smoothed = counts.map(|count| count as f64 + prior);
        let [first, second] = [0, 1].map(|side| (smoothed[side] / (totals[side] + PRIOR_UNITS - smoothed[side])).ln());
        let (log_odds, per_million) =
            (first - second, [0, 1].map(|side| 1e6 * counts[side] as f64 / totals[side].max(1.0)));
        let z = log_odds / (1.0 / smoothed[0] + 1.0 / smoothed[1]).sqrt();
        if z.is_finite() && z != 0.0 {
            sides[usize::from(z < 0.0)].offer(z.abs(), || Contrast {
                phrase: phrase.into(),
                z,
                log_odds,
                counts,
                per_million,
            });
        }
    })?;
    let [first, second] = sides.map(Top::finish);
    Ok(first.into_iter().chain(second.into_iter().rev()).collect())
}
