//! A model's record: the small part of it that each generation holds beside the list of its tables.

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{DIM, EPOCHS, HOLDOUT, ModelKind, ModelSettings, ORDER, SEED, Value, WINDOW};
use crate::models::lexicon::{Lexicon, LexiconState};
use crate::storage::{Db, Generation, Tables, Training, decode, encode};
use crate::support::error::{Error, Result};
use crate::support::unit::View;

const MAX_NAME_BYTES: usize = 200;

/// The record of a language model.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LanguageRecord {
    pub kind: ModelKind,
    /// The [version](super::ModelFamily::version) of its family that wrote it.
    pub version: u32,
    pub settings: ModelSettings,
    pub lexicon: LexiconState,
    /// What its family keeps beside the tables, in the family's own encoding. Empty if it has learned nothing.
    pub state: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Record {
    Language(Box<LanguageRecord>),
    /// `uses` names the models that give it features.
    Classifier {
        kind: ModelKind,
        uses: Vec<String>,
    },
}

/// A record as it is stored. `schema/README.md` states the bytes.
#[derive(Serialize, Deserialize)]
enum Encoded {
    /// A language model as format 1 wrote it. It is only read.
    Format1(Format1Settings, LexiconState, Vec<u8>),
    Classifier(ModelKind, Vec<String>),
    /// The kind is stored by name, so that one from a later release can be told from damage.
    Language {
        kind: String,
        version: u32,
        settings: ModelSettings,
        lexicon: LexiconState,
        state: Vec<u8>,
    },
}

#[derive(Serialize, Deserialize)]
struct Format1Settings {
    kind: ModelKind,
    /// The order, width, window, epochs and seed, where the kind has them.
    integers: [Option<u64>; 5],
    holdout: f64,
}

impl Record {
    pub fn of(generation: &Generation) -> Result<Self> {
        let record = match decode(&generation.state)? {
            Encoded::Classifier(kind, uses) => return Ok(Self::Classifier { kind, uses }),
            Encoded::Format1(Format1Settings { kind, integers, holdout }, lexicon, state) => {
                let named = [ORDER, DIM, WINDOW, EPOCHS, SEED].into_iter().zip(integers);
                let integers = named.filter_map(|(name, value)| Some((name, Value::Integer(value?))));
                let settings = integers.chain([(HOLDOUT, Value::Real(holdout))]).collect();
                LanguageRecord { kind, version: 1, settings, lexicon, state }
            }
            Encoded::Language { kind, version, settings, mut lexicon, state } => {
                settings.complete(&mut lexicon.projection);
                let unknown = |_| Error::Version(format!("a {kind} model is from a newer release; upgrade semlm"));
                LanguageRecord { kind: kind.parse().map_err(unknown)?, version, settings, lexicon, state }
            }
        };
        Ok(Self::Language(record.into()))
    }

    pub fn encode(self) -> Result<Vec<u8>> {
        encode(&match self {
            Self::Classifier { kind, uses } => Encoded::Classifier(kind, uses),
            Self::Language(record) => {
                let LanguageRecord { kind, version, settings, lexicon, state } = *record;
                Encoded::Language { kind: kind.name().into(), version, settings, lexicon, state }
            }
        })
    }

    pub fn into_language(self, name: &str) -> Result<LanguageRecord> {
        match self {
            Self::Language(record) => Ok(*record),
            Self::Classifier { kind, .. } => Err(Error::Unsupported(format!(
                "{name} is a classifier, not a language model; see `semlm {kind} --help`"
            ))),
        }
    }
}

/// A language model's record joined with its tables: what a family works on.
#[derive(Clone)]
pub(crate) struct StoredModel {
    pub name: String,
    pub kind: ModelKind,
    pub version: u32,
    pub settings: ModelSettings,
    /// Its vocabulary, which also holds the store and the list of all its tables.
    pub lexicon: Lexicon,
    pub state: Vec<u8>,
}

