//! An open store, and reading its records.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use rocksdb::{ColumnFamily, DB, DBRawIterator, Options, ReadOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::key_filter::KeyFilter;
use super::keys::Family;
use super::options::RocksOptions;
use crate::support::error::{Error, Result};

/// A record larger than this is damage, not data.
const MAX_RECORD_BYTES: usize = 1 << 30;

/// A reader's fixed view of a store, or the writer's live one. Clones share it.
#[derive(Clone)]
pub(crate) struct Db(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub rocks: DB,
    pub path: PathBuf,
    pub run_options: Options,
    pub next_run: AtomicU64,
    /// The writer's count of the units that are removed from the corpus but still on disk.
    pub dead: AtomicU64,
    pub key_filter: Mutex<KeyFilter>,
}

/// Whether what is read should stay in the cache. A long pass would only push out what others need again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caching {
    Keep,
    Skip,
}

impl Caching {
    /// For a sorted batch of so many keys. A large one reads most pages, each once, and would only flush the cache.
    pub fn for_batch(keys: usize) -> Self {
        if keys <= 4096 { Self::Keep } else { Self::Skip }
    }
}

impl Db {
    pub(super) fn new(rocks: DB, path: &Path, options: &RocksOptions) -> Self {
        let run_options = options.family(Family::Counts);
        Self(Arc::new(Shared {
            rocks,
            path: path.to_owned(),
            run_options,
            next_run: 0.into(),
            dead: 0.into(),
            key_filter: Mutex::default(),
        }))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub(super) fn rocks(&self) -> &DB {
        &self.0.rocks
    }

    pub(super) fn family(&self, family: Family) -> Result<&ColumnFamily> {
        self.rocks().cf_handle(family.name()).ok_or_else(|| self.damaged(format!("no {} family", family.name())))
    }

    pub(super) fn bytes(&self, family: Family, key: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(self.rocks().get_cf(self.family(family)?, key)?)
    }

    pub(super) fn record<T: DeserializeOwned>(&self, family: Family, key: &[u8]) -> Result<Option<T>> {
        self.bytes(family, key)?.map(|bytes| decode(&bytes)).transpose()
    }

    /// An unpositioned iterator over a range of keys.
    pub(super) fn scan(&self, family: Family, keys: impl rocksdb::IterateBounds, caching: Caching) -> Result<Scan<'_>> {
        let mut options = ReadOptions::default();
        options.set_iterate_range(keys);
        options.fill_cache(caching == Caching::Keep);
        Ok(Scan(self.rocks().raw_iterator_cf_opt(self.family(family)?, options)))
    }

    /// An unpositioned iterator that reads every block of a family, also those that a deletion of a range hides.
    pub(super) fn scan_all(&self, family: Family) -> Result<Scan<'_>> {
        let mut options = ReadOptions::default();
        options.fill_cache(false);
        #[expect(deprecated, reason = "the crate has no call that verifies checksums")]
        options.set_ignore_range_deletions(true);
        Ok(Scan(self.rocks().raw_iterator_cf_opt(self.family(family)?, options)))
    }

    /// Passes once over a range of records.
    pub(super) fn for_each_record(
        &self,
        family: Family,
        keys: Range<Vec<u8>>,
        mut each: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut scan = self.scan(family, keys.clone(), Caching::Skip)?;
        scan.seek(&keys.start);
        while let Some((key, value)) = scan.item()? {
            each(key, value)?;
            scan.advance();
        }
        Ok(())
    }

    pub fn damaged(&self, what: impl AsRef<str>) -> Error {
        Error::Damaged(format!("{}: {}", self.path().display(), what.as_ref()))
    }
}

/// A RocksDB iterator that reports its errors. The raw one just seems to end.
pub(super) struct Scan<'a>(DBRawIterator<'a>);

impl Scan<'_> {
    pub fn seek(&mut self, key: &[u8]) {
        self.0.seek(key);
    }

    pub fn advance(&mut self) {
        self.0.next();
    }

    pub fn item(&self) -> Result<Option<(&[u8], &[u8])>> {
        match self.0.item() {
            None => Ok(self.0.status().map(|()| None)?),
            item => Ok(item),
        }
    }
}

/// A record's bytes.
pub(crate) fn encode(record: &impl Serialize) -> Result<Vec<u8>> {
    bincode::serde::encode_to_vec(record, bincode::config::standard())
        .map_err(|cause| Error::Storage(cause.to_string()))
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
    let unreadable = |cause: &str| Error::Damaged(format!("a {name} record {cause}"));
    match bincode::serde::decode_from_slice(bytes, bincode::config::standard().with_limit::<MAX_RECORD_BYTES>()) {
        Ok((record, length)) if length == bytes.len() => Ok(record),
        Ok(_) => Err(unreadable("is too long")),
        Err(cause) => Err(unreadable(&format!("cannot be read ({cause})"))),
    }
}
