//! What a store holds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Store;
use crate::models::lifecycle::ModelInfo;
use crate::storage::{Db, Scope};
use crate::support::error::Result;
use crate::support::unit::View;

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
}

impl StoreInfo {
    pub(crate) fn of(db: &Db) -> Result<Self> {
        let corpus = db.corpus()?;
        let views =
            corpus.views.iter().map(|(&view, of)| (view, ViewInfo { sequences: of.sequences, tokens: of.tokens }));
        let describe =
            |(name, generation): (String, _)| Ok((name.clone(), ModelInfo::new(&name, &generation, &corpus)?));
        let models = db.generations()?.into_iter().map(describe).collect::<Result<_>>()?;
        Ok(Self {
            schema: db.schema()?,
            documents: corpus.documents,
            annotators: corpus.documents_by_annotator(),
            views: views.collect(),
            models,
        })
    }
}

impl Store {
    /// What the store holds, as last published.
    pub fn info(&self) -> Result<StoreInfo> {
        if Db::is_unfinished(&self.path)? {
            return Ok(StoreInfo {
                schema: 0,
                documents: 0,
                annotators: BTreeMap::new(),
                views: BTreeMap::new(),
                models: BTreeMap::new(),
            });
        }
        StoreInfo::of(&self.reader(Scope::Catalog)?)
    }
}
