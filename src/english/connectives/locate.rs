//! Finds the connective of a discourse relation whose input says that it has one, but not where.
//!
//! A *unit* here is DISRPT's word for one of the relation's two arguments.

use std::ops::Range;

use super::lexicon::{Class, candidates};
use super::{Attachment, WEIGHTS, features};
use crate::Result;
use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Syntax};
use crate::support::learn::Features;

/// How many tokens before a unit its connective may start. Some inputs leave the connective out of the unit.
const LEAD: usize = 4;
/// How many tokens at the start of a unit are searched.
const REACH: usize = 64;

/// The tokens of the likeliest connective between two units, or none if there is no candidate. Each unit is a list of
/// ascending spans. It works without trees, but is more accurate with them, and more so if the document's connectives
/// are marked.
pub(crate) fn locate(document: &Document, syntax: &Syntax, units: &[Vec<Range<usize>>; 2]) -> Result<Vec<usize>> {
    let mut units = units.each_ref();
    units.sort_by_key(|unit| unit.first().map(|span| span.start));
    let holds = |side: usize, token: usize| units[side].iter().any(|span| span.contains(&token));
    let supplied = document.connectives.as_deref().unwrap_or_default();
    let (mut best, mut features) = ((f32::MIN, Vec::new()), Features::default());
    for side in [1, 0] {
        let (Some(first), Some(last)) = (units[side].first(), units[side].last()) else { continue };
        let lead = (first.start.saturating_sub(LEAD)..first.start).rev().take_while(|&token| !holds(1 - side, token));
        let window = lead.last().unwrap_or(first.start)..last.end.min(first.start + REACH);
        let mut offer = |tokens: Vec<usize>, phrase: Range<usize>, likelihood: f32| {
            let before = &syntax.words()[first.start.min(phrase.start)..phrase.start];
            let opens = before.iter().all(|word| word.pos == Pos::Punct);
            let Attachment { host, governor, .. } = Attachment::of(syntax, phrase);
            let link = match governor {
                _ if !document.parsed || !holds(side, host) => 0.0,
                Some(governor) if holds(1 - side, governor) => 6.0,
                Some(governor) if holds(side, governor) => 0.0,
                _ => [0.0, 4.0][side],
            };
            let score =
                likelihood + link + f32::from(opens) * [1.5, 3.0][side] + side as f32 - before.len() as f32 / 16.0;
            if score > best.0 {
                best = (score, tokens);
            }
        };
        let from = supplied.partition_point(|connective| connective.tokens.first() < Some(&window.start));
        for connective in supplied[from..].iter().take_while(|connective| connective.tokens.first() < Some(&window.end))
        {
            let Some(run) = connective.tokens.chunk_by(|a, b| a + 1 == *b).next() else { continue };
            offer(connective.tokens.clone(), run[0]..run[0] + run.len(), 12.0);
        }
        for candidate in candidates(syntax, window) {
            let likelihood = match candidate.phrase.class {
                Class::Opener => continue,
                _ if document.parsed => {
                    features::describe(document, syntax, &candidate, &mut features);
                    WEIGHTS.get()?.score(&features).clamp(-4.0, 2.0)
                }
                Class::Preposition => -3.0,
                Class::Coordinator | Class::Adverb => -1.0,
                Class::Subordinator | Class::Adverbial => 0.0,
            };
            offer(candidate.span.clone().collect(), candidate.span, likelihood);
        }
    }
    Ok(best.1)
}
