//! Opening a snapshot: in place or, for format 1, through a copy that is converted once into the user's cache.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::storage::container::{Manifest, Snapshot, SnapshotFile};
use crate::storage::{Db, SCHEMA_VERSION};
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;
use crate::support::partial::{self, Partial};

/// The converted snapshot, in the folder of each copy.
const COPY: &str = "copy.semlm";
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
    /// Opens it for queries. One of format 1 is first converted: into a temporary file in `scratch`, for which the
    /// caller must [`check`](Self::check) it, or else into the cache, unless it is there already.
    pub fn reader(self, cache_bytes: usize, scratch: Option<&Path>, monitor: &Monitor) -> Result<Db> {
        let snapshot = match (self.directory()?, scratch) {
            (Some(directory), _) => Snapshot::new(self, directory, cache_bytes)?,
            (None, Some(scratch)) => {
                let copy = tempfile::tempfile_in(scratch).at(scratch)?;
                self.convert(&copy, scratch, monitor)?;
                self.open_copy(copy, cache_bytes)?
            }
            (None, None) => self.cached_copy(cache_bytes, monitor)?,
        };
        let path = snapshot.file.path.clone();
        if let Some(base) = snapshot.manifest()?.base {
            let cause = format!("this is a patch, not a snapshot; apply it to {base} with `semlm apply OLD PATCH NEW`");
            return Err(Error::input(path.display(), None, cause));
        }
        Db::of_snapshot(snapshot, &path)
    }

    /// Its manifest if it is a patch, and `None` if it is a snapshot.
    pub fn patch_manifest(self) -> Result<Option<Manifest>> {
        let Some(directory) = self.directory()? else { return Ok(None) };
        Ok(Some(Snapshot::new(self, directory, 0)?.manifest()?).filter(|manifest| manifest.base.is_some()))
    }

    fn open_copy(&self, copy: File, cache_bytes: usize) -> Result<Snapshot> {
        let copy = Self::of(copy, &self.path)?;
        let directory = copy.directory()?.ok_or_else(|| self.damaged("has a damaged copy in the cache"))?;
        Snapshot::new(copy, directory, cache_bytes)
    }

    fn cached_copy(&self, cache_bytes: usize, monitor: &Monitor) -> Result<Snapshot> {
        let folder = cache_folder()?.join(format!("{:032x}-{SCHEMA_VERSION}", self.checksum));
        let open = || self.open_copy(File::open(folder.join(COPY)).at(&folder)?, cache_bytes);
        let file = self.file.metadata().at(&self.path)?;
        let identity = format!("{} {} {}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec());
        let (copy, is_just_checked) = match open() {
            Ok(copy) => (copy, false),
            Err(_) => (self.make_copy(&folder, open, monitor)?, true),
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
        Ok(copy)
    }

    fn make_copy(&self, folder: &Path, open: impl Fn() -> Result<Snapshot>, monitor: &Monitor) -> Result<Snapshot> {
        // A snapshot of today's format with a damaged head looks like one of format 1, and should leave nothing here.
        self.check()?;
        let partial = Partial::folder(folder).map_err(|error| match error {
            Error::Io { .. } => Error::Storage(format!("{error}; set SEMLM_CACHE to a folder to unpack snapshots in")),
            error => error,
        })?;
        // Another process may have converted it while this one waited.
        if let Ok(copy) = open() {
            return Ok(copy);
        }
        let path = partial.path().join(COPY);
        let copy = File::create(&path).at(&path)?;
        self.convert(&copy, &path, monitor)?;
        copy.sync_all().at(&path)?;
        partial::remove(folder).at(folder)?;
        partial.finish()?;
        folder.parent().into_iter().for_each(evict_unused);
        open()
    }
}

/// A process that has an evicted copy open keeps its files, and converts it again when it refreshes.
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
