//! Making a model of another tool's file.

use std::path::{Path, PathBuf};

use super::ModelInfo;
use crate::corpus::{Compression, Source};
use crate::models::family::{Import, Imported, StoredModel, check_name, check_new_name};
use crate::models::interchange::ModelFormat;
use crate::models::projection::{FrameNames, Projection};
use crate::models::{StoreAccess, registry};
use crate::storage::Writer;
use crate::support::error::{Error, Result};
use crate::support::shares;
use crate::support::sort::ScratchSpace;
use crate::support::unit::View;

/// How to import a model. Its units are stored exactly as the file writes them. These options describe those units, so
/// that the units of a query can be converted to match: with `lowercase`, a query's `Paris` is looked up as `paris`.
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

/// See [`Store::import`](crate::Store::import). `open_writer` is called once the file is known to exist, so that a wrong
/// path creates no store.
pub(crate) fn import(
    store: &dyn StoreAccess,
    open_writer: impl FnOnce() -> Result<Writer>,
    name: &str,
    (file, format): (&Path, ModelFormat),
    options: &ImportOptions,
) -> Result<ModelInfo> {
    check_name(name)?;
    let kind = registry::imported_kind(format)?;
    let family = registry::family(kind)?;
    let (view, frames) =
        (options.view.unwrap_or(View::Tokens), FrameNames::new(options.framenet, options.frame_map.as_deref()));
    let projection = Projection::new(view, frames, !options.no_connectives, options.lowercase)?;
    let window_bytes =
        if Compression::of(file).has_window() { shares::SMALL_INPUT_WINDOW.of(store.writing_budget()) } else { 0 };
    let source = &Source::plain(file).within(window_bytes);
    let input = source.open()?;

    let (writer, budget, monitor) = (open_writer()?, store.writing_budget(), store.monitor());
    let db = writer.db();
    check_new_name(db, name)?;
    if !options.force && db.generation(name)?.is_some() {
        let store = db.path().display();
        return Err(Error::Exists(format!("{store} has a model called {name}; add --force to replace it")));
    }
    let space = ScratchSpace::new(&db.staging(), shares::TRAINING_SORTS.of(budget) - window_bytes);
    let import = Import { format, source, input, projection: &projection, db, space, monitor };
    let Imported { settings, mut lexicon, state } = budget.parallel(|| family.import(import))?;
    lexicon.state.projection = projection;
    // The model holds the database open, so it must not outlive this statement.
    let generation = StoredModel { name: name.into(), kind, version: family.version(), settings, lexicon, state }
        .generation(None)?;
    let info = ModelInfo::new(name, &writer.publish(name, generation)?, &db.corpus()?)?;
    writer.drop_draft(name)?;
    writer.close()?;
    Ok(info)
}
