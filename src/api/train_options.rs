//! The options of training: their defaults, their limits, and whether they describe a stored model.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::record::{LanguageRecord, ModelKind, Settings};
use crate::models::lexicon::LexiconState;
use crate::models::ngram::MAX_ORDER;
use crate::models::projection::{FrameNames, Projection};
use crate::support::error::{Error, Result};
use crate::support::limits::{MAX_DIMENSIONS, MAX_EPOCHS, MAX_WINDOW};
use crate::support::unit::View;

/// What to train. An option left unset takes the stored model's value, or the default for a new model.
///
/// ```
/// let mut options = semlm::TrainOptions::default();
/// options.view = Some(semlm::View::Tokens);
/// options.order = Some(5);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TrainOptions {
    /// The view to train on. A new model needs one, unless the store has only one.
    pub view: Option<View>,
    /// By default, [`ModelKind::Ngram`].
    pub kind: Option<ModelKind>,
    /// The longest n-gram, from 1 to 8. By default, 3.
    pub order: Option<usize>,
    /// Rarer units become `<unk>`. By default 20 on `fc` and `ec` and 5 on `events`; on `tokens`, 1 for count models
    /// and 5 for vectors.
    pub min_count: Option<u64>,
    /// Keeps PropBank's senses in place of FrameNet's frames.
    pub no_framenet: bool,
    /// A TSV file or SemLink folder that maps senses to frames, in place of the shipped table.
    pub frame_map: Option<PathBuf>,
    /// Drops connectives.
    pub no_connectives: bool,
    /// Folds tokens to lower case.
    pub lowercase: bool,
    /// The width of vectors.
    pub dim: Option<usize>,
    /// How many units on each side make the context.
    pub window: Option<usize>,
    /// How many times vector models read the corpus. By default 5, and more for a small one.
    pub epochs: Option<usize>,
    /// Makes vector models reproducible on one thread.
    pub seed: Option<u64>,
    /// The share of documents to leave out, from 0 to below 1. They are chosen by a hash of their names.
    pub holdout: Option<f64>,
    /// Starts over. With no other option but the view the model keeps its settings; otherwise only its view and kind.
    pub fresh: bool,
}

fn within(flag: &str, value: Option<usize>, range: RangeInclusive<usize>) -> Result<()> {
    match value {
        Some(value) if !range.contains(&value) => {
            Err(Error::Usage(format!("--{flag} must be from {} to {}, not {value}", range.start(), range.end())))
        }
        _ => Ok(()),
    }
}

/// The value of an option that the kind has, which is when it has a default.
fn chosen<T>(flag: &str, kind: ModelKind, given: Option<T>, default: Option<T>) -> Result<Option<T>> {
    match (given, default) {
        (Some(_), None) => Err(Error::Usage(format!("{kind} models take no --{flag}; leave it out, or set --model"))),
        (given, default) => Ok(given.or(default)),
    }
}

impl TrainOptions {
    pub(super) fn check(&self) -> Result<()> {
        within("order", self.order, 1..=MAX_ORDER)?;
        within("dim", self.dim, 1..=MAX_DIMENSIONS)?;
        within("window", self.window, 1..=MAX_WINDOW)?;
        within("epochs", self.epochs, 1..=MAX_EPOCHS)?;
        let wrong = if self.holdout.is_some_and(|share| !(0.0..1.0).contains(&share)) {
            "--holdout must be at least 0 and below 1"
        } else if self.no_framenet && self.frame_map.is_some() {
            "--no-framenet and --frame-map exclude each other"
        } else if self.kind.is_some_and(|kind| !ModelKind::TRAINABLE.contains(&kind)) {
            "--model must be ngram, pmi, skipgram, cbow or lbl"
        } else {
            return Ok(());
        };
        Err(Error::Usage(wrong.into()))
    }

    /// Whether anything but the view is set.
    pub(super) fn redefines(&self, view: View) -> bool {
        *self != Self { view: self.view.and(Some(view)), fresh: self.fresh, ..Self::default() }
    }

    fn projection(&self, view: View) -> Result<Projection> {
        let names = FrameNames::new(!self.no_framenet, self.frame_map.as_deref());
        Projection::new(view, names, !self.no_connectives, self.lowercase)
    }

    /// The settings and the empty vocabulary of a new model.
    pub(super) fn define(&self, view: View, kind: ModelKind) -> Result<(Settings, LexiconState)> {
        let (order, dim, window) = match kind {
            ModelKind::Ngram => (Some(3), None, None),
            ModelKind::Pmi => (None, None, Some(20)),
            ModelKind::Skipgram => (None, Some(300), Some(10)),
            ModelKind::Cbow => (None, Some(300), Some(5)),
            _ => (None, Some(150), Some(5)),
        };
        let settings = Settings {
            kind,
            order: chosen("order", kind, self.order, order)?,
            dim: chosen("dim", kind, self.dim, dim)?,
            window: chosen("window", kind, self.window, window)?,
            epochs: if kind.counts() { chosen("epochs", kind, self.epochs, None)? } else { self.epochs },
            // Counting draws nothing, so any seed gives the same model.
            seed: (!kind.counts()).then(|| self.seed.unwrap_or(1)),
            holdout: self.holdout.unwrap_or(0.0),
        };
        let min_count = self.min_count.unwrap_or(match view {
            View::Fc | View::Ec => 20,
            View::Tokens if kind.counts() => 1,
            View::Tokens | View::Events => 5,
        });
        Ok((settings, LexiconState::empty(self.projection(view)?, min_count.max(1))))
    }

    /// The first option that is set and says something else than the stored model, as a flag.
    pub(super) fn difference(&self, stored: &LanguageRecord) -> Result<Option<String>> {
        fn differs<T: PartialEq + std::fmt::Display>(
            flag: &str,
            given: Option<T>,
            stored: Option<T>,
        ) -> Option<String> {
            given.filter(|given| stored.as_ref() != Some(given)).map(|given| match stored {
                Some(stored) => format!("--{flag} {stored}, not {given}"),
                None => format!("no --{flag}"),
            })
        }
        let LanguageRecord { settings, lexicon, .. } = stored;
        let (projection, view) = (&lexicon.projection, lexicon.projection.view());
        let wanted = self.projection(view)?;
        let lacks = |flag: &str, is_lacking: bool| is_lacking.then(|| format!("no --{flag}"));
        let has_other_map = self.frame_map.is_some() && !projection.has_frames_of(&wanted);
        let differences = [
            differs("view", self.view, Some(view)),
            differs("model", self.kind, Some(settings.kind)),
            differs("order", self.order, settings.order),
            differs("min-count", self.min_count.map(|count| count.max(1)), Some(lexicon.min_count)),
            differs("dim", self.dim, settings.dim),
            differs("window", self.window, settings.window),
            differs("epochs", self.epochs, settings.epochs),
            differs("seed", settings.seed.and(self.seed), settings.seed),
            differs("holdout", self.holdout, Some(settings.holdout)),
            lacks("no-framenet", self.no_framenet && projection.maps_frames()),
            lacks("no-connectives", !wanted.connectives && projection.connectives),
            lacks("lowercase", self.lowercase && !projection.lowercase),
            has_other_map.then(|| "another frame map".into()),
        ];
        Ok(differences.into_iter().flatten().next())
    }
}
