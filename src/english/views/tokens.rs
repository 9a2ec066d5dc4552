//! The `tokens` view: a sequence for each sentence.

use itertools::Itertools;

use super::Sequence;
use crate::corpus::document::{Document, Token};
use crate::english::tokeniser::{plain_words, sentence_starts};

/// Each sentence, with spaces between its words. Prose is split by rule even if it has been parsed, so that this view
/// never depends on the parser.
pub(super) fn sentences(document: &Document) -> Vec<String> {
    if document.text.is_empty() {
        let unit = |token: &Token| token.form.replace(|c: char| c.is_ascii_whitespace(), "_");
        return document
            .sentences
            .iter()
            .map(|range| document.tokens[range.clone()].iter().map(unit).join(" "))
            .collect();
    }
    let sentences = document.text.lines().flat_map(|line| {
        let bounds = [0].into_iter().chain(sentence_starts(line)).chain([line.len()]);
        bounds.tuple_windows().map(|(start, end)| plain_words(&line[start..end]).collect_vec().join(" "))
    });
    sentences.collect()
}

pub(crate) fn words(text: &str) -> Sequence {
    plain_words(text).map(String::from).collect()
}
