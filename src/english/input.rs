//! Reading the documents at some paths, and annotating them on all threads.

use std::iter;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::parser::{ParserChoice, ParserKind};
use super::resolver::Resolver;
use super::{Annotator, Layers};
use crate::corpus::document::Document;
use crate::corpus::{self, InputFormat, Layer, LayerSet, ReadOptions, Source};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::shares;
use crate::support::unit::View;

/// How to read documents, and what annotating them may use.
///
/// ```
/// let mut input = semlm::InputOptions::default();
/// input.format = Some(semlm::InputFormat::Jsonl);
/// input.text_field = "body".into();
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InputOptions {
    /// The format of every file. By default each file's extension says.
    pub format: Option<InputFormat>,
    /// The field of a JSONL record that names it; `id` by default.
    pub id_field: String,
    /// The field of a JSONL record that holds its prose; `text` by default.
    pub text_field: String,
    /// Whether a malformed document gives a warning in place of an error.
    pub skip_bad: bool,
    /// The parser for documents that have no trees. By default it is the built-in one, unless `python` or the
    /// environment variable `SEMLM_PYTHON` names a Python.
    pub parser: Option<ParserKind>,
    /// The Python that has spaCy. The environment variable `SEMLM_PYTHON` overrides it.
    pub python: Option<PathBuf>,
    /// The coreference resolver, for documents that are not annotated with coreference.
    pub resolver: Resolver,
    /// The memory and threads to use.
    pub budget: Budget,
    /// Receives progress and warnings.
    pub monitor: Monitor,
}

impl Default for InputOptions {
    fn default() -> Self {
        let ReadOptions { id_field, text_field, .. } = ReadOptions::default();
        let (budget, monitor) = (Budget::for_queries(), Monitor::default());
        Self {
            format: None,
            id_field,
            text_field,
            skip_bad: false,
            parser: None,
            python: None,
            resolver: Resolver::default(),
            budget,
            monitor,
        }
    }
}

impl InputOptions {
    pub(crate) fn annotator(&self) -> Annotator {
        let parser = ParserChoice { kind: self.parser, python: self.python.clone() };
        Annotator::new(self.budget, &self.monitor, &parser).with_resolver(self.resolver.clone())
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        ReadOptions { id_field: self.id_field.clone(), text_field: self.text_field.clone(), ..ReadOptions::default() }
    }

    /// Options for a caller that makes only these views, and so need not fail on a layer that they do not use.
    pub(crate) fn read_options_for(&self, views: &[View]) -> ReadOptions {
        let used = Layers::of(views).map_or(LayerSet::default(), |layers| {
            let used = LayerSet::ALL.with(Layer::Roles, layers.roles).with(Layer::Connectives, layers.connectives);
            used.with(Layer::Entities, layers.entities)
        });
        ReadOptions { used, ..self.read_options() }
    }

    /// Under `skip_bad`, turns the error of malformed input into a warning and `None`.
    pub(crate) fn tolerate<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error @ Error::Input { .. }) if self.skip_bad => {
                self.monitor.warn(format!("skipped {error}"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// The files that `paths` stand for. Each path must stand for one at least.
    pub(crate) fn sources(&self, paths: &[impl AsRef<Path>]) -> impl Iterator<Item = Result<Source>> + Send {
        let found = |path: &Path| {
            // Documents in flight take little of the budget, which leaves half of it for decompressing them.
            let window_bytes = shares::INPUT_WINDOW.of(self.budget);
            let mut sources = corpus::discover(path, self.format).map_ok(move |source| source.within(window_bytes));
            let nothing = "this folder has no file with a known extension; give --format to read every file";
            iter::once(sources.next().unwrap_or_else(|| Err(Error::input(path.display(), None, nothing))))
                .chain(sources)
        };
        paths.iter().map(|path| found(path.as_ref())).collect::<Vec<_>>().into_iter().flatten()
    }

    /// Hands `each`, in order, what `work` makes of every document in `sources`.
    pub(crate) fn each_document<T: Send>(
        &self,
        sources: impl Iterator<Item = Result<Source>> + Send,
        options: &ReadOptions,
        annotator: &Annotator,
        work: impl Fn(Document) -> Result<T> + Sync,
        each: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        annotator.for_each(Self::documents(sources, options), work, self.sink(each))
    }

    /// The documents in `sources`, as an [`Annotator`] takes them.
    pub(crate) fn documents(
        sources: impl Iterator<Item = Result<Source>> + Send,
        options: &ReadOptions,
    ) -> impl Iterator<Item = Result<((), Document)>> + Send {
        sources.flat_map(|source| corpus::documents_of(source, options)).map(|document| Ok(((), document?)))
    }

    /// Passes an [`Annotator`]'s outcomes to `each`, but for those that `skip_bad` skips, and reports the progress.
    pub(crate) fn sink<T>(&self, mut each: impl FnMut(T) -> Result<()>) -> impl FnMut(Result<((), T)>) -> Result<()> {
        let mut done = 0;
        move |outcome| {
            self.tolerate(outcome)?.map_or(Ok(()), |((), output)| each(output))?;
            done += 1;
            self.monitor.progress("documents", done, None, "")
        }
    }
}
