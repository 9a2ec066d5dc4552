//! Writing a store to one file, and making a store of such a file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use super::{SnapshotInfo, Store};
use crate::models::family::{ModelKind, Record, ScratchStore, Thresholds, require_generation};
use crate::models::lifecycle::{prune_models, quantise_models, ship_model, warn_of_removed};
use crate::storage::{Contents, Db, Generation, Run, Scope, SnapshotFile};
use crate::support::error::{Error, Result};
use crate::support::partial::Partial;

/// What goes into a snapshot.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SnapshotOptions {
    /// If any are named, only these models and those that they take features from, without the corpus.
    pub models: Vec<String>,
    /// Prunes each n-gram model as [`ExportOptions::prune`](crate::ExportOptions::prune) does. It then takes no
    /// updates.
    pub prune: Vec<u64>,
    /// Stores each number of a vector in this many bits, in place of 32. Only 8 is supported.
    pub quantize: Option<u8>,
    /// Whether an existing file is replaced.
    pub force: bool,
    /// An earlier snapshot. The file is then a patch, with only what that one lacks; see [`Store::apply`].
    pub since: Option<PathBuf>,
    /// Compresses the models' pages too. The file is then about a quarter smaller, and slower to query.
    pub compress: bool,
}

/// How to restore a snapshot.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RestoreOptions {
    /// Whether a store that is there already is replaced. That takes one step: each reader sees the old or the new.
    pub force: bool,
}

impl Store {
    /// Writes the store as last published to one checksummed file, also while another process writes to it.
    ///
    /// The file appears only when it is whole. [`Store::open`] takes it in place of a store.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let store = semlm::Store::create(folder.path().join("store"))?;
    /// store.ingest_sequences(Some("visits"), ["home search product"].map(Ok), &Default::default())?;
    /// let file = folder.path().join("backup.semlm");
    /// store.snapshot(&file, &Default::default())?;
    /// let copy = semlm::Store::create(folder.path().join("copy"))?;
    /// assert_eq!(copy.restore(&file, &Default::default())?.documents, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn snapshot(&self, file: impl AsRef<Path>, options: &SnapshotOptions) -> Result<SnapshotInfo> {
        let (file, has_corpus) = (file.as_ref(), options.models.is_empty());
        if let Some(bits) = options.quantize.filter(|&bits| bits != 8) {
            return Err(Error::Usage(format!("--quantize must be 8, not {bits}")));
        }
        let db = self.reader(if has_corpus { Scope::Everything } else { Scope::Models })?;
        let mut models = if has_corpus { db.generations()? } else { shipped_models(&db, &options.models)? };
        let old = options.since.as_deref().map(|old| self.base_of_patch(old)).transpose()?;
        if let Some(old) = options.since.as_deref().filter(|old| old.canonicalize().ok() == file.canonicalize().ok()) {
            let old = old.display();
            return Err(Error::Usage(format!("the patch would replace {old}, which it needs; name another file")));
        }
        let partial = Partial::new_file(file, options.force)?;
        if has_corpus {
            warn_of_removed(&db, &models, &self.monitor)?;
        }
        // Runs from this id on are in the scratch store.
        let first_new = models.values().flat_map(Generation::runs).map(|run| run.id + 1).max().unwrap_or(0);
        let thresholds = Thresholds::new(&options.prune)?;
        let scratch = thresholds.map(|_| ScratchStore::new(first_new, self.query_budget())).transpose()?;
        if let Some((thresholds, scratch)) = thresholds.zip(scratch.as_ref()) {
            prune_models(&db, &mut models, thresholds, scratch, &self.monitor)?;
        }
        let db_of = |run: &Run| scratch.as_ref().filter(|_| run.id >= first_new).map_or(&db, ScratchStore::db);
        let quantised =
            options.quantize.map(|_| quantise_models(&db, &mut models, db_of, &self.monitor)).transpose()?;
        let quantised = quantised.unwrap_or_default();
        let mut contents = Contents::new(has_corpus.then_some(&db), &models)?;
        for run in models.values().flat_map(Generation::runs) {
            let quantise = quantised.get(&run.id);
            contents.add_run(db_of(run), run, move |value| {
                quantise.map_or(value.into(), |quantise| quantise(value).into())
            });
        }
        let manifest = match &old {
            Some(old) => contents.write_patch(old, partial.handle(), file, options.compress, &self.monitor),
            None => contents.write(partial.handle(), file, options.compress, &self.monitor),
        };
        SnapshotInfo::of_finished(manifest?, partial)
    }

    /// Checks a snapshot and makes this store of it. A failure leaves nothing behind.
    pub fn restore(&self, file: impl AsRef<Path>, options: &RestoreOptions) -> Result<SnapshotInfo> {
        let snapshot = SnapshotFile::open(file.as_ref())?;
        let bytes = snapshot.bytes();
        Ok(SnapshotInfo::new(snapshot.restore(&self.path, options.force, self.writing_budget(), &self.monitor)?, bytes))
    }
}

fn shipped_models(db: &Db, names: &[String]) -> Result<BTreeMap<String, Generation>> {
    let (mut wanted, mut models) = (names.to_vec(), BTreeMap::new());
    while let Some(name) = wanted.pop() {
        let generation = require_generation(db, &name)?;
        // A kept generation is shipped under its model's own name.
        let own_name = db.model_and_number(&name)?.0.to_owned();
        if models.get(&own_name).is_some_and(|other: &Generation| other.number != generation.number) {
            return Err(Error::Usage(format!("a snapshot holds one generation of {own_name}; name only one")));
        }
        if let Entry::Vacant(place) = models.entry(own_name) {
            match Record::of(&generation)? {
                Record::Classifier { uses, .. } => wanted.extend(uses),
                Record::Language(record) if record.kind == ModelKind::Index => {
                    return Err(Error::Unsupported(format!(
                        "{} is an index, which holds the corpus and works only beside it; leave out --model to ship both",
                        place.key()
                    )));
                }
                Record::Language(_) => {}
            }
            place.insert(ship_model(generation));
        }
    }
    Ok(models)
}
