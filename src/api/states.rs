//! Scoring a unit at a time.

use super::Model;
use crate::models::query::StateScorer;
use crate::support::error::Result;

impl Model {
    /// A scorer for a decoder, which extends many sequences by a unit at a time. The model must be an n-gram model, and
    /// not a mixture. To score whole sequences, [`score_batch`](Self::score_batch) is faster.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let store = semlm::Store::create(folder.path().join("store"))?;
    /// # store.ingest_sequences(None, ["the cat sat", "the cat ran", "a dog ran"].map(Ok), &Default::default())?;
    /// # store.train("trigram", &Default::default())?;
    /// let mut scorer = store.model("trigram")?.state_scorer()?;
    /// let the = scorer.score(scorer.start(), "the")?;
    /// let (cat, dog) = (scorer.score(the.state, "cat")?, scorer.score(the.state, "dog")?);
    /// assert!(cat.log10 > dog.log10);
    /// // The model never saw `the dog`, so only `dog` bears on what follows.
    /// assert_eq!(dog.state, scorer.score(semlm::State::default(), "dog")?.state);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn state_scorer(&self) -> Result<StateScorer> {
        self.open.state_scorer()
    }
}
