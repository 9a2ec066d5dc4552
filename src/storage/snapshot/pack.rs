//! What goes into a snapshot, and writing all of it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use crate::storage::container::{Manifest, Records, SectionName, Sink, SnapshotWriter};
use crate::storage::history::History;
use crate::storage::journal::unlearning_cursors;
use crate::storage::keys::{self, BlockList, Family};
use crate::storage::{Corpus, Db, Generation, Run, SCHEMA_VERSION, encode};
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// The sections of a snapshot that is yet to be written. It must be given every run that its models list.
pub(crate) struct Contents<'a> {
    pub(super) models: &'a BTreeMap<String, Generation>,
    pub(super) sections: Vec<(SectionName, Box<Records<'a>>)>,
    documents: u64,
}

impl<'a> Contents<'a> {
    /// These models, with the corpus of `corpus` if that is given.
    pub fn new(corpus: Option<&'a Db>, models: &'a BTreeMap<String, Generation>) -> Result<Self> {
        let state = corpus.map(Db::corpus).transpose()?.unwrap_or_default();
        let mut contents = Self { models, sections: Vec::new(), documents: state.documents };
        let catalog = catalog(corpus, &state, models)?;
        let records = move |sink: &mut Sink| catalog.iter().try_for_each(|(key, value)| sink(key, value));
        contents.sections.push((SectionName::Records(Family::Catalog), Box::new(records)));
        if let Some(db) = corpus {
            let documents = Vec::new()..keys::CATALOG_COPY.to_vec();
            contents.add_family(db, Family::Documents, vec![documents], state.revision);
            contents.add_family(db, Family::Sequences, sequence_keys(&state, models), state.revision);
        }
        Ok(contents)
    }

    fn add_family(&mut self, db: &'a Db, family: Family, ranges: Vec<Range<Vec<u8>>>, revision: u64) {
        let records = move |sink: &mut Sink| {
            ranges.iter().try_for_each(|keys| db.for_each_record(family, keys.clone(), &mut *sink))?;
            sink(keys::REVISION, &encode(&revision)?)
        };
        self.sections.push((SectionName::Records(family), Box::new(records)));
    }

    /// Adds a run that is in `db`, with what `rewrite` makes of each value.
    pub fn add_run(&mut self, db: &'a Db, run: &'a Run, rewrite: impl Fn(&[u8]) -> Cow<[u8]> + 'a) {
        let records = move |sink: &mut Sink| db.for_each_in_run(run, |key, value| sink(key, &rewrite(value)));
        self.sections.push((SectionName::Run(run.id), Box::new(records)));
    }

    pub(super) fn manifest(&self, id: u128) -> Manifest {
        Manifest { id, documents: self.documents, models: self.models.keys().cloned().collect(), base: None }
    }

    /// Writes the snapshot. Errors call the file `path`.
    pub fn write(&self, file: &File, path: &Path, compresses: bool, monitor: &Monitor) -> Result<Manifest> {
        let mut writer = SnapshotWriter::new(file, path, monitor)?;
        for (name, records) in &self.sections {
            writer.add(*name, compresses, records)?;
        }
        let manifest = self.manifest(writer.digests.id());
        writer.finish(&manifest).map(|()| manifest)
    }
}

fn catalog(
    db: Option<&Db>,
    corpus: &Corpus,
    models: &BTreeMap<String, Generation>,
) -> Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let next_run = models.values().flat_map(Generation::runs).map(|run| run.id + 1).max().unwrap_or(0);
    let mut catalog = BTreeMap::from([
        (keys::SCHEMA.to_vec(), SCHEMA_VERSION.to_be_bytes().to_vec()),
        (keys::CORPUS.to_vec(), encode(corpus)?),
        (keys::NEXT_RUN.to_vec(), encode(&next_run)?),
    ]);
    for (name, generation) in models {
        catalog.insert(keys::model(name), encode(generation)?);
        // Earlier generations stay behind, but a restored store goes on keeping as many.
        if let Some(history) = db.map(|db| db.history(name)).transpose()?.filter(|history| history.limit > 0) {
            catalog.insert(keys::history(name), encode(&History { kept: Vec::new(), ..history })?);
        }
    }
    Ok(catalog)
}

/// The keys of the family `sequences` that these models need, in order.
fn sequence_keys(corpus: &Corpus, models: &BTreeMap<String, Generation>) -> Vec<Range<Vec<u8>>> {
    let mut ranges = vec![keys::texts()];
    for (&view, journal) in &corpus.views {
        // Blocks beyond a head belong to a change that is not finished.
        let (added, removed) = (journal.head.added, journal.head.removed);
        let passed = unlearning_cursors(models.values(), view).map(|cursor| cursor.removed).min().unwrap_or(removed);
        ranges.push(keys::block(BlockList::Live, view, 0)..keys::block(BlockList::Live, view, added));
        ranges.push(keys::block(BlockList::Removed, view, passed)..keys::block(BlockList::Removed, view, removed));
    }
    ranges.sort_by(|a, b| a.start.cmp(&b.start));
    ranges
}
