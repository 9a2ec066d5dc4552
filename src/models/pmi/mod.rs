//! Ordered pointwise mutual information (Jans et al. 2012), kept as exact counts of pairs.
//!
//! A pair is two units of one sequence, at most a window apart, in their order. `<s>` and `</s>` are in no pair.
//! PMI(a, b) = ln((c(a, b) + 1) / (E + 1)), where E = c(a, ·) c(·, b) / N.

mod changes;
mod family;
mod pooled;
mod update;
mod verify;
mod weigh;

use serde::{Deserialize, Serialize};

pub(crate) use family::PmiFamily;
pub(crate) use pooled::PooledFamily;

use crate::models::lexicon::{END_ID, START_ID};
use crate::storage::{Family, Grams, Table};

/// (a, b) → c(a, b).
const FOLLOWERS: Table<Grams> = Table::of_grams("followers", Family::Counts, 2);
/// (b, a) → c(a, b): the pairs again, so that those which end in one unit are adjacent.
const LEADERS: Table<Grams> = Table::of_grams("leaders", Family::Counts, 2);
/// w → c(w, ·), c(·, w), and how often w occurs.
const MARGINALS: Table<Grams> = Table::of_grams("marginals", Family::Backoff, 1);

/// The places in a value of [`MARGINALS`].
const AS_FIRST: usize = 0;
const AS_SECOND: usize = 1;
const OCCURRENCES: usize = 2;

/// The part of a model that is kept in its record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PmiState {
    window: usize,
    /// N, the sum of all pairs' counts.
    pairs: u64,
}

impl PmiState {
    pub fn empty(window: usize) -> Self {
        Self { window, pairs: 0 }
    }
}

/// A stretch of a sequence without `<s>` and `</s>`.
fn units_of(ids: &[u32]) -> &[u32] {
    let ids = ids.strip_prefix(&[START_ID]).unwrap_or(ids);
    ids.strip_suffix(&[END_ID]).unwrap_or(ids)
}
