//! Creating a model, and bringing it up to date with the corpus.

use super::upkeep::load_trained;
use super::{Definition, ModelInfo, TrainOptions};
use crate::models::family::{
    LanguageRecord, ModelFamily, ModelKind, Record, StoredModel, TrainingSession, check_name, check_new_name,
    nothing_to_train_on, require_model,
};
use crate::models::lexicon::Job;
use crate::models::{StoreAccess, registry};
use crate::storage::{Corpus, Db, Generation, Position, Tables, Writer};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::metadata::Selection;
use crate::support::monitor::Monitor;
use crate::support::named::alternatives;
use crate::support::shares;
use crate::support::sort::ScratchSpace;
use crate::support::unit::View;

/// See [`Store::train`](crate::Store::train).
pub(crate) fn train(store: &dyn StoreAccess, name: &str, options: &TrainOptions) -> Result<ModelInfo> {
    check_name(name)?;
    options.check()?;
    let writer = store.writer()?;
    check_new_name(writer.db(), name)?;
    let start = Start::choose(writer.db(), name, &TrainOptions { keep_generations: None, ..options.clone() })?;
    let keep = || options.keep_generations.map_or(Ok(()), |limit| writer.keep_generations(name, limit as u64));
    // Before, so that the generation that this training replaces is kept too; and after, for a new model.
    writer.db().generation(name)?.map_or(Ok(()), |_| keep())?;
    let info = run(&writer, start, store.writing_budget(), store.monitor())?;
    keep()?;
    let info = info.with_history(writer.db())?;
    if writer.db().draft(name)?.is_some() {
        store.monitor().warn(format!("a --fresh training of {name} was interrupted; repeat that command to finish it"));
    }
    writer.close()?;
    Ok(info)
}

/// Brings a stored model up to date, for a caller that holds the writer.
pub(crate) fn update_model(writer: &Writer, name: &str, budget: Budget, monitor: &Monitor) -> Result<ModelInfo> {
    require_model(writer.db(), name)?;
    run(writer, Start::choose(writer.db(), name, &TrainOptions::default())?, budget, monitor)?.with_history(writer.db())
}

/// Trains a model anew if it still holds removed sequences. Returns whether it did.
pub(crate) fn purge_model(writer: &Writer, name: &str, budget: Budget, monitor: &Monitor) -> Result<bool> {
    let generation = require_model(writer.db(), name)?;
    let (Some(training), Some((family, model))) = (generation.training, load_trained(writer.db(), name, &generation)?)
    else {
        return Ok(false);
    };
    let is_behind = training.cursor.removed != writer.db().corpus()?.view(training.view).head.removed;
    if !family.is_verbatim() || !(is_behind || family.holds_removed(&model.state)?) {
        return Ok(false);
    }
    let anew = TrainOptions { fresh: true, ..TrainOptions::default() };
    run(writer, Start::choose(writer.db(), name, &anew)?, budget, monitor).map(|_| true)
}

/// Where training starts: at an empty model, the published one, or the checkpoint of an interrupted run.
struct Start {
    family: &'static dyn ModelFamily,
    model: StoredModel,
    cursor: Position,
    /// See [`TrainingSession`] for these two.
    is_replacement: bool,
    may_become_empty: bool,
}

