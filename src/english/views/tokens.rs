//! The `tokens` view: a sequence for each sentence.

use unicode_segmentation::UnicodeSegmentation;

use super::Sequence;
use crate::corpus::document::{Document, Token};

/// Prose is split at Unicode's boundaries even after it is parsed, so that the view never depends on the parser.
pub(super) fn sentences(document: &Document) -> Vec<Sequence> {
    if document.text.is_empty() {
        let unit = |token: &Token| token.form.replace(|c: char| c.is_ascii_whitespace(), "_");
        return document
            .sentences
            .iter()
            .map(|range| document.tokens[range.clone()].iter().map(unit).collect())
            .collect();
    }
    document.text.lines().flat_map(str::split_sentence_bounds).map(words).filter(|words| !words.is_empty()).collect()
}

pub(crate) fn words(text: &str) -> Sequence {
    text.split_ascii_whitespace().flat_map(str::split_word_bounds).map(String::from).collect()
}
