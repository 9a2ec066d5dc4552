//! RocksDB starts its background threads once for the whole process, when it first opens anything. A fork inherits
//! the record of them but not the threads, so a flush there would wait for ever. Reading needs none.

use std::process;
use std::sync::OnceLock;

use crate::support::error::{Error, Result};

static OWNER: OnceLock<u32> = OnceLock::new();

/// Notes that RocksDB is about to be used, and returns the process that has its threads.
pub(super) fn claim_threads() -> u32 {
    *OWNER.get_or_init(process::id)
}

pub(super) fn require_threads() -> Result<()> {
    if claim_threads() == process::id() {
        return Ok(());
    }
    Err(Error::Unsupported(
        "this process is a fork of one that had opened a store, so it cannot write one or unpack a snapshot; do that in \
         the parent, or start workers with spawn or forkserver"
            .into(),
    ))
}
