//! Ranking the fillers of a gap.

use itertools::Itertools;
use serde::Serialize;
use serde::ser::SerializeMap;

use super::OpenModel;
use super::prefix::PrefixIds;
use crate::models::lexicon::{Anchors, END_ID, START_ID, UNKNOWN_ID};
use crate::models::scoring::{Association, Best, Gap, Ranking, Scorer, Shortlist};
use crate::support::budget::{map_parts, threads_here};
use crate::support::error::{Error, Result};
use crate::support::named::by_name;
use crate::support::sort::{ScratchSpace, StringSorter};
use crate::support::unit::{self, END, GAP, START, UNKNOWN, View, split_units};

/// More fillers than this are ranked by a sort that can spill, and named in batches of this size.
const MAX_HELD_FILLERS: usize = 4096;
/// When only frames are wanted, so many more fillers are kept. That is more than there are connectives, so the first
/// pass nearly always finds enough frames.
const SPARE_FOR_FRAMES: usize = 256;
/// A model may weigh this many gaps in one pass over its tables.
const GAPS_AT_ONCE: usize = 64;
/// What a unit of a query takes: its id, and the copies of that which a mixture makes.
const QUERY_BYTES_PER_UNIT: usize = 16;

/// What makes one filler come before another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rank {
    /// Its probability p. Units that are common everywhere, such as `be.01`, come first.
    #[default]
    Probability,
    /// What the context adds: p · ln(p ÷ p₀), where p₀ is its probability in the same query without the events. In the
    /// view `tokens`, every unit counts as an event.
    Association,
}

impl Rank {
    /// Every way to rank.
    pub const ALL: &[Self] = &[Self::Probability, Self::Association];

    /// Its name in `--rank`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Probability => "probability",
            Self::Association => "association",
        }
    }
}

by_name!(Rank, "ranking");

/// Which fillers to list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictOptions {
    /// How many; 0 lists all. By default, 10.
    pub top: usize,
    /// Lists only events, such as `Arrest` or `arrest.01`, and not connectives, `.` or `</s>`. Probabilities are still
    /// shares of all fillers, so the listed ones sum to less than 1.
    pub frames: bool,
    /// Their order. A query without any event is ranked by probability either way.
    pub rank: Rank,
    /// Lists only the units that start with this, to complete one that is half typed. It is mapped as in a query, so a
    /// model in lower case takes capitals too. Probabilities are still shares of all fillers.
    pub prefix: String,
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self { top: 10, frames: false, rank: Rank::Probability, prefix: String::new() }
    }
}

/// A unit that could fill the gap of a query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The unit as the model names it.
    pub token: String,
    /// Its probability among all fillers, or its score if the model has no probabilities.
    pub weight: f64,
    /// Whether `weight` is a probability.
    pub is_probability: bool,
    /// What it was ranked by under [`Rank::Association`].
    pub association: Option<f64>,
    /// The unit in a few plain words, such as `sentence (done to them)` for `Sentencing#ARG1`.
    pub label: String,
}

impl Serialize for Prediction {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("token", &self.token)?;
        map.serialize_entry(if self.is_probability { "probability" } else { "score" }, &self.weight)?;
        self.association.map_or(Ok(()), |association| map.serialize_entry("association", &association))?;
        map.serialize_entry("label", &self.label)?;
        map.end()
    }
}

/// The text before and after a query's gap.
fn sides(query: &str) -> Result<[&str; 2], String> {
    let mut gaps = split_units(query).filter(|&unit| unit == GAP);
    let Some(gap) = gaps.next() else { return Ok([query, ""]) };
    if gaps.next().is_some() {
        return Err(format!("a query has one gap, but this has several {GAP}"));
    }
    let at = gap.as_ptr().addr() - query.as_ptr().addr();
    Ok([&query[..at], &query[at + GAP.len()..]])
}

impl OpenModel {
    /// The best fillers of each query, on all threads. An error's line is the query's place, from 1.
    pub fn predict_batch(&self, queries: &[impl AsRef<str>], options: &PredictOptions) -> Result<Vec<Vec<Prediction>>> {
        let queries: Vec<&str> = queries.iter().map(AsRef::as_ref).collect();
        let wanted = &self.wanted(options)?;
        if options.rank == Rank::Association {
            let ranked = |(index, query): (usize, &&str)| {
                let best = self.with_association(query, |association, gap| {
                    self.best_fillers(association, &[gap], wanted)?
                        .into_iter()
                        .flatten()
                        .map(|it| self.with_probability(association, it))
                        .collect()
                });
                best.map_err(|error| error.lines_later(index))
            };
            return self.run(true, || queries.iter().enumerate().map(ranked).collect());
        }
        self.run(queries.len() < 2, || {
            self.with_gaps(&queries, |gaps| {
                let predict_part = |part: std::ops::Range<usize>| {
                    gaps[part]
                        .chunks(GAPS_AT_ONCE)
                        .map(|gaps| self.best_fillers(self.scorer(), gaps, wanted))
                        .collect::<Result<Vec<_>>>()
                };
                Ok(map_parts(gaps.len(), 1, predict_part)?.into_iter().flatten().flatten().collect())
            })
        })
    }

