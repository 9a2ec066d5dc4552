//! What a family is given to read or write another tool's file.

use std::io::{BufRead, Write};
use std::path::Path;

use super::{ModelSettings, StoredModel, Thresholds};
use crate::corpus::Source;
use crate::models::interchange::ModelFormat;
use crate::models::interchange::ngrams::NgramWriter;
use crate::models::lexicon::Lexicon;
use crate::models::projection::Projection;
use crate::storage::Db;
use crate::support::budget::Budget;
use crate::support::error::Error;
use crate::support::monitor::Monitor;
use crate::support::sort::ScratchSpace;

/// A file to read, and the store that its tables go into.
pub(crate) struct Import<'a> {
    pub format: ModelFormat,
    pub source: &'a Source,
    /// The source, opened.
    pub input: Box<dyn BufRead + Send>,
    pub projection: &'a Projection,
    pub db: &'a Db,
    pub space: ScratchSpace,
    pub monitor: &'a Monitor,
}

/// A model that was read from a file. Its tables are written, but not yet published.
pub(crate) struct Imported {
    pub settings: ModelSettings,
    pub lexicon: Lexicon,
    pub state: Vec<u8>,
}

/// A file to write.
pub(crate) struct Export<'a> {
    pub format: ModelFormat,
    /// Which rare n-grams or pairs to leave out.
    pub thresholds: Option<Thresholds<'a>>,
    /// Whether an ARPA file's numbers are rounded to 256 levels.
    pub quantises: bool,
    pub output: &'a mut (dyn Write + Send),
    /// The second file of `npy`. Other formats leave it alone.
    pub tokens: &'a mut (dyn Write + Send),
    /// What errors call the output.
    pub path: &'a Path,
    pub budget: Budget,
    pub space: ScratchSpace,
    pub monitor: &'a Monitor,
}

impl<'a> Export<'a> {
    /// A writer of ARPA or count lines, which takes half of the space.
    pub fn into_ngram_writer<'b>(self, lexicon: &'b Lexicon) -> NgramWriter<'b>
    where
        'a: 'b,
    {
        NgramWriter {
            output: self.output,
            path: self.path,
            lexicon,
            bytes: self.space.bytes / 2,
            monitor: self.monitor,
        }
    }

    /// The error for a model that has no form in this format.
    pub fn unsupported(&self, model: &StoredModel) -> Error {
        if self.format.of_vectors().is_some() {
            return no_vectors(model);
        }
        Error::Unsupported(format!(
            "{} is a {} model, which has no {} form; `semlm export --help` lists the formats of each kind",
            model.name, model.kind, self.format
        ))
    }
}

/// The error for asking vectors of a model that has none.
pub(crate) fn no_vectors(StoredModel { name, kind, .. }: &StoredModel) -> Error {
    Error::Unsupported(format!(
        "{name} is a count model ({kind}), which has no vectors; train one with --model skipgram, cbow or lbl"
    ))
}
