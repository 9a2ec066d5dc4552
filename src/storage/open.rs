//! Opening a store for reading, beside a writer or on a read-only file system.
//!
//! RocksDB leaves a read-only instance undefined while a writer is running. It is sound here, in RocksDB 11.8, because:
//!
//! - Opening reads the MANIFEST once, up to where it then ends, and ignores a record or an atomic group that is cut
//!   short. So it sees what a crash at that moment would have left. A new MANIFEST is whole before CURRENT names it.
//! - The write-ahead log, which would be read later and so be ahead of the MANIFEST, is always empty.
//! - It opens every table that it lists, checks each one's unique id, and then never uses a file's name again. Tables
//!   do not change, so all that a writer can do is delete a file first, which fails the opening. For
//!   [`Scope::Named`], RocksDB opens a table when it is first read and then keeps it open, so our opening reads a key
//!   from each table that will be needed.
//! - It writes and deletes nothing, even on closing.
//!
//! That rests on `paranoid_checks`, and on two defaults that the crate cannot set: `open_files_async` and, for ingested
//! files, `write_global_seqno` are false.
//!
//! The secondary mode is meant for this, but passes over a missing or damaged table and silently shows an older state.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{Metadata, ReadDir};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rocksdb::{DB, LiveFile};

use super::catalog::Generation;
use super::commit::{self, COMMITTED};
use super::damage::naming_table;
use super::db::{Db, Scope};
use super::keys::{self, Family};
use super::options::RocksOptions;
use super::version::{self, no_store};
use crate::support::error::{Error, Result};

/// The empty file that marks a folder as a store. The writer locks it.
pub(super) const MARKER: &str = "SEMLM";

/// The root of a new file system has this folder, and still counts as empty.
pub(super) const LOST_AND_FOUND: &str = "lost+found";

/// Opening fails if the writer deletes a table at that moment, and is then tried again. A try takes milliseconds.
const MAX_TRIES: u32 = 200;

impl Scope<'_> {
    fn includes(self, family: Family) -> bool {
        match self {
            Self::Catalog => family == Family::Catalog,
            Self::Named(_) | Self::Models => family == Family::Catalog || Family::RUNS.contains(&family),
            Self::Everything => true,
        }
    }
}

impl Db {
    pub fn exists(path: &Path) -> bool {
        path.join(MARKER).is_file()
    }

    pub fn require(path: &Path) -> Result<()> {
        if Self::exists(path) { Ok(()) } else { Self::require_no_remains(path).and(Err(no_store(path))) }
    }

    /// Fails for a store that has lost its marker.
    fn require_no_remains(path: &Path) -> Result<()> {
        if path.join(COMMITTED).is_file() && path.join("CURRENT").is_file() && !Self::exists(path) {
            return Err(Error::Damaged(format!("{}: the file {MARKER} is missing", path.display())));
        }
        Ok(())
    }

