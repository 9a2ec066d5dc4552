//! What all pages share: a shape byte, entries, the offset of each restart, and the number of restarts. A restart is an
//! entry that spells out its key, for a search to start from.

use super::{PAGE_BYTES, malformed_page};
use crate::support::error::Result;

/// Where a restart is in its page, little-endian.
type Offset = [u8; 2];

/// A page that is being written.
pub(super) struct OpenPage {
    pub bytes: Vec<u8>,
    restarts: Vec<u16>,
}

impl OpenPage {
    pub fn new(shape: u8) -> Self {
        Self { bytes: vec![shape], restarts: Vec::new() }
    }

    /// Makes the next entry a restart.
    pub fn restart(&mut self) {
        self.restarts.push(self.bytes.len() as u16);
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes.len() >= PAGE_BYTES
    }

    /// Hands the finished page to `sink`, unless it is empty, and starts another.
    pub fn flush(&mut self, sink: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        if self.restarts.is_empty() {
            return Ok(());
        }
        let restarts = self.restarts.len() as u8;
        self.bytes.extend(self.restarts.drain(..).flat_map(u16::to_le_bytes));
        self.bytes.push(restarts);
        let outcome = sink(&self.bytes);
        self.bytes.truncate(1);
        outcome
    }
}

/// A stored page's shape, its bytes up to the end of the entries, and its restarts' offsets.
#[inline]
pub(super) fn split(page: &[u8]) -> Result<(usize, &[u8], &[Offset])> {
    let (&restarts, rest) = page.split_last().ok_or_else(malformed_page)?;
    let end = rest.len().checked_sub(2 * usize::from(restarts)).ok_or_else(malformed_page)?;
    Ok((page[0].into(), &rest[..end], rest[end..].as_chunks().0))
}
