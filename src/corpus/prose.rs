//! Prose: a file as one document, or WikiExtractor's `<doc>` blocks as one each.

use std::iter;

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;

use super::columns::check_length;
use super::layout::{self, Layout, WIDEST_WRAP};
use super::numbered::{Fault, NumberedLines, fault};
use crate::corpus::document::Document;
use crate::support::budget::MIB;
use crate::support::error::Result;
use crate::support::limits::{MAX_DOCUMENT_BYTES, MAX_TOKEN_BYTES};
use crate::support::metadata::{Metadata, checked_value};
use crate::support::scan::find_byte;

/// `meta_fields` names the attributes of a `<doc>` tag that are kept as metadata.
pub(super) fn documents(
    mut lines: NumberedLines,
    file: String,
    meta_fields: Vec<String>,
) -> impl Iterator<Item = Result<Document>> {
    let mut state = State { file, meta_fields, has_blocks: false, skipping: false };
    iter::from_fn(move || state.next_document(&mut lines).transpose())
}

struct State {
    file: String,
    meta_fields: Vec<String>,
    has_blocks: bool,
    /// Whether the lines at hand are the rest of a malformed document.
    skipping: bool,
}

impl State {
    fn next_document(&mut self, lines: &mut NumberedLines) -> Result<Option<Document>> {
        let mut prose = Prose::default();
        // The name and line of the `<doc>` tag that is open.
        let mut block: Option<(String, u64)> = None;
        if self.skipping && !self.has_blocks {
            return Ok(None);
        }
        while let Some(line) = lines.next_line()? {
            let opens = line.bytes.starts_with(b"<doc ") && line.bytes.ends_with(b">");
            if opens && (block.is_some() || !prose.is_empty()) {
                lines.put_back();
                break;
            }
            self.has_blocks |= opens;
            self.skipping &= !opens;
            if self.skipping {
                continue;
            }
            if let Some((name, _)) = block.take_if(|_| line.bytes == b"</doc>") {
                return Ok(Some(prose.into_document(name)));
            }
            let step = line.text().and_then(|text| {
                if opens {
                    block = Some((attribute(text, "id").unwrap_or(&self.file).into(), line.number));
                    prose = Prose::default();
                    for (field, value) in self.meta_fields.iter().filter_map(|it| Some((it, attribute(text, it)?))) {
                        let value = checked_value(field, value).or_else(|cause| fault(line.number, cause))?;
                        prose.metadata.insert(field.clone(), value);
                    }
                    return Ok(());
                }
                prose.push_margin(line.margins[0]);
                prose.push_line(text, line.number)?;
                prose.push_margin(line.margins[1]);
                prose.layout.spacing.push("\n");
                if block.is_some() {
                    prose.end_block();
                }
                Ok(())
            });
            if let Err(fault) = step {
                self.skipping = true;
                return Err(lines.error(fault));
            }
        }
        if let Some((_, line)) = block {
            let cause = "this <doc> has no </doc>; the file may be cut short".into();
            return Err(lines.error(Fault { line, cause }));
        }
        Ok((!prose.is_empty()).then(|| prose.into_document(self.file.clone())))
    }
}

fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    Some(tag.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0).filter(|value| !value.is_empty())
}

/// A document of this prose, or what is wrong with it.
pub(crate) fn prose_document(name: &str, text: &str) -> Result<Document, String> {
    let mut prose = Prose::default();
    for (index, line) in text.split('\n').enumerate() {
        prose.layout.spacing.push(if index > 0 { "\n" } else { "" });
        prose.push_line(line, 0).map_err(|fault| fault.cause)?;
    }
    Ok(prose.into_document(name.into()))
}

/// Splits a line at each character of whitespace, except that it may pass a single space between two words.
fn regular_runs(line: &str) -> impl Iterator<Item = &str> {
    let is_space = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}');
    let needs_a_look = |byte: u8, next: u8| !(byte.is_ascii_graphic() | ((byte == b' ') & next.is_ascii_graphic()));
    let mut rest = Some(line);
    iter::from_fn(move || {
        let (text, mut at) = (rest?, 0);
        while let Some(character) = text[at..].chars().next() {
            let after = at + character.len_utf8();
            if is_space(character) {
                rest = Some(&text[after..]);
                return Some(&text[..at]);
            }
            at = find_byte(&text.as_bytes()[after..], needs_a_look).map_or(text.len(), |found| after + found);
        }
        rest.take()
    })
}

