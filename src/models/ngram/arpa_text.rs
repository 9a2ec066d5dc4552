//! The lines of an ARPA file, as KenLM, SRILM and IRSTLM write them.

use std::io::Read;

use crate::corpus::{Lines, NOT_UTF8};
use crate::models::ngram::{MAX_ORDER, Weights};
use crate::support::error::{Error, Result};

/// More n-grams than any model has had.
const MAX_NGRAMS: u64 = 1 << 39;
/// A log10 probability may be this far above 0 through rounding.
const ROUNDING: f64 = 1e-5;

/// An n-gram's line.
pub(super) struct Row<'a> {
    pub line: u64,
    /// Its units, with [`is_separator`] between them.
    pub units: &'a str,
    pub weights: Weights,
}

pub(super) struct ArpaText<R> {
    lines: Lines<R>,
    label: String,
    /// Whether there is a current line. It is never blank.
    has_line: bool,
    /// How many n-grams the header declares for each order.
    pub sizes: Vec<u64>,
}

impl<R: Read> ArpaText<R> {
    /// Reads the header. `length` is that of the text in bytes, if it is known.
    pub fn open(reader: R, label: &str, length: Option<u64>) -> Result<Self> {
        let mut text =
            Self { lines: Lines::new(reader, label), label: label.into(), has_line: false, sizes: Vec::new() };
        // Any text may come before the header, but the first word tells other toolkits' formats apart.
        let mut is_first = true;
        while text.advance()? && !text.is("\\data\\") {
            let line = text.lines.bytes();
            let other = if is_first { other_format(line, label) } else { None };
            if let Some(cause) = other.or_else(|| text.lines.refusal_of_line_ends().map(String::from)) {
                return Err(text.error(cause));
            }
            is_first &= line.starts_with(b"#");
        }
        if !text.has_line {
            let advice = "if it is compressed, end its name in .gz, .zst, .bz2 or .xz";
            let cause = format!("this is not an ARPA file in UTF-8: it has no line \\data\\; {advice}");
            return Err(Error::input(label, None, cause));
        }
        let mut least_bytes = 0;
        while text.advance()? && !text.lines.bytes().starts_with(b"\\") {
            let (order, size) = (text.sizes.len() + 1, text.declared_size()?);
            least_bytes += size.min(MAX_NGRAMS) * 2 * (order as u64 + 1);
            if size > if order == 1 { u64::from(u32::MAX) - 3 } else { MAX_NGRAMS } {
                return Err(text.error(format!("{size} {order}-grams are more than a model can hold; mend the header")));
            }
            if let Some(length) = length.filter(|&length| least_bytes > length) {
                return Err(text.error(format!(
                    "{size} {order}-grams cannot fit in a file of {length} bytes; it is cut short, or the header is wrong"
                )));
            }
            text.sizes.push(size);
        }
        if text.sizes.is_empty() { Err(text.error("\\data\\ must be followed by ngram 1=COUNT")) } else { Ok(text) }
    }

    fn declared_size(&self) -> Result<u64> {
        let order = self.sizes.len() + 1;
        let squeezed = self.text()?.to_ascii_lowercase().replace([' ', '\t'], "");
        let size = squeezed.strip_prefix(&format!("ngram{order}=")).and_then(|size| size.parse().ok());
        match size {
            Some(_) if order > MAX_ORDER => Err(self.error(format!("the highest order can be {MAX_ORDER}"))),
            Some(size) => Ok(size),
            None => Err(self.error(format!("expected ngram {order}=COUNT, or \\1-grams:"))),
        }
    }

    /// Visits the rows of the next section, which must be of this order and of its declared size.
    pub fn for_each_row(&mut self, order: usize, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let (size, mut rows) = (self.sizes[order - 1], 0);
        if size == 0 && !self.is(&format!("\\{order}-grams:")) {
            return Ok(());
        }
        self.expect(&format!("\\{order}-grams:"))?;
        while self.advance()? && !self.lines.bytes().starts_with(b"\\") {
            rows += 1;
            if rows > size {
                return Err(self.error(format!("the header declares only {size} {order}-grams; mend its count")));
            }
            let (units, weights) = parse_row(self.text()?, order).map_err(|cause| self.error(cause))?;
            visit(Row { line: self.lines.position().lines, units, weights })?;
        }
        if rows < size {
            let cause = if self.has_line { "mend its count" } else { "the file is cut short" };
            return Err(self.error(format!("the header declares {size} {order}-grams, but there are {rows}; {cause}")));
        }
        Ok(())
    }

