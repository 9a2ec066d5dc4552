//! Ranking the fillers of a gap.

use serde::Serialize;
use serde::ser::SerializeMap;

use super::Model;
use crate::models::lexicon::{Anchors, END_ID, START_ID, UNKNOWN_ID};
use crate::models::scoring::{Best, Gap, Ranking};
use crate::support::budget::map_parts;
use crate::support::error::{Error, Result};
use crate::support::unit::{self, END, GAP, START};

/// More fillers than this are ranked by a sort that can spill, and named in batches of this size.
const MAX_HELD_FILLERS: usize = 4096;
/// More than there are connectives, so that the frames wanted are nearly always among the fillers first kept.
const SPARE_FOR_FRAMES: usize = 256;
/// A model may weigh this many gaps in one pass over its tables.
const GAPS_AT_ONCE: usize = 64;

/// Which fillers to list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictOptions {
    /// How many; 0 lists all. By default, 10.
    pub top: usize,
    /// Lists frames alone, without connectives, `.` and `</s>`. Probabilities stay those among all fillers.
    pub frames: bool,
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self { top: 10, frames: false }
    }
}

/// A filler of a gap.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The unit as the model names it.
    pub token: String,
    /// Its probability among all fillers, or its score if the model has no probabilities.
    pub weight: f64,
    /// Whether `weight` is a probability.
    pub is_probability: bool,
}

impl Serialize for Prediction {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("token", &self.token)?;
        map.serialize_entry(if self.is_probability { "probability" } else { "score" }, &self.weight)?;
        map.end()
    }
}

/// The text before and after a query's gap.
fn sides(query: &str) -> Result<[&str; 2], String> {
    let mut gaps = query.split_ascii_whitespace().filter(|&unit| unit == GAP);
    let Some(gap) = gaps.next() else { return Ok([query, ""]) };
    if gaps.next().is_some() {
        return Err(format!("a query has one gap, but this has several {GAP}"));
    }
    let at = gap.as_ptr().addr() - query.as_ptr().addr();
    Ok([&query[..at], &query[at + GAP.len()..]])
}

impl Model {
    /// The likeliest fillers of the `_` in a query, or else of the place after it, using both sides.
    ///
    /// A query is a fragment: write `<s>` or `</s>` to anchor it. `<unk>` takes its share of the probability, but is
    /// not listed.
    pub fn predict(&self, query: &str, options: &PredictOptions) -> Result<Vec<Prediction>> {
        Ok(self.predict_batch(&[query], options)?.swap_remove(0))
    }

    /// [`predict`](Self::predict) for each query, on all threads. An error's line is the query's place, from 1.
    pub fn predict_batch(&self, queries: &[impl AsRef<str>], options: &PredictOptions) -> Result<Vec<Vec<Prediction>>> {
        let queries: Vec<&str> = queries.iter().map(AsRef::as_ref).collect();
        self.run(queries.len() < 2, || {
            self.with_gaps(&queries, |gaps| {
                let predict_part = |part: std::ops::Range<usize>| {
                    gaps[part]
                        .chunks(GAPS_AT_ONCE)
                        .map(|gaps| self.best_fillers(gaps, options))
                        .collect::<Result<Vec<_>>>()
                };
                Ok(map_parts(gaps.len(), 1, predict_part)?.into_iter().flatten().flatten().collect())
            })
        })
    }

    /// [`predict`](Self::predict) without holding the fillers, for listing a vocabulary larger than the budget.
    pub fn for_each_prediction(
        &self,
        query: &str,
        options: &PredictOptions,
        each: impl FnMut(Prediction) -> Result<()>,
    ) -> Result<()> {
        self.with_gaps(&[query], |gaps| self.ranked_fillers(gaps[0], options, each))
    }

