//! Rounding an imported model's probabilities and backoff weights to 256 levels of each, for each order from 2.
//!
//! The levels are evenly spaced in the square root of the logarithm, so they are finest near a weight of 1, where the
//! n-grams that are used most lie. They do not depend on the model, except that a level moves onto a number that the model
//! repeats: rounding all those n-grams the same way would bias every score.

use super::backoff::{FILLED_IN, Weights};
use super::codebook::Codebook;
use super::{NGRAMS, NgramState, SUCCESSORS};
use crate::models::family::RunRewrite;
use crate::storage::{Tables, repack};

/// Levels from `lowest` to `highest`, of which level k stands for a log10 of k·|k| × `scale`.
struct Grid {
    lowest: i32,
    highest: i32,
    scale: f64,
}

/// For probabilities, from 10⁻⁸ to 1, and for backoff weights, from 10⁻⁴ to 2.7.
const GRIDS: [Grid; 2] = [
    Grid { lowest: -255, highest: 0, scale: 8.0 / (255.0 * 255.0) },
    Grid { lowest: -192, highest: 63, scale: 4.0 / (192.0 * 192.0) },
];

/// The place among the levels of a field's stored number. `None` if it is beyond them, and so stays as it is.
fn level_of(field: usize, number: u64) -> Option<usize> {
    let (Grid { lowest, highest, scale }, weights) = (&GRIDS[field], Weights::of_numbers([number; 2]));
    let log10 = [weights.probability, weights.backoff][field];
    let level = (log10.abs() / scale).sqrt().copysign(log10).round() as i32;
    let is_special = number <= [FILLED_IN, 0][field];
    (!is_special && (*lowest..=*highest).contains(&level)).then(|| (level - lowest) as usize)
}

/// The levels of each order's two fields.
#[derive(Clone)]
pub(super) struct Levels(Vec<[Codebook; 2]>);

impl Levels {
    pub fn new(state: &NgramState) -> Self {
        let of_field = |field: usize, repeated: &Codebook| {
            let Grid { lowest, highest, scale } = GRIDS[field];
            let log10s = (lowest..=highest).map(|level| f64::from(level * level.abs()) * scale);
            let numbers = log10s.map(|log10| Weights { probability: log10, backoff: log10 }.numbers()[field] as u32);
            let mut levels = Vec::from_iter(numbers);
            for &number in repeated.0.iter().rev() {
                // A weight of 1 stays among the levels.
                if let Some(level) = level_of(field, number.into()).filter(|&level| levels[level] > 0) {
                    levels[level] = number;
                }
            }
            Codebook(levels)
        };
        let of_order = |(index, books): (usize, [Codebook; 2])| {
            if index == 0 { books } else { [0, 1].map(|field| of_field(field, &books[field])) }
        };
        Self(state.codebooks().into_iter().enumerate().map(of_order).collect())
    }

    /// The codes for the stored numbers of an n-gram of two or more units.
    fn codes(&self, order: usize, numbers: [u64; 2]) -> [u64; 2] {
        [0, 1].map(|field| {
            let levels = &self.0[order - 1][field].0;
            match level_of(field, numbers[field]) {
                Some(level) if levels[level] > 0 => level as u64 + 1,
                None if numbers[field] > 0 => numbers[field] + levels.len() as u64,
                _ => 0,
            }
        })
    }

    pub fn round(&self, order: usize, weights: Weights) -> Weights {
        if order == 1 {
            return weights;
        }
        let codes = self.codes(order, weights.numbers());
        Weights::of_numbers([0, 1].map(|field| self.0[order - 1][field].number(codes[field])))
    }
}

/// Gives an imported model's state the levels as its codebooks, and returns how its pages must be rewritten to match.
pub(super) fn quantise(state: &mut NgramState, tables: &Tables) -> Vec<RunRewrite> {
    let (levels, books) = (Levels::new(state), state.codebooks());
    state.codebooks.clone_from(&levels.0);
    let runs = [SUCCESSORS, NGRAMS].into_iter().filter_map(|table| tables.get(table.name)).flatten();
    runs.map(|run| {
        let (levels, books) = (levels.clone(), books.clone());
        let rewrite = move |page: &[u8]| {
            let change = |key: &[u32], codes: [u64; 2]| match books.get(key.len() - 1) {
                Some(books) => levels.codes(key.len(), [0, 1].map(|field| books[field].number(codes[field]))),
                None => codes,
            };
            // A malformed page stays one, for `verify` to report.
            repack(page, change).unwrap_or_else(|_| page.to_vec())
        };
        (run.id, Box::new(rewrite) as _)
    })
    .collect()
}
