//! Reads queries in batches, which are many times faster to answer than single lines.
//!
//! A pipe is never waited for: a batch is whatever arrived while the last one was being answered. A program that sends
//! one line gets its answer at once, and the batches of a fast writer soon grow to full size.

use std::io::{self, BufRead, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::corpus::{CR_ALONE, InputFormat, LOOKS_LIKE_UTF16, NOT_UTF8, discover, looks_like_utf16};
use crate::support::budget::{MIB, locked};
use crate::support::error::AtPath;
use crate::support::limits::MAX_LINE_BYTES;
use crate::{Error, Result};

/// A batch has at most one line for this many of its bytes, since even a blank line takes memory.
const BYTES_PER_LINE: usize = 32;

/// How much memory reading may take, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// For one batch of a file. A pipe has half of it for a batch, and half for reading ahead.
    pub batch: usize,
    /// For one line, which is refused if it is longer.
    pub line: usize,
    /// For decompressing a file.
    pub window: usize,
}

/// Hands `answer` the lines of `path` (standard input for `-`), a batch at a time. If it returns an input error about a
/// line of the batch, that error is given the line's place in the file.
pub(super) fn for_each(path: &Path, limits: Limits, mut answer: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
    let limits = Limits { line: limits.line.clamp(MIB, MAX_LINE_BYTES), ..limits };
    let mut has_source = false;
    for source in discover(path, Some(InputFormat::Sequences)) {
        has_source = true;
        let source = source?.within(limits.window);
        source.verify_checksums()?;
        let (label, mut reader) = (source.label(), source.open()?);
        let mut next_batch: Box<dyn FnMut() -> Batch> = if source.path.as_deref().is_some_and(Path::is_file) {
            let mut pending = Pending::default();
            Box::new(move || pending.fill_and_take(&mut reader, limits))
        } else {
            let pipe = ReadAhead::start(reader, Limits { batch: limits.batch / 2, ..limits }).at(&label)?;
            Box::new(move || pipe.take())
        };
        let mut lines_done = 0;
        let ending = loop {
            let (bytes, ending) = next_batch();
            lines_done += answer_lines(&bytes, lines_done, &label, limits, &mut answer)?;
            if let Some(ending) = ending {
                break ending;
            }
        };
        match ending {
            Ending::EndOfInput => {}
            Ending::Failed(cause) => return Err(Error::io(label, cause)),
            Ending::LineTooLong => {
                let advice =
                    if limits.line < MAX_LINE_BYTES { "split it, or give a larger --memory" } else { "split it" };
                let cause = format!("the line is longer than the limit of {} MiB; {advice}", limits.line / MIB);
                return Err(Error::input(label, lines_done as u64 + 1, cause));
            }
        }
    }
    if has_source { Ok(()) } else { Err(Error::input(path.display(), None, "the folder has no files")) }
}

/// Answers the lines in `bytes`, up to the first that is not text, and returns how many there were.
fn answer_lines(
    bytes: &[u8],
    before: usize,
    label: &str,
    limits: Limits,
    answer: &mut impl FnMut(&[&str]) -> Result<()>,
) -> Result<usize> {
    let (text, refusal) = readable(bytes);
    let (mut lines, mut done) = (text.lines().map(|line| line.strip_prefix('\u{feff}').unwrap_or(line)), before);
    loop {
        let batch: Vec<&str> = lines.by_ref().take(limits.batch.div_ceil(BYTES_PER_LINE)).collect();
        if batch.is_empty() {
            break;
        }
        answer(&batch).map_err(|error| match error.lines_later(done) {
            Error::Input { place, cause } => Error::input(label, place.line, cause),
            other => other,
        })?;
        done += batch.len();
    }
    refusal.map_or(Ok(done - before), |cause| Err(Error::input(label, done as u64 + 1, cause)))
}

/// The lines before the first that `ingest` would refuse as text, and what is wrong with that one.
fn readable(bytes: &[u8]) -> (&str, Option<&'static str>) {
    let valid = str::from_utf8(bytes).unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
    if valid.contains('\0')
        && let Some(line) = valid.split('\n').find(|line| looks_like_utf16(line.as_bytes()))
    {
        return (&valid[..line.as_ptr().addr() - valid.as_ptr().addr()], Some(LOOKS_LIKE_UTF16));
    }
    let (whole, last) = valid.split_at(valid.rfind('\n').map_or(0, |end| end + 1));
    if valid.len() < bytes.len() {
        (whole, Some(NOT_UTF8))
    } else if last.trim_ascii().contains('\r') {
        (whole, Some(CR_ALONE))
    } else {
        (valid, None)
    }
}

/// Why no more lines will come.
enum Ending {
    EndOfInput,
    LineTooLong,
    Failed(io::Error),
}

/// Whole lines, and why they are the last if they are.
type Batch = (Vec<u8>, Option<Ending>);

