//! Vectors to and from other tools' files.

use std::path::Path;

use super::Hyperparameters;
use super::stored::{Importer, VectorModel};
use crate::corpus::Source;
use crate::models::family::{Export, Import, Imported, ModelSettings, StoredModel};
use crate::models::interchange::needs_two_files;
use crate::models::interchange::vectors::{
    Input, VectorFormat, VectorReader, VectorWriter, for_each_distinct, vocabulary_path,
};
use crate::models::lexicon;
use crate::models::scoring::Embeddings;
use crate::storage::encode;
use crate::support::error::{AtPath, Error, Result};

/// Starts reading `input`, which is the file at `path`, or else standard input.
fn open_vectors<'a>(input: Input<'a>, path: Option<&Path>, format: VectorFormat) -> Result<VectorReader<'a>> {
    VectorReader::new(input, format, || {
        let path = vocabulary_path(path.ok_or_else(needs_two_files)?);
        if !path.exists() {
            return Err(Error::NotFound(format!(
                "{} is missing; write the array's tokens there, one a line",
                path.display()
            )));
        }
        let source = Source::plain(&path);
        Ok(Input::new(source.open()?, source.label()))
    })
}

/// Writes the tables of a new model. `configure` gives its settings once the vectors' width is known.
pub(super) fn import(
    import: Import,
    configure: impl FnOnce(usize) -> (Hyperparameters, ModelSettings),
) -> Result<Imported> {
    let Import { format, source, input, projection, db, space, monitor } = import;
    let format = format.of_vectors().ok_or_else(|| Error::Usage(format!("{format} is no format of vectors")))?;
    let mut reader = open_vectors(Input::new(input, source.label()), source.path.as_deref(), format)?;
    let (hyperparameters, settings) = configure(reader.dim);
    let (mut tokens, mut vectors) =
        (lexicon::Importer::new(projection.clone(), &space), Importer::new(db, hyperparameters));
    let blame = |cause: String| Error::input(source.label(), None, cause);
    for_each_distinct(&mut reader, &space, monitor, |token, vector| {
        vectors.push(tokens.push(token, 0, blame)?, vector)
    })?;
    let mut lexicon = tokens.finish(db, |_, cause| blame(cause))?;
    let (state, tables) = vectors.finish()?;
    lexicon.tables.extend(tables);
    Ok(Imported { settings, lexicon, state: encode(&state)? })
}

pub(super) fn export(model: &StoredModel, vectors: &VectorModel, format: VectorFormat, export: Export) -> Result<()> {
    let Export { output, tokens, path, monitor, .. } = export;
    let (count, mut done) = (vectors.count()?, 0);
    if count == 0 {
        return Err(Error::Unsupported(format!("{} knows no units; train it with a lower --min-count", model.name)));
    }
    let mut writer = VectorWriter::new(format, (count, vectors.dim()), output, tokens).at(path)?;
    vectors.for_each_batch(&mut |ids, rows| {
        model.lexicon.names(ids)?.iter().zip(rows).try_for_each(|(token, row)| writer.write(token, row)).at(path)?;
        done += ids.len() as u64;
        monitor.progress("writing vectors", done, Some(count as u64), "")
    })
}
