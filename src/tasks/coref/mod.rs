//! Uses a model of entity-centred chains to judge whether two mentions are the same entity (Peng and Roth 2016). If
//! they are, the second one's unit should be likely after the first one's, as `arrest.01#ARG1` is after `rob.01#ARG0`.
//! A model of `participants` serves too, and knows besides what sorts of thing take part in each event.

mod entity_model;
mod listing;
mod participant_features;
mod participant_units;
mod scores;
mod step_features;
mod steps;
mod stored;

use crate::support::error::Result;
pub(crate) use listing::list_features;
pub use listing::{CorefFeatures, MentionFeatures};
pub use scores::{CorefScoreOptions, score_coref};
pub use stored::ResolverOptions;
pub(crate) use stored::{open_resolver, train_resolver};

/// What the features need from a model of the `ec` view. Units are passed with their PropBank senses, and the model
/// projects them.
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
    /// Whether the model does not know the unit, so that this is the probability of `<unk>`.
    pub is_unknown: bool,
}
