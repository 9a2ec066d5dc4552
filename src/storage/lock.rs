//! The lock that allows one writer at a time.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::db::Db;
use super::open::MARKER;
use crate::support::error::{AtPath, Error, Result};
use crate::support::partial;

/// The right to write to a store. Taking it changes nothing on disk, and works on a damaged store too.
pub(super) struct Lock(File);

impl Lock {
    pub fn take(store: &Path) -> Result<Self> {
        Db::require(store)?;
        let marker = store.join(MARKER);
        let file = File::open(&marker).at(store)?;
        match file.try_lock() {
            // A restore may have put another store at this path since the file was opened.
            Ok(()) if partial::is_at(&file, &marker) => Ok(Self(file)),
            Ok(()) | Err(TryLockError::WouldBlock) => Err(Error::Locked(store.to_owned())),
            Err(TryLockError::Error(cause)) => Err(Error::io(store, cause)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child process that another thread is starting shares the file for a moment.
        let _ = self.0.unlock();
    }
}
