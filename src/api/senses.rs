//! Sense classifiers as stored models, and other stored models as their sources of features.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::classifier::{Classifier, Used};
use super::{Model, ModelInfo, ModelKind, Store};
use crate::corpus::relations::RelationFormat;
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::unit::{self, GAP, View};
use crate::tasks::senses::{
    FrameModel, LabelledRelation, Labeller, Reading, SenseEvaluation, SenseOptions, SenseTraining, Sources, Vectors,
};

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Of words, events and frames.
    used: [Option<Used>; 3],
    labeller: Labeller,
}

impl Classifier for Stored {
    const KIND: ModelKind = ModelKind::Senses;
    const VERSION: u8 = 1;

    fn uses(&self) -> impl Iterator<Item = &Used> {
        self.used.iter().flatten()
    }
}

/// How to read relations, and how to score their senses.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RelationOptions {
    /// By default a file's name tells its format.
    pub format: Option<RelationFormat>,
    /// Scoring compares senses down to this level, from 1 to 3. By default CoNLL-2016 data is scored on its 15 senses,
    /// and other data at level 2.
    pub level: Option<u8>,
}

/// The classifiers of explicit and implicit discourse senses, with the models that they take features from.
///
/// ```no_run
/// # fn main() -> semlm::Result<()> {
/// let store = semlm::Store::open("news.store")?;
/// let mut options = semlm::SenseOptions::default();
/// options.frames = Some("fc3".into());
/// store.train_senses("senses", &["gum/train"], &options)?;
/// let scores = store.sense_classifier("senses")?.evaluate(&["gum/dev"], &Default::default())?;
/// println!("{}", scores.implicit.accuracy);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct SenseClassifier(Arc<(Labeller, Models)>);

/// The models that give features.
struct Models {
    store: Store,
    words: Option<Model>,
    events: Option<Model>,
    frames: Option<FrameSource>,
}

impl Store {
    /// Trains both sense classifiers on the relations at `paths`, and stores them in place of any of that name.
    pub fn train_senses(
        &self,
        name: &str,
        paths: &[impl AsRef<Path>],
        options: &SenseOptions,
    ) -> Result<(ModelInfo, SenseTraining)> {
        self.check_classifier_name(name, ModelKind::Senses)?;
        if options.epochs == Some(0) {
            return Err(Error::Usage("the number of epochs must be at least 1".into()));
        }
        let open = |name: &Option<String>| name.as_deref().map(|name| self.model(name)).transpose();
        let (words, events, frames) = (open(&options.words)?, open(&options.events)?, open(&options.frames)?);
        let used = [(&words, true), (&events, true), (&frames, !options.no_frame_vectors)]
            .map(|(model, with_vectors)| model.as_ref().map(|model| Used::new(model, with_vectors)));
        let models = Models::new(self, [words, events, frames], !options.no_frame_vectors)?;
        let (labeller, training) =
            Labeller::train(&owned(paths), models.reading(options.format, self.writing_budget()), options)?;
        Ok((self.put_classifier(name, &Stored { used, labeller })?, training))
    }

    /// Stored sense classifiers, with the newest generation of each model that they use.
    pub fn sense_classifier(&self, name: &str) -> Result<SenseClassifier> {
        let Stored { used, labeller } = self.classifier(name)?;
        let frame_vectors = used[2].as_ref().is_some_and(|frames| frames.width.is_some());
        let [words, events, frames] = used.map(|used| used.map(|used| used.reopen(self, name)).transpose());
        let models = Models::new(self, [words?, events?, frames?], frame_vectors)?;
        Ok(SenseClassifier(Arc::new((labeller, models))))
    }
}

impl SenseClassifier {
    /// Hands `each` every relation at `paths` with its predicted sense.
    pub fn predict(
        &self,
        paths: &[impl AsRef<Path>],
        options: &RelationOptions,
        each: impl FnMut(LabelledRelation) -> Result<()>,
    ) -> Result<()> {
        let (labeller, models) = &*self.0;
        labeller.predict(&owned(paths), models.reading(options.format, models.store.query_budget()), each)
    }

