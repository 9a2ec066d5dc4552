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

use rocksdb::WriteBatch;

use super::keys::{self, Family};
use super::version::SCHEMA_VERSION;
use super::writer::Writer;
use crate::support::error::Result;

pub(super) type Step = fn(&Writer) -> Result<()>;

pub(super) const STEPS: &[Step] = &[v001_create::run, v002_additions::run];

const _: () = assert!(STEPS.len() == SCHEMA_VERSION as usize, "each version needs a step");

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
