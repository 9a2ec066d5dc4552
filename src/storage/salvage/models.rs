//! Salvaging models. A model is copied only if every page of every run of its last generation is sound.

use super::Copier;
use super::remains::{Catalog, unless_damaged};
use crate::storage::catalog::{Generation, Training};
use crate::storage::history::History;
use crate::storage::keys::{self, BlockList, Family};
use crate::storage::record::{decode, encode};
use crate::storage::{Run, RunWriter};
use crate::support::error::Result;
use crate::support::unit::View;

impl Copier<'_> {
    pub(super) fn copy_models(&mut self, catalog: &Catalog, whole_views: &[View]) -> Result<()> {
        self.records.flush()?;
        let (mut next_run, mut done) = (0, 0);
        for (key, record) in &catalog.records {
            let Some(name) = key.strip_prefix(keys::MODEL_PREFIX) else { continue };
            let name = String::from_utf8_lossy(name).into_owned();
            self.monitor.progress("copying models", done, None, &name)?;
            done += 1;
            let Some(mut generation) = self.whole_generation(record)? else {
                self.report.lost_models.push(name);
                continue;
            };
            for run in generation.tables.values_mut().flatten() {
                *run = self.copy_run(*run)?;
                next_run = next_run.max(run.id + 1);
            }
            if let Some(training) = generation.training
                && !(whole_views.contains(&training.view) && self.copy_pending_removals(training)?)
            {
                // An update recounts sequences that the model has seen. With some missing it would go wrong.
                generation.training = None;
                self.report.not_updatable.push(name.clone());
            }
            self.records.put(Family::Catalog, key, &encode(&generation)?)?;
            if let Some(history) =
                catalog.records.get(&keys::history(&name)).and_then(|bytes| decode::<History>(bytes).ok())
            {
                if !history.kept.is_empty() {
                    self.monitor.warn(format!("the earlier generations that {name} kept are not copied"));
                }
                self.records.put(
                    Family::Catalog,
                    &keys::history(&name),
                    &encode(&History { kept: Vec::new(), ..history })?,
                )?;
            }
            self.report.models.push(name);
        }
        self.records.put(Family::Catalog, keys::NEXT_RUN, &encode(&next_run)?)
    }

    fn whole_generation(&self, record: &[u8]) -> Result<Option<Generation>> {
        let Some(generation) = unless_damaged(decode::<Generation>(record))? else { return Ok(None) };
        for &run in generation.runs() {
            let (db, run) = self.remains.locate(run)?;
            if unless_damaged(db.verify_run(&run, self.monitor))?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(generation))
    }

    fn copy_run(&self, run: Run) -> Result<Run> {
        let (db, source) = self.remains.locate(run)?;
        Ok(RunWriter::with_id(self.writer.db(), run.family, run.id).copy(db, &source, self.monitor)?.unwrap_or(run))
    }

    /// Copies the removed blocks that a model has yet to subtract, and returns whether they were all there.
    fn copy_pending_removals(&mut self, training: Training) -> Result<bool> {
        let Training { view, cursor, unlearns, .. } = training;
        let pending = cursor.removed..self.writer.db().corpus()?.view(view).head.removed;
        if !unlearns || pending.is_empty() {
            return Ok(true);
        }
        // Their numbers have gaps anyway, so only the listed view can tell that none is missing.
        let Some(db) = self.remains.listed() else { return Ok(false) };
        let read =
            db.removed_parts(view, pending.clone()).and_then(|mut parts| parts.try_for_each(|part| part.map(drop)));
        if unless_damaged(read)?.is_none() {
            return Ok(false);
        }
        self.copy_blocks(db, BlockList::Removed, view, pending).map(|()| true)
    }
}
