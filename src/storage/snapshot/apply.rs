//! Making the next snapshot of an older one and a patch.

use std::fs::File;
use std::path::Path;

use super::recipe::Recipes;
use crate::storage::Db;
use crate::storage::container::{Manifest, RECIPES, Snapshot, SnapshotFile, SnapshotWriter, id_text};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// Writes to `file` the snapshot that `patch` leads to from the snapshot `old`. Errors call that file `path`.
pub(crate) fn apply(old: &Db, patch: SnapshotFile, file: &File, path: &Path, monitor: &Monitor) -> Result<Manifest> {
    patch.check()?;
    let name = patch.path.display().to_string();
    let no_patch =
        || Error::input(&name, None, "this is a snapshot, not a patch; `semlm snapshot --since` writes patches");
    let directory = patch.directory()?.ok_or_else(no_patch)?;
    let patch = Snapshot::new(patch, directory, 0)?;
    let mut manifest = patch.manifest()?;
    let (base, found) = (manifest.base.take().ok_or_else(no_patch)?, old.snapshot()?.manifest()?.id);
    if found != base.id {
        let given = format!("{} (id {})", old.path().display(), id_text(found));
        let cause = if found == manifest.id {
            format!("this patch is for {base}; {given} has its changes already")
        } else {
            format!("this patch is for {base}, not for {given}; apply each patch in turn to the snapshot before it")
        };
        return Err(Error::input(name, None, cause));
    }
    let Recipes { compresses, sections } =
        patch.listed(RECIPES)?.ok_or_else(|| patch.file.damaged("has no recipes"))?;
    let mut writer = SnapshotWriter::new(file, path, monitor)?;
    for (name, recipe) in &sections {
        writer.add(*name, compresses, &|sink| recipe.follow(old, &|changes| patch.for_each(*name, changes), sink))?;
    }
    if writer.digests.id() != manifest.id {
        return Err(patch.file.damaged("does not give the snapshot that it was made for"));
    }
    writer.finish(&manifest).map(|()| manifest)
}
