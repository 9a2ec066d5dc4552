//! Training by AdaGrad (Duchi et al. 2011) with averaged weights. The same cases and seed give the same model.

use std::ops::Range;

use hashbrown::HashMap;
use itertools::Itertools;

use super::features::Key;
use super::table::Cell;
use super::{Class, Features, MAX_CLASSES, Weights};
use crate::Result;

/// Smaller gradients are skipped, which keeps the rows of weights sparse.
const LEAST_GRADIENT: f32 = 0.005;

/// What training minimises. If a case has several correct answers, neither loss minds which of them wins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Loss {
    /// A support vector machine: the best correct answer must beat each wrong one by that one's cost.
    Hinge,
    /// The negative log of the correct answers' summed probability, each wrong answer's score raised by its cost.
    Likelihood,
}

/// How to train.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Training {
    pub loss: Loss,
    pub epochs: usize,
    pub rate: f32,
    /// The share of indicator features hidden at each step. This is the regulariser.
    pub dropout: f32,
    /// Indicator features that occur fewer times are ignored.
    pub min_count: u32,
    /// Weights of smaller magnitude are left out of the model.
    pub prune: f32,
    /// Weights are rounded to multiples of this.
    pub step: f32,
    pub seed: u64,
}

impl Default for Training {
    fn default() -> Self {
        let loss = Loss::Hinge;
        Self { loss, epochs: 10, rate: 0.1, dropout: 0.1, min_count: 1, prune: 0.0, step: 1.0 / 256.0, seed: 1 }
    }
}

/// One set of features, with the answers that it is scored for. A classifier's case has one, and a ranker's case has
/// one for each candidate.
struct Description {
    indicators: Range<usize>,
    reals: Range<usize>,
    answers: Range<usize>,
}

struct Answer {
    class: Class,
    /// The penalty for choosing this answer; zero if it is correct.
    cost: f32,
}

/// Collects cases, then learns from them. A case with no correct answer, or no wrong one, teaches nothing.
#[derive(Default)]
pub(crate) struct Trainer {
    ids: HashMap<Key, u32>,
    /// How often each feature occurs, by feature id.
    counts: Vec<u32>,
    indicators: Vec<u32>,
    reals: Vec<(u32, f32)>,
    answers: Vec<Answer>,
    descriptions: Vec<Description>,
    /// Each case is a range of `descriptions`.
    cases: Vec<Range<usize>>,
}

impl Trainer {
    /// Adds a choice among classes, which are below [`MAX_CLASSES`]. A wrong class costs 1.
    pub fn add_classes(
        &mut self,
        features: &Features,
        candidates: impl IntoIterator<Item = Class>,
        is_correct: impl Fn(Class) -> bool,
    ) {
        let answers = candidates.into_iter().map(|class| Answer { class, cost: f32::from(!is_correct(class)) });
        self.describe(features, answers);
        self.end_case();
    }

    /// Adds a candidate to the ranking that [`Self::end_case`] closes. A correct one costs 0, a wrong one about 1.
    pub fn add_candidate(&mut self, features: &Features, cost: f32) {
        self.describe(features, [Answer { class: 0, cost }]);
    }

    pub fn end_case(&mut self) {
        let start = self.cases.last().map_or(0, |case| case.end);
        self.cases.push(start..self.descriptions.len());
    }

    /// About how much memory the cases take, with what training will add.
    pub fn bytes(&self) -> usize {
        const PER_FEATURE: usize = 80;
        size_of_val(&*self.indicators)
            + size_of_val(&*self.reals)
            + size_of_val(&*self.answers)
            + size_of_val(&*self.descriptions)
            + 2 * size_of_val(&*self.cases)
            + PER_FEATURE * self.counts.len()
    }

    fn describe(&mut self, features: &Features, answers: impl IntoIterator<Item = Answer>) {
        let starts = (self.indicators.len(), self.reals.len(), self.answers.len());
        for &key in &features.indicators {
            let id = self.count(key);
            self.indicators.push(id);
        }
        for &(key, strength) in &features.reals {
            let id = self.count(key);
            self.reals.push((id, strength));
        }
        self.answers.extend(answers.into_iter().filter(|answer| usize::from(answer.class) < MAX_CLASSES));
        self.descriptions.push(Description {
            indicators: starts.0..self.indicators.len(),
            reals: starts.1..self.reals.len(),
            answers: starts.2..self.answers.len(),
        });
    }

