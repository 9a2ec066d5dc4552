//! Runs: sorted records that are written once and never change.

use serde::{Deserialize, Serialize};

use super::caching::Caching;
use super::container::SectionName;
use super::db::{Backend, Db, Scan};
use super::keys::{self, Family};
use crate::support::error::Result;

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
        let value = match &self.0.backend {
            #[cfg(store)]
            Backend::Rocks(_) => self.bytes(run.family, &keys::run_record(run.id, key))?,
            Backend::Snapshot(snapshot) => snapshot.get(SectionName::Run(run.id), key)?,
        };
        value.ok_or_else(|| self.damaged(format!("run {} lacks a record", run.id)))
    }

    /// Passes once over a run's keys and values.
    pub fn for_each_in_run(&self, run: &Run, mut each: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        let mut cursor = RunCursor::new(self, run, Caching::Skip)?;
        cursor.seek(&[]);
        while let Some((key, value)) = cursor.record()? {
            each(key, value)?;
            cursor.advance();
        }
        Ok(())
    }
}

/// Reads a run's records, by key or in order.
pub(crate) struct RunCursor<'a> {
    scan: Scan<'a>,
    /// What comes before each record's own key, and after it the key that was last sought.
    key: Vec<u8>,
    prefix_bytes: usize,
}

impl<'a> RunCursor<'a> {
    /// A cursor that is on no record until it is told to [`seek`](Self::seek).
    pub fn new(db: &'a Db, run: &Run, caching: Caching) -> Result<Self> {
        let (scan, prefix) = match &db.0.backend {
            #[cfg(store)]
            Backend::Rocks(_) => {
                let prefix = keys::run_record(run.id, &[]);
                (db.scan(run.family, prefix.clone()..keys::run_end(run.id), caching)?, prefix)
            }
            Backend::Snapshot(snapshot) => {
                (Scan::Snapshot(snapshot.cursor(SectionName::Run(run.id), caching)?), Vec::new())
            }
        };
        Ok(Self { scan, prefix_bytes: prefix.len(), key: prefix })
    }

    /// Moves to the first record whose key is not less than `key`.
    pub fn seek(&mut self, key: &[u8]) {
        self.key.truncate(self.prefix_bytes);
        self.key.extend_from_slice(key);
        self.scan.seek(&self.key);
    }

    /// Moves on from the current record, which must exist.
    pub fn advance(&mut self) {
        self.scan.advance();
    }

    /// The current key and value, or `None` past the last record.
    pub fn record(&self) -> Result<Option<(&[u8], &[u8])>> {
        Ok(self.scan.item()?.map(|(key, value)| (&key[self.prefix_bytes..], value)))
    }
}
