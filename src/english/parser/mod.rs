//! Tokens, tags, lemmas, names and dependencies from a parser, asked for in chunks of bounded size.

mod pieces;
mod spacy;

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::corpus::document::{Document, Token};
use crate::support::error::{Error, Result};
pub(super) use spacy::Spacy;

/// About a second's work. It bounds a worker's memory, and spreads one long document over all workers.
const CHUNK_BYTES: usize = 16 << 10;

pub(crate) trait Parser: Send + Sync {
    /// The sentences of part of the named document.
    fn parse(&self, request: &Request, document: &str) -> Result<Vec<Vec<Row>>>;
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Request<'a> {
    Paragraphs(&'a [String]),
    /// Their tokens and boundaries must be kept.
    Sentences(Vec<Vec<&'a str>>),
}

/// A token of an answer.
#[derive(Deserialize)]
pub(crate) struct Row {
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

/// Parses the document's prose, or fills in what its tokens lack.
pub(super) fn parse(parser: &dyn Parser, document: &mut Document) -> Result<()> {
    if document.tokens.is_empty() {
        parse_prose(parser, document)?;
    } else {
        parse_tokens(parser, document)?;
    }
    document.parsed = true;
    document.annotator = Some("spacy".into());
    Ok(())
}

fn parse_prose(parser: &dyn Parser, document: &mut Document) -> Result<()> {
    let pieces = pieces::of(&document.text);
    let requests = chunks(&pieces, String::len).map(Request::Paragraphs).collect();
    for rows in ask(parser, requests, &document.name)? {
        let start = document.tokens.len();
        document.tokens.extend(rows.into_iter().map(|row| row.into_token(start)));
        document.sentences.push(start..document.tokens.len());
    }
    Ok(())
}

fn parse_tokens(parser: &dyn Parser, document: &mut Document) -> Result<()> {
    let words = |sentence: &Range<usize>| document.tokens[sentence.clone()].iter().map(|token| token.form.as_str());
    let requests = chunks(&document.sentences, |sentence| words(sentence).map(|word| word.len() + 1).sum())
        .map(|chunk| Request::Sentences(chunk.iter().map(|sentence| words(sentence).collect()).collect()));
    let answer = ask(parser, requests.collect(), &document.name)?;
    if !answer.iter().map(Vec::len).eq(document.sentences.iter().map(Range::len)) {
        return Err(Error::Parser(format!("the parser changed the tokens of {}; is it spaCy 3?", document.name)));
    }
    let has_trees = document.tokens.iter().all(|token| !token.deprel.is_empty());
    for (rows, sentence) in answer.into_iter().zip(&document.sentences) {
        for (row, token) in rows.into_iter().zip(&mut document.tokens[sentence.clone()]) {
            let found = row.into_token(sentence.start);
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
    Ok(())
}

fn ask(parser: &dyn Parser, requests: Vec<Request>, document: &str) -> Result<Vec<Vec<Row>>> {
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
        Token { form, lemma, upos, xpos, feats, head, deprel, ner, misc }
    }
}
