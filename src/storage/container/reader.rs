//! An open snapshot: finding its sections, and reading and checking its pages.

use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::cursor::SectionCursor;
use super::page::{Link, MAX_PAGE_BYTES, Page};
use super::section::{Section, SectionName};
use super::writer::MANIFEST;
use super::{Manifest, Sink, SnapshotFile};
use crate::storage::{Caching, decode};
use crate::support::error::{Error, Result};
use crate::support::zstd;

/// Without this much, even the pages on the way to one record would be read again for the next.
const MIN_CACHE_BYTES: usize = 512 << 10;

#[derive(Clone)]
struct PageBytes;

impl Weighter<u64, Arc<Page>> for PageBytes {
    fn weight(&self, _: &u64, page: &Arc<Page>) -> u64 {
        page.size() as u64 + 160
    }
}

/// Why a page could not be had. Unlike an [`Error`], a cursor can give it again and again.
#[derive(Clone, Copy)]
pub(in crate::storage) enum Fault {
    Checksum(u64),
    Malformed(u64),
    Read(ErrorKind),
}

pub(in crate::storage) struct Snapshot {
    pub(in crate::storage) file: SnapshotFile,
    directory: Section,
    /// By their offsets.
    pages: Cache<u64, Arc<Page>, PageBytes>,
}

impl Snapshot {
    pub(in crate::storage) fn new(file: SnapshotFile, directory: Section, cache_bytes: usize) -> Result<Self> {
        let bytes = cache_bytes.max(MIN_CACHE_BYTES);
        let options =
            OptionsBuilder::new().weight_capacity(bytes as u64).estimated_items_capacity(bytes >> 12).shards(4).build();
        let options = options.map_err(|cause| Error::Storage(cause.to_string()))?;
        let pages = Cache::with_options(options, PageBytes, DefaultHashBuilder::default(), DefaultLifecycle::default());
        Ok(Self { file, directory, pages })
    }

    pub(in crate::storage) fn page(&self, link: Link, caching: Caching) -> Result<Arc<Page>, Fault> {
        if let Some(page) = self.pages.get(&link.offset) {
            return Ok(page);
        }
        let page = Arc::new(self.read_page(link)?);
        if caching == Caching::Keep {
            self.pages.insert(link.offset, page.clone());
        }
        Ok(page)
    }

    fn read_page(&self, Link { offset, stored_bytes, bytes, hash }: Link) -> Result<Page, Fault> {
        if bytes as usize > MAX_PAGE_BYTES || offset.saturating_add(stored_bytes.into()) > self.file.length {
            return Err(Fault::Malformed(offset));
        }
        let mut page = vec![0; stored_bytes as usize];
        self.file.file.read_exact_at(&mut page, offset).map_err(|cause| match cause.kind() {
            // The file has been cut since it was opened.
            ErrorKind::UnexpectedEof => Fault::Checksum(offset),
            kind => Fault::Read(kind),
        })?;
        if xxh3_64(&page) != hash {
            return Err(Fault::Checksum(offset));
        }
        if stored_bytes < bytes {
            page = zstd::decompress(&page, bytes as usize).map_err(|_| Fault::Malformed(offset))?;
        }
        Page::new(page).ok_or(Fault::Malformed(offset))
    }

    pub(in crate::storage) fn error(&self, fault: Fault) -> Error {
        match fault {
            Fault::Checksum(offset) => self.file.damaged(&format!("fails its checksum in the page at byte {offset}")),
            Fault::Malformed(offset) => self.file.damaged(&format!("has a malformed page at byte {offset}")),
            Fault::Read(kind) => Error::io(&self.file.path, kind.into()),
        }
    }

    /// A record of the directory.
    pub(in crate::storage) fn listed<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>> {
        SectionCursor::new(self, Some(self.directory), Caching::Keep).get(key)?.map(decode).transpose()
    }

    pub(in crate::storage) fn manifest(&self) -> Result<Manifest> {
        self.listed(MANIFEST)?.ok_or_else(|| self.file.damaged("has no manifest"))
    }

    pub(in crate::storage) fn section(&self, name: SectionName) -> Result<Option<Section>> {
        self.listed(&name.key())
    }

    /// An unpositioned cursor. A family that the snapshot lacks has no records, but a run must be there.
    pub fn cursor(&self, name: SectionName, caching: Caching) -> Result<SectionCursor<'_>> {
        match (self.section(name)?, name) {
            (None, SectionName::Run(id)) => Err(self.file.damaged(&format!("lacks run {id}"))),
            (section, _) => Ok(SectionCursor::new(self, section, caching)),
        }
    }

    pub fn get(&self, name: SectionName, key: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(self.cursor(name, Caching::Keep)?.get(key)?.map(Vec::from))
    }

    /// Passes once over a section.
    pub(in crate::storage) fn for_each(&self, name: SectionName, each: &mut Sink) -> Result<()> {
        let mut cursor = self.cursor(name, Caching::Skip)?;
        cursor.seek(&[]);
        while let Some((key, value)) = cursor.item()? {
            each(key, value)?;
            cursor.advance();
        }
        Ok(())
    }
}
