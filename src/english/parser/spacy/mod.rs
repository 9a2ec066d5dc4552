//! Parsing with spaCy, which runs in processes of its own and is asked in chunks of bounded size.

mod pieces;
mod workers;

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Parser, ParserKind};
use crate::corpus::document::{Document, Token};
use crate::corpus::layout::Offsets;
use crate::support::error::{Error, Result};
pub(crate) use workers::Spacy;

/// About a second's work. It bounds a worker's memory, and spreads one long document over all workers.
const CHUNK_BYTES: usize = 16 << 10;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Request<'a> {
    Paragraphs(&'a [String]),
    /// Their tokens and boundaries must be kept.
    Sentences(Vec<Vec<&'a str>>),
}

/// A token of an answer.
#[derive(Deserialize)]
struct Row {
    form: String,
    lemma: String,
    upos: String,
    xpos: String,
    feats: String,
    /// Counted from 1 in the sentence; 0 for the root.
    head: usize,
    deprel: String,
    ner: String,
    space_after: bool,
}

impl Parser for Spacy {
    fn kind(&self) -> ParserKind {
        ParserKind::Spacy
    }

    fn reads_sections(&self) -> bool {
        false
    }

    fn parse_prose(&self, document: &mut Document) -> Result<()> {
        let pieces = pieces::of(&document.text);
        let requests = chunks(&pieces, String::len).map(Request::Paragraphs).collect();
        for rows in ask(self, requests, &document.name)? {
            let start = document.tokens.len();
            document.tokens.extend(rows.into_iter().map(|row| row.into_token(start)));
            document.sentences.push(start..document.tokens.len());
        }
        locate(document);
        Ok(())
    }

    fn parse_tokens(&self, document: &Document) -> Result<Vec<Token>> {
        let words = |sentence: &Range<usize>| document.tokens[sentence.clone()].iter().map(|token| token.form.as_str());
        let requests = chunks(&document.sentences, |sentence| words(sentence).map(|word| word.len() + 1).sum())
            .map(|chunk| Request::Sentences(chunk.iter().map(|sentence| words(sentence).collect()).collect()));
        let answer = ask(self, requests.collect(), &document.name)?;
        if !answer.iter().map(Vec::len).eq(document.sentences.iter().map(Range::len)) {
            return Err(Error::Parser(format!("the parser changed the tokens of {}; is it spaCy 3?", document.name)));
        }
        let sentences = answer.into_iter().zip(&document.sentences);
        Ok(sentences.flat_map(|(rows, sentence)| rows.into_iter().map(|row| row.into_token(sentence.start))).collect())
    }
}

/// Finds each token's offsets. spaCy saw the text without its markup, so a token is the next of its letters in order.
fn locate(document: &mut Document) {
    let (text, mut offsets, mut at) = (&document.text, Offsets::default(), 0);
    for token in &mut document.tokens {
        let mut start = None;
        for letter in token.form.chars() {
            while !text[at..].starts_with(letter) || text[at..].starts_with("<br>") {
                let Some(skipped) = text[at..].chars().next() else { return };
                at += if text[at..].starts_with("<br>") { 4 } else { skipped.len_utf8() };
            }
            start.get_or_insert(at);
            at += letter.len_utf8();
        }
        token.offsets = start.map(|start| offsets.of(&document.layout, text, start..at));
    }
}

fn ask(parser: &Spacy, requests: Vec<Request>, document: &str) -> Result<Vec<Vec<Row>>> {
    // Outside a pool, as for a query, rayon would start its global one, which a forked process cannot use.
    let parse = |request| parser.parse(request, document);
    let answers: Result<Vec<_>> = match rayon::current_thread_index() {
        Some(_) => requests.par_iter().with_max_len(1).map(parse).collect(),
        None => requests.iter().map(parse).collect(),
    };
    Ok(answers?.into_iter().flatten().collect())
}

fn chunks<T>(mut items: &[T], bytes: impl Fn(&T) -> usize) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut total = 0;
        let last = items.iter().position(|item| {
            total += bytes(item);
            total >= CHUNK_BYTES
        });
        items.split_off(..last.map_or(items.len(), |last| last + 1)).filter(|chunk| !chunk.is_empty())
    })
}

impl Row {
    fn into_token(self, sentence_start: usize) -> Token {
        let Self { form, lemma, upos, xpos, feats, head, deprel, ner, space_after } = self;
        let head = head.checked_sub(1).map(|head| sentence_start + head);
        let misc = if space_after { "" } else { "SpaceAfter=No" }.into();
        Token { form, lemma, upos, xpos, feats, head, deprel, ner, misc, offsets: None }
    }
}
