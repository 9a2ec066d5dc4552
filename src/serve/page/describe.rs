//! What a model learned from, and which questions it can answer.

use serde::{Deserialize, Serialize};

use crate::serve::reply::Failure;
use crate::serve::requests::{Inputs, Query};
use crate::{Model, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Describe {
    model: String,
}

#[derive(Serialize)]
pub(super) struct Description {
    /// What it was trained on. A model keeps these two in a snapshot without its corpus.
    sequences: u64,
    tokens: u64,
    probabilities: bool,
    association: bool,
    vectors: bool,
    common_unit: Option<String>,
}

impl Query for Describe {
    type Result = Description;

    fn model(&self) -> &str {
        &self.model
    }

    fn take_inputs(&mut self) -> Result<Inputs, Failure> {
        Inputs::one(&mut String::new())
    }

    fn answer(&self, model: &Model, _: &[String], _: &[String]) -> Result<Vec<Description>> {
        let (state, scorer) = (&model.open.lexicon().state, model.open.scorer());
        Ok(vec![Description {
            sequences: state.sequences,
            tokens: state.tokens,
            probabilities: scorer.has_probabilities(),
            association: scorer.has_probabilities() || scorer.gap_probabilities().is_some(),
            vectors: scorer.vectors().is_some(),
            common_unit: model.common_unit()?,
        }])
    }
}