/// What has been read and not yet taken.
#[derive(Default)]
struct Pending {
    bytes: Vec<u8>,
    /// How many of the bytes are whole lines.
    whole: usize,
    ending: Option<Ending>,
    /// Whether nobody will take any more.
    is_abandoned: bool,
}

impl Pending {
    fn is_full(&self, limits: Limits) -> bool {
        self.whole > 0 && self.bytes.len() >= limits.batch
    }

    /// Adds what a reader's `fill_buf` gave, and returns how many bytes of that to consume.
    fn add(&mut self, piece: io::Result<&[u8]>, limits: Limits) -> usize {
        let piece = match piece {
            Ok(piece) => piece,
            Err(cause) => {
                self.ending = (cause.kind() != ErrorKind::Interrupted).then_some(Ending::Failed(cause));
                return 0;
            }
        };
        let line_bytes = self.bytes.len() - self.whole + memchr::memchr(b'\n', piece).unwrap_or(piece.len());
        if piece.is_empty() {
            (self.whole, self.ending) = (self.bytes.len(), Some(Ending::EndOfInput));
        } else if line_bytes > limits.line {
            self.bytes.truncate(self.whole);
            self.ending = Some(Ending::LineTooLong);
        } else {
            self.whole = memchr::memrchr(b'\n', piece).map_or(self.whole, |end| self.bytes.len() + end + 1);
            self.bytes.extend_from_slice(piece);
        }
        piece.len()
    }

    fn take(&mut self) -> Batch {
        let rest = self.bytes.split_off(std::mem::take(&mut self.whole));
        (std::mem::replace(&mut self.bytes, rest), self.ending.take())
    }

    fn fill_and_take(&mut self, reader: &mut impl BufRead, limits: Limits) -> Batch {
        while self.ending.is_none() && !self.is_full(limits) {
            let added = self.add(reader.fill_buf(), limits);
            reader.consume(added);
        }
        self.take()
    }
}

/// A thread that reads on while the last batch is being answered.
struct ReadAhead {
    shared: Arc<(Mutex<Pending>, Condvar)>,
}

impl ReadAhead {
    fn start(mut reader: Box<dyn BufRead + Send>, limits: Limits) -> io::Result<Self> {
        let shared = Arc::new((Mutex::<Pending>::default(), Condvar::new()));
        let theirs = Arc::clone(&shared);
        std::thread::Builder::new().spawn(move || {
            let (pending, changed) = &*theirs;
            loop {
                let piece = reader.fill_buf();
                let mut pending = locked(pending);
                let added = pending.add(piece, limits);
                reader.consume(added);
                changed.notify_all();
                if pending.ending.is_some() {
                    return;
                }
                let waited = changed.wait_while(pending, |pending| pending.is_full(limits) && !pending.is_abandoned);
                if waited.unwrap_or_else(PoisonError::into_inner).is_abandoned {
                    return;
                }
            }
        })?;
        Ok(Self { shared })
    }

    /// Waits for a whole line, and takes all the whole lines that have come.
    fn take(&self) -> Batch {
        let (pending, changed) = &*self.shared;
        let waited = changed.wait_while(locked(pending), |pending| pending.whole == 0 && pending.ending.is_none());
        let batch = waited.unwrap_or_else(PoisonError::into_inner).take();
        changed.notify_all();
        batch
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        locked(&self.shared.0).is_abandoned = true;
        self.shared.1.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, Write};

    use super::*;

    const LIMITS: Limits = Limits { batch: 1000, line: 100, window: 0 };

    #[test]
    fn a_batch_is_the_whole_lines_that_have_come() {
        let (reader, mut writer) = io::pipe().unwrap();
        let queue = ReadAhead::start(Box::new(BufReader::new(reader)), LIMITS).unwrap();
        writer.write_all(b"one\ntw").unwrap();
        assert!(matches!(queue.take(), (lines, None) if lines == b"one\n"));
        writer.write_all(b"o\nthree\nfour").unwrap();
        assert!(matches!(queue.take(), (lines, None) if lines == b"two\nthree\n"));
        drop(writer);
        assert!(matches!(queue.take(), (lines, Some(Ending::EndOfInput)) if lines == b"four"));
    }

    #[test]
    fn reading_stops_at_a_full_batch_and_at_a_line_past_the_limit() {
        let input = "123456789\n".repeat(150) + &"x".repeat(101) + "\nlast\n";
        let (mut reader, mut pending) = (BufReader::with_capacity(10, input.as_bytes()), Pending::default());
        assert!(matches!(pending.fill_and_take(&mut reader, LIMITS), (lines, None) if lines.len() == 1000));
        assert!(
            matches!(pending.fill_and_take(&mut reader, LIMITS), (lines, Some(Ending::LineTooLong)) if lines.len() == 500)
        );
    }
}
