//! Runs: sorted records that are written once, to files of their own, and deleted as whole files.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use rocksdb::{IngestExternalFileOptions, SstFileWriter};
use serde::{Deserialize, Serialize};

use super::db::{Caching, Db, Scan};
use super::keys::{self, Family};
use crate::support::error::{AtPath, Result};

/// A file's index is built in memory, so a long run is split.
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub family: Family,
    pub id: u64,
    pub records: u64,
    /// The size of its files.
    pub bytes: u64,
}

impl Db {
    /// The value of one of a run's records.
    pub fn run_record(&self, run: &Run, key: &[u8]) -> Result<Vec<u8>> {
        let value = self.bytes(run.family, &keys::run_record(run.id, key))?;
        value.ok_or_else(|| self.damaged(format!("run {} lacks a record", run.id)))
    }

    /// Gives no new run an id below `first`, so that this store's runs can join those of another in a snapshot.
    pub fn skip_run_ids(&self, first: u64) {
        self.0.next_run.fetch_max(first, Ordering::Relaxed);
    }
}

/// Writes one run, by way of the staging folder. `db` must therefore be the writer's.
pub(crate) struct RunWriter<'a> {
    db: &'a Db,
    run: Run,
    file: Option<SstFileWriter<'a>>,
    paths: Vec<PathBuf>,
}

impl<'a> RunWriter<'a> {
    pub fn new(db: &'a Db, family: Family) -> Self {
        Self::with_id(db, family, db.0.next_run.fetch_add(1, Ordering::Relaxed))
    }

    pub(super) fn with_id(db: &'a Db, family: Family, id: u64) -> Self {
        Self { db, run: Run { family, id, records: 0, bytes: 0 }, file: None, paths: Vec::new() }
    }

    /// Keys must ascend.
    pub fn put(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        if self.file.as_ref().is_some_and(|file| file.file_size() >= MAX_FILE_BYTES) {
            self.close_file()?;
        }
        self.run.records += 1;
        self.put_raw(&keys::run_record(self.run.id, key), value)
    }

    fn put_raw(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let path = self.db.staging().join(format!("{}-{}.sst", self.run.id, self.paths.len()));
                let file = SstFileWriter::create(&self.db.0.run_options);
                file.open(&path)?;
                self.paths.push(path);
                none.insert(file)
            }
        };
        Ok(file.put(key, value)?)
    }

    fn close_file(&mut self) -> Result<()> {
        if let (Some(mut file), Some(path)) = (self.file.take(), self.paths.last()) {
            file.finish()?;
            let bytes = path.metadata().at(path)?.len();
            self.run.bytes += bytes;
            read_back(path, bytes);
        }
        Ok(())
    }

    /// Adds the run to the store, where the writer can read it. It lasts only if a generation lists it. A run
    /// without records is `None`.
    pub fn finish(mut self) -> Result<Option<Run>> {
        if self.run.records == 0 {
            return Ok(None);
        }
        self.put_raw(&keys::run_end(self.run.id), &[])?;
        self.close_file()?;
        let mut options = IngestExternalFileOptions::default();
        options.set_move_files(true);
        self.db.rocks().ingest_external_file_cf_opts(self.db.family(self.run.family)?, &options, self.paths.clone())?;
        Ok(Some(self.run))
    }
}

impl Drop for RunWriter<'_> {
    fn drop(&mut self) {
        for path in &self.paths {
            // Gone already if the run was finished; what cannot be removed now goes at the next opening.
            let _ = std::fs::remove_file(path);
        }
    }
}

/// RocksDB drops a file that it has written from the system's cache, and the next query or update would fetch it a
/// page at a time. This asks for it back, in the background.
#[cfg(target_os = "linux")]
fn read_back(path: &Path, bytes: u64) {
    use std::os::fd::AsRawFd;
    // The kernel cuts each request to its read-ahead limit.
    const STEP: usize = 128 << 10;
    let Ok(file) = std::fs::File::open(path) else { return };
    for offset in (0..bytes).step_by(STEP) {
        // SAFETY: the descriptor is open, and the call only gives advice.
        unsafe { libc::posix_fadvise(file.as_raw_fd(), offset as _, STEP as _, libc::POSIX_FADV_WILLNEED) };
    }
}

#[cfg(not(target_os = "linux"))]
fn read_back(_: &Path, _: u64) {}

/// Reads a run's records, by key or in order.
pub(crate) struct RunCursor<'a> {
    scan: Scan<'a>,
    id: u64,
}

impl<'a> RunCursor<'a> {
    /// A cursor that is on no record until it is told to [`seek`](Self::seek).
    pub fn new(db: &'a Db, run: &Run, caching: Caching) -> Result<Self> {
        let scan = db.scan(run.family, keys::run_record(run.id, &[])..keys::run_end(run.id), caching)?;
        Ok(Self { scan, id: run.id })
    }

    /// Moves to the first record whose key is not less than `key`.
    pub fn seek(&mut self, key: &[u8]) {
        self.scan.seek(&keys::run_record(self.id, key));
    }

    /// Moves on from the current record, which must exist.
    pub fn advance(&mut self) {
        self.scan.advance();
    }

    /// The current key and value, or `None` past the last record.
    pub fn record(&self) -> Result<Option<(&[u8], &[u8])>> {
        Ok(self.scan.item()?.map(|(key, value)| (&key[keys::RUN_PREFIX..], value)))
    }
}
