//! The pooled PMI family: how its models are trained, opened, checked and pruned.

use super::update::update;
use super::weigh::PooledModel;
use super::{OCCURRENCES, PAIRS, PooledState};
use crate::models::family::{ModelFamily, ScratchStore, Setting, StoredModel, Thresholds, TrainingSession, WINDOW};
use crate::models::lexicon::Lexicon;
use crate::models::scoring::Scorer;
use crate::storage::{Caching, Grams, Numbers, Table, Tables, encode};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

const DEFAULT_WINDOW: usize = 10;

pub(crate) struct PooledFamily;

impl ModelFamily for PooledFamily {
    fn settings(&self) -> Vec<Setting> {
        vec![Setting::with_default(WINDOW, DEFAULT_WINDOW)]
    }

    fn unlearns(&self) -> bool {
        true
    }

    #[cfg(store)]
    fn train(&self, session: &mut TrainingSession) -> Result<()> {
        let window = session.model.settings.integer(WINDOW).unwrap_or(DEFAULT_WINDOW);
        session.update_counts(PooledState { window, pairs: 0, pruned_to: 0 }, update)
    }

    fn open(&self, model: &StoredModel, _: Budget) -> Result<Box<dyn Scorer>> {
        Ok(Box::new(PooledModel { lexicon: model.lexicon.clone(), state: model.decode_state()? }))
    }

    fn verify(&self, model: &StoredModel, monitor: &Monitor) -> Result<()> {
        let state: PooledState = model.decode_state()?;
        let total = |table: &Table<Grams>| {
            let mut sum = 0u64;
            for_each_entry(&model.lexicon, table, monitor, |_, counts| {
                sum = sum.wrapping_add(counts[0]).wrapping_add(counts[1]);
                Ok(())
            })
            .map(|()| sum)
        };
        let pairs = total(&PAIRS)?;
        let pairs_agree = if state.pruned_to == 0 { pairs == state.pairs } else { pairs <= state.pairs };
        if !pairs_agree || total(&OCCURRENCES)? != model.lexicon.state.tokens {
            return Err(Error::Damaged("a pooled PMI model's counts do not add up to those of its record".into()));
        }
        Ok(())
    }

    #[cfg(store)]
    fn fold(&self, lexicon: &mut Lexicon) -> Result<()> {
        [PAIRS, OCCURRENCES].iter().try_for_each(|table| table.fold(&lexicon.db, &mut lexicon.tables))
    }

    #[cfg(store)]
    fn prune(
        &self,
        model: &mut StoredModel,
        thresholds: Thresholds,
        scratch: &ScratchStore,
        monitor: &Monitor,
    ) -> Result<bool> {
        let mut state: PooledState = model.decode_state()?;
        state.pruned_to = state.pruned_to.max(thresholds.of(2));
        let (mut writer, mut tables) = (PAIRS.writer(scratch.db()), Tables::new());
        for_each_entry(&model.lexicon, &PAIRS, monitor, |key, counts| {
            if counts[0] + counts[1] > state.pruned_to { writer.push(key, counts) } else { Ok(()) }
        })?;
        PAIRS.add(scratch.db(), &mut tables, writer.finish()?)?;
        model.lexicon.tables.remove(PAIRS.name);
        model.lexicon.tables.extend(tables);
        model.state = encode(&state)?;
        Ok(true)
    }
}

fn for_each_entry(
    lexicon: &Lexicon,
    table: &Table<Grams>,
    monitor: &Monitor,
    mut visit: impl FnMut(&[u32], &Numbers) -> Result<()>,
) -> Result<()> {
    let mut cursor = table.cursor(&lexicon.db, &lexicon.tables, Caching::Skip);
    cursor.seek(&[])?;
    for read in 0u64.. {
        let Some(key) = cursor.key() else { break };
        if read % (1 << 18) == 0 {
            monitor.check()?;
        }
        visit(key, &cursor.value())?;
        cursor.advance()?;
    }
    Ok(())
}
