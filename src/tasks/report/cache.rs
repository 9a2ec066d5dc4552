//! Measurements that an interrupted report has made, each in a file named by a hash of all that it depends on.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use crate::storage::{decode, encode};
use crate::support::error::{AtPath, Result};
use crate::support::partial::{self, Partial};

const FOLDER: &str = ".measurements";

pub(crate) struct Cache(PathBuf);

impl Cache {
    pub fn create(report: &Path) -> Result<Self> {
        let folder = report.join(FOLDER);
        partial::create_folder(&folder).at(report)?;
        Ok(Self(folder))
    }

    /// What was kept under `key`, or else what `measure` gives.
    pub fn get<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Serialize,
        measure: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let path = self.0.join(format!("{:032x}", xxh3_128(&encode(&(env!("CARGO_PKG_VERSION"), key))?)));
        if let Some(kept) = fs::read(&path).ok().and_then(|bytes| decode(&bytes).ok()) {
            return Ok(kept);
        }
        let measured = measure()?;
        write_whole(&path, &encode(&measured)?).map(|()| measured)
    }
}

/// A file that holds these bytes already keeps its date, which scripts go by.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|held| held == bytes) {
        return Ok(());
    }
    let file = Partial::file(path)?;
    file.handle().write_all(bytes).at(path)?;
    file.finish()
}
