//! Writing ARPA and count files, a batch of rows at a time, so that units are named and scored together.

use std::fmt::Write as _;
use std::io::Write;
use std::path::Path;

use crate::models::lexicon::{Lexicon, Sequences};
use crate::models::scoring::Scorer;
use crate::support::budget::map_parts;
use crate::support::error::{AtPath, Result};
use crate::support::monitor::Monitor;

/// What an id of a batch takes, with its name, its score and its text.
const BYTES_PER_ID: usize = 320;
/// Larger batches are no faster.
const MAX_BATCH_IDS: usize = 1 << 20;

/// Hands each n-gram and its value to the function that it is given.
type Rows<'a, T> = &'a mut dyn FnMut(&[u32], T) -> Result<()>;

pub(crate) struct NgramWriter<'a> {
    pub output: &'a mut dyn Write,
    /// What errors call the output.
    pub path: &'a Path,
    pub lexicon: &'a Lexicon,
    /// The memory that a batch may take.
    pub bytes: usize,
    pub monitor: &'a Monitor,
}

/// The names of a batch's ids.
struct Names {
    /// Sorted.
    ids: Vec<u32>,
    names: Vec<String>,
}

impl Names {
    fn new(lexicon: &Lexicon, ngrams: &Sequences) -> Result<Self> {
        let mut ids = ngrams.ids.clone();
        ids.sort_unstable();
        ids.dedup();
        let names = map_parts(ids.len(), 4096, |part| lexicon.names(&ids[part]))?.into_iter().flatten().collect();
        Ok(Self { ids, names })
    }

    fn write(&self, ngram: &[u32], text: &mut String) {
        for (at, id) in ngram.iter().enumerate() {
            text.push_str(if at == 0 { "" } else { " " });
            text.push_str(&self.names[self.ids.partition_point(|other| other < id)]);
        }
    }
}

impl NgramWriter<'_> {
    /// `sizes` says how many n-grams the model has of each order, and `ngrams` lists those of one order with their
    /// backoff weights. `round` may change the log10 probability and backoff weight of an n-gram of an order.
    pub fn write_arpa(
        &mut self,
        model: &dyn Scorer,
        sizes: &[u64],
        round: impl Fn(usize, [f64; 2]) -> [f64; 2] + Sync,
        ngrams: impl Fn(usize, Rows<f64>) -> Result<()>,
    ) -> Result<()> {
        let header: String =
            (1..).zip(sizes).map(|(order, size): (usize, _)| format!("ngram {order}={size}\n")).collect();
        write!(self.output, "\\data\\\n{header}").at(self.path)?;
        for order in 1..=sizes.len() {
            write!(self.output, "\n\\{order}-grams:\n").at(self.path)?;
            let stage = format!("writing {order}-grams");
            let rows = |visit: Rows<f64>| ngrams(order, visit);
            self.in_batches(&stage, Some(sizes[order - 1]), rows, |writer, ngrams, backoffs| {
                let log10s = model.score(ngrams)?;
                writer.write_rows(ngrams, |row, names, text| {
                    let [log10, backoff] = round(order, [log10s[ngrams.ends[row] - 1].min(0.0), backoffs[row]]);
                    // Writing to a string cannot fail. Adding zero takes the sign off −0.
                    let _ = write!(text, "{}\t", log10 as f32 + 0.0);
                    names.write(&ngrams.ids[ngrams.range(row)], text);
                    if order < sizes.len() {
                        let _ = write!(text, "\t{}", backoff as f32 + 0.0);
                    }
                })
            })?;
        }
        self.output.write_all(b"\n\\end\\\n").at(self.path)
    }

    /// Writes each of the n-grams that `rows` gives, a tab and its count.
    pub fn write_counts(&mut self, rows: impl FnOnce(Rows<u64>) -> Result<()>) -> Result<()> {
        self.in_batches("writing counts", None, rows, |writer, ngrams, counts| {
            writer.write_rows(ngrams, |row, names, text| {
                names.write(&ngrams.ids[ngrams.range(row)], text);
                let _ = write!(text, "\t{}", counts[row]);
            })
        })
    }

    fn in_batches<T>(
        &mut self,
        stage: &str,
        total: Option<u64>,
        rows: impl FnOnce(Rows<T>) -> Result<()>,
        write: impl Fn(&mut Self, &Sequences, &[T]) -> Result<()>,
    ) -> Result<()> {
        let most_ids = (self.bytes / BYTES_PER_ID).min(MAX_BATCH_IDS);
        let (mut ngrams, mut values, mut done) = (Sequences::default(), Vec::new(), 0);
        rows(&mut |ngram, value| {
            if ngrams.ids.len() >= most_ids {
                write(self, &std::mem::take(&mut ngrams), &values)?;
                done += values.drain(..).len() as u64;
                self.monitor.progress(stage, done, total, "")?;
            }
            ngrams.push(ngram.iter().copied());
            values.push(value);
            Ok(())
        })?;
        write(self, &ngrams, &values)
    }

    fn write_rows(&mut self, ngrams: &Sequences, format: impl Fn(usize, &Names, &mut String) + Sync) -> Result<()> {
        let names = Names::new(self.lexicon, ngrams)?;
        let parts = map_parts(ngrams.ends.len(), 4096, |rows| {
            let mut text = String::new();
            for row in rows {
                format(row, &names, &mut text);
                text.push('\n');
            }
            Ok(text)
        })?;
        parts.iter().try_for_each(|text| self.output.write_all(text.as_bytes())).at(self.path)
    }
}
