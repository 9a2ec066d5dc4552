//! Feature hashing. Saved weights hold these hashes, so the functions here must never change.

const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0100_0000_01b3;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

const fn extend(mut state: u64, bytes: &[u8]) -> u64 {
    let mut index = 0;
    while index < bytes.len() {
        state = (state ^ bytes[index] as u64).wrapping_mul(FNV_PRIME);
        index += 1;
    }
    state
}

/// FNV-1a, which can run at compile time: `word.lemma == const { hash("be") }`.
pub(crate) const fn hash(text: &str) -> u64 {
    extend(FNV_OFFSET, text.as_bytes())
}

/// The [`hash`] of the text in lower case, with curly apostrophes made straight.
pub(crate) fn hash_lowercase(text: &str) -> u64 {
    if text.is_ascii() {
        return text.bytes().fold(FNV_OFFSET, |state, byte| extend(state, &[byte.to_ascii_lowercase()]));
    }
    let letters = text.chars().flat_map(char::to_lowercase).map(|letter| if letter == '’' { '\'' } else { letter });
    letters.fold(FNV_OFFSET, |state, letter| extend(state, letter.encode_utf8(&mut [0; 4]).as_bytes()))
}

/// Joins two values, hashes or small numbers, into one. Order matters.
#[inline]
pub(crate) const fn combine(first: u64, second: u64) -> u64 {
    let state = (first ^ GOLDEN_RATIO).wrapping_mul(GOLDEN_RATIO);
    ((state ^ (state >> 32)) ^ second).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// A feature's hash, which is all that is kept of it. In a model of a million features, about one unseen feature in
/// 4,000 collides with a known one.
pub(super) type Key = u32;

#[inline]
fn key<const N: usize>(template: u32, values: [u64; N]) -> Key {
    (combine(values.into_iter().fold(u64::from(template), combine), 0) >> 32) as Key
}

/// The vector scaled to length 1, so that vectors from different models make equally strong features.
pub(crate) fn normalised(vector: &[f32]) -> impl Iterator<Item = f32> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(move |value| value / length)
}

/// The features of one case. Clear and reuse it to avoid allocating.
#[derive(Clone, Debug, Default)]
pub(crate) struct Features {
    pub(super) indicators: Vec<Key>,
    pub(super) reals: Vec<(Key, f32)>,
}

impl Features {
    /// Adds one yes-or-no feature, made of all these values together. `template` is any number that tells this kind of
    /// feature from the others, such as "the previous word" from "the next word".
    #[inline]
    pub fn add<const N: usize>(&mut self, template: u32, values: [u64; N]) {
        self.indicators.push(key(template, values));
    }

    /// Adds a feature with a strength, which is best kept near the range -1 to 1. One that is not finite is left out.
    #[inline]
    pub fn add_real<const N: usize>(&mut self, template: u32, values: [u64; N], strength: f32) {
        if strength.is_finite() {
            self.reals.push((key(template, values), strength));
        }
    }

    /// Each feature's key and strength, for use in another kind of model, such as a neural network.
    pub fn iter(&self) -> impl Iterator<Item = (u64, f32)> {
        let indicators = self.indicators.iter().map(|&key| (key, 1.0));
        indicators.chain(self.reals.iter().copied()).map(|(key, strength)| (key.into(), strength))
    }

    pub fn clear(&mut self) {
        self.indicators.clear();
        self.reals.clear();
    }
}
