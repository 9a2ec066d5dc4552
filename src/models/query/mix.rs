//! Interpolating two models.

use std::sync::Arc;

use super::{Engine, OpenModel, Shared};
use crate::models::StoreAccess;
use crate::models::scoring::{HasScorer, Mixture, Scorer, Union};
use crate::storage::Scope;
use crate::support::budget::{Budget, MIB};
use crate::support::error::{Error, Result};
use crate::support::shares;

impl HasScorer for OpenModel {
    fn scorer(&self) -> &dyn Scorer {
        OpenModel::scorer(self)
    }
}

impl OpenModel {
    /// Two models that are to be mixed. They come from one state of the store, and share its query budget.
    pub fn newest_pair(store: &dyn StoreAccess, [first, second]: [&str; 2]) -> Result<[Self; 2]> {
        let (db, budget) = (store.reader(Scope::Named(&[first, second]))?, store.query_budget());
        let open = |name| Self::open(&db, name, shares::MIXED_MODEL.budget_from(budget), store.monitor());
        Ok([open(first)?, open(second)?])
    }

    /// See [`Model::mixed`](crate::Model::mixed).
    pub fn mixed(&self, other: &Self, weight: f64, budget: Budget) -> Result<Self> {
        self.check_mixable(other, weight)?;
        if weight == 0.0 || weight == 1.0 {
            return Ok(if weight == 0.0 { self } else { other }.clone());
        }
        let lexicons = [self.lexicon(), other.lexicon()];
        let (union_bytes, gap_bytes) = Union::bytes(lexicons);
        let gaps = shares::MIXTURE_TABLES.of(budget).saturating_sub(union_bytes) / gap_bytes;
        if gaps == 0 {
            let (first, second) = (&self.info().name, &other.info().name);
            let needed = shares::MIXTURE_TABLES.whole_for(union_bytes + gap_bytes).div_ceil(MIB);
            return Err(Error::Unsupported(format!(
                "mixing the vocabularies of {first} and {second} needs --memory {needed}M or more"
            )));
        }
        let threads = budget.threads().min(gaps);
        let (models, weights) = ([self.clone(), other.clone()], [1.0 - weight, weight]);
        let mixture = Mixture { models, weights, union: Union::new(lexicons)?, gaps_at_once: gaps / threads };
        let shared = Shared {
            budget: shares::MIXTURE_QUERIES.budget_from(budget).with_threads(threads),
            info: self.info().clone(),
            stored: self.stored().clone(),
            engine: Engine::Mixed(mixture),
        };
        Ok(Self { shared: Arc::new(shared), monitor: self.monitor().clone(), reserved: 0 })
    }

    fn check_mixable(&self, other: &Self, weight: f64) -> Result<()> {
        if !(0.0..=1.0).contains(&weight) {
            return Err(Error::Usage(format!("--weight must be from 0 to 1, not {weight}")));
        }
        for model in [self, other] {
            let (name, kind) = (&model.info().name, model.info().kind);
            if model.mixture().is_some() {
                return Err(Error::Unsupported(format!("{name} is mixed already; only two models can be")));
            }
            model.require_trained()?;
            if !model.has_probabilities() {
                return Err(Error::Unsupported(format!("{name} is a {kind} model, which has no probabilities to mix")));
            }
        }
        let [ours, theirs] = [self, other].map(|model| &model.lexicon().state.projection);
        let difference = if self.view() != other.view() {
            format!("they model different views, {} and {}; train both with the same --view", self.view(), other.view())
        } else if ours == theirs {
            return Ok(());
        } else if ours.has_options_of(theirs) {
            let (name, other) = (&self.info().name, &other.info().name);
            self.monitor().warn(format!(
                "{name} and {other} were trained by releases that map some senses to different FrameNet frames, and the \
                 mixture reads senses as {name} does; renew the older model with `train --fresh` to make them agree"
            ));
            return Ok(());
        } else {
            "they see units differently; train both with the same --no-framenet, --frame-map, --no-connectives, \
             --no-periods and --lowercase, in stores ingested with the same --units"
                .into()
        };
        Err(Error::Unsupported(format!(
            "{} cannot be mixed with {}: {difference}",
            self.info().name,
            other.info().name
        )))
    }
}
