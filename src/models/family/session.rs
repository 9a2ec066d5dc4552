//! What a family trains with: the model so far, the new part of the corpus, and the ways to save its work.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::StoredModel;
use crate::models::lexicon::{Job, Lexicon, Update};
use crate::storage::{Generation, Position, Training, Writer, encode};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::unit::View;

/// One call of `train` on one model.
pub(crate) struct TrainingSession<'a> {
    pub writer: &'a Writer,
    pub model: StoredModel,
    /// How far the model has followed the corpus.
    pub cursor: Position,
    /// The part of the corpus that is new to the model, and the space for sorting it.
    pub job: Job<'a>,
    pub budget: Budget,
    /// As [`ModelFamily::unlearns`](super::ModelFamily::unlearns).
    pub unlearns: bool,
    /// Whether the model is being trained anew while an older one answers under its name.
    pub is_replacement: bool,
    /// Whether having nothing to learn means that the documents were removed, rather than that the user named the wrong
    /// view or held everything out.
    pub may_become_empty: bool,
}

impl TrainingSession<'_> {
    /// Makes the model as it now is the generation that queries see.
    pub fn publish(&self) -> Result<()> {
        self.publish_as(self.generation()?)
    }

    fn publish_as(&self, generation: Generation) -> Result<()> {
        self.writer.publish(&self.model.name, generation)?;
        self.writer.drop_draft(&self.model.name)
    }

    /// Saves unfinished work, from which the same command resumes after a kill. A replacement is saved as a draft, which
    /// queries do not see.
    pub fn checkpoint(&self) -> Result<()> {
        let generation = Generation { is_checkpoint: true, ..self.generation()? };
        if self.is_replacement {
            self.writer.save_draft(&self.model.name, &generation)
        } else {
            self.publish_as(generation)
        }
    }

    /// Ends a training that has found no sequence to learn from, by publishing a model that knows nothing.
    pub fn publish_empty(&mut self) -> Result<()> {
        if !self.may_become_empty {
            let qualifier =
                if self.job.selection.is_everything() { " that are not held out" } else { " that meet --where" };
            return Err(nothing_to_train_on(self.job.view, qualifier));
        }
        self.model.clear();
        self.cursor = self.job.span.end;
        let (name, view) = (&self.model.name, self.job.view);
        self.job.monitor.warn(format!("{name} is now empty: the view {view} has no sequences left for it to learn"));
        self.publish()
    }

    /// The whole training of a family that keeps exact counts. It updates the vocabulary, lets `count` apply the changed
    /// sequences to the family's tables and state, and publishes. `empty` is the state of a new model.
    pub fn update_counts<State: Serialize + DeserializeOwned>(
        &mut self,
        empty: State,
        count: fn(&Job, &mut Lexicon, Update, &mut State) -> Result<()>,
    ) -> Result<()> {
        let mut state = if self.model.is_empty() { empty } else { self.model.decode_state()? };
        let changes = self.model.lexicon.update(&self.job)?;
        if self.model.lexicon.state.sequences == 0 {
            return self.publish_empty();
        }
        count(&self.job, &mut self.model.lexicon, changes, &mut state)?;
        (self.model.state, self.cursor) = (encode(&state)?, self.job.span.end);
        self.publish()
    }

    fn generation(&self) -> Result<Generation> {
        self.model.generation(Some(Training { view: self.job.view, cursor: self.cursor, unlearns: self.unlearns }))
    }
}

pub(crate) fn nothing_to_train_on(view: View, qualifier: &str) -> Error {
    Error::Unsupported(format!(
        "the view {view} is empty: it has no sequences{qualifier} to train on; ingest some first"
    ))
}
