//! Interpolated modified Kneser-Ney models, kept as sufficient statistics so that new text changes only the entries
//! that it touches. Discounts are applied when a query runs.
//!
//! An n-gram's entry holds its adjusted count and, as a context, how often it was followed by what. Orders 2 and up
//! share one table, keyed (w₂, w₁, w₃, …, wₙ). So all n-grams that start at one place in a text lie along one path, and
//! one seek scores them; and all that start at a gap lie under the unit after it, with no mirror of their own.

mod arpa_reader;
mod arpa_text;
mod assembly;
mod backoff;
mod codebook;
mod discounts;
mod entry;
mod estimator;
mod family;
mod gap;
mod listing;
mod pass;
mod prune;
mod prune_imported;
mod quantise;
mod rows;
mod score;
mod spool;
mod steps;
mod update;
mod verify;

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use serde::{Deserialize, Deserializer, Serialize};

pub(crate) use backoff::{BackoffBuilder, MAX_LOG10, Weights};
pub(crate) use family::NgramFamily;
pub use steps::{State, StateScorer, Step};

use crate::models::lexicon::{Lexicon, Sequences};
use crate::models::scoring::{Gap, Scorer, WeightSink};
use crate::storage::{Caching, Cursor, Family, Grams, MAX_GRAM, Table};
use crate::support::error::{Error, Result};
use codebook::Codebook;
use discounts::CountsOfCounts;
use estimator::Estimator;

pub(crate) const MAX_ORDER: usize = MAX_GRAM;

/// w → entry.
pub(crate) const UNIGRAMS: Table<Grams> = Table::of_grams("unigrams", Family::Backoff, 1);
/// (w₁, w₂) → entry: the bigrams again, so that a unit's successors are adjacent.
pub(crate) const SUCCESSORS: Table<Grams> = Table::of_grams("successors", Family::Backoff, 2);
/// (w₂, w₁, w₃, …, wₙ) → entry.
pub(crate) const NGRAMS: Table<Grams> = Table::of_grams("ngrams", Family::Counts, 2);

/// The part of a model that is kept in its record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NgramState {
    /// Unigrams first. Its length is the model's order.
    orders: Vec<CountsOfCounts>,
    /// The sum of the unigrams' adjusted counts.
    unigram_total: u64,
    /// How many n-grams of each order an ARPA file of the model would list.
    pub ngrams: Vec<u64>,
    /// For each order of an imported model, the codes of its probabilities and of its backoff weights. Other records end
    /// before it.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_empty")]
    codebooks: Vec<[Codebook; 2]>,
}

fn or_empty<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Ok(Vec::deserialize(from).unwrap_or_default())
}

impl NgramState {
    pub fn empty(order: usize) -> Self {
        let orders = vec![CountsOfCounts::default(); order];
        Self { orders, unigram_total: 0, ngrams: vec![0; order], codebooks: Vec::new() }
    }

    /// The codebooks of each order. Where there are none, each number is its own code.
    fn codebooks(&self) -> Vec<[Codebook; 2]> {
        (0..self.orders.len()).map(|index| self.codebooks.get(index).cloned().unwrap_or_default()).collect()
    }

    /// An imported model has counted nothing, not even one `</s>`. Its entries are probabilities and backoff weights.
    pub fn has_counts(&self) -> bool {
        self.unigram_total > 0
    }

    /// Whether it holds fewer n-grams than it counted.
    pub fn is_pruned(&self) -> bool {
        self.orders.iter().zip(&self.ngrams).skip(1).any(|(counted, &held)| held < counted.ngrams())
    }
}

/// Turns an n-gram of two or more ids into its key in [`NGRAMS`], or back.
#[inline]
fn swap_first_two(ids: &mut [u32]) {
    if let [first, second, ..] = ids {
        std::mem::swap(first, second);
    }
}

/// The key of an n-gram without its first unit, padded: from (w₂, w₁, w₃, w₄, …) to (w₃, w₂, w₄, …), or from
/// (w₂, w₁) to w₂.
#[inline(always)]
fn suffix_key(key: &[u32]) -> [u32; MAX_ORDER] {
    let mut suffix = [0; MAX_ORDER];
    suffix.iter_mut().zip(&key[1..]).for_each(|(to, from)| *to = *from);
    suffix[0] = key[0];
    swap_first_two(&mut suffix[..key.len() - 1]);
    suffix
}

pub(crate) struct NgramModel {
    pub state: NgramState,
    lexicon: Lexicon,
    order: usize,
    estimator: Estimator,
    /// The decoded unigrams of the lowest ids, as many as the memory allows.
    unit_blocks: Vec<OnceLock<gap::UnitBlock>>,
    /// The room that the rows of a thousand positions took in the last large batch.
    numbers_per_thousand: AtomicUsize,
}

impl NgramModel {
    /// Keeps up to `cache_bytes` of decoded unigrams.
    pub fn new(lexicon: Lexicon, state: &NgramState, cache_bytes: usize) -> Result<Self> {
        let order = state.orders.len();
        if !(1..=MAX_ORDER).contains(&order) {
            return Err(Error::Damaged(format!("an n-gram model has order {order}")));
        }
        let blocks = (lexicon.state.id_bound as usize).div_ceil(gap::BLOCK_UNITS).min(cache_bytes / gap::BLOCK_BYTES);
        let estimator = Estimator::new(state, lexicon.state.units);
        let unit_blocks = (0..blocks).map(|_| OnceLock::new()).collect();
        Ok(Self { state: state.clone(), lexicon, order, estimator, unit_blocks, numbers_per_thousand: 0.into() })
    }

    fn cursor(&self, table: &Table<Grams>, caching: Caching) -> Cursor<'_, Grams> {
        table.cursor(&self.lexicon.db, &self.lexicon.tables, caching)
    }
}

impl Scorer for NgramModel {
    fn score(&self, batch: &Sequences) -> Result<Vec<f64>> {
        self.score_batch(batch)
    }

    fn weigh(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()> {
        gaps.iter().enumerate().try_for_each(|(index, &gap)| {
            self.weigh_gap(gap, &mut |first, weights| {
                self.estimator.undo_root(weights);
                sink(index, first, weights)
            })
        })
    }

    fn ngram_lengths(&self, batch: &Sequences) -> Result<Vec<u8>> {
        self.longest_ngrams(batch)
    }

    fn bytes_per_token(&self) -> usize {
        Self::SCORE_BYTES_PER_TOKEN
    }
}
