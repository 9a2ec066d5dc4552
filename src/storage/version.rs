//! Which versions of the schema this release reads.

use std::path::Path;

use crate::support::error::{Error, Result};

/// The version that this release writes. It reads this one and all before it.
pub(crate) const SCHEMA_VERSION: u32 = 2;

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
