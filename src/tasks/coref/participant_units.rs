//! A skip-gram model's vectors for the units of one document, and what they say of two units.

use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::Result;
use crate::models::query::OpenModel;
use crate::support::learn::normalised;

/// Wider vectors are shortened to this by adding up every 48th number, since a weight for each of theirs would overfit.
const WIDTH: usize = 48;
/// Negative sampling with five noise units learns PMI less ln 5.
const PMI_SHIFT: f32 = 1.6;
/// About the cosine of two unrelated units.
const USUAL_COSINE: f32 = 0.3;

/// A unit that the model knows.
#[derive(Clone)]
pub(super) struct Unit(Arc<Vectors>);

struct Vectors {
    id: u32,
    input: Vec<f32>,
    output: Vec<f32>,
    length: f32,
    folded: Vec<f32>,
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Unit {
    fn new(id: u32, input: Vec<f32>, output: Vec<f32>) -> Self {
        let mut folded = vec![0.0; input.len().min(WIDTH)];
        normalised(&input).enumerate().for_each(|(place, number)| folded[place % WIDTH] += number);
        Self(Arc::new(Vectors { id, length: dot(&input, &input).sqrt().max(f32::EPSILON), input, output, folded }))
    }

    pub fn id(&self) -> u32 {
        self.0.id
    }

    /// About the PMI of the two as neighbours in a chain.
    pub fn association(&self, other: &Self) -> f32 {
        dot(&self.0.input, &other.0.output) + PMI_SHIFT
    }

    /// How far the two keep the same company, on about the same scale.
    pub fn likeness(&self, other: &Self) -> f32 {
        4.0 * (dot(&self.0.input, &other.0.input) / (self.0.length * other.0.length) - USUAL_COSINE)
    }

    /// Its vector at about length 1, in at most [`WIDTH`] numbers.
    pub fn direction(&self) -> impl Iterator<Item = f32> {
        self.0.folded.iter().copied()
    }
}

pub(super) struct Vocabulary<'a>(HashMap<&'a str, Unit>);

impl<'a> Vocabulary<'a> {
    /// Looks each of the units up once.
    pub fn new(model: &OpenModel, units: impl Iterator<Item = &'a str>) -> Result<Self> {
        let (vectors, units) = (model.vectors()?, units.unique().collect_vec());
        let ids = model.lexicon().ids(&units)?;
        let mut known = HashMap::new();
        // Neighbouring ids share a block on disk.
        for (id, unit) in ids.into_iter().zip(units).filter_map(|(id, unit)| Some((id?, unit))).sorted_unstable() {
            if let Some((input, output)) = vectors.vector(id)?.zip(vectors.output_vector(id)?) {
                known.insert(unit, Unit::new(id, input, output));
            }
        }
        Ok(Self(known))
    }

    pub fn get(&self, unit: &str) -> Option<Unit> {
        self.0.get(unit).cloned()
    }
}