    /// Hands `each` the fillers of one query in order, without holding them.
    pub fn for_each_prediction(
        &self,
        query: &str,
        options: &PredictOptions,
        mut each: impl FnMut(Prediction) -> Result<()>,
    ) -> Result<()> {
        let wanted = &self.wanted(options)?;
        if options.rank == Rank::Probability {
            return self.with_gaps(&[query], |gaps| self.ranked_fillers(self.scorer(), gaps[0], wanted, each));
        }
        self.with_association(query, |association, gap| {
            self.ranked_fillers(association, gap, wanted, |filler| each(self.with_probability(association, filler)?))
        })
    }

    fn wanted<'a>(&self, options: &'a PredictOptions) -> Result<Wanted<'a>> {
        let ids = (!options.prefix.is_empty()).then(|| PrefixIds::new(self.vocabulary(), &options.prefix));
        Ok(Wanted { options, ids: ids.transpose()? })
    }

    /// Lets `work` use the association of each filler with the events of a query.
    pub(super) fn with_association<T>(
        &self,
        query: &str,
        work: impl FnOnce(&Association, Gap) -> Result<T>,
    ) -> Result<T> {
        let (estimate, projection) = (self.scorer().gap_probabilities(), self.vocabulary().projection());
        let scorer = estimate.as_deref().map_or_else(|| self.probability_scorer(), Ok)?;
        let bare = split_units(query).filter(|&unit| unit == GAP || projection.is_joiner(unit)).join(" ");
        // A sentiment goes with all dire or happy events alike, which independent evidence would count on top of the rest.
        let is_evidence =
            |unit: &&str| estimate.is_none() || self.view() != View::Arguments || !unit::is_sentiment(unit);
        let query = split_units(query).filter(is_evidence).join(" ");
        self.with_gaps(&[&query, &bare], |gaps| {
            work(&Association::new(scorer, gaps[0], gaps[1], &self.space())?, gaps[0])
        })
    }

    /// Completes a prediction that has its association in place of its weight.
    fn with_probability(&self, association: &Association, ranked: Prediction) -> Result<Prediction> {
        let id = self.vocabulary().ids(&[&ranked.token])?[0].unwrap_or(UNKNOWN_ID);
        let (weight, association) = association.of(id)?;
        Ok(Prediction { weight, is_probability: true, association: Some(association), ..ranked })
    }

    /// Reads queries, and lets `work` use their gaps.
    pub fn with_gaps<T>(&self, queries: &[&str], work: impl FnOnce(&[Gap]) -> Result<T>) -> Result<T> {
        let wrong = |index: usize, cause: String| Error::input("query", index as u64 + 1, cause);
        let misplaced =
            |index| wrong(index, format!("{START} may only begin a query, and {END} only end it, after the gap"));
        let mut halves = Vec::with_capacity(2 * queries.len());
        for (index, query) in queries.iter().enumerate() {
            self.check_line_fits(query, QUERY_BYTES_PER_UNIT).map_err(|error| error.lines_later(index))?;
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

    /// The best fillers of each gap: the heaviest first, and equals in the order of their tokens' bytes.
    fn best_fillers(&self, scorer: &dyn Scorer, gaps: &[Gap], wanted: &Wanted) -> Result<Vec<Vec<Prediction>>> {
        self.monitor().check()?;
        let options = wanted.options;
        let by_sorting = |gap: Gap| {
            let mut fillers = Vec::new();
            self.ranked_fillers(scorer, gap, wanted, |filler| {
                fillers.push(filler);
                Ok(())
            })?;
            Ok(fillers)
        };
        if !(1..=MAX_HELD_FILLERS).contains(&options.top) {
            return gaps.iter().copied().map(by_sorting).collect();
        }
        // One more, for `<unk>`.
        let kept = options.top + 1 + if options.frames { SPARE_FOR_FRAMES } else { 0 };
        // The lists of ties get half of this thread's space, and a list that grows may take twice its length.
        let max_ties = self.space().bytes / threads_here() / gaps.len() / (4 * size_of::<u32>());
        let mut bests: Vec<Best> = gaps.iter().map(|_| Best::new(kept, scorer.nothing(), max_ties)).collect();
        scorer.fill(gaps, &mut |gap, first, weights| {
            bests[gap].sum += wanted.drop_others(first, weights, scorer);
            bests[gap].add(first, weights);
            Ok(())
        })?;
        let lists = bests.into_iter().map(|best| self.list_best(best, options)).collect::<Result<Vec<_>>>()?;
        let complete = |(list, &gap): (Option<Vec<Prediction>>, &Gap)| match list {
            Some(list) => Ok(list),
            // A gap on its own has room for more ties.
            None if gaps.len() > 1 => Ok(self.best_fillers(scorer, &[gap], wanted)?.swap_remove(0)),
            None => by_sorting(gap),
        };
        lists.into_iter().zip(gaps).map(complete).collect()
    }

    /// The fillers to list, or `None` if `best` has not kept enough to tell.
    fn list_best(&self, best: Best, options: &PredictOptions) -> Result<Option<Vec<Prediction>>> {
        let (sum, Shortlist { leading, tied, tied_weight, is_cut }) = (best.sum, best.finish());
        let mut listed = self.named(&leading, options)?;
        if listed.len() < options.top {
            let Some(tied) = tied else { return Ok(None) };
            let first =
                self.vocabulary().first_tokens(&tied, options.top - listed.len(), |token| options.lists(token))?;
            listed.extend(first.into_iter().map(|token| (token, tied_weight)));
        }
        let is_complete = listed.len() >= options.top || !is_cut;
        let best = listed.into_iter().take(options.top).map(|(token, weight)| self.prediction(token, weight, sum));
        is_complete.then(|| best.collect()).transpose()
    }

    /// Hands `each` the fillers in the order of [`best_fillers`](Self::best_fillers), by sorting the whole vocabulary.
    fn ranked_fillers(
        &self,
        scorer: &dyn Scorer,
        gap: Gap,
        wanted: &Wanted,
        mut each: impl FnMut(Prediction) -> Result<()>,
    ) -> Result<()> {
        let (options, space) = (wanted.options, self.space().part(2 * threads_here()));
        let mut ranking = Ranking::new(space.clone(), scorer.nothing());
        scorer.fill(&[gap], &mut |_, first, weights| {
            ranking.sum += wanted.drop_others(first, weights, scorer);
            ranking.add(first, weights)
        })?;
        let (sum, mut left) = (ranking.sum, if options.top == 0 { usize::MAX } else { options.top });
        // Returns whether more are wanted.
        let mut emit = |token: String, weight: f64| {
            if left > 0 {
                left -= 1;
                each(self.prediction(token, weight, sum)?)?;
            }
            Ok(left > 0)
        };
        // The fillers that tie with the last of a batch wait here, since the next batch may have more of them.
        let mut waiting: Option<Tie> = None;
        ranking.for_each_batch(MAX_HELD_FILLERS, |fillers| {
            let last_weight = fillers[fillers.len() - 1].1;
            for (token, weight) in self.named(fillers, options)? {
                if let Some(tie) = waiting.take_if(|tie| tie.weight != weight) {
                    tie.emit(&mut emit)?;
                }
                if waiting.is_some() || weight == last_weight {
                    waiting.get_or_insert_with(|| Tie::new(weight, &space)).tokens.push(&[token.as_bytes()])?;
                } else if !emit(token, weight)? {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        waiting.map_or(Ok(()), |tie| tie.emit(&mut emit))
    }

    /// The tokens and weights of those fillers that are to be listed: the heaviest first, and equals by token.
    fn named(&self, fillers: &[(u32, f64)], options: &PredictOptions) -> Result<Vec<(String, f64)>> {
        let (ids, weights): (Vec<u32>, Vec<f64>) = fillers.iter().copied().unzip();
        let named = self.vocabulary().names(&ids)?.into_iter().zip(weights);
        let mut listed = Vec::from_iter(named.filter(|(token, _)| options.lists(token)));
        listed.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        Ok(listed)
    }

    /// `sum` is that of all fillers' weights.
    fn prediction(&self, token: String, weight: f64, sum: f64) -> Result<Prediction> {
        let (is_probability, label) = (self.has_probabilities(), self.vocabulary().label(&token)?);
        let weight = if is_probability { weight / sum } else { weight };
        Ok(Prediction { token, weight, is_probability, association: None, label })
    }
}

impl PredictOptions {
    fn lists(&self, token: &str) -> bool {
        token != UNKNOWN && (!self.frames || unit::is_frame(token))
    }
}

/// The options, with the ids that their prefix leaves.
struct Wanted<'a> {
    options: &'a PredictOptions,
    ids: Option<PrefixIds>,
}

impl Wanted<'_> {
    /// Takes their weights from the ids that lack the prefix, and returns the sum of those.
    fn drop_others(&self, first: u32, weights: &mut [f64], scorer: &dyn Scorer) -> f64 {
        self.ids.as_ref().map_or(0.0, |ids| ids.drop_others(first, weights, scorer.nothing()))
    }
}

/// Fillers of one weight, which may be most of the vocabulary.
struct Tie {
    weight: f64,
    tokens: StringSorter,
}

impl Tie {
    fn new(weight: f64, space: &ScratchSpace) -> Self {
        Self { weight, tokens: StringSorter::new(space.clone()) }
    }

    fn emit(self, emit: &mut impl FnMut(String, f64) -> Result<bool>) -> Result<()> {
        let weight = self.weight;
        self.tokens.finish()?.for_each(|token| emit(String::from_utf8_lossy(token).into_owned(), weight).map(drop))
    }
}
