//! Sense classifiers as stored models.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::models::FrameSource;
use super::{
    FrameModel, LabelledRelation, Labeller, Reading, SenseEvaluation, SenseOptions, SenseTraining, Sources, Vectors,
};
use crate::corpus::relations::RelationFormat;
use crate::english::ParserChoice;
use crate::english::transformer::Transformer;
use crate::models::StoreAccess;
use crate::models::family::ModelKind;
use crate::models::lifecycle::ModelInfo;
use crate::models::query::OpenModel;
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::unit::View;
use crate::tasks::classifier::{Classifier, FeatureSource, check_classifier_name, load_classifier, put_classifier};

#[derive(Serialize, Deserialize)]
struct StoredSenses {
    /// The models of words, events and frames, in that order.
    used: [Option<FeatureSource>; 3],
    labeller: Labeller,
}

impl Classifier for StoredSenses {
    const KIND: ModelKind = ModelKind::Senses;
    const VERSION: u8 = 3;

    fn upgrade(version: u8, bytes: &mut Vec<u8>) {
        // The record now ends in the optional probes, and `None` is a zero.
        bytes.extend((version < 3).then_some(0));
    }

    fn uses(&self) -> impl Iterator<Item = &FeatureSource> {
        self.used.iter().flatten()
    }
}

/// How to read relations, and how to score their senses.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RelationOptions {
    /// By default a file's name tells its format.
    pub format: Option<RelationFormat>,
    /// How many parts of a sense must be right, from 1 to 3: at level 2, `Contingency.Cause.Result` counts as
    /// `Contingency.Cause`. By default CoNLL-2016 data is scored on its 15 senses, and other data at level 2.
    pub level: Option<u8>,
    /// The folder of the classifiers' [encoder](SenseOptions::encoder). By default it is where it was in training.
    pub encoder: Option<PathBuf>,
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
    query_budget: Budget,
    monitor: Monitor,
    parser: ParserChoice,
    words: Option<OpenModel>,
    events: Option<OpenModel>,
    frames: Option<FrameSource>,
}

/// See [`Store::train_senses`](crate::Store::train_senses).
pub(crate) fn train_senses(
    store: &dyn StoreAccess,
    name: &str,
    paths: &[impl AsRef<Path>],
    options: &SenseOptions,
) -> Result<(ModelInfo, SenseTraining)> {
    check_classifier_name(store, name, ModelKind::Senses)?;
    options.check()?;
    let open = |name: &Option<String>| name.as_deref().map(|name| OpenModel::newest(store, name)).transpose();
    let (words, events, frames) = (open(&options.words)?, open(&options.events)?, open(&options.frames)?);
    let used = [(&words, true), (&events, true), (&frames, !options.no_frame_vectors)]
        .map(|(model, with_vectors)| model.as_ref().map(|model| FeatureSource::new(model, with_vectors)));
    let models = Models::new(store, [words, events, frames], !options.no_frame_vectors)?;
    let budget = store.writing_budget();
    let encoder = options.encoder.as_deref().map(|folder| Transformer::open(folder, budget)).transpose()?;
    let reading = models.reading(options.format, encoder.as_ref(), budget);
    let (labeller, training) = Labeller::train(&owned(paths), reading, options)?;
    Ok((put_classifier(store, name, &StoredSenses { used, labeller })?, training))
}

/// Stored sense classifiers, with the newest generation of each model that they use.
pub(crate) fn open_classifier(store: &dyn StoreAccess, name: &str) -> Result<SenseClassifier> {
    let StoredSenses { used, labeller } = load_classifier(store, name)?;
    let frame_vectors = used[2].as_ref().is_some_and(|frames| frames.width.is_some());
    let [words, events, frames] = used.map(|used| used.map(|used| used.reopen(store, name)).transpose());
    let models = Models::new(store, [words?, events?, frames?], frame_vectors)?;
    Ok(SenseClassifier(Arc::new((labeller, models))))
}

impl SenseClassifier {
    /// Hands `each` every relation at `paths` with its predicted sense.
    pub fn predict(
        &self,
        paths: &[impl AsRef<Path>],
        options: &RelationOptions,
        each: impl FnMut(LabelledRelation) -> Result<()>,
    ) -> Result<()> {
        let ((labeller, models), encoder) = (&*self.0, self.encoder(options)?);
        labeller.predict(&owned(paths), models.reading(options.format, encoder.as_ref(), models.query_budget), each)
    }

    /// Scores the predictions on the relations at `paths`.
    pub fn evaluate(&self, paths: &[impl AsRef<Path>], options: &RelationOptions) -> Result<SenseEvaluation> {
        let RelationOptions { format, level, .. } = *options;
        if level.is_some_and(|level| !(1..=3).contains(&level)) {
            return Err(Error::Usage("senses have the levels 1, 2 and 3".into()));
        }
        let ((labeller, models), encoder) = (&*self.0, self.encoder(options)?);
        labeller.evaluate(&owned(paths), models.reading(format, encoder.as_ref(), models.query_budget), level)
    }

    fn encoder(&self, options: &RelationOptions) -> Result<Option<Transformer>> {
        let (labeller, models) = &*self.0;
        match (labeller.encoder(), options.encoder.as_deref()) {
            (Some(origin), moved_to) => origin.reopen(moved_to, models.query_budget).map(Some),
            (None, None) => Ok(None),
            (None, Some(_)) => Err(Error::Usage("these classifiers have no encoder; train them with --encoder".into())),
        }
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
    fn new(
        store: &dyn StoreAccess,
        [words, events, frames]: [Option<OpenModel>; 3],
        frame_vectors: bool,
    ) -> Result<Self> {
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
        Ok(Self {
            query_budget: store.query_budget(),
            monitor: store.monitor().clone(),
            parser: store.parser().clone(),
            words,
            events,
            frames,
        })
    }

    fn reading<'a>(
        &'a self,
        format: Option<RelationFormat>,
        encoder: Option<&'a Transformer>,
        budget: Budget,
    ) -> Reading<'a> {
        let [words, events] =
            [&self.words, &self.events].map(|model| model.as_ref().map(|model| model as &dyn Vectors));
        let frames = self.frames.as_ref().map(|frames| frames as &dyn FrameModel);
        Reading {
            format,
            sources: Sources { words, events, frames },
            encoder,
            budget,
            monitor: &self.monitor,
            parser: &self.parser,
        }
    }
}
