//! A stored matrix: one run of the `embeddings` family, with a block of rows under each big-endian block number.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use crate::storage::{Caching, Db, Family, Run, RunCursor, RunWriter};
use crate::support::error::{Error, Result};

/// A block of vectors holds about this many numbers: few enough to stay in cache while it is scored.
const BLOCK_NUMBERS: usize = 1 << 15;

/// How a row's numbers are stored. Floats are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Precision {
    /// An `f32` each.
    Full,
    /// An `f32` step, then an `i8` each that counts steps.
    Byte,
}

impl Precision {
    pub(super) fn row_bytes(self, width: usize) -> usize {
        match self {
            Self::Full => 4 * width,
            Self::Byte => 4 + width,
        }
    }

    fn encode(self, row: &[f32], bytes: &mut Vec<u8>) {
        match self {
            Self::Full => bytes.extend(row.iter().flat_map(|value| value.to_le_bytes())),
            Self::Byte => {
                let step = row.iter().fold(0.0, |greatest, value| value.abs().max(greatest)) / f32::from(i8::MAX);
                bytes.extend(step.to_le_bytes());
                bytes.extend(row.iter().map(|value| (value / step).round() as i8 as u8));
            }
        }
    }

    /// Appends the numbers of whole rows.
    fn decode(self, bytes: &[u8], width: usize, values: &mut Vec<f32>) {
        match self {
            Self::Full => values.extend(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value))),
            Self::Byte => {
                for (&step, counts) in bytes.chunks_exact(self.row_bytes(width)).filter_map(<[u8]>::split_first_chunk) {
                    values.extend(counts.iter().map(|&count| f32::from(count as i8) * f32::from_le_bytes(step)));
                }
            }
        }
    }
}

/// A stored block of vectors, from full precision to a byte a number.
pub(crate) fn quantise_block(block: &[u8], dim: usize) -> Vec<u8> {
    let (mut values, mut bytes) = (Vec::new(), Vec::new());
    Precision::Full.decode(block, dim, &mut values);
    values.chunks_exact(dim).for_each(|row| Precision::Byte.encode(row, &mut bytes));
    bytes
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub width: usize,
    /// The same for all of a model's matrices, so that their blocks pair up.
    pub block_rows: usize,
    pub precision: Precision,
}

impl Layout {
    pub fn of_vectors(dim: usize, precision: Precision) -> Self {
        Self { width: dim, block_rows: (BLOCK_NUMBERS / dim).clamp(1, 1024), precision }
    }

    fn row_bytes(self) -> usize {
        self.precision.row_bytes(self.width)
    }
}

pub(super) struct MatrixWriter<'a> {
    run: RunWriter<'a>,
    layout: Layout,
    block: Vec<u8>,
    blocks: u32,
}

impl<'a> MatrixWriter<'a> {
    pub fn new(db: &'a Db, layout: Layout) -> Self {
        Self { run: RunWriter::new(db, Family::Embeddings), layout, block: Vec::new(), blocks: 0 }
    }

    pub fn push(&mut self, row: &[f32]) -> Result<()> {
        self.layout.precision.encode(row, &mut self.block);
        if self.block.len() == self.layout.block_rows * self.layout.row_bytes() { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<()> {
        self.run.put(&self.blocks.to_be_bytes(), &self.block)?;
        self.block.clear();
        self.blocks += 1;
        Ok(())
    }

    /// The matrix's table: its one run, if it has any rows.
    pub fn finish(mut self) -> Result<Vec<Run>> {
        if !self.block.is_empty() {
            self.end_block()?;
        }
        Ok(Vec::from_iter(self.run.finish()?))
    }
}

pub(super) struct Matrix {
    db: Db,
    pub run: Run,
    pub rows: usize,
    pub layout: Layout,
    /// The first blocks, decoded, as far as memory goes. They hold the frequent units. The set is fixed because
    /// queries scan all blocks in order, which would evict every block of a least-recently-used cache before its next use.
    kept: Vec<Kept>,
}

#[derive(Default)]
struct Kept {
    /// A block is kept from its second use, so that a single pass does not pay for filling memory.
    was_used: AtomicBool,
    values: OnceLock<Vec<f32>>,
}

impl Matrix {
    pub fn new(db: &Db, run: Run, rows: usize, layout: Layout, memory: usize) -> Self {
        let kept =
            (memory / (layout.block_rows * layout.width * size_of::<f32>())).min(rows.div_ceil(layout.block_rows));
        Self { db: db.clone(), run, rows, layout, kept: (0..kept).map(|_| Kept::default()).collect() }
    }

    pub fn blocks(&self) -> Range<usize> {
        0..self.rows.div_ceil(self.layout.block_rows)
    }

    /// Whether this row stays in memory once it has been used.
    pub fn keeps(&self, row: u32) -> bool {
        row as usize / self.layout.block_rows < self.kept.len()
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { matrix: self, cursor: None, block: 0, values: Vec::new() }
    }
}

/// One thread's access to a matrix.
pub(super) struct Reader<'a> {
    matrix: &'a Matrix,
    /// Opened at the first miss, and then on `block`.
    cursor: Option<RunCursor<'a>>,
    block: usize,
    values: Vec<f32>,
}

impl Reader<'_> {
    pub fn block(&mut self, block: usize) -> Result<&[f32]> {
        self.rows(block, 0..self.rows_in(block))
    }

