//! Vectors to and from other tools' files.

use std::path::Path;

use super::Hyperparameters;
use super::stored::{Importer, VectorModel};
use crate::corpus::Source;
use crate::models::family::{Export, Import, Imported, ModelSettings, StoredModel};
use crate::models::interchange::needs_two_files;
use crate::models::interchange::vectors::{Input, VectorFormat, VectorReader, VectorWriter, vocabulary_path};
use crate::models::lexicon::{self, FIRST_ID};
use crate::models::scoring::Embeddings;
use crate::storage::encode;
use crate::support::error::{AtPath, Error, Result};
use crate::support::spool::Spool;

const ROWS_PER_REPORT: u64 = 1024;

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
    let Import { format, source, input, projection, db, room, monitor } = import;
    let format = format.of_vectors().ok_or_else(|| Error::Usage(format!("{format} is no format of vectors")))?;
    let mut reader = open_vectors(Input::new(input, source.label()), source.path.as_deref(), format)?;
    let (hyperparameters, settings) = configure(reader.dim);
    let (mut tokens, mut vectors) =
        (lexicon::Importer::new(projection.clone(), &room), Importer::new(db, hyperparameters));
    // A repeated token shows only once all are sorted, so each id's place in the file is kept.
    let (mut places, mut rows) = (Spool::new(&room.folder), 0);
    while reader.advance()? {
        let id = tokens.push(&reader.token, 0, |cause| reader.fault(cause))?;
        vectors.push(id, &reader.vector)?;
        if id >= FIRST_ID {
            places.write(&[reader.place()])?;
        }
        rows += 1;
        if rows % ROWS_PER_REPORT == 0 {
            monitor.progress("reading vectors", rows, reader.declared, "")?;
        }
    }
    let mut lexicon = tokens.finish(db, |id, cause| {
        let (mut at, mut place) = (u64::from(id - FIRST_ID) * size_of::<u64>() as u64, [0u64]);
        places.read(&mut at, &mut place).err().unwrap_or_else(|| reader.fault_at(place[0], &cause))
    })?;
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
