//! Trains the network by AdaGrad, with the loss of [`Loss::Likelihood`](crate::support::learn::Loss::Likelihood).

use std::array::from_fn;
use std::ops::Range;

use itertools::Itertools;

use super::{
    FACTS, Facts, GROUPS, MEMBER_WIDTH, MEMBERS, Network, Row, VALUES, WIDTH, activate, add_scaled, output_of,
};

const EPOCHS: usize = 4;
/// The rate at the start. It falls evenly to zero.
const RATE: f32 = 0.06;
/// The share of facts hidden at each step.
const DROPOUT: f32 = 0.2;
/// Choices with smaller gradients are skipped.
const LEAST_GRADIENT: f32 = 0.005;

/// Rankings to learn from.
#[derive(Default)]
pub(in crate::english::resolver) struct Examples {
    inputs: Vec<u16>,
    /// Each choice's inputs and cost.
    choices: Vec<(Range<usize>, f32)>,
    cases: Vec<Case>,
}

struct Case {
    group: usize,
    inputs: Range<usize>,
    choices: Range<usize>,
}

impl Examples {
    /// A right choice costs 0, and a wrong one about 1.
    pub fn add(&mut self, phrase: &Facts, choices: impl Iterator<Item = (Facts, f32)>) {
        let (inputs, first) = (self.keep(phrase), self.choices.len());
        for (facts, cost) in choices {
            let inputs = self.keep(&facts);
            self.choices.push((inputs, cost));
        }
        self.cases.push(Case { group: phrase.group, inputs, choices: first..self.choices.len() });
    }

    fn keep(&mut self, facts: &Facts) -> Range<usize> {
        self.inputs.extend(&facts.inputs);
        self.inputs.len() - facts.inputs.len()..self.inputs.len()
    }

    /// The same examples and seed give the same network.
    pub fn train(&self, seed: u64) -> Network {
        let mut random = fastrand::Rng::with_seed(seed);
        let outputs = (0..GROUPS).map(|group| (output_of(group), from_fn(|unit| [0.5, -0.5][unit % 2])));
        let inputs = self.inputs.iter().unique().map(|&input| (input, from_fn(|_| 0.1 * (random.f32() - 0.5))));
        let network = Network::new(outputs.chain(inputs));
        let squares = vec![1.0; network.rows.len()];
        let mut descent = Descent { network, squares, random, shown: Vec::new(), choices: Vec::new() };
        let mut cases = self.cases.iter().collect_vec();
        let steps = (EPOCHS * cases.len()) as f32;
        for epoch in 0..EPOCHS {
            descent.random.shuffle(&mut cases);
            for (index, case) in cases.iter().enumerate() {
                descent.learn(self, case, RATE * (1.0 - (epoch * cases.len() + index) as f32 / steps));
            }
        }
        // From now on no fact is hidden.
        descent.network.rows[1 + GROUPS..].as_flattened_mut().iter_mut().for_each(|weight| *weight *= 1.0 - DROPOUT);
        descent.network
    }
}

struct Descent {
    network: Network,
    /// By row: the sum of its squared gradients.
    squares: Vec<f32>,
    random: fastrand::Rng,
    /// The current case's inputs that survived dropout.
    shown: Vec<u16>,
    choices: Vec<Scored>,
}

/// A choice of the current case.
struct Scored {
    shown: Range<usize>,
    is_right: bool,
    hidden: Row,
    /// By member: the score with its cost, and later the loss's derivative with respect to that.
    scores: [f32; MEMBERS],
}

impl Descent {
    fn learn(&mut self, examples: &Examples, case: &Case, rate: f32) {
        let phrase = self.score(examples, case);
        (0..MEMBERS).for_each(|member| self.differentiate(member));
        let Self { network, squares, shown, choices, .. } = self;
        let output = *network.row(output_of(case.group));
        let mut step = |inputs: &[u16], gradient: &Row| {
            let square = gradient.iter().map(|value| value * value).sum::<f32>() / WIDTH as f32;
            for &input in inputs {
                let place = network.place(input);
                squares[place] += square;
                add_scaled(&mut network.rows[place], gradient, -rate / squares[place].sqrt());
            }
        };
        let (mut for_phrase, mut for_output) = ([0.0; WIDTH], [0.0; WIDTH]);
        for choice in choices.iter().filter(|choice| choice.scores.iter().any(|slope| slope.abs() > LEAST_GRADIENT)) {
            let slope = |unit: usize| if choice.hidden[unit] > 0.0 { choice.scores[unit / MEMBER_WIDTH] } else { 0.0 };
            let gradient = from_fn(|unit| slope(unit) * output[unit]);
            step(&shown[choice.shown.clone()], &gradient);
            add_scaled(&mut for_phrase, &gradient, 1.0);
            add_scaled(&mut for_output, &from_fn(|unit| slope(unit) * choice.hidden[unit]), 1.0);
        }
        step(&shown[phrase], &for_phrase);
        step(&[output_of(case.group)], &for_output);
    }

    /// Applies dropout and scores each choice. Gives the phrase's own part of `shown`.
    fn score(&mut self, examples: &Examples, case: &Case) -> Range<usize> {
        // A fact is hidden from all the choices or from none, so that they can still be compared.
        let is_shown: [bool; FACTS] = from_fn(|_| self.random.f32() >= DROPOUT);
        let show = |shown: &mut Vec<u16>, inputs: &Range<usize>| {
            let (start, inputs) = (shown.len(), examples.inputs[inputs.clone()].iter());
            shown.extend(inputs.filter(|&&input| is_shown[usize::from(input) / VALUES % FACTS]));
            start..shown.len()
        };
        self.shown.clear();
        self.choices.clear();
        let phrase = show(&mut self.shown, &case.inputs);
        let (shared, output) = (self.network.sum([0.0; WIDTH], &self.shown), self.network.row(output_of(case.group)));
        for (inputs, cost) in &examples.choices[case.choices.clone()] {
            let shown = show(&mut self.shown, inputs);
            let hidden = self.network.sum(shared, &self.shown[shown.clone()]);
            let scores = from_fn(|member| {
                let units = member * MEMBER_WIDTH..(member + 1) * MEMBER_WIDTH;
                activate(&hidden[units.clone()], &output[units]) + cost
            });
            self.choices.push(Scored { shown, is_right: *cost == 0.0, hidden, scores });
        }
        phrase
    }

    /// Replaces each score by its choice's probability among all choices, less its probability among the right ones.
    fn differentiate(&mut self, member: usize) {
        let top = self.choices.iter().fold(f32::MIN, |top, choice| top.max(choice.scores[member]));
        let (mut all, mut right) = (0.0, 0.0);
        for Scored { scores, is_right, .. } in &mut self.choices {
            scores[member] = (scores[member] - top).max(-60.0).exp();
            all += scores[member];
            right += if *is_right { scores[member] } else { 0.0 };
        }
        for Scored { scores, is_right, .. } in &mut self.choices {
            scores[member] = scores[member] / all - if *is_right { scores[member] / right } else { 0.0 };
        }
    }
}
