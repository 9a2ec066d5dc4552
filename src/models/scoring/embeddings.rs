//! What a model with vectors answers, in ids.

use crate::models::lexicon::Lexicon;
use crate::support::error::Result;

/// Takes some ids and their vectors.
pub(crate) type VectorSink<'a> = dyn FnMut(&[u32], &[&[f32]]) -> Result<()> + 'a;

/// A vector for each unit of a vocabulary.
pub(crate) trait Embeddings: Sync {
    /// How many numbers a vector has.
    fn dim(&self) -> usize;

    /// A unit's vector, if it has one.
    fn vector(&self, id: u32) -> Result<Option<Vec<f32>>>;

    /// The vector with which a unit is predicted, if it has one. Imported models have none.
    fn output_vector(&self, id: u32) -> Result<Option<Vec<f32>>>;

    /// The `top` ids other than `except` whose vectors are nearest to `vector`, with their cosines. Where a tie decides
    /// which are among them, the first tokens of `lexicon` win. It uses the threads of the pool that it is called in.
    fn nearest(&self, vector: &[f32], except: &[u32], top: usize, lexicon: &Lexicon) -> Result<Vec<(u32, f32)>>;

    /// Hands `sink` all vectors in the order of their ids, a batch at a time.
    fn for_each_batch(&self, sink: &mut VectorSink) -> Result<()>;

    /// The mean training loss of each epoch, oldest first, in nats.
    fn losses(&self) -> &[f64];

    /// A number that changes whenever training changes the vectors, but not on `compact`.
    fn revision(&self) -> u64;
}