impl StoredModel {
    pub fn new(db: &Db, name: &str, tables: Tables, record: LanguageRecord) -> Self {
        let LanguageRecord { kind, version, settings, lexicon, state } = record;
        let lexicon = Lexicon { db: db.clone(), tables, state: lexicon };
        Self { name: name.into(), kind, version, settings, lexicon, state }
    }

    pub fn view(&self) -> View {
        self.lexicon.state.projection.view()
    }

    /// Whether it has learned nothing: it is new, or all of its documents have been removed.
    pub fn is_empty(&self) -> bool {
        self.state.is_empty()
    }

    /// Forgets all that it has learned, and keeps its settings.
    pub fn clear(&mut self) {
        let vocabulary = &mut self.lexicon.state;
        *vocabulary = LexiconState::empty(vocabulary.projection.clone(), vocabulary.min_count);
        self.lexicon.tables.clear();
        self.state.clear();
    }

    pub fn decode_state<State: DeserializeOwned>(&self) -> Result<State> {
        decode(&self.state)
    }

    /// The model as a generation, which gets its number when it is published.
    pub fn generation(&self, training: Option<Training>) -> Result<Generation> {
        let Self { kind, version, settings, lexicon: Lexicon { tables, state: lexicon, .. }, state, .. } = self.clone();
        let conditions = settings.conditions();
        let record = Record::Language(LanguageRecord { kind, version, settings, lexicon, state }.into());
        Ok(Generation { training, tables, state: record.encode()?, conditions, ..Generation::default() })
    }
}

/// A model's generation, or an error that lists the models there are.
pub(crate) fn require_model(db: &Db, name: &str) -> Result<Generation> {
    if let Some(generation) = db.generation(name)? {
        return Ok(generation);
    }
    let (store, names) = (db.path().display(), Vec::from_iter(db.generations()?.into_keys()));
    let way_out = if names.is_empty() {
        format!("create one with `semlm train {store} {name} --view VIEW`")
    } else {
        format!("it has {}", names.join(", "))
    };
    Err(Error::NotFound(format!("{store} has no model called {name:?}; {way_out}")))
}

/// As [`require_model`], for a query, which may also name a kept generation as `MODEL@NUMBER`.
pub(crate) fn require_generation(db: &Db, name: &str) -> Result<Generation> {
    match (db.named_generation(name)?, db.model_and_number(name)?) {
        (Some(generation), _) => Ok(generation),
        (None, (model, Some(number))) => Err(no_generation(db, model, number)?),
        (None, _) => require_model(db, name),
    }
}

/// The error for a generation that a model does not have, which lists those that it has.
pub(crate) fn no_generation(db: &Db, model: &str, number: u64) -> Result<Error> {
    let (current, kept) = (require_model(db, model)?.number, db.history(model)?.kept);
    let others = match kept.iter().map(|kept| kept.number).sorted().join(", ") {
        numbers if numbers.is_empty() => "keeps no other; `train --keep-generations N` keeps them from then on".into(),
        numbers => format!("keeps {numbers}"),
    };
    Ok(Error::NotFound(format!("{model} has no generation {number}; it is at {current} and {others}")))
}

/// Refuses to call a new model `MODEL@NUMBER` if that model keeps generations, since it would hide one.
pub(crate) fn check_new_name(db: &Db, name: &str) -> Result<()> {
    match db.model_and_number(name)? {
        (model, Some(_)) if db.history(model)?.limit > 0 => Err(Error::Usage(format!(
            "{name} names a generation of {model}, which never changes; use another name, or `rollback` {model} to it"
        ))),
        _ => Ok(()),
    }
}

/// Refuses a name that could not be typed in a command, or after the colon of `STORE:NAME`.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_unfit = |c: char| c.is_whitespace() || c.is_control() || c == ':';
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(is_unfit) {
        let rule = format!("use 1 to {MAX_NAME_BYTES} bytes without spaces or colons");
        return Err(Error::Usage(format!("{name:?} cannot name a model; {rule}")));
    }
    Ok(())
}
