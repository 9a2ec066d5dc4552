//! Checking a store, returning its space and upgrading it.

use serde::Serialize;

use super::Store;
use crate::models::lifecycle::{fold_model, purge_model, verify_model};
use crate::storage::{Db, SCHEMA_VERSION, Scope, SnapshotFile, Writer};
use crate::support::error::{Error, Result};

/// What [`Store::verify`] checked and found undamaged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// How many documents.
    pub documents: u64,
    /// The names of the models.
    pub models: Vec<String>,
}

/// The size of a store's files before and after [`Store::compact`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Compacted {
    /// The size before, in bytes.
    pub bytes_before: u64,
    /// The size after, in bytes.
    pub bytes: u64,
}

/// A store's schema version before and after [`Store::migrate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Migrated {
    /// The version before.
    pub schema_before: u32,
    /// The version after, which is the one that this release writes.
    pub schema: u32,
}

impl Store {
    /// Checks every checksum and invariant of the store as last published. Damage is an [`Error::Damaged`] that names
    /// it.
    pub fn verify(&self) -> Result<Verified> {
        if self.is_snapshot() {
            SnapshotFile::open(&self.path)?.check()?;
        } else if Db::is_unfinished(&self.path)? {
            return Ok(Verified::default());
        }
        let db = self.reader(Scope::Everything)?;
        db.verify_records(&self.monitor)?;
        db.verify_corpus(&self.monitor)?;
        let models = db.generations()?;
        for (done, (name, generation)) in (0..).zip(&models) {
            self.monitor.progress("checking models", done, Some(models.len() as u64), name)?;
            let check = || {
                db.verify_runs(generation, &self.monitor).and_then(|()| verify_model(&db, generation, &self.monitor))
            };
            self.query_budget().parallel(check).map_err(|error| match error {
                Error::Damaged(what) => Error::Damaged(format!("model {name}: {what}")),
                error => error,
            })?;
        }
        Ok(Verified { documents: db.corpus()?.documents, models: models.into_keys().collect() })
    }

    /// Frees the disk space of all that was removed or replaced, and merges each model's files, which speeds up
    /// queries.
    pub fn compact(&self) -> Result<Compacted> {
        let writer = self.freeing_writer()?;
        let bytes_before = Db::size(&self.path)?;
        let models = writer.db().generations()?;
        let total = Some(models.len() as u64 + 1);
        for (done, (name, generation)) in (0..).zip(models) {
            self.monitor.progress("compacting", done, total, &name)?;
            if writer.has_room_to_fold(&generation)? {
                if !purge_model(&writer, &name, self.writing_budget(), &self.monitor)? {
                    fold_model(&writer, &name, generation)?;
                }
            } else {
                self.monitor
                    .warn(format!("the disk has no room to fold the tables of {name}; compact again when it has"));
            }
        }
        writer.compact_records()?;
        writer.close()?;
        Ok(Compacted { bytes_before, bytes: Db::size(&self.path)? })
    }

    /// Upgrades the store to this release's schema, as any call that writes would. If that is interrupted, calling it
    /// again finishes it.
    pub fn migrate(&self) -> Result<Migrated> {
        let schema_before = Writer::migrate(self.writable_path()?, self.writing_budget())?;
        Ok(Migrated { schema_before, schema: SCHEMA_VERSION })
    }
}
