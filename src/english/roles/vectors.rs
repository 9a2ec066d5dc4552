//! What words mean, roughly: each common lemma's vector and classes, from `assets/word-vectors.bin`.

use std::borrow::Cow;

use hashbrown::HashMap;

use crate::corpus::document::Token;
use crate::english::syntax::{Pos, Word};
use crate::support::learn::hash;

pub(super) const DIMENSIONS: usize = 56;

/// The length of every stored vector.
const LENGTH: f32 = 200.0;

/// A word's record: the low half of its hash, its two classes of two bytes each, and its vector of signed bytes.
type Record = [u8; 8 + DIMENSIONS];

/// A word that has a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Meaning(pub u16);

pub(super) struct Vectors {
    bytes: Cow<'static, [u8]>,
    by_key: HashMap<u32, Meaning>,
    person: Option<Meaning>,
}

impl Vectors {
    pub fn new(bytes: Cow<'static, [u8]>) -> Self {
        let keys = bytes.as_chunks().0.iter().map(|&[a, b, c, d, ..]: &Record| u32::from_le_bytes([a, b, c, d]));
        let by_key: HashMap<_, _> = keys.zip((0..=u16::MAX).map(Meaning)).collect();
        Self { person: by_key.get(&(hash("person") as u32)).copied(), by_key, bytes }
    }

    pub fn of_lemma(&self, lemma: u64) -> Option<Meaning> {
        self.by_key.get(&(lemma as u32)).copied()
    }

    /// The meaning of a content word. A name or a personal pronoun means the kind of thing that it stands for.
    pub fn of(&self, token: &Token, word: &Word) -> Option<Meaning> {
        let is_personal = || {
            let forms = const { [hash("i"), hash("me"), hash("you"), hash("we"), hash("us")] };
            let others = const { [hash("he"), hash("him"), hash("she"), hash("her"), hash("who")] };
            forms.contains(&word.form) || others.contains(&word.form)
        };
        self.of_lemma(match (word.pos, token.ner.get(2..)) {
            (Pos::Propn, Some("PERSON")) => const { hash("person") },
            (Pos::Propn, Some("ORG")) => const { hash("organization") },
            (Pos::Propn, Some("GPE" | "LOC")) => const { hash("city") },
            (Pos::Propn | Pos::Num, Some("DATE")) => const { hash("year") },
            (Pos::Pron, _) if is_personal() => const { hash("person") },
            (Pos::Noun | Pos::Propn | Pos::Verb | Pos::Adj | Pos::Adv, _) => word.lemma,
            _ => return None,
        })
    }

    /// Whether the word means much the same as *person*.
    pub fn is_person(&self, meaning: Option<Meaning>) -> bool {
        meaning.zip(self.person).is_some_and(|(word, person)| word == person || self.similarity(word, person) > 0.5)
    }

    /// The word's class among several hundred, and among a few dozen. Both are 0 if it has no vector.
    pub fn classes(&self, meaning: Option<Meaning>) -> [u64; 2] {
        let record = meaning.and_then(|meaning| self.record(meaning));
        record.map_or([0; 2], |record| [4, 6].map(|at| u16::from_le_bytes([record[at], record[at + 1]]).into()))
    }

    fn vector(&self, meaning: Meaning) -> &[u8; DIMENSIONS] {
        self.record(meaning).and_then(|record| record.last_chunk()).unwrap_or(&[0; DIMENSIONS])
    }

    /// The cosine of two words.
    pub fn similarity(&self, a: Meaning, b: Meaning) -> f32 {
        let products =
            self.vector(a).iter().zip(self.vector(b)).map(|(&a, &b)| i32::from(a as i8) * i32::from(b as i8));
        products.sum::<i32>() as f32 / (LENGTH * LENGTH)
    }

    /// The direction of these words' sum, as a vector of length 1, or zeros if there are none.
    pub fn mean(&self, words: impl Iterator<Item = Meaning>) -> [f32; DIMENSIONS] {
        let mut sum = [0.0; DIMENSIONS];
        for word in words {
            sum.iter_mut().zip(self.vector(word)).for_each(|(sum, &value)| *sum += f32::from(value as i8));
        }
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
        sum.map(|value| value / length)
    }

    fn record(&self, meaning: Meaning) -> Option<&Record> {
        self.bytes.as_chunks().0.get(usize::from(meaning.0))
    }
}
