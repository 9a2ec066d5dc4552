//! Scoring documents a batch at a time.

use itertools::Itertools;
use rayon::prelude::*;

use super::input::{BYTES_PER_DOCUMENT, Item};
use super::record::{DocumentScore, Fields, ScoredDocument};
use super::sequences::Pending;
use crate::corpus::{ReadOptions, prose_document};
use crate::english::{Annotator, InputOptions};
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
    pub(super) models: Vec<OpenModel>,
    pub(super) input: InputOptions,
    pub(super) reading: ReadOptions,
    pub(super) annotator: Annotator,
    pub(super) fields: Fields,
    /// Whether each line of a document's text is a sequence of units already.
    pub is_tokenised: bool,
    /// The memory for documents, in bytes.
    bytes: usize,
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
            is_tokenised: false,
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

    pub(super) fn warn_of_unknown(&self, unknown: u64, length: u64) {
        let Some(warning) = self.models[0].unknown_warning(unknown, length) else { return };
        let way_out = if self.is_tokenised { "" } else { ": give it text in its own tokens, with --tokenised" };
        self.input.monitor.warn(format!(
            "{warning}; unless the documents are of another kind, its corpus was tokenised otherwise{way_out}"
        ));
    }

    /// For a caller that is about to keep the documents of low perplexity.
    pub(super) fn warn_of_gibberish(&self) {
        let (name, min_count) = (&self.models[0].info().name, self.models[0].info().min_count.unwrap_or(1));
        if min_count > 1 && !self.has_second_model() {
            self.input.monitor.warn(format!(
                "{name} has --min-count {min_count}, so it finds unknown units likely and may keep gibberish; see each \
                 record's `unknown`, or train with --min-count 1"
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
                let pending = prose_document("", text).and_then(|document| self.pending(document, String::new()));
                pending.map_err(|cause| Error::input("text", (before + index + 1) as u64, cause))
            };
            let mut batch = self.budget().parallel(|| Ok(part.par_iter().enumerate().map(open).collect::<Vec<_>>()))?;
            scores.extend(self.scores(&mut batch)?);
            batch.into_iter().try_for_each(|pending| self.input.tolerate(pending).map(drop))?;
        }
        self.warn_of_unknown(scores.iter().map(|it| it.unknown).sum(), scores.iter().map(|it| it.length).sum());
        Ok(scores)
    }

    pub(super) fn view(&self) -> View {
        self.models[0].view()
    }

    fn budget(&self) -> Budget {
        self.models[0].budget()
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
