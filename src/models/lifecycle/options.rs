//! The options of training: their defaults, their limits, and whether they describe a stored model.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::models::family::{
    DIM, EPOCHS, HOLDOUT, HOLDOUT_BY_LINE, LanguageRecord, ModelFamily, ModelKind, ModelSettings, NO_PERIODS, ORDER,
    SEED, SHARED_SETTINGS, Value, WHERE, WINDOW,
};
use crate::models::lexicon::LexiconState;
use crate::models::projection::{FrameNames, Projection};
use crate::models::registry;
use crate::storage::MAX_GRAM;
use crate::support::error::{Error, Result};
use crate::support::limits::{MAX_DIMENSIONS, MAX_EPOCHS, MAX_KEPT_GENERATIONS, MAX_WINDOW};
use crate::support::metadata::Selection;
use crate::support::named::alternatives;
use crate::support::view::{UnitStyle, View};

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
    /// Units that occur fewer times than this become `<unk>`. By default 20 on `fc`, `ec` and `arguments`, and 5 on
    /// `events`; on `tokens`, 1 for count models and 5 for vectors.
    pub min_count: Option<u64>,
    /// Keeps PropBank's senses, such as `rob.01`. By default they are mapped to FrameNet's frames, such as `Robbery`.
    pub no_framenet: bool,
    /// A TSV file or SemLink folder that maps senses to frames, in place of the shipped table.
    pub frame_map: Option<PathBuf>,
    /// Leaves out connectives, such as `but` and `because`.
    pub no_connectives: bool,
    /// Leaves out the periods that end sentences. With [`no_connectives`](Self::no_connectives) too, an n-gram of `fc`
    /// is made of events alone.
    pub no_periods: bool,
    /// Learns only from the documents whose metadata meets all of these conditions, such as `year>=1900`.
    /// [`CountOptions::conditions`](crate::CountOptions::conditions) describes them.
    pub conditions: Vec<String>,
    /// Folds tokens to lower case.
    pub lowercase: bool,
    /// How many numbers a vector has. By default 300, and 150 for [`ModelKind::Lbl`].
    pub dim: Option<usize>,
    /// How many units on each side make the context. By default 20 for PMI, 10 for skip-gram, and 5 for the others.
    pub window: Option<usize>,
    /// How many times vector models read the corpus. By default 5, and more for a small one.
    pub epochs: Option<usize>,
    /// The seed of a vector model's random choices; 1 by default. On one thread, the same seed gives the same model.
    pub seed: Option<u64>,
    /// The share of documents to keep out of training so that they can serve as a test set, from 0 to
    /// below 1. They are chosen by a hash of their names. Of `sequences`, that share of the lines is kept out.
    pub holdout: Option<f64>,
    /// Trains the model anew instead of updating it. If no other option is set, it keeps all its settings. Otherwise it
    /// keeps its view and kind unless those are set, and every other unset option takes its default.
    pub fresh: bool,
    /// How many earlier generations the model keeps from now on, up to 1,000; at first none. A query names one as
    /// `MODEL@NUMBER`, and [`Store::rollback`](crate::Store::rollback) returns to one.
    pub keep_generations: Option<usize>,
}

fn within(flag: &str, value: Option<usize>, range: RangeInclusive<usize>) -> Result<()> {
    match value {
        Some(value) if !range.contains(&value) => {
            Err(Error::Usage(format!("--{flag} must be from {} to {}, not {value}", range.start(), range.end())))
        }
        _ => Ok(()),
    }
}

/// All that is fixed when a model is created. Two models with one definition learn the same from the same corpus.
#[derive(Clone, PartialEq)]
pub(crate) struct Definition {
    pub kind: ModelKind,
    pub settings: ModelSettings,
    pub projection: Projection,
    pub min_count: u64,
}

impl Definition {
    pub fn of(record: &LanguageRecord) -> Self {
        let LanguageRecord { kind, settings, lexicon: LexiconState { projection, min_count, .. }, .. } = record.clone();
        // The style of the units is the corpus's choice, and no option of the model.
        Self { kind, settings, projection, min_count }.in_style(UnitStyle::default())
    }

    fn in_style(mut self, style: UnitStyle) -> Self {
        self.settings = self.settings.in_style(style);
        self.settings.complete(&mut self.projection);
        self
    }

    /// The record of such a model before it has learned anything from a view with units of this style.
    pub(super) fn into_empty_record(self, style: UnitStyle) -> Result<LanguageRecord> {
        let Self { kind, settings, projection, min_count } = self.in_style(style);
        let (version, lexicon) = (registry::family(kind)?.version(), LexiconState::empty(projection, min_count));
        Ok(LanguageRecord { kind, version, settings, lexicon, state: Vec::new() })
    }
}

impl TrainOptions {
    pub(crate) fn check(&self) -> Result<()> {
        within("order", self.order, 1..=MAX_GRAM)?;
        within("dim", self.dim, 1..=MAX_DIMENSIONS)?;
        within("window", self.window, 1..=MAX_WINDOW)?;
        within("epochs", self.epochs, 1..=MAX_EPOCHS)?;
        within("keep-generations", self.keep_generations, 0..=MAX_KEPT_GENERATIONS)?;
        let wrong = if self.holdout.is_some_and(|share| !(0.0..1.0).contains(&share)) {
            "--holdout must be at least 0 and below 1"
        } else if self.no_framenet && self.frame_map.is_some() {
            "--no-framenet and --frame-map exclude each other"
        } else if self.kind.is_some_and(|kind| !ModelKind::trainable().contains(&kind)) {
            &format!("--model must be {}", alternatives(&ModelKind::trainable()))
        } else {
            return Ok(());
        };
        Err(Error::Usage(wrong.into()))
    }

