//! Writing vectors so that they read back exactly.

use std::io::{self, Write};

use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};

use super::{BYTE_ORDER_MARK, VectorFormat};

pub(crate) struct VectorWriter<'a> {
    format: VectorFormat,
    vectors: &'a mut dyn Write,
    /// Where a NumPy array's tokens go.
    tokens: &'a mut dyn Write,
    is_first: bool,
    row: Vec<u8>,
}

impl<'a> VectorWriter<'a> {
    /// Writes the header for `count` rows.
    pub fn new(
        format: VectorFormat,
        (count, dim): (usize, usize),
        vectors: &'a mut dyn Write,
        tokens: &'a mut dyn Write,
    ) -> io::Result<Self> {
        match format {
            VectorFormat::Word2Vec | VectorFormat::Word2VecBinary => writeln!(vectors, "{count} {dim}")?,
            VectorFormat::Glove => {}
            VectorFormat::Npy => {
                let header = Header {
                    type_descriptor: f32::type_descriptor(),
                    layout: Layout::Standard,
                    shape: vec![count, dim],
                };
                vectors.write_all(&header.to_bytes().map_err(io::Error::other)?)?;
            }
        }
        Ok(Self { format, vectors, tokens, is_first: true, row: Vec::new() })
    }

    /// A stored token is never empty and holds no ASCII white space, so every format can carry it.
    pub fn write(&mut self, token: &str, vector: &[f32]) -> io::Result<()> {
        // Readers drop a byte-order mark at the start of a file, so a first token that starts with one needs a second.
        let starts_file =
            std::mem::take(&mut self.is_first) && matches!(self.format, VectorFormat::Glove | VectorFormat::Npy);
        let mark = if starts_file && token.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        let floats = vector.iter().flat_map(|value| value.to_le_bytes());
        self.row.clear();
        match self.format {
            VectorFormat::Word2Vec | VectorFormat::Glove => {
                write!(self.row, "{mark}{token}")?;
                vector.iter().try_for_each(|value| write!(self.row, " {value:?}"))?;
                self.row.push(b'\n');
            }
            VectorFormat::Word2VecBinary => self.row.extend(token.bytes().chain([b' ']).chain(floats).chain([b'\n'])),
            VectorFormat::Npy => {
                writeln!(self.tokens, "{mark}{token}")?;
                self.row.extend(floats);
            }
        }
        self.vectors.write_all(&self.row)
    }
}
