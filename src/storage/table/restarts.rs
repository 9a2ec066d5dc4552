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

/// The start of each restart's key, as a number that sorts as the keys do. A search compares these, and reads a key only
/// where they tie.
#[derive(Default)]
pub(super) struct Heads(Vec<u64>);

impl Heads {
    /// So many are compared at once, without a branch.
    const STRIDE: usize = 8;

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Takes them from `heads`, unless it has them. A page that is only walked never needs them.
    #[inline(always)]
    pub fn fill<I: Iterator<Item = u64>>(&mut self, heads: impl FnOnce() -> I) {
        if self.0.is_empty() {
            self.0.extend(heads());
            self.0.extend([u64::MAX; Self::STRIDE]);
        }
    }

    /// The first restart from `restart` on that is beyond a key with this head. `is_reached` decides ties.
    #[inline(always)]
    pub fn first_beyond(&self, mut restart: usize, head: u64, is_reached: impl Fn(usize) -> bool) -> usize {
        loop {
            let less: usize = self.0[restart..][..Self::STRIDE].iter().map(|&other| usize::from(other < head)).sum();
            restart += less;
            if less < Self::STRIDE {
                break;
            }
        }
        let mut end = self.0.len() - Self::STRIDE;
        let is_reached = |restart: usize| self.0[restart] == head && is_reached(restart);
        if restart < end && is_reached(restart) {
            while end - restart > 1 {
                let middle = restart.midpoint(end);
                if is_reached(middle) { restart = middle } else { end = middle }
            }
            return end;
        }
        restart
    }
}
