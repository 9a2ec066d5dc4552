//! The steps from one schema version to the next, and their runner.
//!
//! Readers take a store of any earlier version as it is. A writer first runs the steps that the store has not had.
//!
//! Step N turns version N − 1 into version N. The version is recorded only after the step has finished, so a step
//! that is killed runs again from its start and must be able to. A step spells out its own keys and records, because
//! those in `storage` change with later versions.

#[cfg(test)]
mod tests;
mod v001_create;
mod v002_additions;

use std::path::Path;

use rocksdb::WriteBatch;

use super::keys::{self, Family};
use super::writer::Writer;
use crate::support::error::{Error, Result};

pub(super) type Step = fn(&Writer) -> Result<()>;

pub(super) const STEPS: &[Step] = &[v001_create::run, v002_additions::run];

/// The version that this release writes. It reads this one and all before it.
pub(crate) const SCHEMA_VERSION: u32 = STEPS.len() as u32;

/// Runs those of `steps` that the store has not had.
pub(super) fn run(writer: &Writer, steps: &[Step]) -> Result<()> {
    for (version, step) in (1u32..).zip(steps).skip(writer.db.schema()? as usize) {
        step(writer)?;
        let mut batch = WriteBatch::default();
        batch.put_cf(writer.db.family(Family::Catalog)?, keys::SCHEMA, version.to_be_bytes());
        writer.write(batch)?;
    }
    writer.flush()
}

/// Fails if `found`, a store's version, means that it was never finished or is from a newer release.
pub(super) fn require_known(path: &Path, found: u32) -> Result<()> {
    match found {
        0 => Err(no_store(path)),
        1..=SCHEMA_VERSION => Ok(()),
        _ => Err(Error::Version(format!(
            "{} has schema version {found}, from a newer release; this one reads up to {SCHEMA_VERSION}, so upgrade semlm",
            path.display()
        ))),
    }
}

pub(super) fn no_store(path: &Path) -> Error {
    Error::NotFound(format!("there is no store at {0}; `semlm ingest {0} PATH` creates one", path.display()))
}
