//! An index of a view: suffix arrays that count and locate a phrase of any length.
//!
//! The journal is cut into *segments*, each as large as the memory allowed when it was built. A segment is one run. It
//! has its sequences as a *text* of coded ids, and the places in that text sorted by what follows them, so the
//! occurrences of a phrase are one range of that order. An update adds a segment, and rebuilds small neighbours as one.
//! Removed sequences are first only noted, and a segment is rebuilt once it has many.

mod builder;
mod family;
mod layout;
mod search;
mod segment;
mod suffixes;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use family::IndexFamily;
pub(crate) use search::{Coded, Index};

use crate::storage::{Db, Position};
use crate::support::error::Result;
use crate::support::unit::View;

/// The table whose runs are the segments, in the order of [`IndexState::segments`].
const SEGMENTS: &str = "segments";

/// The part of an index that is kept in its record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct IndexState {
    /// In the journal's order.
    segments: Vec<SegmentState>,
    /// The last document number and the count of amendments that the corpus had at the last update.
    last_document: u64,
    amendments: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct SegmentState {
    /// The stretch of the journal that it covers.
    sequences: Range<u64>,
    /// The lowest number of its documents.
    first_document: u64,
    /// Whether it holds nothing but a part of a document that is too large for one segment.
    is_part: bool,
    /// A suffix starts at each unit, and before each sequence.
    suffixes: u32,
    /// The sequences that it holds but the corpus has lost, in order, and their suffixes.
    removed: Vec<Range<u64>>,
    removed_suffixes: u64,
}

impl IndexState {
    /// Notes the sequences that have left the corpus between two places of its journal.
    fn note_removals(&mut self, db: &Db, view: View, span: &Range<Position>) -> Result<()> {
        for block in db.removed_parts(view, span.start.removed..span.end.removed)? {
            let block = block?;
            let at = self.segments.partition_point(|segment| segment.sequences.end <= block.first);
            if let Some(segment) = self.segments.get_mut(at).filter(|it| it.sequences.contains(&block.first)) {
                segment.removed_suffixes += block.units() + block.sequences();
                let sequences = block.first..block.first + block.sequences().max(1);
                match segment.removed.last_mut() {
                    Some(last) if (last.start..=last.end).contains(&sequences.start) => last.end = sequences.end,
                    _ => segment.removed.push(sequences),
                }
            }
        }
        self.segments.iter_mut().for_each(|segment| segment.removed.sort_by_key(|sequences| sequences.start));
        Ok(())
    }

    /// No document with a lower number than this has sequences that are newer than the index.
    fn first_new_document(&self, amendments: u64) -> u64 {
        if amendments == self.amendments { self.last_document + 1 } else { 0 }
    }
}

impl SegmentState {
    fn has_lost(&self, sequence: u64) -> bool {
        let at = self.removed.partition_point(|removed| removed.end <= sequence);
        self.removed.get(at).is_some_and(|removed| removed.contains(&sequence))
    }

    fn live_suffixes(&self) -> u64 {
        u64::from(self.suffixes).saturating_sub(self.removed_suffixes)
    }
}
