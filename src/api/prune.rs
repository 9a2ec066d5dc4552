//! Pruned copies of n-gram models. A reader makes them, so their tables go into a store of their own.

use std::collections::BTreeMap;

use tempfile::TempDir;

use super::Store;
use super::model_upkeep::ship_model;
use super::record::{ModelKind, Record};
use crate::models::lexicon::Lexicon;
use crate::models::ngram::{self, NgramState, Thresholds};
use crate::storage::{Db, Generation, Tables, Writer, decode, encode};
use crate::support::budget::Budget;
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;
use crate::support::sort::Room;

/// A store among the temporary files, which is deleted when this is dropped.
pub(super) struct Scratch {
    writer: Writer,
    budget: Budget,
    /// Declared after the writer, so that it is deleted last.
    _folder: TempDir,
}

/// Fails unless raw counts can be recovered from the model.
pub(super) fn require_whole_counts(name: &str, state: &NgramState) -> Result<()> {
    let lack = match (state.has_counts(), state.is_pruned()) {
        (true, false) => return Ok(()),
        (true, true) => "is pruned, and lacks the counts that this needs; use the model that it was made from",
        (false, _) => "was imported, and has none of the counts that this needs; train a model instead",
    };
    Err(Error::Unsupported(format!("{name} {lack}")))
}

impl Scratch {
    /// Its runs get ids from `first_run` on. It takes up to three quarters of the budget.
    pub fn new(first_run: u64, budget: Budget) -> Result<Self> {
        let folder = tempfile::tempdir().at(std::env::temp_dir())?;
        let writer = Writer::create(&folder.path().join("store"), budget.with_memory(budget.memory() / 2))?;
        writer.db().skip_run_ids(first_run);
        Ok(Self { writer, budget, _folder: folder })
    }

    pub fn db(&self) -> &Db {
        self.writer.db()
    }

    /// Writes the pruned copies of a model's own tables, and returns them.
    pub fn prune(
        &self,
        name: &str,
        source: &Lexicon,
        state: &mut NgramState,
        thresholds: Thresholds,
        monitor: &Monitor,
    ) -> Result<Tables> {
        require_whole_counts(name, state)?;
        let room = Room::new(&self.db().staging(), self.budget.memory() / 8 * 5);
        ngram::prune(source, state, thresholds, self.db(), &room, monitor)
    }
}

impl Store {
    /// Turns each n-gram model among these generations of `db` into a pruned copy. The new runs are in the store
    /// that is returned, with ids from `first_run` on.
    pub(super) fn prune_models(
        &self,
        db: &Db,
        models: &mut BTreeMap<String, Generation>,
        thresholds: Thresholds,
        first_run: u64,
    ) -> Result<Scratch> {
        let (scratch, mut has_pruned) = (Scratch::new(first_run, self.query_budget())?, false);
        for (name, generation) in models {
            let mut record = match Record::of(generation)? {
                Record::Language(record) if record.settings.kind == ModelKind::Ngram => record,
                _ => continue,
            };
            let source = Lexicon { db: db.clone(), tables: generation.tables.clone(), state: record.lexicon.clone() };
            let mut state = decode(&record.state)?;
            let tables =
                scratch.budget.parallel(|| scratch.prune(name, &source, &mut state, thresholds, &self.monitor));
            generation.tables.extend(tables?);
            record.state = encode(&state)?;
            generation.state = encode(&Record::Language(record))?;
            *generation = ship_model(std::mem::take(generation));
            has_pruned = true;
        }
        if !has_pruned {
            return Err(Error::Unsupported("--prune is for n-gram models, and there is none to snapshot".into()));
        }
        Ok(scratch)
    }
}
