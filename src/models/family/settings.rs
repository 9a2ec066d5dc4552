//! A model's settings, stored by name. A record therefore gains one without a migration: older records simply lack it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::models::lexicon::Holdout;
use crate::models::projection::Projection;
use crate::support::view::UnitStyle;

// A setting is named after its flag, which is how messages refer to it.
pub(crate) const ORDER: &str = "order";
pub(crate) const DIM: &str = "dim";
pub(crate) const WINDOW: &str = "window";
pub(crate) const EPOCHS: &str = "epochs";
pub(crate) const SEED: &str = "seed";
pub(crate) const HOLDOUT: &str = "holdout";
/// Set on every model with a held-out share, but for those of format 1. It has no flag.
pub(crate) const HOLDOUT_BY_LINE: &str = "holdout-by-line";
pub(crate) const NO_PERIODS: &str = "no-periods";
/// The conditions on the documents that a model learns from, one on each line.
pub(crate) const WHERE: &str = "where";
/// Set on a model of a view that holds plain units.
const PLAIN_UNITS: &str = "plain-units";

/// The settings that a model of any family may have.
pub(crate) const SHARED_SETTINGS: &[&str] = &[HOLDOUT, HOLDOUT_BY_LINE, NO_PERIODS, WHERE, PLAIN_UNITS];

/// A setting that a family takes.
pub(crate) struct Setting {
    pub name: &'static str,
    /// What a new model gets if the user gives nothing. With `None` it is stored only when given.
    pub default: Option<Value>,
}

impl Setting {
    pub fn with_default(name: &'static str, default: impl Into<Value>) -> Self {
        Self { name, default: Some(default.into()) }
    }

    pub fn optional(name: &'static str) -> Self {
        Self { name, default: None }
    }
}

/// Records hold a variant's position, so new ones go last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Value {
    Integer(u64),
    Real(f64),
    Switch(bool),
    Text(String),
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Self::Integer(value as u64)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Real(value) => value.fmt(f),
            Self::Switch(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

/// The options that a model was created with, apart from those that its vocabulary keeps. Code that reads a setting
/// must take its absence for the behaviour from before the setting existed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ModelSettings(BTreeMap<String, Value>);

impl ModelSettings {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn integer<T: TryFrom<u64>>(&self, name: &str) -> Option<T> {
        match self.get(name) {
            Some(&Value::Integer(value)) => value.try_into().ok(),
            _ => None,
        }
    }

    /// The share of documents that the model must not learn from.
    pub fn holdout(&self) -> f64 {
        match self.get(HOLDOUT) {
            Some(&Value::Real(share)) => share,
            _ => 0.0,
        }
    }

    /// Which sequences make up that share.
    pub fn split(&self) -> Holdout {
        Holdout { share: self.holdout(), by_line: self.get(HOLDOUT_BY_LINE).is_some() }
    }

    /// The conditions on the documents that the model learns from.
    pub fn conditions(&self) -> Vec<String> {
        match self.get(WHERE) {
            Some(Value::Text(lines)) => lines.lines().map(String::from).collect(),
            _ => Vec::new(),
        }
    }

    /// These settings for a view that holds units of this style.
    pub fn in_style(mut self, style: UnitStyle) -> Self {
        self.0.remove(PLAIN_UNITS);
        self.0.extend((style == UnitStyle::Plain).then(|| (PLAIN_UNITS.into(), Value::Switch(true))));
        self
    }

    /// Gives a projection the options that are stored here, and not in its own record.
    pub fn complete(&self, projection: &mut Projection) {
        projection.drops_periods = self.get(NO_PERIODS).is_some();
        projection.style = if self.get(PLAIN_UNITS).is_some() { UnitStyle::Plain } else { UnitStyle::Paper };
    }

    /// These settings as format 1 had them, which held out whole blocks of lines.
    pub fn split_by_block(mut self) -> Self {
        self.0.remove(HOLDOUT_BY_LINE);
        self
    }
}

/// Of two values under one name, the later is kept.
impl<'a> FromIterator<(&'a str, Value)> for ModelSettings {
    fn from_iter<I: IntoIterator<Item = (&'a str, Value)>>(settings: I) -> Self {
        Self(settings.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}
