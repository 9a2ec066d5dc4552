//! What `compact`, `verify` and `snapshot` need to know about each kind of model.

use super::record::{ModelKind, Record};
use crate::models::embed::VectorModel;
use crate::models::lexicon::{Lexicon, POSTINGS};
use crate::models::{ngram, pmi};
use crate::storage::{Db, Generation, Writer, decode};
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// A language model's kind, vocabulary and own record; `None` for a classifier.
fn language_parts(db: &Db, generation: &Generation) -> Result<Option<(ModelKind, Lexicon, Vec<u8>)>> {
    let Record::Language(record) = Record::of(generation)? else { return Ok(None) };
    let lexicon = Lexicon { db: db.clone(), tables: generation.tables.clone(), state: record.lexicon };
    Ok(Some((record.settings.kind, lexicon, record.state)))
}

/// Folds each of a model's tables into one run, and publishes that if it changed anything.
pub(super) fn fold_model(writer: &Writer, name: &str, generation: Generation) -> Result<()> {
    let Some((kind, mut lexicon, _)) = language_parts(writer.db(), &generation)? else { return Ok(()) };
    lexicon.fold()?;
    match kind {
        ModelKind::Ngram => ngram::fold(&mut lexicon)?,
        ModelKind::Pmi => pmi::fold(&mut lexicon)?,
        _ => {}
    }
    if lexicon.tables != generation.tables {
        writer.publish(name, Generation { tables: lexicon.tables, ..generation })?;
    }
    Ok(())
}

/// Checks that a model's tables agree with each other and with its record.
pub(super) fn verify_model(db: &Db, generation: &Generation, monitor: &Monitor) -> Result<()> {
    let Some((kind, lexicon, state)) = language_parts(db, generation)? else { return Ok(()) };
    lexicon.verify()?;
    match kind {
        ModelKind::Ngram => ngram::verify(&lexicon, &decode(&state)?, monitor),
        ModelKind::Pmi => pmi::verify(&lexicon, &decode(&state)?),
        _ => VectorModel::open(db, decode(&state)?, &lexicon.tables, 0)?.verify(lexicon.state.id_bound),
    }
}

/// A model without what only training needs.
pub(super) fn ship_model(mut generation: Generation) -> Generation {
    generation.tables.remove(POSTINGS.name);
    Generation { training: None, ..generation }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::{Caching, Family, Table};
    use crate::{Error, Store, TrainOptions};

    #[test]
    fn verify_notices_any_one_wrong_number() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path().join("store")).unwrap();
        store.ingest_sequences(None, ["a b a b", "b a", "a b a"].map(Ok), &Default::default()).unwrap();
        let ngram_tables = [("unigrams", 1, 6), ("successors", 2, 6), ("ngrams", 2, 6)];
        let pmi_tables = [("marginals", 1, 3), ("followers", 2, 1), ("leaders", 2, 1)];
        for (kind, tables) in [(ModelKind::Ngram, ngram_tables), (ModelKind::Pmi, pmi_tables)] {
            store.train(kind.name(), &TrainOptions { kind: Some(kind), ..Default::default() }).unwrap();
            let writer = store.writer().unwrap();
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
}
