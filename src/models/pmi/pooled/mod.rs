//! PMI over pooled counts: a pair is also evidence for its reverse, at half the weight. Words that belong together mostly
//! come in both orders, so this needs less text than ordered PMI. One table holds both orders, and can be pruned.
//!
//! PMI(a, b) = ln((⁴⁄₃ c(a, b) + ⅔ c(b, a) + 1) / (E + 1)), where E = 2 N p(a) p(b).

mod family;
mod update;
mod weigh;

use serde::{Deserialize, Serialize};

pub(crate) use family::PooledFamily;

use crate::storage::{Family, Grams, Table};

/// (a, b) → c(a, b), c(b, a), for a ≤ b. A unit's pairs with itself are all in the first place.
const PAIRS: Table<Grams> = Table::of_grams("pairs", Family::Counts, 2);
/// w → how often w occurs.
const OCCURRENCES: Table<Grams> = Table::of_grams("occurrences", Family::Backoff, 1);

/// The part of a model that is kept in its record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PooledState {
    window: usize,
    /// N, the sum of all pairs' counts before pruning.
    pairs: u64,
    /// Pairs that occurred at most so often, in both orders together, were pruned.
    pruned_to: u64,
}
