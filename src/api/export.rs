//! Writing a model in another tool's format.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::model::Engine;
use super::prune::{Scratch, require_whole_counts};
use super::vector_files::needs_two_files;
use super::{Model, ModelFormat};
use crate::corpus::Packing;
use crate::models::interchange::ngrams::NgramWriter;
use crate::models::interchange::vectors::vocabulary_path;
use crate::models::lexicon::Lexicon;
use crate::models::ngram::{NgramModel, Thresholds};
use crate::support::error::{AtPath, Error, Result};
use crate::support::partial::Partial;

/// How to export.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Drops the n-grams that occurred at most so often, by order from 1. The first must be 0, none may be less than
    /// the one before, and the last holds for the higher orders too.
    pub prune: Vec<u64>,
    /// Whether a file that is in the way is replaced.
    pub force: bool,
}

impl Model {
    /// Writes the model to a file, which appears only when it is whole. `.gz` and `.zst` are compressed.
    pub fn export(&self, file: impl AsRef<Path>, format: ModelFormat, options: &ExportOptions) -> Result<()> {
        let file = file.as_ref();
        let partial = Partial::new_file(file, options.force)?;
        let mut output = Packing::of(file).writer(partial.handle()).at(file)?;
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

    /// Writes the model to a stream, which errors call `label`.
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
        let mut output = BufWriter::with_capacity(64 << 10, output);
        let thresholds = Thresholds::new(&options.prune)?;
        self.0.budget.parallel(|| match format.of_vectors() {
            Some(_) if thresholds.is_some() => Err(Error::Usage("--prune is for n-grams, not vectors".into())),
            Some(format) => self.export_vectors(format, &mut output, tokens, path),
            None => {
                let (lexicon, bytes, monitor) = (&self.0.lexicon, self.room().bytes / 2, self.monitor());
                self.export_ngrams(
                    NgramWriter { output: &mut output, path, lexicon, bytes, monitor },
                    format,
                    thresholds,
                )
            }
        })?;
        output.flush().at(path)
    }

    fn export_ngrams(
        &self,
        mut writer: NgramWriter,
        format: ModelFormat,
        thresholds: Option<Thresholds>,
    ) -> Result<()> {
        let (info, monitor) = (&self.0.info, self.monitor());
        let is_kept = |ngram: &[u32], count| thresholds.is_none_or(|thresholds| count > thresholds.of(ngram.len()));
        match (&self.0.engine, format, thresholds) {
            (Engine::Ngram(model), ModelFormat::Arpa, None) => writer.write_arpa(model, &info.ngrams),
            (Engine::Ngram(model), ModelFormat::Arpa, Some(thresholds)) => {
                let (scratch, mut state) = (Scratch::new(0, self.0.budget)?, model.state.clone());
                let tables = scratch.prune(&info.name, &self.0.lexicon, &mut state, thresholds, monitor)?;
                let lexicon = Lexicon { db: scratch.db().clone(), tables, state: self.0.lexicon.state.clone() };
                writer.write_arpa(&NgramModel::new(lexicon, &state, 0)?, &state.ngrams)
            }
            (Engine::Ngram(model), ..) => {
                require_whole_counts(&info.name, &model.state)?;
                writer.write_counts(|write| {
                    let visit = |ngram: &[u32], count| if is_kept(ngram, count) { write(ngram, count) } else { Ok(()) };
                    model.for_each_count(&self.room(), monitor, visit)
                })
            }
            (Engine::Pmi(model), ModelFormat::Counts, _) => writer.write_counts(|write| {
                model.for_each_count(|pair, count| if is_kept(pair, count) { write(pair, count) } else { Ok(()) })
            }),
            (Engine::Mixed(_), ..) => Err(Error::Unsupported("a mixture cannot be exported; export each model".into())),
            _ => Err(Error::Unsupported(format!(
                "{} is a {} model, which has no {format} form; `semlm export --help` lists the formats of each kind",
                info.name, info.kind
            ))),
        }
    }
}
