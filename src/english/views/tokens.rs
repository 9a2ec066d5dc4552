//! The `tokens` view: a sequence for each sentence.

use itertools::Itertools;

use super::{Chain, Sequence};
use crate::corpus::document::{Document, Token};
use crate::corpus::layout::Offsets;
use crate::english::tokeniser::{plain_sentences, plain_words, push_plain_words};

/// Each sentence, with spaces between its words. Prose is split by rule even if it has been parsed, so that this view
/// never depends on the parser.
pub(super) fn sentences(document: &Document) -> Vec<Chain> {
    let sentence = |units: String, start: usize| Chain {
        units,
        places: Vec::from_iter(std::iter::once(start as u32..start as u32)),
        ..Chain::default()
    };
    let Document { text, layout, tokens, .. } = document;
    if text.is_empty() {
        let unit = |token: &Token| token.form.replace(|c: char| c.is_ascii_whitespace(), "_");
        let supplied = document.sentences.iter().map(|range| &tokens[range.clone()]);
        let start = |tokens: &[Token]| tokens[0].offsets.as_ref().map_or(0, |offsets| offsets.start);
        return supplied.map(|tokens| sentence(tokens.iter().map(unit).join(" "), start(tokens))).collect();
    }
    let mut offsets = Offsets::default();
    let split = |piece: &str| {
        let start = piece.as_ptr().addr() - text.as_ptr().addr();
        let mut words = String::with_capacity(piece.len() + piece.len() / 8);
        push_plain_words(piece, &mut words);
        sentence(words, offsets.of(layout, text, start..start).start)
    };
    plain_sentences(text).map(split).collect()
}

pub(crate) fn words(text: &str) -> Sequence {
    plain_words(text).map(String::from).collect()
}
