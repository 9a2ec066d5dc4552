//! Turns an annotated document into the sequences of each view. `docs/views.md` has a worked example.
//!
//! In this code a *frame* is what the manual calls an event: a verb with its PropBank sense, such as `rob.01`.
//! FrameNet's frames come in only later, when a model projects the stored units.

mod arguments;
mod chains;
mod events;
mod frames;
mod links;
mod participants;
mod plain;
mod query;
mod roles;
mod sentiment;
mod tokens;

use std::cell::LazyCell;
use std::ops::{Range, RangeInclusive};

use itertools::Itertools;

use crate::corpus::distinct_chains;
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::Syntax;
use crate::support::view::{StyledView, UnitStyle, View};
pub(crate) use chains::Chains;
pub(crate) use events::event;
pub(crate) use frames::{Frame, frames};
pub(crate) use links::connective_unit;
pub(crate) use participants::Participant;
#[cfg(feature = "serve")]
pub(crate) use query::query_protagonist;
pub(crate) use query::{Gapped, query_units};
pub(crate) use tokens::words;

pub(crate) type Sequence = Vec<String>;

/// For each of `views`, the document's chains or sentences, including those that are too short to store. `syntax` is
/// built here if the caller has none. A layer of annotation that the document lacks gives no units.
pub(crate) fn chains(
    document: &Document,
    syntax: Option<&Syntax>,
    views: &[impl Into<StyledView> + Copy],
) -> Vec<Vec<Chain>> {
    let built = LazyCell::new(|| Syntax::new(document));
    let syntax = || syntax.unwrap_or_else(|| &built);
    let by_style = [UnitStyle::Paper, UnitStyle::Plain]
        .map(|style| LazyCell::new(move || Chains::styled(document, syntax(), &[], style)));
    let entities = LazyCell::new(|| distinct_chains(document.entities.as_deref().unwrap_or_default()));
    let of_entities = |style, chain: &dyn Fn(&[Mention]) -> Units| {
        let lone = if style == UnitStyle::Plain { plain::lone_mentions(syntax(), &entities) } else { Vec::new() };
        let lone = lone.into_iter().map(|mention| chain(&[mention])).filter(|units| units.frames > 1);
        let linked = entities.iter().map(|mentions| chain(mentions).joined(document));
        linked.chain(lone.map(|units| Chain { is_lone: true, ..units.joined(document) })).collect()
    };
    let of_view = |StyledView { view, style }| match view {
        View::Fc => vec![by_style[style as usize].frame_chain().joined(document)],
        View::Ec => of_entities(style, &|mentions| by_style[style as usize].entity_chain(mentions)),
        View::Events => of_entities(style, &|mentions| events::chain(document, syntax(), mentions, &[], style)),
        View::Participants => {
            of_entities(UnitStyle::Plain, &|mentions| participants::chain(document, syntax(), mentions, &[]))
        }
        View::Tokens => tokens::sentences(document),
        View::Arguments => {
            vec![arguments::chain(document, syntax(), &by_style[UnitStyle::Plain as usize]).joined(document)]
        }
    };
    views.iter().map(|&view| of_view(view.into())).collect()
}

/// The sequence of one entity, sentence or document.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Chain {
    /// With spaces between them.
    pub units: String,
    /// For each unit, the characters of the original text that gave it. A sentence of `tokens` has only one, where it
    /// starts.
    pub places: Vec<Range<u32>>,
    /// How many different frames or verbs the units come from. In `participants`, each unit counts.
    pub frames: usize,
    /// Whether its entity is mentioned only once, and so is not among the document's coreference chains.
    pub is_lone: bool,
}

/// A unit, and the tokens that gave it.
#[derive(PartialEq)]
struct Unit {
    text: String,
    tokens: RangeInclusive<usize>,
}

impl Unit {
    fn at(token: usize, text: impl Into<String>) -> Self {
        Self { text: text.into(), tokens: token..=token }
    }
}

/// A [`Chain`] while it is being made.
struct Units {
    list: Vec<Unit>,
    frames: usize,
}

impl Units {
    fn joined(self, document: &Document) -> Chain {
        let place = |unit: &Unit| {
            let [first, last] = [unit.tokens.start(), unit.tokens.end()].map(|&at| document.tokens[at].offsets.clone());
            first.zip(last).map_or(0..0, |(first, last)| first.start as u32..last.end as u32)
        };
        let (units, places) =
            (self.list.iter().map(|unit| &unit.text).join(" "), self.list.iter().map(place).collect());
        Chain { units, places, frames: self.frames, is_lone: false }
    }

    fn texts(self) -> Sequence {
        self.list.into_iter().map(|unit| unit.text).collect()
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
