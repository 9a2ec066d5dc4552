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

/// For each view, the document's chains or sentences, however short. `syntax` is built unless the caller has
/// it, and a layer that the document lacks gives no units.
pub(crate) fn chains(document: &Document, syntax: Option<&Syntax>, views: &[View]) -> Vec<Vec<Chain>> {
    let built = LazyCell::new(|| Syntax::new(document));
    let syntax = || syntax.unwrap_or_else(|| &built);
    let chains = LazyCell::new(|| Chains::new(document, syntax(), &[]));
    let entities = LazyCell::new(|| distinct_chains(document.entities.as_deref().unwrap_or_default()));
    let of_view = |view: &View| match view {
        View::Fc => vec![Chain { units: chains.frame_chain(), frames: chains.frames.len() }.joined()],
        View::Ec => entities.iter().map(|mentions| chains.entity_chain(mentions).joined()).collect(),
        View::Events => {
            entities.iter().map(|mentions| events::chain(document, syntax(), mentions, &[]).joined()).collect()
        }
        View::Tokens => tokens::sentences(document).into_iter().map(|units| Chain { units, frames: 0 }).collect(),
    };
    views.iter().map(of_view).collect()
}

/// The units of one entity, sentence or document: as a list, or by default as a line with spaces between them.
#[derive(Default)]
pub(crate) struct Chain<Units = String> {
    pub units: Units,
    /// How many different frames or verbs they come from.
    pub frames: usize,
}

impl Chain<Sequence> {
    fn joined(self) -> Chain {
        Chain { units: self.units.join(" "), frames: self.frames }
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
