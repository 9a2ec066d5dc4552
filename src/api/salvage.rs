//! Copying what is still whole out of a damaged store.

use std::path::Path;

use super::Store;
use crate::storage::{Salvaged, salvage};
use crate::support::error::{Error, Result};

impl Store {
    /// Makes a new store at `new` of every document and model that is still whole in this one, and reports what is
    /// lost. This store is only read, and need not open: any of its files may be damaged or missing.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let store = semlm::Store::create(folder.path().join("store"))?;
    /// store.ingest_sequences(Some("visits"), ["home search product"].map(Ok), &Default::default())?;
    /// std::fs::remove_file(store.path().join("CURRENT"))?;
    /// assert!(store.verify().is_err());
    /// let salvaged = store.salvage(folder.path().join("saved"))?;
    /// assert_eq!((salvaged.documents, salvaged.lost_documents), (1, 0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn salvage(&self, new: impl AsRef<Path>) -> Result<Salvaged> {
        if self.is_snapshot() {
            return Err(Error::Unsupported(format!(
                "{} is a file, and salvage reads a store's folder; a damaged snapshot must be copied or taken again",
                self.path.display()
            )));
        }
        let salvaged = salvage(&self.path, new.as_ref(), self.writing_budget(), &self.monitor)?;
        for (name, model) in Self::open(new)?.info()?.models {
            for lost in model.uses.iter().filter(|&used| salvaged.lost_models.contains(used)) {
                self.monitor
                    .warn(format!("{name} takes features from {lost}, which is lost, and needs training again"));
            }
        }
        if salvaged.uncertain {
            self.monitor.warn(
                "too much is lost to tell what the store last held: removed documents, dropped models or earlier \
                 generations may be back, and more may be lost than is listed; check the new store with `semlm info`",
            );
        }
        Ok(salvaged)
    }
}
