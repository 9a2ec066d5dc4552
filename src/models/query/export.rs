//! Writing a model in another tool's format.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::OpenModel;
use crate::corpus::Compression;
use crate::models::family::{Export, Thresholds};
use crate::models::interchange::vectors::vocabulary_path;
use crate::models::interchange::{ModelFormat, needs_two_files};
use crate::models::registry;
use crate::support::error::{AtPath, Error, Result};
use crate::support::partial::Partial;

/// How to export.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Leaves out rare n-grams, as KenLM's `--prune` does. There is a count for each order from 1, and n-grams that occurred
    /// at most that often are dropped: `[0, 1, 2]` drops the bigrams seen once and the longer n-grams seen up to twice. The
    /// first count must be 0, and none may be less than the one before.
    ///
    /// An imported model has no counts. There a count of t keeps the 1 / (t + 1)² of an order's n-grams that matter most.
    pub prune: Vec<u64>,
    /// Rounds an ARPA file's probabilities and backoff weights from order 2 to what this many bits can tell apart. Only 8 is
    /// supported.
    pub quantize: Option<u8>,
    /// Whether an existing file is replaced. By default that is an error.
    pub force: bool,
}

impl OpenModel {
    pub fn export(&self, file: impl AsRef<Path>, format: ModelFormat, options: &ExportOptions) -> Result<()> {
        let file = file.as_ref();
        let partial = Partial::new_file(file, options.force)?;
        let mut output = Compression::of(file).writer(partial.handle()).at(file)?;
        if format == ModelFormat::Npy {
            let tokens_path = vocabulary_path(file);
            let tokens = Partial::new_file(&tokens_path, options.force)?;
            let mut buffered = BufWriter::new(tokens.handle());
            self.write_as(&mut output, &mut buffered, file, format, options)?;
            buffered.flush().at(&tokens_path)?;
            drop(buffered);
            tokens.finish()?;
        } else {
            self.export_to(&mut output, file, format, options)?;
        }
        output.end().at(file)?;
        partial.finish()
    }

    pub fn export_to(
        &self,
        output: impl Write + Send,
        label: impl AsRef<Path>,
        format: ModelFormat,
        options: &ExportOptions,
    ) -> Result<()> {
        if format == ModelFormat::Npy {
            return Err(needs_two_files());
        }
        self.write_as(output, &mut io::sink(), label.as_ref(), format, options)
    }

    /// Only `npy` writes to `tokens`.
    fn write_as(
        &self,
        output: impl Write + Send,
        tokens: &mut (dyn Write + Send),
        path: &Path,
        format: ModelFormat,
        options: &ExportOptions,
    ) -> Result<()> {
        let thresholds = Thresholds::new(&options.prune)?;
        if format.of_vectors().is_some() && thresholds.is_some() {
            return Err(Error::Usage("--prune is for n-grams, not vectors".into()));
        }
        match options.quantize {
            Some(8) if format != ModelFormat::Arpa => {
                return Err(Error::Usage(format!("--quantize is for arpa, not {format}")));
            }
            Some(bits) if bits != 8 => return Err(Error::Usage(format!("--quantize must be 8, not {bits}"))),
            _ => {}
        }
        // A mixture's vectors are those of its first model, but it has no n-grams.
        if format.of_vectors().is_none() && self.mixture().is_some() {
            return Err(Error::Unsupported("a mixture cannot be exported; export each model".into()));
        }
        self.require_trained()?;
        let (family, mut output) = (registry::family(self.info().kind)?, BufWriter::with_capacity(64 << 10, output));
        let (budget, space, monitor) = (self.budget(), self.space(), self.monitor());
        let quantises = options.quantize.is_some();
        let export =
            Export { format, thresholds, quantises, output: &mut output, tokens, path, budget, space, monitor };
        budget.parallel(|| family.export(self.stored(), export))?;
        output.flush().at(path)
    }
}