    pub fn row(&mut self, row: u32) -> Result<&[f32]> {
        let (row, block_rows) = (row as usize, self.matrix.layout.block_rows);
        if row >= self.matrix.rows {
            return Err(Error::Damaged(format!("unit {row} has no vector among {}", self.matrix.rows)));
        }
        self.rows(row / block_rows, row % block_rows..row % block_rows + 1)
    }

    fn rows_in(&self, block: usize) -> usize {
        let block_rows = self.matrix.layout.block_rows;
        block_rows.min(self.matrix.rows - block * block_rows)
    }

    fn rows(&mut self, block: usize, rows: Range<usize>) -> Result<&[f32]> {
        let matrix = self.matrix;
        let is_wanted_again = |kept: &&Kept| kept.values.get().is_some() || kept.was_used.swap(true, Ordering::Relaxed);
        let Some(kept) = matrix.kept.get(block).filter(is_wanted_again) else {
            return self.decode(block, rows);
        };
        let values = match kept.values.get() {
            Some(values) => values,
            None => {
                let values = self.decode(block, 0..self.rows_in(block))?;
                kept.values.get_or_init(|| values.to_vec())
            }
        };
        Ok(&values[rows.start * matrix.layout.width..rows.end * matrix.layout.width])
    }

    fn decode(&mut self, block: usize, rows: Range<usize>) -> Result<&[f32]> {
        let Matrix { db, run, layout, .. } = self.matrix;
        let (key, length) = ((block as u32).to_be_bytes(), self.rows_in(block) * layout.row_bytes());
        // It is put back only when it is on a record.
        let cursor = match self.cursor.take() {
            Some(cursor) if block == self.block => cursor,
            Some(mut cursor) if block == self.block + 1 => {
                cursor.advance();
                cursor
            }
            other => {
                let mut cursor = other.map_or_else(|| RunCursor::new(db, run, Caching::Skip), Ok)?;
                cursor.seek(&key);
                cursor
            }
        };
        let Some((_, bytes)) = cursor.record()?.filter(|(found, bytes)| *found == key && bytes.len() == length) else {
            return Err(Error::Damaged(format!(
                "block {block} of the vectors in run {} is missing or misshapen",
                run.id
            )));
        };
        self.values.clear();
        let bytes = &bytes[rows.start * layout.row_bytes()..rows.end * layout.row_bytes()];
        layout.precision.decode(bytes, layout.width, &mut self.values);
        (self.cursor, self.block) = (Some(cursor), block);
        Ok(&self.values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_round_to_the_nearest_step() {
        let (mut bytes, mut values) = (Vec::new(), Vec::new());
        Precision::Byte.encode(&[-254.0, 2.9, 3.1], &mut bytes);
        Precision::Byte.encode(&[0.0; 3], &mut bytes);
        assert_eq!(bytes[..7], [0, 0, 0, 0x40, 0x81, 1, 2]);
        Precision::Byte.decode(&bytes, 3, &mut values);
        assert_eq!(values, [-254.0, 2.0, 4.0, 0.0, 0.0, 0.0]);
    }
}
