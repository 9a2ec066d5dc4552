//! Returning a model to a generation that it has kept.

use serde::Serialize;

use super::ModelInfo;
use crate::models::family::{no_generation, require_model};
use crate::storage::{Db, Writer};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// What [`Store::rollback`](crate::Store::rollback) did, and how the model now stands to the corpus.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RolledBack {
    /// The generation that it was at.
    pub from: u64,
    /// The model as it is now.
    #[serde(flatten)]
    pub model: ModelInfo,
    /// How many sequences of its view were added after this generation, and are still in the corpus. Its next update
    /// reads them.
    pub sequences_added: u64,
    /// Whether any were removed from its view after this generation.
    pub sequences_removed: bool,
}

/// See [`Store::rollback`](crate::Store::rollback).
pub(crate) fn roll_back(writer: &Writer, name: &str, wanted: Option<u64>) -> Result<RolledBack> {
    let db = writer.db();
    let (name, wanted) = if wanted.is_some() { (name, wanted) } else { db.model_and_number(name)? };
    let current = require_model(db, name)?;
    let (from, history) = (current.number, db.history(name)?);
    let previous = history.kept.iter().map(|kept| kept.number).find(|&number| number == current.parent);
    let number = wanted.or(previous).ok_or_else(|| {
        Error::NotFound(format!(
            "{name} does not keep a generation that {from} replaced; name one that `info` lists with --to, or keep them \
             from now on with `train --keep-generations N`"
        ))
    })?;
    let generation = match db.kept_generation(name, number)? {
        Some(generation) => writer.roll_back(name, &generation).map(|()| generation)?,
        None if number == from => current,
        None => return Err(no_generation(db, name, number)?),
    };
    let (corpus, mut sequences_added, mut sequences_removed) = (db.corpus()?, 0, false);
    if let Some(training) = generation.training {
        let head = corpus.view(training.view).head;
        for block in db.live_parts(training.view, training.cursor.added..head.added)? {
            sequences_added += block?.sequences();
        }
        sequences_removed = training.cursor.removed != head.removed;
    }
    let model = ModelInfo::new(name, &generation, &corpus)?.with_history(db)?;
    Ok(RolledBack { from, model, sequences_added, sequences_removed })
}

/// Warns if a model's kept generations stop `compact` from clearing away what was removed.
pub(crate) fn warn_of_kept_removals(db: &Db, name: &str, monitor: &Monitor) -> Result<()> {
    let corpus = db.corpus()?;
    let mut trainings = db.kept_generations(name)?.into_iter().filter_map(|(_, generation)| generation.training);
    if trainings.any(|training| training.cursor.removed != corpus.view(training.view).head.removed) {
        monitor.warn(format!(
            "kept generations of {name} may hold removed documents; to delete them, run `train --keep-generations 0` \
             and compact again"
        ));
    }
    Ok(())
}
