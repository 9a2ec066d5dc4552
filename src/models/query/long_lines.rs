//! Keeping one very long sequence or query within the memory budget.

use super::OpenModel;
use crate::models::lexicon::{Anchors, END_ID, START_ID, Sequences};
use crate::support::budget::MIB;
use crate::support::error::{Error, Result};
use crate::support::shares;
use crate::support::unit::{END, START};

/// A line of up to this many bytes fits in any budget. A longer one is looked up in pieces of about this size.
pub(super) const SHORT_LINE_BYTES: usize = 64 << 10;
/// One line may take this much under any budget, out of what the program itself is allowed.
const MIN_LINE_MEMORY: usize = 8 * MIB;
/// A unit's text is copied when it is looked up, folded to lower case, listed and printed.
const COPIES_OF_A_UNIT: usize = 4;

impl OpenModel {
    /// Fails if a line, at `bytes_per_unit` beside its text, takes more than one query may. The error's line is 1.
    pub(super) fn check_line_fits(&self, line: &str, bytes_per_unit: usize) -> Result<()> {
        self.excess(line, bytes_per_unit).map_or(Ok(()), |cause| Err(Error::input("sequence", 1, cause)))
    }

    /// What to say if one of these lines is too long to be scored within the budget.
    #[cfg(store)]
    pub fn why_too_long(&self, lines: &str) -> Option<String> {
        let mut lines = (lines.len() > SHORT_LINE_BYTES).then(|| lines.lines())?;
        lines.find_map(|line| self.excess(line, self.bytes_per_scored_unit()))
    }

    fn excess(&self, line: &str, bytes_per_unit: usize) -> Option<String> {
        if line.len() <= SHORT_LINE_BYTES {
            return None;
        }
        let lengths = line.split_ascii_whitespace().map(str::len);
        let (units, longest) = lengths.fold((0usize, 0), |(units, longest), length| (units + 1, length.max(longest)));
        let needed = units.saturating_mul(bytes_per_unit).saturating_add(line.len() + COPIES_OF_A_UNIT * longest);
        let available = self.space().bytes;
        (needed > available.max(MIN_LINE_MEMORY)).then(|| {
            // What a caller has reserved grows with the budget.
            let with_reserved = (needed.div_ceil(MIB) * shares::QUERY.of(self.budget())).div_ceil(available);
            let enough = shares::QUERY.whole_for(with_reserved);
            format!("a line of {units} units does not fit in the budget; split it, or give --memory {enough}M")
        })
    }

    /// Fails if a text is too long to read as English, which takes many times its size.
    pub fn check_english_fits(&self, text: &str) -> Result<()> {
        let most = shares::LONGEST_ENGLISH_LINE.of(self.budget());
        if text.len() <= most {
            return Ok(());
        }
        Err(Error::input(
            "the text",
            None,
            format!("it has {} bytes, and the budget allows {most}; shorten it, or raise --memory", text.len()),
        ))
    }

    /// The ids of one long line. Looking up all its units at once would take many times the line's own size.
    pub(super) fn encode_in_pieces(&self, line: &str, anchors: Anchors) -> Result<Sequences> {
        let (mut ids, mut rest, mut is_first) = (Vec::new(), line.trim_ascii(), true);
        loop {
            let beyond = rest.as_bytes().get(SHORT_LINE_BYTES..).unwrap_or_default();
            let end = beyond.iter().position(u8::is_ascii_whitespace).map_or(rest.len(), |at| SHORT_LINE_BYTES + at);
            let (piece, is_last) = (&rest[..end], end == rest.len());
            let anchors = Anchors { start: anchors.start && is_first, end: anchors.end && is_last };
            let more = self.vocabulary().encode(&[piece], anchors)?.ids;
            if (!is_first && more.first() == Some(&START_ID)) || (!is_last && more.last() == Some(&END_ID)) {
                return Err(Error::input(
                    "sequence",
                    1,
                    format!("{START} may only begin a sequence, and {END} only end it"),
                ));
            }
            ids.extend(more);
            if is_last {
                return Ok(Sequences { ends: vec![ids.len()], ids });
            }
            (rest, is_first) = (rest[end..].trim_ascii_start(), false);
        }
    }
}
