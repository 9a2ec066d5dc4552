//! Reading vectors. Each fault is reported with its line, or in a binary file with its row.

use std::io::{self, BufRead, ErrorKind, Read};

use ndarray_npy::npy::header::Header;

use super::{BYTE_ORDER_MARK, VectorFormat};
use crate::corpus::{CR_ALONE, NOT_UTF8, is_text};
use crate::support::error::{AtPath, Error, Result};
use crate::support::limits::{MAX_DIMENSIONS, MAX_TOKEN_BYTES, MAX_VECTORS};

/// ScratchSpace for a token and the widest vector, written with every digit.
const MAX_LINE_BYTES: usize = MAX_TOKEN_BYTES + 64 * MAX_DIMENSIONS;
/// NumPy writes 128 bytes of header for a matrix. Its parser takes time exponential in the nesting of brackets.
const MAX_NPY_HEADER: (usize, usize) = (4096, 4);

/// An open file, and what messages call it.
pub(crate) struct Input<'a> {
    bytes: Box<dyn BufRead + Send + 'a>,
    label: String,
    line: Vec<u8>,
    number: u64,
}

impl<'a> Input<'a> {
    pub fn new(bytes: Box<dyn BufRead + Send + 'a>, label: String) -> Self {
        Self { bytes, label, line: Vec::new(), number: 0 }
    }

    /// Moves to the next line that is not blank, and says whether there is one.
    fn advance(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            if self.bytes.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut self.line).at(&self.label)? == 0 {
                return Ok(false);
            }
            self.number += 1;
            if self.line.len() == MAX_LINE_BYTES {
                return Err(self.fault(format!("the line is over {MAX_LINE_BYTES} bytes; is this the right --format?")));
            }
            if self.number == 1 && self.line.starts_with(BYTE_ORDER_MARK.as_bytes()) {
                self.line.drain(..BYTE_ORDER_MARK.len());
            }
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }

    fn text(&self) -> Result<&str> {
        // UTF-16 without a byte-order mark is valid UTF-8, with a NUL beside each space.
        let is_utf16 = |text: &str| text.contains('\0') && (text.contains(" \0") || text.ends_with('\0'));
        match str::from_utf8(self.line.trim_ascii()) {
            Ok(text) if !is_utf16(text) => {
                if text.contains('\r') {
                    Err(self.fault(CR_ALONE))
                } else {
                    Ok(text)
                }
            }
            _ => Err(self.fault(format!("{NOT_UTF8}; for binary vectors give --format word2vec-binary"))),
        }
    }

    /// The token and numbers of a row whose token is empty or holds whitespace. gensim reads such rows, because it splits
    /// at spaces alone.
    fn unusual_row(&self, dim: usize) -> Option<(&str, &str)> {
        let (token, numbers) = self.line.split_at(memchr::memchr(b' ', &self.line)?);
        if !token.is_empty() && !token.iter().any(u8::is_ascii_whitespace) {
            return None;
        }
        let (token, numbers) = (str::from_utf8(token).ok()?, str::from_utf8(numbers).ok()?);
        (numbers.split_ascii_whitespace().count() == dim).then(|| (token.trim_matches('\t'), numbers))
    }

    /// The numbers of a line `count dimensions`.
    fn header(&self) -> Option<(u64, u64)> {
        let (count, dim) = itertools::Itertools::collect_tuple(self.text().ok()?.split_ascii_whitespace())?;
        count.parse().ok().zip(dim.parse().ok())
    }

    /// Passes over the bytes that `is_skipped`, and says whether anything follows.
    fn skip(&mut self, is_skipped: impl Fn(&u8) -> bool) -> Result<bool> {
        loop {
            match self.bytes.fill_buf().at(&self.label)?.first() {
                Some(byte) if is_skipped(byte) => self.bytes.consume(1),
                next => return Ok(next.is_some()),
            }
        }
    }

    /// Reads what is left, since a compressed file's checksum is at its end. Says whether that was more than whitespace.
    fn read_to_end(&mut self) -> Result<bool> {
        let has_more = self.skip(u8::is_ascii_whitespace)?;
        io::copy(&mut self.bytes, &mut io::sink()).at(&self.label)?;
        Ok(has_more)
    }

    fn fault(&self, cause: impl Into<String>) -> Error {
        Error::input(&self.label, (self.number > 0).then_some(self.number), cause)
    }
}

enum Rows<'a> {
    /// `is_pending` while the current line is a row that has not been given out.
    Text {
        is_pending: bool,
    },
    /// `may_be_text` while every vector so far has had only bytes that a text file could hold.
    Binary {
        may_be_text: bool,
    },
    Npy {
        tokens: Input<'a>,
        is_double: bool,
    },
}

