//! Lines of UTF-8 with their numbers, for the readers of documents.

use std::io::BufRead;

use super::lines::{LinePosition, Lines, NOT_UTF8};
use crate::support::error::{Error, Result};

const HAS_NUL: &str = "this is not UTF-8 text, as it has a NUL byte; if it is UTF-16, convert it with iconv -f UTF-16 -t \
    UTF-8, and otherwise delete the NULs with tr -d '\\000'";

/// What keeps these bytes from being text, if anything.
pub(crate) fn why_not_text(bytes: &[u8]) -> Option<&'static str> {
    as_text(bytes).err()
}

fn as_text(bytes: &[u8]) -> Result<&str, &'static str> {
    let text = str::from_utf8(bytes).map_err(|_| NOT_UTF8)?;
    if memchr::memchr(0, bytes).is_some() { Err(HAS_NUL) } else { Ok(text) }
}

/// What is wrong at a line. The caller, which knows the file's name, turns it into an [`Error`].
#[derive(Debug)]
pub(super) struct Fault {
    pub line: u64,
    pub cause: String,
}

pub(super) fn fault<T>(line: u64, cause: impl Into<String>) -> Result<T, Fault> {
    Err(Fault { line, cause: cause.into() })
}

/// A line without its byte-order mark and the whitespace at its ends.
pub(super) struct Line<'a> {
    pub number: u64,
    pub bytes: &'a [u8],
    /// The whitespace that was left out at its start and at its end.
    pub margins: [&'a str; 2],
    refusal: Option<&'a str>,
}

impl<'a> Line<'a> {
    pub fn text(&self) -> Result<&'a str, Fault> {
        self.refusal.map_or_else(|| as_text(self.bytes), Err).or_else(|cause| fault(self.number, cause))
    }
}

/// Reads lines. One that is too long is handed out as well, and fails in [`Line::text`], so that the caller can skip the
/// rest of that document and go on.
pub(super) struct NumberedLines<'a> {
    lines: Lines<Box<dyn BufRead + Send + 'a>>,
    label: String,
    refusal: Option<String>,
    repeat: bool,
}

impl<'a> NumberedLines<'a> {
    pub fn new(reader: Box<dyn BufRead + Send + 'a>, label: String, lines_passed: u64) -> Self {
        let lines = Lines::resuming(reader, &label, LinePosition { lines: lines_passed, bytes: 0 });
        Self { lines, label, refusal: None, repeat: false }
    }

    /// The next line. A failure to read ends the input.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        if !std::mem::take(&mut self.repeat) {
            self.refusal = match self.lines.advance() {
                Ok(false) => return Ok(None),
                Ok(true) => self.lines.refusal_of_line_ends().map(String::from),
                Err(Error::Input { cause, .. }) => Some(cause),
                Err(error) => return Err(error),
            };
        }
        let refusal = self.refusal.as_deref();
        // The message takes a refused line's place, so that no reader mistakes it for a blank line or a document's start.
        let bytes = refusal.map_or_else(|| self.lines.bytes(), str::as_bytes);
        let indented = if refusal.is_some() { bytes } else { self.lines.untrimmed() };
        let indent = indented.len() - indented.trim_ascii_start().len();
        let margins = [&indented[..indent], &indented[indent + bytes.len()..]];
        let margins = margins.map(|margin| str::from_utf8(margin).unwrap_or_default());
        Ok(Some(Line { number: self.lines.position().lines, bytes, margins, refusal }))
    }

    /// Makes [`next_line`](Self::next_line) give the same line again.
    pub fn put_back(&mut self) {
        self.repeat = true;
    }

    pub fn error(&self, fault: Fault) -> Error {
        Error::input(&self.label, fault.line, fault.cause)
    }
}
