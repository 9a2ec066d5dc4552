//! Returning the space of what was removed from the corpus. Size-tiered compaction does not notice deletions, which
//! are small, so they are tallied here.

use std::sync::atomic::Ordering;

use rocksdb::{BottommostLevelCompaction, CompactOptions};

use super::db::Db;
use super::documents::RECORD_WEIGHT;
use super::keys::Family;
use super::writer::Writer;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// The corpus is rewritten when it is this many times the dead data, so each removal pays for that much rewriting.
const LIVE_PER_DEAD: u64 = 4;

impl Db {
    /// Notes that about this many units lie dead on disk.
    pub(super) fn add_dead(&self, units: u64) {
        self.0.dead.fetch_add(units, Ordering::Relaxed);
    }
}

impl Writer {
    /// Compacts the corpus if enough of it is dead.
    pub fn reclaim(&self) -> Result<()> {
        let corpus = self.db.corpus()?;
        let live = corpus.documents * RECORD_WEIGHT + corpus.views.values().map(|view| view.tokens).sum::<u64>();
        if self.db.0.dead.load(Ordering::Relaxed) * LIVE_PER_DEAD > live { self.compact_records() } else { Ok(()) }
    }

    /// Rewrites the record families without what was deleted or overwritten.
    pub fn compact_records(&self) -> Result<()> {
        self.commit()?;
        let mut options = CompactOptions::default();
        options.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
        for family in Family::RECORDS {
            self.db.rocks().compact_range_cf_opt(self.db.family(family)?, None::<&[u8]>, None::<&[u8]>, &options);
        }
        // The C interface drops a compaction's status, but a finished one leaves nothing on the first level.
        let is_records = |name: &str| Family::RECORDS.iter().any(|family| family.name() == name);
        if self.db.rocks().live_files()?.iter().any(|file| file.level == 0 && is_records(&file.column_family_name)) {
            self.db.verify_records(&Monitor::default())?;
            return Err(Error::DiskFull(format!("{} could not be compacted", self.db.path().display())));
        }
        self.db.0.dead.store(0, Ordering::Relaxed);
        self.commit()
    }
}