pub(crate) struct VectorReader<'a> {
    input: Input<'a>,
    rows: Rows<'a>,
    pub dim: usize,
    /// The rows that the header promises.
    pub declared: Option<u64>,
    read: u64,
    /// The current row.
    pub token: String,
    pub vector: Vec<f32>,
    /// What the user should know about the end of the file, once it has been reached.
    pub warning: Option<String>,
}

impl<'a> VectorReader<'a> {
    /// Reads the header. `open_tokens` is called for a NumPy array.
    pub fn new(
        mut input: Input<'a>,
        format: VectorFormat,
        open_tokens: impl FnOnce() -> Result<Input<'a>>,
    ) -> Result<Self> {
        let (rows, declared, dim) = if format == VectorFormat::Npy {
            let (count, dim, is_double) = npy_header(&mut input)?;
            (Rows::Npy { tokens: open_tokens()?, is_double }, Some(count), dim)
        } else if !input.advance()? {
            return Err(input.fault("the file is empty"));
        } else {
            match (format, input.header()) {
                (VectorFormat::Word2VecBinary, Some((count, dim))) => {
                    (Rows::Binary { may_be_text: true }, Some(count), dim)
                }
                (VectorFormat::Word2VecBinary, None) => {
                    return Err(input.fault("this is not a header `count dimensions`; is this the right --format?"));
                }
                (VectorFormat::Word2Vec, Some((count, dim))) => (Rows::Text { is_pending: false }, Some(count), dim),
                _ => (Rows::Text { is_pending: true }, None, input.text()?.split_ascii_whitespace().count() as u64 - 1),
            }
        };
        if !(1..=MAX_DIMENSIONS as u64).contains(&dim) {
            return Err(
                input.fault(format!("vectors of {dim} dimensions are outside the limits, 1 to {MAX_DIMENSIONS}"))
            );
        }
        if let Some(count) = declared.filter(|count| !(1..=MAX_VECTORS).contains(count)) {
            return Err(input.fault(format!("the header declares {count} vectors; the limits are 1 to {MAX_VECTORS}")));
        }
        Ok(Self {
            input,
            rows,
            dim: dim as usize,
            declared,
            read: 0,
            token: String::new(),
            vector: Vec::new(),
            warning: None,
        })
    }

