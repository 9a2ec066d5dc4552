//! The evidence for a model's answers: how often each occurs in the query's context, with examples.

use std::borrow::Cow;

use itertools::Itertools;
use serde::Serialize;

use super::hits::{Hit, Hits};
use super::matcher::Matcher;
use super::pattern::{Element, MAX_ELEMENTS, Pattern};
use super::search::Search;
use super::term::Term;
use crate::models::projection::Projection;
use crate::support::error::{Error, Result};
use crate::support::unit::{END, GAP, START, split_units};

const EXAMPLES: usize = 2;
const MAX_ANSWERS: usize = 100;
/// The most units between an answer and the event that it is near.
const NEAR: usize = 5;

/// What the corpus has for one answer to a query.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// How often the whole query occurs with this answer in its gap, as the model reads the corpus.
    pub count: u64,
    /// If that is never: how often the answer occurs near the query's nearest event, on the gap's side of it and with
    /// at most five units between. A model that generalises gives many answers that it has never seen in place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearby: Option<u64>,
    /// Up to two of those occurrences.
    pub examples: Vec<Hit>,
}

impl Search {
    /// `answers` are tokens of a model with this projection.
    pub fn why(&self, projection: &Projection, query: &str, answers: &[&str]) -> Result<Vec<Why>> {
        let mut units = split_units(query).filter_map(|unit| projection.apply(unit)).map(Cow::into_owned).collect_vec();
        if !units.iter().any(|unit| unit == GAP) {
            units.push(GAP.into());
        }
        let anchors = [units.first().is_some_and(|unit| unit == START), units.last().is_some_and(|unit| unit == END)];
        units.retain(|unit| unit != START && unit != END);
        if units.len() > MAX_ELEMENTS || answers.len() > MAX_ANSWERS {
            return Err(Error::Usage(format!(
                "--why takes a query of up to {MAX_ELEMENTS} units, and a --top from 1 to {MAX_ANSWERS}"
            )));
        }
        let (left, right) = units.split_at(units.iter().position(|unit| unit == GAP).unwrap_or(0));
        // Where the model reads each unit as it is, an index can look up the whole phrase.
        let projection_in_use = Some(projection).filter(|projection| !projection.changes_nothing());
        let one = |token: &str| {
            Element::Choice(vec![if projection_in_use.is_some() {
                Term::Token(token.into())
            } else {
                Term::Exact(token.into())
            }])
        };
        let is_event = |unit: &&String| projection.is_event(unit);
        let explain = |&answer: &&str| {
            let filled = left
                .iter()
                .map(String::as_str)
                .chain((answer != END).then_some(answer))
                .chain(right[1..].iter().map(String::as_str));
            let anchors = [anchors[0], anchors[1] || answer == END];
            let (count, examples) = self.occurrences(&Pattern {
                elements: filled.map(one).collect(),
                anchors,
                projection: projection_in_use,
            })?;
            let ends = left
                .iter()
                .rfind(is_event)
                .map(|event| [event, answer])
                .or_else(|| Some([answer, right[1..].iter().find(is_event)?]));
            let Some([first, last]) = ends.filter(|_| count == 0 && answer != END) else {
                return Ok(Why { count, nearby: None, examples });
            };
            let elements = vec![one(first), Element::Stretch(NEAR), one(last)];
            let (nearby, examples) =
                self.occurrences(&Pattern { elements, anchors: [false; 2], projection: projection_in_use })?;
            Ok(Why { count, nearby: Some(nearby), examples })
        };
        answers.iter().map(explain).collect()
    }

    /// How often the pattern occurs, and the first hits. They are from different documents where that is possible.
    fn occurrences(&self, pattern: &Pattern) -> Result<(u64, Vec<Hit>)> {
        let (mut matcher, mut hits) = (Matcher::new(pattern), Hits::new(&self.db, self.view));
        let (mut count, mut examples) = (0, Vec::<(u64, Hit)>::new());
        if !pattern.elements.is_empty() {
            self.for_each_candidate(pattern, &mut |document, block| {
                matcher.for_each(block, |found| {
                    count += 1;
                    if examples.len() == EXAMPLES
                        && examples.iter().all(|&(first, _)| first == examples[0].0 && first != document)
                    {
                        examples.pop();
                    }
                    if examples.len() < EXAMPLES {
                        examples.push((document, hits.of(document, found)?));
                    }
                    Ok(())
                })
            })?;
        }
        Ok((count, examples.into_iter().map(|(_, hit)| hit).collect()))
    }
}
