//! The steps from one schema version to the next, and their runner.
//!
//! Step N turns version N − 1 into version N. The version is recorded only after the step has finished, so a step
//! that is killed runs again from its start and must be able to. It spells out its own keys and records, since those of
//! `storage` move on with later versions.

#[cfg(test)]
mod tests;
mod v001_create;

use std::path::Path;

use rocksdb::WriteBatch;

use super::keys::{self, Family};
use super::open::no_store;
use super::writer::Writer;
use crate::support::error::{Error, Result};

pub(super) type Step = fn(&Writer) -> Result<()>;

pub(super) const STEPS: &[Step] = &[v001_create::run];

/// The version that this release reads and writes.
pub(crate) const SCHEMA_VERSION: u32 = STEPS.len() as u32;

/// Runs those of `steps` that the store has not had.
pub(super) fn run(writer: &Writer, steps: &[Step]) -> Result<()> {
    for (version, step) in (1u32..).zip(steps).skip(writer.db.schema()? as usize) {
        step(writer)?;
        let mut batch = WriteBatch::default();
        batch.put_cf(writer.db.family(Family::Catalog)?, keys::SCHEMA, version.to_be_bytes());
        writer.write(batch)?;
        writer.commit()?;
    }
    Ok(())
}

pub(super) fn require_current(path: &Path, found: u32) -> Result<()> {
    let store = path.display();
    match found {
        SCHEMA_VERSION => Ok(()),
        0 => Err(no_store(path)),
        _ if found > SCHEMA_VERSION => Err(Error::Version(format!(
            "{store} has schema version {found}, from a newer release; this one reads {SCHEMA_VERSION}, so upgrade semlm"
        ))),
        _ => {
            Err(Error::Version(format!("{store} has schema version {found}; upgrade it with `semlm migrate {store}`")))
        }
    }
}
