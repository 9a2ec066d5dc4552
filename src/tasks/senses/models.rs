//! Open models as the sources of the sense classifiers' features.

use itertools::Itertools;

use super::{FrameModel, Vectors};
use crate::models::query::OpenModel;
use crate::support::error::Result;
use crate::support::unit::{self, GAP, View};
use crate::tasks::features::require_probabilities_of;

impl Vectors for OpenModel {
    fn width(&self) -> usize {
        self.info().dim.unwrap_or(1)
    }

    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        OpenModel::vector(self, unit)
    }
}

/// A model of the `fc` view, with its connectives looked up.
pub(super) struct FrameSource {
    model: OpenModel,
    uses_vectors: bool,
    connectives: Vec<String>,
    ids: Vec<u32>,
}

impl FrameSource {
    /// More than any list of connectives has, in case the view holds a user's own units.
    const MOST_CONNECTIVES: usize = 1024;

    pub fn new(model: OpenModel, uses_vectors: bool) -> Result<Self> {
        require_probabilities_of(&model, View::Fc, "discourse")?;
        let mut connectives = Vec::new();
        model.for_each_unit("", |token, _| {
            if connectives.len() < Self::MOST_CONNECTIVES && unit::is_connective(token) {
                connectives.push(token.to_owned());
            }
            Ok(())
        })?;
        let ids = model.lexicon().ids(&connectives.iter().map(String::as_str).collect_vec())?;
        let (connectives, ids) = connectives.into_iter().zip(ids).filter_map(|(name, id)| Some((name, id?))).unzip();
        Ok(Self { uses_vectors: uses_vectors && model.is_neural(), model, connectives, ids })
    }
}

impl FrameModel for FrameSource {
    fn connectives(&self) -> &[String] {
        &self.connectives
    }

    fn fill(&self, before: &str, after: &str) -> Result<Vec<f64>> {
        let query = format!("{before} {GAP} {after}");
        Ok(self.model.with_gaps(&[&query], |gaps| self.model.filler_probabilities(gaps, &[&self.ids]))?.concat())
    }

    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        if self.uses_vectors { self.model.vector(unit) } else { Ok(None) }
    }
}
