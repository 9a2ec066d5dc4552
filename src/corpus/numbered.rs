//! Lines of UTF-8 with their numbers, for the readers of documents.

use std::io::BufRead;

use super::lines::{LinePosition, Lines, NOT_UTF8};
use crate::support::error::{Error, Result};

/// What is wrong at a line. Whoever knows the file makes an [`Error`] of it.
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
    refusal: Option<&'a str>,
}

impl<'a> Line<'a> {
    pub fn text(&self) -> Result<&'a str, Fault> {
        match (self.refusal, str::from_utf8(self.bytes)) {
            (Some(cause), _) => fault(self.number, cause),
            (None, Ok(text)) if memchr::memchr(0, self.bytes).is_none() => Ok(text),
            _ => fault(self.number, NOT_UTF8),
        }
    }
}

/// Hands out even a line that is refused, so that its reader can pass over the rest of that document.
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
        // What stands in for a refused line is neither blank nor a boundary.
        let bytes = refusal.map_or_else(|| self.lines.bytes(), str::as_bytes);
        Ok(Some(Line { number: self.lines.position().lines, bytes, refusal }))
    }

    /// Makes [`next_line`](Self::next_line) give the same line again.
    pub fn put_back(&mut self) {
        self.repeat = true;
    }

    pub fn error(&self, fault: Fault) -> Error {
        Error::input(&self.label, fault.line, fault.cause)
    }
}
