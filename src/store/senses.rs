//! Sense classifiers as stored models, and other stored models as their sources of features.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Model, ModelInfo, ModelKind, Store};
use crate::budget::Budget;
use crate::corpus::relations::RelationFormat;
use crate::error::{Error, Result};
use crate::senses::{
    FrameModel, LabelledRelation, Labeller, Reading, SenseEvaluation, SenseOptions, SenseTraining, Sources, Vectors,
};
use crate::storage::{decode, encode};
use crate::unit::{self, GAP, View};

/// The first stored byte. It counts changes to the features and the layout, after which older weights are useless.
const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Of words, events and frames.
    used: [Option<Used>; 3],
    no_frame_vectors: bool,
    labeller: Labeller,
}

/// A model as it was when the classifiers learned from it.
#[derive(Serialize, Deserialize)]
struct Used {
    name: String,
    generation: u64,
    dim: Option<usize>,
}

/// The classifiers of explicit and implicit discourse senses, with the models that they take features from.
///
/// ```no_run
/// # fn main() -> semlm::Result<()> {
/// let store = semlm::Store::open("news.store")?;
/// store.train_senses("senses", &["gum/train"], &Default::default())?;
/// let scores = store.sense_classifier("senses")?.evaluate(&["gum/dev"], None, Some(2))?;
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
        self.writable_path()?;
        self.check_classifier_name(name, ModelKind::Senses)?;
        if options.epochs == Some(0) {
            return Err(Error::Usage("the number of epochs must be at least 1".into()));
        }
        let [words, events, frames] = [&options.words, &options.events, &options.frames]
            .map(|name| name.as_deref().map(|name| self.model(name)).transpose());
        let opened = [words?, events?, frames?];
        let used = opened.each_ref().map(|model| {
            model.as_ref().map(Model::info).map(|info| Used {
                name: info.name.clone(),
                generation: info.generation,
                dim: info.dim,
            })
        });
        let models = Models::new(self, opened, options.no_frame_vectors)?;
        let (labeller, training) =
            Labeller::train(&owned(paths), models.reading(options.format, self.writing_budget()), options)?;
        let uses = used.iter().flatten().map(|used| used.name.clone()).unique().collect();
        let mut bytes = encode(&Stored { used, no_frame_vectors: options.no_frame_vectors, labeller })?;
        bytes.insert(0, VERSION);
        Ok((self.put_classifier(name, ModelKind::Senses, uses, &bytes)?, training))
    }

    /// Stored sense classifiers, with the newest generation of each model that they use.
    pub fn sense_classifier(&self, name: &str) -> Result<SenseClassifier> {
        let stored: Stored = match self.classifier_bytes(name, ModelKind::Senses)?.split_first() {
            Some((&VERSION, bytes)) => decode(bytes)?,
            _ => {
                return Err(Error::Version(format!(
                    "{name} was trained with another release's features; train it again"
                )));
            }
        };
        let reopen = |used: Used| {
            let model = self.model(&used.name).map_err(|error| match error {
                Error::NotFound(cause) => {
                    Error::NotFound(format!("{name} takes features from {}, but {cause}", used.name))
                }
                error => error,
            })?;
            let changed =
                format!("the vectors of {} have changed since {name} was trained; train {name} again", used.name);
            if model.info().dim != used.dim {
                return Err(Error::Unsupported(changed));
            }
            if used.dim.is_some() && model.info().generation != used.generation {
                self.monitor.warn(changed);
            }
            Ok(model)
        };
        let [words, events, frames] = stored.used.map(|used| used.map(reopen).transpose());
        let models = Models::new(self, [words?, events?, frames?], stored.no_frame_vectors)?;
        Ok(SenseClassifier(Arc::new((stored.labeller, models))))
    }
}

impl SenseClassifier {
    /// Hands `each` every relation at `paths` with its predicted sense. By default a file's name tells its format.
    pub fn predict(
        &self,
        paths: &[impl AsRef<Path>],
        format: Option<RelationFormat>,
        each: impl FnMut(LabelledRelation) -> Result<()>,
    ) -> Result<()> {
        let (labeller, models) = &*self.0;
        labeller.predict(&owned(paths), models.reading(format, models.store.query_budget()), each)
    }

    /// Scores the predictions on the relations at `paths`, comparing senses down to a `level` from 1 to 3. By default,
    /// CoNLL-2016 data is scored on its 15 senses, and other data at level 2.
    pub fn evaluate(
        &self,
        paths: &[impl AsRef<Path>],
        format: Option<RelationFormat>,
        level: Option<u8>,
    ) -> Result<SenseEvaluation> {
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
    fn new(store: &Store, [words, events, frames]: [Option<Model>; 3], no_frame_vectors: bool) -> Result<Self> {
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
        let frames = frames.map(|model| FrameSource::new(model, !no_frame_vectors)).transpose()?;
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
        let (mut weights, mut sum) = (vec![0.0; self.ids.len()], 0.0);
        self.model.with_gaps(&[&format!("{before} {GAP} {after}")], |gaps| {
            self.model.scorer()?.fill(gaps, &mut |_, first, block| {
                sum += block.iter().sum::<f64>();
                for (weight, id) in weights.iter_mut().zip(&self.ids) {
                    *weight += id.checked_sub(first).and_then(|offset| block.get(offset as usize)).unwrap_or(&0.0);
                }
                Ok(())
            })
        })?;
        Ok(weights.into_iter().map(|weight| weight / sum).collect())
    }

    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>> {
        if self.uses_vectors { self.model.vector(unit) } else { Ok(None) }
    }
}
