//! Classifiers as stored models: their bytes, and the models that give them features.

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::models::StoreAccess;
use crate::models::family::{ModelKind, Record, check_name, require_generation};
use crate::models::lifecycle::ModelInfo;
use crate::models::query::OpenModel;
use crate::storage::{Family, Generation, RunWriter, Scope, Tables, decode, encode};
use crate::support::error::{Error, Result};

/// The table that holds a classifier's bytes, in numbered pieces.
const WEIGHTS: &str = "weights";
const PIECE_BYTES: usize = 256 << 10;

/// What is stored of a classifier.
pub(super) trait Classifier: Serialize + DeserializeOwned {
    const KIND: ModelKind;
    /// The version, which is the first stored byte. Raise it when the features or the layout change, and keep the code
    /// that reads the older versions.
    const VERSION: u8;

    fn uses(&self) -> impl Iterator<Item = &FeatureSource>;

    /// Brings the bytes of a record of this version into the newest layout.
    fn upgrade(_version: u8, _bytes: &mut Vec<u8>) {}
}

/// A language model that gives a classifier features, as it was when the classifier learned from it.
#[derive(Serialize, Deserialize)]
pub(super) struct FeatureSource {
    name: String,
    /// The revision of its vectors, if it has any.
    vectors: Option<u64>,
    /// The width of its vectors, if they are among the features.
    pub width: Option<usize>,
}

impl FeatureSource {
    pub fn new(model: &OpenModel, with_vectors: bool) -> Self {
        let ModelInfo { name, dim, .. } = model.info();
        Self { name: name.clone(), vectors: vectors_of(model), width: dim.filter(|_| with_vectors) }
    }

    /// Opens the newest generation of this model, for the classifier called `user`.
    pub fn reopen(&self, store: &dyn StoreAccess, user: &str) -> Result<OpenModel> {
        let name = &self.name;
        let model = OpenModel::newest(store, name).map_err(|error| match error {
            Error::NotFound(cause) => Error::NotFound(format!("{user} takes features from {name}, but {cause}")),
            error => error,
        })?;
        let changed = || format!("the vectors of {name} have changed since {user} was trained; train {user} again");
        // A model's probabilities mean the same after more training, but its vectors' dimensions do not.
        match self.width {
            Some(_) if model.info().dim != self.width => return Err(Error::Unsupported(changed())),
            Some(_) if vectors_of(&model) != self.vectors => store.monitor().warn(changed()),
            _ => {}
        }
        Ok(model)
    }
}

fn vectors_of(model: &OpenModel) -> Option<u64> {
    model.vectors().ok().map(|vectors| vectors.revision())
}

/// Fails if a classifier of this kind could not be stored under `name`, so that training need not run first.
pub(super) fn check_classifier_name(store: &dyn StoreAccess, name: &str, kind: ModelKind) -> Result<()> {
    store.require_writable()?;
    check_name(name)?;
    let db = store.reader(Scope::Catalog)?;
    match db.generation(name)?.map(|generation| ModelInfo::new(name, &generation, &db.corpus()?)).transpose()? {
        Some(other) if other.kind != kind => {
            Err(Error::Exists(format!("{name} is a {} model; drop it, or use another name", other.kind)))
        }
        _ => Ok(()),
    }
}

/// Publishes a classifier, as the next generation of any of its kind and name.
pub(super) fn put_classifier<C: Classifier>(store: &dyn StoreAccess, name: &str, classifier: &C) -> Result<ModelInfo> {
    let (kind, bytes) = (C::KIND, encode(&(C::VERSION, classifier))?);
    let uses = classifier.uses().map(|used| used.name.clone()).unique().collect();
    let writer = store.writer()?;
    check_classifier_name(store, name, kind)?;
    let mut run = RunWriter::new(writer.db(), Family::Embeddings);
    (0u32..).zip(bytes.chunks(PIECE_BYTES)).try_for_each(|(number, piece)| run.put(&number.to_be_bytes(), piece))?;
    let tables = Tables::from([(WEIGHTS.into(), Vec::from_iter(run.finish()?))]);
    let generation = Generation { tables, state: Record::Classifier { kind, uses }.encode()?, ..Generation::default() };
    let info = ModelInfo::new(name, &writer.publish(name, generation)?, &writer.db().corpus()?)?;
    writer.close()?;
    Ok(info)
}

pub(super) fn load_classifier<C: Classifier>(store: &dyn StoreAccess, name: &str) -> Result<C> {
    let mut bytes = classifier_bytes(store, name, C::KIND)?;
    match bytes.first().copied() {
        Some(version) if (1..=C::VERSION).contains(&version) => {
            bytes.remove(0);
            C::upgrade(version, &mut bytes);
            decode(&bytes)
        }
        _ => Err(Error::Version(format!("{name} is from a newer release; upgrade semlm, or train it again"))),
    }
}

fn classifier_bytes(store: &dyn StoreAccess, name: &str, kind: ModelKind) -> Result<Vec<u8>> {
    let db = store.reader(Scope::Named(&[name]))?;
    let generation = require_generation(&db, name)?;
    if !matches!(Record::of(&generation)?, Record::Classifier { kind: stored, .. } if stored == kind) {
        return Err(Error::Unsupported(format!("{name} is not a {kind} model; `semlm {kind} train` makes one")));
    }
    let mut bytes = Vec::new();
    for run in generation.runs() {
        db.for_each_in_run(run, |_, piece| {
            bytes.extend_from_slice(piece);
            Ok(())
        })?;
    }
    Ok(bytes)
}