    fn count(&mut self, key: Key) -> u32 {
        let id = *self.ids.entry(key).or_insert_with(|| {
            self.counts.push(0);
            self.counts.len() as u32 - 1
        });
        self.counts[id as usize] = self.counts[id as usize].saturating_add(1);
        id
    }

    fn answers_of(&self, case: &[Description]) -> &[Answer] {
        case.first().zip(case.last()).map_or(&[], |(first, last)| &self.answers[first.answers.start..last.answers.end])
    }

    pub fn train(&self, training: &Training) -> Result<Weights> {
        let teaches = |case: &&[Description]| {
            let answers = self.answers_of(case);
            answers.iter().any(|answer| answer.cost == 0.0) && answers.iter().any(|answer| answer.cost > 0.0)
        };
        let mut cases = self.cases.iter().map(|case| &self.descriptions[case.clone()]).filter(teaches).collect_vec();
        let mut descent = Descent {
            trainer: self,
            training,
            rows: vec![Vec::new(); self.counts.len()],
            random: fastrand::Rng::with_seed(training.seed),
            shown: Vec::new(),
            shown_ranges: Vec::new(),
            scores: Vec::new(),
            steep: Vec::new(),
        };
        let steps = (cases.len() * training.epochs) as f32;
        for epoch in 0..training.epochs {
            descent.random.shuffle(&mut cases);
            for (index, case) in cases.iter().enumerate() {
                // The mean is over the last three quarters of training.
                let remaining = 1.0 - (epoch * cases.len() + index) as f32 / steps;
                descent.learn(case, (remaining / 0.75).min(1.0));
            }
        }
        self.quantise(&descent.rows, training)
    }

    fn quantise(&self, parameters: &[Vec<Parameter>], training: &Training) -> Result<Weights> {
        let (mut rows, mut cells) = (Vec::new(), Vec::new());
        for (&key, &id) in self.ids.iter().sorted_unstable() {
            let start = cells.len();
            let kept = parameters[id as usize].iter().filter(|parameter| parameter.mean.abs() >= training.prune);
            let rounded =
                kept.map(|kept| Cell { class: kept.class, steps: (kept.mean / training.step).round() as i16 });
            cells.extend(rounded.filter(|cell| cell.steps != 0));
            if cells.len() > start {
                rows.push((key, (cells.len() - start) as u8));
            }
        }
        Weights::new(training.step, rows.into_iter(), cells.into_iter())
    }
}

/// A feature's weight for one class, made when it first has a gradient.
#[derive(Clone)]
struct Parameter {
    class: Class,
    weight: f32,
    squared_gradients: f32,
    /// What the weight's mean over the whole training will be if it never changes again.
    mean: f32,
}

struct Descent<'a> {
    trainer: &'a Trainer,
    training: &'a Training,
    /// Each feature's parameters in order of class, by feature id.
    rows: Vec<Vec<Parameter>>,
    random: fastrand::Rng,
    /// The current case's features that survived dropout, and the range of them that belongs to each description.
    shown: Vec<(u32, f32)>,
    shown_ranges: Vec<Range<usize>>,
    /// The score of each answer of the current case.
    scores: Vec<f32>,
    /// For one description, the classes whose gradients are large enough to apply.
    steep: Vec<(Class, f32)>,
}

