//! A trained model: its scores, and its bytes.

use std::sync::OnceLock;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::features::Key;
use super::table::{Cell, MAX_CELLS, WeightTable};
use super::{Features, MAX_CLASSES};
use crate::support::assets::require_english;
use crate::support::zstd;
use crate::{Error, Result};

/// The first byte of saved weights.
const FORMAT: u8 = 1;

/// Quantised weights. They score the same before saving and after loading.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Weights {
    step: f32,
    table: WeightTable,
}

impl Weights {
    /// `rows` gives each feature's key, in ascending order, and how many of `cells` it takes, in turn.
    pub(super) fn new(
        step: f32,
        rows: impl ExactSizeIterator<Item = (Key, u8)>,
        cells: impl ExactSizeIterator<Item = Cell>,
    ) -> Result<Self> {
        if cells.len() >= MAX_CELLS {
            let cause = format!("a classifier holds at most {MAX_CELLS} weights; train it on less data");
            return Err(Error::Unsupported(cause));
        }
        Ok(Self { step, table: WeightTable::new(rows, cells) })
    }

    /// A ranker's score for one candidate. Scores add up, so features that candidates share can be scored once.
    pub fn score(&self, features: &Features) -> f32 {
        let (mut whole, mut real) = (0_i64, 0.0);
        self.table.visit_all(&features.indicators, |cell| whole += i64::from(cell.steps));
        for &(key, strength) in &features.reals {
            self.table.visit(key, |cell| real += f32::from(cell.steps) * strength);
        }
        (whole as f32 + real) * self.step
    }

    /// Adds each class's score to its place in `scores`.
    pub fn add_scores(&self, features: &Features, scores: &mut [f32]) {
        let mut steps = [0.0; MAX_CLASSES + 1];
        self.table.visit_all(&features.indicators, |cell| steps[usize::from(cell.class)] += f32::from(cell.steps));
        for &(key, strength) in &features.reals {
            self.table.visit(key, |cell| steps[usize::from(cell.class)] += f32::from(cell.steps) * strength);
        }
        scores.iter_mut().zip(&steps).for_each(|(score, steps)| *score += steps * self.step);
    }

    /// Serialises the weights: the format byte, then a checksummed zstd frame. The frame holds the step, the number of
    /// rows, and columns of bytes: four for the gaps between keys, one for row lengths, one for classes and two for
    /// weights. Columns put similar bytes together, which compresses better.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let keys = self.table.keys().sorted_unstable().collect_vec();
        let previous = std::iter::once(&0).chain(&keys);
        let gaps = keys.iter().zip(previous).map(|(key, previous)| (key - previous).to_le_bytes()).collect_vec();
        let mut plain = [self.step.to_le_bytes(), (keys.len() as u32).to_le_bytes()].concat();
        for byte in 0..4 {
            plain.extend(gaps.iter().map(|gap| gap[byte]));
        }
        let mut cells = Vec::new();
        for key in keys {
            let start = cells.len();
            self.table.visit(key, |cell| cells.push(cell));
            plain.push((cells.len() - start) as u8);
        }
        plain.extend(cells.iter().map(|cell| cell.class));
        for byte in 0..2 {
            plain.extend(cells.iter().map(|cell| zigzag(cell.steps).to_le_bytes()[byte]));
        }
        let packed = zstd::compress_with_checksum(&plain, 15);
        Ok([&[FORMAT][..], &packed.map_err(|error| Error::io("a classifier's weights", error))?].concat())
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Damaged("a classifier's weights cannot be read".into());
        let (&format, packed) = bytes.split_first().ok_or_else(damaged)?;
        if format != FORMAT {
            let cause = format!("a classifier has format {format}, and this release reads {FORMAT}; upgrade semlm");
            return Err(Error::Version(cause));
        }
        let plain = zstd::decompress_all(packed).map_err(|_| damaged())?;
        Self::from_columns(&plain).ok_or_else(damaged)
    }

    fn from_columns(plain: &[u8]) -> Option<Self> {
        let (step, rest) = plain.split_first_chunk()?;
        let (count, rest) = rest.split_first_chunk()?;
        let count = u32::from_le_bytes(*count) as usize;
        let (gaps, rest) = rest.split_at_checked(count.checked_mul(4)?)?;
        let (lengths, rest) = rest.split_at_checked(count)?;
        let total: usize = lengths.iter().map(|&length| usize::from(length)).sum();
        if rest.len() != total * 3 {
            return None;
        }
        let mut key: Key = 0;
        let rows = lengths.iter().enumerate().map(|(row, &length)| {
            key = key.wrapping_add(u32::from_le_bytes(std::array::from_fn(|byte| gaps[byte * count + row])));
            (key, length)
        });
        let cells = (0..total).map(|cell| Cell {
            class: rest[cell],
            steps: unzigzag(u16::from_le_bytes([rest[total + cell], rest[2 * total + cell]])),
        });
        Self::new(f32::from_le_bytes(*step), rows, cells).ok()
    }
}

impl Serialize for Weights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_bytes().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Weights {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Vec::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// Interleaves the signs, so that a small weight has a high byte of zero.
fn zigzag(steps: i16) -> u16 {
    ((steps << 1) ^ (steps >> 15)) as u16
}

fn unzigzag(code: u16) -> i16 {
    (code >> 1) as i16 ^ -((code & 1) as i16)
}

/// Weights that are compiled in, and unpacked when first used:
/// `static WEIGHTS: Asset = Asset::new(english_asset!(bytes …))`.
pub(crate) struct Asset {
    bytes: &'static [u8],
    weights: OnceLock<Option<Weights>>,
}

impl Asset {
    pub const fn new(bytes: &'static [u8]) -> Self {
        Self { bytes, weights: OnceLock::new() }
    }

    pub fn get(&self) -> Result<&Weights> {
        require_english("annotating English")?;
        let weights = self.weights.get_or_init(|| Weights::from_bytes(self.bytes).ok());
        weights.as_ref().ok_or_else(|| Error::Damaged("the weights built into this program cannot be read".into()))
    }
}
