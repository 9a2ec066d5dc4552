//! Connectives as units, each with the two stretches of text that it links.

use std::ops::Range;

use itertools::Itertools;

use super::frames::Frame;
use super::{Unit, unit_word};
use crate::corpus::document::{Connective, Document};
use crate::english::connectives;
use crate::english::syntax::Syntax;
use crate::support::unit;

pub(crate) struct Link {
    pub unit: String,
    /// The position of its first token.
    pub position: usize,
    /// How many tokens it has there. The *then* of *if … then* is not counted.
    length: usize,
    /// The frames that each argument holds, as ranges of indices.
    arguments: [Vec<Range<usize>>; 2],
}

impl Link {
    /// Whether each argument holds one of these frames, which are in ascending order.
    pub fn joins(&self, frames: &[usize]) -> bool {
        let holds = |range: &Range<usize>| {
            frames.get(frames.partition_point(|&frame| frame < range.start)).is_some_and(|frame| range.contains(frame))
        };
        self.arguments.iter().all(|ranges| ranges.iter().any(holds))
    }

    /// Whether one of two frames is in each argument.
    pub fn separates(&self, first: usize, second: usize) -> bool {
        let holds = |side: usize, frame| self.arguments[side].iter().any(|range| range.contains(&frame));
        (holds(0, first) && holds(1, second)) || (holds(1, first) && holds(0, second))
    }

    /// How many frames its arguments hold.
    pub fn width(&self) -> usize {
        self.arguments.iter().flatten().map(Range::len).sum()
    }

    pub(super) fn to_unit(&self) -> Unit {
        Unit { text: self.unit.clone(), tokens: self.position..=self.position + self.length - 1 }
    }

    /// The frames of its second argument, which is the clause that the connective belongs to.
    pub fn own_frames(&self) -> impl Iterator<Item = usize> {
        self.arguments[1].iter().cloned().flatten()
    }
}

/// The connectives that have a frame in each argument, in text order. One inside a compound frame, like the *and* of
/// *ate and drank*, is left out.
pub(crate) fn links(document: &Document, syntax: &Syntax, frames: &[Frame]) -> Vec<Link> {
    let within = |span: &Range<usize>| {
        frames.partition_point(|frame| *frame.tokens.end() < span.start)
            ..frames.partition_point(|f| f.start() < span.end)
    };
    let link = |connective: &Connective| {
        let position = *connective.tokens.first()?;
        let spans = connective
            .arguments
            .clone()
            .unwrap_or_else(|| connectives::arguments(document, syntax, &connective.tokens));
        let arguments = spans.map(|spans| {
            spans.iter().filter(|span| !span.is_empty()).map(within).filter(|frames| !frames.is_empty()).collect_vec()
        });
        let is_free = within(&(position..position + 1)).is_empty();
        let unit = connective_unit(document, &connective.tokens);
        (is_free && unit::is_connective(&unit) && arguments.iter().all(|frames| !frames.is_empty())).then_some(Link {
            unit,
            position,
            length: connective.tokens.iter().zip(position..).take_while(|&(&token, next)| token == next).count(),
            arguments,
        })
    };
    document.connectives.iter().flatten().filter_map(link).collect()
}

/// The unit of the connective with these tokens.
pub(crate) fn connective_unit(document: &Document, tokens: &[usize]) -> String {
    let word = |&token: &usize| match document.tokens[token].form.as_str() {
        "&" => "and".into(),
        form => unit_word(form).replace(|c: char| !c.is_alphanumeric(), ""),
    };
    tokens.iter().map(word).filter(|word| !word.is_empty()).join("_")
}
