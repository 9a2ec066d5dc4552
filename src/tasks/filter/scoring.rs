//! From a batch of documents to their sequences, and from those to their scores.

use itertools::Itertools;
use rayon::prelude::*;

use super::FilterSummary;
use super::input::{BYTES_PER_DOCUMENT, Item, Line};
use super::record::{DocumentScore, Fields, ScoredDocument, taken};
use crate::corpus::document::Document;
use crate::corpus::{JsonRecord, ReadOptions, normalise, prose_document};
use crate::english::{Annotator, Extracted, InputOptions, plain_sentences, push_plain_words};
use crate::models::query::{OpenModel, ScoreOptions};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::sort::ScratchSpace;
use crate::support::view::View;

/// The documents get one part in so many of a query's memory, and the model the rest.
const PARTS: usize = 4;
/// Their part holds so many batches: one that is being read, one that is being scored and its sequences, one that is being
/// written, and the sorting of the scores.
const BATCHES_HELD: usize = 5;
/// Parsing and neural models are slow, and gain nothing from large batches. Small ones keep the output flowing.
const SLOW_BATCH_BYTES_PER_THREAD: usize = 128 << 10;

/// Reads documents as ingestion did for a model's view, and scores them.
pub(crate) struct Scoring {
    /// The model, and perhaps a second to compare with.
    models: Vec<OpenModel>,
    input: InputOptions,
    reading: ReadOptions,
    annotator: Annotator,
    fields: Fields,
    /// The memory for documents, in bytes.
    bytes: usize,
}

/// A document on its way to being scored.
#[derive(Default)]
struct Pending {
    name: String,
    /// Its JSON, without the scores.
    record: String,
    /// A sequence on each line.
    sequences: String,
    /// The document, for as long as the annotator is yet to give its sequences.
    unannotated: Option<Box<Document>>,
}

impl Scoring {
    /// Of `input`'s budget only the memory counts, and only for what reading takes. The threads and monitor are the model's.
    pub fn new(model: &OpenModel, against: Option<&OpenModel>, input: &InputOptions, prefix: &str) -> Result<Self> {
        let models = [model].into_iter().chain(against).collect_vec();
        models.iter().try_for_each(|model| model.probability_scorer().map(drop))?;
        if let Some(other) = against.filter(|other| other.styled_view() != model.styled_view()) {
            let (name, other) = (&model.info().name, &other.info().name);
            return Err(Error::Unsupported(format!(
                "{name} and {other} read documents differently; train both with the same --view, in stores ingested with the same --units"
            )));
        }
        let bytes = models.iter().map(|model| model.space().bytes / PARTS).min().unwrap_or_default();
        let input = InputOptions { monitor: model.monitor().clone(), ..input.clone() };
        let reading = input.read_options_for(&[model.view()]);
        let prepared = |it: &OpenModel| it.clone().reserving(bytes).with_monitor(input.monitor.clone());
        Ok(Self {
            models: models.into_iter().map(prepared).collect(),
            // A batch is annotated before it is scored, so the two take turns with a query's memory.
            annotator: InputOptions { budget: model.budget(), ..input.clone() }.annotator(),
            fields: Fields::new(prefix, against.is_some(), &reading)?,
            input,
            reading,
            bytes,
        })
    }

    pub(super) fn input(&self) -> &InputOptions {
        &self.input
    }

    pub(super) fn read_options(&self) -> &ReadOptions {
        &self.reading
    }

    pub(super) fn has_second_model(&self) -> bool {
        self.models.len() > 1
    }

    pub(super) fn batch_bytes(&self) -> usize {
        let is_slow = self.view() != View::Tokens || self.models.iter().any(OpenModel::is_neural);
        let most = if is_slow { SLOW_BATCH_BYTES_PER_THREAD * self.budget().threads() } else { usize::MAX };
        most.min(self.bytes / BATCHES_HELD)
    }

    pub(super) fn sorting_space(&self) -> ScratchSpace {
        ScratchSpace::new(&self.models[0].space().folder, self.bytes / BATCHES_HELD / 2)
    }

    pub(super) fn warn_of_unknown(&self, summary: &FilterSummary) {
        if let Some(warning) = self.models[0].unknown_warning(summary.unknown, summary.length) {
            self.input.monitor.warn(format!(
                "{warning}; unless the documents are of another kind, its corpus was tokenised otherwise: train it on \
                 prose, or give it lines in its own tokens with --format sequences"
            ));
        }
    }

    /// Each item with its scores, or what is wrong with it.
    pub(super) fn score(&self, items: Vec<Result<Item>>) -> Result<Vec<Result<ScoredDocument>>> {
        let open = || Ok(items.into_par_iter().map(|item| self.open(item?)).collect::<Vec<_>>());
        let mut batch = self.budget().parallel(open)?;
        let scores = self.scores(&mut batch)?;
        let finish = |(pending, score): (Result<Pending>, DocumentScore)| {
            let Pending { name, mut record, .. } = pending?;
            self.fields.add_to(&mut record, &score);
            Ok(ScoredDocument { document: name, score, json: record })
        };
        self.budget().parallel(|| Ok(batch.into_par_iter().zip(scores).map(finish).collect()))
    }

