//! The parser's weights, which are used where they lie in the program, so that loading them costs almost nothing.
//!
//! `tools/parser_training/export.py` writes the file as a list of parts. Each is its length in a 64-byte field, then
//! its bytes, padded to a multiple of 64. The first is JSON with the labels, and the rest are little-endian arrays in
//! the order in which [`Weights::read`] takes them.

use std::collections::HashMap;
use std::sync::LazyLock;

use bytemuck::Pod;
use serde::Deserialize;

use super::lemmas::Rule;
use crate::english::kernel::Matrix;
use crate::support::assets::english_asset;
use crate::support::error::{Error, Result};

pub(super) const EMBEDDING: usize = 96;
/// The width of one direction of an LSTM.
pub(super) const HIDDEN: usize = 128;
/// The width of the vectors from which arcs and their labels are scored.
pub(super) const ARC: usize = 96;
/// The most relations that a model can have.
pub(super) const RELATIONS: usize = 64;
const LAYERS: usize = 3;

#[repr(align(64))]
struct Aligned<Bytes: ?Sized>(Bytes);

static FILE: &Aligned<[u8]> = &Aligned(*english_asset!(bytes "parser.weights"));

#[derive(Deserialize)]
pub(super) struct Labels {
    /// The universal part of speech, the Penn tag and the features.
    pub tags: Vec<[String; 3]>,
    /// Named-entity tags, of which the first means no name.
    pub names: Vec<String>,
    pub relations: Vec<String>,
    pub lemmas: HashMap<String, Rule>,
}

/// A small layer in full precision, with a row of weights for each input.
pub(super) struct Dense<const OUTPUTS: usize> {
    pub rows: &'static [[f32; OUTPUTS]],
    pub bias: &'static [f32; OUTPUTS],
}

pub(super) struct Weights {
    pub labels: Labels,
    /// The hashes of the known features, ascending.
    pub features: &'static [u64],
    /// A row for each kind of surroundings and then for each feature, to be multiplied by its scale.
    pub embeddings: &'static [[i8; EMBEDDING]],
    pub embedding_scales: &'static [f32],
    /// For each layer, the gates of its forward and of its backward LSTM, from the input and the previous state.
    pub layers: Vec<[Matrix<'static>; 2]>,
    pub output: Matrix<'static>,
    pub biaffine: Dense<ARC>,
    pub relation: Dense<RELATIONS>,
    /// What an arc gains by the offset from dependent to head. The middle one is for an offset of 0, a root.
    pub distance: &'static [f32],
}

impl Weights {
    pub fn shipped() -> Result<&'static Self> {
        static WEIGHTS: LazyLock<Option<Weights>> = LazyLock::new(|| Weights::read(Parts(&FILE.0)));
        WEIGHTS.as_ref().ok_or_else(|| Error::Damaged("the parser built into this program cannot be read".into()))
    }

    fn read(mut parts: Parts) -> Option<Self> {
        Some(Self {
            labels: serde_json::from_slice(parts.next()?).ok()?,
            features: parts.next()?,
            embeddings: parts.next()?,
            embedding_scales: parts.next()?,
            layers: (0..LAYERS).map(|_| Some([parts.matrix()?, parts.matrix()?])).collect::<Option<_>>()?,
            output: parts.matrix()?,
            biaffine: parts.dense()?,
            relation: parts.dense()?,
            distance: parts.next()?,
        })
    }
}

struct Parts(&'static [u8]);

impl Parts {
    fn next<T: Pod>(&mut self) -> Option<&'static [T]> {
        let length = u32::from_le_bytes(*self.0.split_off(..64)?.first_chunk()?) as usize;
        bytemuck::try_cast_slice(&self.0.split_off(..length.next_multiple_of(64))?[..length]).ok()
    }

    fn matrix(&mut self) -> Option<Matrix<'static>> {
        Some(Matrix { panels: self.next()?, scales: self.next()?, bias: self.next()? })
    }

    fn dense<const OUTPUTS: usize>(&mut self) -> Option<Dense<OUTPUTS>> {
        Some(Dense { rows: self.next::<f32>()?.as_chunks().0, bias: self.next::<f32>()?.first_chunk()? })
    }
}
