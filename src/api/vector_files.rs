//! Vectors to and from other tools' files.

use std::io::Write;
use std::path::Path;

use super::Model;
use super::record::{ModelKind, Settings};
use super::vectors::settings_of;
use crate::corpus::Source;
use crate::models::embed;
use crate::models::interchange::vectors::{Input, VectorFormat, VectorReader, VectorWriter, vocabulary_path};
use crate::models::lexicon::{self, FIRST_ID, Lexicon};
use crate::models::projection::Projection;
use crate::storage::{Db, encode};
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;
use crate::support::sort::Room;
use crate::support::spool::Spool;

/// The context of `predict` and `score` on imported vectors, whose files do not say what they were trained with.
const IMPORTED_WINDOW: usize = 5;
const ROWS_PER_REPORT: u64 = 1024;

/// Starts reading `input`, which is the file at `path`, or else standard input.
pub(super) fn open_vectors<'a>(
    input: Input<'a>,
    path: Option<&Path>,
    format: VectorFormat,
) -> Result<VectorReader<'a>> {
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

pub(super) fn needs_two_files() -> Error {
    Error::Usage("npy keeps its tokens in a second file, so it cannot be streamed; name a file".into())
}

/// Writes the tables of a new model, and returns them with its settings and its own record.
pub(super) fn import_vectors(
    mut reader: VectorReader,
    projection: Projection,
    db: &Db,
    room: &Room,
    monitor: &Monitor,
) -> Result<(Settings, Lexicon, Vec<u8>)> {
    let settings =
        Settings { dim: Some(reader.dim), window: Some(IMPORTED_WINDOW), ..Settings::of_kind(ModelKind::Vectors) };
    let (mut tokens, mut vectors) =
        (lexicon::Importer::new(projection, room), embed::Importer::new(db, settings_of(&settings)));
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
    Ok((settings, lexicon, encode(&state)?))
}

impl Model {
    /// Writes the vectors to `output`, which errors call `path`. Only `npy` writes to `tokens`.
    pub(super) fn export_vectors(
        &self,
        format: VectorFormat,
        output: &mut dyn Write,
        tokens: &mut dyn Write,
        path: &Path,
    ) -> Result<()> {
        let vectors = self.vectors()?;
        let (count, mut done) = (vectors.count()?, 0);
        if count == 0 {
            let name = &self.info().name;
            return Err(Error::Unsupported(format!("{name} knows no units; train it with a lower --min-count")));
        }
        let mut writer = VectorWriter::new(format, (count, vectors.state.settings.dim), output, tokens).at(path)?;
        vectors.for_each_batch(|ids, rows| {
            self.0
                .lexicon
                .names(ids)?
                .iter()
                .zip(rows)
                .try_for_each(|(token, row)| writer.write(token, row))
                .at(path)?;
            done += ids.len() as u64;
            self.monitor().progress("writing vectors", done, Some(count as u64), "")
        })
    }
}
