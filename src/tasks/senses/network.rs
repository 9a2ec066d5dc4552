//! A feed-forward network over bags of vectors, trained by minibatch SGD on the log-likelihood.
//!
//! An input is a list of *slots*, each the weighted sum of some rows of a table of vectors. A *tower* is one ReLU
//! layer over its slots. The towers feed a shared ReLU layer, if there is one, and then a softmax. An empty slot is
//! padding, and costs nothing.

use fastrand::Rng;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, s};
use serde::{Deserialize, Serialize};

use super::matrix::Matrix;

const INPUT_DROPOUT: f32 = 0.2;
const HIDDEN_DROPOUT: f32 = 0.5;
pub(super) const BATCH: usize = 32;

/// A vector that goes into a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Row {
    /// A row of a stored model's vectors, which training never changes.
    Fixed(u32),
    /// A row of the network's own table, which starts near zero and is learned.
    Learned(u32),
}

/// The weighted rows of each slot.
pub(super) type Input = Vec<Vec<(Row, f32)>>;

/// The vectors of stored models, by table.
pub(super) type Fixed<'a> = [ArrayView2<'a, f32>];

pub(super) struct Shape {
    /// The number of learned rows and the width of each table.
    pub tables: Vec<(usize, usize)>,
    /// How many neurons each tower has.
    pub towers: Vec<usize>,
    /// The table and the tower of each slot.
    pub slots: Vec<(usize, usize)>,
    pub shared: Option<usize>,
    pub classes: usize,
}

impl Shape {
    /// How many bytes the weights of the towers take. They are nearly all of a network with many slots.
    pub fn bytes(&self) -> usize {
        size_of::<f32>()
            * self.slots.iter().map(|&(table, tower)| self.tables[table].1 * self.towers[tower]).sum::<usize>()
    }
}

