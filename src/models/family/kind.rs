//! The kinds of stored model, and their names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::support::error::{Error, Result};
use crate::support::named::alternatives;

/// The kind of a stored model: which method made it, and so what it can answer.
// Records hold a variant's position, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelKind {
    /// Interpolated modified Kneser-Ney n-grams.
    Ngram,
    /// Ordered pointwise mutual information. It ranks the fillers of a gap, but gives no probabilities.
    Pmi,
    /// word2vec's skip-gram: vectors that are trained so that a unit predicts the units around it.
    Skipgram,
    /// word2vec's continuous bag of words: vectors that are trained so that the units around a unit predict it.
    Cbow,
    /// The log-bilinear model: like CBOW, but it also learns how much each position of the context matters.
    Lbl,
    /// Vectors that were imported from another tool. They answer `similar`, and serve as features for classifiers.
    Vectors,
    /// Classifiers of discourse senses.
    Senses,
    /// A coreference resolver.
    Coref,
    /// An index of a view, which makes [`Store::count`](crate::Store::count) and [`Store::find`](crate::Store::find) fast.
    Index,
    /// Pointwise mutual information in which a pair also counts for its reverse. It suits the choice between endings.
    Pooled,
}

impl ModelKind {
    /// The papers' language models. [`Store::train`](crate::Store::train) makes these, and the kinds
    /// [`Pooled`](Self::Pooled) and [`Index`](Self::Index).
    pub const TRAINABLE: &[Self] = &[Self::Ngram, Self::Pmi, Self::Skipgram, Self::Cbow, Self::Lbl];

    /// Every kind that `train` makes.
    pub(crate) fn trainable() -> Vec<Self> {
        [Self::TRAINABLE, &[Self::Pooled, Self::Index]].concat()
    }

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
            Self::Index => "index",
            Self::Pooled => "pooled",
        }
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
        let mut all = Self::trainable().into_iter().chain([Self::Vectors, Self::Senses, Self::Coref]);
        let kind = all.find(|kind| kind.name().eq_ignore_ascii_case(name));
        kind.ok_or_else(|| {
            Error::Usage(format!("no model kind is called {name:?}; use {}", alternatives(&Self::trainable())))
        })
    }
}
