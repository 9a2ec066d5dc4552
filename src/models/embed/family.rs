//! The vector family: how its models are trained, opened, checked, quantised, exported and imported.

#[cfg(store)]
use super::files;
use super::matrix::quantise_block;
use super::stored::{VectorModel, VectorState};
use super::training_run::TrainingRun;
use super::{Architecture, Hyperparameters};
use crate::models::family::{
    DIM, EPOCHS, Export, Import, Imported, ModelFamily, ModelSettings, RunRewrite, SEED, Setting, StoredModel,
    TrainingSession, WINDOW,
};
use crate::models::lexicon::{Encoded, Job};
use crate::models::scoring::Scorer;
use crate::storage::{Position, decode, encode};
use crate::support::budget::Budget;
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::shares;

pub(crate) const SKIPGRAM: VectorFamily = VectorFamily { architecture: Architecture::SkipGram, dim: 300, window: 10 };
pub(crate) const CBOW: VectorFamily = VectorFamily { architecture: Architecture::Cbow, dim: 300, window: 5 };
pub(crate) const LBL: VectorFamily = VectorFamily { architecture: Architecture::Lbl, dim: 150, window: 5 };
/// A file of vectors does not say how they were trained, so `predict` and `score` treat them as CBOW's.
pub(crate) const IMPORTED: VectorFamily = CBOW;

/// An architecture, with its default width and window.
pub(crate) struct VectorFamily {
    architecture: Architecture,
    dim: usize,
    window: usize,
}

impl VectorFamily {
    fn hyperparameters(&self, settings: &ModelSettings) -> Hyperparameters {
        Hyperparameters {
            architecture: self.architecture,
            dim: settings.integer(DIM).unwrap_or(self.dim),
            window: settings.integer(WINDOW).unwrap_or(self.window),
            epochs: settings.integer(EPOCHS),
            seed: settings.integer(SEED).unwrap_or(1),
        }
    }
}

fn open(model: &StoredModel, cache_bytes: usize) -> Result<VectorModel> {
    VectorModel::open(&model.lexicon.db, model.decode_state()?, &model.lexicon.tables, cache_bytes)
}

impl ModelFamily for VectorFamily {
    fn settings(&self) -> Vec<Setting> {
        vec![
            Setting::with_default(DIM, self.dim),
            Setting::with_default(WINDOW, self.window),
            Setting::optional(EPOCHS),
            Setting::with_default(SEED, 1),
        ]
    }

    fn unlearns(&self) -> bool {
        false
    }

    fn min_word_count(&self) -> u64 {
        5
    }

    /// Finishes the training that was interrupted, if any, and then trains on what has been added since.
    #[cfg(store)]
    fn train(&self, session: &mut TrainingSession) -> Result<()> {
        let head = session.job.span.end;
        if session.model.is_empty() {
            // What was removed before this point is never learned, and so is no reason for `--fresh`.
            session.cursor.removed = head.removed;
        }
        while session.cursor.added < head.added {
            let model = &mut session.model;
            let state = if model.is_empty() {
                VectorState::new(self.hyperparameters(&model.settings))
            } else {
                model.decode_state()?
            };
            let until = state.progress.map_or(head.added, |progress| progress.until);
            let job = Job { span: session.cursor..Position { added: until, ..session.cursor }, ..session.job.clone() };
            if state.progress.is_none() {
                model.lexicon.grow(&job)?;
                if model.lexicon.state.sequences == 0 {
                    return session.publish_empty();
                }
            }
            let text = Encoded::read(&job, &model.lexicon)?;
            let run = TrainingRun::open(&model.lexicon, state, session.budget)?;
            run.run(&text, until, job.monitor, &mut |state, tables| {
                session.model.lexicon.tables.extend(tables);
                session.model.state = encode(state)?;
                if state.progress.is_some() {
                    return session.checkpoint();
                }
                session.cursor.added = until;
                session.publish()
            })?;
        }
        Ok(())
    }

    fn unfinished_until(&self, state: &[u8]) -> Result<Option<u64>> {
        Ok(decode::<VectorState>(state)?.progress.map(|progress| progress.until))
    }

    fn open(&self, model: &StoredModel, budget: Budget) -> Result<Box<dyn Scorer>> {
        Ok(Box::new(open(model, shares::MODEL_CACHE.of(budget))?))
    }

    fn verify(&self, model: &StoredModel, _: &Monitor) -> Result<()> {
        open(model, 0)?.verify(model.lexicon.state.id_bound)
    }

    #[cfg(store)]
    fn export(&self, model: &StoredModel, export: Export) -> Result<()> {
        let Some(format) = export.format.of_vectors() else { return Err(export.unsupported(model)) };
        files::export(model, &open(model, 0)?, format, export)
    }

    #[cfg(store)]
    fn import(&self, import: Import) -> Result<Imported> {
        files::import(import, |dim| {
            let settings = ModelSettings::from_iter([(DIM, dim.into()), (WINDOW, self.window.into())]);
            (self.hyperparameters(&settings), settings)
        })
    }

    #[cfg(store)]
    fn quantise(&self, model: &mut StoredModel) -> Result<Vec<RunRewrite>> {
        let mut state: VectorState = model.decode_state()?;
        let (runs, dim) = (state.quantise(&model.lexicon.tables), state.settings.dim);
        model.state = encode(&state)?;
        let rewrite = |run| -> RunRewrite { (run, Box::new(move |block| quantise_block(block, dim))) };
        Ok(runs.into_iter().map(rewrite).collect())
    }
}