impl Descent<'_> {
    /// Takes one gradient step on a case. The change is also added to the mean weights, multiplied by `share`.
    fn learn(&mut self, case: &[Description], share: f32) {
        self.score(case);
        let answers = self.trainer.answers_of(case);
        match self.training.loss {
            Loss::Hinge => hinge_gradient(&mut self.scores, answers),
            Loss::Likelihood => likelihood_gradient(&mut self.scores, answers),
        }
        let Self { trainer, training, rows, shown, shown_ranges, scores, steep, .. } = self;
        let mut gradients = scores.iter().copied();
        for (description, range) in case.iter().zip(shown_ranges) {
            let classes = trainer.answers[description.answers.clone()].iter().map(|answer| answer.class);
            steep.clear();
            steep.extend(classes.zip(&mut gradients).filter(|(_, gradient)| gradient.abs() >= LEAST_GRADIENT));
            if steep.is_empty() {
                continue;
            }
            for &(id, strength) in &shown[range.clone()] {
                let row = &mut rows[id as usize];
                // Classes mostly come in ascending order, so one pass finds them all.
                let mut index = 0;
                for &(class, gradient) in &*steep {
                    index = seek(row, index, class);
                    let (parameter, gradient) = (&mut row[index], gradient * strength);
                    parameter.squared_gradients += gradient * gradient;
                    let change = training.rate * gradient / parameter.squared_gradients.sqrt();
                    parameter.weight -= change;
                    parameter.mean -= change * share;
                }
            }
        }
    }

    /// Applies dropout to the features, and scores each answer with its cost added.
    fn score(&mut self, case: &[Description]) {
        let Self { trainer, training, rows, random, shown, shown_ranges, scores, .. } = self;
        shown.clear();
        shown_ranges.clear();
        scores.clear();
        let strength = 1.0 / (1.0 - training.dropout);
        let mut by_class = [0.0; MAX_CLASSES];
        for description in case {
            let start = shown.len();
            let indicators = trainer.indicators[description.indicators.clone()].iter();
            let frequent = indicators.filter(|&&id| trainer.counts[id as usize] >= training.min_count);
            shown.extend(frequent.filter(|_| random.f32() >= training.dropout).map(|&id| (id, strength)));
            shown.extend(&trainer.reals[description.reals.clone()]);
            shown_ranges.push(start..shown.len());

            let answers = &trainer.answers[description.answers.clone()];
            answers.iter().for_each(|answer| by_class[usize::from(answer.class)] = answer.cost);
            for &(id, strength) in &shown[start..] {
                for parameter in &rows[id as usize] {
                    by_class[usize::from(parameter.class)] += parameter.weight * strength;
                }
            }
            scores.extend(answers.iter().map(|answer| by_class[usize::from(answer.class)]));
        }
    }
}

/// The index of the parameter for `class`, which is made if the row has none. The search starts at `hint`.
#[inline]
fn seek(row: &mut Vec<Parameter>, hint: usize, class: Class) -> usize {
    let mut index = if row.get(hint).is_some_and(|parameter| parameter.class <= class) { hint } else { 0 };
    while row.get(index).is_some_and(|parameter| parameter.class < class) {
        index += 1;
    }
    if row.get(index).is_none_or(|parameter| parameter.class != class) {
        // Starting above zero keeps a slight first gradient from taking a full step.
        row.insert(index, Parameter { class, weight: 0.0, squared_gradients: 0.1, mean: 0.0 });
    }
    index
}

/// The index and score of the best correct answer, or of the best wrong one.
fn best(scores: &[f32], answers: &[Answer], correct: bool) -> (usize, f32) {
    let among = scores.iter().copied().enumerate().filter(|&(index, _)| (answers[index].cost == 0.0) == correct);
    among.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

/// Replaces each score by the loss's derivative with respect to it.
fn hinge_gradient(scores: &mut [f32], answers: &[Answer]) {
    let (correct, wrong) = (best(scores, answers, true), best(scores, answers, false));
    scores.fill(0.0);
    if wrong.1 > correct.1 {
        (scores[correct.0], scores[wrong.0]) = (-1.0, 1.0);
    }
}

/// Replaces each score by its answer's probability among all answers, less its probability among the correct ones.
fn likelihood_gradient(scores: &mut [f32], answers: &[Answer]) {
    let top_correct = best(scores, answers, true).1;
    let top = top_correct.max(best(scores, answers, false).1);
    let odds = |score: f32, answer: &Answer| {
        ((score - top).exp(), if answer.cost == 0.0 { (score - top_correct).exp() } else { 0.0 })
    };
    let all_odds = scores.iter().zip(answers).map(|(&score, answer)| odds(score, answer));
    let totals = all_odds.fold((0.0, 0.0), |totals, odds| (totals.0 + odds.0, totals.1 + odds.1));
    for (score, answer) in scores.iter_mut().zip(answers) {
        let (among_all, among_correct) = odds(*score, answer);
        *score = among_all / totals.0 - among_correct / totals.1;
    }
}
