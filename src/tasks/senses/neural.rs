//! The networks for implicit senses: their shapes, their inputs and their training.

use fastrand::Rng;
use itertools::Itertools;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::case::{Case, Passage, VectorCaches};
use super::network::{BATCH, Example, Input, Network, Row, Shape};
use super::vectors::Item;
use crate::Result;

const WORDS: usize = 0;
const EVENTS: usize = 1;
const FEATURES: usize = 2;

/// The width of vectors that no stored model supplies.
const LEARNED_WIDTH: usize = 48;
/// Whatever occurs fewer times than this in training gets no learned vector of its own.
const LEAST_COUNT: usize = 3;
/// Vectors from stored models are scaled to this length.
const VECTOR_LENGTH: f32 = 3.0;
/// Keeps the sum of a few hundred features' vectors on the scale of the other inputs.
const FEATURE_SCALE: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Design {
    /// Each argument's words and events, padded on both sides, feed a hidden layer of its own.
    Paper,
    /// Both arguments' padded words feed one hidden layer.
    Words,
    /// Each argument is given as its mean word vector, its head's vector and its mean event vector. The sparse features
    /// feed a separate hidden layer.
    Pooled,
}

impl Design {
    pub fn epochs(self) -> usize {
        match self {
            Self::Paper | Self::Words => 15,
            Self::Pooled => 5,
        }
    }

    /// The learning rate, with this share of the training left.
    fn rate(self, left: f32) -> f32 {
        match self {
            Self::Paper | Self::Words => 0.1,
            Self::Pooled => 0.4 * left,
        }
    }
}

/// How many words and events an argument is padded or cut to.
#[derive(Clone, Copy)]
pub(super) struct Padding {
    words: usize,
    events: usize,
}

impl Padding {
    /// Nine in ten of GUM's arguments fit.
    pub const SHORT: Self = Self { words: 30, events: 6 };

    /// Enough for the longest argument of these cases.
    pub fn whole(cases: &[&Case]) -> Self {
        let longest = |length: fn(&Passage) -> usize| cases.iter().flat_map(|case| &case.passages).map(length).max();
        let (words, events) = (longest(|passage| passage.words.len()), longest(|passage| passage.events.len()));
        Self { words: words.unwrap_or(0), events: events.unwrap_or(0) }
    }

    /// That which a network was built for.
    pub fn of(network: &Network) -> Self {
        Self { words: network.slots_of(WORDS) / 2, events: network.slots_of(EVENTS) / 2 }
    }
}

/// Turns cases into a network's inputs.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Encoder {
    design: Design,
    /// For each table of vectors, the keys that have a learned row, in ascending order. One further row is shared by
    /// all other words or events.
    keys: [Vec<u64>; 3],
}

impl Encoder {
    pub fn new(design: Design, cases: &[&Case]) -> Self {
        let frequent = |keys: Vec<u64>| {
            keys.into_iter()
                .sorted_unstable()
                .dedup_with_count()
                .filter(|&(count, _)| count >= LEAST_COUNT)
                .map(|(_, key)| key)
                .collect()
        };
        let unknown = |items: fn(&Passage) -> &Vec<Item>| {
            let items = cases.iter().flat_map(|case| &case.passages).flat_map(items);
            frequent(items.filter(|item| item.row.is_none()).map(|item| item.key).collect())
        };
        let features = cases.iter().flat_map(|case| features(design, case)).map(|(key, _)| key);
        Self {
            design,
            keys: [unknown(|passage| &passage.words), unknown(|passage| &passage.events), frequent(features.collect())],
        }
    }

