//! Training vector models, and what they answer beside probabilities.

use serde::Serialize;

use super::Model;
use super::model::Engine;
use super::record::{LanguageRecord, ModelKind, Record, Settings};
use super::train::Trainee;
use crate::models::embed::{self, Architecture, State, TrainingRun, VectorModel};
use crate::models::lexicon::{Encoded, Job};
use crate::storage::{Corpus, Generation, Position, decode, encode};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};

/// A unit whose vector is near another's.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// The unit, as the model names it.
    pub token: String,
    /// The cosine of the two vectors, from −1 to 1.
    pub similarity: f32,
}

impl Model {
    /// The `top` units whose vectors are nearest to this unit's by cosine, nearest first. A `top` of 0 lists all.
    ///
    /// The unit is mapped as in any query. It is not among its own neighbours.
    pub fn similar(&self, unit: &str, top: usize) -> Result<Vec<Neighbour>> {
        let Some(vector) = self.vector(unit)? else {
            let name = &self.info().name;
            return Err(Error::NotFound(format!("{name} has no vector for {unit:?}; `semlm vocab` lists its units")));
        };
        self.nearest(&vector, &[unit], top)
    }

    /// As [`similar`](Self::similar), for any vector of the model's width, leaving out the units in `except`.
    pub fn nearest(&self, vector: &[f32], except: &[impl AsRef<str>], top: usize) -> Result<Vec<Neighbour>> {
        let (vectors, top) = (self.vectors()?, if top == 0 { usize::MAX } else { top });
        let (name, dim) = (&self.info().name, vectors.state.settings.dim);
        if vector.len() != dim || !vector.iter().all(|value| value.is_finite()) {
            return Err(Error::Usage(format!("a vector to look up in {name} must have {dim} finite numbers")));
        }
        let except = self.0.lexicon.ids(&Vec::from_iter(except.iter().map(AsRef::as_ref)))?;
        let except = Vec::from_iter(except.into_iter().flatten());
        let (ids, cosines): (Vec<_>, Vec<_>) =
            self.run(false, || vectors.nearest(vector, &except, top))?.into_iter().unzip();
        let tokens = self.0.lexicon.names(&ids)?.into_iter();
        Ok(tokens.zip(cosines).map(|(token, similarity)| Neighbour { token, similarity }).collect())
    }

    /// Visits each unit that has a vector, with that vector.
    pub fn for_each_vector(&self, mut visit: impl FnMut(&str, &[f32]) -> Result<()>) -> Result<()> {
        self.vectors()?.for_each_batch(|ids, vectors| {
            self.monitor().check()?;
            self.0.lexicon.names(ids)?.iter().zip(vectors).try_for_each(|(unit, vector)| visit(unit, vector))
        })
    }

    /// A unit's vector, or `None` if the model does not know the unit. Count models have no vectors, and fail.
    pub fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        let vectors = self.vectors()?;
        self.0.lexicon.ids(&[unit])?[0].map_or(Ok(None), |id| vectors.vector(id))
    }

    /// The mean training loss of each epoch, oldest first, in nats. Empty for count models and imported vectors.
    pub fn losses(&self) -> &[f64] {
        self.vectors().map_or(&[], |vectors| &vectors.state.losses)
    }

    pub(super) fn vectors(&self) -> Result<&VectorModel> {
        match &self.0.engine {
            Engine::Vectors(vectors) => Ok(vectors),
            Engine::Mixed(mixture) => mixture.models[0].vectors(),
            _ => Err(Error::Unsupported(format!(
                "{} is a count model ({}), which has no vectors; train one with --model skipgram, cbow or lbl",
                self.info().name,
                self.info().kind
            ))),
        }
    }
}

pub(super) fn settings_of(settings: &Settings) -> embed::Settings {
    embed::Settings {
        architecture: match settings.kind {
            ModelKind::Skipgram => Architecture::SkipGram,
            ModelKind::Lbl => Architecture::Lbl,
            _ => Architecture::Cbow,
        },
        dim: settings.dim.unwrap_or(1),
        window: settings.window.unwrap_or(1),
        epochs: settings.epochs.map(|epochs| epochs as u32),
        seed: settings.seed.unwrap_or(1),
    }
}

/// Whether a vector model was interrupted in its first pass over the corpus as it is now. Resuming it is then all that
/// `--fresh` could ask for.
pub(super) fn is_midway_through_first_training(
    generation: &Generation,
    record: &LanguageRecord,
    corpus: &Corpus,
) -> Result<bool> {
    let Some(training) = generation.training.filter(|_| !record.settings.kind.counts()) else { return Ok(false) };
    let until =
        decode::<State>(&record.state)?.progress.map(|progress| Position { added: progress.until, ..training.cursor });
    Ok(training.cursor.added == 0 && until == Some(corpus.view(training.view).head))
}

/// Finishes the training that was interrupted, if any, and then trains on what has been added since.
pub(super) fn train_vectors(trainee: &mut Trainee, job: &Job, budget: Budget) -> Result<()> {
    if trainee.state.is_none() {
        // A model answers only for the removals that come after it has learned something.
        trainee.cursor.removed = job.span.end.removed;
    }
    while trainee.cursor.added < job.span.end.added {
        let state = trainee.state.as_deref().map_or_else(|| Ok(State::new(settings_of(&trainee.settings))), decode)?;
        let until = state.progress.map_or(job.span.end.added, |progress| progress.until);
        let job = Job { span: trainee.cursor..Position { added: until, ..trainee.cursor }, ..job.clone() };
        if state.progress.is_none() {
            trainee.lexicon.grow(&job)?;
            trainee.require_sequences()?;
        }
        let text = Encoded::read(&job, &trainee.lexicon)?;
        TrainingRun::open(&trainee.lexicon, state, budget)?.run(&text, until, job.monitor, &mut |state, tables| {
            trainee.lexicon.tables.extend(tables);
            trainee.state = Some(encode(state)?);
            if state.progress.is_none() {
                trainee.cursor.added = until;
            }
            trainee.publish().map(drop)
        })?;
    }
    Ok(())
}

/// Makes a generation describe its vectors in a byte a number, if it has any. Returns the runs whose values must go
/// through [`embed::quantise_block`], each with its width.
pub(super) fn quantise_generation(generation: &mut Generation) -> Result<Vec<(u64, usize)>> {
    let mut record = match Record::of(generation)? {
        Record::Language(record) if !record.settings.kind.counts() => record,
        _ => return Ok(Vec::new()),
    };
    let mut state: State = decode(&record.state)?;
    let runs = state.quantise(&mut generation.tables);
    record.state = encode(&state)?;
    generation.state = encode(&Record::Language(record))?;
    Ok(runs.into_iter().map(|run| (run, state.settings.dim)).collect())
}
