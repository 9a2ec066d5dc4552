//! A line of the `sequences` format: units with separators between them.

use super::lines::NOT_UTF8;
use crate::support::limits::MAX_TOKEN_BYTES;
use crate::support::unit::{END, START, is_separator};

pub(crate) const LOOKS_LIKE_UTF16: &str = "this is not UTF-8 text: its NUL bytes suggest UTF-16; convert the file, for \
    example with iconv -f UTF-16 -t UTF-8";

/// Whether a line's NUL bytes are halves of UTF-16 characters, and not separators. Latin and Cyrillic text in UTF-16
/// is valid UTF-8, so nothing else gives it away.
pub(crate) fn looks_like_utf16(line: &[u8]) -> bool {
    // One half of the line feed is a NUL, at the end of this line or at the start of the next.
    let has_nul_at_edge = line.len() > 1 && (line.starts_with(b"\0") || line.ends_with(b"\0"));
    let has_control_bytes = || line.iter().any(|&byte| byte < b' ' && !is_separator(byte));
    let runs_of_nuls = || line.chunk_by(|a, b| a == b).filter(|run| run[0] == 0).count();
    has_nul_at_edge && (3 * runs_of_nuls() >= line.len() || has_control_bytes())
}

/// Tidies a line in place to its units with single spaces between them, less a leading `<s>` and a trailing `</s>`.
/// The error says what is wrong with the line.
pub(crate) fn normalise(line: &mut [u8]) -> Result<&str, String> {
    if looks_like_utf16(line) {
        return Err(LOOKS_LIKE_UTF16.into());
    }
    normalise_by(line, is_separator)
}

/// Whether a store of format 1 took this line otherwise: it kept a vertical tab inside a unit, and refused a NUL.
pub(super) fn differs_in_format1(line: &[u8]) -> bool {
    memchr::memchr2(0, b'\x0b', line).is_some()
}

/// [`normalise`] as format 1 did it. The lines that such a store has taken are recognised by their hash in this form.
pub(super) fn normalise_as_format1(line: &mut [u8]) -> Option<&str> {
    normalise_by(line, |byte| byte.is_ascii_whitespace()).ok().filter(|text| !text.contains('\0'))
}

fn normalise_by(line: &mut [u8], is_separator: impl Fn(u8) -> bool) -> Result<&str, String> {
    let start = line.iter().position(|&byte| !is_separator(byte)).unwrap_or(line.len());
    let end = line.iter().rposition(|&byte| !is_separator(byte)).map_or(start, |last| last + 1);
    let line = &mut line[start..end];
    // Without an early exit this is vectorised, and nearly every line is tidy already.
    let is_odd = |(&byte, &next): (&u8, &u8)| {
        (next < b' ') | ((byte == b' ') & (next == b' ')) | ((byte == b's') & (next == b'>'))
    };
    let needs_care =
        line.iter().zip(line.get(1..).unwrap_or_default()).fold(0, |found, pair| found | u8::from(is_odd(pair))) != 0;
    let length = if needs_care { squeeze_separators(line, is_separator) } else { line.len() };
    let text = str::from_utf8(&line[..length]).map_err(|_| NOT_UTF8)?;
    if text.len() > MAX_TOKEN_BYTES
        && let Some(unit) = text.split(' ').find(|unit| unit.len() > MAX_TOKEN_BYTES)
    {
        let length = unit.len();
        return Err(format!("a token is {length} bytes long, and the limit is {MAX_TOKEN_BYTES}; split or drop it"));
    }
    if needs_care { without_anchors(text) } else { Ok(text) }
}

/// Leaves one space for each run of separators, and returns the new length.
fn squeeze_separators(line: &mut [u8], is_separator: impl Fn(u8) -> bool) -> usize {
    let (mut length, mut follows_space) = (0, false);
    for at in 0..line.len() {
        let is_space = is_separator(line[at]);
        line[length] = if is_space { b' ' } else { line[at] };
        length += usize::from(!(is_space && follows_space));
        follows_space = is_space;
    }
    length
}

fn without_anchors(mut text: &str) -> Result<&str, String> {
    if let (START, rest) = text.split_once(' ').unwrap_or((text, "")) {
        text = rest;
    }
    if let (rest, END) = text.rsplit_once(' ').unwrap_or(("", text)) {
        text = rest;
    }
    match text.contains("s>").then(|| text.split(' ').find(|&unit| unit == START || unit == END)).flatten() {
        Some(START) => Err(format!("{START} may only start a line; put each sequence on a line of its own")),
        Some(_) => Err(format!("{END} may only end a line; put each sequence on a line of its own")),
        None => Ok(text),
    }
}
