//! Making a model of another tool's file.

use std::path::{Path, PathBuf};

use super::record::{LanguageRecord, ModelKind, Record, Settings, check_name};
use super::vector_files::{import_vectors, open_vectors};
use super::{ModelFormat, ModelInfo, Store};
use crate::corpus::Source;
use crate::models::interchange::ngrams::read_arpa;
use crate::models::interchange::vectors::Input;
use crate::models::lexicon::LexiconState;
use crate::models::projection::{FrameNames, Projection};
use crate::storage::{Generation, encode};
use crate::support::error::{Error, Result};
use crate::support::sort::Room;
use crate::support::unit::View;

/// How to import. The file's units are kept as they are written; the options say how queries are mapped to them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The view that its units belong to. By default, [`View::Tokens`].
    pub view: Option<View>,
    /// Its units are FrameNet's frames, to which the senses of a query are mapped.
    pub framenet: bool,
    /// Its units are the names of this map, as in [`TrainOptions::frame_map`](crate::TrainOptions::frame_map).
    pub frame_map: Option<PathBuf>,
    /// It has no connectives, so those of a query are dropped.
    pub no_connectives: bool,
    /// Its units are in lower case, to which queries are folded.
    pub lowercase: bool,
    /// Whether a model of the same name is replaced.
    pub force: bool,
}

impl Store {
    /// Stores a file, or standard input for `-`, as a model that answers queries but takes no updates. `.gz` and
    /// `.zst` are unpacked. The store is created if there is none; a failure changes nothing.
    pub fn import(
        &self,
        name: &str,
        file: impl AsRef<Path>,
        format: ModelFormat,
        options: &ImportOptions,
    ) -> Result<ModelInfo> {
        check_name(name)?;
        let (view, frames) =
            (options.view.unwrap_or(View::Tokens), FrameNames::new(options.framenet, options.frame_map.as_deref()));
        let projection = Projection::new(view, frames, !options.no_connectives, options.lowercase)?;
        let source = Source::plain(file.as_ref());
        let (input, label) = (source.open()?, source.label());

        let (writer, budget) = (self.creating_writer()?, self.writing_budget());
        let db = writer.db();
        if !options.force && db.generation(name)?.is_some() {
            let store = self.path.display();
            return Err(Error::Exists(format!("{store} has a model called {name}; add --force to replace it")));
        }
        // The rest is the writer's.
        let room = Room::new(&db.staging(), budget.memory() / 4 * 3);
        let (settings, lexicon, state) = budget.parallel(|| match format.of_vectors() {
            Some(format) => {
                let reader = open_vectors(Input::new(input, label), source.path.as_deref(), format)?;
                import_vectors(reader, projection.clone(), db, &room, &self.monitor)
            }
            None if format == ModelFormat::Arpa => {
                let (lexicon, state) = read_arpa(input, &label, text_length(&source), db, &room, &self.monitor)?;
                let settings = Settings { order: Some(state.ngrams.len()), ..Settings::of_kind(ModelKind::Ngram) };
                Ok((settings, lexicon, encode(&state)?))
            }
            None => Err(Error::Usage("counts are only exported; import an ARPA file of them".into())),
        })?;
        let record = LanguageRecord { settings, lexicon: LexiconState { projection, ..lexicon.state }, state };
        let state = encode(&Record::Language(record.into()))?;
        let generation = writer.publish(name, Generation { tables: lexicon.tables, state, ..Generation::default() })?;
        let info = ModelInfo::new(name, &generation, &db.corpus()?)?;
        drop(lexicon.db);
        writer.close()?;
        Ok(info)
    }
}

/// How many bytes a source will give, if that can be known.
fn text_length(source: &Source) -> Option<u64> {
    let metadata = source.path.as_ref()?.metadata().ok()?;
    (metadata.is_file() && !source.is_packed()).then_some(metadata.len())
}
