//! Snapshots: a store's records as one zstd file. `schema/README.md` gives the bytes.
//!
//! A snapshot holds keys and values, never file names, so nothing in it decides where anything is written.

mod cache;
mod pack;
mod restore;
mod unpack;

use serde::{Deserialize, Serialize};

pub(crate) use pack::Packer;
pub(crate) use unpack::SnapshotFile;

/// Starts the first frame, and the manifest follows it.
const MAGIC: &[u8] = b"semlm snapshot\n";
/// The version of this container. The records inside have the manifest's schema version.
const FORMAT: u32 = 1;
/// A skippable zstd frame of 24 bytes, which ends with the checksum of all that is before the frame.
const TRAILER_START: &[u8; 16] = b"\x5e\x2a\x4d\x18\x18\0\0\0semlmsum";
const TRAILER_BYTES: u64 = 32;

/// What starts each entry of the second frame.
mod tag {
    pub const END: u8 = 0;
    /// A family's name. The records that follow are in it.
    pub const FAMILY: u8 = 1;
    /// A family's name and a run's id. The records that follow are that run.
    pub const RUN: u8 = 2;
    /// A key and a value.
    pub const RECORD: u8 = 3;
}

/// What a snapshot says of itself, as a line of JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub schema: u32,
    pub release: String,
    /// Whether it holds the corpus, or models alone.
    pub corpus: bool,
    pub documents: u64,
    pub models: Vec<String>,
}
