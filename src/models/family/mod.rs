//! What a family of models implements, and what it is given to work with.
//!
//! A family is the code behind one or more kinds of model: `embed` is that of `skipgram`, `cbow` and `lbl`.
//! `docs/architecture.md` lists the steps of adding one.

mod files;
mod kind;
mod pruning;
mod record;
mod session;
mod settings;

pub(crate) use files::{Export, Import, Imported, no_vectors};
pub use kind::ModelKind;
pub(crate) use pruning::{ScratchStore, Thresholds};
pub(crate) use record::{
    LanguageRecord, Record, StoredModel, check_name, check_new_name, no_generation, require_generation, require_model,
};
pub(crate) use session::{TrainingSession, nothing_to_train_on};
pub(crate) use settings::{
    DIM, EPOCHS, HOLDOUT, HOLDOUT_BY_LINE, ModelSettings, NO_PERIODS, ORDER, SEED, SHARED_SETTINGS, Setting, Value,
    WHERE, WINDOW,
};

use crate::models::lexicon::Lexicon;
use crate::models::scoring::Scorer;
use crate::storage::{Db, Tables};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// What a family adds to a model's [`ModelInfo`](crate::ModelInfo), beside its settings and vocabulary.
#[derive(Default)]
pub(crate) struct Description {
    /// How many n-grams it has of each order.
    pub ngrams: Vec<u64>,
}

/// A run's id, and the function that turns each of its stored values into what a snapshot holds.
pub(crate) type RunRewrite = (u64, Rewrite);
pub(crate) type Rewrite = Box<dyn Fn(&[u8]) -> Vec<u8>>;

/// The code of a family of models. Apart from [`train`](Self::train), no method is called on an
/// [empty](StoredModel::is_empty) model.
pub(crate) trait ModelFamily: Sync {
    /// The version of its state and tables, which each record notes. Raise it when their layout or meaning changes, and
    /// go on reading the older ones by [`StoredModel::version`]. A new setting needs no new version.
    fn version(&self) -> u32 {
        1
    }

    /// The options that it takes, beside those that every model has.
    fn settings(&self) -> Vec<Setting>;

    /// Whether an update subtracts removed documents. The store then keeps their sequences until that has happened.
    fn unlearns(&self) -> bool;

    /// The default of `--min-count` on the `tokens` view.
    fn min_word_count(&self) -> u64 {
        1
    }

    /// Whether it holds the stored units themselves, and so takes no option that would change or leave out any.
    fn is_verbatim(&self) -> bool {
        false
    }

    /// Trains or updates: brings the session's model up to date with the corpus, and publishes it. A new model is an
    /// empty one to which the whole corpus is new.
    #[cfg(store)]
    fn train(&self, session: &mut TrainingSession) -> Result<()>;

    /// If `state` is a checkpoint of unfinished training: how many sequences had been added when that training began.
    fn unfinished_until(&self, _state: &[u8]) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Opens a model for queries. It may keep [`MODEL_CACHE`](crate::support::shares::MODEL_CACHE) of the budget.
    fn open(&self, model: &StoredModel, budget: Budget) -> Result<Box<dyn Scorer>>;

    /// Checks that its tables agree with each other and with its state. The vocabulary has been checked already.
    fn verify(&self, model: &StoredModel, monitor: &Monitor) -> Result<()>;

    /// What `info` shows of a model with this state.
    fn describe(&self, _state: &[u8]) -> Result<Description> {
        Ok(Description::default())
    }

    /// Merges each of its own tables into one run, for `compact`.
    #[cfg(store)]
    fn fold(&self, _lexicon: &mut Lexicon) -> Result<()> {
        Ok(())
    }

    /// Whether a model with this state still holds removed sequences, which only training it anew deletes.
    fn holds_removed(&self, _state: &[u8]) -> Result<bool> {
        Ok(false)
    }

    /// Writes a model in another tool's format.
    #[cfg(store)]
    fn export(&self, model: &StoredModel, export: Export) -> Result<()> {
        Err(export.unsupported(model))
    }

    /// Reads another tool's file into new tables.
    #[cfg(store)]
    fn import(&self, import: Import) -> Result<Imported> {
        Err(Error::Unsupported(format!("{} files cannot be imported", import.format)))
    }

    /// Refuses a record with a later version or an unknown setting, since ignoring either could give wrong answers.
    fn load(&self, db: &Db, name: &str, tables: &Tables, record: LanguageRecord) -> Result<StoredModel> {
        let declared = self.settings();
        let is_known =
            |name: &str| SHARED_SETTINGS.contains(&name) || declared.iter().any(|setting| setting.name == name);
        if record.version > self.version() || !record.settings.names().all(is_known) {
            return Err(Error::Version(format!(
                "{name} is from a newer release; upgrade semlm, or drop it and train again"
            )));
        }
        Ok(StoredModel::new(db, name, tables.clone(), record))
    }

    /// Turns `model` into a copy without its rare entries, whose new tables are in `scratch`. Returns whether this
    /// family can be pruned.
    #[cfg(store)]
    fn prune(
        &self,
        _model: &mut StoredModel,
        _thresholds: Thresholds,
        _scratch: &ScratchStore,
        _monitor: &Monitor,
    ) -> Result<bool> {
        Ok(false)
    }

    /// Makes `model` describe its vectors or probabilities as one byte a number, and returns how its runs must be
    /// rewritten to match.
    #[cfg(store)]
    fn quantise(&self, _model: &mut StoredModel) -> Result<Vec<RunRewrite>> {
        Ok(Vec::new())
    }
}
