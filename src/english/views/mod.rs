//! Turns an annotated document into the sequences of each view. `docs/views.md` has a worked example.
//!
//! In this code a *frame* is what the manual calls an event: a verb with its PropBank sense, such as `rob.01`.
//! FrameNet's frames come in only later, when a model projects the stored units.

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

/// For each of `views`, the document's chains or sentences, including those that are too short to store. `syntax` is
/// built here if the caller has none. A layer of annotation that the document lacks gives no units.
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

/// The units of one entity, sentence or document. `Units` is either a list, or by default one line with spaces between
/// the units.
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

/// Makes a word fit to be part of a unit: in lower case, of limited length, and with `_` in place of whitespace and of
/// the `(`, `)` and `#` that separate a unit's parts.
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
