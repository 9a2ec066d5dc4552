//! A *probe* is a logistic regression on the vectors that an encoder gives relations. It judges only the family of a
//! sense, and is blended with the classifier that judges from features.

use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView1, Axis, aview1};
use serde::{Deserialize, Serialize};

use super::Reading;
use super::classifiers::labelled;
use super::encoding::{PARTS, encode};
use super::inventory::at_level;
use super::matrix::Matrix;
use crate::corpus::relations::Discourse;
use crate::english::transformer::{Origin, Transformer};
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// How much each part of a relation's vector counts. The connective tells most.
const EMPHASIS: [f32; PARTS] = [1.0, 0.4, 0.4, 0.4, 0.4];
/// Training is by Nesterov's gradient descent on all examples at once. Stopping early is its main regulariser.
const STEPS: usize = 100;
const MOMENTUM: f32 = 0.85;
const HIGHEST_RATE: f32 = 40.0;
const L2_PENALTY: f32 = 0.03;
/// Is added to probabilities, so that neither classifier can rule a family out.
const FLOOR: f32 = 1e-6;

#[derive(Serialize, Deserialize)]
pub(super) struct Probes {
    pub encoder: Origin,
    /// For implicit relations, and for explicit ones. A kind that training lacked has none.
    by_kind: [Option<Probe>; 2],
}

impl Probes {
    /// `vectors` has a row for each relation.
    pub fn opinions(&self, vectors: &Array2<f32>, discourse: &Discourse) -> Vec<Option<Opinion<'_>>> {
        let probes =
            discourse.relations.iter().map(|relation| self.by_kind[usize::from(relation.is_explicit)].as_ref());
        probes.zip(vectors.rows()).map(|(probe, vector)| probe.map(|probe| probe.opinion(vector))).collect()
    }
}

/// What a probe makes of one relation.
pub(super) struct Opinion<'a> {
    families: &'a [String],
    probabilities: Array1<f32>,
}

impl Opinion<'_> {
    /// A family's score, given its probability by the other classifier. The two count equally.
    pub fn blend(&self, family: &str, probability: f32) -> f32 {
        let own = self.families.iter().position(|name| name == family).map_or(0.0, |index| self.probabilities[index]);
        (own + FLOOR) * (probability + FLOOR)
    }
}

#[derive(Serialize, Deserialize)]
struct Probe {
    families: Vec<String>,
    /// A row for each family.
    weights: Matrix,
    bias: Vec<f32>,
}

impl Probe {
    fn opinion(&self, vector: ArrayView1<f32>) -> Opinion<'_> {
        let scores = self.weights.0.dot(&vector) + aview1(&self.bias);
        Opinion { families: &self.families, probabilities: softmax(scores.insert_axis(Axis(0))).remove_axis(Axis(0)) }
    }

    /// `vectors` has a row for each example, and `senses` has the senses that are right for it.
    fn train(mut vectors: Array2<f32>, senses: &[Vec<String>], monitor: &Monitor) -> Result<Self> {
        let families = senses.iter().flatten().map(|sense| at_level(sense, 2).to_owned()).unique().collect_vec();
        let targets = Array2::from_shape_fn((senses.len(), families.len()), |(example, family)| {
            let right = senses[example].iter().filter(|sense| at_level(sense, 2) == families[family]);
            right.count() as f32 / senses[example].len() as f32
        });
        let count = senses.len() as f32;
        let (mean, scales) = standardise(&mut vectors);
        // The loss curves by at most half of the widest variance, so this rate does not overshoot.
        let rate = HIGHEST_RATE.min(2.0 / widest_variance(&vectors));
        let mut weights = Array2::<f32>::zeros((families.len(), vectors.ncols()));
        let (mut velocity, mut bias) = (weights.clone(), (targets.sum_axis(Axis(0)) / count).mapv(f32::ln));
        for step in 0..STEPS {
            monitor.progress("learning from the encoder", step as u64, Some(STEPS as u64), "")?;
            velocity *= MOMENTUM;
            let ahead = &weights + &velocity;
            let errors = (softmax(vectors.dot(&ahead.t()) + &bias) - &targets) / count;
            velocity.scaled_add(-rate, &(errors.t().dot(&vectors) + ahead * (L2_PENALTY / count)));
            weights += &velocity;
            bias.scaled_add(-2.0, &errors.sum_axis(Axis(0)));
        }
        // The stored weights apply to vectors as they come.
        weights *= &scales;
        bias -= &weights.dot(&mean);
        Ok(Self { families, weights: Matrix(weights), bias: bias.to_vec() })
    }
}