    /// Whether anything but the view is set.
    pub(super) fn redefines(&self, view: View) -> bool {
        *self != Self { view: self.view.and(Some(view)), fresh: self.fresh, ..Self::default() }
    }

    /// The options that are set and that become named settings of a model of this family.
    fn given_settings(&self, family: &dyn ModelFamily) -> Result<Vec<(&'static str, Value)>> {
        // A family without a seed makes no random choices, so whatever seed is given changes nothing.
        let seed = self.seed.filter(|_| family.settings().iter().any(|setting| setting.name == SEED));
        let conditions = Selection::parse(&self.conditions)?.conditions();
        let all = [
            (ORDER, self.order.map(Value::from)),
            (DIM, self.dim.map(Value::from)),
            (WINDOW, self.window.map(Value::from)),
            (EPOCHS, self.epochs.map(Value::from)),
            (SEED, seed.map(Value::Integer)),
            (HOLDOUT, self.holdout.map(Value::Real)),
            (NO_PERIODS, self.no_periods.then_some(Value::Switch(true))),
            (WHERE, (!conditions.is_empty()).then(|| Value::Text(conditions.join("\n")))),
        ];
        Ok(all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }

    /// The definition of a new model: these options, and defaults for the rest.
    pub(crate) fn define(&self, view: View, kind: ModelKind) -> Result<Definition> {
        let family = registry::family(kind)?;
        let (declared, given) = (family.settings(), self.given_settings(family)?);
        let takes = |name: &str| SHARED_SETTINGS.contains(&name) || declared.iter().any(|setting| setting.name == name);
        if let Some((flag, _)) = given.iter().find(|(name, _)| !takes(name)) {
            return Err(Error::Usage(format!("{kind} models take no --{flag}; leave it out, or set --model")));
        }
        if family.is_verbatim() {
            return self.define_verbatim(view, kind);
        }
        let shared_defaults = [(HOLDOUT, Value::Real(0.0))];
        let defaults = declared.into_iter().filter_map(|setting| Some((setting.name, setting.default?)));
        let split = self.holdout.filter(|&share| share > 0.0).map(|_| (HOLDOUT_BY_LINE, Value::Switch(true)));
        let settings = shared_defaults.into_iter().chain(split).chain(defaults).chain(given).collect();
        let min_count = self.min_count.unwrap_or(match view {
            View::Fc | View::Ec | View::Arguments => 20,
            View::Participants => 10,
            View::Events => 5,
            View::Tokens => family.min_word_count(),
        });
        let names = FrameNames::new(!self.no_framenet, self.frame_map.as_deref());
        let projection = Projection::new(view, names, !self.no_connectives, self.lowercase)?;
        Ok(Definition { kind, settings, projection, min_count: min_count.max(1) }.in_style(UnitStyle::default()))
    }

    fn define_verbatim(&self, view: View, kind: ModelKind) -> Result<Definition> {
        let Self { view: named, kind: given, no_framenet, seed, fresh, .. } = *self;
        let min_count = self.min_count.filter(|&count| count <= 1);
        if *self != (Self { view: named, kind: given, no_framenet, seed, fresh, min_count, ..Self::default() }) {
            return Err(Error::Usage(format!("an {kind} holds all the units of a view as they are; give only --view")));
        }
        Ok(Definition { kind, settings: ModelSettings::default(), projection: Projection::plain(view), min_count: 1 })
    }

    /// How the stored model differs from the options that are set, if it does: `--order 3, not 2`.
    pub(super) fn difference(&self, stored: &Definition) -> Result<Option<String>> {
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
        let Definition { kind, settings, projection, min_count } = stored;
        let (view, names) = (projection.view(), FrameNames::new(false, self.frame_map.as_deref()));
        let wanted = Projection::new(view, names, !self.no_connectives, self.lowercase)?;
        let lacks = |flag: &str, is_lacking: bool| is_lacking.then(|| format!("no --{flag}"));
        let has_other_map = self.frame_map.is_some() && !projection.has_frames_of(&wanted);
        let given = self.given_settings(registry::family(*kind)?)?;
        let differences = [
            differs("view", self.view, Some(view)),
            differs("model", self.kind, Some(*kind)),
            given
                .iter()
                .find_map(|(name, value)| differs(name, Some(value), settings.get(name)))
                .map(|text| text.replace('\n', " and ")),
            differs("min-count", self.min_count.map(|count| count.max(1)), Some(*min_count)),
            lacks("no-framenet", self.no_framenet && projection.maps_frames()),
            lacks("no-connectives", !wanted.connectives && projection.connectives),
            lacks("lowercase", self.lowercase && !projection.lowercase),
            has_other_map.then(|| "another frame map".into()),
        ];
        Ok(differences.into_iter().flatten().next())
    }
}
