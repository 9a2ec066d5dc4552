//! Classifiers as stored models: their bytes, and the models that give them features.

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::record::{ModelKind, Record, check_name, require_model};
use super::{Model, ModelInfo, Store};
use crate::models::embed::VectorModel;
use crate::storage::{Caching, Family, Generation, RunCursor, RunWriter, Scope, Tables, decode, encode};
use crate::support::error::{Error, Result};

/// Piece number → bytes.
const WEIGHTS: &str = "weights";
const PIECE_BYTES: usize = 256 << 10;

/// What is stored of a classifier.
pub(super) trait Classifier: Serialize + DeserializeOwned {
    const KIND: ModelKind;
    /// The first stored byte. Other features or another layout need a new one, and the code for the old ones stays.
    const VERSION: u8;

    fn uses(&self) -> impl Iterator<Item = &Used>;
}

/// A model as it was when a classifier learned from it.
#[derive(Serialize, Deserialize)]
pub(super) struct Used {
    name: String,
    /// The run that holds its vectors. Unlike a generation's number, it outlasts compaction and is never used twice.
    vectors: Option<u64>,
    /// Of its vectors, if they are features.
    pub width: Option<usize>,
}

impl Used {
    pub fn new(model: &Model, with_vectors: bool) -> Self {
        let ModelInfo { name, dim, .. } = model.info();
        Self { name: name.clone(), vectors: vectors_of(model), width: dim.filter(|_| with_vectors) }
    }

    /// The newest generation, for the classifier called `user`.
    pub fn reopen(&self, store: &Store, user: &str) -> Result<Model> {
        let name = &self.name;
        let model = store.model(name).map_err(|error| match error {
            Error::NotFound(cause) => Error::NotFound(format!("{user} takes features from {name}, but {cause}")),
            error => error,
        })?;
        let changed = || format!("the vectors of {name} have changed since {user} was trained; train {user} again");
        // Probabilities keep their meaning as a model grows, but the directions of vectors do not.
        match self.width {
            Some(_) if model.info().dim != self.width => return Err(Error::Unsupported(changed())),
            Some(_) if vectors_of(&model) != self.vectors => store.monitor.warn(changed()),
            _ => {}
        }
        Ok(model)
    }
}

fn vectors_of(model: &Model) -> Option<u64> {
    model.vectors().ok().map(VectorModel::input_run)
}

impl Store {
    /// Fails if a classifier of this kind could not be stored under `name`, so that training need not run first.
    pub(super) fn check_classifier_name(&self, name: &str, kind: ModelKind) -> Result<()> {
        self.writable_path()?;
        check_name(name)?;
        match self.info()?.models.get(name) {
            Some(other) if other.kind != kind => {
                Err(Error::Exists(format!("{name} is a {} model; drop it, or use another name", other.kind)))
            }
            _ => Ok(()),
        }
    }

    /// Publishes a classifier, as the next generation of any of its kind and name.
    pub(super) fn put_classifier<C: Classifier>(&self, name: &str, classifier: &C) -> Result<ModelInfo> {
        let (kind, bytes) = (C::KIND, encode(&(C::VERSION, classifier))?);
        let uses = classifier.uses().map(|used| used.name.clone()).unique().collect();
        let writer = self.writer()?;
        self.check_classifier_name(name, kind)?;
        let mut run = RunWriter::new(writer.db(), Family::Embeddings);
        (0u32..)
            .zip(bytes.chunks(PIECE_BYTES))
            .try_for_each(|(number, piece)| run.put(&number.to_be_bytes(), piece))?;
        let tables = Tables::from([(WEIGHTS.into(), Vec::from_iter(run.finish()?))]);
        let generation =
            Generation { tables, state: encode(&Record::Classifier { kind, uses })?, ..Generation::default() };
        let info = ModelInfo::new(name, &writer.publish(name, generation)?, &writer.db().corpus()?)?;
        writer.close()?;
        Ok(info)
    }

    pub(super) fn classifier<C: Classifier>(&self, name: &str) -> Result<C> {
        match self.classifier_bytes(name, C::KIND)?.split_first() {
            Some((&version, bytes)) if version == C::VERSION => decode(bytes),
            _ => Err(Error::Version(format!("{name} is from a newer release; upgrade semlm, or train it again"))),
        }
    }

    fn classifier_bytes(&self, name: &str, kind: ModelKind) -> Result<Vec<u8>> {
        let db = self.reader(Scope::Models)?;
        let generation = require_model(&db, name)?;
        if !matches!(Record::of(&generation)?, Record::Classifier { kind: stored, .. } if stored == kind) {
            return Err(Error::Unsupported(format!("{name} is not a {kind} model; `semlm {kind} train` makes one")));
        }
        let mut bytes = Vec::new();
        for run in generation.runs() {
            let mut pieces = RunCursor::new(&db, run, Caching::Skip)?;
            pieces.seek(&[]);
            while let Some((_, piece)) = pieces.record()? {
                bytes.extend_from_slice(piece);
                pieces.advance();
            }
        }
        Ok(bytes)
    }
}