    pub fn shape(&self, tables: &VectorCaches<'_>, padding: Padding, classes: usize) -> Shape {
        let widths = [tables.words.width(), tables.events.width(), None].map(|width| width.unwrap_or(LEARNED_WIDTH));
        let per_argument = |tables: &[usize], towers: [usize; 2]| {
            towers.into_iter().flat_map(|tower| tables.iter().map(move |&table| (table, tower))).collect_vec()
        };
        let padded = [vec![WORDS; padding.words], vec![EVENTS; padding.events]].concat();
        let (towers, mut slots, shared) = match self.design {
            Design::Paper => (vec![175, 350], per_argument(&padded, [0, 1]), Some(700)),
            Design::Words => (vec![350], per_argument(&padded[..padding.words], [0, 0]), None),
            Design::Pooled => (vec![32, 32, 128], per_argument(&[WORDS, WORDS, EVENTS], [0, 1]), None),
        };
        slots.push((FEATURES, towers.len() - 1));
        Shape {
            tables: self.keys.iter().map(|keys| keys.len() + 1).zip(widths).collect(),
            towers,
            slots,
            shared,
            classes,
        }
    }

    pub fn input(&self, case: &Case, padding: Padding) -> Input {
        let mean = |table: usize, items: &[Item]| {
            let keys = &self.keys[table];
            let learned = |item: &Item| Row::Learned(keys.binary_search(&item.key).unwrap_or(keys.len()) as u32);
            let weight = VECTOR_LENGTH / items.len() as f32;
            items.iter().map(|item| (item.row.map_or_else(|| learned(item), Row::Fixed), weight)).collect_vec()
        };
        let mut input = Input::new();
        for Passage { words, head, events } in &case.passages {
            if self.design == Design::Pooled {
                input.extend([mean(WORDS, words), mean(WORDS, head.as_slice()), mean(EVENTS, events)]);
                continue;
            }
            input.resize(input.len() + padding.words.saturating_sub(words.len()), Vec::new());
            input.extend(words.chunks(1).take(padding.words).map(|word| mean(WORDS, word)));
            if self.design == Design::Paper {
                input.extend(
                    events
                        .chunks(1)
                        .map(|event| mean(EVENTS, event))
                        .pad_using(padding.events, |_| Vec::new())
                        .take(padding.events),
                );
            }
        }
        let row = |(key, strength): (u64, f32)| {
            Some((Row::Learned(self.keys[FEATURES].binary_search(&key).ok()? as u32), FEATURE_SCALE * strength))
        };
        input.push(features(self.design, case).filter_map(row).collect());
        input
    }
}

/// The sparse features that a network takes. The paper's networks take only those from the `fc` model.
fn features(design: Design, case: &Case) -> impl Iterator<Item = (u64, f32)> {
    if design == Design::Pooled { &case.features } else { &case.frames }.iter()
}

pub(super) fn fixed<'a>(tables: &'a VectorCaches<'_>) -> [ArrayView2<'a, f32>; 2] {
    [tables.words.view(), tables.events.view()]
}

/// A row of probabilities for each input.
pub(super) fn probabilities(network: &Network, inputs: &[Input], tables: &VectorCaches<'_>) -> Vec<Vec<f32>> {
    let rows = |batch: Array2<f32>| batch.rows().into_iter().map(|row| row.to_vec()).collect_vec();
    inputs
        .chunks(8 * BATCH)
        .flat_map(|batch| rows(network.probabilities(&batch.iter().collect_vec(), &fixed(tables))))
        .collect()
}

/// Trains a network on these examples, and shows it to `after_epoch` after each pass.
pub(super) fn fit(
    encoder: &Encoder,
    mut network: Network,
    mut examples: Vec<Example<'_>>,
    tables: &VectorCaches<'_>,
    (epochs, rng): (usize, &mut Rng),
    mut after_epoch: impl FnMut(&Network) -> Result<()>,
) -> Result<Network> {
    let steps = epochs * examples.len().div_ceil(BATCH);
    let mut rates = (1..=steps).rev().map(|left| encoder.design.rate(left as f32 / steps as f32));
    for _ in 0..epochs {
        rng.shuffle(&mut examples);
        for (batch, rate) in examples.chunks(BATCH).zip(&mut rates) {
            network.step(batch, &fixed(tables), rate, Some(rng));
        }
        after_epoch(&network)?;
    }
    Ok(network)
}