    /// Checks the end mark and reads on, since a compressed file's checksum comes last. Returns the first line of any
    /// text after the mark.
    pub fn finish(mut self) -> Result<Option<u64>> {
        self.expect("\\end\\")?;
        let trailing = self.advance()?.then(|| self.lines.position().lines);
        while self.advance()? {}
        Ok(trailing)
    }

    /// Fails unless the current line is this mark.
    fn expect(&self, mark: &str) -> Result<()> {
        match self.is(mark) {
            true => Ok(()),
            false if self.has_line => {
                Err(self.error(format!("expected {mark}, as the header has {} orders", self.sizes.len())))
            }
            false => Err(self.error(format!("the file ends before {mark}; it is cut short"))),
        }
    }

    fn advance(&mut self) -> Result<bool> {
        loop {
            self.has_line = self.lines.advance()?;
            if !self.has_line || !self.lines.bytes().iter().all(|byte| b" \t\r\x0b\x0c".contains(byte)) {
                return Ok(self.has_line);
            }
        }
    }

    fn is(&self, mark: &str) -> bool {
        self.has_line && self.lines.bytes().eq_ignore_ascii_case(mark.as_bytes())
    }

    fn text(&self) -> Result<&str> {
        let text = str::from_utf8(self.lines.untrimmed()).map_err(|_| self.error(NOT_UTF8))?;
        Ok(text.trim_matches(is_separator))
    }

    fn error(&self, cause: impl Into<String>) -> Error {
        Error::input(&self.label, self.lines.position().lines, cause)
    }
}

/// What separates the fields of a row. As in KenLM, a form feed does not: `lmplz` keeps those inside its words.
fn is_separator(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\r')
}

/// The fields of a row, or the units of an n-gram.
pub(super) fn fields(text: &str) -> impl Iterator<Item = &str> {
    // Splitting bytes is several times faster than splitting characters, and the separators are ASCII.
    let mut start = 0;
    text.as_bytes().split(|&byte| is_separator(byte.into())).filter_map(move |field| {
        let range = start..start + field.len();
        start = range.end + 1;
        (!field.is_empty()).then(|| &text[range])
    })
}

/// Why a file that starts with this line cannot be imported, if it is in a format that resembles ARPA.
fn other_format(line: &[u8], label: &str) -> Option<String> {
    let convert = format!("`compile-lm --text=yes {label} model.arpa`");
    let starts = |marks: &[&str]| marks.iter().any(|mark| line.starts_with(mark.as_bytes()));
    if starts(&["mmap lm "]) {
        Some("this is KenLM's binary format; import the ARPA file that it was built from".into())
    } else if starts(&["iARPA"]) {
        Some(format!(
            "this is IRSTLM's iARPA format, whose numbers are only parts of probabilities; convert it with {convert}"
        ))
    } else if starts(&["blmt"]) {
        Some(format!("this is IRSTLM's binary format; convert it with {convert}"))
    } else if starts(&["qARPA", "Qblmt"]) {
        let advice = "convert the model that it was made from with `compile-lm --text=yes`";
        Some(format!("this is a quantised model of IRSTLM's, with codes in place of probabilities; {advice}"))
    } else {
        None
    }
}

fn parse_row(text: &str, order: usize) -> Result<(&str, Weights), String> {
    let misshapen =
        || format!("a {order}-gram's line must be a log10 probability, {order} units and at most a backoff");
    let number = |field: &str| field.parse::<f64>().ok().filter(|&number| number < f64::INFINITY).ok_or_else(misshapen);
    let mut fields = fields(text);
    let first = fields.next().unwrap_or_default();
    let last = fields.nth(order - 1).ok_or_else(misshapen)?;
    let weights = Weights { probability: number(first)?, backoff: fields.next().map_or(Ok(0.0), number)? };
    if fields.next().is_some() {
        return Err(misshapen());
    }
    if weights.probability > ROUNDING {
        return Err(format!("the log10 probability {first} is above 0; mend the line"));
    }
    let end = last.as_ptr().addr() + last.len() - text.as_ptr().addr();
    Ok((
        text[first.len()..end].trim_start_matches(is_separator),
        Weights { probability: weights.probability.min(0.0), ..weights },
    ))
}
