//! Which family implements each kind of model. Nothing else outside a family's folder names it.

use super::family::{LanguageRecord, ModelFamily, ModelKind, StoredModel};
use super::interchange::ModelFormat;
use super::{embed, index, ngram, pmi};
use crate::storage::{Db, Tables};
use crate::support::error::{Error, Result};

pub(super) fn family(kind: ModelKind) -> Result<&'static dyn ModelFamily> {
    Ok(match kind {
        ModelKind::Ngram => &ngram::NgramFamily,
        ModelKind::Pmi => &pmi::PmiFamily,
        ModelKind::Pooled => &pmi::PooledFamily,
        ModelKind::Skipgram => &embed::SKIPGRAM,
        ModelKind::Cbow => &embed::CBOW,
        ModelKind::Lbl => &embed::LBL,
        ModelKind::Vectors => &embed::IMPORTED,
        ModelKind::Index => &index::IndexFamily,
        ModelKind::Senses | ModelKind::Coref => {
            return Err(Error::Unsupported(format!("a {kind} model is a classifier, not a language model")));
        }
    })
}

/// The kind of model that importing a file of this format makes.
pub(super) fn imported_kind(format: ModelFormat) -> Result<ModelKind> {
    match format {
        ModelFormat::Arpa => Ok(ModelKind::Ngram),
        ModelFormat::Counts => Err(Error::Usage("counts are only exported; import an ARPA file of them".into())),
        ModelFormat::Word2Vec | ModelFormat::Word2VecBinary | ModelFormat::Glove | ModelFormat::Npy => {
            Ok(ModelKind::Vectors)
        }
    }
}

/// A stored model with its family.
pub(super) fn load(
    db: &Db,
    name: &str,
    tables: &Tables,
    record: LanguageRecord,
) -> Result<(&'static dyn ModelFamily, StoredModel)> {
    let family = family(record.kind)?;
    Ok((family, family.load(db, name, tables, record)?))
}
