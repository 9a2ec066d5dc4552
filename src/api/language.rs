//! Annotating and extracting, which need no store.

use std::iter;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use crate::corpus::document::Document;
use crate::corpus::{self, AsConllu, InputFormat, Lines, ReadOptions, Source};
use crate::english::resolver::Resolver;
use crate::english::{Annotator, Layers};
use crate::models::projection::{FrameNames, Projection};
use crate::support::error::{Error, Result};
use crate::{Budget, Monitor, View};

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
    /// The Python that has spaCy. The environment variable `SEMLM_PYTHON` overrides it.
    pub python: Option<PathBuf>,
    /// What finds the chains of a document that has none.
    pub resolver: Resolver,
    /// The memory and threads to use. Each thread may start a parser process, whose memory is counted apart.
    pub budget: Budget,
    /// Receives progress and warnings.
    pub monitor: Monitor,
}

impl Default for InputOptions {
    fn default() -> Self {
        let ReadOptions { id_field, text_field } = ReadOptions::default();
        let (budget, monitor) = (Budget::for_queries(), Monitor::default());
        Self {
            format: None,
            id_field,
            text_field,
            skip_bad: false,
            python: None,
            resolver: Resolver::default(),
            budget,
            monitor,
        }
    }
}

impl InputOptions {
    pub(crate) fn annotator(&self) -> Annotator {
        Annotator::new(self.budget, &self.monitor, self.python.clone()).with_resolver(self.resolver.clone())
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        ReadOptions { id_field: self.id_field.clone(), text_field: self.text_field.clone() }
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
            let mut sources = corpus::discover(path, self.format);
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
        annotator: &Annotator,
        work: impl Fn(Document) -> Result<T> + Sync,
        mut each: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let options = self.read_options();
        let documents = sources.flat_map(|source| corpus::documents_of(source, &options));
        let mut done = 0;
        annotator.for_each(documents.map(|document| Ok(((), document?))), work, |outcome| {
            self.tolerate(outcome)?.map_or(Ok(()), |((), output)| each(output))?;
            done += 1;
            self.monitor.progress("documents", done, None, "")
        })
    }
}

/// Which units [`extract()`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExtractOptions {
    /// The view.
    pub view: View,
    /// Replaces senses by their FrameNet frames.
    pub framenet: bool,
    /// A TSV file or SemLink folder that maps senses, in place of the shipped table.
    pub frame_map: Option<PathBuf>,
    /// Drops connectives.
    pub no_connectives: bool,
    /// Folds words to lower case.
    pub lowercase: bool,
}

impl ExtractOptions {
    /// The units of a view as a store holds them: PropBank senses, with connectives.
    pub fn new(view: View) -> Self {
        Self { view, framenet: false, frame_map: None, no_connectives: false, lowercase: false }
    }
}

/// A sequence of units, with the name of its document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ExtractedSequence {
    /// The document's id, or else its file's name.
    pub document: String,
    /// One at least.
    pub units: Vec<String>,
}

/// Hands `each` the sequences of the documents at `paths`, in order, after annotating the layers that they lack.
///
/// ```
/// use semlm::{ExtractOptions, InputOptions, View};
///
/// let mut chains = Vec::new();
/// semlm::extract(&["samples/robbery.conllu"], &InputOptions::default(), &ExtractOptions::new(View::Fc), |sequence| {
///     chains.push(sequence.units.join(" "));
///     Ok(())
/// })?;
/// assert_eq!(chains, ["rob.01 but arrest.01 ."]);
/// # Ok::<(), semlm::Error>(())
/// ```
pub fn extract(
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    options: &ExtractOptions,
    each: impl FnMut(ExtractedSequence) -> Result<()>,
) -> Result<()> {
    let names = FrameNames::new(options.framenet, options.frame_map.as_deref());
    extract_through(
        &Projection::new(options.view, names, !options.no_connectives, options.lowercase)?,
        paths,
        input,
        each,
    )
}

pub(crate) fn extract_through(
    projection: &Projection,
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    mut each: impl FnMut(ExtractedSequence) -> Result<()>,
) -> Result<()> {
    extract_through_each(std::slice::from_ref(projection), paths, input, |(_, sequence)| each(sequence))
}

/// Annotates once for several projections, and gives each sequence with the place of its own. A file of sequences goes
/// through the first alone.
pub(crate) fn extract_through_each(
    projections: &[Projection],
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    mut each: impl FnMut((usize, ExtractedSequence)) -> Result<()>,
) -> Result<()> {
    let (annotator, views) = (input.annotator(), projections.iter().map(Projection::view).collect_vec());
    let work = |document| {
        let (extracted, mut projected) = (annotator.extract(document, &views)?, Vec::new());
        for (index, (_, sequences)) in extracted.views.into_iter().enumerate() {
            let project = |units| Some((index, project(&projections[index], &extracted.name, units)?));
            projected.extend(sequences.into_iter().filter_map(project));
        }
        Ok(projected)
    };
    let is_sequences =
        |source: &Result<Source>| source.as_ref().is_ok_and(|source| source.format == InputFormat::Sequences);
    let mut sources = input.sources(paths).peekable();
    while sources.peek().is_some() {
        let documents = sources.peeking_take_while(|source| !is_sequences(source));
        input.each_document(documents, &annotator, work, |sequences| sequences.into_iter().try_for_each(&mut each))?;
        while let Some(source) = sources.next_if(is_sequences) {
            project_lines(&projections[0], &source?, input, |sequence| each((0, sequence)))?;
        }
    }
    Ok(())
}

fn project_lines(
    projection: &Projection,
    source: &Source,
    input: &InputOptions,
    mut each: impl FnMut(ExtractedSequence) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::new(source.open()?, source.label());
    while let Some(line) = lines.next_line().transpose() {
        input.monitor.check()?;
        let units = input.tolerate(line)?.map_or("", |line| line.text).split_ascii_whitespace();
        project(projection, &source.name, units).map_or(Ok(()), &mut each)?;
    }
    Ok(())
}

fn project(
    projection: &Projection,
    document: &str,
    units: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<ExtractedSequence> {
    let units: Vec<_> =
        units.into_iter().filter_map(|unit| projection.apply(unit.as_ref()).map(String::from)).collect();
    (!units.is_empty()).then(|| ExtractedSequence { document: document.into(), units })
}

/// A document with every layer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AnnotatedDocument {
    /// The document's id, or else its file's name.
    pub document: String,
    /// CoNLL-U, with the roleset in column 11, then a role column for each predicate, and `Entity=` and `Conn=` in MISC.
    pub conllu: String,
}

/// Hands `each` the documents at `paths`, in order, with the layers that they lack added. Supplied tokens are kept.
///
/// ```
/// semlm::annotate(&["samples/robbery.conll"], &Default::default(), |annotated| {
///     assert!(annotated.conllu.contains("Conn=B-conn"));
///     Ok(())
/// })?;
/// # Ok::<(), semlm::Error>(())
/// ```
pub fn annotate(
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    each: impl FnMut(AnnotatedDocument) -> Result<()>,
) -> Result<()> {
    let annotator = input.annotator();
    let work = |mut document: Document| {
        annotator.annotate(&mut document, Layers::ALL)?;
        Ok(AnnotatedDocument { conllu: AsConllu(&document).to_string(), document: document.name })
    };
    input.each_document(input.sources(paths), &annotator, work, each)
}
