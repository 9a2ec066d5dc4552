//! The vectors that a set of cases takes from a stored model.

use foldhash::HashMap;
use ndarray::ArrayView2;

use crate::Result;
use crate::support::learn::{hash_lowercase, normalised};

/// A stored model's vectors.
pub(crate) trait Vectors: Sync {
    /// At least 1.
    fn width(&self) -> usize;

    /// `None` if the model does not know the unit.
    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>>;
}

/// A word or an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Item {
    /// The hash of its lower case.
    pub key: u64,
    /// Its row of a [`VectorCache`], if the model knows it.
    pub row: Option<u32>,
}

/// Looks each unit up once. Vectors have length 1, so that every model's are on one scale.
pub(super) struct VectorCache<'a> {
    model: Option<&'a dyn Vectors>,
    rows: HashMap<String, Option<u32>>,
    values: Vec<f32>,
}

impl<'a> VectorCache<'a> {
    pub fn new(model: Option<&'a dyn Vectors>) -> Self {
        Self { model, rows: HashMap::default(), values: Vec::new() }
    }

    /// `None` without a model.
    pub fn width(&self) -> Option<usize> {
        self.model.map(Vectors::width)
    }

    /// Looks the unit up as it is written, or failing that in lower case.
    pub fn item(&mut self, unit: &str) -> Result<Item> {
        let key = hash_lowercase(unit);
        let Some(model) = self.model else { return Ok(Item { key, row: None }) };
        if let Some(&row) = self.rows.get(unit) {
            return Ok(Item { key, row });
        }
        let vector = match model.vector(unit)? {
            None if unit.contains(char::is_uppercase) => model.vector(&unit.to_lowercase())?,
            vector => vector,
        };
        let row = vector.map(|vector| {
            self.values.extend(normalised(&vector));
            (self.values.len() / vector.len() - 1) as u32
        });
        self.rows.insert(unit.into(), row);
        Ok(Item { key, row })
    }

    pub fn view(&self) -> ArrayView2<'_, f32> {
        let width = self.width().unwrap_or(1);
        ArrayView2::from_shape((self.values.len() / width, width), &self.values).expect("rows are whole")
    }
}