    /// Fails if something is in the way of a new store.
    pub fn require_vacant(path: &Path) -> Result<()> {
        let is_empty =
            |mut entries: ReadDir| entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == LOST_AND_FOUND));
        if !path.exists() || path.read_dir().is_ok_and(is_empty) {
            return Ok(());
        }
        Err(Error::Exists(format!("{} exists and is not a store; name a new or empty folder", path.display())))
    }

    /// Whether the store's creation is under way or was killed. It holds nothing then.
    pub fn is_unfinished(path: &Path) -> Result<bool> {
        // Creation writes one table, so a store with more needs no opening to tell.
        Ok(Self::exists(path) && tables(path).nth(1).is_none() && stored_schema(path)? == 0)
    }

    /// The file that grows, or is replaced, whenever anything is published.
    pub fn manifest(path: &Path) -> Option<Metadata> {
        let name = std::fs::read_to_string(path.join("CURRENT")).ok()?;
        path.join(name.trim()).metadata().ok()
    }

    /// The store as last published. The result never shows later changes; open the store again for those.
    pub fn open(path: &Path, scope: Scope, cache_bytes: usize) -> Result<Self> {
        let opened = retrying(path, || {
            let acknowledged = commit::acknowledged(path)?;
            let db = open_reader(path, scope, cache_bytes)?;
            version::require_known(path, db.schema()?)?;
            db.require_commits(acknowledged)?;
            db.check_whole(scope)?;
            Ok(db)
        });
        // A newer version may have other families. Its number is then a better message than the failure to open these.
        opened.or_else(|error| version::require_known(path, stored_schema(path)?).and(Err(error)))
    }

    /// Fails if the families were not all opened at one published state.
    fn check_whole(&self, scope: Scope) -> Result<()> {
        let revision = self.corpus()?.revision;
        for family in [Family::Documents, Family::Sequences].into_iter().filter(|&family| scope.includes(family)) {
            if self.record(family, keys::REVISION)?.unwrap_or(0u64) != revision {
                return Err(self.damaged(format!("files of the {} family are missing", family.name())));
            }
        }
        let (models, tables) = match scope {
            Scope::Catalog => return Ok(()),
            Scope::Named(names) => {
                let found =
                    names.iter().filter_map(|&name| self.named_generation(name).transpose().map(|it| (name, it)));
                let models =
                    found.map(|(name, generation)| Ok((name.to_owned(), generation?))).collect::<Result<_>>()?;
                let tables = self.rocks()?.live_files()?;
                self.hold_open(&tables, &models)?;
                (models, tables)
            }
            _ => (self.generations()?, self.rocks()?.live_files()?),
        };
        let ends: HashSet<_> = tables.into_iter().filter_map(|table| table.end_key).collect();
        for (name, generation) in models {
            if let Some(run) = generation.runs().find(|run| !ends.contains(&keys::run_end(run.id))) {
                return Err(self.damaged(format!("run {} of model {name} is missing", run.id)));
            }
        }
        Ok(())
    }

    /// Opens the tables of the catalog and of these models, before the writer can delete them.
    fn hold_open(&self, tables: &[LiveFile], models: &BTreeMap<String, Generation>) -> Result<()> {
        let runs: HashMap<_, _> = models.values().flat_map(Generation::runs).map(|run| (run.id, run.family)).collect();
        for (table, last_key) in tables.iter().filter_map(|table| Some((table, table.end_key.as_ref()?))) {
            if table.column_family_name == Family::Catalog.name() {
                // Unlike a lookup, a scan opens every table that may have the key.
                let mut scan = self.scan_all(Family::Catalog)?;
                scan.seek(last_key);
                scan.item()?;
            } else if let Some(&family) = keys::run_of(last_key).and_then(|run| runs.get(&run)) {
                self.rocks()?.get_pinned_cf(self.family(family)?, last_key)?;
            }
        }
        Ok(())
    }
}

/// The schema version, read without touching the store; 0 if its creation never finished.
///
/// Fails if the MANIFEST lacks what was committed. A writer asks before it opens the store, because RocksDB's recovery
/// would delete the tables that the MANIFEST does not list.
pub(super) fn stored_schema(path: &Path) -> Result<u32> {
    retrying(path, || {
        let acknowledged = commit::acknowledged(path);
        let is_begun = tables(path).next().is_some() || path.join("CURRENT").exists();
        let families = if is_begun { DB::list_cf(&RocksOptions::new(0, 0).database(), path)? } else { Vec::new() };
        if families.iter().any(|name| name == Family::Catalog.name()) {
            let db = open_reader(path, Scope::Catalog, 0)?;
            match db.schema()? {
                0 => {}
                newer if newer > version::SCHEMA_VERSION => return Ok(newer),
                known => return db.require_commits(acknowledged?).map(|()| known),
            }
        }
        // Creation writes one table, and acknowledges nothing.
        if acknowledged? > Some(0) || tables(path).nth(1).is_some() {
            return Err(Error::Damaged(format!("the MANIFEST of {} does not list its tables", path.display())));
        }
        Ok(0)
    })
}

/// The table files in a folder.
pub(super) fn tables(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "sst"))
}

fn open_reader(path: &Path, scope: Scope, cache_bytes: usize) -> Result<Db> {
    // Otherwise RocksDB would create the folder, even to read it.
    Db::require(path)?;
    let options = RocksOptions::new(cache_bytes, 0);
    let families = options.descriptors(Family::all().filter(|&family| scope.includes(family)));
    let database = if matches!(scope, Scope::Named(_)) { options.lazy_database() } else { options.database() };
    let rocks = DB::open_cf_descriptors_read_only(&database, path, families, false)?;
    Ok(Db::new(rocks, path, &options))
}

/// Repeats `attempt` for as long as its failure may be due to a writer that changed the store meanwhile.
fn retrying<T>(path: &Path, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let folder = || path.metadata().ok().map(|folder| folder.ino());
    let manifest = || Db::manifest(path).map(|file| (file.ino(), file.len()));
    let mut unexplained_failures = 0;
    for _ in 0..MAX_TRIES {
        let (folder_before, before) = (folder(), manifest());
        match attempt() {
            // A restore has put another store in its place, and the attempt may have seen some of each.
            _ if folder() != folder_before => {}
            Err(error) if manifest() == before && (unexplained_failures == 2 || !Db::exists(path)) => {
                return Err(naming_table(path, error));
            }
            // The writer also deletes old logs, which leaves no trace in the MANIFEST.
            Err(_) if manifest() == before => unexplained_failures += 1,
            Err(_) => {}
            done => return done,
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    attempt().map_err(|error| naming_table(path, error))
}
