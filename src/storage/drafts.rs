//! Drafts: the checkpoints of a model that is being trained anew while its finished predecessor still answers.
//!
//! A draft is a generation under a key of its own. Only the writer looks at it, and snapshots leave it out.

use std::sync::atomic::Ordering;

use rocksdb::WriteBatch;

use super::catalog::Generation;
use super::db::Db;
use super::keys::{self, Family};
use super::record::encode;
use super::writer::Writer;
use crate::support::error::Result;

const PREFIX: &[u8] = b"draft/";

fn key(model: &str) -> Vec<u8> {
    [PREFIX, model.as_bytes()].concat()
}

impl Db {
    pub fn draft(&self, model: &str) -> Result<Option<Generation>> {
        self.record(Family::Catalog, &key(model))
    }

    /// The drafts of all models. One whose model is gone does not count, so its runs are deleted.
    pub(super) fn drafts(&self) -> Result<Vec<Generation>> {
        self.generations()?.keys().filter_map(|model| self.draft(model).transpose()).collect()
    }
}

impl Writer {
    /// Replaces a published model's draft, durably. Its runs are kept until the draft is dropped.
    pub fn save_draft(&self, model: &str, draft: &Generation) -> Result<()> {
        let (catalog, mut batch) = (self.db.family(Family::Catalog)?, WriteBatch::default());
        batch.put_cf(catalog, key(model), encode(draft)?);
        batch.put_cf(catalog, keys::NEXT_RUN, encode(&self.db.0.counters.next_run.load(Ordering::Relaxed))?);
        self.change_models(batch)
    }

    /// Deletes a model's draft, if it has one.
    pub fn drop_draft(&self, model: &str) -> Result<()> {
        if self.db.draft(model)?.is_none() {
            return Ok(());
        }
        let mut batch = WriteBatch::default();
        batch.delete_cf(self.db.family(Family::Catalog)?, key(model));
        self.change_models(batch)
    }
}
