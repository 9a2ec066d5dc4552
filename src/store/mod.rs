//! The public API: a [`Store`], and what can be done with it.

mod classifier;
mod documents;
mod evaluate;
mod extract;
mod info;
mod ingest;
mod model;
mod model_upkeep;
mod predict;
mod record;
mod remove;
mod score;
mod train;
mod train_options;
mod vectors;

pub use documents::DocumentInfo;
pub use evaluate::{ClozeScores, EvalOptions, Evaluation};
pub use info::{ModelInfo, StoreInfo, ViewInfo};
pub use ingest::{Batch, IngestOptions, Ingested};
pub use model::Model;
pub use predict::{PredictOptions, Prediction};
pub use record::ModelKind;
pub use score::{Score, ScoreOptions, TokenScore};
pub use train_options::TrainOptions;
pub use vectors::Neighbour;

use std::path::{Path, PathBuf};

use crate::budget::Budget;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::{Db, Scope, Writer};

/// A folder that holds sequences and the models trained on them.
///
/// The handle holds nothing open. Each call that writes takes the store's lock for its own duration, and each call that
/// reads sees the store as it was last published, also while another process writes.
#[derive(Clone, Debug)]
pub struct Store {
    path: PathBuf,
    budget: Option<Budget>,
    monitor: Monitor,
}

impl Store {
    /// The store at `path`, which must exist.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Db::require(path.as_ref())?;
        Self::create(path)
    }

    /// The store at `path`. If there is none, the first write that succeeds creates it.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { path: path.as_ref().to_owned(), budget: None, monitor: Monitor::default() })
    }

    /// This handle with a budget for all its work, in place of [`Budget::for_queries`] and [`Budget::for_writing`].
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// This handle with a monitor, which receives the progress and warnings of its work and can stop it.
    #[must_use]
    pub fn with_monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The path that it was opened with.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn writing_budget(&self) -> Budget {
        self.budget.unwrap_or_else(Budget::for_writing)
    }

    fn query_budget(&self) -> Budget {
        self.budget.unwrap_or_else(Budget::for_queries)
    }

    /// The writer of a store that exists.
    fn writer(&self) -> Result<Writer> {
        Writer::open(&self.path, self.writing_budget())
    }

    /// The writer of a store that may be new. A new one is deleted again unless the writer commits.
    fn creating_writer(&self) -> Result<Writer> {
        Writer::create(&self.path, self.writing_budget())
    }

    /// The store as last published, with a quarter of the query budget for its cache.
    fn reader(&self, scope: Scope) -> Result<Db> {
        Db::open(&self.path, scope, self.query_budget().memory() / 4)
    }
}
