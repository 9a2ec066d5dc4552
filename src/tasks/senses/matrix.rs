//! A matrix that can be saved.

use ndarray::{Array2, ShapeError};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub(super) struct Matrix(pub Array2<f32>);

/// Its shape, and its values row by row.
#[derive(Serialize, Deserialize)]
struct Saved((usize, usize), Vec<f32>);

impl From<Matrix> for Saved {
    fn from(Matrix(matrix): Matrix) -> Self {
        Self(matrix.dim(), matrix.into_iter().collect())
    }
}

impl TryFrom<Saved> for Matrix {
    type Error = ShapeError;

    fn try_from(Saved(shape, values): Saved) -> Result<Self, ShapeError> {
        Array2::from_shape_vec(shape, values).map(Self)
    }
}
