//! Reads a `.safetensors` file: the length of a JSON header in eight bytes, that header, and then the numbers.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;

use crate::support::budget::MIB;
use crate::support::error::{AtPath, Error, Result};

/// A header takes about 120 bytes for each tensor.
const LONGEST_HEADER: u64 = MIB as u64;

/// The header's entry `__metadata__` has none of these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

pub(super) struct Tensors {
    file: File,
    path: PathBuf,
    entries: HashMap<String, Entry>,
    /// Where the numbers lie in the file.
    data: Range<u64>,
}

/// A matrix in the file, stored row by row.
#[derive(Clone, Copy)]
pub(super) struct Tensor {
    start: u64,
    columns: usize,
}

impl Tensors {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).at(path)?;
        let invalid = || Error::input(path.display(), None, "this is not a safetensors file; download it again");
        let mut length = [0; 8];
        file.read_exact_at(&mut length, 0).map_err(|_| invalid())?;
        let length = Some(u64::from_le_bytes(length)).filter(|&length| length <= LONGEST_HEADER).ok_or_else(invalid)?;
        let mut header = vec![0; length as usize];
        file.read_exact_at(&mut header, 8).map_err(|_| invalid())?;
        let entries = serde_json::from_slice(&header).map_err(|_| invalid())?;
        Ok(Self { data: 8 + length..file.metadata().at(path)?.len(), file, path: path.into(), entries })
    }

    /// A model that was saved with a task's head has `roberta.` before each name.
    pub fn find(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let invalid = |cause: String| Err(Error::input(self.path.display(), None, cause));
        let Some(entry) = self.entries.get(name).or_else(|| self.entries.get(&format!("roberta.{name}"))) else {
            return invalid(format!("{name} is missing"));
        };
        let start = self.data.start.saturating_add(entry.data_offsets[0]);
        let bytes = shape.iter().fold(size_of::<f32>() as u64, |bytes, &length| bytes.saturating_mul(length as u64));
        if entry.dtype != "F32" {
            invalid(format!("{name} is of type {}, and only F32 is read", entry.dtype))
        } else if entry.shape != shape {
            invalid(format!("{name} has the shape {:?}, where config.json implies {shape:?}", entry.shape))
        } else if start.saturating_add(bytes) > self.data.end {
            invalid("the file is cut short; download it again".into())
        } else {
            Ok(Tensor { start, columns: shape.last().copied().unwrap_or(1) })
        }
    }

    pub fn rows(&self, tensor: Tensor, rows: Range<usize>) -> Result<Vec<f32>> {
        let row_bytes = tensor.columns * size_of::<f32>();
        let mut bytes = vec![0; rows.len() * row_bytes];
        self.file.read_exact_at(&mut bytes, tensor.start + (rows.start * row_bytes) as u64).at(&self.path)?;
        Ok(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect())
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        self.rows(self.find(name, &[length])?, 0..1)
    }
}
