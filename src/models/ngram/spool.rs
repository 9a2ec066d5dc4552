//! Sorted entries that wait between two passes, packed as pages.

use super::entry::Entry;
use crate::storage::{GramPage, GramPageBuilder, Page, PageBuilder};
use crate::support::error::Result;
use crate::support::sort::ScratchSpace;
use crate::support::spool::Spool;

pub(super) struct EntrySpool {
    pages: Spool,
    page: GramPageBuilder,
}

impl EntrySpool {
    /// For keys of `order` ids.
    pub fn new(order: usize, space: &ScratchSpace) -> Self {
        Self { pages: Spool::new(&space.folder), page: GramPageBuilder::new(order as u8) }
    }

    /// Keys must ascend.
    #[inline]
    pub fn push(&mut self, key: &[u32], entry: &Entry) -> Result<()> {
        self.page.push(key, &entry.0);
        if self.page.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.page.flush(|_, bytes| self.pages.write_frame(bytes))
    }

    pub fn into_reader(mut self) -> Result<EntryReader> {
        self.flush()?;
        let mut reader =
            EntryReader { pages: self.pages, at: 0, bytes: Vec::new(), page: GramPage::default(), is_done: false };
        reader.next_page()?;
        Ok(reader)
    }
}

pub(super) struct EntryReader {
    pages: Spool,
    at: u64,
    bytes: Vec<u8>,
    page: GramPage,
    is_done: bool,
}

impl EntryReader {
    #[inline]
    pub fn key(&self) -> Option<&[u32]> {
        (!self.is_done).then(|| self.page.key())
    }

    #[inline]
    pub fn entry(&self) -> Entry {
        Entry(self.page.value())
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        if self.page.advance() { Ok(()) } else { self.next_page() }
    }

    fn next_page(&mut self) -> Result<()> {
        self.is_done = self.at == self.pages.end();
        if self.is_done {
            return Ok(());
        }
        self.pages.read_frame(&mut self.at, &mut self.bytes)?;
        self.page.load(&self.bytes)
    }
}
