//! Making models smaller on their way into a snapshot.

use std::collections::BTreeMap;

use super::upkeep::load_trained;
use crate::models::family::{Rewrite, ScratchStore, Thresholds};
use crate::models::lexicon::POSTINGS;
use crate::storage::{Db, Generation, Run};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// A model without what only updates need.
pub(crate) fn ship_model(mut generation: Generation) -> Generation {
    generation.tables.remove(POSTINGS.name);
    Generation { training: None, ..generation }
}

/// Warns of the models on whose account a snapshot with the corpus holds something of removed documents.
pub(crate) fn warn_of_removed(db: &Db, models: &BTreeMap<String, Generation>, monitor: &Monitor) -> Result<()> {
    let corpus = db.corpus()?;
    for (name, generation) in models {
        let Some(training) = generation.training.filter(|training| training.unlearns) else { continue };
        let Some((family, model)) = load_trained(db, name, generation)? else { continue };
        if training.cursor.removed < corpus.view(training.view).head.removed || family.holds_removed(&model.state)? {
            monitor.warn(format!(
                "the snapshot holds units and metadata of removed documents for {name}; train it and run `compact` first \
                 to leave them out"
            ));
        }
    }
    Ok(())
}

/// Replaces each of these generations of `db` that can be pruned by a pruned copy, whose new runs are in `scratch`.
pub(crate) fn prune_models(
    db: &Db,
    models: &mut BTreeMap<String, Generation>,
    thresholds: Thresholds,
    scratch: &ScratchStore,
    monitor: &Monitor,
) -> Result<()> {
    let mut has_pruned = false;
    for (name, generation) in models {
        let Some((family, mut model)) = load_trained(db, name, generation)? else { continue };
        let is_pruned = scratch.budget().parallel(|| family.prune(&mut model, thresholds, scratch, monitor))?;
        if is_pruned || generation.training.is_none() {
            let vocabulary = model.lexicon.without_rare_units(scratch.db())?;
            model.lexicon.tables.extend(vocabulary);
            *generation = ship_model(Generation { number: generation.number, ..model.generation(None)? });
        }
        has_pruned |= is_pruned;
    }
    if !has_pruned {
        return Err(Error::Unsupported(
            "--prune is for n-gram models and pooled PMI, and there is none to snapshot".into(),
        ));
    }
    Ok(())
}

/// Makes these generations of `db` describe their vectors or probabilities as one byte a number, and returns how their
/// runs must be rewritten to match, by id. `db_of` says where a run is.
pub(crate) fn quantise_models<'a>(
    db: &Db,
    models: &mut BTreeMap<String, Generation>,
    db_of: impl Fn(&Run) -> &'a Db,
    monitor: &Monitor,
) -> Result<BTreeMap<u64, Rewrite>> {
    let mut rewrites = BTreeMap::new();
    for (name, generation) in models {
        let Some((family, mut model)) = load_trained(db, name, generation)? else { continue };
        rewrites.extend(family.quantise(&mut model)?);
        for run in model.lexicon.tables.values_mut().flatten() {
            if let Some(rewrite) = rewrites.get(&run.id) {
                run.bytes = rewritten_bytes(db_of(run), run, rewrite, monitor)?;
            }
        }
        *generation = Generation { number: generation.number, ..model.generation(generation.training)? };
    }
    Ok(rewrites)
}

/// The size of a run once it is rewritten. The catalog states it, and is written before the run.
fn rewritten_bytes(db: &Db, run: &Run, rewrite: &Rewrite, monitor: &Monitor) -> Result<u64> {
    let (mut before, mut after) = (0, 0);
    db.for_each_in_run(run, |_, value| {
        (before, after) = (before + value.len(), after + rewrite(value).len());
        monitor.check()
    })?;
    Ok((u128::from(run.bytes) * after as u128 / before.max(1) as u128) as u64)
}
