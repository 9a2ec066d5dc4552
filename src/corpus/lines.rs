//! Reading input a line at a time, with a bound on a line's length.

use std::io::{ErrorKind, Read};
use std::ops::Range;

use super::sequence::{differs_in_format1, normalise, normalise_as_format1};
use crate::support::budget::{Budget, MIB};
use crate::support::error::{Error, Result};
use crate::support::limits::MAX_LINE_BYTES;
use crate::support::shares::{self, Share};

const FIRST_READ_BYTES: usize = 512;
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

/// The longest line that the memory budget allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineLimit {
    pub bytes: usize,
    /// Which share of the budget that is, so that an error can name the budget that would do.
    pub share: Share,
    /// Whether a longer line counts as malformed, which `--skip-bad` passes over. One past [`MAX_LINE_BYTES`] always does.
    pub may_skip: bool,
}

impl LineLimit {
    pub const WIDEST: Self = Self { bytes: MAX_LINE_BYTES, share: shares::INGESTED_LINE, may_skip: true };

    pub fn new(share: Share, budget: Budget) -> Self {
        Self { bytes: share.of(budget), share, may_skip: false }
    }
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
    /// Whether the reader's end is only a pause.
    awaits_more: bool,
    limit: LineLimit,
    /// How many bytes of a line that is too long have been dropped so far.
    dropped: usize,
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
            awaits_more: false,
            limit: LineLimit::WIDEST,
            dropped: 0,
        }
    }

    pub fn limited(self, limit: LineLimit) -> Self {
        Self { limit: LineLimit { bytes: limit.bytes.min(MAX_LINE_BYTES), ..limit }, ..self }
    }

    /// For a reader that may get more after it has run out. [`advance`](Self::advance) then gives only whole lines,
    /// until [`expect_no_more`](Self::expect_no_more) is called.
    pub fn awaiting_more(self) -> Self {
        Self { awaits_more: true, ..self }
    }

    pub fn expect_no_more(&mut self) {
        self.awaits_more = false;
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

    /// Whether part of a line has arrived, and the rest has not.
    pub fn has_unfinished_line(&self) -> bool {
        !self.unread.is_empty() || self.dropped > 0
    }

    pub fn reader_mut(&mut self) -> &mut R {
        &mut self.reader
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let mut searched = 0;
        loop {
            let found = memchr::memchr(b'\n', &self.buffer[self.unread.clone()][searched..]).map(|at| searched + at);
            let length = found.unwrap_or(self.unread.len());
            if self.dropped > 0 || length > self.limit.bytes {
                self.consume(length + usize::from(found.is_some()));
                self.drop_from_long_line(length, found.is_some() || self.has_ended)?;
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
            if found.is_none() && (self.has_ended || (self.fill()? == 0 && self.awaits_more)) {
                return Ok(false);
            }
        }
    }

    /// Counts more bytes of a line that is too long. It fails once for the line, as soon as it can tell the reason.
    fn drop_from_long_line(&mut self, bytes: usize, is_line_end: bool) -> Result<()> {
        let (was_refused, length) = (self.dropped > MAX_LINE_BYTES, self.dropped.saturating_add(bytes));
        self.dropped = if is_line_end { 0 } else { length };
        if was_refused || (length <= MAX_LINE_BYTES && !is_line_end) {
            return Ok(());
        }
        self.position.lines += 1;
        if length > MAX_LINE_BYTES {
            return Err(self.error(format!("the line is over {} MiB; split it", MAX_LINE_BYTES / MIB)));
        }
        let mebibytes = length.div_ceil(MIB);
        let error = self.error(format!(
            "the line has {mebibytes} MiB, which is too much for the budget; split it, or give --memory {}M",
            self.limit.share.whole_for(mebibytes)
        ));
        Err(if self.limit.may_skip { error } else { Error::Unsupported(error.to_string()) })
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

    /// Whether [`format1_sequence`](Self::format1_sequence) may differ from [`sequence`](Self::sequence).
    pub fn differs_in_format1(&self) -> bool {
        differs_in_format1(&self.buffer[self.current.clone()])
    }

    /// [`sequence`](Self::sequence) as a store of format 1 took it, or `None` if that refused it.
    pub fn format1_sequence(&mut self) -> Option<&str> {
        self.refusal_of_line_ends().is_none().then(|| normalise_as_format1(&mut self.buffer[self.current.clone()]))?
    }

    /// [`bytes`](Self::bytes) as text.
    pub fn text(&self) -> Result<&str> {
        let text = str::from_utf8(self.bytes()).ok().filter(|text| !text.contains('\0')).ok_or(NOT_UTF8);
        self.refusal_of_line_ends().map_or(text, Err).map_err(|cause| self.error(cause.into()))
    }

    /// A file whose lines end in CR alone reads as one long line. This says so if the current line is such a one.
    pub fn refusal_of_line_ends(&self) -> Option<&'static str> {
        (!self.is_terminated && self.bytes().contains(&b'\r'))
            .then(|| if is_text(self.bytes()) { CR_ALONE } else { NOT_UTF8 })
    }

    pub fn error(&self, cause: String) -> Error {
        Error::input(&self.label, self.position.lines, cause)
    }

    fn consume(&mut self, bytes: usize) {
        self.unread.start += bytes;
        self.position.bytes += bytes as u64;
    }

    /// Reads more, and returns how many bytes came.
    fn fill(&mut self) -> Result<usize> {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
            self.buffer.truncate(self.unread.end + READ_BYTES);
            self.buffer.shrink_to(self.unread.end + MIB);
        }
        self.current = 0..0;
        // Reads start small, since clearing a large buffer would be most of the work on a small file.
        let wanted = (self.position.bytes as usize).saturating_add(self.unread.end).clamp(FIRST_READ_BYTES, READ_BYTES);
        self.buffer.resize(self.unread.end + wanted, 0);
        loop {
            match self.reader.read(&mut self.buffer[self.unread.end..]) {
                Ok(read) => {
                    self.unread.end += read;
                    self.has_ended = read == 0 && !self.awaits_more;
                    return Ok(read);
                }
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => {
                    (self.has_ended, self.unread, self.dropped) = (true, 0..0, 0);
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

#[cfg(test)]
mod tests {
    use std::io::{self, Read};

    use itertools::Itertools;

    use super::*;
    use crate::corpus::looks_like_utf16;
    use crate::support::limits::MAX_TOKEN_BYTES;
    use crate::support::unit::{END, START};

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
        if looks_like_utf16(text.strip_suffix('\n').unwrap_or(text).as_bytes()) {
            return None;
        }
        let units =
            text.split([' ', '\t', '\n', '\r', '\x0b', '\x0c', '\0']).filter(|unit| !unit.is_empty()).collect_vec();
        let units = units.strip_prefix(&[START]).unwrap_or(&units);
        let units = units.strip_suffix(&[END]).unwrap_or(units);
        let is_bad = |unit: &&str| [START, END].contains(unit) || unit.len() > MAX_TOKEN_BYTES;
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
    fn nul_separates_units_unless_the_text_is_utf16() {
        assert_eq!(
            read_all(&b"a b\0c\n\0\0\0d\x0be\nf g\0\n"[..]),
            ["a b c", "d e", "f g"].map(|line| Ok(line.into()))
        );
        for text in ["a b\nc\n", "да нет\nда\n", "a b"] {
            for encode in [u16::to_le_bytes, u16::to_be_bytes] {
                let lines = read_all(&text.encode_utf16().flat_map(encode).collect_vec()[..]);
                assert!(
                    lines.iter().any(|line| line.as_ref().is_err_and(|cause| cause.contains("UTF-16"))),
                    "{lines:?}"
                );
            }
        }
    }

    #[test]
    fn no_piece_of_a_long_line_is_read_however_it_arrives() {
        let (input, limit) = (b"a\nlong long long\nb b\nlong long long", LineLimit { bytes: 8, ..LineLimit::WIDEST });
        for size in 1..input.len() {
            let mut lines = Lines::new(std::collections::VecDeque::new(), "in").limited(limit).awaiting_more();
            let mut found = Vec::new();
            for piece in input.chunks(size).map(Some).chain([None]) {
                match piece {
                    Some(piece) => lines.reader_mut().extend(piece),
                    None => lines.expect_no_more(),
                }
                while let Some(line) = lines.next_line().transpose() {
                    found.push(line.map_or_else(|error| error.to_string()[..4].to_owned(), |line| line.text.into()));
                }
            }
            assert_eq!(found, ["a", "in:2", "b b", "in:4"], "pieces of {size}");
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
