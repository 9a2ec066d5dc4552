//! Bringing a snapshot up to date with a patch.

use std::path::Path;

use serde::Serialize;

use super::Store;
use crate::storage::{Db, Manifest, SnapshotFile, apply, id_text};
use crate::support::error::{AtPath, Error, Result};
use crate::support::partial::Partial;
use crate::support::shares;

/// How to apply a patch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ApplyOptions {
    /// Whether an existing file is replaced. It may be the old snapshot itself, which is then replaced in one step.
    pub force: bool,
}

/// What a snapshot holds. For a patch, that is the snapshot that it leads to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SnapshotInfo {
    /// The size of the file.
    pub bytes: u64,
    /// How many documents it has; none if it holds only models.
    pub documents: u64,
    /// The names of its models.
    pub models: Vec<String>,
    /// A hash of what it holds. It is the same whether the snapshot was written whole or made of patches.
    pub id: String,
    /// For a patch, the id of the snapshot that it applies to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
}

impl SnapshotInfo {
    pub(super) fn new(Manifest { id, documents, models, base }: Manifest, bytes: u64) -> Self {
        Self { bytes, documents, models, id: id_text(id), base: base.map(|base| id_text(base.id)) }
    }

    /// Gives a file that has been written its name, and describes it.
    pub(super) fn of_finished(manifest: Manifest, file: Partial) -> Result<Self> {
        let bytes = file.handle().metadata().at(file.path())?.len();
        file.finish().map(|()| Self::new(manifest, bytes))
    }
}

impl Store {
    /// Writes the snapshot `new`, which is this snapshot with a patch applied. It gives the answers of a whole snapshot
    /// taken in place of the patch, and the next patch applies to either.
    ///
    /// A patch that was made for another snapshot is refused. This snapshot is only read, and `new` appears only when it
    /// is whole and checked.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let [store, old, patch, new] = ["store", "old", "patch", "new"].map(|name| folder.path().join(name));
    /// let store = semlm::Store::create(store)?;
    /// store.ingest_sequences(None, ["home search product"].map(Ok), &Default::default())?;
    /// store.snapshot(&old, &Default::default())?;
    /// store.ingest_sequences(None, ["home cart"].map(Ok), &Default::default())?;
    ///
    /// let mut options = semlm::SnapshotOptions::default();
    /// options.since = Some(old.clone());
    /// store.snapshot(&patch, &options)?;
    /// assert_eq!(semlm::Store::open(old)?.apply(patch, new, &Default::default())?.documents, 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn apply(
        &self,
        patch: impl AsRef<Path>,
        new: impl AsRef<Path>,
        options: &ApplyOptions,
    ) -> Result<SnapshotInfo> {
        if self.path.is_dir() {
            return Err(Error::Unsupported(format!(
                "{} is a folder, and a patch applies to a snapshot; `semlm restore` then makes a store of the result",
                self.path.display()
            )));
        }
        let (new, patch) = (new.as_ref(), SnapshotFile::open(patch.as_ref())?);
        // Claimed first: if `new` is this snapshot, another process may be about to replace it.
        let partial = Partial::new_file(new, options.force)?;
        let manifest = apply(&self.base_of_patch(&self.path)?, patch, partial.handle(), new, &self.monitor)?;
        SnapshotInfo::of_finished(manifest, partial)
    }

    pub(super) fn base_of_patch(&self, snapshot: &Path) -> Result<Db> {
        SnapshotFile::open(snapshot)?.reader(shares::PATCH_BASE_CACHE.of(self.query_budget()), None, &self.monitor)
    }
}
