//! Reading a snapshot in place of a store, through a copy that is unpacked once into the user's cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Store;
use crate::storage::{Db, SCHEMA_VERSION, Scope, SnapshotFile};
use crate::support::error::{AtPath, Error, Result};
use crate::support::partial::{self, Partial};
use crate::support::stamp::stamp;

/// In an unpacked copy: the stamp of the file that was last checked. Its own time says when the copy was last used.
const CHECKED: &str = "CHECKED";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const UNUSED_FOR: Duration = DAY.saturating_mul(30);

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

impl Store {
    /// Opens the unpacked copy of the snapshot that is at this store's path now.
    pub(super) fn snapshot_reader(&self, scope: Scope, cache_bytes: usize) -> Result<Db> {
        let snapshot = SnapshotFile::open(&self.path)?;
        let folder = cache_folder()?.join(format!("{:032x}-{SCHEMA_VERSION}", snapshot.checksum()));
        let open = || Db::open_as(&folder, &self.path, scope, cache_bytes);
        let (checked, stamp) = (folder.join(CHECKED), stamp(&snapshot.file().metadata().at(&self.path)?).to_string());
        let (db, is_checked) = match open() {
            Ok(db) => (db, false),
            Err(_) => (self.unpack(&snapshot, &folder, open)?, true),
        };
        let is_known = fs::read(&checked).is_ok_and(|known| known == stamp.as_bytes());
        if !is_known && !is_checked {
            snapshot.check()?;
        }
        if !is_known || age(&checked) > Some(DAY) {
            // A cache that cannot be written only costs the check again.
            let _ = fs::write(&checked, stamp);
        }
        Ok(db)
    }

    fn unpack(&self, snapshot: &SnapshotFile, folder: &Path, open: impl Fn() -> Result<Db>) -> Result<Db> {
        let partial = Partial::folder(folder).map_err(|error| match error {
            Error::Io { .. } => Error::Storage(format!("{error}; set SEMLM_CACHE to a folder to unpack snapshots in")),
            error => error,
        })?;
        // Another process may have unpacked it while this one waited.
        if let Ok(db) = open() {
            return snapshot.check().map(|()| db);
        }
        snapshot.unpack(partial.path(), self.query_budget(), &self.monitor)?;
        partial::remove(folder).at(folder)?;
        partial.finish()?;
        folder.parent().into_iter().for_each(evict_unused);
        open()
    }
}

/// Whoever still has an evicted copy open keeps its files, and unpacks it again to refresh.
fn evict_unused(cache: &Path) {
    for entry in cache.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if is_copy(&entry) && age(&entry.join(CHECKED)).or_else(|| age(&entry)) > Some(UNUSED_FOR) {
            let _ = partial::remove(&entry);
        }
    }
}

/// Whether it is named as a copy is, whole or partial. The folder may also hold the user's own snapshots.
fn is_copy(entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_prefix('.').and_then(|name| name.strip_suffix(".partial")).unwrap_or(&name);
    name.split_once('-').is_some_and(|(checksum, schema)| {
        checksum.len() == 32 && u128::from_str_radix(checksum, 16).is_ok() && schema.parse::<u32>().is_ok()
    })
}
