//! The `sequences` format: a sequence a line, its units split on ASCII whitespace.

use std::io::{ErrorKind, Read};
use std::ops::Range;

use crate::support::budget::MIB;
use crate::support::error::{Error, Result};
use crate::support::limits::{MAX_LINE_BYTES, MAX_TOKEN_BYTES};
use crate::support::unit::{END, START};

const READ_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
pub(crate) const NOT_UTF8: &str = "this is not UTF-8 text; convert the file, for example with iconv -t UTF-8, or if it is \
    compressed, end its name in .gz, .zst, .bz2 or .xz";
pub(crate) const CR_ALONE: &str = "lines end in CR alone; convert the file, for example with tr '\\r' '\\n'";

/// One line of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    /// Its units with single spaces between them, less a leading `<s>` and a trailing `</s>`. Empty if it is blank.
    pub text: &'a str,
}

/// A place between two lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LinePosition {
    /// How many lines are before it.
    pub lines: u64,
    pub bytes: u64,
}

/// Reads lines as they arrive. After a malformed one it goes on with the next; a failure to read ends the input.
pub(crate) struct Lines<R> {
    reader: R,
    label: String,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read and not yet handed out.
    unread: Range<usize>,
    current: Range<usize>,
    position: LinePosition,
    is_terminated: bool,
    has_ended: bool,
    /// Whether what comes next is the rest of a line that was refused for its length.
    is_overlong: bool,
}

impl<R: Read> Lines<R> {
    /// `label` is what errors call the input.
    pub fn new(reader: R, label: impl Into<String>) -> Self {
        Self::resuming(reader, label, LinePosition::default())
    }

    /// For a reader that is at `position` already.
    pub fn resuming(reader: R, label: impl Into<String>, position: LinePosition) -> Self {
        Self {
            reader,
            label: label.into(),
            buffer: Vec::new(),
            unread: 0..0,
            current: 0..0,
            position,
            is_terminated: true,
            has_ended: false,
            is_overlong: false,
        }
    }

    /// The next line, blank or not.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        if !self.advance()? {
            return Ok(None);
        }
        let number = self.position.lines;
        Ok(Some(Line { number, text: self.sequence()? }))
    }

    /// The place after the current line.
    pub fn position(&self) -> LinePosition {
        self.position
    }

    /// Whether the current line has its line end. If not, it is the last, and may be half written.
    pub fn is_terminated(&self) -> bool {
        self.is_terminated
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let mut searched = 0;
        loop {
            let found = memchr::memchr(b'\n', &self.buffer[self.unread.clone()][searched..]).map(|at| searched + at);
            let length = found.unwrap_or(self.unread.len());
            if self.is_overlong || length > MAX_LINE_BYTES {
                self.consume(length + usize::from(found.is_some()));
                if !std::mem::replace(&mut self.is_overlong, found.is_none()) {
                    self.position.lines += 1;
                    return Err(self.error(format!("the line is over {} MiB; split it", MAX_LINE_BYTES / MIB)));
                }
            } else if found.is_some() || (self.has_ended && length > 0) {
                self.current = self.unread.start..self.unread.start + length;
                // Files that were joined with cat have a mark at each seam.
                if self.buffer[self.current.clone()].starts_with(BYTE_ORDER_MARK) {
                    self.current.start += BYTE_ORDER_MARK.len();
                }
                self.is_terminated = found.is_some();
                self.consume(length + usize::from(found.is_some()));
                self.position.lines += 1;
                return Ok(true);
            }
            searched = if found.is_some() { 0 } else { self.unread.len() };
            if found.is_none() {
                if self.has_ended {
                    return Ok(false);
                }
                self.fill()?;
            }
        }
    }

    /// The current line without the whitespace at its ends.
    pub fn bytes(&self) -> &[u8] {
        self.buffer[self.current.clone()].trim_ascii()
    }

    /// The current line as it was read, without its line feed.
    pub fn untrimmed(&self) -> &[u8] {
        &self.buffer[self.current.clone()]
    }

    /// The current line as [`Line::text`]. It is tidied in place, so ask once.
    pub fn sequence(&mut self) -> Result<&str> {
        let (label, number) = (&self.label, self.position.lines);
        if let Some(cause) = self.refusal_of_line_ends() {
            return Err(self.error(cause.into()));
        }
        normalise(&mut self.buffer[self.current.clone()]).map_err(|cause| Error::input(label, number, cause))
    }

    /// Why the current line is no line, if it is all that remains of a file whose lines end in CR.
    pub fn refusal_of_line_ends(&self) -> Option<&'static str> {
        (!self.is_terminated && self.bytes().contains(&b'\r'))
            .then(|| if is_text(self.bytes()) { CR_ALONE } else { NOT_UTF8 })
    }

    fn error(&self, cause: String) -> Error {
        Error::input(&self.label, self.position.lines, cause)
    }

    fn consume(&mut self, bytes: usize) {
        self.unread.start += bytes;
        self.position.bytes += bytes as u64;
    }

    fn fill(&mut self) -> Result<()> {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
            self.buffer.truncate(self.unread.end + READ_BYTES);
            self.buffer.shrink_to(self.unread.end + MIB);
        }
        self.current = 0..0;
        self.buffer.resize(self.unread.end + READ_BYTES, 0);
        loop {
            match self.reader.read(&mut self.buffer[self.unread.end..]) {
                Ok(read) => {
                    self.unread.end += read;
                    self.has_ended = read == 0;
                    return Ok(());
                }
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => {
                    (self.has_ended, self.unread) = (true, 0..0);
                    return Err(Error::io(&self.label, cause));
                }
            }
        }
    }
}

