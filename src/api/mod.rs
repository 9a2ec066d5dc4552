//! The public API: a [`Store`], and what can be done with it.

mod browse;
mod classifier;
mod coref;
mod coref_scores;
mod distribution;
mod documents;
mod evaluate;
mod export;
mod extract;
mod features;
mod import;
mod info;
mod ingest;
pub(crate) mod language;
mod mix;
mod model;
mod model_format;
mod model_upkeep;
mod predict;
mod prune;
mod record;
mod report;
mod score;
mod senses;
mod shelf;
mod snapshot;
mod study;
mod train;
mod train_options;
mod unpacked;
mod upkeep;
mod vector_files;
mod vectors;

pub(crate) use browse::{Completion, Reading};
pub use coref::ResolverOptions;
pub use coref_scores::{CorefScoreOptions, score_coref};
pub use documents::DocumentInfo;
pub use evaluate::{ClozeScores, EvalOptions, Evaluation};
pub use export::ExportOptions;
pub use features::FeatureOptions;
pub use import::ImportOptions;
pub use info::{ModelInfo, StoreInfo, ViewInfo};
pub use ingest::IngestOptions;
pub use model::Model;
pub use model_format::ModelFormat;
pub use predict::{PredictOptions, Prediction};
pub use record::ModelKind;
pub use report::{Report, ReportOptions};
pub use score::{Score, ScoreOptions, TokenScore};
pub use senses::{RelationOptions, SenseClassifier};
pub(crate) use shelf::Shelf;
pub use snapshot::{RestoreOptions, SnapshotInfo, SnapshotOptions};
pub use train_options::TrainOptions;
pub use upkeep::{Compacted, Migrated, Verified};
pub use vectors::Neighbour;

use std::path::{Path, PathBuf};

use crate::storage::{Db, Scope, SnapshotFile, Writer};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// A folder that holds sequences and the models trained on them.
///
/// The handle holds nothing open. Each call that writes takes the store's lock for its own duration, and each call that
/// reads sees the store as it was last published, also while another process writes.
///
/// ```
/// use semlm::{Budget, Store};
///
/// # let folder = tempfile::tempdir()?;
/// # let (path, file) = (folder.path().join("chains.store"), folder.path().join("chains.semlm"));
/// let store = Store::create(path)?.with_budget(Budget::for_writing().with_memory(64 << 20));
/// store.ingest(&["samples/chains.seq"], &Default::default())?;
/// store.train("trigram", &Default::default())?;
/// assert!(!store.info()?.models["trigram"].stale);
/// assert_eq!(store.snapshot(file, &Default::default())?.models, ["trigram"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Store {
    path: PathBuf,
    budget: Option<Budget>,
    monitor: Monitor,
    python: Option<PathBuf>,
}

impl Store {
    /// The store at `path`, which must exist.
    ///
    /// It may be a snapshot file, which can only be read. The first read unpacks it into the folder that the environment
    /// variable `SEMLM_CACHE` names, or else into `semlm` in the user's cache.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let store = Self::create(path)?;
        if store.is_snapshot() { SnapshotFile::open(&store.path).map(drop) } else { Db::require(&store.path) }?;
        Ok(store)
    }

    /// The store at `path`. If there is none, the first [`ingest`](Self::ingest), [`import`](Self::import),
    /// [`merge`](Self::merge) or [`restore`](Self::restore) that succeeds creates it.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { path: path.as_ref().to_owned(), budget: None, monitor: Monitor::default(), python: None })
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

    /// This handle with the Python that has spaCy, for the English queries of its models. Input is parsed by
    /// [`InputOptions::python`](crate::InputOptions::python). The environment variable `SEMLM_PYTHON` overrides both.
    #[must_use]
    pub fn with_python(self, python: impl Into<PathBuf>) -> Self {
        Self { python: Some(python.into()), ..self }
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

    fn is_snapshot(&self) -> bool {
        self.path.is_file()
    }

    fn writable_path(&self) -> Result<&Path> {
        if !self.is_snapshot() || SnapshotFile::open(&self.path).is_err() {
            return Ok(&self.path);
        }
        Err(Error::Unsupported(format!(
            "{0} is a snapshot, which can only be read; `semlm restore {0} STORE` makes a store of it, whose models \
             take updates if the snapshot holds the corpus",
            self.path.display()
        )))
    }

    /// The writer of a store that exists.
    fn writer(&self) -> Result<Writer> {
        Writer::open(self.writable_path()?, self.writing_budget())
    }

    /// The writer of a store that may be new. A new one is deleted again unless the writer commits.
    fn creating_writer(&self) -> Result<Writer> {
        Writer::create(self.writable_path()?, self.writing_budget())
    }

    /// The store as last published, with a quarter of the query budget for its cache.
    fn reader(&self, scope: Scope) -> Result<Db> {
        let cache_bytes = self.query_budget().memory() / 4;
        if self.is_snapshot() {
            self.snapshot_reader(scope, cache_bytes)
        } else {
            Db::open(&self.path, scope, cache_bytes)
        }
    }
}
