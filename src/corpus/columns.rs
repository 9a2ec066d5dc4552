//! What the column formats share: a token a line, a blank line after each sentence, comments between documents.

use std::iter;

use super::ReadOptions;
use super::numbered::{Fault, NumberedLines, fault};
use crate::corpus::document::{Document, Token};
use crate::support::error::Result;
use crate::support::limits::{MAX_DOCUMENT_TOKENS, MAX_SENTENCE_TOKENS, MAX_TOKEN_BYTES};

/// Builds one document of a column format.
pub(super) trait Builder {
    /// What a comment can declare about the columns, for the rest of the file.
    type Layout: Default;

    fn new(layout: &Self::Layout, options: &ReadOptions) -> Self;
    /// If this comment declares the columns, adopts that layout and returns it for the documents that follow.
    fn declared_layout(&mut self, _comment: &str) -> Option<Self::Layout> {
        None
    }
    /// If this comment starts a document, its id, which may be empty.
    fn document_id(comment: &str) -> Option<String>;
    /// Whether this comment is about a whole document, and so belongs to the next one if it stands just above its id.
    fn describes_document(_comment: &str) -> bool {
        false
    }
    fn comment(&mut self, _comment: &str, _line: u64) -> Result<(), Fault> {
        Ok(())
    }
    fn row(&mut self, row: &str, line: u64) -> Result<(), Fault>;
    /// Also called when no row has come since the last call.
    fn end_sentence(&mut self) -> Result<(), Fault>;
    fn finish(self) -> Result<Document, Fault>;
}

pub(super) fn documents<B: Builder>(
    mut lines: NumberedLines,
    file: String,
    options: ReadOptions,
) -> impl Iterator<Item = Result<Document>> {
    let (layout, held) = Default::default();
    let mut reader = DocumentReader::<B> { file, options, layout, unnamed: 0, skipping: false, held };
    iter::from_fn(move || reader.next_document(&mut lines).transpose())
}

struct DocumentReader<B: Builder> {
    file: String,
    options: ReadOptions,
    layout: B::Layout,
    /// How many documents had no id.
    unnamed: usize,
    /// Whether the lines at hand are the rest of a malformed document.
    skipping: bool,
    /// Comments that describe the document of the next row, with their lines.
    held: Vec<(String, u64)>,
}

impl<B: Builder> DocumentReader<B> {
    fn next_document(&mut self, lines: &mut NumberedLines) -> Result<Option<Document>> {
        let (mut builder, mut id, mut has_rows) = (B::new(&self.layout, &self.options), String::new(), false);
        while let Some(line) = lines.next_line()? {
            let step = match line.text() {
                Ok(text) if text.starts_with('#') => {
                    let comment = text[1..].trim_start();
                    if let Some(layout) = builder.declared_layout(comment) {
                        self.layout = layout;
                    }
                    match B::document_id(comment) {
                        Some(_) if has_rows => {
                            lines.put_back();
                            break;
                        }
                        Some(found) => {
                            (id, self.skipping) = (found, false);
                            Ok(())
                        }
                        None if B::describes_document(comment) => {
                            self.held.push((comment.into(), line.number));
                            Ok(())
                        }
                        None if self.skipping => Ok(()),
                        None => builder.comment(comment, line.number),
                    }
                }
                _ if self.skipping => {
                    self.held.clear();
                    Ok(())
                }
                Ok("") => builder.end_sentence(),
                Ok(row) => {
                    has_rows = true;
                    let described = self.held.drain(..).try_for_each(|(comment, line)| builder.comment(&comment, line));
                    described.and_then(|()| builder.row(row, line.number))
                }
                Err(fault) => Err(fault),
            };
            if let Err(fault) = step {
                self.skipping = true;
                self.name(id);
                return Err(lines.error(fault));
            }
        }
        if !has_rows {
            return Ok(None);
        }
        let name = self.name(id);
        let document = builder.end_sentence().and_then(|()| builder.finish()).map_err(|fault| lines.error(fault))?;
        Ok(Some(Document { name, ..document }))
    }

    fn name(&mut self, id: String) -> String {
        if !id.is_empty() {
            return id;
        }
        self.unnamed += 1;
        if self.unnamed == 1 { self.file.clone() } else { format!("{}#{}", self.file, self.unnamed) }
    }
}

/// Where the sentence being read starts.
pub(super) fn sentence_start(document: &Document) -> usize {
    document.sentences.last().map_or(0, |sentence| sentence.end)
}

/// Adds a token to the sentence being read, unless that breaks a limit.
pub(super) fn push_token(document: &mut Document, token: Token, line: u64) -> Result<(), Fault> {
    check_length(&token.form, line)?;
    check_length(&token.lemma, line)?;
    if document.tokens.len() - sentence_start(document) == MAX_SENTENCE_TOKENS {
        return fault(line, format!("the sentence has over {MAX_SENTENCE_TOKENS} tokens; end each with a blank line"));
    }
    if document.tokens.len() == MAX_DOCUMENT_TOKENS {
        let advice = "split it with `# newdoc` or `#begin document` lines";
        return fault(line, format!("the document has over {MAX_DOCUMENT_TOKENS} tokens; {advice}"));
    }
    document.tokens.push(token);
    Ok(())
}

pub(super) fn check_length(token: &str, line: u64) -> Result<(), Fault> {
    if token.len() > MAX_TOKEN_BYTES {
        return fault(
            line,
            format!("a token has {} bytes, and the limit is {MAX_TOKEN_BYTES}; remove it", token.len()),
        );
    }
    Ok(())
}

/// What follows `prefix`, in any letter case.
pub(super) fn after_keyword<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}
