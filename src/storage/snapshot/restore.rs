//! Making a store of a snapshot, or replacing a store by one in a single step.

use std::path::Path;

use crate::storage::container::{Manifest, SectionName, SnapshotFile};
use crate::storage::filler::Filler;
use crate::storage::lock::Lock;
use crate::storage::{Db, Family, Generation, RunWriter, Scope, Writer};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::partial::Partial;
use crate::support::shares;

impl SnapshotFile {
    /// A failure leaves `store` as it was. Only with `force` may there be a store already.
    pub fn restore(self, store: &Path, force: bool, budget: Budget, monitor: &Monitor) -> Result<Manifest> {
        replaces_store(store, force)?;
        // A link to the store must go on leading to it.
        let partial = Partial::folder(&store.canonicalize().unwrap_or_else(|_| store.to_owned()))?;
        // Asked again, because another restore may have finished while this one waited for the partial folder.
        let lock = replaces_store(store, force)?.then(|| Lock::take(store)).transpose()?;
        self.check()?;
        let source = self.reader(shares::SOURCE_STORE_CACHE.of(budget), Some(partial.path()), monitor)?;
        copy(&source, Writer::blank(partial.path(), budget)?, monitor)?;
        Db::open(partial.path(), Scope::Everything, 0)?;
        Writer::prepare_for_use(partial.path(), budget)?;
        if lock.is_some() { partial.exchange() } else { partial.finish() }?;
        source.snapshot()?.manifest()
    }
}

/// Fills a blank store with a snapshot's records and runs, in the snapshot's own schema version.
fn copy(source: &Db, writer: Writer, monitor: &Monitor) -> Result<()> {
    let mut records = Filler::new(&writer, monitor);
    for family in Family::RECORDS {
        source.snapshot()?.for_each(SectionName::Records(family), &mut |key, value| records.put(family, key, value))?;
    }
    records.flush()?;
    for (done, run) in (0..).zip(source.generations()?.values().flat_map(Generation::runs)) {
        monitor.progress("unpacking tables", done, None, "")?;
        RunWriter::with_id(writer.db(), run.family, run.id).copy(source, run, monitor)?;
    }
    writer.commit()?;
    writer.settle()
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