/// UTF-16 is valid UTF-8 as long as it holds ASCII, but for its zeros.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok() && memchr::memchr(0, bytes).is_none()
}

/// Turns a line into [`Line::text`] in place, or says what is wrong with it.
pub(crate) fn normalise(line: &mut [u8]) -> Result<&str, String> {
    let start = line.len() - line.trim_ascii_start().len();
    let mut length = line.trim_ascii().len();
    let line = &mut line[start..][..length];
    // Without an early exit this is vectorised, and nearly every line is tidy already.
    let is_odd = |(&byte, &next): (&u8, &u8)| {
        (next < b' ') | ((byte == b' ') & (next == b' ')) | ((byte == b's') & (next == b'>'))
    };
    let needs_care = line.first().is_some_and(|&first| {
        line.iter().zip(&line[1..]).fold(u8::from(first < b' '), |found, pair| found | u8::from(is_odd(pair))) != 0
    });
    if needs_care {
        length = squeeze_whitespace(line);
    }
    let text = str::from_utf8(&line[..length]).ok().filter(|text| !needs_care || !text.contains('\0'));
    let text = text.ok_or(NOT_UTF8)?;
    if text.len() > MAX_TOKEN_BYTES
        && let Some(unit) = text.split(' ').find(|unit| unit.len() > MAX_TOKEN_BYTES)
    {
        let length = unit.len();
        return Err(format!("a token is {length} bytes long, and the limit is {MAX_TOKEN_BYTES}; split or drop it"));
    }
    if needs_care { without_anchors(text) } else { Ok(text) }
}

/// Leaves one space for each run of whitespace, and returns the new length.
fn squeeze_whitespace(line: &mut [u8]) -> usize {
    let (mut length, mut follows_space) = (0, false);
    for at in 0..line.len() {
        let is_space = line[at].is_ascii_whitespace();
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

#[cfg(test)]
mod tests {
    use std::io::{self, Read};

    use itertools::Itertools;

    use super::*;

    fn read_all(reader: impl Read) -> Vec<Result<String, String>> {
        let mut lines = Lines::new(reader, "in");
        let next = || lines.next_line().map(|line| line.map(|line| line.text.to_owned())).transpose();
        std::iter::from_fn(next).map(|line| line.map_err(|error| error.to_string())).collect()
    }

    /// The format's definition, written plainly.
    fn plain(line: &[u8]) -> Option<String> {
        let text = str::from_utf8(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)).ok()?;
        if !text.ends_with('\n') && text.trim_ascii().contains('\r') {
            return None;
        }
        let units = text.split_ascii_whitespace().collect_vec();
        let units = units.strip_prefix(&[START]).unwrap_or(&units);
        let units = units.strip_suffix(&[END]).unwrap_or(units);
        let is_bad = |unit: &&str| [START, END].contains(unit) || unit.contains('\0') || unit.len() > MAX_TOKEN_BYTES;
        (!units.iter().any(is_bad)).then(|| units.join(" "))
    }

    struct Trickle<'a>(&'a [u8], usize);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(self.1 as u64).read(buffer)
        }
    }

    #[test]
    fn arbitrary_input_in_any_pieces_reads_as_the_definition_says() {
        let long = [b'x'; MAX_TOKEN_BYTES];
        let words = "a|b|é| | | |\t|\r|\n|\n|\r\n|<s>|</s>|<unk>|s>|\0|\x0b|\x0c|\u{feff}".split('|');
        let pieces = words.map(str::as_bytes).chain([&b"\xff"[..], b"\xc3", &long]).collect_vec();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let input = (0..random.usize(..14)).flat_map(|_| pieces[random.usize(..pieces.len())]).copied();
            let input = input.collect_vec();
            let wanted = input.split_inclusive(|&byte| byte == b'\n').map(plain).collect_vec();
            let found = read_all(Trickle(&input, random.usize(1..200))).into_iter().map(Result::ok).collect_vec();
            assert_eq!(found, wanted, "{:?}", String::from_utf8_lossy(&input));
        }
    }

    #[test]
    fn a_line_past_the_limit_is_refused_and_the_next_is_read() {
        let long = io::repeat(b' ').take(MAX_LINE_BYTES as u64 + 3 * READ_BYTES as u64);
        let lines = read_all(b"a\n".chain(long).chain(&b"\nb\nc <s>"[..]));
        let anchor = "in:4: <s> may only start a line; put each sequence on a line of its own";
        let wanted = [Ok("a"), Err("in:2: the line is over 64 MiB; split it"), Ok("b"), Err(anchor)];
        assert_eq!(lines, wanted.map(|line| line.map(String::from).map_err(String::from)));
    }
}
