//! The sequences of an annotated document, in each view.

mod chains;
mod events;
mod frames;
mod links;
mod query;
mod roles;
mod tokens;

use std::cell::LazyCell;

use crate::corpus::distinct_chains;
use crate::corpus::document::Document;
use crate::english::syntax::Syntax;
use crate::support::unit::View;
pub(crate) use chains::Chains;
pub(crate) use events::event;
pub(crate) use frames::{Frame, frames};
pub(crate) use links::connective_unit;
pub(crate) use query::{Gapped, query_units};
pub(crate) use tokens::words;

pub(crate) type Sequence = Vec<String>;

/// A document reduced to what is stored of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Extracted {
    pub name: String,
    /// In the order in which the views were asked for. No sequence is empty.
    pub views: Vec<(View, Vec<Sequence>)>,
    /// As [`Document::annotator`].
    pub annotator: Option<String>,
}

/// The sequences of several views, which share their work, and `syntax` if the caller has built it. A layer
/// that the document lacks gives no units.
pub(crate) fn extract(document: &Document, syntax: Option<&Syntax>, views: &[View]) -> Extracted {
    let built = LazyCell::new(|| Syntax::new(document));
    let syntax = || syntax.unwrap_or_else(|| &built);
    let chains = LazyCell::new(|| Chains::new(document, syntax(), &[]));
    let entities = LazyCell::new(|| distinct_chains(document.entities.as_deref().unwrap_or_default()));
    let entities = || entities.iter();
    let extract = |view| match view {
        View::Fc => Some(chains.frame_chain()).into_iter().filter(|chain| !chain.is_empty()).collect(),
        View::Ec => entities().map(|mentions| chains.entity_chain(mentions)).filter_map(Chain::if_long).collect(),
        View::Events => entities()
            .map(|mentions| events::chain(document, syntax(), mentions, &[]))
            .filter_map(Chain::if_long)
            .collect(),
        View::Tokens => tokens::sentences(document),
    };
    Extracted {
        name: document.name.clone(),
        views: views.iter().map(|&view| (view, extract(view))).collect(),
        annotator: document.annotator.clone(),
    }
}

/// The units of one entity.
struct Chain {
    units: Sequence,
    /// How many different frames or verbs they come from.
    frames: usize,
}

impl Chain {
    fn if_long(self) -> Option<Sequence> {
        (self.frames > 1).then_some(self.units)
    }
}

/// A word as part of a unit: in lower case, and without the characters that give units their structure.
fn unit_word(word: &str) -> String {
    const LONGEST: usize = 64;
    let plain = |c: char| if c.is_whitespace() || matches!(c, '(' | ')' | '#') { '_' } else { c };
    word.chars().take(LONGEST).flat_map(char::to_lowercase).map(plain).collect()
}

/// The token's lemma, or its form if it has none, as part of a unit.
fn lemma_word(document: &Document, position: usize) -> String {
    let token = &document.tokens[position];
    unit_word(if token.lemma.is_empty() { &token.form } else { &token.lemma })
}
