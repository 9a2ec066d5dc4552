//! Changing which generations a model has, and deleting the runs that none lists.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use rocksdb::WriteBatch;

use super::catalog::Generation;
use super::documents::date_of;
use super::history::{History, Kept};
use super::keys::{self, Family};
use super::record::encode;
use super::writer::Writer;
use crate::support::error::Result;

impl Writer {
    /// Makes `generation` the model's next one, durably, and returns it with its number. Runs that no published
    /// generation lists are deleted, so publish every run that is to be kept.
    pub fn publish(&self, model: &str, generation: Generation) -> Result<Generation> {
        self.publish_next(model, generation, true)
    }

    /// As [`publish`](Self::publish), for a generation that gives the same answers as the last, which is not kept.
    pub fn republish(&self, model: &str, generation: Generation) -> Result<Generation> {
        self.publish_next(model, generation, false)
    }

    fn publish_next(&self, model: &str, mut generation: Generation, keeps_last: bool) -> Result<Generation> {
        let (last, history) = (self.db.generation(model)?, self.db.history(model)?);
        generation.number = last.as_ref().map_or(0, |last| last.number).max(history.highest) + 1;
        generation.parent =
            last.as_ref().map_or(0, |last| if keeps_last && !last.is_checkpoint { last.number } else { last.parent });
        self.make_current(model, &generation, last.filter(|_| keeps_last), history).map(|()| generation)
    }

    /// Makes a kept generation the current one again, under its own number. The one that it replaces is kept in turn.
    pub fn roll_back(&self, model: &str, generation: &Generation) -> Result<()> {
        self.make_current(model, generation, self.db.generation(model)?, self.db.history(model)?)
    }

    fn make_current(
        &self,
        model: &str,
        new: &Generation,
        last: Option<Generation>,
        mut history: History,
    ) -> Result<()> {
        let (catalog, mut batch) = (self.db.family(Family::Catalog)?, WriteBatch::default());
        batch.put_cf(catalog, keys::model(model), encode(new)?);
        batch.put_cf(catalog, keys::NEXT_RUN, encode(&self.db.0.counters.next_run.load(Ordering::Relaxed))?);
        if history != History::default() {
            for kept in history.kept.extract_if(.., |kept| kept.number == new.number) {
                batch.delete_cf(catalog, keys::kept(model, kept.number));
            }
            history.highest = last.iter().fold(history.highest.max(new.number), |high, last| high.max(last.number));
            if let Some(last) = last.filter(|last| !last.is_checkpoint) {
                batch.put_cf(catalog, keys::kept(model, last.number), encode(&last)?);
                history.kept.push(Kept { number: last.number, replaced: date_of(SystemTime::now()) });
            }
            self.put_history(&mut batch, model, history)?;
        }
        self.change_models(batch)
    }

    /// Sets how many earlier generations a model keeps, and deletes those beyond that.
    pub fn keep_generations(&self, model: &str, limit: u64) -> Result<()> {
        let (history, mut batch) = (self.db.history(model)?, WriteBatch::default());
        if history.limit == limit {
            return Ok(());
        }
        self.put_history(&mut batch, model, History { limit, ..history })?;
        self.change_models(batch)
    }

    fn put_history(&self, batch: &mut WriteBatch, model: &str, mut history: History) -> Result<()> {
        let (catalog, excess) =
            (self.db.family(Family::Catalog)?, history.kept.len().saturating_sub(history.limit as usize));
        history.kept.drain(..excess).for_each(|kept| batch.delete_cf(catalog, keys::kept(model, kept.number)));
        batch.put_cf(catalog, keys::history(model), encode(&history)?);
        Ok(())
    }

    pub fn drop_model(&self, model: &str) -> Result<()> {
        let (catalog, mut batch) = (self.db.family(Family::Catalog)?, WriteBatch::default());
        let kept = self.db.history(model)?.kept.into_iter().map(|kept| keys::kept(model, kept.number));
        kept.chain([keys::model(model), keys::history(model)]).for_each(|key| batch.delete_cf(catalog, key));
        self.change_models(batch)
    }

    pub(super) fn change_models(&self, batch: WriteBatch) -> Result<()> {
        self.write(batch)?;
        self.forget_passed_removals()?;
        self.commit()?;
        self.delete_unlisted_runs()
    }

    /// Deletes the files of runs that were replaced, or never published.
    pub fn delete_unlisted_runs(&self) -> Result<()> {
        let (published, drafts) = (self.db.live_generations()?, self.db.drafts()?);
        let listed: HashSet<u64> =
            published.iter().chain(&drafts).flat_map(Generation::runs).map(|run| run.id).collect();
        let files = self.db.rocks()?.live_files()?;
        for family in Family::RUNS {
            let of_family = files.iter().filter(|file| file.column_family_name == family.name());
            let stored: BTreeSet<u64> = of_family.filter_map(|file| keys::run_of(file.start_key.as_ref()?)).collect();
            // Each deletion syncs the MANIFEST, so neighbouring runs are deleted together. RocksDB leaves out files on
            // level 0, but no run is there: runs never overlap, so each is ingested into the last level.
            let stored = Vec::from_iter(stored);
            for unlisted in stored.split(|run| listed.contains(run)) {
                if let (Some(&first), Some(&last)) = (unlisted.first(), unlisted.last()) {
                    let (from, to) = (keys::run_record(first, &[]), keys::run_end(last));
                    self.db.rocks()?.delete_file_in_range_cf(self.db.family(family)?, from, to)?;
                }
            }
        }
        Ok(())
    }
}
