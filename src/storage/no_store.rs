//! What stands for a store in the build without RocksDB, which only reads snapshots.
//!
//! The families of models still compile whole. But no writer can exist, so the compiler drops all that would use one.

use std::fs::Metadata;
use std::path::Path;

use super::{Db, Family, Generation, Run, Scope};
use crate::support::budget::Budget;
use crate::support::error::{AtPath, Error, Result};

fn refuse<T>(path: &Path) -> Result<T> {
    path.metadata().at(path)?;
    Err(Error::Unsupported(format!(
        "{0} is a folder, and this build reads only snapshots; `semlm snapshot {0} FILE` writes one",
        path.display()
    )))
}

impl Db {
    pub fn require(path: &Path) -> Result<()> {
        refuse(path)
    }

    pub fn open(path: &Path, _: Scope, _: usize) -> Result<Self> {
        refuse(path)
    }

    pub fn is_unfinished(_: &Path) -> Result<bool> {
        Ok(false)
    }

    pub fn manifest(_: &Path) -> Option<Metadata> {
        None
    }

    pub fn skip_run_ids(&self, _: u64) {}
}

pub(crate) enum Writer {}

impl Writer {
    pub fn create(_: &Path, _: Budget) -> Result<Self> {
        Err(Error::Unsupported("this build reads only snapshots; do that with the whole of semlm".into()))
    }

    pub fn db(&self) -> &Db {
        match *self {}
    }

    pub fn publish(&self, _: &str, _: Generation) -> Result<Generation> {
        match *self {}
    }

    pub fn save_draft(&self, _: &str, _: &Generation) -> Result<()> {
        match *self {}
    }

    pub fn drop_draft(&self, _: &str) -> Result<()> {
        match *self {}
    }
}

pub(crate) struct RunWriter<'a>(&'a Db);

impl<'a> RunWriter<'a> {
    pub fn new(db: &'a Db, _: Family) -> Self {
        Self(db)
    }

    pub fn put(&mut self, _: &[u8], _: &[u8]) -> Result<()> {
        refuse(self.0.path())
    }

    pub fn finish(self) -> Result<Option<Run>> {
        refuse(self.0.path())
    }
}
