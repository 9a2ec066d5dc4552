//! Returning the space of what was removed from the corpus.
//!
//! RocksDB's universal compaction goes by file sizes. A deletion is a small file however much it hides, so it would
//! never trigger one. The writer therefore counts the *dead* units, those that are removed but still on disk, and
//! compacts when they are a large enough share.

use std::path::Path;
use std::sync::atomic::Ordering;

use rocksdb::{BottommostLevelCompaction, CompactOptions, LiveFile, WriteBatch};

use super::catalog::Generation;
use super::db::Db;
use super::documents::RECORD_WEIGHT;
use super::keys::{self, Family};
use super::record::encode;
use super::reserve::{self, free_bytes};
use super::writer::Writer;
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;

/// The corpus is rewritten once there is a dead unit for this many live ones, which bounds the cost of each removal.
const LIVE_PER_DEAD: u64 = 4;

impl Db {
    /// Notes that about this many more units lie dead on disk.
    pub(super) fn add_dead(&self, units: u64) {
        self.0.counters.dead.fetch_add(units, Ordering::Relaxed);
    }

    pub(super) fn stored_dead(&self) -> Result<u64> {
        Ok(self.record(Family::Catalog, keys::DEAD)?.unwrap_or(0))
    }

    fn record_tables(&self) -> Result<impl Iterator<Item = LiveFile> + use<>> {
        let is_records =
            |file: &LiveFile| Family::RECORDS.iter().any(|family| family.name() == file.column_family_name);
        Ok(self.rocks()?.live_files()?.into_iter().filter(is_records))
    }

    /// The size of the tables of the corpus and the catalog.
    pub(super) fn record_bytes(&self) -> Result<u64> {
        Ok(self.record_tables()?.map(|file| file.size as u64).sum())
    }

    /// The size of the files of the store at `path`.
    pub fn size(path: &Path) -> Result<u64> {
        let entries = path.read_dir().at(path)?.flatten().filter_map(|entry| entry.metadata().ok());
        Ok(entries.filter(std::fs::Metadata::is_file).map(|file| file.len()).sum())
    }
}

impl Writer {
    pub(super) fn store_dead(&self) -> Result<()> {
        let dead = self.db.0.counters.dead.load(Ordering::Relaxed);
        if dead == self.db.stored_dead()? {
            return Ok(());
        }
        let mut batch = WriteBatch::default();
        batch.put_cf(self.db.family(Family::Catalog)?, keys::DEAD, encode(&dead)?);
        self.write(batch)
    }

    /// Compacts the corpus if enough of it is dead, and the disk has room for the copy.
    pub fn reclaim(&self) -> Result<()> {
        let (corpus, dead) = (self.db.corpus()?, self.db.0.counters.dead.load(Ordering::Relaxed));
        let live = corpus.documents * RECORD_WEIGHT + corpus.views.values().map(|view| view.tokens).sum::<u64>();
        if dead * LIVE_PER_DEAD <= live {
            return Ok(());
        }
        // Removed sequences stay for as long as a count model has yet to subtract them.
        let mut trainings = self.db.live_generations()?.into_iter().filter_map(|generation| generation.training);
        let keeps_removed = trainings.any(|it| it.unlearns && it.cursor.removed != corpus.view(it.view).head.removed);
        let kept_share = if keeps_removed { 1.0 } else { live as f64 / (live + dead) as f64 };
        if self.has_room((self.db.record_bytes()? as f64 * kept_share) as u64)? {
            self.compact_records()
        } else {
            Ok(())
        }
    }

    /// Whether the disk has room to rewrite each of a model's tables as one run.
    pub fn has_room_to_fold(&self, generation: &Generation) -> Result<bool> {
        let bytes = generation.tables.values().filter(|runs| runs.len() > 1).flatten().map(|run| run.bytes).sum();
        Ok(bytes == 0 || self.has_room(bytes)?)
    }

    /// Whether so many bytes can be written, and then committed.
    fn has_room(&self, bytes: u64) -> Result<bool> {
        Ok(free_bytes(self.db.path())? > bytes + reserve::STEP_BYTES / 4)
    }

    /// Rewrites the record families without what was deleted or overwritten.
    pub fn compact_records(&self) -> Result<()> {
        self.commit()?;
        let mut options = CompactOptions::default();
        options.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
        for family in Family::RECORDS {
            self.db.rocks()?.compact_range_cf_opt(self.db.family(family)?, None::<&[u8]>, None::<&[u8]>, &options);
        }
        // The C interface drops a compaction's status, but a finished one leaves nothing on level 0.
        if self.db.record_tables()?.any(|file| file.level == 0) {
            self.db.verify_records(&Monitor::default())?;
            return Err(Error::DiskFull(format!("{} could not be compacted", self.db.path().display())));
        }
        self.db.0.counters.dead.store(0, Ordering::Relaxed);
        self.commit()?;
        self.resize_reserve()
    }
}
