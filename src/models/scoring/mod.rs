//! What every language model answers, in ids.

mod association;
mod embeddings;
mod fillers;
mod mixture;
mod vocabulary;

pub(crate) use association::Association;
pub(crate) use embeddings::{Embeddings, VectorSink};
pub(crate) use fillers::{Best, Ranking, Shortlist};
pub(crate) use mixture::{HasScorer, Mixture, Union};
pub(crate) use vocabulary::Vocabulary;

use crate::models::lexicon::{END_ID, START_ID, Sequences};
use crate::support::error::{Error, Result};

/// The place of a missing unit, given as the ids on its two sides. A unit that could stand there is a *filler*. Either side
/// may be empty, or reach to `<s>` or `</s>`. With nothing on the right, the gap is simply the next unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap<'a> {
    pub left: &'a [u32],
    pub right: &'a [u32],
}

/// Receives a block of weights: the index of their gap among those asked for, the id of the first, and the weights of
/// that id and the ones after it.
pub(crate) type WeightSink<'a> = dyn FnMut(usize, u32, &mut [f64]) -> Result<()> + 'a;

/// A model of sequences. Its methods may use the threads of the pool that they are called in
/// ([`threads_here`](crate::support::budget::threads_here)).
pub(crate) trait Scorer: Send + Sync {
    /// For each id, log10 of its probability given those before it in its sequence. `<s>` gets 0.
    fn score(&self, _batch: &Sequences) -> Result<Vec<f64>> {
        Err(Error::Unsupported("this model has no probabilities; use predict".into()))
    }

    /// Hands `sink` the weight of every id of the vocabulary in each gap. Gaps may be interleaved, but each gets its
    /// ids in ascending order. Weights are proportional to probabilities, or are scores if the model has none. An id
    /// that is not in use weighs [`nothing`](Self::nothing).
    fn weigh(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()>;

    /// The memory that [`score`](Self::score) takes for each id of a batch, in bytes.
    fn bytes_per_token(&self) -> usize {
        0
    }

    /// Its vectors, if it has any.
    fn vectors(&self) -> Option<&dyn Embeddings> {
        None
    }

    /// For each id, the length of the longest n-gram of the model that ends in it; 0 if the model keeps no n-grams.
    fn ngram_lengths(&self, batch: &Sequences) -> Result<Vec<u8>> {
        Ok(vec![0; batch.ids.len()])
    }

    /// For a model that only ranks, and can score a few fillers faster than all: the mean over the gap's units of the
    /// score of each of the `wanted` ids.
    fn mean_scores(&self, _gap: Gap, _wanted: &[u32]) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// For a model that only ranks: one whose weights are probabilities of a gap's fillers, if it can estimate those.
    fn gap_probabilities(&self) -> Option<Box<dyn Scorer>> {
        None
    }

    /// A model that only ranks says no, and leaves out [`score`](Self::score).
    fn has_probabilities(&self) -> bool {
        true
    }

    /// The weight of a unit that cannot fill a gap.
    fn nothing(&self) -> f64 {
        if self.has_probabilities() { 0.0 } else { f64::NEG_INFINITY }
    }

    /// [`weigh`](Self::weigh), with nothing for what cannot stand in a gap: `<s>`, and `</s>` before another unit.
    fn fill(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()> {
        self.weigh(gaps, &mut |gap, first, weights| {
            for id in [START_ID].into_iter().chain((!gaps[gap].right.is_empty()).then_some(END_ID)) {
                if let Some(weight) = id.checked_sub(first).and_then(|index| weights.get_mut(index as usize)) {
                    *weight = self.nothing();
                }
            }
            sink(gap, first, weights)
        })
    }
}
