//! The description of a stored model.

use itertools::Itertools;
use serde::Serialize;

use crate::models::family::{DIM, Description, EPOCHS, ModelKind, ORDER, Record, SEED, WINDOW, require_model};
use crate::models::registry;
use crate::storage::{Corpus, Db, Generation};
use crate::support::error::Result;
use crate::support::view::{UnitStyle, View};

/// A description of a stored model. A setting that its kind does not have is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelInfo {
    /// Its name in the store.
    pub name: String,
    /// Its kind.
    pub kind: ModelKind,
    /// The view that it models; `None` for a classifier.
    pub view: Option<View>,
    /// Its version: 1 when it is created, and a higher one each time that a change to it is published. A rollback
    /// returns to an earlier number.
    pub generation: u64,
    /// How many units it knows, without `<unk>`, `<s>` and `</s>`.
    pub vocabulary: u64,
    /// How many n-grams it has of each order, as an ARPA file would list them. Empty for other kinds.
    pub ngrams: Vec<u64>,
    /// Its size on disk, in bytes.
    pub bytes: u64,
    /// Whether it needs training: documents have been added or removed since it was last trained, or its training is
    /// unfinished.
    pub stale: bool,
    /// Whether it learned from documents that have been removed, which only training anew undoes.
    pub needs_fresh: bool,
    /// Whether training can update it. A model that was imported or pruned, or came in a snapshot without the corpus,
    /// only answers queries.
    pub updatable: bool,
    /// The longest n-gram.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<usize>,
    /// The count below which a unit is `<unk>`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_count: Option<u64>,
    /// How many numbers each of its vectors has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dim: Option<usize>,
    /// How many units on each side make the context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<usize>,
    /// The passes over the corpus, if they were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epochs: Option<usize>,
    /// The seed of its first vectors and of its random choices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The share of documents that was held out of its training.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holdout: Option<f64>,
    /// Whether it replaces senses by the frames of FrameNet, or of the map that it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maps_frames: Option<bool>,
    /// Whether it keeps connectives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connectives: Option<bool>,
    /// Whether it leaves out periods.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_periods: bool,
    /// The style of its units, if its view has a choice of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub units: Option<UnitStyle>,
    /// The conditions on the documents that it learns from.
    #[serde(rename = "where", skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<String>,
    /// Whether it folds words to lower case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lowercase: Option<bool>,
    /// The models that a classifier takes features from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
    /// How many earlier generations it keeps, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_generations: Option<usize>,
    /// Its other generations, by number. An open [`Model`](crate::Model) is one generation, and lists none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<KeptGeneration>,
}

/// A generation that a model keeps beside its current one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KeptGeneration {
    /// Its number. A query names it as `MODEL@NUMBER`.
    pub generation: u64,
    /// When another took its place, in RFC 3339.
    pub replaced: String,
    /// How many units it knows.
    pub vocabulary: u64,
    /// The bytes on disk that it does not share with the current generation.
    pub own_bytes: u64,
}

impl ModelInfo {
    /// Adds the generations that the model keeps in `db`.
    pub(crate) fn with_history(mut self, db: &Db) -> Result<Self> {
        self.keep_generations = Some(db.history(&self.name)?.limit as usize).filter(|&limit| limit > 0);
        if self.keep_generations.is_none() {
            return Ok(self);
        }
        let (current, corpus) = (require_model(db, &self.name)?, db.corpus()?);
        for (kept, generation) in db.kept_generations(&self.name)? {
            let own_runs = generation.runs().filter(|&run| !current.runs().contains(run));
            self.kept.push(KeptGeneration {
                generation: kept.number,
                replaced: jiff::Timestamp::from_second(kept.replaced / 1000).unwrap_or_default().to_string(),
                vocabulary: Self::new(&self.name, &generation, &corpus)?.vocabulary,
                own_bytes: own_runs.map(|run| run.bytes).sum(),
            });
        }
        self.kept.sort_by_key(|kept| kept.generation);
        Ok(self)
    }

    pub(crate) fn new(name: &str, generation: &Generation, corpus: &Corpus) -> Result<Self> {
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
            no_periods: false,
            units: None,
            conditions: generation.conditions.clone(),
            lowercase: None,
            uses: Vec::new(),
            keep_generations: None,
            kept: Vec::new(),
        };
        let record = match Record::of(generation)? {
            Record::Classifier { kind, uses } => return Ok(Self { uses, ..shared(kind) }),
            Record::Language(record) => record,
        };
        let (family, settings, projection) =
            (registry::family(record.kind)?, &record.settings, &record.lexicon.projection);
        let is_readable = !record.state.is_empty() && record.version <= family.version();
        let Description { ngrams } = if is_readable { family.describe(&record.state)? } else { Description::default() };
        Ok(Self {
            view: Some(projection.view()),
            vocabulary: record.lexicon.units,
            ngrams,
            order: settings.integer(ORDER),
            min_count: Some(record.lexicon.min_count),
            dim: settings.integer(DIM),
            window: settings.integer(WINDOW),
            epochs: settings.integer(EPOCHS),
            seed: settings.integer(SEED),
            holdout: Some(settings.holdout()),
            maps_frames: Some(projection.maps_frames()),
            connectives: Some(projection.connectives),
            no_periods: projection.drops_periods,
            units: projection.view().has_styles().then_some(projection.style),
            lowercase: Some(projection.lowercase),
            ..shared(record.kind)
        })
    }
}
