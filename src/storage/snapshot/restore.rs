//! Making a store of a snapshot, or replacing a store by one in a single step.

use std::path::Path;

use super::{Manifest, SnapshotFile};
use crate::storage::lock::Lock;
use crate::storage::{Db, Writer};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::partial::Partial;

impl SnapshotFile {
    /// A failure leaves `store` as it was. Only with `force` may there be a store already.
    pub fn restore(&self, store: &Path, force: bool, budget: Budget, monitor: &Monitor) -> Result<Manifest> {
        replaces_store(store, force)?;
        // A link to the store must go on leading to it.
        let partial = Partial::folder(&store.canonicalize().unwrap_or_else(|_| store.to_owned()))?;
        // Asked again, because another restore may have finished while this one waited for the partial folder.
        let lock = replaces_store(store, force)?.then(|| Lock::take(store)).transpose()?;
        let manifest = self.unpack(partial.path(), budget, monitor)?;
        Writer::prepare_for_use(partial.path(), budget)?;
        if lock.is_some() { partial.exchange() } else { partial.finish() }?;
        Ok(manifest)
    }
}

/// Fails if what is at `store` may not be replaced.
fn replaces_store(store: &Path, force: bool) -> Result<bool> {
    match (Db::exists(store), force) {
        (false, _) => Db::require_vacant(store).map(|()| false),
        (true, true) => Ok(true),
        (true, false) => {
            Err(Error::Exists(format!("{} exists and is a store; add --force to replace it", store.display())))
        }
    }
}