pub(super) struct Example<'a> {
    pub input: &'a Input,
    pub class: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Network {
    tables: Vec<Matrix>,
    slots: Vec<Slot>,
    /// The biases of all towers' neurons, side by side.
    tower_bias: Matrix,
    /// The shared layer, if any, and the output layer.
    layers: Vec<Layer>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Slot {
    table: usize,
    /// Where its tower's units begin among those of all towers.
    first_unit: usize,
    weights: Matrix,
}

#[derive(Clone, Serialize, Deserialize)]
struct Layer {
    weights: Matrix,
    bias: Matrix,
}

/// What a slot held in a batch.
struct Filled {
    /// The inputs in which it is not padding.
    inputs: Vec<usize>,
    vectors: Array2<f32>,
}

/// What the backward pass needs of the forward pass.
struct Pass {
    slots: Vec<Filled>,
    /// The input of each layer.
    activations: Vec<Array2<f32>>,
    probabilities: Array2<f32>,
}

impl Network {
    pub fn new(shape: &Shape, rng: &mut Rng) -> Self {
        let mut uniform = |size: (usize, usize), bound: f32| {
            Matrix(Array2::from_shape_simple_fn(size, || (2.0 * rng.f32() - 1.0) * bound))
        };
        let glorot = |inputs: usize, outputs: usize| (6.0 / (inputs + outputs) as f32).sqrt();
        let tables = shape.tables.iter().map(|&size| uniform(size, 0.05)).collect();
        let slots = shape.slots.iter().map(|&(table, tower)| {
            let inputs = shape.slots.iter().filter(|slot| slot.1 == tower).map(|slot| shape.tables[slot.0].1).sum();
            let units = shape.towers[tower];
            let weights = uniform((shape.tables[table].1, units), glorot(inputs, units));
            Slot { table, first_unit: shape.towers[..tower].iter().sum(), weights }
        });
        let slots = slots.collect();
        let sizes: Vec<_> =
            [shape.towers.iter().sum()].into_iter().chain(shape.shared).chain([shape.classes]).collect();
        let layers = sizes.windows(2).map(|size| Layer {
            weights: uniform((size[0], size[1]), glorot(size[0], size[1])),
            bias: Matrix(Array2::zeros((1, size[1]))),
        });
        Self { tables, slots, tower_bias: Matrix(Array2::zeros((1, sizes[0]))), layers: layers.collect() }
    }

    /// How many slots take their vectors from this table.
    pub fn slots_of(&self, table: usize) -> usize {
        self.slots.iter().filter(|slot| slot.table == table).count()
    }

    /// A row of class probabilities for each input.
    pub fn probabilities(&self, inputs: &[&Input], fixed: &Fixed<'_>) -> Array2<f32> {
        self.forward(inputs, fixed, None).probabilities
    }

    /// One step down the gradient of the batch's mean loss, with dropout if there is an `rng`.
    pub fn step(&mut self, batch: &[Example<'_>], fixed: &Fixed<'_>, rate: f32, rng: Option<&mut Rng>) {
        let inputs: Vec<_> = batch.iter().map(|example| example.input).collect();
        let kept = |dropout: f32| if rng.is_some() { 1.0 - dropout } else { 1.0 };
        let (kept_input, kept_hidden) = (kept(INPUT_DROPOUT), kept(HIDDEN_DROPOUT));
        let Pass { slots, activations, probabilities: mut delta } = self.forward(&inputs, fixed, rng);
        for (mut row, example) in delta.rows_mut().into_iter().zip(batch) {
            row[example.class] -= 1.0;
            row *= -rate / batch.len() as f32;
        }
        for (layer, activation) in self.layers.iter_mut().zip(&activations).rev() {
            let below = back_through(&delta, &layer.weights.0, activation, kept_hidden);
            general_mat_mul(1.0, &activation.t(), &delta, 1.0, &mut layer.weights.0);
            layer.bias.0 += &delta.sum_axis(Axis(0));
            delta = below;
        }
        self.tower_bias.0 += &delta.sum_axis(Axis(0));
        for (index, (slot, filled)) in self.slots.iter_mut().zip(&slots).enumerate() {
            let delta = delta.slice(s![.., slot.first_unit..slot.first_unit + slot.weights.0.ncols()]);
            let delta = delta.select(Axis(0), &filled.inputs);
            let bag = |at: usize| &inputs[filled.inputs[at]][index];
            let learns = |&at: &usize| bag(at).iter().any(|(row, _)| matches!(row, Row::Learned(_)));
            let learning: Vec<_> = (0..filled.inputs.len()).filter(learns).collect();
            let vectors = filled.vectors.select(Axis(0), &learning);
            let below = back_through(&delta.select(Axis(0), &learning), &slot.weights.0, &vectors, kept_input);
            for (&at, change) in learning.iter().zip(below.rows()) {
                for &(row, weight) in bag(at) {
                    if let Row::Learned(row) = row {
                        add_scaled(self.tables[slot.table].0.row_mut(row as usize), weight, change);
                    }
                }
            }
            general_mat_mul(1.0, &filled.vectors.t(), &delta, 1.0, &mut slot.weights.0);
        }
    }

    fn forward(&self, inputs: &[&Input], fixed: &Fixed<'_>, mut rng: Option<&mut Rng>) -> Pass {
        let mut sums = Array2::zeros((inputs.len(), self.tower_bias.0.len())) + &self.tower_bias.0;
        let mut slots = Vec::with_capacity(self.slots.len());
        for (index, slot) in self.slots.iter().enumerate() {
            let mut filled = self.fill(index, inputs, fixed);
            drop_out(&mut filled.vectors, INPUT_DROPOUT, rng.as_deref_mut());
            for (&input, product) in filled.inputs.iter().zip(filled.vectors.dot(&slot.weights.0).rows()) {
                let mut units = sums.slice_mut(s![input, slot.first_unit..slot.first_unit + product.len()]);
                units += &product;
            }
            slots.push(filled);
        }
        let mut activations = Vec::with_capacity(self.layers.len());
        for layer in &self.layers {
            sums.mapv_inplace(|sum: f32| sum.max(0.0));
            drop_out(&mut sums, HIDDEN_DROPOUT, rng.as_deref_mut());
            let next = sums.dot(&layer.weights.0) + &layer.bias.0;
            activations.push(std::mem::replace(&mut sums, next));
        }
        for mut row in sums.rows_mut() {
            let highest = row.fold(f32::MIN, |highest, &logit| highest.max(logit));
            // The floor keeps subnormal numbers, which are very slow, out of the gradients.
            row.mapv_inplace(|logit| (logit - highest).max(-30.0).exp());
            let total = row.sum();
            row /= total;
        }
        Pass { slots, activations, probabilities: sums }
    }

    fn fill(&self, slot: usize, inputs: &[&Input], fixed: &Fixed<'_>) -> Filled {
        let table = self.slots[slot].table;
        let present: Vec<_> = (0..inputs.len()).filter(|&input| !inputs[input][slot].is_empty()).collect();
        let mut vectors = Array2::zeros((present.len(), self.tables[table].0.ncols()));
        for (&input, mut vector) in present.iter().zip(vectors.rows_mut()) {
            for &(row, weight) in &inputs[input][slot] {
                let source = match row {
                    Row::Fixed(row) => fixed[table].row(row as usize),
                    Row::Learned(row) => self.tables[table].0.row(row as usize),
                };
                add_scaled(vector.view_mut(), weight, source);
            }
        }
        Filled { inputs: present, vectors }
    }
}

/// On rows this short, `scaled_add` spends longer choosing a loop than running it.
#[inline]
fn add_scaled(mut target: ArrayViewMut1<'_, f32>, weight: f32, source: ArrayView1<'_, f32>) {
    match (target.as_slice_mut(), source.as_slice()) {
        (Some(target), Some(source)) => target.iter_mut().zip(source).for_each(|(sum, value)| *sum += weight * value),
        _ => target.scaled_add(weight, &source),
    }
}

/// Zeroes a share of the values and scales up the rest, so that prediction needs no correction.
fn drop_out(values: &mut Array2<f32>, share: f32, rng: Option<&mut Rng>) {
    if let Some(rng) = rng {
        values.map_inplace(|value| *value *= f32::from(rng.f32() >= share) / (1.0 - share));
    }
}

/// Passes the gradient back to a layer's inputs. An input of zero was dropped out or cut off by ReLU, so it gets none.
fn back_through(delta: &Array2<f32>, weights: &Array2<f32>, inputs: &Array2<f32>, kept: f32) -> Array2<f32> {
    let mut below = delta.dot(&weights.t());
    below.zip_mut_with(inputs, |change, &input| *change *= f32::from(input != 0.0) / kept);
    below
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn parameters(network: &mut Network) -> Vec<&mut f32> {
        let Network { tables, slots, tower_bias, layers } = network;
        let layers = layers.iter_mut().flat_map(|layer| layer.weights.0.iter_mut().chain(&mut layer.bias.0));
        let slots = slots.iter_mut().flat_map(|slot| &mut slot.weights.0);
        tables.iter_mut().flat_map(|table| &mut table.0).chain(slots).chain(&mut tower_bias.0).chain(layers).collect()
    }

    #[test]
    fn a_step_follows_the_numerical_gradient() {
        let shape = Shape {
            tables: vec![(2, 3)],
            towers: vec![4, 5],
            slots: vec![(0, 0), (0, 1), (0, 1)],
            shared: Some(6),
            classes: 3,
        };
        let stored = array![[1.0, -2.0, 0.5], [-1.5, 0.7, 2.0]];
        let fixed = [stored.view()];
        let mixed = |row| vec![(Row::Fixed(row), 1.0), (Row::Learned(row), 0.5)];
        let inputs = [vec![mixed(0), mixed(1), vec![]], vec![mixed(1), vec![(Row::Fixed(0), 1.0)], mixed(0)]];
        let batch = [Example { input: &inputs[0], class: 2 }, Example { input: &inputs[1], class: 0 }];
        let loss = |network: &Network| {
            let probabilities = network.probabilities(&[&inputs[0], &inputs[1]], &fixed);
            -(probabilities[[0, 2]].ln() + probabilities[[1, 0]].ln()) / 2.0
        };
        let mut before = Network::new(&shape, &mut Rng::with_seed(1));
        let mut after = before.clone();
        after.step(&batch, &fixed, 1.0, None);
        let mut moved = 0;
        for (index, &mut stepped) in parameters(&mut after).into_iter().enumerate() {
            let nudged = |by: f32| {
                let mut network = before.clone();
                *parameters(&mut network)[index] += by;
                loss(&network)
            };
            let slope = (nudged(1e-3) - nudged(-1e-3)) / 2e-3;
            let change = stepped - *parameters(&mut before)[index];
            assert!((change + slope).abs() < 5e-3, "parameter {index} moved by {change} on a slope of {slope}");
            moved += usize::from(change.abs() > 1e-2);
        }
        assert!(moved > 20);
    }
}
