//! What a model answers: scores, predictions, its vocabulary and its vectors.

use super::Model;
use crate::models::query::{Completion, Neighbour, PredictOptions, Prediction, Reading, Score, ScoreOptions};
use crate::support::batch::answer_up_to_fault;
use crate::support::error::Result;

fn as_strs(texts: &[impl AsRef<str>]) -> Vec<&str> {
    texts.iter().map(AsRef::as_ref).collect()
}

impl Model {
    /// The probability of a sequence, written as units with whitespace between them.
    pub fn score(&self, sequence: &str, options: &ScoreOptions) -> Result<Score> {
        Ok(self.score_batch(&[sequence], options)?.swap_remove(0))
    }

    /// The probability of each sequence. A large batch is many times faster than its sequences one by one.
    pub fn score_batch(&self, sequences: &[impl AsRef<str>], options: &ScoreOptions) -> Result<Vec<Score>> {
        let mut scores = Vec::with_capacity(sequences.len());
        self.for_each_score(sequences, options, |score| {
            scores.push(score);
            Ok(())
        })?;
        Ok(scores)
    }

    /// As [`score_batch`](Self::score_batch), but hands each score to a closure and does not collect them. In an error,
    /// the line is the number of the sequence, counted from 1, and all sequences before that one have been handed over.
    pub fn for_each_score(
        &self,
        sequences: &[impl AsRef<str>],
        options: &ScoreOptions,
        each: impl FnMut(Score) -> Result<()>,
    ) -> Result<()> {
        answer_up_to_fault(sequences, |sequences, emit| self.open.for_each_score(sequences, options, emit), each)
    }

    /// A warning if so many `unknown` units among so many scored ones (the sums of those fields of [`Score`]) are far more
    /// than the model expects of text like its corpus. That is the sign of input that is not in its units, such as raw
    /// prose or JSON.
    pub fn unknown_warning(&self, unknown: u64, length: u64) -> Option<String> {
        self.open.unknown_warning(unknown, length)
    }

    /// For each unit that [`score`](Self::score) scores, the length of the longest n-gram of the model that ends in it.
    /// All are 0 if the model is of another kind, or mixed.
    pub fn ngram_lengths(&self, sequence: &str, options: &ScoreOptions) -> Result<Vec<usize>> {
        self.open.ngram_lengths(sequence, options)
    }

    /// The likeliest units for the gap `_` of a query such as `rob.01 but _ .`, judged by what stands on both sides of
    /// it. A query without a gap asks for its next unit. Units that tie are listed in the order of their tokens' bytes.
    ///
    /// A query may be any part of a sequence: write `<s>` or `</s>` to say that the sequence starts or ends there.
    /// `<unk>` takes its share of the probability, but is not listed.
    pub fn predict(&self, query: &str, options: &PredictOptions) -> Result<Vec<Prediction>> {
        Ok(self.predict_batch(&[query], options)?.swap_remove(0))
    }

    /// [`predict`](Self::predict) for each query, on all threads. In an error, the line is the number of the query,
    /// counted from 1.
    pub fn predict_batch(&self, queries: &[impl AsRef<str>], options: &PredictOptions) -> Result<Vec<Vec<Prediction>>> {
        self.open.predict_batch(queries, options)
    }

    /// As [`predict`](Self::predict), but hands each filler to a closure and does not collect them. Use it to list a
    /// vocabulary that is larger than the budget.
    pub fn for_each_prediction(
        &self,
        query: &str,
        options: &PredictOptions,
        each: impl FnMut(Prediction) -> Result<()>,
    ) -> Result<()> {
        self.open.for_each_prediction(query, options, each)
    }

    /// The probability of each of [`units`](Self::units) in the gap of a query, which is read as by
    /// [`predict`](Self::predict). They sum to 1.
    pub fn distribution(&self, query: &str) -> Result<Vec<f64>> {
        self.open.distribution(query)
    }

    /// The unit at each index of a [`distribution`](Self::distribution), including `<unk>`, `<s>` and `</s>`. An index
    /// that is not in use has an empty string. The list is held whole, outside the budget.
    pub fn units(&self) -> Result<Vec<String>> {
        self.open.units()
    }

    /// Whether it knows this unit. The unit is mapped as in a query, so a model of FrameNet frames that knows `Robbery`
    /// also contains `rob.01`.
    pub fn contains(&self, unit: &str) -> Result<bool> {
        Ok(self.open.vocabulary().ids(&[unit])?[0].is_some())
    }

    /// A unit as the model names it, whether or not it knows it: `Robbery` for `rob.01` in a model of FrameNet frames.
    /// `None` if the model leaves out such units.
    pub fn token(&self, unit: &str) -> Option<String> {
        self.open.vocabulary().projection().apply(unit).map(String::from)
    }

    /// A unit in a few plain words, such as `sentence (done to them)`. The unit is mapped as in a query.
    pub fn label(&self, unit: &str) -> Result<String> {
        let vocabulary = self.open.vocabulary();
        vocabulary.label(vocabulary.projection().apply(unit).as_deref().unwrap_or(unit))
    }

    /// Hands `each` the units that start with `prefix` and their counts: the most frequent first, and equally frequent
    /// ones in the order of their bytes. In a model of frames, a sense such as `arrest.01` also stands for its frame.
    pub fn for_each_unit(&self, prefix: &str, each: impl FnMut(&str, u64) -> Result<()>) -> Result<()> {
        self.open.for_each_unit(prefix, each)
    }

    /// The `top` units whose vectors are nearest to this unit's by cosine: the nearest first, and equally near ones in
    /// the order of their bytes. A `top` of 0 lists all.
    ///
    /// The unit is mapped as in any query. It is not among its own neighbours.
    pub fn similar(&self, unit: &str, top: usize) -> Result<Vec<Neighbour>> {
        self.open.similar(unit, top)
    }

    /// As [`similar`](Self::similar), for any vector of the model's width, leaving out the units in `except`.
    pub fn nearest(&self, vector: &[f32], except: &[impl AsRef<str>], top: usize) -> Result<Vec<Neighbour>> {
        self.open.nearest(vector, &as_strs(except), top)
    }

    /// The cosine of `vector` with each of the model's vectors, in the order of [`for_each_vector`](Self::for_each_vector);
    /// or only with the `first` so many.
    pub fn cosines(&self, vector: &[f32], first: Option<usize>) -> Result<Vec<f32>> {
        self.open.cosines(vector, first.unwrap_or(usize::MAX))
    }

    /// A unit's vector, or `None` if the model does not know the unit. Count models have no vectors, and fail.
    pub fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        self.open.vector(unit)
    }

    /// Visits each unit that has a vector, with that vector.
    pub fn for_each_vector(&self, visit: impl FnMut(&str, &[f32]) -> Result<()>) -> Result<()> {
        self.open.for_each_vector(visit)
    }

    /// The mean training loss of each epoch, oldest first, in nats. Empty for count models and imported vectors.
    pub fn losses(&self) -> &[f64] {
        self.open.losses()
    }
}

/// For the command and the explorer. `models/query/browse.rs` describes them.
impl Model {
    pub(crate) fn gloss(&self, unit: &str) -> Option<String> {
        self.open.gloss(unit)
    }

    pub(crate) fn read(&self, query: &str) -> Result<Vec<Reading>> {
        self.open.read(query)
    }

    pub(crate) fn completions(&self, prefix: &str, top: usize) -> Result<Vec<Completion>> {
        self.open.completions(prefix, top)
    }

    pub(crate) fn common_unit(&self) -> Result<Option<String>> {
        self.open.common_unit()
    }
}
