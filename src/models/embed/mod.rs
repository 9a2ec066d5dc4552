//! The vector models: skip-gram, CBOW and the log-bilinear model.
//!
//! All three are stored and queried alike. Each unit has an input vector, an output vector and a bias; a context
//! becomes one vector u; and a unit's logit is its bias plus its output vector's product with u.

mod contrast;
mod family;
#[cfg(store)]
mod files;
#[cfg(test)]
mod gradients;
mod kernel;
mod lbl;
mod logistic;
mod matrix;
mod noise;
mod parameters;
mod piece;
mod positions;
mod query;
mod records;
mod shared;
mod similar;
mod stored;
mod trainer;
mod training_run;
mod word2vec;

use serde::{Deserialize, Serialize};

pub(crate) use family::{CBOW, IMPORTED, LBL, SKIPGRAM};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Architecture {
    SkipGram,
    Cbow,
    Lbl,
}

/// What is fixed when a model is created.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hyperparameters {
    pub architecture: Architecture,
    pub dim: usize,
    pub window: usize,
    /// `None` leaves it to the size of the corpus.
    pub epochs: Option<u32>,
    pub seed: u64,
}

impl Hyperparameters {
    /// How far from a centre its context may lie.
    fn reach(&self) -> usize {
        self.window * if self.architecture == Architecture::Lbl { 1 } else { word2vec::REACH }
    }

    /// About how many vectors a training thread holds, counting a vector with its gradient as one.
    fn vectors_a_thread(&self) -> usize {
        let context = 4 * self.window + 128 * positions::shared(self.window);
        400 + if self.architecture == Architecture::Lbl { context } else { 0 }
    }

    /// The epochs of a training that starts when the corpus has this many units. A small corpus takes more passes.
    fn epochs_for(&self, units: f64) -> u32 {
        // Without subsampling and with AdaGrad, the log-bilinear model settles much sooner.
        let enough = if self.architecture == Architecture::Lbl { 1e6 } else { 1e7 };
        self.epochs.unwrap_or(((enough / units) as u32).clamp(5, 50))
    }
}
