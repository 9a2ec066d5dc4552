//! Whether there is enough data for the figures to mean anything, and how much would be.

use itertools::Itertools;

use super::results::{TestResults, Vocabulary};

/// At the paper's minimum count of 20, fewer leave most events unknown, and the neural models barely leave their start.
const MIN_TRAINING_UNITS: u64 = 50_000;
/// With few more types than guesses, any model recalls nearly everything in 30.
const MIN_TYPES: u64 = 100;
/// With this many, a recall's 95% interval is about six points on each side.
const MIN_EVENT_GAPS: u64 = 250;
/// Fewer cannot be resampled with any trust.
const MIN_SEQUENCES: u64 = 5;
/// Wikipedia has about eight words for each unit of `ec`, the sparser view, and a tenth is held out.
pub(super) const ENOUGH_TEXT: &str = "roughly 450,000 words";

/// What a view's training data or one of its test sets has too little of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shortage {
    TrainingUnits(u64),
    Types(u64),
    EventGaps(u64),
    Sequences(u64),
}

impl Shortage {
    pub fn of(vocabulary: &Vocabulary, test: &TestResults) -> Vec<Self> {
        let gaps = test.rows.first().map_or(0, |row| row.frames.cloze_items);
        let all = [
            Self::TrainingUnits(vocabulary.units),
            Self::Types(vocabulary.types),
            Self::EventGaps(gaps),
            Self::Sequences(test.sequences),
        ];
        all.into_iter().filter(|it| it.amounts().0 < it.amounts().1).collect()
    }

    /// What there is, what is needed, and of what.
    fn amounts(self) -> (u64, u64, &'static str) {
        match self {
            Self::TrainingUnits(found) => (found, MIN_TRAINING_UNITS, "units to train on"),
            Self::Types(found) => (found, MIN_TYPES, "different units"),
            Self::EventGaps(found) => (found, MIN_EVENT_GAPS, "hidden events to test on"),
            Self::Sequences(found) => (found, MIN_SEQUENCES, "test sequences"),
        }
    }

    /// A sentence on how to make up for these.
    pub fn advice(shortages: &[Self]) -> String {
        let training = shortages.iter().filter_map(|shortage| match shortage {
            Self::TrainingUnits(found) => Some(*found),
            _ => None,
        });
        if let Some(least) = training.min() {
            let times = grouped(MIN_TRAINING_UNITS.div_ceil(least.max(1)));
            return format!("About {times} times as much text would do, or {ENOUGH_TEXT} of prose like Wikipedia's.");
        }
        let ways = shortages.iter().map(|shortage| match shortage {
            Self::Types(_) => "lower --min-count",
            Self::EventGaps(_) => "raise --max-gaps or --holdout",
            _ => "give a larger --test set",
        });
        format!("Ingest more text, or {}.", ways.unique().join(" and "))
    }
}

impl std::fmt::Display for Shortage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (found, needed, what) = self.amounts();
        write!(f, "too few {what} ({}, where {} are needed)", grouped(found), grouped(needed))
    }
}

impl serde::Serialize for Shortage {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// With a comma between the thousands.
pub(super) fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
