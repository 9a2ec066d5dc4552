//! What `compact`, `verify` and `drop` do to a model.

#[cfg(store)]
use super::train::is_resumable;
use crate::models::family::{ModelFamily, Record, StoredModel, require_model};
use crate::models::registry;
use crate::storage::{Db, Generation, Writer};
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// A language model with its family; `None` for a classifier, and for an empty model, which has no tables.
pub(super) fn load_trained(
    db: &Db,
    name: &str,
    generation: &Generation,
) -> Result<Option<(&'static dyn ModelFamily, StoredModel)>> {
    match Record::of(generation)? {
        Record::Language(record) if !record.state.is_empty() => {
            registry::load(db, name, &generation.tables, *record).map(Some)
        }
        _ => Ok(None),
    }
}

/// Merges each of a model's tables into one run, and publishes that if it changed anything. It also drops a draft that
/// can no longer be resumed, which may hold words of removed documents.
#[cfg(store)]
pub(crate) fn fold_model(writer: &Writer, name: &str, generation: Generation) -> Result<()> {
    let db = writer.db();
    if let Some(draft) = db.draft(name)?
        && !is_resumable(&draft, &Record::of(&draft)?.into_language(name)?, &db.corpus()?)?
    {
        writer.drop_draft(name)?;
    }
    let Some((family, StoredModel { mut lexicon, .. })) = load_trained(db, name, &generation)? else { return Ok(()) };
    lexicon.fold()?;
    family.fold(&mut lexicon)?;
    if lexicon.tables != generation.tables {
        writer.republish(name, Generation { tables: lexicon.tables, ..generation })?;
    }
    Ok(())
}

/// Checks that a model's tables agree with each other and with its record.
pub(crate) fn verify_model(db: &Db, generation: &Generation, monitor: &Monitor) -> Result<()> {
    let Some((family, model)) = load_trained(db, "a model", generation)? else { return Ok(()) };
    model.lexicon.verify()?;
    family.verify(&model, monitor)
}

/// Deletes a model, and warns of the classifiers that take features from it.
#[cfg(store)]
pub(crate) fn drop_model(writer: &Writer, name: &str, monitor: &Monitor) -> Result<()> {
    require_model(writer.db(), name)?;
    writer.drop_draft(name)?;
    writer.drop_model(name)?;
    for (user, generation) in writer.db().generations()? {
        if matches!(Record::of(&generation), Ok(Record::Classifier { uses, .. }) if uses.iter().any(|used| used == name))
        {
            monitor.warn(format!("{user} takes features from {name}, and needs training again"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::StoreAccess;
    use crate::storage::{Caching, Family, Table};
    use crate::{Error, ModelKind, Store, TrainOptions};

    #[test]
    fn verify_notices_any_one_wrong_number() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path().join("store")).unwrap();
        store.ingest_sequences(None, ["a b a b", "b a", "a b a"].map(Ok), &Default::default()).unwrap();
        let ngram_tables = [("unigrams", 1, 6), ("successors", 2, 6), ("ngrams", 2, 6)];
        let pmi_tables = [("marginals", 1, 3), ("followers", 2, 1), ("leaders", 2, 1)];
        for (kind, tables) in [(ModelKind::Ngram, ngram_tables), (ModelKind::Pmi, pmi_tables)] {
            store.train(kind.name(), &TrainOptions { kind: Some(kind), ..Default::default() }).unwrap();
            let writer = StoreAccess::writer(&store).unwrap();
            let (db, monitor) = (writer.db(), Monitor::default());
            let sound = db.generation(kind.name()).unwrap().unwrap();
            verify_model(db, &sound, &monitor).unwrap();
            for (name, shortest, numbers) in tables {
                let table = Table::of_grams(name, Family::Counts, shortest);
                let mut cursor = table.cursor(db, &sound.tables, Caching::Skip);
                cursor.seek(&[]).unwrap();
                assert!(cursor.key().is_some(), "{name}");
                while let Some(key) = cursor.key() {
                    for number in 0..numbers {
                        let (mut damaged, mut value, mut run) = (sound.clone(), cursor.value(), table.writer(db));
                        value[number] += 1;
                        run.push(key, &value).unwrap();
                        damaged.tables.get_mut(name).unwrap().extend(run.finish().unwrap());
                        let outcome = verify_model(db, &damaged, &monitor);
                        assert!(matches!(outcome, Err(Error::Damaged(_))), "{name} {key:?} {number}");
                    }
                    cursor.advance().unwrap();
                }
            }
        }
    }

    #[test]
    fn a_model_from_a_newer_release_is_refused_but_can_be_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path().join("store")).unwrap();
        store.ingest_sequences(None, ["a b"].map(Ok), &Default::default()).unwrap();
        let changes: [fn(&mut StoredModel); 2] =
            [|model| model.version += 1, |model| model.settings = [("skip", 2.into())].into_iter().collect()];
        for change in changes {
            store.train("m", &Default::default()).unwrap();
            let writer = StoreAccess::writer(&store).unwrap();
            let generation = writer.db().generation("m").unwrap().unwrap();
            let (_, mut model) = load_trained(writer.db(), "m", &generation).unwrap().unwrap();
            change(&mut model);
            writer.publish("m", model.generation(generation.training).unwrap()).unwrap();
            drop(model);
            writer.close().unwrap();

            assert!(matches!(store.model("m"), Err(Error::Version(_))));
            assert!(matches!(store.train("m", &Default::default()), Err(Error::Version(_))));
            assert_eq!(store.info().unwrap().models["m"].vocabulary, 2);
            store.drop_model("m").unwrap();
        }
    }
}
