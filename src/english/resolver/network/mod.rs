//! A network with one hidden layer that scores a choice from its [`Facts`]. It finds the combinations of facts that
//! matter, which the linear ranker has to be given.

mod training;

use itertools::izip;

use crate::{Error, Result};
pub(super) use training::Examples;

/// The hidden layer is several small networks side by side. Each is trained alone, and their scores are averaged.
const MEMBERS: usize = 4;
const MEMBER_WIDTH: usize = 16;
const WIDTH: usize = MEMBERS * MEMBER_WIDTH;
/// How many facts there can be, and how many values each can take.
const FACTS: usize = 160;
const VALUES: usize = 40;
/// Each group of phrases has a network of its own.
const GROUPS: usize = 3;
const INPUTS: usize = GROUPS * FACTS * VALUES;

type Row = [f32; WIDTH];

/// What is known of a phrase or a choice: a small number for each of some numbered questions.
pub(super) struct Facts {
    group: usize,
    inputs: Vec<u16>,
}

impl Facts {
    pub fn new(group: usize) -> Self {
        Self { group, inputs: Vec::with_capacity(64) }
    }

    #[inline]
    pub fn add(&mut self, fact: usize, value: usize) {
        debug_assert!((1..FACTS).contains(&fact));
        self.inputs.push(((self.group * FACTS + fact) * VALUES + value.min(VALUES - 1)) as u16);
    }
}

/// No fact has the number 0, so that input's row holds the group's output weights.
fn output_of(group: usize) -> u16 {
    (group * FACTS * VALUES) as u16
}

pub(super) struct Network {
    /// By input: its place in `rows`. Those that training never saw share the first row, which is all zeros.
    places: Vec<u16>,
    rows: Vec<Row>,
}

impl Network {
    /// `rows` has distinct inputs, all below [`INPUTS`].
    fn new(rows: impl Iterator<Item = (u16, Row)>) -> Self {
        let mut network = Self { places: vec![0; INPUTS], rows: vec![[0.0; WIDTH]] };
        for (input, row) in rows {
            network.places[usize::from(input)] = network.rows.len() as u16;
            network.rows.push(row);
        }
        network
    }

    /// Gives the score of each choice for a phrase.
    pub fn scorer(&self, phrase: &Facts) -> impl Fn(&Facts) -> f32 + use<'_> {
        let (shared, output) = (self.sum([0.0; WIDTH], &phrase.inputs), self.row(output_of(phrase.group)));
        move |choice| activate(&self.sum(shared, &choice.inputs), output) / MEMBERS as f32
    }

    #[inline]
    fn place(&self, input: u16) -> usize {
        self.places[usize::from(input)].into()
    }

    #[inline]
    fn row(&self, input: u16) -> &Row {
        &self.rows[self.place(input)]
    }

    #[inline]
    fn sum(&self, mut sum: Row, inputs: &[u16]) -> Row {
        inputs.iter().for_each(|&input| add_scaled(&mut sum, self.row(input), 1.0));
        sum
    }

    /// Each row as its input in two bytes, its scale in four, and a byte for each weight.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for input in (0..INPUTS as u16).filter(|&input| self.place(input) > 0) {
            let row = self.row(input);
            let scale = row.iter().fold(0.0, |largest, weight| weight.abs().max(largest)) / 127.0;
            bytes.extend(input.to_le_bytes().into_iter().chain(scale.to_le_bytes()));
            bytes.extend(row.map(|weight| (weight / scale).round() as i8 as u8));
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (records, rest) = bytes.as_chunks::<{ 6 + WIDTH }>();
        let rows = records.iter().map(|&[low, high, a, b, c, d, weights @ ..]| {
            let scale = f32::from_le_bytes([a, b, c, d]);
            (u16::from_le_bytes([low, high]), weights.map(|weight| f32::from(weight as i8) * scale))
        });
        let inputs = records.iter().map(|record| usize::from(u16::from_le_bytes([record[0], record[1]])));
        if !rest.is_empty() || !inputs.chain([INPUTS]).is_sorted_by(|a, b| a < b) {
            return Err(Error::Damaged("a resolver's network cannot be read".into()));
        }
        Ok(Self::new(rows))
    }
}

#[inline]
fn add_scaled(sum: &mut Row, row: &Row, scale: f32) {
    sum.iter_mut().zip(row).for_each(|(sum, weight)| *sum += scale * weight);
}

#[inline]
fn activate(hidden: &[f32], output: &[f32]) -> f32 {
    // Several partial sums let the compiler use vector instructions.
    let mut sums = [0.0; MEMBER_WIDTH];
    for (hidden, output) in hidden.chunks_exact(MEMBER_WIDTH).zip(output.chunks_exact(MEMBER_WIDTH)) {
        izip!(&mut sums, hidden, output).for_each(|(sum, hidden, weight)| *sum += hidden.max(0.0) * weight);
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    fn facts(fact: usize, value: usize) -> Facts {
        let mut facts = Facts::new(1);
        facts.add(fact, value);
        facts
    }

    #[test]
    fn a_saved_network_knows_a_combination_that_neither_fact_tells() {
        let mut examples = Examples::default();
        for (_, wanted) in iproduct!(0..500, 0..2) {
            examples.add(&facts(1, wanted), (0..2).map(|value| (facts(2, value), f32::from(value != wanted))));
        }
        let bytes = examples.train(1).to_bytes();
        assert_eq!(bytes, examples.train(1).to_bytes());
        let network = Network::from_bytes(&bytes).unwrap();
        for wanted in 0..2 {
            let score = network.scorer(&facts(1, wanted));
            assert!(score(&facts(2, wanted)) > score(&facts(2, 1 - wanted)) + 1.0);
        }
        for damaged in [&bytes[1..], &bytes.repeat(2), &[0xff; 6 + WIDTH]] {
            assert!(matches!(Network::from_bytes(damaged), Err(Error::Damaged(_))));
        }
    }
}
