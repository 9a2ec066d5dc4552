//! Returning a store's space, and upgrading it.

use serde::Serialize;

use super::Store;
use crate::models::lifecycle::{fold_model, purge_model, warn_of_kept_removals};
use crate::storage::{Db, SCHEMA_VERSION, Writer};
use crate::support::error::Result;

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
            warn_of_kept_removals(writer.db(), &name, &self.monitor)?;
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
