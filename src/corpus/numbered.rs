//! Lines of UTF-8 with their numbers, for the readers of documents.

use std::io::{BufRead, Read};

use crate::budget::MIB;
use crate::error::{Error, Result};
use crate::limits::MAX_DOCUMENT_BYTES;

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
    too_long: bool,
}

impl<'a> Line<'a> {
    pub fn text(&self) -> Result<&'a str, Fault> {
        if self.too_long {
            return fault(self.number, format!("the line is over {} MiB; split it", MAX_DOCUMENT_BYTES / MIB));
        }
        match str::from_utf8(self.bytes) {
            Ok(text) if memchr::memchr(0, self.bytes).is_none() => Ok(text),
            _ => fault(self.number, "this is not UTF-8 text; convert the file, for example with iconv -t UTF-8"),
        }
    }
}

pub(super) struct NumberedLines<'a> {
    reader: Box<dyn BufRead + Send + 'a>,
    label: String,
    buffer: Vec<u8>,
    number: u64,
    repeat: bool,
    ended: bool,
}

impl<'a> NumberedLines<'a> {
    pub fn new(reader: Box<dyn BufRead + Send + 'a>, label: String, lines_passed: u64) -> Self {
        Self { reader, label, buffer: Vec::new(), number: lines_passed, repeat: false, ended: false }
    }

    /// The next line. A failure to read ends the input.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        if !std::mem::take(&mut self.repeat) && !self.ended {
            let read = self.fill();
            self.ended = !matches!(read, Ok(1..));
            read.map_err(|cause| Error::io(&self.label, cause))?;
            self.number += 1;
        }
        // Files that were joined with cat have a mark at each seam.
        let bytes = self.buffer.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.buffer).trim_ascii();
        Ok((!self.ended).then_some(Line { number: self.number, bytes, too_long: self.is_too_long() }))
    }

    /// Makes [`next_line`](Self::next_line) give the same line again.
    pub fn put_back(&mut self) {
        self.repeat = true;
    }

    pub fn error(&self, fault: Fault) -> Error {
        Error::input(&self.label, fault.line, fault.cause)
    }

    fn is_too_long(&self) -> bool {
        self.buffer.len() > MAX_DOCUMENT_BYTES
    }

    fn fill(&mut self) -> std::io::Result<usize> {
        if self.is_too_long() && !self.buffer.ends_with(b"\n") {
            self.reader.skip_until(b'\n')?;
        }
        self.buffer.clear();
        self.reader.by_ref().take(MAX_DOCUMENT_BYTES as u64 + 1).read_until(b'\n', &mut self.buffer)
    }
}