    /// Scores the predictions on the relations at `paths`.
    pub fn evaluate(&self, paths: &[impl AsRef<Path>], options: &RelationOptions) -> Result<SenseEvaluation> {
        let RelationOptions { format, level } = *options;
        if level.is_some_and(|level| !(1..=3).contains(&level)) {
            return Err(Error::Usage("senses have the levels 1, 2 and 3".into()));
        }
        let (labeller, models) = &*self.0;
        labeller.evaluate(&owned(paths), models.reading(format, models.store.query_budget()), level)
    }
}

impl fmt::Debug for SenseClassifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SenseClassifier").finish_non_exhaustive()
    }
}

fn owned(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    paths.iter().map(|path| path.as_ref().to_owned()).collect()
}

impl Models {
    fn new(store: &Store, [words, events, frames]: [Option<Model>; 3], frame_vectors: bool) -> Result<Self> {
        for (model, wanted, flag) in [(&words, View::Tokens, "--words"), (&events, View::Events, "--events")] {
            let Some(model) = model else { continue };
            model.vectors()?;
            // Imported vectors may be of anything.
            if model.view() != wanted && model.info().kind != ModelKind::Vectors {
                let (name, view) = (&model.info().name, model.view());
                return Err(Error::Unsupported(format!(
                    "{name} models the {view} view; {flag} takes a model of {wanted}"
                )));
            }
        }
        let frames = frames.map(|model| FrameSource::new(model, frame_vectors)).transpose()?;
        Ok(Self { store: store.clone(), words, events, frames })
    }

    fn reading(&self, format: Option<RelationFormat>, budget: Budget) -> Reading<'_> {
        let [words, events] =
            [&self.words, &self.events].map(|model| model.as_ref().map(|model| model as &dyn Vectors));
        let frames = self.frames.as_ref().map(|frames| frames as &dyn FrameModel);
        Reading { format, sources: Sources { words, events, frames }, budget, monitor: &self.store.monitor }
    }
}

impl Vectors for Model {
    fn width(&self) -> usize {
        self.info().dim.unwrap_or(1)
    }

    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        Model::vector(self, unit)
    }
}

/// A model of the `fc` view, with its connectives looked up.
pub(super) struct FrameSource {
    model: Model,
    uses_vectors: bool,
    connectives: Vec<String>,
    ids: Vec<u32>,
}

impl FrameSource {
    /// More than any list of connectives has, in case the view holds a user's own units.
    const MOST_CONNECTIVES: usize = 1024;

    pub fn new(model: Model, uses_vectors: bool) -> Result<Self> {
        model.require_features_of(View::Fc, "discourse")?;
        let mut connectives = Vec::new();
        model.for_each_unit("", |token, _| {
            if connectives.len() < Self::MOST_CONNECTIVES && unit::is_connective(token) {
                connectives.push(token.to_owned());
            }
            Ok(())
        })?;
        let ids = model.0.lexicon.ids(&connectives.iter().map(String::as_str).collect_vec())?;
        let (connectives, ids) = connectives.into_iter().zip(ids).filter_map(|(name, id)| Some((name, id?))).unzip();
        Ok(Self { uses_vectors: uses_vectors && !model.info().kind.counts(), model, connectives, ids })
    }
}

impl FrameModel for FrameSource {
    fn connectives(&self) -> &[String] {
        &self.connectives
    }

    fn fill(&self, before: &str, after: &str) -> Result<Vec<f64>> {
        let query = format!("{before} {GAP} {after}");
        Ok(self.model.with_gaps(&[&query], |gaps| self.model.filler_probabilities(gaps, &[&self.ids]))?.concat())
    }

    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        if self.uses_vectors { self.model.vector(unit) } else { Ok(None) }
    }
}
