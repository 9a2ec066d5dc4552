//! Coreference resolvers as stored models.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::participant_features::ParticipantFeatures;
use super::step_features::StepFeatures;
use crate::english::resolver::{Extension, Learner, Resolver};
use crate::english::{InputOptions, Layers};
use crate::models::StoreAccess;
use crate::models::family::ModelKind;
use crate::models::lifecycle::ModelInfo;
use crate::models::query::OpenModel;
use crate::support::error::{Error, Result};
use crate::support::learn::Weights;
use crate::support::unit::View;
use crate::tasks::classifier::{Classifier, FeatureSource, check_classifier_name, load_classifier, put_classifier};
use crate::tasks::features::require_probabilities_of;

/// How to train a coreference resolver.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ResolverOptions {
    /// The name of a stored model of the `ec` view. How likely it finds one mention's event after another's becomes a
    /// further feature. A skip-gram model of `participants` serves too, and helps more. None by default.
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
struct StoredResolver {
    entities: Option<FeatureSource>,
    weights: Weights,
}

impl Classifier for StoredResolver {
    const KIND: ModelKind = ModelKind::Coref;
    const VERSION: u8 = 1;

    fn uses(&self) -> impl Iterator<Item = &FeatureSource> {
        self.entities.iter()
    }
}

/// See [`Store::train_resolver`](crate::Store::train_resolver).
pub(crate) fn train_resolver(
    store: &dyn StoreAccess,
    name: &str,
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    options: &ResolverOptions,
) -> Result<ModelInfo> {
    check_classifier_name(store, name, ModelKind::Coref)?;
    let model = options.entities.as_deref().map(|entities| OpenModel::newest(store, entities)).transpose()?;
    let entities = model.as_ref().map(|model| FeatureSource::new(model, !options.no_vectors));
    let extension = model.map(|model| extension(model, !options.no_vectors)).transpose()?;
    let needs_frames = extension.as_ref().is_some_and(|extension| extension.needs_frames());
    let mut learner = Learner::new(extension, input.budget);
    let layers = Layers { roles: needs_frames, connectives: needs_frames, entities: false };
    input.each_with_chains(
        paths,
        &input.read_options(),
        layers,
        |document, syntax| Ok((document, syntax)),
        |(document, syntax)| learner.add(&document, &syntax),
    )?;
    input.monitor.progress("training", 0, None, "")?;
    put_classifier(store, name, &StoredResolver { entities, weights: learner.finish(options.seed)? })
}

/// A stored resolver, with the newest generation of the model that it takes features from.
pub(crate) fn open_resolver(store: &dyn StoreAccess, name: &str) -> Result<Resolver> {
    let StoredResolver { entities, weights } = load_classifier(store, name)?;
    let open = |used: FeatureSource| extension(used.reopen(store, name)?, used.width.is_some());
    Ok(Resolver::new(weights, entities.map(open).transpose()?))
}

fn extension(model: OpenModel, uses_vectors: bool) -> Result<Arc<dyn Extension>> {
    model.require_trained()?;
    let ModelInfo { name, kind, .. } = model.info();
    match (model.view(), kind) {
        (View::Participants, ModelKind::Skipgram) => Ok(Arc::new(ParticipantFeatures { model, uses_vectors })),
        (View::Participants, _) => Err(Error::Unsupported(format!(
            "{name} is a {kind} model; coreference features from participants need one trained with --model skipgram"
        ))),
        _ => {
            require_probabilities_of(&model, View::Ec, "coreference")?;
            Ok(Arc::new(StepFeatures { model, uses_vectors }))
        }
    }
}
