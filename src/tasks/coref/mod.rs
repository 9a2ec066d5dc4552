//! What a model of entity-centred chains says about two mentions (Peng and Roth 2016): if they are one entity, the
//! role of the second should be a likely successor to that of the first.

mod entity_model;
mod extension;
mod listing;
mod scores;
mod steps;
mod stored;

use crate::support::error::Result;
pub(crate) use listing::list_features;
pub use listing::{CorefFeatures, MentionFeatures};
pub use scores::{CorefScoreOptions, score_coref};
pub use stored::ResolverOptions;
pub(crate) use stored::{open_resolver, train_resolver};

/// What the features need of a model of the `ec` view. Units are as extracted, and the model maps them.
pub(crate) trait EntityModel: Send + Sync {
    /// For each fragment, written as units between spaces, the probability of its last unit after the others.
    fn last_units(&self, fragments: &[String]) -> Result<Vec<Estimate>>;

    /// `None` if the model has no vectors, or does not know the unit.
    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>>;
}

/// A unit's probability.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub log10: f64,
    /// Whether it is only that of `<unk>`.
    pub is_unknown: bool,
}