impl Start {
    fn choose(db: &Db, name: &str, options: &TrainOptions) -> Result<Self> {
        let Some(generation) = db.generation(name)? else {
            let needs_view = || Error::Usage(format!("a new model needs --view: {}", alternatives(View::KNOWN)));
            let view = options.view.or(db.corpus()?.only_view()).ok_or_else(needs_view)?;
            return Self::empty(db, name, options.define(view, options.kind.unwrap_or(ModelKind::Ngram))?);
        };
        let record = Record::of(&generation)?.into_language(name)?;
        let stored = Definition::of(&record);
        if !options.fresh {
            let start = Self::resume(db, name, &generation, record)?;
            return match options.difference(&stored)? {
                None => Ok(start),
                Some(difference) => Err(Error::Exists(format!(
                    "{name} was trained with {difference}; add --fresh to train it anew, or use another name"
                ))),
            };
        }
        let view = stored.projection.view();
        let wanted = if options.redefines(view) || generation.training.is_none() {
            let own_kind = if ModelKind::trainable().contains(&stored.kind) { stored.kind } else { ModelKind::Ngram };
            options.define(options.view.unwrap_or(view), options.kind.unwrap_or(own_kind))?
        } else {
            stored.clone()
        };
        // An interrupted run towards the same model has done part of what `--fresh` asks for.
        for (checkpoint, is_draft) in [(Some(generation.clone()), false), (db.draft(name)?, true)] {
            let Some(checkpoint) = checkpoint else { continue };
            let record = Record::of(&checkpoint)?.into_language(name)?;
            if Definition::of(&record) == wanted && is_resumable(&checkpoint, &record, &db.corpus()?)? {
                return Ok(Self { is_replacement: is_draft, ..Self::resume(db, name, &checkpoint, record)? });
            }
        }
        let may_become_empty = generation.training.is_some()
            && wanted.projection.view() == view
            && wanted.settings.holdout() == stored.settings.holdout()
            && wanted.settings.conditions() == stored.settings.conditions();
        Ok(Self { is_replacement: true, may_become_empty, ..Self::empty(db, name, wanted)? })
    }

    fn empty(db: &Db, name: &str, definition: Definition) -> Result<Self> {
        let style = db.corpus()?.styled(definition.projection.view()).style;
        let (family, model) = registry::load(db, name, &Tables::new(), definition.into_empty_record(style)?)?;
        Ok(Self { family, model, cursor: Position::default(), is_replacement: false, may_become_empty: false })
    }

    fn resume(db: &Db, name: &str, generation: &Generation, record: LanguageRecord) -> Result<Self> {
        let Some(training) = generation.training else {
            return Err(Error::Unsupported(format!(
                "{name} has no corpus to follow: it was imported, pruned, shipped in a models-only snapshot or salvaged \
                 without some of its sequences. It answers queries but takes no updates. Train under another name, or \
                 replace it with --fresh"
            )));
        };
        let (family, model) = registry::load(db, name, &generation.tables, record)?;
        Ok(Self { family, model, cursor: training.cursor, is_replacement: false, may_become_empty: true })
    }
}

/// Whether this is a checkpoint of a model's first training, and the corpus has not changed since that began.
pub(super) fn is_resumable(generation: &Generation, record: &LanguageRecord, corpus: &Corpus) -> Result<bool> {
    let Some(training) = generation.training.filter(|_| !record.state.is_empty()) else { return Ok(false) };
    let until = registry::family(record.kind)?.unfinished_until(&record.state)?;
    let goal = until.map(|added| Position { added, ..training.cursor });
    Ok(training.cursor.added == 0 && goal == Some(corpus.view(training.view).head))
}

fn run(writer: &Writer, start: Start, budget: Budget, monitor: &Monitor) -> Result<ModelInfo> {
    let Start { family, mut model, mut cursor, is_replacement, may_become_empty } = start;
    let (db, name, view) = (writer.db(), model.name.clone(), model.view());
    let (corpus, unlearns) = (db.corpus()?, family.unlearns());
    let journal = corpus.view(view);
    if journal.sequences == 0 && !may_become_empty {
        return Err(nothing_to_train_on(view, ""));
    }
    if cursor != journal.head {
        // In these cases counting what remains is cheaper than subtracting what has gone.
        let is_mostly_gone = journal.sequences == 0 || model.lexicon.state.is_sparse();
        if model.is_empty() || (unlearns && is_mostly_gone) {
            model.clear();
            (model.version, cursor) = (family.version(), Position::default());
        }
        let space = ScratchSpace::new(&db.staging(), shares::TRAINING_SORTS.of(budget));
        let (holdout, selection) = (model.settings.split(), Selection::parse(&model.settings.conditions())?);
        corpus.warn_of_missing(selection.fields(), monitor);
        let job = Job { db, view, span: cursor..journal.head, holdout, selection, space, monitor };
        let mut session =
            TrainingSession { writer, model, cursor, job, budget, unlearns, is_replacement, may_become_empty };
        budget.parallel(|| family.train(&mut session))?;
    }
    ModelInfo::new(&name, &require_model(db, &name)?, &corpus)
}
