//! Continuing a sequence, by sampling or by beam search.

use itertools::Itertools;
use serde::Serialize;

use super::{OpenModel, PredictOptions, Rank};
use crate::models::lexicon::UNKNOWN_ID;
use crate::models::scoring::{Gap, Scorer};
use crate::support::error::{Error, Result};
use crate::support::unit::{END, GAP, split_units};

const MAX_LENGTH: usize = 1000;
/// The most units in all continuations together, or in all beams.
const MAX_UNITS: usize = 10_000;
const MAX_BEAM: usize = 100;

/// How to continue a sequence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GenerateOptions {
    /// The most units to add; 10 by default. A continuation stops sooner where the model ends the sequence.
    pub length: usize,
    /// How many continuations to give; 1 by default.
    pub count: usize,
    /// Searches for the best continuations with a beam of this width. By default each unit is drawn at random.
    pub beam: Option<usize>,
    /// The seed of the draws; 1 by default. The same seed and model give the same continuations.
    pub seed: u64,
    /// What a unit is drawn in proportion to, or what the search maximises. By association, only units that the context
    /// makes likelier are taken, and an event is not repeated.
    pub rank: Rank,
}

impl Default for GenerateOptions {
    fn default() -> Self {
        Self { length: 10, count: 1, beam: None, seed: 1, rank: Rank::Probability }
    }
}

/// One continuation.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Generated {
    /// The new units, as the model names them. `<unk>` is never among them.
    pub units: Vec<String>,
    /// Each of them in plain words.
    pub labels: Vec<String>,
    /// The logarithm to base 10 of their probability after the start.
    pub log10: f64,
    /// Whether the model ended the sequence there. The probability of that is then part of `log10`.
    pub ended: bool,
}

impl Generated {
    fn query(&self, start: &str) -> String {
        [start].into_iter().chain(self.units.iter().map(String::as_str)).join(" ")
    }

    fn with(mut self, token: String, label: String, probability: f64) -> Self {
        (self.log10, self.ended) = (self.log10 + probability.log10(), token == END);
        if !self.ended {
            self.units.push(token);
            self.labels.push(label);
        }
        self
    }
}

impl OpenModel {
    /// Continuations of `start`, which may end in the gap `_`.
    pub fn generate(&self, start: &str, options: &GenerateOptions) -> Result<Vec<Generated>> {
        self.probability_scorer()?;
        let GenerateOptions { length, count, beam, .. } = *options;
        let mut units = split_units(start).collect_vec();
        units.pop_if(|last| *last == GAP);
        let wrong = if !(1..=MAX_LENGTH).contains(&length) {
            format!("--length must be from 1 to {MAX_LENGTH}")
        } else if beam.is_some_and(|beam| !(count.max(1)..=MAX_BEAM).contains(&beam)) {
            format!("--beam must be at least --count, and at most {MAX_BEAM}")
        } else if count == 0 || length.saturating_mul(beam.unwrap_or(count)) > MAX_UNITS {
            format!("--length times --count or --beam must be from 1 to {MAX_UNITS}")
        } else if units.contains(&GAP) || units.contains(&END) {
            format!(
                "a sequence is continued at its end, so it can have no {END} and no {GAP} inside; predict fills a gap"
            )
        } else {
            let (start, mut random) = (units.join(" "), fastrand::Rng::with_seed(options.seed));
            return self.run(true, || match beam {
                Some(width) => self.search(&start, width, options),
                None => (0..count).map(|_| self.sample(&start, options, &mut random)).collect(),
            });
        };
        Err(Error::Usage(wrong))
    }

    fn sample(&self, start: &str, options: &GenerateOptions, random: &mut fastrand::Rng) -> Result<Generated> {
        let mut generated = Generated::default();
        while generated.units.len() < options.length && !generated.ended {
            self.monitor().check()?;
            let query = generated.query(start);
            let drawn = match options.rank {
                Rank::Association => self.with_association(&query, |association, gap| {
                    let drawn = draw(association, gap, &self.event_ids(&query)?, random)?;
                    drawn.map(|(id, _)| Ok((id, association.of(id)?.0))).transpose()
                })?,
                Rank::Probability => self.with_gaps(&[&query], |gaps| draw(self.scorer(), gaps[0], &[], random))?,
            };
            let Some((id, probability)) = drawn else { break };
            let token = self.vocabulary().names(&[id])?.swap_remove(0);
            let label = self.vocabulary().label(&token)?;
            generated = generated.with(token, label, probability);
        }
        Ok(generated)
    }

    fn search(&self, start: &str, width: usize, options: &GenerateOptions) -> Result<Vec<Generated>> {
        let (projection, mut beams) = (self.vocabulary().projection(), vec![(0.0, Generated::default())]);
        for step in 0..options.length {
            let (open, mut next): (Vec<_>, Vec<_>) =
                beams.into_iter().partition(|(_, beam)| beam.units.len() == step && !beam.ended);
            let queries = open.iter().map(|(_, beam)| beam.query(start)).collect_vec();
            let spare = if options.rank == Rank::Association { step + split_units(start).count() } else { 1 };
            let lists = self.predict_batch(
                &queries,
                &PredictOptions { top: width + spare, rank: options.rank, ..PredictOptions::default() },
            )?;
            for ((score, beam), query, mut fillers) in itertools::izip!(open, &queries, lists) {
                if options.rank == Rank::Association {
                    let events = split_units(query).filter(|unit| !projection.is_joiner(unit));
                    let events = events.filter_map(|unit| projection.apply(unit)).collect_vec();
                    fillers.retain(|filler| {
                        filler.association >= Some(0.0) && !events.contains(&filler.token.as_str().into())
                    });
                }
                // The end is often the likeliest single unit, but nothing at all is no continuation.
                fillers.retain(|filler| step > 0 || filler.token != END);
                if fillers.is_empty() {
                    next.push((score, beam.clone()));
                }
                next.extend(fillers.into_iter().take(width).map(|filler| {
                    let gain =
                        filler.association.filter(|&association| association > 0.0).unwrap_or(filler.weight).ln();
                    (score + gain, beam.clone().with(filler.token, filler.label, filler.weight))
                }));
            }
            // Compared by their means, a continuation is not better for having ended early.
            let mean =
                |(score, beam): &(f64, Generated)| score / (beam.units.len() + usize::from(beam.ended)).max(1) as f64;
            next.sort_by(|a, b| mean(b).total_cmp(&mean(a)).then_with(|| a.1.units.cmp(&b.1.units)));
            next.truncate(width);
            beams = next;
        }
        Ok(beams.into_iter().take(options.count).map(|(_, beam)| beam).collect())
    }
}

/// Draws an id other than `<unk>` and `except` in proportion to its weight, in one pass. Returns it with its share of
/// all positive weights, or `None` if there is nothing to draw.
fn draw(scorer: &dyn Scorer, gap: Gap, except: &[u32], random: &mut fastrand::Rng) -> Result<Option<(u32, f64)>> {
    let (mut drawn, mut sum, mut eligible) = (None, 0.0, 0.0);
    scorer.fill(&[gap], &mut |_, first, weights| {
        for (id, &weight) in (first..).zip(weights.iter()).filter(|&(_, &weight)| weight > 0.0) {
            sum += weight;
            if id != UNKNOWN_ID && !except.contains(&id) {
                eligible += weight;
                if random.f64() * eligible < weight {
                    drawn = Some((id, weight));
                }
            }
        }
        Ok(())
    })?;
    Ok(drawn.map(|(id, weight)| (id, weight / sum)))
}