    /// The scores of documents of prose. One that `skip_bad` skips is scored as an empty one.
    pub fn score_prose(&self, mut texts: &[&str]) -> Result<Vec<DocumentScore>> {
        let mut scores = Vec::with_capacity(texts.len());
        while !texts.is_empty() {
            let (mut bytes, most, before) = (0, self.batch_bytes(), scores.len());
            let fits = |text: &&&str| {
                bytes += text.len() + BYTES_PER_DOCUMENT;
                bytes < most
            };
            let part;
            (part, texts) = texts.split_at(texts.iter().take_while_inclusive(fits).count());
            let open = |(index, text): (usize, &&str)| {
                let document = prose_document("", text);
                let document = document.map_err(|cause| Error::input("text", (before + index + 1) as u64, cause))?;
                Ok(self.pending(document, String::new()))
            };
            let mut batch = self.budget().parallel(|| Ok(part.par_iter().enumerate().map(open).collect::<Vec<_>>()))?;
            scores.extend(self.scores(&mut batch)?);
            batch.into_iter().try_for_each(|pending| self.input.tolerate(pending).map(drop))?;
        }
        Ok(scores)
    }

    fn view(&self) -> View {
        self.models[0].view()
    }

    fn budget(&self) -> Budget {
        self.models[0].budget()
    }

    fn open(&self, item: Item) -> Result<Pending> {
        match item {
            Item::Record(Line { text, source, number }) => {
                let parsed = JsonRecord::parse(&text, &self.reading, &self.fields.added);
                match parsed.map_err(|cause| Error::input(source.label(), number, cause))? {
                    (record, None) => Ok(self.pending(record.into_document(&source.name), text)),
                    // The record is not malformed, so `--skip-bad` must not drop it.
                    (_, Some(field)) => {
                        Err(Error::Exists(format!("{}:{number}: the record {}", source.label(), taken(field))))
                    }
                }
            }
            Item::Sequence(Line { text, source, number }) => {
                let name = format!("{}:{number}", source.name);
                Ok(Pending { record: self.fields.record(&name, &text), name, sequences: text, unannotated: None })
            }
            Item::Document(mut document) => {
                let mut text = String::with_capacity(document.text.len());
                document.write_original(|piece| {
                    text.push_str(piece);
                    Ok(())
                })?;
                let record = self.fields.record(&document.name, &text);
                Ok(self.pending(*document, record))
            }
        }
    }

    /// Prose in the view `tokens` needs no annotator, and is split at once.
    fn pending(&self, document: Document, record: String) -> Pending {
        if self.view() != View::Tokens || !document.tokens.is_empty() {
            return Pending { record, unannotated: Some(document.into()), ..Pending::default() };
        }
        let mut sequences = String::with_capacity(document.text.len() + document.text.len() / 16);
        for sentence in plain_sentences(&document.text) {
            push_plain_words(sentence, &mut sequences);
            sequences.push('\n');
        }
        Pending { name: document.name, record, sequences, unannotated: None }
    }

    /// Gives their sequences to the documents that lack them. One that fails is replaced by its error.
    fn annotate(&self, batch: &mut [Result<Pending>]) -> Result<()> {
        let waiting =
            |(place, pending): (usize, &mut Result<Pending>)| Some((place, pending.as_mut().ok()?.unannotated.take()?));
        let (places, documents): (Vec<_>, Vec<_>) = batch.iter_mut().enumerate().filter_map(waiting).unzip();
        if places.is_empty() {
            return Ok(());
        }
        let (documents, mut done) = (documents.into_iter().map(|document| Ok(((), *document))), 0);
        self.annotator.extract_all(documents, &[self.models[0].styled_view()], |outcome| {
            let slot = &mut batch[places[done]];
            done += 1;
            match (outcome.and_then(|((), extracted)| lines_of(extracted)), &mut *slot) {
                (Ok((name, sequences)), Ok(pending)) => (pending.name, pending.sequences) = (name, sequences),
                (Err(error @ Error::Input { .. }), _) => *slot = Err(error),
                (outcome, _) => outcome.map(drop)?,
            }
            self.input.monitor.check()
        })
    }

    /// A document that has failed gets the scores of an empty one.
    fn scores(&self, batch: &mut [Result<Pending>]) -> Result<Vec<DocumentScore>> {
        self.annotate(batch)?;
        let (mut lines, mut owners) = (Vec::new(), Vec::new());
        for (owner, pending) in batch.iter().enumerate() {
            lines.extend(pending.iter().flat_map(|pending| pending.sequences.split_terminator('\n')));
            owners.resize(lines.len(), owner);
        }
        let sums_under = |model: &OpenModel| {
            let (mut sums, mut done) = (vec![DocumentScore::default(); batch.len()], 0);
            model.for_each_score(&lines, &ScoreOptions::default(), |score| {
                sums[owners[done]].add(score.log10, score.length, score.unknown);
                done += 1;
                Ok(())
            })?;
            Ok::<_, Error>(sums)
        };
        let (own, against) = (sums_under(&self.models[0])?, self.models.get(1).map(sums_under).transpose()?);
        let completed = |(place, sums): (usize, DocumentScore)| sums.completed(against.as_ref().map(|all| all[place]));
        Ok(own.into_iter().enumerate().map(completed).collect())
    }
}

/// A document's name, and its sequences as ingestion stores them.
fn lines_of(Extracted { name, views, .. }: Extracted) -> Result<(String, String)> {
    let mut lines = String::new();
    for chain in views.into_iter().flat_map(|(_, chains)| chains) {
        let mut units = chain.units.into_bytes();
        match normalise(&mut units).map_err(|cause| Error::input(format!("document {name}"), None, cause))? {
            "" => {}
            line => lines.extend([line, "\n"]),
        }
    }
    Ok((name, lines))
}
