//! Noticing that a file has changed without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use xxhash_rust::xxh3::xxh3_64;

/// A number that changes whenever the file does.
pub(crate) fn stamp(file: &Metadata) -> u64 {
    xxh3_64(
        [file.ino(), file.len(), file.ctime() as u64, file.ctime_nsec() as u64].map(u64::to_le_bytes).as_flattened(),
    )
}
