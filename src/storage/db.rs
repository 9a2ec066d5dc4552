//! An open store or snapshot, and reading its records.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::container::{SectionCursor, SectionName, Snapshot};
use super::keys::Family;
#[cfg(store)]
use super::rocks::{Counters, Rocks, RocksScan};
use super::version;
use super::{Caching, decode};
use crate::support::error::{Error, Result};

/// The folder in a store for files that are being written.
pub(super) const STAGING: &str = "staging";

/// A reader's fixed view of a store or snapshot, or the writer's live one of a store. Clones share it.
#[derive(Clone)]
pub(crate) struct Db(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub backend: Backend,
    pub path: PathBuf,
    #[cfg(store)]
    pub counters: Counters,
}

pub(super) enum Backend {
    #[cfg(store)]
    Rocks(Rocks),
    Snapshot(Snapshot),
}

/// How much of a store a reader opens. Opening a family opens all of its files, so a query leaves out the corpus. A
/// snapshot is one file, and takes no notice of this.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope<'a> {
    Catalog,
    /// The catalog and these models, at a cost that does not depend on what else the store holds.
    Named(&'a [&'a str]),
    Models,
    Everything,
}

impl Db {
    /// Messages call it `path`.
    pub(super) fn of_snapshot(snapshot: Snapshot, path: &Path) -> Result<Self> {
        let db = Self(Arc::new(Shared {
            backend: Backend::Snapshot(snapshot),
            path: path.to_owned(),
            #[cfg(store)]
            counters: Counters::default(),
        }));
        version::require_known(path, db.schema()?).map(|()| db)
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Where the writer keeps unfinished and scratch files: on the store's own disk, and emptied at each opening.
    pub fn staging(&self) -> PathBuf {
        self.path().join(STAGING)
    }

    pub(super) fn snapshot(&self) -> Result<&Snapshot> {
        match &self.0.backend {
            #[cfg(store)]
            Backend::Rocks(_) => Err(Error::Unsupported(format!("{} is no snapshot", self.path().display()))),
            Backend::Snapshot(snapshot) => Ok(snapshot),
        }
    }

    pub(super) fn bytes(&self, family: Family, key: &[u8]) -> Result<Option<Vec<u8>>> {
        match &self.0.backend {
            #[cfg(store)]
            Backend::Rocks(rocks) => Ok(rocks.db.get_cf(self.family(family)?, key)?),
            Backend::Snapshot(snapshot) => snapshot.get(SectionName::Records(family), key),
        }
    }

    pub(super) fn record<T: DeserializeOwned>(&self, family: Family, key: &[u8]) -> Result<Option<T>> {
        self.bytes(family, key)?.map(|bytes| decode(&bytes)).transpose()
    }

    /// An unpositioned iterator over a range of keys.
    pub(super) fn scan(&self, family: Family, keys: Range<Vec<u8>>, caching: Caching) -> Result<Scan<'_>> {
        Ok(match &self.0.backend {
            #[cfg(store)]
            Backend::Rocks(_) => Scan::Rocks(self.scan_rocks(family, keys, caching)?),
            Backend::Snapshot(snapshot) => {
                Scan::Snapshot(snapshot.cursor(SectionName::Records(family), caching)?.within(keys))
            }
        })
    }

    /// An unpositioned iterator that reads every block of a family, also those that a deletion of a range hides.
    pub(super) fn scan_all(&self, family: Family) -> Result<Scan<'_>> {
        Ok(match &self.0.backend {
            #[cfg(store)]
            Backend::Rocks(_) => Scan::Rocks(self.scan_all_blocks(family)?),
            Backend::Snapshot(snapshot) => {
                Scan::Snapshot(snapshot.cursor(SectionName::Records(family), Caching::Skip)?)
            }
        })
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

/// An iterator over records. A failure to move shows in the next [`item`](Self::item).
pub(super) enum Scan<'a> {
    #[cfg(store)]
    Rocks(RocksScan<'a>),
    Snapshot(SectionCursor<'a>),
}

impl Scan<'_> {
    pub fn seek(&mut self, key: &[u8]) {
        match self {
            #[cfg(store)]
            Self::Rocks(scan) => scan.seek(key),
            Self::Snapshot(cursor) => cursor.seek(key),
        }
    }

    pub fn advance(&mut self) {
        match self {
            #[cfg(store)]
            Self::Rocks(scan) => scan.next(),
            Self::Snapshot(cursor) => cursor.advance(),
        }
    }

    pub fn item(&self) -> Result<Option<(&[u8], &[u8])>> {
        match self {
            // After an error, RocksDB's iterator just seems to end.
            #[cfg(store)]
            Self::Rocks(scan) => scan.item().map_or_else(|| Ok(scan.status().map(|()| None)?), |item| Ok(Some(item))),
            Self::Snapshot(cursor) => cursor.item(),
        }
    }
}
