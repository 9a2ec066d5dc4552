//! Scoring whole documents, and filtering them by their scores.

use std::io::{BufWriter, Write};
use std::path::Path;

use super::Model;
use crate::corpus::Compression;
use crate::english::InputOptions;
use crate::support::error::{AtPath, Result};
use crate::support::partial::Partial;
use crate::tasks::filter::{self, Criteria, DocumentScore, FilterSummary, ScoredDocument, Scoring};

/// How to score documents, and which to keep. By default all are kept; otherwise those that meet every condition.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FilterOptions {
    /// A second model of the same view, usually of general text, which gives each document its
    /// [`difference`](DocumentScore::difference). It works within its own budget.
    pub against: Option<Model>,
    /// Keeps the documents whose perplexity is at most this.
    pub max_perplexity: Option<f64>,
    /// Keeps the documents whose difference is at most this.
    pub max_difference: Option<f64>,
    /// Keeps this share of all documents, rounded up: those of the lowest perplexity, or with a second model of the
    /// lowest difference. They stay in their order, and wait in a temporary file until the last has been scored.
    pub keep_best: Option<f64>,
    /// Stands before the name of each field that a record gains. A record that has such a field already is an error.
    pub field_prefix: String,
    /// Takes each line of a document's text as a sequence of the model's units, between spaces, and does not read it as
    /// English. That is for a model of another tokeniser's pieces.
    pub tokenised: bool,
    /// Whether [`Model::filter_documents`] may replace a file.
    pub force: bool,
    /// How to read the documents. Its budget limits only a line's length, to an eighth of it, and the window of a
    /// compressed file, to half. All else keeps to the model's budget, and reports to the model's monitor.
    pub input: InputOptions,
}

impl Model {
    /// Hands `each` the documents at `paths` with their scores, in order, and only those that the options keep. They are
    /// read as ingestion reads them for the model's view, and each line of a file of `sequences` is a document.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let store = semlm::Store::create(folder.path().join("store"))?;
    /// # let mut ingesting = semlm::IngestOptions::default();
    /// # ingesting.views = vec![semlm::View::Tokens];
    /// store.ingest(&["samples/story.txt"], &ingesting)?;
    /// store.train("words", &Default::default())?;
    ///
    /// let mut options = semlm::FilterOptions::default();
    /// options.keep_best = Some(0.3);
    /// let summary = store.model("words")?.score_documents(&["samples/news.jsonl"], &options, |kept| {
    ///     assert_eq!(kept.document, "theft");
    ///     Ok(())
    /// })?;
    /// assert_eq!((summary.documents, summary.kept), (3, 1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn score_documents(
        &self,
        paths: &[impl AsRef<Path>],
        options: &FilterOptions,
        mut each: impl FnMut(ScoredDocument) -> Result<()>,
    ) -> Result<FilterSummary> {
        self.score_batches_of_documents(paths, options, |document| document.map_or(Ok(()), &mut each))
    }

    /// Writes the [`json`](ScoredDocument::json) of what [`score_documents`](Self::score_documents) keeps to a file, which
    /// appears only when it is whole. A name that ends in `.gz`, `.zst`, `.bz2` or `.xz` is compressed.
    pub fn filter_documents(
        &self,
        paths: &[impl AsRef<Path>],
        output: impl AsRef<Path>,
        options: &FilterOptions,
    ) -> Result<FilterSummary> {
        let (output, partial) = (output.as_ref(), Partial::new_file(output.as_ref(), options.force)?);
        let mut packer = Compression::of(output).writer(partial.handle()).at(output)?;
        let mut lines = BufWriter::with_capacity(64 << 10, &mut packer);
        let summary = self.score_documents(paths, options, |kept| writeln!(lines, "{}", kept.json).at(output))?;
        lines.into_inner().map_err(|failure| failure.into_error()).and_then(|packer| packer.end()).at(output)?;
        partial.finish().map(|()| summary)
    }

    /// The scores that [`score_documents`](Self::score_documents) would give documents of this prose. There is one for each,
    /// so of the options only `against`, `tokenised` and `input` count, and a text that `skip_bad` skips is scored as an empty one. In
    /// an error, the line is the number of the text, counted from 1.
    pub fn document_scores(&self, texts: &[impl AsRef<str>], options: &FilterOptions) -> Result<Vec<DocumentScore>> {
        self.scoring(options)?.score_prose(&Vec::from_iter(texts.iter().map(AsRef::as_ref)))
    }

    /// As [`score_documents`](Self::score_documents), with `None` after each batch, when the next may be long in coming.
    pub(crate) fn score_batches_of_documents(
        &self,
        paths: &[impl AsRef<Path>],
        options: &FilterOptions,
        each: impl FnMut(Option<ScoredDocument>) -> Result<()>,
    ) -> Result<FilterSummary> {
        let FilterOptions { max_perplexity, max_difference, keep_best, .. } = *options;
        filter::filter(&self.scoring(options)?, paths, Criteria { max_perplexity, max_difference, keep_best }, each)
    }

    fn scoring(&self, options: &FilterOptions) -> Result<Scoring> {
        let against = options.against.as_ref().map(|other| &other.open);
        let mut scoring = Scoring::new(&self.open, against, &options.input, &options.field_prefix)?;
        scoring.is_tokenised = options.tokenised;
        Ok(scoring)
    }
}
