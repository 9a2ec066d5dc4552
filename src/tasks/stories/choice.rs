//! Choosing the likelier continuation or cause.

use serde::{Deserialize, Serialize};

use super::mean_lifts;
use crate::models::query::{OpenModel, Side};
use crate::support::error::{Error, Result};
use crate::support::named::by_name;

const MAX_OPTIONS: usize = 100;

/// How the right option stands to the context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AsksFor {
    /// It comes before the context.
    Cause,
    /// It follows the context.
    #[default]
    Effect,
}

impl AsksFor {
    /// Both.
    pub const ALL: &[Self] = &[Self::Cause, Self::Effect];

    /// Its name in an item's `asks_for`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cause => "cause",
            Self::Effect => "effect",
        }
    }
}

by_name!(AsksFor, "kind of question");

/// A context, and the options to choose from. Each is English or units.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// What is known to have happened.
    pub context: String,
    /// From 2 to 100.
    pub options: Vec<String>,
    /// By default, what follows.
    pub asks_for: AsksFor,
}

impl Question {
    /// Asks which of the options follows the context.
    pub fn new(context: impl Into<String>, options: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            context: context.into(),
            options: options.into_iter().map(Into::into).collect(),
            asks_for: AsksFor::Effect,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.options.len() {
            2..=MAX_OPTIONS => Ok(()),
            count => {
                Err(Error::input("the question", None, format!("give from 2 to {MAX_OPTIONS} options, not {count}")))
            }
        }
    }
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// The option with the highest score, counted from 0. Of several, it is the first.
    pub choice: usize,
    /// For each option: how much likelier the context makes its events, as the mean of a natural logarithm. It is 0 if
    /// the model knows none of them, or none of the context's.
    pub scores: Vec<f64>,
    /// Whether another option has the same score, so that the choice says nothing.
    pub tied: bool,
}

/// `question` is in units.
pub(crate) fn choose(model: &OpenModel, question: &Question) -> Result<Choice> {
    let side = if question.asks_for == AsksFor::Cause { Side::Before } else { Side::After };
    let options = Vec::from_iter(question.options.iter().map(String::as_str));
    let scores = mean_lifts(model, &[&question.context], side, &options)?.swap_remove(0);
    let best = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut winners = (0..scores.len()).filter(|&option| scores[option] == best);
    Ok(Choice { choice: winners.next().unwrap_or(0), tied: winners.next().is_some(), scores })
}

/// The share of questions that were answered rightly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// From 0 to 1.
    pub accuracy: f64,
    /// Wilson's 95% interval around it.
    pub interval: [f64; 2],
    /// How many answers were right.
    pub correct: u64,
    /// How many questions had a known answer.
    pub items: u64,
}

impl Accuracy {
    /// `None` if there were no items.
    pub fn new(correct: u64, items: u64) -> Option<Self> {
        const Z: f64 = 1.959964;
        let (n, accuracy) = (items as f64, correct as f64 / items as f64);
        let (centre, scale) = (accuracy + Z * Z / (2.0 * n), 1.0 + Z * Z / n);
        let spread = Z * (accuracy * (1.0 - accuracy) / n + Z * Z / (4.0 * n * n)).sqrt();
        let interval = [centre - spread, centre + spread].map(|bound| (bound / scale).clamp(0.0, 1.0));
        (items > 0).then_some(Self { accuracy, interval, correct, items })
    }
}
