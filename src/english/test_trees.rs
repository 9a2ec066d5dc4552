//! Parsed documents for tests, written briefly.

use crate::corpus::document::{Document, Token};

/// Sentences of `form/TAG/head/label` words, with heads counted from 1. A lemma may follow the form: `sold=sell`.
pub(crate) fn parsed(sentences: &[&str]) -> Document {
    let mut document = Document { parsed: true, ..Document::default() };
    for sentence in sentences {
        let start = document.tokens.len();
        document.tokens.extend(sentence.split_whitespace().map(|word| {
            let [word, xpos, head, deprel] = word.split('/').collect::<Vec<_>>().try_into().unwrap();
            let head = head.parse::<usize>().unwrap().checked_sub(1).map(|head| start + head);
            let (form, lemma) = word.split_once('=').unwrap_or((word, if word == "was" { "be" } else { word }));
            let [form, lemma, xpos, deprel] = [form, lemma, xpos, deprel].map(String::from);
            Token { form, lemma, xpos, head, deprel, ..Token::default() }
        }));
        document.sentences.push(start..document.tokens.len());
    }
    document
}
