//! Runs the network on passages, and reads each word's tag, name, sentence and arc from its outputs.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use super::encoder::{self, STATE};
use super::features::{Embedder, Word};
use super::tree::{self, best};
use super::weights::{ARC, Dense, Weights};
use crate::english::kernel::{ROWS, dot};

/// Passages that are encoded together: enough to keep the multiplications busy, and few enough to fit the cache.
const BATCH: usize = 24;
/// Where the output layer's four vectors of a word end, and the scores of its tags start.
const TAGS: usize = 4 * ARC;

/// What the network makes of a word. The numbers index the weights' labels.
#[derive(Clone, Copy, Default)]
pub(super) struct Analysis {
    pub starts_sentence: bool,
    pub tag: usize,
    pub name: usize,
    /// An index into the same list of words. A root is its own head.
    pub head: usize,
    pub relation: usize,
}

/// Analyses every word. The passages cover `words`, and each is one sentence unless `finds_sentences`.
pub(super) fn analyse(
    weights: &'static Weights,
    words: &[Word],
    passages: &[Range<usize>],
    finds_sentences: bool,
) -> Vec<Analysis> {
    pulp::Arch::new().dispatch(Job { weights, words, passages, finds_sentences })
}

struct Job<'a> {
    weights: &'static Weights,
    words: &'a [Word<'a>],
    passages: &'a [Range<usize>],
    finds_sentences: bool,
}

impl pulp::WithSimd for Job<'_> {
    type Output = Vec<Analysis>;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Vec<Analysis> {
        let Self { weights, words, passages, finds_sentences } = self;
        let mut analyses = vec![Analysis::default(); words.len()];
        let (mut embedder, mut decoder) = (Embedder::new(weights), Decoder::new(weights));
        let longest_first = passages.iter().sorted_by_key(|passage| Reverse(passage.len())).collect_vec();
        for batch in longest_first.chunks(BATCH) {
            let inputs = batch.iter().map(|&passage| &words[passage.clone()]).collect_vec();
            let states = encoder::encode(weights, &mut embedder, &inputs);
            let mut start = 0;
            for &passage in batch {
                let own = &mut analyses[passage.clone()];
                decoder.tag(&states[start * STATE..], own, finds_sentences);
                let mut first = 0;
                for sentence in own.chunk_by_mut(|_, next| !next.starts_sentence) {
                    decoder.parse(first, sentence, passage.start + first);
                    first += sentence.len();
                }
                start += passage.len();
            }
        }
        analyses
    }
}

/// The outputs of one passage at a time.
struct Decoder {
    weights: &'static Weights,
    root: Option<usize>,
    sums: Vec<i32>,
    /// For each word: itself as a dependent and as a head for scoring arcs, and the same two for labelling them.
    vectors: Vec<[[f32; ARC]; 4]>,
    scores: Vec<f32>,
}

impl Decoder {
    fn new(weights: &'static Weights) -> Self {
        let root = weights.labels.relations.iter().position(|relation| relation == "root");
        Self { weights, root, sums: Vec::new(), vectors: Vec::new(), scores: Vec::new() }
    }

    #[inline(always)]
    fn tag(&mut self, states: &[u8], passage: &mut [Analysis], finds_sentences: bool) {
        let Weights { output, labels, .. } = self.weights;
        let rows = passage.len().next_multiple_of(ROWS);
        self.sums.resize(rows * output.outputs(), 0);
        output.multiply(&states[..rows * STATE], &mut self.sums);
        self.vectors.resize(passage.len(), [[0.0; ARC]; 4]);
        self.scores.resize(output.outputs(), 0.0);
        let mut previous_name = 0;
        for (index, (word, sums)) in passage.iter_mut().zip(self.sums.chunks_exact(output.outputs())).enumerate() {
            for (((score, &sum), scale), bias) in self.scores.iter_mut().zip(sums).zip(output.scales).zip(output.bias) {
                *score = sum as f32 * scale + bias;
            }
            let (vectors, rest) = self.scores.split_at(TAGS);
            let (tags, rest) = rest.split_at(labels.tags.len());
            let (names, starts) = rest.split_at(labels.names.len());
            self.vectors[index].as_flattened_mut().copy_from_slice(vectors);
            word.starts_sentence = index == 0 || (finds_sentences && starts[0] > 0.0);
            word.tag = highest(tags);
            // After "no name", each kind has a tag that begins a name and then one that continues it.
            word.name = highest(names);
            let continues = word.name > 0 && word.name.is_multiple_of(2);
            if continues && (word.starts_sentence || !(word.name - 1..=word.name).contains(&previous_name)) {
                word.name -= 1;
            }
            previous_name = word.name;
        }
    }

    /// Gives a tree to the sentence that starts at `first` in the passage, and at `start` among all words.
    #[inline(always)]
    fn parse(&mut self, first: usize, sentence: &mut [Analysis], start: usize) {
        let Weights { biaffine, relation, distance, labels, .. } = self.weights;
        let vectors = &mut self.vectors[first..][..sentence.len()];
        for [_, as_head, ..] in vectors.iter_mut() {
            as_head.iter_mut().for_each(|value| *value = value.max(0.0));
        }
        self.scores.clear();
        for (dependent, [as_dependent, ..]) in vectors.iter().enumerate() {
            let wanted = apply_to_positive(biaffine, as_dependent);
            for (head, [_, as_head, ..]) in vectors.iter().enumerate() {
                let offset = (head + distance.len() / 2).saturating_sub(dependent).min(distance.len() - 1);
                self.scores.push(dot(&wanted, as_head) + distance[offset]);
            }
        }
        for (dependent, head) in tree::heads(&self.scores, sentence.len()).into_iter().enumerate() {
            let mut arc = vectors[dependent][2];
            arc.iter_mut().zip(&vectors[head][3]).for_each(|(sum, value)| *sum += value);
            let scores = apply_to_positive(relation, &arc);
            let allowed =
                (0..labels.relations.len()).filter(|&label| (Some(label) == self.root) == (head == dependent));
            (sentence[dependent].head, sentence[dependent].relation) =
                (start + head, best(allowed, |label| scores[label]));
        }
    }
}

/// The place of the highest score. Two passes that vectorise are faster than one that does not.
#[inline(always)]
fn highest(scores: &[f32]) -> usize {
    let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter().position(|&score| score == top).unwrap_or(0)
}

/// A rectifier, and then the layer.
#[inline(always)]
fn apply_to_positive<const OUTPUTS: usize>(layer: &Dense<OUTPUTS>, inputs: &[f32; ARC]) -> [f32; OUTPUTS] {
    let mut outputs = *layer.bias;
    for (row, input) in layer.rows.iter().zip(inputs) {
        let input = input.max(0.0);
        for (output, weight) in outputs.iter_mut().zip(row) {
            *output += input * weight;
        }
    }
    outputs
}
