//! Changing the corpus: adding documents once or as files grow, removing them, and merging stores.
//!
//! A *feed* is a file with a record on each line (`sequences` or JSONL), which the store remembers so that it can take
//! only the new lines when the file grows or is rotated. A *segment* is the lines that one reading takes from a feed of
//! `sequences`; it is stored as one document.
//!
//! `decision` says what becomes of a file or a document. The other modules gather its facts and carry it out.

mod bad_input;
mod decision;
mod document_files;
mod documents;
mod expiry;
mod feed;
mod follow;
mod ingestion;
mod line_file;
mod merge;
mod pipe;
mod records;
mod remove;
mod replace;
mod rotation;
mod sequences;
mod watcher;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::corpus::{self, InputFormat, LineLimit, ReadOptions};
use crate::storage::Corpus;
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::metadata::Metadata;
use crate::support::monitor::Monitor;
use crate::support::shares;
use crate::support::view::{StyledView, UnitStyle, View};
pub(crate) use follow::Followed;
pub(crate) use ingestion::Ingestion;
pub(crate) use merge::merge;
pub(crate) use remove::remove;

/// A kill costs at most about this much work.
const COMMIT_INTERVAL: Duration = Duration::from_secs(5);

/// What one run of ingestion is asked to do. The fields are those of [`IngestOptions`](crate::IngestOptions).
pub(crate) struct IngestPlan {
    /// The files and folders that were given, if any.
    pub paths: foldhash::HashSet<PathBuf>,
    pub views: Vec<View>,
    pub keep: Option<Duration>,
    pub date: Option<SystemTime>,
    pub replace: bool,
    pub units: Option<UnitStyle>,
    pub keeps_text: bool,
    pub tags: Metadata,
    pub format: Option<InputFormat>,
    pub read: ReadOptions,
    pub skip_bad: bool,
    pub budget: Budget,
    pub monitor: Monitor,
}

impl IngestPlan {
    /// Under `replace`, files of one name below different paths would take each other's place on every run.
    pub fn refuse_rival_files(&self, paths: &[impl AsRef<Path>]) -> Result<()> {
        let mut first_path_of = foldhash::HashMap::default();
        for path in paths.iter().map(AsRef::as_ref).filter(|_| self.replace && paths.len() > 1) {
            for source in corpus::discover(path, self.format).flatten() {
                let first = *first_path_of.entry(xxh3_64(source.name.as_bytes())).or_insert(path);
                if first == path {
                    continue;
                }
                let rival = if first.is_dir() { first.join(&source.name) } else { first.into() };
                if rival.canonicalize().ok() != source.path.as_ref().and_then(|file| file.canonicalize().ok()) {
                    let (rival, file, name) = (rival.display(), source.label(), &source.name);
                    return Err(Error::Usage(format!(
                        "{rival} and {file} are both called {name:?}, so --replace would keep only one; give a folder \
                         above both, whose paths tell them apart"
                    )));
                }
            }
        }
        Ok(())
    }

    /// The views that documents go to.
    fn document_views(&self) -> Vec<View> {
        if self.views.is_empty() { View::ALL.into() } else { self.views.iter().copied().unique().collect() }
    }

    /// The view in the style that was asked for, or else in the one that it holds.
    fn styled(&self, view: View, corpus: &Corpus) -> StyledView {
        self.units.map_or_else(|| corpus.styled(view), |style| view.styled(style))
    }

    /// The most memory that decompressing a file may take.
    fn window_bytes(&self) -> usize {
        shares::INPUT_WINDOW.of(self.budget)
    }

    /// A line is held whole, in up to half of the budget. A feed must take the same lines under any budget to be
    /// recognised later, so one that does not fit is never skipped.
    fn line_limit(&self) -> LineLimit {
        LineLimit::new(shares::INGESTED_LINE, self.budget)
    }
}

/// What became of the documents that were offered to a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Ingested {
    /// Those that are new, or gained a view or metadata. The lines that one reading adds from a file of `sequences`
    /// count as one.
    pub added: u64,
    /// Those that were stored already, too old or malformed.
    pub skipped: u64,
    /// Stored documents that were replaced, or fell out of the rolling window.
    pub removed: u64,
}

/// One batch of [`Store::follow`](crate::Store::follow). It is on disk, and the models have learned it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct IngestBatch {
    /// Its documents.
    #[serde(flatten)]
    pub documents: Ingested,
    /// How long it took.
    pub seconds: f64,
}
