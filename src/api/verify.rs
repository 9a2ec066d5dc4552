//! Checking a store, a snapshot or a patch.

use serde::Serialize;

use super::Store;
use crate::models::lifecycle::verify_model;
use crate::storage::{Db, Generation, Scope, SnapshotFile};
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

impl Store {
    /// Checks every checksum and invariant of the store as last published. Damage is an [`Error::Damaged`] that names
    /// it. Of a patch it checks every byte, and tells what the snapshot holds that the patch leads to.
    pub fn verify(&self) -> Result<Verified> {
        if self.is_snapshot() {
            let file = SnapshotFile::open(&self.path)?;
            file.check()?;
            if let Some(patch) = file.patch_manifest()? {
                return Ok(Verified { documents: patch.documents, models: patch.models });
            }
        } else if self.is_unfinished()? {
            return Ok(Verified::default());
        }
        let db = self.reader(Scope::Everything)?;
        db.verify_records(&self.monitor)?;
        db.verify_corpus(&self.monitor)?;
        let models = db.generations()?;
        for (done, (name, generation)) in (0..).zip(&models) {
            self.monitor.progress("checking models", done, Some(models.len() as u64), name)?;
            self.verify_generation(&db, name, generation)?;
            for (kept, generation) in db.kept_generations(name)? {
                self.verify_generation(&db, &format!("{name}@{}", kept.number), &generation)?;
            }
        }
        Ok(Verified { documents: db.corpus()?.documents, models: models.into_keys().collect() })
    }

    fn verify_generation(&self, db: &Db, name: &str, generation: &Generation) -> Result<()> {
        let check =
            || db.verify_runs(generation, &self.monitor).and_then(|()| verify_model(db, generation, &self.monitor));
        self.query_budget().parallel(check).map_err(|error| match error {
            Error::Damaged(what) => Error::Damaged(format!("model {name}: {what}")),
            error => error,
        })
    }
}
