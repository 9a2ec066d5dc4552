//! The public API: a [`Store`], and what can be done with it.

#[cfg(store)]
mod classifiers;
mod documents;
mod evidence;
#[cfg(store)]
mod filter;
mod info;
#[cfg(store)]
mod ingest;
#[cfg(store)]
pub(crate) mod language;
mod model;
mod patch;
mod queries;
#[cfg(feature = "report")]
mod report;
#[cfg(store)]
mod salvage;
#[cfg(store)]
mod snapshot;
mod states;
#[cfg(store)]
mod stories;
mod text;
#[cfg(store)]
mod train;
#[cfg(store)]
mod upkeep;
mod verify;

pub use documents::DocumentInfo;
pub use evidence::Evidence;
#[cfg(store)]
pub use filter::FilterOptions;
pub use info::{StoreInfo, ViewInfo};
#[cfg(store)]
pub use ingest::IngestOptions;
pub use model::Model;
pub use patch::{ApplyOptions, SnapshotInfo};
#[cfg(store)]
pub use snapshot::{RestoreOptions, SnapshotOptions};
#[cfg(store)]
pub use upkeep::{Compacted, Migrated};
pub use verify::Verified;

use std::path::{Path, PathBuf};

use crate::english::{ParserChoice, ParserKind};
use crate::models::StoreAccess;
use crate::storage::{Db, Scope, SnapshotFile, Writer};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::shares;
use crate::support::stamp::stamp;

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
    parser: ParserChoice,
}

impl Store {
    /// The store at `path`, which must exist.
    ///
    /// It may be a snapshot file, which can only be read, and is read where it lies. Only one of format 1 is first
    /// converted, into the folder that the environment variable `SEMLM_CACHE` names or else the user's cache.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let store = Self::create(path)?;
        if store.is_snapshot() { SnapshotFile::open(&store.path).map(drop) } else { Db::require(&store.path) }?;
        Ok(store)
    }

    /// The store at `path`. If there is none, the first [`ingest`](Self::ingest), [`import`](Self::import),
    /// [`merge`](Self::merge) or [`restore`](Self::restore) that succeeds creates it.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            path: path.as_ref().to_owned(),
            budget: None,
            monitor: Monitor::default(),
            parser: ParserChoice::default(),
        })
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

    /// This handle with the parser for the English queries of its models, and for its classifiers of discourse senses.
    /// Documents are parsed as [`InputOptions::parser`](crate::InputOptions::parser) says.
    #[must_use]
    pub fn with_parser(self, parser: ParserKind) -> Self {
        Self { parser: ParserChoice { kind: Some(parser), ..self.parser }, ..self }
    }

    /// This handle with the Python that has spaCy, which is then its parser unless [`with_parser`](Self::with_parser)
    /// names another. The environment variable `SEMLM_PYTHON` does the same, and overrides this.
    #[must_use]
    pub fn with_python(self, python: impl Into<PathBuf>) -> Self {
        Self { parser: ParserChoice { python: Some(python.into()), ..self.parser }, ..self }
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

    /// Whether the store's creation is under way or was killed.
    fn is_unfinished(&self) -> Result<bool> {
        Db::is_unfinished(&self.path)
    }

    /// Changes whenever something is published, or another store or snapshot takes this one's place.
    pub(crate) fn published_stamp(&self) -> Option<u64> {
        if self.is_snapshot() { self.path.metadata().ok() } else { Db::manifest(&self.path) }.as_ref().map(stamp)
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
    #[cfg(store)]
    fn writer(&self) -> Result<Writer> {
        Writer::open(self.writable_path()?, self.writing_budget())
    }

    /// The writer for work that frees space, which may use the store's reserve if the disk is full.
    #[cfg(store)]
    fn freeing_writer(&self) -> Result<Writer> {
        Writer::open_to_free_space(self.writable_path()?, self.writing_budget())
    }

    /// The writer of a store that may be new. A new one is deleted again unless the writer commits.
    #[cfg(store)]
    fn creating_writer(&self) -> Result<Writer> {
        Writer::create(self.writable_path()?, self.writing_budget())
    }

    /// The store as last published.
    fn reader(&self, scope: Scope) -> Result<Db> {
        let cache_bytes = shares::READER_CACHE.of(self.query_budget());
        if self.is_snapshot() {
            SnapshotFile::open(&self.path)?.reader(cache_bytes, None, &self.monitor)
        } else {
            Db::open(&self.path, scope, cache_bytes)
        }
    }
}

impl StoreAccess for Store {
    fn reader(&self, scope: Scope) -> Result<Db> {
        Self::reader(self, scope)
    }

    #[cfg(store)]
    fn writer(&self) -> Result<Writer> {
        Self::writer(self)
    }

    fn require_writable(&self) -> Result<()> {
        self.writable_path().map(drop)
    }

    fn query_budget(&self) -> Budget {
        Self::query_budget(self)
    }

    fn writing_budget(&self) -> Budget {
        Self::writing_budget(self)
    }

    fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    fn parser(&self) -> &ParserChoice {
        &self.parser
    }
}
