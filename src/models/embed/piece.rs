//! The unit of work that a learner is given, and what it hands back.

use std::ops::{AddAssign, Range};

use fastrand::Rng;
use pulp::Simd;
use serde::{Deserialize, Serialize};

use super::parameters::{Parameters, Sharing};
use crate::models::lexicon::{END_ID, START_ID};

/// A stretch of text to learn from.
pub(super) struct Piece<'a> {
    /// Consecutive sequences with their `<s>` and `</s>`, each unit given as its slot in the [`Parameters`].
    pub text: &'a [u32],
    /// The places in `text` to predict. The rest is context.
    pub centres: Range<usize>,
    /// What the initial learning rate is multiplied by. It falls from 1 to nearly 0 during training.
    pub rate_factor: f32,
}

/// The places within `radius` of `centre` that belong to its sequence, itself included.
pub(super) fn window(text: &[u32], centre: usize, radius: usize) -> Range<usize> {
    let joined = |&place: &usize| text[place - 1] != END_ID && text[place] != START_ID;
    let before = (1..=centre).rev().take(radius).take_while(joined).count();
    let after = (centre + 1..text.len()).take(radius).take_while(joined).count();
    centre - before..centre + after + 1
}

/// A loss in nats, summed over examples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Loss {
    pub sum: f64,
    pub examples: u64,
}

impl Loss {
    pub fn mean(self) -> f64 {
        self.sum / self.examples.max(1) as f64
    }
}

impl AddAssign for Loss {
    fn add_assign(&mut self, other: Self) {
        self.sum += other.sum;
        self.examples += other.examples;
    }
}

/// One thread's way of improving the parameters. It carries buffers, but nothing that affects a later piece.
pub(super) trait Learner {
    /// How many units to predict a piece should have.
    const PIECE: usize;

    /// How its threads share the records.
    type Records<'a>: Sharing<'a>;

    /// Implementations are `#[inline(always)]`, to be compiled for `simd`.
    fn learn<S: Simd>(
        &mut self,
        simd: S,
        parameters: &Parameters<Self::Records<'_>>,
        piece: Piece,
        rng: &mut Rng,
    ) -> Loss;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_stays_in_its_sequence() {
        let text = [START_ID, 5, 6, END_ID, START_ID, 7, END_ID];
        assert_eq!(window(&text, 1, 1), 0..3);
        assert_eq!(window(&text, 2, 9), 0..4);
        assert_eq!(window(&text, 3, 2), 1..4);
        assert_eq!(window(&text, 5, 9), 4..7);
    }
}