/// Turns lines into paragraphs, one a line, with single spaces between words.
#[derive(Default)]
struct Prose {
    text: String,
    /// The lines since the last blank one.
    block: String,
    layout: Layout,
    /// How many characters of the original have been read, and how many up to the space after its latest word.
    characters: usize,
    after_word: usize,
    metadata: Metadata,
}

impl Prose {
    fn push_margin(&mut self, ascii_whitespace: &str) {
        self.characters += ascii_whitespace.len();
        self.layout.spacing.push(ascii_whitespace);
    }

    fn push_line(&mut self, line: &str, number: u64) -> Result<(), Fault> {
        if self.text.len() + self.block.len() + line.len() > MAX_DOCUMENT_BYTES {
            let advice = "split it into files or JSONL records, or read tokenised text with --format sequences";
            return fault(number, format!("the document is over {} MiB; {advice}", MAX_DOCUMENT_BYTES / MIB));
        }
        let (before, mut word_end) = (self.block.len(), 0);
        for run in regular_runs(line) {
            let start = self.characters;
            self.characters += run.chars().count() + 1;
            if run.is_empty() {
                continue;
            }
            let long_run = if run.len() > MAX_TOKEN_BYTES { run } else { "" };
            for word in long_run.split(' ').filter(|word| word.len() > MAX_TOKEN_BYTES) {
                word.split_word_bounds().try_for_each(|token| check_length(token, number))?;
            }
            if start != std::mem::replace(&mut self.after_word, self.characters) {
                self.layout.anchors.push((self.text.len() + self.block.len(), start));
            }
            let word_start = run.as_ptr().addr() - line.as_ptr().addr();
            self.layout.spacing.start_word(&line[word_end..word_start], self.text.len() + self.block.len());
            word_end = word_start + run.len();
            self.block.push_str(run);
            self.block.push(' ');
        }
        self.layout.spacing.push(&line[word_end..]);
        if self.block.len() == before {
            self.end_block();
        } else {
            self.block.pop();
            self.block.push('\n');
        }
        Ok(())
    }

    /// Joins the lines of a hard-wrapped block. In a block too wide for that, each line is a paragraph.
    ///
    /// The text is part of the document's fingerprint, so that rule must not change. Where the lengths of the lines
    /// tell better, the layout notes an exception.
    fn end_block(&mut self) {
        if self.block.is_empty() {
            return;
        }
        let is_narrow = self.block.lines().all(|line| line.chars().nth(WIDEST_WRAP).is_none());
        let width = layout::wrap_width(&self.block);
        let is_heading = |line: &str| line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
        let (mut joins, mut end) = (Vec::new(), 0);
        for (line, next) in self.block.lines().tuple_windows() {
            end += line.len() + 1;
            let is_item = ["- ", "* ", "• "].iter().any(|bullet| next.starts_with(bullet));
            if is_heading(line) || is_heading(next) || is_item {
                continue;
            }
            let is_joined = is_narrow || next.starts_with(char::is_lowercase);
            if is_joined {
                joins.push(end - 1);
            }
            if width.is_some_and(|width| is_joined == layout::ends_paragraph(line, next, width)) {
                self.layout.exceptions.push(self.text.len() + end - 1);
            }
        }
        joins.into_iter().for_each(|at| self.block.replace_range(at..=at, " "));
        // A document is often one block, which need not be copied.
        if self.text.is_empty() {
            std::mem::swap(&mut self.text, &mut self.block);
        }
        self.text.push_str(&self.block);
        self.block.clear();
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty() && self.block.is_empty()
    }

    fn into_document(mut self, name: String) -> Document {
        self.end_block();
        Document { name, text: self.text, layout: self.layout, metadata: self.metadata, ..Document::default() }
    }
}
