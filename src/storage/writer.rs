//! The one writer of a store: opening it, creating and upgrading a store, and closing it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rocksdb::{DB, WaitForCompactOptions, WriteBatch};

use super::commit::CommitFile;
use super::damage::naming_table;
use super::db::{Db, STAGING};
use super::fork::require_threads;
use super::keys::{self, Family};
use super::lock::Lock;
use super::open::{LOST_AND_FOUND, MARKER, stored_schema};
use super::options::RocksOptions;
use super::reserve::{self, Reserve};
use super::{migrations, version};
use crate::support::budget::{Budget, MIB};
use crate::support::error::{AtPath, Result};
use crate::support::partial;
use crate::support::shares;

/// Holds the store's lock. Takes up to a quarter of the budget that it is opened with.
pub(crate) struct Writer {
    pub(super) db: Db,
    /// Whether blocks of an unfinished change may lie beyond the journal's head.
    pub(super) has_loose_blocks: bool,
    pub(super) commit_file: CommitFile,
    /// RocksDB's count of writes at this writer's last commit, which tells whether there is anything new to commit.
    pub(super) committed_writes: AtomicU64,
    // Fields are dropped in order: RocksDB closes, the reserve is taken back, an unused new store is deleted, and then
    // the lock is released.
    reserve: Option<Reserve>,
    new_store: Option<NewStore>,
    _lock: Lock,
}

/// Deletes a store that was just created, unless something was committed to it.
struct NewStore {
    path: PathBuf,
    /// How many folders were made for it.
    new_folders: usize,
    is_kept: AtomicBool,
}

impl NewStore {
    fn delete(&self) -> std::io::Result<()> {
        partial::empty_folder(&self.path, &[MARKER, LOST_AND_FOUND])?;
        fs::remove_file(self.path.join(MARKER))?;
        self.path.ancestors().take(self.new_folders).try_for_each(fs::remove_dir)
    }
}

impl Drop for NewStore {
    fn drop(&mut self) {
        if !*self.is_kept.get_mut() {
            // The error that led here matters more.
            let _ = self.delete();
        }
    }
}

impl Writer {
    /// Opens an existing store, and upgrades it if it has an earlier schema version.
    pub fn open(path: &Path, budget: Budget) -> Result<Self> {
        let (lock, schema) = lock(path)?;
        version::require_known(path, schema)?;
        Self::start(path, &options(budget), lock, Some(Reserve::held(path)))?.upgraded()
    }

    /// As [`open`](Self::open), for work that frees space and so must be possible on a full disk.
    pub fn open_to_free_space(path: &Path, budget: Budget) -> Result<Self> {
        let (lock, schema) = lock(path)?;
        version::require_known(path, schema)?;
        require_threads()?;
        // A compaction in the background could use up the reserve before the deletion is committed.
        let options = options(budget).with_background_compaction(reserve::free_bytes(path)? > reserve::MAX_BYTES);
        Self::start(path, &options, lock, Some(Reserve::released(path)?))?.upgraded()
    }

    /// Opens a store, first creating it if the folder is missing or empty. A new store lasts only if it is committed to.
    pub fn create(path: &Path, budget: Budget) -> Result<Self> {
        require_threads()?;
        let new_folders = path.ancestors().take_while(|folder| !folder.exists() && *folder != "").count();
        if !Db::exists(path) {
            Db::require_vacant(path)?;
            fs::create_dir_all(path).at(path)?;
            File::create(path.join(MARKER)).at(path)?;
        }
        let (lock, schema) = lock(path)?;
        if schema > 0 {
            version::require_known(path, schema)?;
            return Self::start(path, &options(budget), lock, Some(Reserve::held(path)))?.upgraded();
        }
        // Also if the folders were there: a command that made them may have been killed before it synced them.
        partial::sync_ancestors(path).at(path)?;
        let new_store = NewStore { path: path.to_owned(), new_folders, is_kept: false.into() };
        let mut writer = Self::start(path, &options(budget), lock, Some(Reserve::held(path)))?;
        writer.new_store = Some(new_store);
        writer.upgraded()
    }

    /// Upgrades a store, and returns the schema version that it had.
    pub fn migrate(path: &Path, budget: Budget) -> Result<u32> {
        Self::migrate_by(path, budget, migrations::STEPS)
    }

