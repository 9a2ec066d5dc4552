//! How a document's prose was laid out before its whitespace was made regular: where each word stood, and which line
//! ends were the ends of paragraphs.

use std::ops::Range;

use itertools::Itertools;

use super::original::Spacing;

/// Nobody wraps text at more characters than this.
pub(super) const WIDEST_WRAP: usize = 160;

/// Positions are bytes of [`Document::text`](super::document::Document::text), and both lists ascend. The default
/// says that the text is the original, with a paragraph a line.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layout {
    /// Each word that had other than one character of whitespace before it, with its character offset in the original.
    pub(super) anchors: Vec<(usize, usize)>,
    /// The spaces that end a paragraph, and the newlines that do not. Stores keep a hash of the text, so what is found
    /// out about its paragraphs is noted here and the text stays as it is.
    pub(super) exceptions: Vec<usize>,
    /// Only a whole document has it, and no slice.
    pub(super) spacing: Spacing,
}

impl Layout {
    pub fn paragraphs(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let newlines = memchr::memchr_iter(b'\n', text.as_bytes());
        let ends = newlines.merge(self.exceptions.iter().copied()).dedup_with_count();
        let ends = ends.filter(|&(count, _)| count == 1).map(|(_, end)| end).chain([text.len()]);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end)).filter(|range| !range.is_empty())
    }

    /// The layout of `text[bytes]`, which starts at the character offset `first` of the original.
    pub fn slice(&self, bytes: Range<usize>, first: usize) -> Self {
        let anchors = &self.anchors[self.anchors.partition_point(|&(byte, _)| byte <= bytes.start)..];
        let anchors =
            anchors.iter().take_while(|(byte, _)| *byte < bytes.end).map(|(byte, at)| (byte - bytes.start, *at));
        let exceptions = &self.exceptions[self.exceptions.partition_point(|&byte| byte < bytes.start)..];
        let exceptions = exceptions.iter().take_while(|&&byte| byte < bytes.end).map(|byte| byte - bytes.start);
        let anchors = [(0, first)].into_iter().chain(anchors).collect();
        Self { anchors, exceptions: exceptions.collect(), spacing: Spacing::default() }
    }
}

/// Finds words' character offsets in the original, from left to right.
#[derive(Default)]
pub(crate) struct Offsets {
    byte: usize,
    character: usize,
    anchors_passed: usize,
}

impl Offsets {
    /// `bytes` has no whitespace, and does not start before the end of the last range that was asked for.
    pub fn of(&mut self, layout: &Layout, text: &str, bytes: Range<usize>) -> Range<usize> {
        while let Some(&anchor) = layout.anchors.get(self.anchors_passed).filter(|anchor| anchor.0 <= bytes.start) {
            (self.byte, self.character) = anchor;
            self.anchors_passed += 1;
        }
        let start = self.character + text[self.byte..bytes.start].chars().count();
        (self.byte, self.character) = (bytes.end, start + text[bytes].chars().count());
        start..self.character
    }
}

/// The width at which these lines were wrapped, if they were. One line in twenty may be longer.
pub(super) fn wrap_width(lines: &str) -> Option<usize> {
    let mut counts = [0; WIDEST_WRAP + 2];
    lines.lines().for_each(|line| counts[line.chars().take(WIDEST_WRAP + 1).count()] += 1);
    let (outliers, mut longer) = (counts.iter().sum::<usize>() / 20, 0);
    let width = counts.iter().rposition(|count| {
        longer += count;
        longer > outliers
    });
    width.filter(|&width| width <= WIDEST_WRAP)
}

/// Whether `line` ends a paragraph or is a heading, in text wrapped at `width` without blank lines. The sign is that
/// the next word would easily have fitted.
pub(super) fn ends_paragraph(line: &str, next: &str, width: usize) -> bool {
    const OPENERS: [&str; 14] =
        ["The", "A", "An", "He", "She", "It", "They", "We", "This", "There", "In", "On", "When", "But"];
    let (first, last) = (next.split(' ').next().unwrap_or(next), line.rsplit(' ').next().unwrap_or(line));
    let (length, is_finished) =
        (line.chars().count(), line.ends_with(['.', '!', '?', ':', '"', '”', '\'', '’', '-', '—']));
    if next.starts_with(char::is_lowercase) || line.ends_with([',', ';']) {
        false
    } else if is_finished {
        4 * (length + first.chars().count()) < 3 * width
    } else {
        let is_title = !last.starts_with(char::is_lowercase);
        2 * length < width && (is_title || OPENERS.contains(&first) || next.starts_with(['"', '“']))
    }
}
