//! Tables: sorted keys with a few numbers each, packed into pages.
//!
//! A table is a short list of runs. An update adds a run of new values, in which zero means deleted, and the newest run
//! that has a key gives its value. To *fold* runs is to merge them into one. Neighbouring runs are folded until each is
//! four times the size of the next, so the amortised cost of an update is proportional to its own size.

mod cursor;
mod finder;
mod gram_page;
mod gram_reader;
mod packed_page;
mod refolding;
mod restarts;
#[cfg(test)]
mod tests;
mod text_page;
mod varint;

use std::marker::PhantomData;

pub(crate) use cursor::{Cursor, compare_keys};
pub(crate) use finder::Finder;
pub(crate) use gram_page::{GramPageBuilder, Grams, MAX_GRAM};
pub(crate) use gram_reader::GramPage;
pub(crate) use packed_page::{PackedGrams, repack};
pub(crate) use refolding::Refolding;
pub(crate) use text_page::Texts;

use super::caching::Caching;
use super::catalog::Tables;
use super::db::Db;
use super::keys::Family;
use super::{Run, RunWriter};
use crate::support::error::{Error, Result};

/// A page is closed by the entry that takes it past this size.
const PAGE_BYTES: usize = 4000;
const FOLD_RATIO: u64 = 4;
/// Each run is one more file to open and search, so a run smaller than this is always folded with the next newer one.
const MIN_RUN_BYTES: u64 = 16 << 10;

/// An entry's value. All zero means deleted.
pub(crate) type Numbers = [u64; 6];

/// These numbers, and zero for the rest.
#[inline]
pub(crate) fn numbers<const N: usize>(first: [u64; N]) -> Numbers {
    std::array::from_fn(|index| first.get(index).copied().unwrap_or(0))
}

/// A kind of key, and how pages of such keys are coded.
pub(crate) trait Format {
    /// A key is a slice of these.
    type Item: Copy + Ord + Send;
    type Page: Page<Self::Item>;
    type Builder: PageBuilder<Self::Item>;

    /// Appends bytes that sort as the key does.
    fn write_key(key: &[Self::Item], bytes: &mut Vec<u8>);
    fn read_key(bytes: &[u8], key: &mut Vec<Self::Item>);
}

/// A position in one page.
pub(crate) trait Page<T>: Default + Send {
    /// Moves to the first entry of these bytes.
    fn load(&mut self, bytes: &[u8]) -> Result<()>;
    /// Moves to the next entry, if there is one.
    fn advance(&mut self) -> bool;
    /// Moves forward to the first entry not less than `target`, and says whether it is equal. `None` if all are less.
    fn seek(&mut self, target: &[T]) -> Option<bool>;
    /// Moves back to the first entry.
    fn rewind(&mut self);
    fn key(&self) -> &[T];
    fn value(&self) -> Numbers;
}

pub(crate) trait PageBuilder<T>: Send {
    /// `shape` is a page's first byte: the shortest key's length for grams, and the numbers in a value for texts.
    fn new(shape: u8) -> Self;
    /// Keys must ascend.
    fn push(&mut self, key: &[T], value: &Numbers);
    fn is_full(&self) -> bool;
    /// Hands the page's last key and its bytes to `sink`, unless it is empty, and starts another.
    fn flush(&mut self, sink: impl FnOnce(&[T], &[u8]) -> Result<()>) -> Result<()>;
}

fn malformed_page() -> Error {
    Error::Damaged("a page of a table is malformed".into())
}

/// Names one of a model's tables and says how it is stored.
pub(crate) struct Table<F> {
    pub name: &'static str,
    family: Family,
    shape: u8,
    format: PhantomData<F>,
}

impl Table<Grams> {
    /// Keys of `shortest` to [`MAX_GRAM`] ids.
    pub const fn of_grams(name: &'static str, family: Family, shortest: u8) -> Self {
        Self { name, family, shape: shortest, format: PhantomData }
    }

    /// The same table, to be written in other pages that [`GramPage`] reads.
    pub const fn coded_as<F: Format<Page = GramPage>>(&self) -> Table<F> {
        Table { name: self.name, family: self.family, shape: self.shape, format: PhantomData }
    }
}

impl Table<Texts> {
    /// Keys of bytes, with the first `width` numbers of each value.
    pub const fn of_texts(name: &'static str, family: Family, width: u8) -> Self {
        Self { name, family, shape: width, format: PhantomData }
    }
}

impl<F: Format> Table<F> {
    pub fn cursor<'a>(&self, db: &'a Db, tables: &Tables, caching: Caching) -> Cursor<'a, F> {
        Cursor::new(db, tables.get(self.name).map_or(&[], Vec::as_slice), caching)
    }

    /// For lookups in any order. It keeps up to `bytes` of pages.
    pub fn finder(&self, db: &Db, tables: &Tables, bytes: usize) -> Finder<F> {
        Finder::new(db, tables.get(self.name).map_or(&[], Vec::as_slice), bytes)
    }

    pub fn writer<'a>(&self, db: &'a Db) -> TableWriter<'a, F> {
        TableWriter { run: RunWriter::new(db, self.family), page: F::Builder::new(self.shape), key: Vec::new() }
    }

    /// Adds a newly written run to the table as its newest, and folds neighbouring runs whose sizes are too close.
    pub fn add(&self, db: &Db, tables: &mut Tables, run: Option<Run>) -> Result<()> {
        let runs = tables.entry(self.name.into()).or_default();
        runs.extend(run);
        let (mut start, mut newer_bytes) = (runs.len(), 0);
        while start > 0 && (start == runs.len() || runs[start - 1].bytes < MIN_RUN_BYTES.max(FOLD_RATIO * newer_bytes))
        {
            start -= 1;
            newer_bytes += runs[start].bytes;
        }
        self.fold_from(db, runs, start)
    }

    /// Folds the table into one run.
    pub fn fold(&self, db: &Db, tables: &mut Tables) -> Result<()> {
        tables.get_mut(self.name).map_or(Ok(()), |runs| self.fold_from(db, runs, 0))
    }

    fn fold_from(&self, db: &Db, runs: &mut Vec<Run>, start: usize) -> Result<()> {
        if runs.len() - start < 2 {
            return Ok(());
        }
        let mut cursor = Cursor::<F>::new(db, &runs[start..], Caching::Skip);
        // Deleted entries must be kept while there are older runs, which may still have their keys.
        cursor.shows_deleted = start > 0;
        let mut writer = self.writer(db);
        cursor.seek(&[])?;
        while let Some(key) = cursor.key() {
            writer.push(key, &cursor.value())?;
            cursor.advance()?;
        }
        runs.truncate(start);
        runs.extend(writer.finish()?);
        Ok(())
    }
}

/// Writes a run of a table.
pub(crate) struct TableWriter<'a, F: Format> {
    run: RunWriter<'a>,
    page: F::Builder,
    key: Vec<u8>,
}

impl<F: Format> TableWriter<'_, F> {
    /// Keys must ascend.
    #[inline]
    pub fn push(&mut self, key: &[F::Item], value: &Numbers) -> Result<()> {
        self.page.push(key, value);
        if self.page.is_full() { self.flush() } else { Ok(()) }
    }

    /// A page is stored under its last key, so one seek finds the page that would hold any key.
    fn flush(&mut self) -> Result<()> {
        self.page.flush(|last, bytes| {
            self.key.clear();
            F::write_key(last, &mut self.key);
            self.run.put(&self.key, bytes)
        })
    }

    pub fn finish(mut self) -> Result<Option<Run>> {
        self.flush()?;
        self.run.finish()
    }
}
