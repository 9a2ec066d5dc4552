use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use rocksdb::WriteBatch;

use super::{SCHEMA_VERSION, STEPS, Step};
use crate::storage::keys::Family;
use crate::storage::open::stored_schema;
use crate::storage::{Db, Scope, Writer};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};

/// Names the store in the process that is to be killed.
const VICTIM: &str = "SEMLM_TEST_VICTIM";

/// Writes two records, and commits between them.
fn two_halves(writer: &Writer) -> Result<()> {
    for half in ["first half", "second half"] {
        let mut batch = WriteBatch::default();
        batch.put_cf(writer.db().family(Family::Catalog)?, half, []);
        writer.write(batch)?;
        writer.commit()?;
        if std::env::var_os(VICTIM).is_some() {
            signal_hook::low_level::raise(libc::SIGKILL).unwrap();
        }
    }
    Ok(())
}

fn upgrade(store: &Path) -> Result<u32> {
    Writer::migrate_by(store, Budget::for_queries(), &[STEPS, &[two_halves as Step]].concat())
}

fn new_store() -> tempfile::TempDir {
    let store = tempfile::tempdir().unwrap();
    Writer::create(store.path(), Budget::for_queries()).unwrap().close().unwrap();
    store
}

#[test]
fn a_step_that_is_killed_halfway_runs_again() {
    if let Some(store) = std::env::var_os(VICTIM) {
        upgrade(store.as_ref()).unwrap();
    }
    let store = new_store();
    let mut victim = Command::new(std::env::current_exe().unwrap());
    let killed = victim.arg("a_step_that_is_killed_halfway").env(VICTIM, store.path()).output().unwrap();
    assert_eq!(killed.status.signal(), Some(libc::SIGKILL));
    let db = Db::open(store.path(), Scope::Catalog, 0).unwrap();
    let has = |half: &str| db.bytes(Family::Catalog, half.as_bytes()).unwrap().is_some();
    assert!(has("first half") && !has("second half"));

    assert_eq!(upgrade(store.path()).unwrap(), SCHEMA_VERSION);
    assert_eq!(stored_schema(store.path()).unwrap(), SCHEMA_VERSION + 1);
    assert_eq!(upgrade(store.path()).unwrap(), SCHEMA_VERSION + 1);
}

#[test]
fn a_store_from_a_newer_release_is_refused_untouched() {
    let store = new_store();
    let (path, budget) = (store.path(), Budget::for_queries());
    upgrade(path).unwrap();
    let files = || -> BTreeMap<_, _> {
        path.read_dir().unwrap().flatten().map(|file| (file.path(), std::fs::read(file.path()).ok())).collect()
    };
    let before = files();
    let refusals = [
        Db::open(path, Scope::Everything, 0).err(),
        Writer::open(path, budget).err(),
        Writer::create(path, budget).err(),
        Writer::migrate(path, budget).err(),
    ];
    for refusal in refusals {
        assert!(matches!(&refusal, Some(Error::Version(text)) if text.contains("newer release")), "{refusal:?}");
    }
    assert!(files() == before);
}
