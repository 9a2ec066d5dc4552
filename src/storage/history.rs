//! The earlier generations that a model keeps, and finding one by a name such as `trigram@3`.

use serde::{Deserialize, Serialize};

use super::catalog::Generation;
use super::db::Db;
use super::documents::Date;
use super::keys::{self, Family};
use crate::support::error::Result;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    /// How many generations are kept beside the current one.
    pub limit: u64,
    /// In the order in which they were replaced, which is the order in which they go.
    pub kept: Vec<Kept>,
    /// The highest number that a generation has had. After a rollback the current one's is lower.
    pub highest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub number: u64,
    pub replaced: Date,
}

/// `trigram@3` as the model and the number.
pub(crate) fn split_generation(name: &str) -> Option<(&str, u64)> {
    name.rsplit_once('@').and_then(|(model, number)| Some((model, number.parse().ok()?)))
}

impl Db {
    pub fn history(&self, model: &str) -> Result<History> {
        Ok(self.record(Family::Catalog, &keys::history(model))?.unwrap_or_default())
    }

    pub fn kept_generation(&self, model: &str, number: u64) -> Result<Option<Generation>> {
        self.record(Family::Catalog, &keys::kept(model, number))
    }

    /// The earlier generations of a model, in the order of its history.
    pub fn kept_generations(&self, model: &str) -> Result<Vec<(Kept, Generation)>> {
        let read = |kept: Kept| {
            let lost = || self.damaged(format!("generation {} of {model} is missing", kept.number));
            Ok((kept, self.kept_generation(model, kept.number)?.ok_or_else(lost)?))
        };
        self.history(model)?.kept.into_iter().map(read).collect()
    }

    /// The current and the kept generations of all models.
    pub(super) fn live_generations(&self) -> Result<Vec<Generation>> {
        let mut all = Vec::new();
        for (model, current) in self.generations()? {
            all.push(current);
            all.extend(self.kept_generations(&model)?.into_iter().map(|(_, generation)| generation));
        }
        Ok(all)
    }

    /// The current generation of the model with this name or, if there is none, the one that `MODEL@NUMBER` names.
    pub fn named_generation(&self, name: &str) -> Result<Option<Generation>> {
        match (self.generation(name)?, split_generation(name)) {
            (None, Some((model, number))) => match self.generation(model)? {
                Some(current) if current.number != number => self.kept_generation(model, number),
                current => Ok(current),
            },
            (found, _) => Ok(found),
        }
    }
}
