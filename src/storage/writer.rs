//! The one writer of a store: it publishes generations, and deletes what none lists.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rocksdb::{DB, FlushOptions, WaitForCompactOptions, WriteBatch};

use super::catalog::Generation;
use super::damage::naming_table;
use super::db::{Db, encode};
use super::fork::require_threads;
use super::keys::{self, Family};
use super::migrations;
use super::open::{LOST_AND_FOUND, MARKER, stored_schema};
use super::options::Settings;
use crate::support::budget::{Budget, MIB};
use crate::support::error::{AtPath, Error, Result};
use crate::support::partial;

/// The folder in a store for files that are being written.
const STAGING: &str = "staging";

/// Holds the store's lock. Takes up to a quarter of the budget that it is opened with.
pub(crate) struct Writer {
    pub(super) db: Db,
    /// Whether blocks of an unfinished change may lie beyond the journal's head.
    pub(super) has_loose_blocks: bool,
    // Fields are dropped in order: RocksDB closes, an unused new store is deleted, and then the lock is released.
    tentative: Option<Tentative>,
    _lock: Lock,
}

/// The right to write to a store.
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing would not do: a child that another thread is starting shares the file for a moment.
        let _ = self.0.unlock();
    }
}

/// Deletes a new store to which nothing was committed.
struct Tentative {
    path: PathBuf,
    /// How many folders were made for it.
    new_folders: usize,
    is_kept: AtomicBool,
}

impl Tentative {
    fn delete(&self) -> std::io::Result<()> {
        partial::empty_folder(&self.path, &[MARKER, LOST_AND_FOUND])?;
        fs::remove_file(self.path.join(MARKER))?;
        self.path.ancestors().take(self.new_folders).try_for_each(fs::remove_dir)
    }
}

