//! What a store holds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Store;
use crate::models::lifecycle::ModelInfo;
use crate::storage::{Db, Scope};
use crate::support::error::Result;
use crate::support::view::{UnitStyle, View};
use crate::tasks::evidence::{FieldInfo, summarise_fields};

/// A store's contents.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StoreInfo {
    /// The version of the on-disk format.
    pub schema: u32,
    /// How many documents it holds. For a file of `sequences` that grows, the lines that one ingestion adds count as
    /// one.
    pub documents: u64,
    /// How many documents each parser read, by [`DocumentInfo::annotator`](crate::DocumentInfo::annotator). Those that
    /// needed no parser are not counted.
    pub annotators: BTreeMap<String, u64>,
    /// How many documents have their original text.
    pub texts: u64,
    /// A summary of each field of the documents' metadata.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub meta: BTreeMap<String, FieldInfo>,
    /// The views that anything was ever added to.
    pub views: BTreeMap<View, ViewInfo>,
    /// The models, by name.
    pub models: BTreeMap<String, ModelInfo>,
}

/// The size of a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ViewInfo {
    /// How many sequences it has.
    pub sequences: u64,
    /// How many units they hold, without `<s>` and `</s>`.
    pub tokens: u64,
    /// The style of its units. The default is left out of JSON.
    #[serde(skip_serializing_if = "is_default")]
    pub units: UnitStyle,
}

fn is_default(style: &UnitStyle) -> bool {
    *style == UnitStyle::default()
}

impl StoreInfo {
    /// `db` is `store` as it was opened, with at least its catalog.
    pub(crate) fn of(store: &Store, db: &Db) -> Result<Self> {
        let corpus = db.corpus()?;
        let meta = if corpus.fields.is_empty() {
            BTreeMap::new()
        } else {
            summarise_fields(&store.reader(Scope::Everything)?)?
        };
        let views = corpus.views.iter().map(|(&view, of)| {
            (view, ViewInfo { sequences: of.sequences, tokens: of.tokens, units: corpus.styled(view).style })
        });
        let describe = |(name, generation): (String, _)| {
            Ok((name.clone(), ModelInfo::new(&name, &generation, &corpus)?.with_history(db)?))
        };
        let models = db.generations()?.into_iter().map(describe).collect::<Result<_>>()?;
        Ok(Self {
            schema: db.schema()?,
            documents: corpus.documents,
            annotators: corpus.documents_by_annotator(),
            texts: corpus.texts,
            meta,
            views: views.collect(),
            models,
        })
    }
}

impl Store {
    /// What the store holds, as last published.
    pub fn info(&self) -> Result<StoreInfo> {
        if self.is_unfinished()? {
            let (schema, documents, annotators, texts, meta, views, models) = Default::default();
            return Ok(StoreInfo { schema, documents, annotators, texts, meta, views, models });
        }
        StoreInfo::of(self, &self.reader(Scope::Catalog)?)
    }
}
