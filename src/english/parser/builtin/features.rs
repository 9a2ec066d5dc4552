//! What the network is told of a word. `tools/parser_training/features.py` computes the same.

use hashbrown::HashMap;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::weights::{EMBEDDING, Weights};
use crate::english::kernel::{dot, quantise};

/// The table's first rows are for a word's surroundings: a bit each for a space before it, a space after it, and
/// whether it is the first and the last of its passage.
const SURROUNDINGS: usize = 16;
/// A normalised embedding is divided by this, to lie between -1 and 1.
const RANGE: f32 = 4.0;

/// A word to parse.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub form: &'a str,
    pub space_after: bool,
}

/// The word in lower case, its shape, and its first and last letters. A letter in front says which is which.
fn features(form: &str) -> [String; 8] {
    let plain = |letter| match letter {
        '‘' | '’' | '`' => '\'',
        '“' | '”' => '"',
        '–' | '—' => '-',
        '0'..='9' => '0',
        letter => letter,
    };
    let class = |letter: char| match letter {
        _ if letter.is_uppercase() => 'X',
        _ if letter.is_alphabetic() => 'x',
        _ => letter,
    };
    let plain: String = form.chars().map(plain).collect();
    let runs = plain.chars().map(class).dedup_with_count();
    let shape: String = runs.flat_map(|(length, class)| std::iter::repeat_n(class, length.min(2))).take(8).collect();
    let lower = plain.to_lowercase();
    let first = |letters| ["<", &lower[..lower.char_indices().nth(letters).map_or(lower.len(), |(at, _)| at)]].concat();
    let last =
        |letters: usize| [">", &lower[lower.char_indices().nth_back(letters - 1).map_or(0, |(at, _)| at)..]].concat();
    [["w", &lower].concat(), ["s", &shape].concat(), first(1), first(3), last(1), last(2), last(3), last(4)]
}

/// Turns words into the network's inputs, looking up the features of each distinct form once.
pub(super) struct Embedder<'a> {
    weights: &'static Weights,
    known: HashMap<&'a str, usize>,
    vectors: Vec<[f32; EMBEDDING]>,
}

impl<'a> Embedder<'a> {
    pub fn new(weights: &'static Weights) -> Self {
        Self { weights, known: HashMap::new(), vectors: Vec::new() }
    }

    #[inline(always)]
    pub fn embed(&mut self, passage: &[Word<'a>], index: usize, input: &mut [u8]) {
        let (weights, Word { form, space_after }) = (self.weights, passage[index]);
        let place = *self.known.entry(form).or_insert(self.vectors.len());
        if place == self.vectors.len() {
            let mut vector = [0.0; EMBEDDING];
            for feature in features(form) {
                if let Ok(row) = weights.features.binary_search(&xxh3_64(feature.as_bytes())) {
                    add_row(weights, SURROUNDINGS + row, &mut vector);
                }
            }
            self.vectors.push(vector);
        }
        let (opens, closes) = (index == 0, index + 1 == passage.len());
        let bits = [opens || passage[index - 1].space_after, closes || space_after, opens, closes];
        let mut vector = self.vectors[place];
        add_row(weights, bits.iter().rev().fold(0, |row, &bit| 2 * row + usize::from(bit)), &mut vector);
        let scale = 1.0 / (RANGE * (dot(&vector, &vector) / EMBEDDING as f32 + f32::EPSILON).sqrt());
        for (input, value) in input.iter_mut().zip(vector) {
            *input = quantise((value * scale).clamp(-1.0, 1.0));
        }
    }
}

#[inline(always)]
fn add_row(weights: &Weights, row: usize, vector: &mut [f32; EMBEDDING]) {
    let scale = weights.embedding_scales[row];
    for (sum, &weight) in vector.iter_mut().zip(&weights.embeddings[row]) {
        *sum += scale * f32::from(weight);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn features_are_those_that_training_used() {
        assert_eq!(
            super::features("O’Neill-1984"),
            ["wo'neill-0000", "sX'Xxx-00", "<o", "<o'n", ">0", ">00", ">000", ">0000"]
        );
        assert_eq!(super::features("Éa"), ["wéa", "sXx", "<é", "<éa", ">a", ">éa", ">éa", ">éa"]);
    }
}
