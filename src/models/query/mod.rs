//! Queries on a model of any family, in units. The methods of [`Model`](crate::Model) state what each one promises.

mod browse;
mod distribution;
#[cfg(store)]
mod export;
mod generate;
mod lift;
mod long_lines;
mod mix;
mod predict;
mod prefix;
mod score;
mod unknown;
mod vectors;

use std::sync::Arc;

pub(crate) use browse::{Completion, Reading};
#[cfg(store)]
pub use export::ExportOptions;
pub use generate::{GenerateOptions, Generated};
pub(crate) use lift::Side;
pub use predict::{PredictOptions, Prediction, Rank};
pub use score::{Score, ScoreOptions, TokenScore};
pub use vectors::Neighbour;

pub use super::ngram::{State, StateScorer, Step};

use crate::models::family::{Record, StoredModel, require_generation};
use crate::models::lexicon::Lexicon;
use crate::models::lifecycle::ModelInfo;
use crate::models::scoring::{Gap, Mixture, Scorer, Vocabulary, WeightSink};
use crate::models::{StoreAccess, registry};
use crate::storage::{Db, Scope};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::shares;
use crate::support::sort::{ScratchSpace, StringSorter};
use crate::support::unit;
use crate::support::view::{StyledView, View};

/// One generation of a model, or a mixture of two, ready for queries. Clones share its caches.
#[derive(Clone)]
pub(crate) struct OpenModel {
    shared: Arc<Shared>,
    monitor: Monitor,
    /// How much of a query's memory its caller holds itself, in bytes.
    reserved: usize,
}

struct Shared {
    budget: Budget,
    /// For a mixture, these two are the first model's.
    info: ModelInfo,
    stored: StoredModel,
    engine: Engine,
}

/// What computes the answers.
enum Engine {
    Single(Box<dyn Scorer>),
    Mixed(Mixture<OpenModel>),
}

/// Stands in for the scorer of an [empty](StoredModel::is_empty) model. No unit fills any gap.
struct Empty;

impl Scorer for Empty {
    fn weigh(&self, _: &[Gap], _: &mut WeightSink) -> Result<()> {
        Ok(())
    }

    fn has_probabilities(&self) -> bool {
        false
    }
}

impl OpenModel {
    /// The newest generation of a model.
    pub fn newest(store: &dyn StoreAccess, name: &str) -> Result<Self> {
        Self::open(&store.reader(Scope::Named(&[name]))?, name, store.query_budget(), store.monitor())
    }

    /// A model of a store that is open already. The budget also covers that store's cache.
    pub fn open(db: &Db, name: &str, budget: Budget, monitor: &Monitor) -> Result<Self> {
        let generation = require_generation(db, name)?;
        let record = Record::of(&generation)?.into_language(name)?;
        let (family, stored) = registry::load(db, name, &generation.tables, record)?;
        let info = ModelInfo::new(name, &generation, &db.corpus()?)?;
        let engine = Engine::Single(if stored.is_empty() { Box::new(Empty) } else { family.open(&stored, budget)? });
        Ok(Self { shared: Arc::new(Shared { budget, info, stored, engine }), monitor: monitor.clone(), reserved: 0 })
    }

    pub fn with_monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// This handle with queries that leave so many bytes of their [`space`](Self::space) to the caller.
    pub fn reserving(self, reserved: usize) -> Self {
        Self { reserved, ..self }
    }

    pub fn info(&self) -> &ModelInfo {
        &self.shared.info
    }

    pub fn stored(&self) -> &StoredModel {
        &self.shared.stored
    }

    pub fn lexicon(&self) -> &Lexicon {
        &self.stored().lexicon
    }

    pub fn view(&self) -> View {
        self.stored().view()
    }

    /// How English must be read for it.
    pub fn styled_view(&self) -> StyledView {
        self.lexicon().state.projection.styled_view()
    }

    pub fn budget(&self) -> Budget {
        self.shared.budget
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    pub fn scorer(&self) -> &dyn Scorer {
        match &self.shared.engine {
            Engine::Single(scorer) => scorer.as_ref(),
            Engine::Mixed(mixture) => mixture,
        }
    }

    /// Turns units into the ids that [`scorer`](Self::scorer) takes, and back.
    pub fn vocabulary(&self) -> Vocabulary<'_> {
        let second = self.mixture().map(|mixture| (mixture.models[1].lexicon(), &mixture.union));
        Vocabulary { first: self.lexicon(), second }
    }

    pub fn has_probabilities(&self) -> bool {
        self.scorer().has_probabilities()
    }

    /// Whether it has vectors. Each probability then costs a pass over the whole vocabulary.
    pub fn is_neural(&self) -> bool {
        self.scorer().vectors().is_some()
    }

    /// Fails if the model is empty.
    pub fn require_trained(&self) -> Result<()> {
        if !self.stored().is_empty() {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "{} is empty: all that it had learned was removed; ingest more into the view {}, and train it",
            self.info().name,
            self.view()
        )))
    }

    /// Hands `each` the tokens that start with `prefix` and their counts: the most frequent first, and equals by token.
    /// A prefix that is a sense also stands for its frame.
    pub fn for_each_unit(&self, prefix: &str, mut each: impl FnMut(&str, u64) -> Result<()>) -> Result<()> {
        let mut sorter = StringSorter::new(self.space());
        let mut push = |token: &str, count: u64| sorter.push(&[&(!count).to_be_bytes(), token.as_bytes()]);
        self.lexicon().for_each(prefix, |token, _, count| push(token, count))?;
        let projected = self.lexicon().state.projection.apply(prefix);
        if let Some(frame) = projected.filter(|frame| unit::is_frame(prefix) && !frame.starts_with(prefix)) {
            self.lexicon().for_each(&frame, |token, _, count| {
                if prefix::is_of_frame(token, &frame) { push(token, count) } else { Ok(()) }
            })?;
        }
        sorter.finish()?.for_each(|record| match record.split_first_chunk() {
            Some((count, token)) => each(&String::from_utf8_lossy(token), !u64::from_be_bytes(*count)),
            None => Ok(()),
        })
    }

    /// The memory that one query may take. It spills among the temporary files, since a reader never writes to a store.
    pub fn space(&self) -> ScratchSpace {
        ScratchSpace::new(&std::env::temp_dir(), shares::QUERY.of(self.budget()) - self.reserved)
    }

    /// Runs `work` on the budget's threads, unless it is so light that starting them would cost more.
    pub fn run<T: Send>(&self, is_light: bool, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if is_light && !self.is_neural() { work() } else { self.budget().parallel(work) }
    }

    fn mixture(&self) -> Option<&Mixture<Self>> {
        match &self.shared.engine {
            Engine::Mixed(mixture) => Some(mixture),
            Engine::Single(_) => None,
        }
    }
}
