//! Interpolating two models.

use std::sync::Arc;

use super::model::{Engine, Opened};
use super::{Model, Store};
use crate::models::scoring::{HasScorer, Mixture, Scorer, Union, Vocabulary};
use crate::storage::Scope;
use crate::support::budget::{Budget, MIB};
use crate::support::error::{Error, Result};

impl HasScorer for Model {
    fn scorer(&self) -> &dyn Scorer {
        Model::scorer(self)
    }
}

impl Store {
    /// The model `name` [`mixed`](Model::mixed) with the model `other`. Both are read from one state of the store, and
    /// share one budget.
    pub fn mixed_model(&self, name: &str, other: &str, weight: f64) -> Result<Model> {
        let (db, budget) = (self.reader(Scope::Models)?, self.query_budget());
        let open = |name| self.model_in(&db, name, budget.with_memory(budget.memory() / 2));
        open(name)?.mixed_within(&open(other)?, weight, budget)
    }
}

impl Model {
    /// This model with `other` interpolated in at `weight`, from 0 to 1: (1 − weight) p + weight q, where p and q are
    /// the two normalised distributions of the next unit or of the gap.
    ///
    /// Both must give probabilities, and see the same view in the same way. The mixture knows the units of either:
    /// each model's probability of `<unk>` is split equally among `<unk>` and the units that only the other knows. At
    /// a weight of 0 or 1 the result is that one model. The two keep their own caches; [`Store::mixed_model`] opens
    /// both within one budget.
    pub fn mixed(&self, other: &Self, weight: f64) -> Result<Self> {
        self.mixed_within(other, weight, self.0.budget)
    }

    /// The mixture's tables and distributions take a quarter of the budget, and its queries another.
    fn mixed_within(&self, other: &Self, weight: f64, budget: Budget) -> Result<Self> {
        self.check_mixable(other, weight)?;
        if weight == 0.0 || weight == 1.0 {
            return Ok(if weight == 0.0 { self } else { other }.clone());
        }
        let lexicons = [&self.0.lexicon, &other.0.lexicon];
        let (union_bytes, gap_bytes) = Union::bytes(lexicons);
        let gaps = (budget.memory() / 4).saturating_sub(union_bytes) / gap_bytes;
        if gaps == 0 {
            let (first, second) = (&self.0.info.name, &other.0.info.name);
            let needed = (4 * (union_bytes + gap_bytes)).div_ceil(MIB);
            return Err(Error::Unsupported(format!(
                "mixing the vocabularies of {first} and {second} needs --memory {needed}M or more"
            )));
        }
        let threads = budget.threads().min(gaps);
        let (models, weights) = ([self.clone(), other.clone()], [1.0 - weight, weight]);
        let mixture = Mixture { models, weights, union: Union::new(lexicons)?, gaps_at_once: gaps / threads };
        let opened = Opened {
            store: self.0.store.clone(),
            budget: budget.with_memory(budget.memory() / 2).with_threads(threads),
            info: self.0.info.clone(),
            lexicon: self.0.lexicon.clone(),
            engine: Engine::Mixed(mixture),
            annotator: Default::default(),
        };
        Ok(Self(Arc::new(opened), self.monitor().clone()))
    }

    fn check_mixable(&self, other: &Self, weight: f64) -> Result<()> {
        if !(0.0..=1.0).contains(&weight) {
            return Err(Error::Usage(format!("--weight must be from 0 to 1, not {weight}")));
        }
        for model in [self, other] {
            let (name, kind) = (&model.0.info.name, model.0.info.kind);
            if model.mixture().is_some() {
                return Err(Error::Unsupported(format!("{name} is mixed already; only two models can be")));
            }
            if !model.has_probabilities() {
                return Err(Error::Unsupported(format!("{name} is a {kind} model, which has no probabilities to mix")));
            }
        }
        let difference = if self.view() != other.view() {
            format!("they model different views, {} and {}; train both with the same --view", self.view(), other.view())
        } else if self.0.lexicon.state.projection != other.0.lexicon.state.projection {
            "they see units differently; train both with the same --no-framenet, --frame-map, --no-connectives and \
             --lowercase"
                .into()
        } else {
            return Ok(());
        };
        Err(Error::Unsupported(format!(
            "{} cannot be mixed with {}: {difference}",
            self.0.info.name, other.0.info.name
        )))
    }

    pub(super) fn mixture(&self) -> Option<&Mixture<Self>> {
        match &self.0.engine {
            Engine::Mixed(mixture) => Some(mixture),
            _ => None,
        }
    }

    /// The newest generations of a mixture's models, mixed alike.
    pub(super) fn refreshed_mixture(&self, mixture: &Mixture<Self>) -> Result<Self> {
        let ([first, second], weight) = (&mixture.models, mixture.weights[1]);
        if first.0.store.path == second.0.store.path {
            self.0.store.mixed_model(&first.0.info.name, &second.0.info.name, weight)
        } else {
            first.refreshed()?.mixed(&second.refreshed()?, weight)
        }
    }

    /// What gives the ids that [`scorer`](Self::scorer) takes.
    pub(super) fn vocabulary(&self) -> Vocabulary<'_> {
        let second = self.mixture().map(|mixture| (&mixture.models[1].0.lexicon, &mixture.union));
        Vocabulary { first: &self.0.lexicon, second }
    }
}
