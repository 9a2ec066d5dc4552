//! Noticing input that is not in a model's units, by how much of it the model does not know.

use super::OpenModel;

/// An imported model says nothing of its corpus. This is usual for models of words.
const ASSUMED_SHARE: f64 = 0.04;
/// Text of another kind than the corpus may have so many times the model's own share, and this much on top.
const TOLERATED: (f64, f64) = (1.5, 0.04);
/// Fewer unknown units than this are no sign of anything.
const MIN_UNKNOWN: u64 = 3;

impl OpenModel {
    /// See [`Model::unknown_warning`](crate::Model::unknown_warning).
    pub fn unknown_warning(&self, unknown: u64, length: u64) -> Option<String> {
        let own = self.own_unknown_share();
        let (limit, length) = ((TOLERATED.0 * own + TOLERATED.1).min((1.0 + own) / 2.0), length as f64);
        // A short input must be above the limit by more than chance explains.
        let chance = 2.0 * (length * limit * (1.0 - limit)).sqrt();
        (unknown >= MIN_UNKNOWN && unknown as f64 > length * limit + chance).then(|| {
            let (name, share, own) = (&self.info().name, 100.0 * unknown as f64 / length, 100.0 * own);
            format!("{share:.0}% of the units are unknown to {name}, which expects about {own:.0}%")
        })
    }

    /// The share of unknown units in new text like the corpus. As in Good-Turing, it is the share of the corpus that is
    /// unknown or would be with one occurrence less. By Zipf's law, 1 in m + 1 units occurs just m times, the minimum.
    fn own_unknown_share(&self) -> f64 {
        let state = &self.lexicon().state;
        if state.sequences == 0 {
            return ASSUMED_SHARE;
        }
        let least = state.min_count as f64;
        let barely_known = state.units as f64 * least / (least + 1.0);
        (state.unknown as f64 + barely_known) / (state.tokens + state.sequences) as f64
    }
}
