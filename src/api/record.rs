//! What a generation says of its model, beside the tables.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::models::lexicon::LexiconState;
use crate::storage::{Db, Generation, decode};
use crate::support::error::{Error, Result};

const MAX_NAME_BYTES: usize = 200;

/// What a stored model is.
// Records hold a variant's position, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelKind {
    /// Interpolated modified Kneser-Ney n-grams.
    Ngram,
    /// Ordered pointwise mutual information. It ranks fillers, and has no probabilities.
    Pmi,
    /// Vectors with which a unit predicts its context.
    Skipgram,
    /// Vectors with which the context predicts a unit.
    Cbow,
    /// The log-bilinear model.
    Lbl,
    /// Imported vectors. They answer `similar` and serve as features.
    Vectors,
    /// Classifiers of discourse senses.
    Senses,
    /// A coreference resolver.
    Coref,
}

impl ModelKind {
    /// The kinds that [`Store::train`](crate::Store::train) makes.
    pub const TRAINABLE: &[Self] = &[Self::Ngram, Self::Pmi, Self::Skipgram, Self::Cbow, Self::Lbl];

    /// The name used on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ngram => "ngram",
            Self::Pmi => "pmi",
            Self::Skipgram => "skipgram",
            Self::Cbow => "cbow",
            Self::Lbl => "lbl",
            Self::Vectors => "vectors",
            Self::Senses => "senses",
            Self::Coref => "coref",
        }
    }

    /// Whether it keeps exact counts, and so can unlearn.
    pub(crate) fn counts(self) -> bool {
        matches!(self, Self::Ngram | Self::Pmi)
    }
}

impl fmt::Display for ModelKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for ModelKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = Self::TRAINABLE.iter().copied().chain([Self::Vectors, Self::Senses, Self::Coref]);
        let kind = all.find(|kind| kind.name().eq_ignore_ascii_case(name));
        kind.ok_or_else(|| {
            Error::Usage(format!("no model kind is called {name:?}; use ngram, pmi, skipgram, cbow or lbl"))
        })
    }
}

/// The options that define a model, besides those that its vocabulary keeps. One that its kind lacks is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Settings {
    pub kind: ModelKind,
    pub order: Option<usize>,
    pub dim: Option<usize>,
    pub window: Option<usize>,
    pub epochs: Option<usize>,
    pub seed: Option<u64>,
    pub holdout: f64,
}

impl Settings {
    pub fn of_kind(kind: ModelKind) -> Self {
        Self { kind, order: None, dim: None, window: None, epochs: None, seed: None, holdout: 0.0 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LanguageRecord {
    pub settings: Settings,
    pub lexicon: LexiconState,
    /// The kind's own record.
    pub state: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Record {
    Language(Box<LanguageRecord>),
    /// `uses` names the models that give it features.
    Classifier {
        kind: ModelKind,
        uses: Vec<String>,
    },
}

impl Record {
    pub fn of(generation: &Generation) -> Result<Self> {
        decode(&generation.state)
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

/// A model's generation, or an error that lists the models there are.
pub(super) fn require_model(db: &Db, name: &str) -> Result<Generation> {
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

/// Names are typed in commands, and follow the colon of `STORE:NAME`.
pub(super) fn check_name(name: &str) -> Result<()> {
    let is_unfit = |c: char| c.is_whitespace() || c.is_control() || c == ':';
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(is_unfit) {
        let rule = format!("use 1 to {MAX_NAME_BYTES} bytes without spaces or colons");
        return Err(Error::Usage(format!("{name:?} cannot name a model; {rule}")));
    }
    Ok(())
}
