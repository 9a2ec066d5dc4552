//! The linear classifier that the annotator and the tasks share. Its features are sparse and hashed.
//!
//! A *case* is one decision to make. Describe it in [`Features`], give the cases to a [`Trainer`], and score new ones
//! with the [`Weights`] that it returns. A *classifier* chooses among fixed classes, such as roles, from one set of
//! features. A *ranker* chooses among candidates, such as a pronoun's antecedents, that each have their own features.

mod features;
mod powers;
mod table;
mod trainer;
mod weights;

pub(crate) use features::{Features, combine, hash, hash_lowercase, normalised};
pub use powers::Powers;
pub(crate) use trainer::{Loss, Trainer, Training};
pub(crate) use weights::{Asset, Weights};

/// A label's index. A ranker has the one class 0.
pub(crate) type Class = u8;

/// How many classes a model can have.
pub(crate) const MAX_CLASSES: usize = 255;

#[cfg(test)]
mod tests;
