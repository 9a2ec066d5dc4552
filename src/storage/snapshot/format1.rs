//! Checking a snapshot, and making a store of it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rocksdb::WriteBatch;

use super::{FORMAT, MAGIC, Manifest, TRAILER_BYTES, TRAILER_START, tag};
use crate::storage::{Db, Family, Hashing, RunWriter, SCHEMA_VERSION, Scope, Writer};
use crate::support::budget::{Budget, MIB};
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;

const MAX_MANIFEST_BYTES: u64 = 16 * MIB as u64;
/// Above any record that a store holds.
const MAX_FIELD_BYTES: u32 = 256 * MIB as u32;
const BATCH_BYTES: usize = 256 << 10;

/// A file that ends as a snapshot does.
pub(crate) struct SnapshotFile {
    pub(super) path: PathBuf,
    pub(super) file: File,
    /// The checksum that its trailer states for the `length` bytes before it.
    pub(super) checksum: u128,
    length: u64,
}

impl SnapshotFile {
    /// Reads the trailer alone.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.metadata().at(path)?.is_file() {
            return Err(Error::input(path.display(), None, "this is not a file, so it cannot be a snapshot"));
        }
        let file = File::open(path).at(path)?;
        let length = file.metadata().at(path)?.len().saturating_sub(TRAILER_BYTES);
        let mut trailer = [[0; 16]; 2];
        let has_trailer =
            file.read_exact_at(trailer.as_flattened_mut(), length).is_ok() && trailer[0] == *TRAILER_START;
        let snapshot = Self { path: path.into(), file, checksum: u128::from_be_bytes(trailer[1]), length };
        if has_trailer {
            return Ok(snapshot);
        }
        let mut start = [0; MAGIC.len()];
        let read = zstd::Decoder::new(&snapshot.file).and_then(|mut frames| frames.read_exact(&mut start));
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

    fn damaged(&self, what: &str) -> Error {
        Error::Damaged(format!("the snapshot {} {what}", self.path.display()))
    }

    fn content(&self) -> Result<impl BufRead> {
        (&self.file).rewind().at(&self.path)?;
        Ok(BufReader::with_capacity(128 << 10, (&self.file).take(self.length)))
    }

    /// Checks every byte against the trailer.
    pub fn check(&self) -> Result<()> {
        let mut hasher = Hashing::new(io::sink());
        io::copy(&mut self.content()?, &mut hasher).at(&self.path)?;
        if hasher.sum.digest128() == self.checksum { Ok(()) } else { Err(self.damaged("fails its checksum")) }
    }

    /// Checks it, and makes a store of its own schema version in `folder`, which must be empty.
    pub fn unpack(&self, folder: &Path, budget: Budget, monitor: &Monitor) -> Result<Manifest> {
        self.check()?;
        let frames = zstd::Decoder::with_buffer(self.content()?).at(&self.path)?;
        let mut entries = Entries {
            snapshot: self,
            reader: BufReader::new(frames),
            tag: tag::END,
            key: Vec::new(),
            value: Vec::new(),
        };
        let manifest = entries.manifest()?;
        let writer = Writer::blank(folder, budget)?;
        let mut groups = 0;
        entries.advance()?;
        while entries.tag != tag::END {
            entries.copy_group(&writer, monitor)?;
            groups += 1;
            monitor.progress("unpacking tables", groups, None, "")?;
        }
        if writer.db().schema()? != manifest.schema {
            return Err(self.damaged("has another schema version than its manifest says"));
        }
        writer.commit()?;
        writer.settle()?;
        Db::open(folder, Scope::Everything, 0).map(|_| manifest)
    }
}

struct Entries<'a, R> {
    snapshot: &'a SnapshotFile,
    reader: R,
    /// The current entry.
    tag: u8,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl<R: BufRead> Entries<'_, R> {
    fn malformed(&self) -> Error {
        self.snapshot.damaged("holds malformed entries")
    }

    fn manifest(&mut self) -> Result<Manifest> {
        let mut lines = (&mut self.reader).take(MAX_MANIFEST_BYTES).split(b'\n').map_while(Result::ok);
        let has_magic = lines.next().is_some_and(|line| line == MAGIC.trim_ascii_end());
        let json = lines.next().filter(|_| has_magic).and_then(|line| serde_json::from_slice(&line).ok());
        let json: serde_json::Value = json.ok_or_else(|| self.malformed())?;
        let is_newer = |key: &str, known: u32| json[key].as_u64().is_some_and(|version| version > known.into());
        if is_newer("format", FORMAT) || is_newer("schema", SCHEMA_VERSION) {
            let (path, release) = (self.snapshot.path.display(), &json["release"]);
            return Err(Error::Version(format!("{path} is from a newer release, {release}; upgrade semlm")));
        }
        serde_json::from_value(json).map_err(|_| self.malformed())
    }

    /// Reads an entry, and returns its tag.
    fn advance(&mut self) -> Result<u8> {
        let mut read = || {
            let mut tag = [0];
            self.reader.read_exact(&mut tag).ok()?;
            let fields = [0, 1, 2, 2].get(usize::from(tag[0]))?;
            for field in [&mut self.key, &mut self.value].into_iter().take(*fields) {
                let mut length = [0; 4];
                self.reader.read_exact(&mut length).ok()?;
                let length = Some(u32::from_be_bytes(length)).filter(|&length| length <= MAX_FIELD_BYTES)?;
                field.clear();
                let read = (&mut self.reader).take(length.into()).read_to_end(field).ok()?;
                (read == length as usize).then_some(())?;
            }
            Some(tag[0])
        };
        self.tag = read().ok_or_else(|| self.malformed())?;
        Ok(self.tag)
    }

    /// Copies the records that follow the current entry, and stops on the entry after them.
    fn copy_group(&mut self, writer: &Writer, monitor: &Monitor) -> Result<()> {
        let named = |families: &[Family]| families.iter().copied().find(|family| family.name().as_bytes() == self.key);
        let id = self.value[..].try_into().map(u64::from_be_bytes);
        match (self.tag, named(&Family::RECORDS), named(&Family::RUNS), id) {
            (tag::FAMILY, Some(family), ..) => {
                let (family, mut batch) = (writer.db().family(family)?, WriteBatch::default());
                while self.advance()? == tag::RECORD {
                    batch.put_cf(family, &self.key, &self.value);
                    if batch.size_in_bytes() > BATCH_BYTES {
                        writer.write(std::mem::take(&mut batch))?;
                        monitor.check()?;
                    }
                }
                writer.write(batch)?;
            }
            (tag::RUN, _, Some(family), Ok(id)) => {
                let mut run = RunWriter::with_id(writer.db(), family, id);
                while self.advance()? == tag::RECORD {
                    run.put(&self.key, &self.value)?;
                    monitor.check()?;
                }
                run.finish()?;
            }
            _ => return Err(self.malformed()),
        }
        Ok(())
    }
}
