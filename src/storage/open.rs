//! Opening a store for reading, beside a writer or on a read-only file system.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use rocksdb::DB;

use super::db::Db;
use super::keys::{self, Family};
use super::migrations;
use super::options::Settings;
use crate::error::{Error, Result};

/// The empty file that marks a folder as a store. The writer locks it.
pub(super) const MARKER: &str = "SEMLM";

/// Opening races with the writer's deletions. Each try takes milliseconds, and few lose.
const MAX_TRIES: u32 = 200;

/// Which families a reader opens. Each has files to open, so a query leaves out the corpus.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Catalog,
    Models,
    Everything,
}

impl Scope {
    fn includes(self, family: Family) -> bool {
        match self {
            Self::Catalog => family == Family::Catalog,
            Self::Models => family == Family::Catalog || Family::RUNS.contains(&family),
            Self::Everything => true,
        }
    }
}

impl Db {
    pub fn exists(path: &Path) -> bool {
        path.join(MARKER).is_file()
    }

    pub fn require(path: &Path) -> Result<()> {
        if Self::exists(path) { Ok(()) } else { Err(no_store(path)) }
    }

    /// The store as last published. The view never moves: to see more, open another.
    pub fn open(path: &Path, scope: Scope, cache_bytes: usize) -> Result<Self> {
        retrying(path, || {
            let db = open_secondary(path, scope, cache_bytes)?;
            migrations::require_current(path, db.schema()?)?;
            db.check_whole(scope)?;
            Ok(db)
        })
    }

    /// Fails if the families were not all opened at one published state.
    fn check_whole(&self, scope: Scope) -> Result<()> {
        let revision = self.corpus()?.revision;
        for family in [Family::Documents, Family::Sequences].into_iter().filter(|&family| scope.includes(family)) {
            if self.record(family, keys::REVISION)?.unwrap_or(0u64) != revision {
                return Err(self.damaged(format!("files of the {} family are missing", family.name())));
            }
        }
        if scope == Scope::Catalog {
            return Ok(());
        }
        let ends: HashSet<_> = self.rocks().live_files()?.into_iter().filter_map(|file| file.end_key).collect();
        for (name, generation) in self.generations()? {
            if let Some(run) = generation.runs().find(|run| !ends.contains(&keys::run_end(run.id))) {
                return Err(self.damaged(format!("run {} of model {name} is missing", run.id)));
            }
        }
        Ok(())
    }
}

/// The schema version, read without touching the store; 0 if its creation never finished.
pub(super) fn stored_schema(path: &Path) -> Result<u32> {
    let options = Settings::new(0, 0).database();
    let has_catalog = || Ok::<_, Error>(DB::list_cf(&options, path)?.iter().any(|name| name == Family::Catalog.name()));
    let has_tables =
        || path.read_dir().is_ok_and(|mut files| files.any(|file| file.is_ok_and(|file| is_table(&file.path()))));
    if !has_tables() && (!path.join("CURRENT").exists() || !has_catalog()?) {
        return Ok(0);
    }
    retrying(path, || open_secondary(path, Scope::Catalog, 0)?.schema())
}

fn is_table(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "sst")
}

pub(super) fn no_store(path: &Path) -> Error {
    Error::NotFound(format!("there is no store at {0}; `semlm ingest {0} PATH` creates one", path.display()))
}

fn open_secondary(path: &Path, scope: Scope, cache_bytes: usize) -> Result<Db> {
    // RocksDB would create the folder.
    Db::require(path)?;
    let settings = Settings::new(cache_bytes, 0);
    let families = settings.descriptors(Family::all().filter(|&family| scope.includes(family)));
    // The second path is only where a log would go.
    let rocks = DB::open_cf_descriptors_as_secondary(&settings.database(), path, path, families)?;
    Ok(Db::new(rocks, path, settings))
}

/// Repeats `attempt` for as long as its failure may be due to a writer that changed the store meanwhile.
fn retrying<T>(path: &Path, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let manifest = || {
        let name = std::fs::read_to_string(path.join("CURRENT")).ok()?;
        Some((path.join(name.trim()).metadata().ok()?.len(), name))
    };
    let mut unexplained_failures = 0;
    for _ in 0..MAX_TRIES {
        let before = manifest();
        match attempt() {
            Err(error) if manifest() == before && (unexplained_failures == 2 || !Db::exists(path)) => {
                return Err(error);
            }
            // The writer also deletes old logs, which leaves no trace in the MANIFEST.
            Err(_) if manifest() == before => unexplained_failures += 1,
            Err(_) => {}
            done => return done,
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    attempt()
}
