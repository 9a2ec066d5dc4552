//! The PMI family: how its models are trained, opened, checked and exported.

use super::update::update;
use super::verify::verify;
use super::weigh::PmiModel;
use super::{FOLLOWERS, LEADERS, MARGINALS, PmiState};
use crate::models::family::{Export, ModelFamily, Setting, StoredModel, Thresholds, TrainingSession, WINDOW};
use crate::models::interchange::ModelFormat;
use crate::models::lexicon::Lexicon;
use crate::models::scoring::Scorer;
use crate::support::budget::Budget;
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::shares;

const DEFAULT_WINDOW: usize = 20;

pub(crate) struct PmiFamily;

impl ModelFamily for PmiFamily {
    fn settings(&self) -> Vec<Setting> {
        vec![Setting::with_default(WINDOW, DEFAULT_WINDOW)]
    }

    fn unlearns(&self) -> bool {
        true
    }

    #[cfg(store)]
    fn train(&self, session: &mut TrainingSession) -> Result<()> {
        let window = session.model.settings.integer(WINDOW).unwrap_or(DEFAULT_WINDOW);
        session.update_counts(PmiState::empty(window), update)
    }

    fn open(&self, model: &StoredModel, budget: Budget) -> Result<Box<dyn Scorer>> {
        let bytes_per_thread = shares::MODEL_CACHE.of(budget) / budget.threads();
        Ok(Box::new(PmiModel::new(model.lexicon.clone(), model.decode_state()?, bytes_per_thread)))
    }

    fn verify(&self, model: &StoredModel, _: &Monitor) -> Result<()> {
        verify(&model.lexicon, &model.decode_state()?)
    }

    #[cfg(store)]
    fn fold(&self, lexicon: &mut Lexicon) -> Result<()> {
        [FOLLOWERS, LEADERS, MARGINALS].iter().try_for_each(|table| table.fold(&lexicon.db, &mut lexicon.tables))
    }

    #[cfg(store)]
    fn export(&self, model: &StoredModel, export: Export) -> Result<()> {
        if export.format != ModelFormat::Counts {
            return Err(export.unsupported(model));
        }
        let (pairs, thresholds) = (PmiModel::new(model.lexicon.clone(), model.decode_state()?, 0), export.thresholds);
        export.into_ngram_writer(&model.lexicon).write_counts(|write| {
            pairs.for_each_count(
                |pair, count| {
                    if Thresholds::keep(thresholds, pair, count) { write(pair, count) } else { Ok(()) }
                },
            )
        })
    }
}
