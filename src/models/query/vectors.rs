//! Queries on a model's vectors.

use serde::Serialize;

use super::OpenModel;
use crate::models::family::no_vectors;
use crate::models::scoring::Embeddings;
use crate::support::error::{Error, Result};

/// A unit whose vector is near another's.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// The unit, as the model names it.
    pub token: String,
    /// The cosine of the two vectors, from −1 to 1.
    pub similarity: f32,
    /// The unit in a few plain words, as in [`Prediction::label`](crate::Prediction::label).
    pub label: String,
}

impl OpenModel {
    /// Its vectors, or an error that says which models have some.
    pub fn vectors(&self) -> Result<&dyn Embeddings> {
        self.require_trained()?;
        self.scorer().vectors().ok_or_else(|| no_vectors(self.stored()))
    }

    pub fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        let vectors = self.vectors()?;
        self.lexicon().ids(&[unit])?[0].map_or(Ok(None), |id| vectors.vector(id))
    }

    pub fn losses(&self) -> &[f64] {
        self.scorer().vectors().map_or(&[], |vectors| vectors.losses())
    }

    pub fn similar(&self, unit: &str, top: usize) -> Result<Vec<Neighbour>> {
        let Some(vector) = self.vector(unit)? else {
            let name = &self.info().name;
            return Err(Error::NotFound(format!("{name} has no vector for {unit:?}; `semlm vocab` lists its units")));
        };
        self.nearest(&vector, &[unit], top)
    }

    pub fn nearest(&self, vector: &[f32], except: &[&str], top: usize) -> Result<Vec<Neighbour>> {
        let (vectors, lexicon) = (self.vectors_like(vector)?, self.lexicon());
        let top = if top == 0 { usize::MAX } else { top };
        let except = Vec::from_iter(lexicon.ids(except)?.into_iter().flatten());
        let nearest = self.run(false, || vectors.nearest(vector, &except, top, lexicon))?;
        let (ids, cosines): (Vec<_>, Vec<_>) = nearest.into_iter().unzip();
        let named = lexicon.names(&ids)?.into_iter().zip(cosines);
        let labelled =
            named.map(|(token, similarity)| Ok(Neighbour { label: lexicon.label(&token)?, token, similarity }));
        let mut neighbours = labelled.collect::<Result<Vec<_>>>()?;
        neighbours.sort_by(|a, b| b.similarity.total_cmp(&a.similarity).then_with(|| a.token.cmp(&b.token)));
        Ok(neighbours)
    }

    pub fn cosines(&self, vector: &[f32], most: usize) -> Result<Vec<f32>> {
        let vectors = self.vectors_like(vector)?;
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let length = |vector: &[f32]| dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
        let (scale, mut cosines) = (length(vector), Vec::new());
        let direction = Vec::from_iter(vector.iter().map(|value| value / scale));
        let pass = vectors.for_each_batch(&mut |_, rows| {
            let wanted = rows.iter().take(most - cosines.len());
            cosines.extend(wanted.map(|row| (dot(row, &direction) / length(row)).clamp(-1.0, 1.0)));
            if cosines.len() < most { self.monitor().check() } else { Err(Error::Interrupted) }
        });
        if cosines.len() < most { pass.map(|()| cosines) } else { Ok(cosines) }
    }

    /// Its vectors, or an error if `vector` cannot be compared with them.
    fn vectors_like(&self, vector: &[f32]) -> Result<&dyn Embeddings> {
        let vectors = self.vectors()?;
        let (name, dim) = (&self.info().name, vectors.dim());
        if vector.len() != dim || !vector.iter().all(|value| value.is_finite()) {
            return Err(Error::Usage(format!("a vector to look up in {name} must have {dim} finite numbers")));
        }
        Ok(vectors)
    }

    pub fn for_each_vector(&self, mut visit: impl FnMut(&str, &[f32]) -> Result<()>) -> Result<()> {
        self.vectors()?.for_each_batch(&mut |ids, vectors| {
            self.monitor().check()?;
            self.lexicon().names(ids)?.iter().zip(vectors).try_for_each(|(unit, vector)| visit(unit, vector))
        })
    }
}
