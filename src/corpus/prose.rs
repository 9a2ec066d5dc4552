//! Prose: a file as one document, or WikiExtractor's `<doc>` blocks as one each.

use std::iter;

use unicode_segmentation::UnicodeSegmentation;

use super::columns::check_length;
use super::numbered::{Fault, NumberedLines, fault};
use crate::corpus::document::Document;
use crate::support::budget::MIB;
use crate::support::error::Result;
use crate::support::limits::{MAX_DOCUMENT_BYTES, MAX_TOKEN_BYTES};

/// Nobody wraps text at more characters than this.
const WIDEST_WRAP: usize = 160;

pub(super) fn documents(mut lines: NumberedLines, file: String) -> impl Iterator<Item = Result<Document>> {
    let mut state = State { file, has_blocks: false, skipping: false };
    iter::from_fn(move || state.next_document(&mut lines).transpose())
}

struct State {
    file: String,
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
                    return Ok(());
                }
                prose.push_line(text, line.number)?;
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

/// `text` with one paragraph a line, or what is wrong with it.
pub(crate) fn paragraphs(text: &str) -> Result<String, String> {
    let mut prose = Prose::default();
    text.lines().try_for_each(|line| prose.push_line(line, 0)).map_err(|fault| fault.cause)?;
    Ok(prose.into_document(String::new()).text)
}

/// Turns lines into paragraphs, one a line, with single spaces between words.
#[derive(Default)]
pub(super) struct Prose {
    text: String,
    /// The lines since the last blank one.
    block: String,
}

impl Prose {
    pub fn push_line(&mut self, line: &str, number: u64) -> Result<(), Fault> {
        if self.text.len() + self.block.len() + line.len() > MAX_DOCUMENT_BYTES {
            let advice = "split it into files or JSONL records, or read tokenised text with --format sequences";
            return fault(number, format!("the document is over {} MiB; {advice}", MAX_DOCUMENT_BYTES / MIB));
        }
        let before = self.block.len();
        let is_space = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}');
        for word in line.split(is_space).filter(|word| !word.is_empty()) {
            if word.len() > MAX_TOKEN_BYTES {
                word.split_word_bounds().try_for_each(|token| check_length(token, number))?;
            }
            self.block.push_str(word);
            self.block.push(' ');
        }
        if self.block.len() == before {
            self.end_block();
        } else {
            self.block.pop();
            self.block.push('\n');
        }
        Ok(())
    }

    /// Joins the lines of a hard-wrapped block. In a block too wide for that, each line is a paragraph.
    fn end_block(&mut self) {
        let is_wrapped = self.block.lines().all(|line| line.chars().nth(WIDEST_WRAP).is_none());
        let mut may_continue = false;
        for line in self.block.lines() {
            let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
            let is_item = ["- ", "* ", "• "].iter().any(|bullet| line.starts_with(bullet));
            if may_continue && !is_heading && !is_item && (is_wrapped || line.starts_with(char::is_lowercase)) {
                self.text.pop();
                self.text.push(' ');
            }
            self.text.push_str(line);
            self.text.push('\n');
            may_continue = !is_heading;
        }
        self.block.clear();
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty() && self.block.is_empty()
    }

    pub fn into_document(mut self, name: String) -> Document {
        self.end_block();
        Document { name, text: self.text, ..Document::default() }
    }
}
