//! Reading a snapshot in place of a store, through a copy that is unpacked once into the user's cache.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::SnapshotFile;
use crate::storage::{Db, SCHEMA_VERSION, Scope};
use crate::support::budget::Budget;
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;
use crate::support::partial::{self, Partial};

/// A file in each copy. It identifies the snapshot file whose checksum was last verified, so that the next query need
/// not read all of it again. Its modification time says when the copy was last used, to within a day.
const CHECKED: &str = "CHECKED";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const EVICTION_AGE: Duration = DAY.saturating_mul(30);

fn cache_folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("SEMLM_CACHE").filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = chosen.or_else(|| Some(dirs::cache_dir()?.join("semlm")));
    let cache =
        cache.ok_or_else(|| Error::NotFound("there is no home folder to unpack into; set SEMLM_CACHE".into()))?;
    Ok(cache.join("snapshots"))
}

fn age(path: &Path) -> Option<Duration> {
    SystemTime::now().duration_since(path.metadata().and_then(|metadata| metadata.modified()).ok()?).ok()
}

impl SnapshotFile {
    /// Opens the cached copy of this snapshot, and first unpacks it within `budget` if there is no sound one.
    pub fn reader(&self, scope: Scope, cache_bytes: usize, budget: Budget, monitor: &Monitor) -> Result<Db> {
        let folder = cache_folder()?.join(format!("{:032x}-{SCHEMA_VERSION}", self.checksum));
        let open = || Db::open_as(&folder, &self.path, scope, cache_bytes);
        let file = self.file.metadata().at(&self.path)?;
        let identity = format!("{} {} {}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec());
        let (db, is_just_checked) = match open() {
            Ok(db) => (db, false),
            Err(_) => (self.unpack_copy(&folder, open, budget, monitor)?, true),
        };
        let checked = folder.join(CHECKED);
        let was_checked = fs::read(&checked).is_ok_and(|known| known == identity.as_bytes());
        if !was_checked && !is_just_checked {
            self.check()?;
        }
        if !was_checked || age(&checked) > Some(DAY) {
            // A cache that cannot be written only costs the check again.
            let _ = fs::write(&checked, identity);
        }
        Ok(db)
    }

    fn unpack_copy(
        &self,
        folder: &Path,
        open: impl Fn() -> Result<Db>,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Db> {
        let partial = Partial::folder(folder).map_err(|error| match error {
            Error::Io { .. } => Error::Storage(format!("{error}; set SEMLM_CACHE to a folder to unpack snapshots in")),
            error => error,
        })?;
        // Another process may have unpacked it while this one waited.
        if let Ok(db) = open() {
            return self.check().map(|()| db);
        }
        self.unpack(partial.path(), budget, monitor)?;
        partial::remove(folder).at(folder)?;
        partial.finish()?;
        folder.parent().into_iter().for_each(evict_unused);
        open()
    }
}

/// A process that has an evicted copy open keeps its files, and unpacks it again when it refreshes.
fn evict_unused(cache: &Path) {
    for entry in cache.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if is_copy(&entry) && age(&entry.join(CHECKED)).or_else(|| age(&entry)) > Some(EVICTION_AGE) {
            let _ = partial::remove(&entry);
        }
    }
}

/// Whether it is named like a copy, finished or not. The folder may also hold the user's own snapshots.
fn is_copy(entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_prefix('.').and_then(|name| name.strip_suffix(".partial")).unwrap_or(&name);
    name.split_once('-').is_some_and(|(checksum, schema)| {
        checksum.len() == 32 && u128::from_str_radix(checksum, 16).is_ok() && schema.parse::<u32>().is_ok()
    })
}
