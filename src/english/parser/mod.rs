//! Gives a document its sentences, tokens, tags, lemmas, names and trees, with the built-in parser or with spaCy.

mod builtin;
mod evaluation;
mod spacy;

use std::path::PathBuf;

use crate::corpus::document::{Document, Token};
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::named::by_name;
pub(crate) use evaluation::evaluate;

/// What splits English into sentences and words, and gives them their tags, lemmas and trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParserKind {
    /// The parser that is part of this library. It needs nothing installed.
    Builtin,
    /// spaCy's `en_core_web_sm`, in Python processes whose memory is outside the budget.
    Spacy,
}

impl ParserKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Builtin, Self::Spacy];

    /// Its name in `--parser`, and in a store's record of each document that it read.
    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Spacy => "spacy",
        }
    }
}

by_name!(ParserKind, "parser");

/// What the user has said about the parser.
#[derive(Clone, Debug, Default)]
pub(crate) struct ParserChoice {
    pub kind: Option<ParserKind>,
    /// The interpreter that has spaCy, unless `SEMLM_PYTHON` names one.
    pub python: Option<PathBuf>,
}

impl ParserChoice {
    /// The parser that was named. If none was, naming a Python asks for spaCy.
    pub(super) fn open(&self, monitor: &Monitor) -> Box<dyn Parser> {
        let variable = std::env::var_os("SEMLM_PYTHON").filter(|value| !value.is_empty());
        match (self.kind, variable.map(PathBuf::from).or_else(|| self.python.clone())) {
            (Some(ParserKind::Builtin), _) | (None, None) => Box::new(builtin::Builtin { monitor: monitor.clone() }),
            (_, python) => Box::new(spacy::Spacy::new(python, monitor.clone())),
        }
    }
}

pub(crate) trait Parser: Send + Sync {
    fn kind(&self) -> ParserKind;

    /// Whether long prose is handed to it in sections, and not whole.
    fn reads_sections(&self) -> bool;

    /// Fills in the document's tokens and sentences from its text.
    fn parse_prose(&self, document: &mut Document) -> Result<()>;

    /// An analysis of each of the document's tokens, within the document's own sentences.
    fn parse_tokens(&self, document: &Document) -> Result<Vec<Token>>;
}

/// Parses the document's prose, or fills in what its tokens lack.
pub(super) fn parse(parser: &dyn Parser, document: &mut Document) -> Result<()> {
    if document.tokens.is_empty() {
        parser.parse_prose(document)?;
    } else {
        let has_trees = document.tokens.iter().all(|token| !token.deprel.is_empty());
        for (found, token) in parser.parse_tokens(document)?.into_iter().zip(&mut document.tokens) {
            if !has_trees {
                (token.head, token.deprel) = (found.head, found.deprel);
            }
            let Token { lemma, upos, xpos, feats, ner, .. } = token;
            let columns =
                [(lemma, found.lemma), (upos, found.upos), (xpos, found.xpos), (feats, found.feats), (ner, found.ner)];
            for (column, found) in columns.into_iter().filter(|(column, _)| column.is_empty()) {
                *column = found;
            }
        }
    }
    document.parsed = true;
    document.annotator = Some(parser.kind().name().into());
    Ok(())
}
