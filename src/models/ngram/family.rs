//! The n-gram family: how its models are trained, opened, checked, pruned, exported and imported.

use super::arpa_reader::read_arpa;
use super::prune::prune;
use super::prune_imported::prune_imported;
use super::quantise::{Levels, quantise};
use super::update::update;
use super::verify::verify;
use super::{NGRAMS, NgramModel, NgramState, SUCCESSORS, UNIGRAMS, Weights};
use crate::corpus::Source;
use crate::models::family::{
    Description, Export, Import, Imported, ModelFamily, ModelSettings, ORDER, RunRewrite, ScratchStore, Setting,
    StoredModel, Thresholds, TrainingSession,
};
use crate::models::interchange::ModelFormat;
use crate::models::lexicon::Lexicon;
use crate::models::scoring::Scorer;
use crate::storage::{Tables, decode, encode};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::shares;

const DEFAULT_ORDER: usize = 3;

pub(crate) struct NgramFamily;

impl ModelFamily for NgramFamily {
    fn settings(&self) -> Vec<Setting> {
        vec![Setting::with_default(ORDER, DEFAULT_ORDER)]
    }

    fn unlearns(&self) -> bool {
        true
    }

    #[cfg(store)]
    fn train(&self, session: &mut TrainingSession) -> Result<()> {
        let order = session.model.settings.integer(ORDER).unwrap_or(DEFAULT_ORDER);
        session.update_counts(NgramState::empty(order), update)
    }

    fn open(&self, model: &StoredModel, budget: Budget) -> Result<Box<dyn Scorer>> {
        Ok(Box::new(NgramModel::new(model.lexicon.clone(), &model.decode_state()?, shares::MODEL_CACHE.of(budget))?))
    }

    fn verify(&self, model: &StoredModel, monitor: &Monitor) -> Result<()> {
        verify(&model.lexicon, &model.decode_state()?, monitor)
    }

    fn describe(&self, state: &[u8]) -> Result<Description> {
        Ok(Description { ngrams: decode::<NgramState>(state)?.ngrams })
    }

    #[cfg(store)]
    fn fold(&self, lexicon: &mut Lexicon) -> Result<()> {
        [UNIGRAMS, SUCCESSORS, NGRAMS].iter().try_for_each(|table| table.fold(&lexicon.db, &mut lexicon.tables))
    }

    #[cfg(store)]
    fn export(&self, model: &StoredModel, export: Export) -> Result<()> {
        match export.format {
            ModelFormat::Arpa => export_arpa(model, export),
            ModelFormat::Counts => export_counts(model, export),
            _ => Err(export.unsupported(model)),
        }
    }

    #[cfg(store)]
    fn import(&self, Import { source, input, db, space, monitor, .. }: Import) -> Result<Imported> {
        let (lexicon, state) = read_arpa(input, &source.label(), text_length(source), db, &space, monitor)?;
        let settings = ModelSettings::from_iter([(ORDER, state.ngrams.len().into())]);
        Ok(Imported { settings, lexicon, state: encode(&state)? })
    }

    #[cfg(store)]
    fn prune(
        &self,
        model: &mut StoredModel,
        thresholds: Thresholds,
        scratch: &ScratchStore,
        monitor: &Monitor,
    ) -> Result<bool> {
        let (state, tables) = pruned(model, thresholds, scratch, monitor)?;
        model.lexicon.tables.extend(tables);
        model.state = encode(&state)?;
        Ok(true)
    }

    #[cfg(store)]
    fn quantise(&self, model: &mut StoredModel) -> Result<Vec<RunRewrite>> {
        let mut state: NgramState = model.decode_state()?;
        // Counts take less than a byte as they are.
        if state.has_counts() {
            return Ok(Vec::new());
        }
        let rewrites = quantise(&mut state, &model.lexicon.tables);
        model.state = encode(&state)?;
        Ok(rewrites)
    }
}

fn export_arpa(model: &StoredModel, export: Export) -> Result<()> {
    let monitor = export.monitor;
    // Declared before the model that reads it, so that it is deleted last.
    let scratch;
    let ngrams = match export.thresholds {
        None => NgramModel::new(model.lexicon.clone(), &model.decode_state()?, 0)?,
        Some(thresholds) => {
            scratch = ScratchStore::new(0, export.budget)?;
            let (state, tables) = pruned(model, thresholds, &scratch, monitor)?;
            let lexicon = Lexicon { db: scratch.db().clone(), tables, state: model.lexicon.state.clone() };
            NgramModel::new(lexicon, &state, 0)?
        }
    };
    let levels = export.quantises.then(|| Levels::new(&ngrams.state));
    let round = |order, [probability, backoff]: [f64; 2]| {
        let rounded = levels.as_ref().map(|levels| levels.round(order, Weights { probability, backoff }));
        rounded.map_or([probability, backoff], |weights| [weights.probability, weights.backoff])
    };
    let mut writer = export.into_ngram_writer(&model.lexicon);
    writer.write_arpa(&ngrams, &ngrams.state.ngrams, round, |order, visit| ngrams.for_each_ngram(order, monitor, visit))
}

fn export_counts(model: &StoredModel, export: Export) -> Result<()> {
    let (space, monitor, thresholds) = (export.space.clone(), export.monitor, export.thresholds);
    let ngrams = NgramModel::new(model.lexicon.clone(), &state_with_all_counts(model)?, 0)?;
    export.into_ngram_writer(&model.lexicon).write_counts(|write| {
        ngrams.for_each_count(&space, monitor, |ngram: &[u32], count| {
            if Thresholds::keep(thresholds, ngram, count) { write(ngram, count) } else { Ok(()) }
        })
    })
}

/// The state and the n-gram tables of a pruned copy, which is written into `scratch`.
fn pruned(
    model: &StoredModel,
    thresholds: Thresholds,
    scratch: &ScratchStore,
    monitor: &Monitor,
) -> Result<(NgramState, Tables)> {
    let state: NgramState = model.decode_state()?;
    if !state.has_counts() {
        let whole = NgramModel::new(model.lexicon.clone(), &state, 0)?;
        return prune_imported(&whole, thresholds, scratch.db(), &scratch.space(), monitor);
    }
    let mut state = state_with_all_counts(model)?;
    let tables = prune(&model.lexicon, &mut state, thresholds, scratch.db(), &scratch.space(), monitor)?;
    Ok((state, tables))
}

/// The model's state, or an error if its raw counts cannot be recovered.
fn state_with_all_counts(model: &StoredModel) -> Result<NgramState> {
    let state: NgramState = model.decode_state()?;
    let lack = match (state.has_counts(), state.is_pruned()) {
        (true, false) => return Ok(state),
        (true, true) => "is pruned, and lacks the counts that this needs; use the model that it was made from",
        (false, _) => "was imported, and has none of the counts that this needs; train a model instead",
    };
    Err(Error::Unsupported(format!("{} {lack}", model.name)))
}

/// How many bytes a source will give, if that can be known.
fn text_length(source: &Source) -> Option<u64> {
    let metadata = source.path.as_ref()?.metadata().ok()?;
    (metadata.is_file() && !source.is_packed()).then_some(metadata.len())
}
