//! What a store holds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Store;
use super::record::{ModelKind, Record, require_model};
use crate::models::ngram::NgramState;
use crate::storage::{Corpus, Db, Generation, Scope, decode};
use crate::support::error::Result;
use crate::support::unit::View;

/// A store's contents.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StoreInfo {
    /// The version of the on-disk format.
    pub schema: u32,
    /// How many documents it holds. Each stretch of new lines of a growing file is one.
    pub documents: u64,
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

/// One generation of a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelInfo {
    /// Its name in the store.
    pub name: String,
    /// What it is.
    pub kind: ModelKind,
    /// The view that it models; `None` for a classifier.
    pub view: Option<View>,
    /// Counts the times that it was published, from 1.
    pub generation: u64,
    /// How many units it knows, without `<unk>`, `<s>` and `</s>`.
    pub vocabulary: u64,
    /// How many n-grams it has of each order, as an ARPA file would list them. Empty for other kinds.
    pub ngrams: Vec<u64>,
    /// Its size on disk.
    pub bytes: u64,
    /// Whether it is behind the corpus.
    pub stale: bool,
    /// Whether it learned from documents that have been removed, which only training anew undoes.
    pub needs_fresh: bool,
    /// Whether it follows this store's corpus. An imported, pruned or shipped model does not.
    pub updatable: bool,
    /// The longest n-gram.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<usize>,
    /// The count below which a unit is `<unk>`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_count: Option<u64>,
    /// The width of its vectors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dim: Option<usize>,
    /// How many units on each side make the context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<usize>,
    /// The passes over the corpus, if they were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epochs: Option<usize>,
    /// What decided its first vectors and its random choices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The share of documents that it is kept from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holdout: Option<f64>,
    /// Whether it replaces senses by the frames of FrameNet, or of the map that it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maps_frames: Option<bool>,
    /// Whether it keeps connectives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connectives: Option<bool>,
    /// Whether it folds words to lower case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lowercase: Option<bool>,
    /// The models that a classifier takes features from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
}

impl ModelInfo {
    pub(super) fn new(name: &str, generation: &Generation, corpus: &Corpus) -> Result<Self> {
        let training = generation.training.map(|training| (training, corpus.view(training.view).head));
        let shared = |kind| Self {
            name: name.into(),
            kind,
            view: None,
            generation: generation.number,
            vocabulary: 0,
            ngrams: Vec::new(),
            bytes: generation.bytes(),
            stale: training.is_some_and(|(training, head)| training.cursor != head),
            needs_fresh: training
                .is_some_and(|(training, head)| !training.unlearns && training.cursor.removed != head.removed),
            updatable: training.is_some(),
            order: None,
            min_count: None,
            dim: None,
            window: None,
            epochs: None,
            seed: None,
            holdout: None,
            maps_frames: None,
            connectives: None,
            lowercase: None,
            uses: Vec::new(),
        };
        Ok(match Record::of(generation)? {
            Record::Classifier { kind, uses } => Self { uses, ..shared(kind) },
            Record::Language(record) => Self {
                view: Some(record.lexicon.projection.view()),
                vocabulary: record.lexicon.units,
                ngrams: match record.settings.kind {
                    ModelKind::Ngram => decode::<NgramState>(&record.state)?.ngrams,
                    _ => Vec::new(),
                },
                order: record.settings.order,
                min_count: Some(record.lexicon.min_count),
                dim: record.settings.dim,
                window: record.settings.window,
                epochs: record.settings.epochs,
                seed: record.settings.seed,
                holdout: Some(record.settings.holdout),
                maps_frames: Some(record.lexicon.projection.maps_frames()),
                connectives: Some(record.lexicon.projection.connectives),
                lowercase: Some(record.lexicon.projection.lowercase),
                ..shared(record.settings.kind)
            },
        })
    }
}

impl StoreInfo {
    pub(super) fn of(db: &Db) -> Result<Self> {
        let corpus = db.corpus()?;
        let views =
            corpus.views.iter().map(|(&view, of)| (view, ViewInfo { sequences: of.sequences, tokens: of.tokens }));
        let describe =
            |(name, generation): (String, _)| Ok((name.clone(), ModelInfo::new(&name, &generation, &corpus)?));
        let models = db.generations()?.into_iter().map(describe).collect::<Result<_>>()?;
        Ok(Self { schema: db.schema()?, documents: corpus.documents, views: views.collect(), models })
    }
}

impl Store {
    /// What the store holds, as last published.
    pub fn info(&self) -> Result<StoreInfo> {
        if Db::is_unfinished(&self.path)? {
            return Ok(StoreInfo { schema: 0, documents: 0, views: BTreeMap::new(), models: BTreeMap::new() });
        }
        StoreInfo::of(&self.reader(Scope::Catalog)?)
    }

    /// Deletes a model and returns its space. Readers that have it open keep it until they let go.
    pub fn drop_model(&self, name: &str) -> Result<()> {
        let writer = self.writer()?;
        require_model(writer.db(), name)?;
        writer.drop_model(name)?;
        for (user, generation) in writer.db().generations()? {
            if matches!(Record::of(&generation)?, Record::Classifier { uses, .. } if uses.iter().any(|used| used == name))
            {
                self.monitor.warn(format!("{user} takes features from {name}, and needs training again"));
            }
        }
        writer.close()
    }
}
