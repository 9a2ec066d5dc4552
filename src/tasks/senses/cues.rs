//! Adds features both under a relation's scope and, where that is wanted, on their own.

use crate::support::learn::{Features, combine};

/// Where the features of one relation go.
pub(super) struct Cues<'a> {
    pub features: &'a mut Features,
    /// The context in which a feature is learned: the connective, and for an implicit relation whether the arguments
    /// share a sentence.
    pub scope: u64,
    /// Whether each feature is also added without the scope.
    pub is_shared: bool,
}

impl Cues<'_> {
    pub fn add<const N: usize>(&mut self, template: u32, values: [u64; N]) {
        let value = values.into_iter().fold(0, combine);
        self.features.add(template, [value, self.scope]);
        if self.is_shared {
            self.features.add(template, [value]);
        }
    }

    pub fn add_real<const N: usize>(&mut self, template: u32, values: [u64; N], strength: f32) {
        let value = values.into_iter().fold(0, combine);
        // A shared feature is learned twice over, so each copy is weaker.
        let strength = strength * if self.is_shared { 0.8 } else { 1.2 };
        self.features.add_real(template, [value, self.scope], strength);
        if self.is_shared {
            self.features.add_real(template, [value], strength);
        }
    }
}
