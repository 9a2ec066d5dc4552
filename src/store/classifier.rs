//! Classifiers as stored models: their bytes, and the names of the models that give them features.

use super::record::{ModelKind, Record, check_name, require_model};
use super::{ModelInfo, Store};
use crate::error::{Error, Result};
use crate::storage::{Caching, Family, Generation, RunCursor, RunWriter, Scope, Tables, encode};

/// Piece number → bytes.
const WEIGHTS: &str = "weights";
const PIECE_BYTES: usize = 256 << 10;

impl Store {
    /// Fails if a classifier of this kind could not be stored under `name`, so that training need not run first.
    pub(super) fn check_classifier_name(&self, name: &str, kind: ModelKind) -> Result<()> {
        check_name(name)?;
        match self.info()?.models.get(name) {
            Some(other) if other.kind != kind => {
                Err(Error::Exists(format!("{name} is a {} model; drop it, or use another name", other.kind)))
            }
            _ => Ok(()),
        }
    }

    /// Publishes a classifier, as the next generation of any of its kind and name.
    pub(super) fn put_classifier(
        &self,
        name: &str,
        kind: ModelKind,
        uses: Vec<String>,
        bytes: &[u8],
    ) -> Result<ModelInfo> {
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

    pub(super) fn classifier_bytes(&self, name: &str, kind: ModelKind) -> Result<Vec<u8>> {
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
