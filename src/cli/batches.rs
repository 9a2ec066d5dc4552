//! Reads queries in large batches, yet answers at once a program that sends one line and waits.

use std::io::{BufRead, ErrorKind};
use std::path::Path;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

use crate::corpus::{CR_ALONE, InputFormat, NOT_UTF8, discover};
use crate::support::error::AtPath;
use crate::support::limits::MAX_LINE_BYTES;
use crate::{Error, Result};

/// After so long without input, the lines that have come are answered.
const PATIENCE: Duration = Duration::from_millis(10);

/// Hands `answer` the lines of `path` (standard input for `-`), about `batch_bytes` at a time. An input error that it
/// returns, with a line among those, is given the line's place in the file.
pub(super) fn for_each(path: &Path, batch_bytes: usize, mut answer: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
    let mut has_source = false;
    for source in discover(path, Some(InputFormat::Sequences)) {
        has_source = true;
        let source = source?;
        let (label, may_wait) = (source.label(), !source.path.as_deref().is_some_and(Path::is_file));
        let pieces = read_ahead(source.open()?);
        let (mut held, mut whole, mut lines_done, mut is_open) = (Vec::new(), 0, 0, true);
        while is_open {
            let patience = if may_wait && whole > 0 { PATIENCE } else { Duration::MAX };
            let is_due = match pieces.recv_timeout(patience) {
                Ok(piece) => {
                    let piece = piece.at(&label)?;
                    whole = memchr::memrchr(b'\n', &piece).map_or(whole, |end| held.len() + end + 1);
                    held.extend(piece);
                    whole >= batch_bytes
                }
                Err(RecvTimeoutError::Timeout) => true,
                Err(RecvTimeoutError::Disconnected) => {
                    (whole, is_open) = (held.len(), false);
                    true
                }
            };
            let is_too_long = held.len() - whole > MAX_LINE_BYTES;
            if is_due || is_too_long {
                lines_done += answer_lines(&held[..whole], lines_done, &label, &mut answer)?;
                held.drain(..std::mem::take(&mut whole));
            }
            if is_too_long {
                let cause = format!("the line is longer than the limit of {} MiB; split it", MAX_LINE_BYTES >> 20);
                return Err(Error::input(label, lines_done as u64 + 1, cause));
            }
        }
    }
    if has_source { Ok(()) } else { Err(Error::input(path.display(), None, "the folder has no files")) }
}

/// Answers whole lines, as far as they are text, and returns how many there were.
fn answer_lines(
    bytes: &[u8],
    before: usize,
    label: &str,
    answer: &mut impl FnMut(&[&str]) -> Result<()>,
) -> Result<usize> {
    let (text, refusal) = readable(bytes);
    let lines: Vec<&str> = text.lines().map(|line| line.strip_prefix('\u{feff}').unwrap_or(line)).collect();
    answer(&lines).map_err(|error| match error.lines_later(before) {
        Error::Input { place, cause } => Error::input(label, place.line, cause),
        other => other,
    })?;
    refusal.map_or(Ok(lines.len()), |cause| Err(Error::input(label, (before + lines.len() + 1) as u64, cause)))
}

/// The lines before the first that `ingest` would refuse as text, and what is wrong with that one.
fn readable(bytes: &[u8]) -> (&str, Option<&'static str>) {
    // UTF-16 without a mark is valid UTF-8, but for its NULs.
    let before_nul = &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())];
    let valid =
        str::from_utf8(before_nul).unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
    let (whole, last) = valid.split_at(valid.rfind('\n').map_or(0, |end| end + 1));
    if valid.len() < bytes.len() {
        (whole, Some(NOT_UTF8))
    } else if last.trim_ascii().contains('\r') {
        (whole, Some(CR_ALONE))
    } else {
        (valid, None)
    }
}

fn read_ahead(mut reader: Box<dyn BufRead + Send>) -> crossbeam_channel::Receiver<std::io::Result<Vec<u8>>> {
    let (sender, receiver) = crossbeam_channel::bounded(8);
    std::thread::spawn(move || {
        loop {
            let piece = match reader.fill_buf() {
                Ok([]) => return,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                piece => piece.map(<[u8]>::to_vec),
            };
            reader.consume(piece.as_ref().map_or(0, Vec::len));
            if sender.send(piece).is_err() {
                return;
            }
        }
    });
    receiver
}
