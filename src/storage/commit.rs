//! Committing: making what was written durable, in a way that lets later damage be noticed and survived.
//!
//! RocksDB takes a MANIFEST that has lost its end for one whose last write never finished, and opens an earlier state.
//! So commits are numbered in the catalog, and each one ends by writing its number to the file `COMMITTED`. A catalog
//! whose number is below that file's has lost something that was acknowledged.
//!
//! Each commit also copies the catalog's changes into the `documents` family. The catalog is a few small files that
//! every model depends on, and with the copy `salvage` can do without any of them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rocksdb::{FlushOptions, WriteBatch};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::db::Db;
use super::keys::{self, Family};
use super::record::encode;
use super::writer::Writer;
use crate::support::error::{AtPath, Error, Result};
use crate::support::partial::Partial;

pub(super) const COMMITTED: &str = "COMMITTED";

/// The first schema version whose stores have that file.
pub(super) const FIRST_SCHEMA_WITH_COMMITS: u32 = 2;

/// The catalog's keys and values.
pub(super) type CatalogRecords = BTreeMap<Vec<u8>, Vec<u8>>;

/// The hash of all of a catalog but its own checksum. With it, `salvage` can tell that no record is lost or outdated.
pub(super) fn checksum(records: &CatalogRecords) -> Vec<u8> {
    let fields = records.iter().filter(|(key, _)| *key != keys::CHECKSUM).flat_map(|(key, value)| [key, value]);
    fields.fold(0, |hash, field| xxh3_64_with_seed(field, hash)).to_be_bytes().into()
}

fn file_content(number: u64) -> Vec<u8> {
    [number.to_be_bytes(), xxh3_64(&number.to_be_bytes()).to_be_bytes()].concat()
}

/// The number of the store's last acknowledged commit, or `None` if it has no file for that.
///
/// Read it before opening the store. A live writer updates the MANIFEST first, so the catalog is then never behind.
pub(super) fn acknowledged(store: &Path) -> Result<Option<u64>> {
    let path = store.join(COMMITTED);
    let bytes = match fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.at(&path)?,
    };
    let number = bytes.first_chunk().copied().map(u64::from_be_bytes).filter(|&number| bytes == file_content(number));
    number.map(Some).ok_or_else(|| Error::Damaged(format!("{} fails its checksum", path.display())))
}

/// The writer's handle on `COMMITTED`. It overwrites 16 bytes in place, which is atomic and needs no free space.
pub(super) struct CommitFile {
    file: File,
    path: PathBuf,
    number: AtomicU64,
}

impl CommitFile {
    pub fn open(store: &Path) -> Result<Self> {
        let (path, number) = (store.join(COMMITTED), acknowledged(store)?.unwrap_or(0));
        // A copy of the store made with hard links shares the file, and must keep its own number.
        if !path.metadata().is_ok_and(|file| file.nlink() == 1) {
            let partial = Partial::file(&path)?;
            partial.handle().write_all_at(&file_content(number), 0).at(&path)?;
            partial.finish()?;
        }
        Ok(Self { file: File::options().write(true).open(&path).at(&path)?, path, number: number.into() })
    }

    fn record(&self, number: u64) -> Result<()> {
        if number != self.number.load(Ordering::Relaxed) {
            self.file.write_all_at(&file_content(number), 0).and_then(|()| self.file.sync_data()).at(&self.path)?;
            self.number.store(number, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl Db {
    fn commit_number(&self) -> Result<u64> {
        Ok(self.record(Family::Catalog, keys::COMMIT)?.unwrap_or(0))
    }

    /// Fails if this view of the store lacks a commit. `acknowledged` is what [`acknowledged`] gave before it opened.
    pub(super) fn require_commits(&self, acknowledged: Option<u64>) -> Result<()> {
        let found = self.commit_number()?;
        match acknowledged {
            Some(last) if found < last => {
                Err(self.damaged(format!("the MANIFEST has lost its end: it stops at commit {found} of {last}")))
            }
            None if self.schema()? >= FIRST_SCHEMA_WITH_COMMITS => {
                Err(self.damaged(format!("the file {COMMITTED} is missing")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn catalog_records(&self) -> Result<CatalogRecords> {
        self.records_under(Family::Catalog, &[])
    }

    /// The catalog as it was at the last commit. A store of schema version 1 has no copy, and gives no records.
    pub(super) fn catalog_copy(&self) -> Result<CatalogRecords> {
        self.records_under(Family::Documents, keys::CATALOG_COPY)
    }

    fn records_under(&self, family: Family, prefix: &[u8]) -> Result<CatalogRecords> {
        let mut records = CatalogRecords::new();
        // The catalog's keys start with a letter.
        self.for_each_record(family, prefix.to_vec()..[prefix, &[0xff]].concat(), |key, value| {
            records.insert(key[prefix.len()..].to_vec(), value.to_vec());
            Ok(())
        })?;
        Ok(records)
    }
}

impl Writer {
    /// Makes all that has been written durable, and visible to readers that open from now on.
    pub fn commit(&self) -> Result<()> {
        self.store_dead()?;
        let rocks = self.db.rocks()?;
        if rocks.latest_sequence_number() != self.committed_writes.load(Ordering::Relaxed) {
            self.number_and_copy_catalog()?;
            self.flush()?;
            self.commit_file.record(self.db.commit_number()?)?;
            self.committed_writes.store(rocks.latest_sequence_number(), Ordering::Relaxed);
            self.resize_reserve()?;
        }
        self.keep();
        Ok(())
    }

    /// Every change to a store changes its catalog. So if that equals its copy, there is no new commit to number.
    fn number_and_copy_catalog(&self) -> Result<()> {
        let (mut records, copy) = (self.db.catalog_records()?, self.db.catalog_copy()?);
        if records == copy {
            return Ok(());
        }
        let (mut batch, documents) = (WriteBatch::default(), self.db.family(Family::Documents)?);
        records.insert(keys::COMMIT.into(), encode(&(self.db.commit_number()? + 1))?);
        records.insert(keys::CHECKSUM.into(), checksum(&records));
        for key in [keys::COMMIT, keys::CHECKSUM] {
            batch.put_cf(self.db.family(Family::Catalog)?, key, &records[key]);
        }
        for key in copy.keys().filter(|&key| !records.contains_key(key)) {
            batch.delete_cf(documents, [keys::CATALOG_COPY, key].concat());
        }
        for (key, value) in records.iter().filter(|&(key, value)| copy.get(key) != Some(value)) {
            batch.put_cf(documents, [keys::CATALOG_COPY, key].concat(), value);
        }
        self.write(batch)
    }

    /// Writes the record families' memtables to synced tables, all in one atomic step.
    pub(super) fn flush(&self) -> Result<()> {
        let families = Family::RECORDS.iter().map(|&family| self.db.family(family)).collect::<Result<Vec<_>>>()?;
        Ok(self.db.rocks()?.flush_cfs_opt(&families, &FlushOptions::default())?)
    }
}
