//! Creating a model, and bringing it up to date with the corpus.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::{LanguageRecord, ModelKind, Record, Settings, check_name, require_model};
use super::vectors::{is_midway_through_first_training, train_vectors};
use super::{ModelInfo, Store, TrainOptions};
use crate::models::lexicon::{Job, Lexicon, LexiconState, Update};
use crate::models::ngram::{self, NgramState};
use crate::models::pmi::{self, PmiState};
use crate::storage::{Corpus, Generation, Position, Tables, Training, Writer, decode, encode};
use crate::support::error::{Error, Result};
use crate::support::sort::Room;
use crate::support::unit::View;

/// A model on its way to its next generation.
pub(super) struct Trainee<'a> {
    pub writer: &'a Writer,
    pub name: &'a str,
    pub settings: Settings,
    pub lexicon: Lexicon,
    /// The kind's own record; `None` for a new model.
    pub state: Option<Vec<u8>>,
    /// How far the model has followed the corpus.
    pub cursor: Position,
}

impl<'a> Trainee<'a> {
    fn new(writer: &'a Writer, name: &'a str, (settings, state): (Settings, LexiconState)) -> Self {
        let lexicon = Lexicon { db: writer.db().clone(), tables: Tables::new(), state };
        Self { writer, name, settings, lexicon, state: None, cursor: Position::default() }
    }

    /// A stored model, if it follows this store's corpus.
    fn resume(writer: &'a Writer, name: &'a str, generation: Generation, record: LanguageRecord) -> Result<Self> {
        let Some(Training { cursor, .. }) = generation.training else {
            return Err(Error::Unsupported(format!(
                "{name} was imported or pruned, or came in a models-only snapshot, which holds no corpus; it answers \
                 queries but takes no updates. Train under another name, or replace it with --fresh"
            )));
        };
        let lexicon = Lexicon { db: writer.db().clone(), tables: generation.tables, state: record.lexicon };
        Ok(Self { writer, name, settings: record.settings, lexicon, state: Some(record.state), cursor })
    }

    /// The same model with nothing learned.
    fn emptied(self) -> Self {
        let state = LexiconState::empty(self.lexicon.state.projection, self.lexicon.state.min_count);
        Self::new(self.writer, self.name, (self.settings, state))
    }

    fn view(&self) -> View {
        self.lexicon.state.projection.view()
    }

    /// Makes the model as it now is the next generation.
    pub fn publish(&self) -> Result<Generation> {
        let training = Training { view: self.view(), cursor: self.cursor, unlearns: self.settings.kind.counts() };
        let (settings, lexicon) = (self.settings.clone(), self.lexicon.state.clone());
        let record = LanguageRecord { settings, lexicon, state: self.state.clone().unwrap_or_default() };
        let state = encode(&Record::Language(record.into()))?;
        let generation = Generation { number: 0, training: Some(training), tables: self.lexicon.tables.clone(), state };
        self.writer.publish(self.name, generation)
    }

    /// Fails if the vocabulary has counted nothing.
    pub fn require_sequences(&self) -> Result<()> {
        if self.lexicon.state.sequences > 0 {
            Ok(())
        } else {
            Err(nothing_to_train_on(self.view(), " that are not held out"))
        }
    }
}

fn nothing_to_train_on(view: View, qualifier: &str) -> Error {
    Error::Unsupported(format!(
        "the view {view} is empty: it has no sequences{qualifier} to train on; ingest some first"
    ))
}

/// The view of a new model that names none.
fn only_view(corpus: &Corpus) -> Result<View> {
    let filled: Vec<View> = corpus.views.iter().filter(|(_, view)| view.sequences > 0).map(|(&view, _)| view).collect();
    match filled[..] {
        [view] => Ok(view),
        _ => Err(Error::Usage("a new model needs --view: fc, ec, events or tokens".into())),
    }
}

impl Store {
    /// Creates a model, or brings it up to date with what has been ingested and removed since it was last trained.
    ///
    /// An updated count model gives the probabilities of one trained at once on the documents that remain. Options
    /// that differ from the stored model's need [`fresh`](TrainOptions::fresh). Readers see a count model's old
    /// generation until the new one is whole. A vector model gives way to each checkpoint, also under `fresh`.
    pub fn train(&self, name: &str, options: &TrainOptions) -> Result<ModelInfo> {
        check_name(name)?;
        options.check()?;
        let writer = self.writer()?;
        let trainee = Self::trainee(&writer, name, options)?;
        let info = self.advance(trainee)?;
        writer.close()?;
        Ok(info)
    }

