//! Writing a run to RocksDB files of its own, which are later deleted as whole files.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use rocksdb::{IngestExternalFileOptions, SstFileWriter};

use super::db::Db;
use super::keys::{self, Family};
use super::run::Run;
use crate::support::error::{AtPath, Result};
use crate::support::monitor::Monitor;

/// A file's index is built in memory, so a long run is split.
const MAX_FILE_BYTES: u64 = 256 << 20;

impl Db {
    /// Gives no new run an id below `first`, so that this store's runs can join those of another in a snapshot.
    pub fn skip_run_ids(&self, first: u64) {
        self.0.counters.next_run.fetch_max(first, Ordering::Relaxed);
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
        Self::with_id(db, family, db.0.counters.next_run.fetch_add(1, Ordering::Relaxed))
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

    /// Writes all the records of a run of another store or of a snapshot, and finishes.
    pub(super) fn copy(mut self, source: &Db, run: &Run, monitor: &Monitor) -> Result<Option<Run>> {
        source.for_each_in_run(run, |key, value| self.put(key, value).and_then(|()| monitor.check()))?;
        self.finish()
    }

    fn put_raw(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let path = self.db.staging().join(format!("{}-{}.sst", self.run.id, self.paths.len()));
                let file = SstFileWriter::create(&self.db.store()?.run_options);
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
        self.db.rocks()?.ingest_external_file_cf_opts(
            self.db.family(self.run.family)?,
            &options,
            self.paths.clone(),
        )?;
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