/// Centres each column, and scales it by its part's emphasis so that rows have a length of about 1. Returns what was
/// subtracted, and then multiplied by.
fn standardise(vectors: &mut Array2<f32>) -> (Array1<f32>, Array1<f32>) {
    let (mean, width) = (vectors.sum_axis(Axis(0)) / vectors.nrows() as f32, vectors.ncols() / PARTS);
    let length = (width as f32 * EMPHASIS.iter().map(|emphasis| emphasis * emphasis).sum::<f32>()).sqrt();
    let spreads = vectors.std_axis(Axis(0), 0.0);
    let scales = Array1::from_shape_fn(spreads.len(), |at| EMPHASIS[at / width] / length / spreads[at].max(0.01));
    *vectors -= &mean;
    *vectors *= &scales;
    (mean, scales)
}

/// The variance of centred rows in the direction where it is greatest, by power iteration.
fn widest_variance(vectors: &Array2<f32>) -> f32 {
    let (mut random, mut variance) = (fastrand::Rng::with_seed(1), 0.0);
    let mut direction = Array1::from_shape_fn(vectors.ncols(), |_| random.f32() - 0.5);
    for _ in 0..20 {
        let mut next = Array1::<f32>::zeros(vectors.ncols());
        for row in vectors.rows() {
            next.scaled_add(row.dot(&direction) / vectors.nrows() as f32, &row);
        }
        variance = next.dot(&next).sqrt().max(f32::MIN_POSITIVE);
        direction = next / variance;
    }
    variance
}

fn softmax(mut scores: Array2<f32>) -> Array2<f32> {
    for mut row in scores.rows_mut() {
        let top = row.iter().copied().fold(f32::MIN, f32::max);
        row.mapv_inplace(|score| (score - top).exp());
        let sum = row.sum();
        row /= sum;
    }
    scores
}

/// The vectors and senses of labelled relations.
pub(super) struct ProbeExamples<'a> {
    encoder: &'a Transformer,
    /// Implicit relations, and explicit ones.
    by_kind: [(Vec<f32>, Vec<Vec<String>>); 2],
}

impl<'a> ProbeExamples<'a> {
    pub fn new(encoder: &'a Transformer) -> Self {
        Self { encoder, by_kind: Default::default() }
    }

    /// About how much memory they take, with the encoder.
    pub fn bytes(&self) -> usize {
        self.encoder.bytes() + self.by_kind.iter().map(|(vectors, _)| size_of_val(&vectors[..])).sum::<usize>()
    }

    pub fn add(&mut self, discourse: &Discourse, reading: Reading<'_>) -> Result<()> {
        let encoded = encode(self.encoder, discourse, reading)?;
        for (index, right) in labelled(discourse) {
            let (vectors, senses) = &mut self.by_kind[usize::from(discourse.relations[index].is_explicit)];
            vectors.extend(encoded.row(index).iter());
            senses.push(right);
        }
        Ok(())
    }

    pub fn train(self, monitor: &Monitor) -> Result<Probes> {
        let width = PARTS * self.encoder.width();
        let [implicit, explicit] = self.by_kind.map(|(vectors, senses)| {
            let vectors = Array2::from_shape_vec((senses.len(), width), vectors).expect("rows are whole");
            (!senses.is_empty()).then(|| Probe::train(vectors, &senses, monitor)).transpose()
        });
        Ok(Probes { encoder: self.encoder.origin.clone(), by_kind: [implicit?, explicit?] })
    }
}