    /// Brings a stored model up to date.
    pub(super) fn update_model(&self, writer: &Writer, name: &str) -> Result<ModelInfo> {
        require_model(writer.db(), name)?;
        self.advance(Self::trainee(writer, name, &TrainOptions::default())?)
    }

    fn trainee<'a>(writer: &'a Writer, name: &'a str, options: &TrainOptions) -> Result<Trainee<'a>> {
        let Some(generation) = writer.db().generation(name)? else {
            let view = options.view.map_or_else(|| only_view(&writer.db().corpus()?), Ok)?;
            return Ok(Trainee::new(writer, name, options.define(view, options.kind.unwrap_or(ModelKind::Ngram))?));
        };
        let record = Record::of(&generation)?.into_language(name)?;
        let (view, kind) = (record.lexicon.projection.view(), record.settings.kind);
        let is_restarted = is_midway_through_first_training(&generation, &record, &writer.db().corpus()?)?;
        if options.fresh && (options.redefines(view) || generation.training.is_none()) {
            let kind =
                options.kind.unwrap_or(if ModelKind::TRAINABLE.contains(&kind) { kind } else { ModelKind::Ngram });
            let (settings, lexicon) = options.define(options.view.unwrap_or(view), kind)?;
            let stored = (&record.settings, &record.lexicon.projection, record.lexicon.min_count);
            if !is_restarted || stored != (&settings, &lexicon.projection, lexicon.min_count) {
                return Ok(Trainee::new(writer, name, (settings, lexicon)));
            }
        }
        let difference = options.difference(&record)?;
        let trainee = Trainee::resume(writer, name, generation, record)?;
        match difference {
            Some(difference) => Err(Error::Exists(format!(
                "{name} was trained with {difference}; add --fresh to train it anew, or use another name"
            ))),
            None if options.fresh && !is_restarted => Ok(trainee.emptied()),
            None => Ok(trainee),
        }
    }

    fn advance(&self, mut trainee: Trainee) -> Result<ModelInfo> {
        let (db, name, view) = (trainee.writer.db(), trainee.name, trainee.view());
        let corpus = db.corpus()?;
        let journal = corpus.view(view);
        if journal.sequences == 0 {
            return Err(nothing_to_train_on(view, ""));
        }
        if trainee.settings.kind.counts() && trainee.cursor != journal.head && trainee.lexicon.state.is_sparse() {
            trainee = trainee.emptied();
        }
        let budget = self.writing_budget();
        // The rest is the writer's.
        let room = Room::new(&db.staging(), budget.memory() / 4 * 3);
        let (span, holdout) = (trainee.cursor..journal.head, trainee.settings.holdout);
        let job = Job { db, view, span, holdout, room, monitor: &self.monitor };
        let (order, window) = (trainee.settings.order.unwrap_or(1), trainee.settings.window.unwrap_or(1));
        budget.parallel(|| match trainee.settings.kind {
            ModelKind::Skipgram | ModelKind::Cbow | ModelKind::Lbl => train_vectors(&mut trainee, &job, budget),
            ModelKind::Ngram => count(&mut trainee, &job, NgramState::empty(order), ngram::update),
            ModelKind::Pmi => count(&mut trainee, &job, PmiState::empty(window), pmi::update),
            kind => Err(Error::Unsupported(format!("{kind} models cannot be trained"))),
        })?;
        ModelInfo::new(name, &require_model(db, name)?, &corpus)
    }
}

/// Brings a count model up to date. `empty` is its own record before it has counted anything.
fn count<State: Serialize + DeserializeOwned>(
    trainee: &mut Trainee,
    job: &Job,
    empty: State,
    update: fn(&Job, &mut Lexicon, Update, &mut State) -> Result<()>,
) -> Result<()> {
    if job.span.start == job.span.end {
        return Ok(());
    }
    let mut state = trainee.state.as_deref().map_or(Ok(empty), decode)?;
    let edits = trainee.lexicon.update(job)?;
    trainee.require_sequences()?;
    update(job, &mut trainee.lexicon, edits, &mut state)?;
    (trainee.state, trainee.cursor) = (Some(encode(&state)?), job.span.end);
    trainee.publish().map(drop)
}
