//! The side of a [`Db`] that only a store has: RocksDB, and what its writer counts.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use rocksdb::{ColumnFamily, DB, Options, ReadOptions};

use super::caching::Caching;
use super::db::{Backend, Db, Shared};
use super::key_filter::KeyFilter;
use super::keys::Family;
use super::options::RocksOptions;
use crate::support::error::{Error, Result};

pub(super) type RocksScan<'a> = rocksdb::DBRawIterator<'a>;

pub(super) struct Rocks {
    pub db: DB,
    pub run_options: Options,
}

/// What the writer keeps in memory. In a reader it stays empty.
#[derive(Default)]
pub(super) struct Counters {
    pub next_run: AtomicU64,
    /// The units that are removed from the corpus but still on disk.
    pub dead: AtomicU64,
    pub key_filter: Mutex<KeyFilter>,
}

impl Db {
    pub(super) fn new(db: DB, path: &Path, options: &RocksOptions) -> Self {
        let backend = Backend::Rocks(Rocks { db, run_options: options.family(Family::Counts) });
        Self(Arc::new(Shared { backend, path: path.to_owned(), counters: Counters::default() }))
    }

    pub(super) fn store(&self) -> Result<&Rocks> {
        match &self.0.backend {
            Backend::Rocks(rocks) => Ok(rocks),
            Backend::Snapshot(_) => Err(Error::Unsupported(format!("{} is no store", self.path().display()))),
        }
    }

    pub(super) fn rocks(&self) -> Result<&DB> {
        self.store().map(|rocks| &rocks.db)
    }

    pub(super) fn family(&self, family: Family) -> Result<&ColumnFamily> {
        self.rocks()?.cf_handle(family.name()).ok_or_else(|| self.damaged(format!("no {} family", family.name())))
    }

    pub(super) fn scan_rocks(&self, family: Family, keys: Range<Vec<u8>>, caching: Caching) -> Result<RocksScan<'_>> {
        let mut options = ReadOptions::default();
        options.set_iterate_range(keys);
        options.fill_cache(caching == Caching::Keep);
        Ok(self.rocks()?.raw_iterator_cf_opt(self.family(family)?, options))
    }

    pub(super) fn scan_all_blocks(&self, family: Family) -> Result<RocksScan<'_>> {
        let mut options = ReadOptions::default();
        options.fill_cache(false);
        #[expect(deprecated, reason = "the crate has no call that verifies checksums")]
        options.set_ignore_range_deletions(true);
        Ok(self.rocks()?.raw_iterator_cf_opt(self.family(family)?, options))
    }
}
