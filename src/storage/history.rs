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

    /// The model that a name stands for, and the number in `MODEL@NUMBER`. A model that is itself called so comes first.
    pub fn model_and_number<'a>(&self, name: &'a str) -> Result<(&'a str, Option<u64>)> {
        let numbered = name.rsplit_once('@').and_then(|(model, number)| Some((model, number.parse().ok()?)));
        Ok(match numbered {
            Some((model, number)) if self.generation(name)?.is_none() && self.generation(model)?.is_some() => {
                (model, Some(number))
            }
            _ => (name, None),
        })
    }

    /// The generation that a name stands for: a model's current one, unless the name gives a number.
    pub fn named_generation(&self, name: &str) -> Result<Option<Generation>> {
        let (model, number) = self.model_and_number(name)?;
        match (self.generation(model)?, number) {
            (Some(current), Some(number)) if current.number != number => self.kept_generation(model, number),
            (current, _) => Ok(current),
        }
    }
}
