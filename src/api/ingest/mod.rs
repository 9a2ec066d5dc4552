//! Adding documents to the corpus.

mod documents;
mod feed;
mod follow;
mod ingestion;
mod records;
mod rereading;
mod stretches;

use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::Store;
use crate::api::language::InputOptions;
use crate::corpus;
use crate::corpus::document::Document;
use crate::support::error::{Error, Result};
use crate::support::unit::View;
pub(super) use follow::stamp;
pub(super) use ingestion::COMMIT_INTERVAL;
use ingestion::Ingestion;
pub(super) use stretches::withdraw_open_line;

/// What to add, and what to do after adding it.
///
/// ```
/// let mut options = semlm::IngestOptions::default();
/// options.keep = Some(std::time::Duration::from_secs(90 * 24 * 60 * 60));
/// options.train = vec!["trigram".into()];
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IngestOptions {
    /// The views to add to. If there are none, documents go to every view and `sequences` to `tokens`.
    pub views: Vec<View>,
    /// The models to bring up to date after each batch.
    pub train: Vec<String>,
    /// A rolling window: what is older than this is dropped from the store, and skipped in the input.
    pub keep: Option<Duration>,
    /// The date of what is added. By default it is the file's modification time.
    pub date: Option<SystemTime>,
    /// Whether other content under a stored name takes its place. By default it is kept beside it, with a warning.
    pub replace: bool,
    /// How long [`Store::follow`] waits between looks at its input; half a second by default.
    pub interval: Duration,
    /// How to read the input. The store's own budget and monitor are used in place of those in here.
    pub input: InputOptions,
}

impl Default for IngestOptions {
    fn default() -> Self {
        let (interval, input) = (Duration::from_millis(500), InputOptions::default());
        Self { views: Vec::new(), train: Vec::new(), keep: None, date: None, replace: false, interval, input }
    }
}

impl IngestOptions {
    /// Under `replace`, files of one name below different paths would take each other's place on every run.
    fn refuse_rival_files(&self, paths: &[impl AsRef<Path>]) -> Result<()> {
        let mut first_path_of = foldhash::HashMap::default();
        for path in paths.iter().map(AsRef::as_ref).filter(|_| self.replace && paths.len() > 1) {
            for source in corpus::discover(path, self.input.format).flatten() {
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
}

/// What became of the documents that were offered to a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Ingested {
    /// Those that are new, or gained a view. Each stretch of new lines in a file of `sequences` is one.
    pub added: u64,
    /// Those that were stored already, too old or malformed.
    pub skipped: u64,
    /// Stored documents that were replaced, or fell out of the rolling window.
    pub removed: u64,
}

/// One batch of [`Store::follow`]. It is on disk, and the models have learned it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct IngestBatch {
    /// Its documents.
    #[serde(flatten)]
    pub documents: Ingested,
    /// How long it took.
    pub seconds: f64,
}

impl Store {
    /// Adds the documents in these files and folders, creating the store if need be. `-` is standard input.
    ///
    /// What is stored already adds nothing, so after any failure the same call finishes the job. Each document is
    /// added whole or not at all, and those before a malformed one are kept.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let file = folder.path().join("visits.seq");
    /// std::fs::write(&file, "home search product\nhome cart\n")?;
    /// let store = semlm::Store::create(folder.path().join("store"))?;
    /// assert_eq!(store.ingest(&[&file], &Default::default())?.added, 1);
    /// assert_eq!(store.ingest(&[&file], &Default::default())?.skipped, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn ingest(&self, paths: &[impl AsRef<Path>], options: &IngestOptions) -> Result<Ingested> {
        options.refuse_rival_files(paths)?;
        let mut sources = Vec::new();
        for path in paths {
            // A path that stands for nothing is found before anything is added.
            let mut found = options.input.sources(std::slice::from_ref(path)).peekable();
            if let Some(Err(error)) = found.next_if(Result::is_err) {
                return Err(error);
            }
            sources.push(found);
        }
        let label = match paths {
            [path] if path.as_ref() != "-" => path.as_ref().display().to_string(),
            _ => "the input".into(),
        };
        Ingestion::once(self, options, &label, |ingestion| ingestion.add_sources(sources.into_iter().flatten()))
    }

    /// Adds `sequences`, each a string of units with whitespace between them, as one document.
    ///
    /// With a `name`, the same sequences under the same name add nothing. Without one they are always new.
    pub fn ingest_sequences(
        &self,
        name: Option<&str>,
        sequences: impl IntoIterator<Item = Result<impl AsRef<str>>>,
        options: &IngestOptions,
    ) -> Result<Ingested> {
        let label = name.unwrap_or("sequences");
        let mut lines = Joined { sequences: sequences.into_iter().fuse(), line: io::Cursor::default(), failure: None };
        Ingestion::once(self, options, label, |ingestion| {
            let outcome = ingestion.add_stream(&mut lines, label, name.is_some());
            lines.failure.take().map_or(outcome, Err)
        })
    }

    /// Adds documents of prose, each given as its name and its text.
    pub fn ingest_texts(
        &self,
        texts: impl Iterator<Item = Result<(String, String)>> + Send,
        options: &IngestOptions,
    ) -> Result<Ingested> {
        let documents = texts.map(|named| {
            let (name, text) = named?;
            let text = corpus::paragraphs(&text).map_err(|cause| Error::input(&name, None, cause))?;
            Ok(Document { name, text, ..Document::default() })
        });
        Ingestion::once(self, options, "texts", |ingestion| ingestion.add_given(documents))
    }
}

/// Sequences as the bytes of a file that has one on each line.
struct Joined<I> {
    sequences: I,
    line: io::Cursor<Vec<u8>>,
    /// The caller's own error, which reading can only hint at.
    failure: Option<Error>,
}

impl<I: Iterator<Item = Result<S>>, S: AsRef<str>> Read for Joined<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            self.line.set_position(0);
            let lines = self.line.get_mut();
            lines.clear();
            for sequence in self.sequences.by_ref() {
                let sequence = sequence.map_err(|error| self.failure = Some(error));
                let sequence = sequence.map_err(|()| io::Error::other("the sequences failed"))?;
                lines.extend(sequence.as_ref().bytes().map(|byte| if byte == b'\n' { b' ' } else { byte }));
                lines.push(b'\n');
                if lines.len() >= buffer.len() {
                    break;
                }
            }
        }
        self.line.read(buffer)
    }
}
