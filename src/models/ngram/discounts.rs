//! The three discounts of an order (Chen and Goodman 1998), from its counts of counts.

use serde::{Deserialize, Serialize};

use super::entry::real;

/// How many n-grams of one order have an adjusted count of 1, 2, 3, 4 and more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct CountsOfCounts(pub [u64; 5]);

impl CountsOfCounts {
    /// Notes that one n-gram's adjusted count went from `old` to `new`.
    #[inline]
    pub fn change(&mut self, old: u64, new: u64) {
        if old > 0 {
            let class = &mut self.0[old.min(5) as usize - 1];
            *class = class.saturating_sub(1);
        }
        if new > 0 {
            self.0[new.min(5) as usize - 1] += 1;
        }
    }

    pub fn ngrams(&self) -> u64 {
        self.0.iter().sum()
    }
}

/// What is taken from an adjusted count of 1, of 2 and of more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Discounts(pub [f64; 3]);

impl Discounts {
    /// The same as KenLM's.
    pub const FALLBACK: Self = Self([0.5, 1.0, 1.5]);

    /// Dₖ = k − (k + 1) Y tₖ₊₁ / tₖ, with Y = t₁ / (t₁ + 2 t₂). `None` if some tₖ is zero, or some Dₖ is not positive,
    /// which would leave a context nothing for unseen units.
    pub fn estimate(counts: &CountsOfCounts) -> Option<Self> {
        let t = counts.0.map(|ngrams| ngrams as f64);
        let y = t[0] / (t[0] + 2.0 * t[1]);
        let discounts = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * t[k] / t[k - 1]);
        (!t[..3].contains(&0.0) && discounts.iter().all(|&discount| discount > 0.0)).then_some(Self(discounts))
    }

    /// An adjusted count less its discount.
    #[inline]
    pub fn kept(&self, count: u64) -> f64 {
        if count == 0 { 0.0 } else { real(count) - self.0[count.min(3) as usize - 1] }
    }

    /// What is taken in all from so many successors of each class.
    #[inline]
    pub fn freed(&self, successors: [f64; 3]) -> f64 {
        self.0[0] * successors[0] + self.0[1] * successors[1] + self.0[2] * successors[2]
    }
}