    pub(super) fn with_gaps<T>(&self, queries: &[&str], work: impl FnOnce(&[Gap]) -> Result<T>) -> Result<T> {
        let wrong = |index: usize, cause: String| Error::input("query", index as u64 + 1, cause);
        let misplaced =
            |index| wrong(index, format!("{START} may only begin a query, and {END} only end it, after the gap"));
        let mut halves = Vec::with_capacity(2 * queries.len());
        for (index, query) in queries.iter().enumerate() {
            halves.extend(sides(query).map_err(|cause| wrong(index, cause))?);
        }
        let halves = self.encode(&halves, Anchors::NONE).map_err(|error| match error {
            Error::Input { place, .. } => misplaced((place.line.unwrap_or(1) as usize - 1) / 2),
            other => other,
        })?;
        let gap = |index: usize| {
            let [left, right] = [0, 1].map(|side| &halves.ids[halves.range(2 * index + side)]);
            let is_misplaced = left.last() == Some(&END_ID) || right.first() == Some(&START_ID);
            if is_misplaced { Err(misplaced(index)) } else { Ok(Gap { left, right }) }
        };
        work(&(0..queries.len()).map(gap).collect::<Result<Vec<_>>>()?)
    }

    fn best_fillers(&self, gaps: &[Gap], options: &PredictOptions) -> Result<Vec<Vec<Prediction>>> {
        self.monitor().check()?;
        let sorted = |gap: Gap| {
            let mut fillers = Vec::new();
            self.ranked_fillers(gap, options, |filler| {
                fillers.push(filler);
                Ok(())
            })?;
            Ok(fillers)
        };
        if !(1..=MAX_HELD_FILLERS).contains(&options.top) {
            return gaps.iter().copied().map(sorted).collect();
        }
        // One more, for `<unk>`.
        let (scorer, kept) = (self.scorer(), options.top + 1 + if options.frames { SPARE_FOR_FRAMES } else { 0 });
        let mut bests: Vec<Best> = gaps.iter().map(|_| Best::new(kept, scorer.nothing())).collect();
        scorer.fill(gaps, &mut |gap, first, weights| {
            bests[gap].add(first, weights);
            Ok(())
        })?;
        let name = |(best, &gap): (Best, &Gap)| {
            let (sum, fillers) = (best.sum, best.into_sorted());
            let listed: Vec<_> = self.named(&fillers, sum, options)?.take(options.top).collect();
            if listed.len() < options.top && fillers.len() == kept { sorted(gap) } else { Ok(listed) }
        };
        bests.into_iter().zip(gaps).map(name).collect()
    }

    fn ranked_fillers(
        &self,
        gap: Gap,
        options: &PredictOptions,
        mut each: impl FnMut(Prediction) -> Result<()>,
    ) -> Result<()> {
        let scorer = self.scorer();
        let mut ranking = Ranking::new(self.room().part(crate::support::budget::threads_here()), scorer.nothing());
        scorer.fill(&[gap], &mut |_, first, weights| ranking.add(first, weights))?;
        let (sum, mut left) = (ranking.sum, if options.top == 0 { usize::MAX } else { options.top });
        ranking.for_each_batch(MAX_HELD_FILLERS, |fillers| {
            for filler in self.named(fillers, sum, options)?.take(left) {
                left -= 1;
                each(filler)?;
            }
            Ok(left > 0)
        })
    }

    /// Those of the fillers that are to be listed. `sum` is of all weights.
    fn named(
        &self,
        fillers: &[(u32, f64)],
        sum: f64,
        options: &PredictOptions,
    ) -> Result<impl Iterator<Item = Prediction>> {
        let (ids, weights): (Vec<u32>, Vec<f64>) = fillers.iter().copied().filter(|&(id, _)| id != UNKNOWN_ID).unzip();
        let (is_probability, frames) = (self.has_probabilities(), options.frames);
        let total = if is_probability { sum } else { 1.0 };
        let fillers = self.vocabulary().names(&ids)?.into_iter().zip(weights);
        let listed = fillers.filter(move |(token, _)| !frames || unit::is_frame(token));
        Ok(listed.map(move |(token, weight)| Prediction { token, weight: weight / total, is_probability }))
    }
}
