//! Walking a view's journal together with the documents that its blocks belong to.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::block::Block;
use super::db::Db;
use super::documents::StoredDocument;
use crate::support::error::Result;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace};
use crate::support::unit::View;

/// The sequences that one document gave a view: whole blocks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub view: View,
    pub sequences: Range<u64>,
}

impl Extent {
    /// How many sequences it has.
    pub fn len(&self) -> u64 {
        self.sequences.end.saturating_sub(self.sequences.start)
    }
}

/// A stretch of a view's journal.
#[derive(Clone)]
pub(crate) struct Stretch {
    pub view: View,
    pub sequences: Range<u64>,
    /// No document with a lower number has sequences in it. Knowing that saves reading their records.
    pub first_document: u64,
}

impl Db {
    /// Visits, in the journal's order, the sequences that each document which `takes` accepts has in the stretch, with
    /// that document's number. That is not the order of the documents, since one can gain a view at any time.
    pub fn for_each_extent(
        &self,
        stretch: &Stretch,
        takes: impl Fn(&StoredDocument) -> bool,
        space: ScratchSpace,
        mut visit: impl FnMut(u64, Range<u64>) -> Result<()>,
    ) -> Result<()> {
        if stretch.sequences.is_empty() {
            return Ok(());
        }
        let mut extents = RecordSorter::new(Layout::new([64], [64, 64]), space);
        for document in self.documents_from(stretch.first_document)? {
            let document = document?;
            let Some(own) = document.sequences(stretch.view).filter(|_| takes(&document)) else { continue };
            let (start, end) = (own.start.max(stretch.sequences.start), own.end.min(stretch.sequences.end));
            if start < end {
                extents.push(&[], &[start, end, document.id])?;
            }
        }
        let extents = extents.finish()?;
        let mut extents = extents.reader()?;
        while let Some([start, end, document]) = extents.next()? {
            visit(document, start..end)?;
        }
        Ok(())
    }

    /// As [`for_each_extent`](Self::for_each_extent), but visits their blocks, with each sequence whole.
    pub fn for_each_block(
        &self,
        stretch: &Stretch,
        takes: impl Fn(&StoredDocument) -> bool,
        space: ScratchSpace,
        mut visit: impl FnMut(u64, Block) -> Result<()>,
    ) -> Result<()> {
        let (mut parts, mut next) = (self.live_parts(stretch.view, stretch.sequences.clone())?, None);
        self.for_each_extent(stretch, takes, space, |document, sequences| {
            if next != Some(sequences.start) {
                parts.skip_to(sequences.start);
            }
            let mut at = sequences.start;
            while at < sequences.end {
                let block = parts.next_whole()?.filter(|block| block.first == at);
                let block = block.ok_or_else(|| self.damaged(format!("document {document} lacks some sequences")))?;
                at += block.sequences();
                visit(document, block)?;
            }
            next = Some(at);
            Ok(())
        })
    }
}