    pub(super) fn migrate_by(path: &Path, budget: Budget, steps: &[migrations::Step]) -> Result<u32> {
        let (lock, schema) = lock(path)?;
        if schema as usize > steps.len() {
            version::require_known(path, schema)?;
        } else if schema as usize == steps.len() {
            return Ok(schema);
        }
        let writer = Self::start(path, &options(budget), lock, Some(Reserve::held(path)))?;
        migrations::run(&writer, steps)?;
        writer.load_counters()?;
        writer.commit()?;
        writer.settle().map(|()| schema)
    }

    /// A store in an empty folder that has no records yet, not even its schema version. It gets no reserve yet.
    pub(super) fn blank(path: &Path, budget: Budget) -> Result<Self> {
        File::create(path.join(MARKER)).at(path)?;
        Self::start(path, &options(budget), Lock::take(path)?, None)
    }

    /// Gives a store that began [`blank`](Self::blank) the current schema version and its reserve.
    pub(super) fn prepare_for_use(path: &Path, budget: Budget) -> Result<()> {
        Self::open(path, budget)?.close()
    }

    fn start(path: &Path, options: &RocksOptions, lock: Lock, reserve: Option<Reserve>) -> Result<Self> {
        require_threads()?;
        // First, because on a full disk this may be what makes room for the rest.
        let staging = path.join(STAGING);
        fs::create_dir_all(&staging).and_then(|()| partial::empty_folder(&staging, &[])).at(&staging)?;
        let commit_file = CommitFile::open(path)?;
        let mut database = options.database();
        database.create_if_missing(true);
        database.create_missing_column_families(true);
        let rocks = DB::open_cf_descriptors(&database, path, options.descriptors(Family::all()))
            .map_err(|error| naming_table(path, error.into()))?;
        Ok(Self {
            db: Db::new(rocks, path, options),
            has_loose_blocks: true,
            commit_file,
            committed_writes: u64::MAX.into(),
            reserve,
            new_store: None,
            _lock: lock,
        })
    }

    /// Brings the store to the current schema version, and clears away what a killed writer left.
    fn upgraded(self) -> Result<Self> {
        migrations::run(&self, migrations::STEPS)?;
        self.load_counters()?;
        self.delete_unlisted_runs()?;
        Ok(self)
    }

    fn load_counters(&self) -> Result<()> {
        self.db
            .0
            .counters
            .next_run
            .store(self.db.record(Family::Catalog, keys::NEXT_RUN)?.unwrap_or(0), Ordering::Relaxed);
        self.db.0.counters.dead.store(self.db.stored_dead()?, Ordering::Relaxed);
        Ok(())
    }

    /// Notes that a new store now holds something, and is not to be deleted.
    pub(super) fn keep(&self) {
        if let Some(new_store) = &self.new_store {
            new_store.is_kept.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn resize_reserve(&self) -> Result<()> {
        self.reserve.as_ref().map_or(Ok(()), |reserve| self.db.record_bytes().map(|bytes| reserve.cover(bytes)))
    }

    pub fn db(&self) -> &Db {
        &self.db
    }

    /// RocksDB may flush after any batch, so each must leave the store consistent.
    pub(super) fn write(&self, batch: WriteBatch) -> Result<()> {
        Ok(self.db.rocks()?.write_without_wal(batch)?)
    }

    /// Commits, and waits for compactions. Closing would cancel them, so a store that only short commands write to
    /// would gain files for ever.
    pub fn close(self) -> Result<()> {
        self.commit()?;
        self.reclaim()?;
        self.settle()
    }

    /// Closes after work that may have failed. A store that gained nothing by the failed work is left as it was.
    pub fn close_after(self, outcome: Result<()>, has_gained: bool) -> Result<()> {
        let closed = if outcome.is_ok() || has_gained { self.close() } else { Ok(()) };
        outcome.and(closed)
    }

    /// Closes once the compactions that are due have finished.
    pub(super) fn settle(self) -> Result<()> {
        Ok(self.db.rocks()?.wait_for_compact(&WaitForCompactOptions::default())?)
    }
}

fn options(budget: Budget) -> RocksOptions {
    RocksOptions::new(shares::WRITER_CACHE.of(budget), shares::MEMTABLE.of(budget).min(32 * MIB))
}

/// Takes the writer's lock, checks that no commit is lost and reads the schema version, changing nothing.
fn lock(path: &Path) -> Result<(Lock, u32)> {
    Ok((Lock::take(path)?, stored_schema(path)?))
}
