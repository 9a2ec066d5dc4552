//! The file of a snapshot or a patch, which is read where it lies. `schema/README.md` gives the bytes.
//!
//! It is a set of *sections*, one for each family of records and each run. A section is a tree of pages in which each
//! page is reached through a link that holds its checksum, so whatever is read has been checked, and opening reads only
//! the file's two ends.

mod cursor;
mod file;
mod page;
mod reader;
mod section;
mod writer;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(super) use cursor::SectionCursor;
pub(super) use file::MAGIC;
pub(crate) use file::SnapshotFile;
pub(super) use reader::Snapshot;
pub(super) use section::{Digest, SectionName, SectionWriter};
pub(super) use writer::{Digests, RECIPES, SnapshotWriter};

use crate::support::error::Result;

/// Takes the keys and values of a section, in order.
pub(crate) type Sink<'a> = dyn FnMut(&[u8], &[u8]) -> Result<()> + 'a;
/// Hands the records of a section to a sink, as often as it is called.
pub(crate) type Records<'a> = dyn Fn(&mut Sink) -> Result<()> + 'a;

/// What a snapshot holds, or what the one holds that a patch leads to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// A hash of all its records. Two snapshots of one state have the same, however they were made.
    pub id: u128,
    pub documents: u64,
    pub models: Vec<String>,
    /// For a patch, the snapshot that it applies to.
    pub base: Option<Base>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Base {
    pub id: u128,
    /// The name that its file had, for messages.
    pub name: String,
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} (id {})", self.name, id_text(self.id))
    }
}

/// An id as users see it.
pub(crate) fn id_text(id: u128) -> String {
    format!("{:016x}", id >> 64)
}