    /// Moves to the next row, and says whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        if self.declared == Some(self.read) {
            return self.finish().map(|()| false);
        }
        let has_more = match &mut self.rows {
            Rows::Text { is_pending } => std::mem::take(is_pending) || self.input.advance()?,
            // The C tool ends each vector with a line feed, and gensim does not.
            Rows::Binary { .. } => self.input.skip(|byte| b"\r\n".contains(byte))?,
            Rows::Npy { tokens, .. } => tokens.advance()?,
        };
        let (what, advice) = match self.rows {
            Rows::Npy { .. } => ("tokens", "the array needs one for each of its rows"),
            Rows::Binary { .. } => ("vectors", "the file is damaged or cut short, or is text (--format word2vec)"),
            Rows::Text { .. } => ("vectors", "the file is cut short, or its header needs correcting"),
        };
        self.read += u64::from(has_more);
        match self.declared {
            Some(count) if !has_more => {
                return Err(self.fault(format!("the {what} end after {} of the {count} declared; {advice}", self.read)));
            }
            None if self.read > MAX_VECTORS => return Err(self.fault(format!("the limit is {MAX_VECTORS} vectors"))),
            _ if !has_more => return Ok(false),
            _ => {}
        }
        self.token.clear();
        self.vector.clear();
        match &self.rows {
            Rows::Text { .. } => self.read_line()?,
            &Rows::Binary { may_be_text } => {
                self.read_token()?;
                self.read_floats(false)?;
                self.rows = Rows::Binary { may_be_text: may_be_text && is_text(&self.input.line) };
            }
            Rows::Npy { tokens, is_double } => {
                self.token.push_str(tokens.text()?);
                self.read_floats(*is_double)?;
            }
        }
        if self.token.len() > MAX_TOKEN_BYTES {
            return Err(
                self.fault(format!("a token is longer than the limit of {MAX_TOKEN_BYTES} bytes; remove its row"))
            );
        }
        // The bound keeps the product of two vectors within an f32.
        if !self.vector.iter().all(|value| value.abs() < 1e15) {
            let other_way = if matches!(self.rows, Rows::Binary { .. }) {
                ", or if the file is text give --format word2vec"
            } else {
                ""
            };
            let cause = format!("the vector of {:?} holds NaN, or a number past 1e15", self.token);
            return Err(self.fault(format!("{cause}; remove its row{other_way}")));
        }
        Ok(true)
    }

    /// Reads what follows the declared rows. gensim ignores it, and people lower the header's count to load fewer.
    fn finish(&mut self) -> Result<()> {
        let (has_more, count) = (self.input.read_to_end()?, self.read);
        let has_more_tokens = match &mut self.rows {
            Rows::Npy { tokens, .. } => tokens.advance()?,
            _ => false,
        };
        if has_more_tokens {
            return Err(
                self.fault(format!("there are more tokens than the {count} rows of the array; give one for each"))
            );
        }
        if has_more && matches!(self.rows, Rows::Binary { may_be_text: true }) {
            return Err(self.fault("these vectors are written as text; give --format word2vec"));
        }
        let label = &self.input.label;
        self.warning =
            has_more.then(|| format!("{label}: its header declares {count} vectors, so what follows them is left out"));
        Ok(())
    }

    fn read_line(&mut self) -> Result<()> {
        let (token, numbers) = match self.input.unusual_row(self.dim) {
            Some(row) => row,
            None => {
                let text = self.input.text()?;
                text.split_once(|letter: char| letter.is_ascii_whitespace()).unwrap_or((text, ""))
            }
        };
        self.token.push_str(token);
        for field in numbers.split_ascii_whitespace() {
            let not_a_number = |_| {
                let field: String = field.chars().take(40).collect();
                self.input.fault(format!("{field:?} is not a number; a row is one token without spaces, then decimals"))
            };
            self.vector.push(field.parse().map_err(not_a_number)?);
        }
        if self.vector.len() == self.dim {
            return Ok(());
        }
        let advice = match (self.declared, self.dim, self.read) {
            (None, 1, 2) => "if the first line is a header, give --format word2vec",
            _ => "the row is malformed or cut short",
        };
        Err(self.fault(format!("{:?} has {} dimensions, not {}; {advice}", self.token, self.vector.len(), self.dim)))
    }

    fn read_token(&mut self) -> Result<()> {
        let Input { bytes, line, label, .. } = &mut self.input;
        line.clear();
        bytes.take(MAX_TOKEN_BYTES as u64 + 1).read_until(b' ', line).at(label)?;
        let Ok(token) = str::from_utf8(line.strip_suffix(b" ").unwrap_or(line)) else {
            return Err(
                self.fault("the token is not UTF-8; mend it, or check the header's dimensions and the --format")
            );
        };
        self.token.push_str(token);
        Ok(())
    }

    fn read_floats(&mut self, is_double: bool) -> Result<()> {
        let Input { bytes, line, label, .. } = &mut self.input;
        line.resize(self.dim * if is_double { 8 } else { 4 }, 0);
        match bytes.read_exact(line) {
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                let cause = format!("vector {} is truncated; the file is cut short, so fetch it again", self.read);
                return Err(Error::input(label, None, cause));
            }
            read => read.at(label)?,
        }
        if is_double {
            self.vector.extend(line.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value) as f32));
        } else {
            self.vector.extend(line.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)));
        }
        Ok(())
    }

    /// Where the current row is, for [`fault_at`](Self::fault_at).
    pub fn place(&self) -> u64 {
        match &self.rows {
            Rows::Text { .. } => self.input.number,
            Rows::Binary { .. } => self.read,
            Rows::Npy { tokens, .. } => tokens.number,
        }
    }

    /// An error about the current row.
    pub fn fault(&self, cause: impl AsRef<str>) -> Error {
        self.fault_at(self.place(), cause.as_ref())
    }

    /// An error about the row at this place.
    pub fn fault_at(&self, place: u64, cause: &str) -> Error {
        match &self.rows {
            Rows::Text { .. } => Error::input(&self.input.label, place, cause),
            Rows::Binary { .. } => Error::input(&self.input.label, None, format!("vector {place}: {cause}")),
            Rows::Npy { tokens, .. } => Error::input(&tokens.label, place, cause),
        }
    }
}

/// The array's rows and columns, and whether its numbers are `f64`s.
fn npy_header(input: &mut Input) -> Result<(u64, u64, bool)> {
    let mut bytes = Vec::new();
    // Magic, version and length come first, and the length may hold a line feed.
    input.bytes.by_ref().take(12).read_to_end(&mut bytes).at(&input.label)?;
    input.bytes.by_ref().take(MAX_NPY_HEADER.0 as u64).read_until(b'\n', &mut bytes).at(&input.label)?;
    let is_plain = bytes.get(6) == Some(&1)
        && bytes.iter().skip(10).filter(|byte| b"([{".contains(byte)).count() <= MAX_NPY_HEADER.1;
    let header = is_plain.then(|| Header::from_reader(&mut bytes.as_slice()).ok()).flatten();
    let header = header.ok_or_else(|| input.fault("this is not a plain NumPy array; write it with numpy.save"))?;
    let is_double = header.type_descriptor.to_string() == "'<f8'";
    match header.shape[..] {
        [rows, columns]
            if !header.layout.is_fortran() && (is_double || header.type_descriptor.to_string() == "'<f4'") =>
        {
            Ok((rows as u64, columns as u64, is_double))
        }
        _ => Err(input.fault(
            "this is not a matrix of float32 or float64 in row order; save numpy.ascontiguousarray(matrix, '<f4')",
        )),
    }
}
