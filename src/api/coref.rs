//! Coreference resolvers as stored models, and `ec` models as their source of features.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::classifier::{Classifier, Used};
use super::{Model, ModelInfo, ModelKind, Store};
use crate::api::language::InputOptions;
use crate::english::Layers;
use crate::english::resolver::{Extension, Learner, Resolver};
use crate::models::lexicon::{Anchors, UNKNOWN_ID};
use crate::models::scoring::Gap;
use crate::support::error::Result;
use crate::support::learn::Weights;
use crate::support::unit::View;
use crate::tasks::coref::{EntityFeatures, EntityModel, Estimate};

/// How to train a coreference resolver.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ResolverOptions {
    /// The store's model of the `ec` view that gives further features. None by default.
    pub entities: Option<String>,
    /// Takes only probabilities from that model, and not its vectors too.
    pub no_vectors: bool,
    /// The seed of the order in which examples are learned; 1 by default.
    pub seed: u64,
}

impl Default for ResolverOptions {
    fn default() -> Self {
        Self { entities: None, no_vectors: false, seed: 1 }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    entities: Option<Used>,
    weights: Weights,
}

impl Classifier for Stored {
    const KIND: ModelKind = ModelKind::Coref;
    const VERSION: u8 = 1;

    fn uses(&self) -> impl Iterator<Item = &Used> {
        self.entities.iter()
    }
}

impl Store {
    /// Trains a resolver on the chains of the documents at `paths`, and stores it in place of any resolver of that name.
    pub fn train_resolver(
        &self,
        name: &str,
        paths: &[impl AsRef<Path>],
        input: &InputOptions,
        options: &ResolverOptions,
    ) -> Result<ModelInfo> {
        self.check_classifier_name(name, ModelKind::Coref)?;
        let model = options.entities.as_deref().map(|entities| self.model(entities)).transpose()?;
        let entities = model.as_ref().map(|model| Used::new(model, !options.no_vectors));
        let extension = model.map(|model| extension(model, !options.no_vectors)).transpose()?;
        let is_extended = extension.is_some();
        let mut learner = Learner::new(extension, input.budget);
        let layers = Layers { roles: is_extended, connectives: is_extended, entities: false };
        input.each_with_chains(
            paths,
            layers,
            |document, syntax| Ok((document, syntax)),
            |(document, syntax)| learner.add(&document, &syntax),
        )?;
        input.monitor.progress("training", 0, None, "")?;
        self.put_classifier(name, &Stored { entities, weights: learner.finish(options.seed)? })
    }

    /// A stored resolver, with the newest generation of the `ec` model that it takes features from.
    pub fn resolver(&self, name: &str) -> Result<Resolver> {
        let Stored { entities, weights } = self.classifier(name)?;
        let open = |used: Used| extension(used.reopen(self, name)?, used.width.is_some());
        Ok(Resolver::new(weights, entities.map(open).transpose()?))
    }
}

fn extension(model: Model, uses_vectors: bool) -> Result<Arc<dyn Extension>> {
    model.require_features_of(View::Ec, "coreference")?;
    Ok(Arc::new(EntityFeatures { model, uses_vectors }))
}

impl EntityModel for Model {
    fn last_units(&self, fragments: &[String]) -> Result<Vec<Estimate>> {
        let fragments = fragments.iter().map(String::as_str).collect_vec();
        let anchors = Anchors { start: false, end: false };
        let mut estimates = Vec::with_capacity(fragments.len());
        // A connective alone leaves nothing to a model without connectives.
        let mut add = |ids: &[u32], log10: Option<f64>| {
            let is_unknown = ids.last().is_none_or(|&id| id == UNKNOWN_ID);
            estimates.push(Estimate { log10: log10.unwrap_or_default(), is_unknown });
        };
        if self.info().kind.counts() {
            self.for_each_scored(&fragments, anchors, |_, ids, log10s| {
                add(ids, log10s.last().copied());
                Ok(())
            })?;
        } else {
            let sequences = self.encode(&fragments, anchors)?;
            let ids = sequences.iter().collect_vec();
            let log10s = self.run(false, || last_by_context(self, &ids))?;
            ids.iter().zip(log10s).for_each(|(ids, log10)| add(ids, log10));
        }
        Ok(estimates)
    }

    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        if self.info().kind.counts() { Ok(None) } else { Model::vector(self, unit) }
    }
}

/// The log10 probability of each fragment's last id. A neural model goes through its whole vocabulary for each
/// prediction, so the fragments that share a context share that pass.
fn last_by_context(model: &Model, fragments: &[&[u32]]) -> Result<Vec<Option<f64>>> {
    let split = fragments.iter().zip(0..).filter_map(|(ids, index)| {
        let (&last, left) = ids.split_last()?;
        Some((left, (index, last)))
    });
    let (gaps, groups): (Vec<_>, Vec<_>) =
        split.into_group_map().into_iter().map(|(left, group)| (Gap { left, right: &[] }, group)).unzip();
    let (indices, wanted): (Vec<Vec<usize>>, Vec<Vec<u32>>) =
        groups.into_iter().map(|group| group.into_iter().unzip()).unzip();
    let mut log10s = vec![None; fragments.len()];
    for (index, probability) in indices.concat().into_iter().zip(model.filler_probabilities(&gaps, &wanted)?.concat()) {
        log10s[index] = Some(probability.log10());
    }
    Ok(log10s)
}
