//! A handle on one generation of a language model.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::record::{ModelKind, Record, require_model};
use super::{ModelInfo, Store};
use crate::english::Annotator;
use crate::models::embed::VectorModel;
use crate::models::lexicon::{FIRST_ID, Lexicon};
use crate::models::ngram::NgramModel;
use crate::models::pmi::PmiModel;
use crate::models::scoring::{Mixture, Scorer};
use crate::storage::{Db, Scope, decode};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::sort::{Room, StringSorter};
use crate::support::unit::{self, View};

/// One generation of a language model, read from disk through a bounded cache.
///
/// It keeps answering as it did when it was opened, whatever is written to the store. [`refreshed`](Self::refreshed)
/// gives the newest generation. Clones share the cache, and any thread may query.
///
/// ```
/// # fn main() -> semlm::Result<()> {
/// # let folder = tempfile::tempdir().unwrap();
/// # let (path, corpus) = (folder.path().join("store"), folder.path().join("corpus.seq"));
/// # std::fs::write(&corpus, "the cat sat\nthe cat ran\na dog ran\n").unwrap();
/// let store = semlm::Store::create(path)?;
/// store.ingest(&[corpus], &Default::default())?;
/// store.train("trigram", &Default::default())?;
///
/// let model = store.model("trigram")?;
/// let fillers = model.predict("the _ sat", &Default::default())?;
/// assert_eq!(fillers[0].token, "cat");
/// assert!(model.score("the cat sat", &Default::default())?.log10 > -2.0);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Model(pub(super) Arc<Opened>, pub(super) Monitor);

pub(super) struct Opened {
    pub store: Store,
    pub budget: Budget,
    pub info: ModelInfo,
    pub lexicon: Lexicon,
    pub engine: Engine,
    /// Reads English queries.
    pub annotator: OnceLock<Annotator>,
}

/// What computes a model's answers.
pub(super) enum Engine {
    Ngram(Box<NgramModel>),
    Vectors(Box<VectorModel>),
    Pmi(PmiModel),
    Mixed(Mixture<Model>),
}

impl Store {
    /// The newest generation of a language model.
    pub fn model(&self, name: &str) -> Result<Model> {
        self.model_in(&self.reader(Scope::Models)?, name, self.query_budget())
    }

    /// A model of an open store. The store's cache takes a quarter of the budget, the model keeps up to another
    /// quarter, and a query may take the rest.
    pub(super) fn model_in(&self, db: &Db, name: &str, budget: Budget) -> Result<Model> {
        let generation = require_model(db, name)?;
        let info = ModelInfo::new(name, &generation, &db.corpus()?)?;
        let record = Record::of(&generation)?.into_language(name)?;
        let lexicon = Lexicon { db: db.clone(), tables: generation.tables, state: record.lexicon };
        let engine = match record.settings.kind {
            ModelKind::Ngram => {
                Engine::Ngram(NgramModel::new(lexicon.clone(), &decode(&record.state)?, budget.memory() / 4)?.into())
            }
            ModelKind::Skipgram | ModelKind::Cbow | ModelKind::Lbl | ModelKind::Vectors => Engine::Vectors(
                VectorModel::open(db, decode(&record.state)?, &lexicon.tables, budget.memory() / 4)?.into(),
            ),
            ModelKind::Pmi => {
                let bytes = budget.memory() / 4 / budget.threads();
                Engine::Pmi(PmiModel::new(lexicon.clone(), decode(&record.state)?, bytes))
            }
            kind => return Err(Error::Unsupported(format!("{kind} models cannot be queried"))),
        };
        let opened = Opened { store: self.clone(), budget, info, lexicon, engine, annotator: OnceLock::new() };
        Ok(Model(Arc::new(opened), self.monitor.clone()))
    }
}

impl Model {
    /// This handle with a monitor in place of its store's. A clone with a monitor of its own can be stopped while the
    /// others go on answering.
    #[must_use]
    pub fn with_monitor(self, monitor: Monitor) -> Self {
        Self(self.0, monitor)
    }

    /// What it is.
    pub fn info(&self) -> &ModelInfo {
        &self.0.info
    }

    /// The view that it models.
    pub fn view(&self) -> View {
        self.0.lexicon.state.projection.view()
    }

    /// Whether it gives probabilities. A PMI model only ranks.
    pub fn has_probabilities(&self) -> bool {
        self.scorer().has_probabilities()
    }

    /// The newest generation of the same model, with this handle's monitor.
    pub fn refreshed(&self) -> Result<Self> {
        let newest = match self.mixture() {
            Some(mixture) => self.refreshed_mixture(mixture),
            None => self.0.store.model(&self.0.info.name),
        };
        Ok(newest?.with_monitor(self.monitor().clone()))
    }

    /// Whether it knows this unit, after mapping it as it maps queries.
    pub fn contains(&self, unit: &str) -> Result<bool> {
        Ok(self.vocabulary().ids(&[unit])?[0].is_some())
    }

    /// Hands `each` the units that start with `prefix` and their counts, the most frequent first.
    pub fn for_each_unit(&self, prefix: &str, mut each: impl FnMut(&str, u64) -> Result<()>) -> Result<()> {
        let mut sorter = StringSorter::new(self.room());
        self.0.lexicon.for_each(prefix, |token, _, count| sorter.push(&[&(!count).to_be_bytes(), token.as_bytes()]))?;
        sorter.finish()?.for_each(|record| match record.split_first_chunk() {
            Some((count, token)) => each(&String::from_utf8_lossy(token), !u64::from_be_bytes(*count)),
            None => Ok(()),
        })
    }

    /// One of the commonest units, a frame if there is one, to show in an example.
    pub(crate) fn common_unit(&self) -> Result<Option<String>> {
        let names = self.0.lexicon.names(&Vec::from_iter(FIRST_ID..FIRST_ID + 60))?.into_iter();
        let is_plain = |name: &String| name.starts_with(char::is_alphanumeric);
        Ok(names.filter(is_plain).min_by_key(|name| self.view() != View::Tokens && !unit::is_frame(name)))
    }

    /// The units that English text gives in this model's view, to be scored or predicted from. `_` stands for a
    /// missing clause, and gives the gap. Every view but `tokens` needs spaCy.
    pub fn units_of_text(&self, text: &str) -> Result<Vec<String>> {
        let Store { monitor, python, .. } = &self.0.store;
        let annotator = self.0.annotator.get_or_init(|| Annotator::new(self.0.budget, monitor, python.clone()));
        annotator.query_units(text, self.view())
    }

    pub(super) fn scorer(&self) -> &dyn Scorer {
        match &self.0.engine {
            Engine::Ngram(model) => model.as_ref(),
            Engine::Vectors(model) => model.as_ref(),
            Engine::Pmi(model) => model,
            Engine::Mixed(mixture) => mixture,
        }
    }

    pub(super) fn monitor(&self) -> &Monitor {
        &self.1
    }

    /// What one query may take. A reader has no place in the store for scratch files.
    pub(super) fn room(&self) -> Room {
        Room::new(&std::env::temp_dir(), self.0.budget.memory() / 2)
    }

    /// Runs `work` on the budget's threads, unless it is so light that starting them would cost more.
    pub(super) fn run<T: Send>(&self, is_light: bool, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if is_light && self.0.info.kind.counts() { work() } else { self.0.budget.parallel(work) }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.0.info).finish()
    }
}
