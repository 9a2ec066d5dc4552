//! Making and deleting a store's language models.

use std::path::Path;

use super::Store;
use crate::models::interchange::ModelFormat;
use crate::models::lifecycle::{self, ImportOptions, ModelInfo, RolledBack, TrainOptions};
use crate::storage::Writer;
use crate::support::error::Result;

impl Store {
    /// Creates a model, or brings it up to date with what has been ingested and removed since it was last trained.
    ///
    /// An updated count model (n-grams or PMI) gives the answers of one trained at once on the documents that remain.
    /// If none remain it becomes empty: it predicts nothing, and scoring is an error. Options that differ from the
    /// stored model's need [`fresh`](TrainOptions::fresh).
    ///
    /// Under `fresh`, queries get the old model until the new one is finished. Otherwise a vector model publishes
    /// checkpoints as it trains. Either way, after an interruption the same call goes on from the last checkpoint.
    pub fn train(&self, name: &str, options: &TrainOptions) -> Result<ModelInfo> {
        lifecycle::train(self, name, options)
    }

    /// Brings a stored model up to date, for a caller that holds the writer.
    pub(super) fn update_model(&self, writer: &Writer, name: &str) -> Result<ModelInfo> {
        lifecycle::update_model(writer, name, self.writing_budget(), &self.monitor)
    }

    /// Stores another tool's file, or standard input for `-`, as a model that answers queries but takes no updates. The
    /// file may be compressed. The store is created if there is none, and a failure changes nothing.
    pub fn import(
        &self,
        name: &str,
        file: impl AsRef<Path>,
        format: ModelFormat,
        options: &ImportOptions,
    ) -> Result<ModelInfo> {
        lifecycle::import(self, || self.creating_writer(), name, (file.as_ref(), format), options)
    }

    /// Makes a generation that the model has [kept](TrainOptions::keep_generations) its current one again: the one with
    /// this number, or else the one that the current replaced. The generation that it leaves is kept in turn.
    ///
    /// The corpus does not change, so the model's next update reads again all that was added since. An updated count
    /// model then gives the answers of one trained at once, as always.
    pub fn rollback(&self, name: &str, generation: Option<u64>) -> Result<RolledBack> {
        let writer = self.freeing_writer()?;
        let rolled_back = lifecycle::roll_back(&writer, name, generation)?;
        writer.close().map(|()| rolled_back)
    }

    /// Deletes a model and frees its disk space. Readers that have it open can use it until they close it.
    pub fn drop_model(&self, name: &str) -> Result<()> {
        let writer = self.freeing_writer()?;
        lifecycle::drop_model(&writer, name, &self.monitor)?;
        writer.close()
    }
}
