//! A probability as features.

use serde::Serialize;

/// A probability p and three functions of it. Given all four as features, a linear classifier can respond to p in a way
/// that is not linear (Peng and Roth 2016). Each runs from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Powers {
    /// p
    pub probability: f64,
    /// p²
    pub square: f64,
    /// √p
    pub root: f64,
    /// 1/p, scaled to stay within 0 to 1: 0.0001 / max(p, 0.0001).
    pub inverse: f64,
}

impl Powers {
    pub(crate) fn of(probability: f64) -> Self {
        const FLOOR: f64 = 1e-4;
        let inverse = FLOOR / probability.max(FLOOR);
        Self { probability, square: probability * probability, root: probability.sqrt(), inverse }
    }

    pub(crate) fn to_array(self) -> [f64; 4] {
        [self.probability, self.square, self.root, self.inverse]
    }
}