impl Drop for Tentative {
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
        migrations::require_known(path, schema)?;
        Self::start(path, budget, lock)?.upgraded()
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
            migrations::require_known(path, schema)?;
            return Self::start(path, budget, lock)?.upgraded();
        }
        let tentative = Tentative { path: path.to_owned(), new_folders, is_kept: false.into() };
        let mut writer = Self::start(path, budget, lock)?;
        let created = migrations::run(&writer, migrations::STEPS);
        writer.tentative = Some(tentative);
        created.and_then(|()| writer.tidied())
    }

    /// Upgrades a store, and returns the schema version that it had.
    pub fn migrate(path: &Path, budget: Budget) -> Result<u32> {
        Self::migrate_by(path, budget, migrations::STEPS)
    }

    pub(super) fn migrate_by(path: &Path, budget: Budget, steps: &[migrations::Step]) -> Result<u32> {
        let (lock, schema) = lock(path)?;
        if schema as usize == steps.len() {
            return Ok(schema);
        } else if schema as usize > steps.len() {
            return migrations::require_known(path, schema).map(|()| schema);
        }
        let writer = Self::start(path, budget, lock)?;
        migrations::run(&writer, steps)?;
        writer.settle().map(|()| schema)
    }

    /// A store in an empty folder that has no records yet, not even its schema version.
    pub(super) fn blank(path: &Path, budget: Budget) -> Result<Self> {
        File::create(path.join(MARKER)).at(path)?;
        Self::start(path, budget, Self::exclude(path)?)
    }

    /// Keeps every other writer out until the lock is dropped, also from a store that is damaged.
    pub fn exclude(path: &Path) -> Result<Lock> {
        Db::require(path)?;
        let marker = path.join(MARKER);
        let lock = File::open(&marker).at(path)?;
        match lock.try_lock() {
            // A restore may have put another store in its place.
            Ok(()) if partial::is_at(&lock, &marker) => Ok(Lock(lock)),
            Ok(()) | Err(TryLockError::WouldBlock) => Err(Error::Locked(path.to_owned())),
            Err(TryLockError::Error(cause)) => Err(Error::io(path, cause)),
        }
    }

    fn start(path: &Path, budget: Budget, lock: Lock) -> Result<Self> {
        require_threads()?;
        // Before RocksDB needs room: on a full disk, this may be what makes some.
        let staging = path.join(STAGING);
        fs::create_dir_all(&staging).and_then(|()| partial::empty_folder(&staging, &[])).at(&staging)?;
        let settings = Settings::new(budget.memory() / 8, (budget.memory() / 32).min(32 * MIB));
        let mut options = settings.database();
        options.create_if_missing(true);
        options.create_missing_column_families(true);
        let rocks = DB::open_cf_descriptors(&options, path, settings.descriptors(Family::all()))
            .map_err(|error| naming_table(path, error.into()))?;
        Ok(Self { db: Db::new(rocks, path, settings), has_loose_blocks: true, tentative: None, _lock: lock })
    }

    fn upgraded(self) -> Result<Self> {
        migrations::run(&self, migrations::STEPS)?;
        self.tidied()
    }

    /// Clears away what a killed writer left.
    fn tidied(self) -> Result<Self> {
        self.db.0.next_run.store(self.db.record(Family::Catalog, keys::NEXT_RUN)?.unwrap_or(0), Ordering::Relaxed);
        self.db.0.dead.store(self.stored_dead()?, Ordering::Relaxed);
        self.delete_unlisted_runs()?;
        Ok(self)
    }

    fn stored_dead(&self) -> Result<u64> {
        Ok(self.db.record(Family::Catalog, keys::DEAD)?.unwrap_or(0))
    }

    pub fn db(&self) -> &Db {
        &self.db
    }

    /// Makes `generation` the model's next one, durably, and returns it with its number. Runs that no published
    /// generation lists are deleted, so publish every run that is to be kept.
    pub fn publish(&self, model: &str, mut generation: Generation) -> Result<Generation> {
        generation.number = self.db.generation(model)?.map_or(0, |last| last.number) + 1;
        let catalog = self.db.family(Family::Catalog)?;
        let mut batch = WriteBatch::default();
        batch.put_cf(catalog, keys::model(model), encode(&generation)?);
        batch.put_cf(catalog, keys::NEXT_RUN, encode(&self.db.0.next_run.load(Ordering::Relaxed))?);
        self.change_models(batch)?;
        Ok(generation)
    }

    pub fn drop_model(&self, model: &str) -> Result<()> {
        let mut batch = WriteBatch::default();
        batch.delete_cf(self.db.family(Family::Catalog)?, keys::model(model));
        self.change_models(batch)
    }

    pub(super) fn change_models(&self, batch: WriteBatch) -> Result<()> {
        self.write(batch)?;
        self.forget_passed_removals()?;
        self.commit()?;
        self.delete_unlisted_runs()
    }

    /// RocksDB may flush after any batch, so each must leave the store consistent.
    pub(super) fn write(&self, batch: WriteBatch) -> Result<()> {
        Ok(self.db.rocks().write_without_wal(batch)?)
    }

    /// Makes all that has been written durable, and visible to readers that open from now on.
    pub fn commit(&self) -> Result<()> {
        let dead = self.db.0.dead.load(Ordering::Relaxed);
        if dead != self.stored_dead()? {
            let mut batch = WriteBatch::default();
            batch.put_cf(self.db.family(Family::Catalog)?, keys::DEAD, encode(&dead)?);
            self.write(batch)?;
        }
        self.flush()?;
        if let Some(tentative) = &self.tentative {
            tentative.is_kept.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Writes the record families' memtables to synced tables, all in one atomic step.
    pub(super) fn flush(&self) -> Result<()> {
        let families = Family::RECORDS.iter().map(|&family| self.db.family(family)).collect::<Result<Vec<_>>>()?;
        Ok(self.db.rocks().flush_cfs_opt(&families, &FlushOptions::default())?)
    }

    /// Deletes the files of runs that were replaced, or never published.
    pub fn delete_unlisted_runs(&self) -> Result<()> {
        let (published, drafts) = (self.db.generations()?, self.db.drafts()?);
        let listed: HashSet<u64> =
            published.values().chain(&drafts).flat_map(Generation::runs).map(|run| run.id).collect();
        let files = self.db.rocks().live_files()?;
        for family in Family::RUNS {
            let of_family = files.iter().filter(|file| file.column_family_name == family.name());
            let stored: BTreeSet<u64> = of_family.filter_map(|file| keys::run_of(file.start_key.as_ref()?)).collect();
            // Each deletion syncs the MANIFEST, so neighbours go in one. It passes over level 0, where no run is,
            // since runs never overlap.
            let stored = Vec::from_iter(stored);
            for unlisted in stored.split(|run| listed.contains(run)) {
                if let (Some(&first), Some(&last)) = (unlisted.first(), unlisted.last()) {
                    let (from, to) = (keys::run_record(first, &[]), keys::run_end(last));
                    self.db.rocks().delete_file_in_range_cf(self.db.family(family)?, from, to)?;
                }
            }
        }
        Ok(())
    }

    /// Commits, and lets compactions finish: a store that only short commands write to would otherwise gain files
    /// for ever.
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

    pub(super) fn settle(self) -> Result<()> {
        Ok(self.db.rocks().wait_for_compact(&WaitForCompactOptions::default())?)
    }
}

impl Db {
    /// Where the writer keeps unfinished and scratch files: on the store's own disk, and emptied at each opening.
    pub fn staging(&self) -> PathBuf {
        self.path().join(STAGING)
    }
}

/// Takes the writer's lock and reads the schema version, changing nothing.
fn lock(path: &Path) -> Result<(Lock, u32)> {
    Ok((Writer::exclude(path)?, stored_schema(path)?))
}
