//! The two ends of a snapshot's file, which say what it is and where its directory lies.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::page::Link;
use super::section::Section;
use crate::storage::{Hashing, SCHEMA_VERSION};
use crate::support::error::{AtPath, Error, Result};
use crate::support::zstd;

/// The version of the container. The records inside have a schema version of their own.
const FORMAT: u32 = 2;
/// The first line of every format's head. A line of JSON with the versions follows it.
pub(in crate::storage) const MAGIC: &[u8] = b"semlm snapshot\n";
/// The head is a zstd frame that holds 119 bytes as they are. A release that knows only format 1, which is compressed
/// as a whole, reads it too and asks to be upgraded.
const HEAD_START: &[u8; 9] = b"\x28\xb5\x2f\xfd\x20\x77\xb9\x03\x00";
const HEAD_BYTES: usize = 128;
/// The link to the directory's root, its height, and the hash of those.
const TAIL_BYTES: usize = Link::BYTES + 1 + 8;
/// Every format ends with this, and then the checksum of all that is before it.
pub(in crate::storage) const TRAILER_START: &[u8; 16] = b"\x5e\x2a\x4d\x18\x18\0\0\0semlmsum";
const TRAILER_BYTES: u64 = 32;

pub(super) fn head() -> Vec<u8> {
    let versions = json!({ "format": FORMAT, "schema": SCHEMA_VERSION, "release": env!("CARGO_PKG_VERSION") });
    let mut head = [HEAD_START, MAGIC, versions.to_string().as_bytes()].concat();
    head.resize(HEAD_BYTES - 1, b' ');
    head.push(b'\n');
    head
}

pub(super) fn tail(directory: Section) -> Vec<u8> {
    let mut tail = directory.root.encode();
    tail.push(directory.height);
    tail.extend(xxh3_64(&tail).to_be_bytes());
    tail
}

/// A file that ends as a snapshot or a patch does.
pub(crate) struct SnapshotFile {
    pub(in crate::storage) path: PathBuf,
    pub(in crate::storage) file: File,
    /// The checksum that its trailer states for the `length` bytes before it.
    pub(in crate::storage) checksum: u128,
    pub(in crate::storage) length: u64,
}

impl SnapshotFile {
    /// Reads the trailer alone.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.metadata().at(path)?.is_file() {
            return Err(Error::input(path.display(), None, "this is not a file, so it cannot be a snapshot"));
        }
        Self::of(File::open(path).at(path)?, path)
    }

    /// Errors call the file `path`.
    pub(in crate::storage) fn of(file: File, path: &Path) -> Result<Self> {
        let length = file.metadata().at(path)?.len().saturating_sub(TRAILER_BYTES);
        let mut trailer = [[0; 16]; 2];
        let has_trailer =
            file.read_exact_at(trailer.as_flattened_mut(), length).is_ok() && trailer[0] == *TRAILER_START;
        let snapshot = Self { path: path.into(), file, checksum: u128::from_be_bytes(trailer[1]), length };
        if has_trailer {
            return Ok(snapshot);
        }
        let mut start = [0; MAGIC.len()];
        let read = zstd::frames(BufReader::new(&snapshot.file)).and_then(|mut frames| frames.read_exact(&mut start));
        Err(if read.is_ok() && start == MAGIC {
            snapshot.damaged("is cut short, or its end is damaged")
        } else {
            let cause = "this is not a store or a snapshot, or it is cut short; `semlm snapshot` writes snapshots";
            Error::input(path.display(), None, cause)
        })
    }

    /// The size of the file.
    pub fn bytes(&self) -> u64 {
        self.length + TRAILER_BYTES
    }

    pub(in crate::storage) fn damaged(&self, what: &str) -> Error {
        Error::Damaged(format!("the snapshot {} {what}", self.path.display()))
    }

    pub(in crate::storage) fn content(&self) -> Result<impl BufRead> {
        (&self.file).rewind().at(&self.path)?;
        Ok(BufReader::with_capacity(128 << 10, (&self.file).take(self.length)))
    }

    /// Checks every byte against the trailer.
    pub fn check(&self) -> Result<()> {
        let mut hasher = Hashing::new(io::sink());
        io::copy(&mut self.content()?, &mut hasher).at(&self.path)?;
        if hasher.sum.digest128() == self.checksum { Ok(()) } else { Err(self.damaged("fails its checksum")) }
    }

    /// The directory of its sections, or `None` if it is of format 1, which has none.
    pub(in crate::storage) fn directory(&self) -> Result<Option<Section>> {
        let (mut head, mut tail) = ([0; HEAD_BYTES], [0; TAIL_BYTES]);
        if self.file.read_exact_at(&mut head, 0).is_err() || !head.starts_with(HEAD_START) {
            return Ok(None);
        }
        let versions = head[HEAD_START.len()..].strip_prefix(MAGIC).and_then(|line| serde_json::from_slice(line).ok());
        self.require_known(&versions.ok_or_else(|| self.damaged("has a damaged head"))?)?;
        self.file.read_exact_at(&mut tail, self.length.saturating_sub(TAIL_BYTES as u64)).at(&self.path)?;
        let directory =
            Link::decode(&tail[..Link::BYTES]).map(|root| Section { root, height: tail[Link::BYTES], digest: 0 });
        let directory = directory.filter(|&directory| self::tail(directory) == tail);
        directory.map(Some).ok_or_else(|| self.damaged("fails the checksum of its directory"))
    }

    /// Fails if the line of JSON in its head states a version from a newer release.
    pub(in crate::storage) fn require_known(&self, versions: &Value) -> Result<()> {
        let is_newer = |key: &str, known: u32| versions[key].as_u64().is_some_and(|version| version > known.into());
        if !is_newer("format", FORMAT) && !is_newer("schema", SCHEMA_VERSION) {
            return Ok(());
        }
        // A damaged digit looks the same.
        self.check()?;
        let (path, release) = (self.path.display(), &versions["release"]);
        Err(Error::Version(format!("{path} is from a newer release, {release}; upgrade semlm")))
    }
}
