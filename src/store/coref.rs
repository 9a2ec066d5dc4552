//! Coreference resolvers as stored models, and `ec` models as their source of features.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Model, ModelInfo, ModelKind, Store};
use crate::annotate::Layers;
use crate::annotate::resolver::{Extension, Learner, Resolver};
use crate::coref::{EntityFeatures, EntityModel, Estimate};
use crate::error::{Error, Result};
use crate::language::InputOptions;
use crate::learn::Weights;
use crate::lexicon::{Anchors, UNKNOWN_ID};
use crate::scoring::{Gap, Scorer};
use crate::storage::{decode, encode};
use crate::unit::View;

/// Counts changes to the resolver's features, after which older weights mean something else.
const FEATURES_VERSION: u32 = 1;

/// How to train a coreference resolver.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    features_version: u32,
    entities: Option<Source>,
    weights: Vec<u8>,
}

/// The `ec` model that a resolver was trained with.
#[derive(Serialize, Deserialize)]
struct Source {
    name: String,
    generation: u64,
    uses_vectors: bool,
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
        let source = model.as_ref().map(|model| {
            let ModelInfo { name, generation, kind, .. } = model.info();
            Source { name: name.clone(), generation: *generation, uses_vectors: !options.no_vectors && !kind.counts() }
        });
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
        let weights = learner.finish(options.seed)?.to_bytes()?;
        let bytes = encode(&Stored { features_version: FEATURES_VERSION, entities: source, weights })?;
        self.put_classifier(name, ModelKind::Coref, Vec::from_iter(options.entities.clone()), &bytes)
    }

    /// A stored resolver, with the newest generation of the `ec` model that it takes features from.
    pub fn resolver(&self, name: &str) -> Result<Resolver> {
        let stored: Stored = decode(&self.classifier_bytes(name, ModelKind::Coref)?)?;
        if stored.features_version != FEATURES_VERSION {
            return Err(Error::Version(format!("{name} was trained with another release's features; train it again")));
        }
        let open = |source: Source| {
            let model = self.model(&source.name).map_err(|error| match error {
                Error::NotFound(cause) => {
                    Error::NotFound(format!("{name} takes features from {}, but {cause}", source.name))
                }
                error => error,
            })?;
            // Probabilities keep their meaning as a model grows, but the directions of vectors do not.
            if source.uses_vectors && model.info().generation != source.generation {
                self.monitor.warn(format!(
                    "the vectors of {} have changed since {name} was trained; train {name} again",
                    source.name
                ));
            }
            extension(model, source.uses_vectors)
        };
        Ok(Resolver::new(Weights::from_bytes(&stored.weights)?, stored.entities.map(open).transpose()?))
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
            let log10s = self.run(false, || last_by_context(self.scorer()?, &ids))?;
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
fn last_by_context(scorer: &dyn Scorer, fragments: &[&[u32]]) -> Result<Vec<Option<f64>>> {
    let split = fragments
        .iter()
        .enumerate()
        .filter_map(|(index, ids)| ids.split_last().map(|(&last, left)| (left, (index, last))));
    let (gaps, wanted): (Vec<_>, Vec<_>) =
        split.into_group_map().into_iter().map(|(left, wanted)| (Gap { left, right: &[] }, wanted)).unzip();
    let (mut weights, mut sums) = (vec![None; fragments.len()], vec![0.0; gaps.len()]);
    scorer.fill(&gaps, &mut |gap, first, block| {
        sums[gap] += block.iter().sum::<f64>();
        for &(index, id) in &wanted[gap] {
            if let Some(&weight) = id.checked_sub(first).and_then(|offset| block.get(offset as usize)) {
                weights[index] = Some((gap, weight));
            }
        }
        Ok(())
    })?;
    Ok(weights.into_iter().map(|found| found.map(|(gap, weight): (usize, f64)| (weight / sums[gap]).log10())).collect())
}
