//! Scores senses by the rules of the CoNLL-2016 scorer.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::inventory::at_level;

/// How well senses were predicted.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SenseEvaluation {
    /// The scores on relations with a connective.
    pub explicit: SenseScores,
    /// The scores on relations without one.
    pub implicit: SenseScores,
    /// The scores on both together.
    pub all: SenseScores,
}

/// The scores on one kind of relation. A prediction is right if it is any of a relation's senses.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SenseScores {
    /// The share of relations that got a right sense, or 0 if there are none.
    pub accuracy: f64,
    /// How many relations were scored.
    pub count: u64,
    /// The scores of each sense that is gold (a right answer) or was predicted.
    pub by_sense: BTreeMap<String, SenseScore>,
    /// The confusion matrix: `confusion[gold][predicted]` is how many relations with that gold sense got that
    /// prediction.
    pub confusion: BTreeMap<String, BTreeMap<String, u64>>,
}

/// The scores of one sense, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SenseScore {
    /// The share of its predictions that were right.
    pub precision: f64,
    /// The share of the relations with this sense for which it was predicted.
    pub recall: f64,
    /// Their harmonic mean.
    pub f1: f64,
    /// How many relations have it as their gold sense. One with several senses counts under the one predicted, or else
    /// under its first.
    pub count: u64,
}

impl SenseEvaluation {
    pub(super) fn add(&mut self, is_explicit: bool, gold: &[String], predicted: &str, level: u8) {
        let predicted = at_level(predicted, level);
        let Some(gold) = gold.iter().map(|sense| at_level(sense, level)).find_or_first(|&sense| sense == predicted)
        else {
            return;
        };
        for scores in [if is_explicit { &mut self.explicit } else { &mut self.implicit }, &mut self.all] {
            *scores.confusion.entry(gold.into()).or_default().entry(predicted.into()).or_default() += 1;
        }
    }

    /// Works out the figures from the confusion matrices.
    pub(super) fn finished(self) -> Self {
        let [explicit, implicit, all] =
            [self.explicit, self.implicit, self.all].map(|scores| SenseScores::of(scores.confusion));
        Self { explicit, implicit, all }
    }
}

impl SenseScores {
    fn of(confusion: BTreeMap<String, BTreeMap<String, u64>>) -> Self {
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        let right = |sense: &String| confusion.get(sense).and_then(|row| row.get(sense)).copied().unwrap_or(0);
        let score = |sense: &String| {
            let count = confusion.get(sense).map_or(0, |row| row.values().sum());
            let (right, predicted) = (right(sense), confusion.values().filter_map(|row| row.get(sense)).sum());
            let f1 = share(2 * right, count + predicted);
            (sense.clone(), SenseScore { precision: share(right, predicted), recall: share(right, count), f1, count })
        };
        let senses = confusion.keys().chain(confusion.values().flat_map(BTreeMap::keys)).unique();
        let count = confusion.values().flat_map(BTreeMap::values).sum();
        Self {
            accuracy: share(confusion.keys().map(right).sum(), count),
            count,
            by_sense: senses.map(score).collect(),
            confusion,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_sense_is_right_and_a_miss_counts_against_the_first() {
        let mut evaluation = SenseEvaluation::default();
        let both = ["A.x.1".to_owned(), "B.y".to_owned()];
        evaluation.add(true, &both, "B.y", 2);
        evaluation.add(true, &both, "A.x.2", 2);
        evaluation.add(false, &both, "C.z", 2);
        evaluation.add(false, &both[..1], "B.y", 2);
        evaluation.add(false, &[], "B.y", 2);
        let SenseEvaluation { explicit, implicit, all } = evaluation.finished();
        assert_eq!([explicit.accuracy, implicit.accuracy, all.accuracy], [1.0, 0.0, 0.5]);
        assert_eq!(all.count, 4);
        assert_eq!(all.by_sense["A.x"], SenseScore { precision: 1.0, recall: 1.0 / 3.0, f1: 0.5, count: 3 });
        assert_eq!(all.by_sense["B.y"], SenseScore { precision: 0.5, recall: 1.0, f1: 2.0 / 3.0, count: 1 });
        assert_eq!(all.by_sense["C.z"], SenseScore::default());
        assert_eq!(all.confusion["A.x"]["B.y"], 1);
    }
}
