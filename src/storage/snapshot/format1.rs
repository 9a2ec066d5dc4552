//! Converting a snapshot of format 1, which is one compressed stream and so cannot be read in place.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;

use crate::storage::Family;
use crate::storage::container::{MAGIC, Manifest, SectionName, SectionWriter, Sink, SnapshotFile, SnapshotWriter};
use crate::storage::keys::{self, BlockList};
use crate::support::budget::MIB;
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;
use crate::support::zstd;

const MAX_HEAD_BYTES: u64 = 16 * MIB as u64;
/// Above any record that a store holds.
const MAX_FIELD_BYTES: u32 = 256 * MIB as u32;

/// What starts each entry.
mod tag {
    pub const END: u8 = 0;
    /// A family's name. The records that follow are in it.
    pub const FAMILY: u8 = 1;
    /// A family's name and a run's id. The records that follow are that run.
    pub const RUN: u8 = 2;
    /// A key and a value.
    pub const RECORD: u8 = 3;
}

#[derive(Deserialize)]
struct Head {
    schema: u32,
    documents: u64,
    models: Vec<String>,
}

const CATALOG: SectionName = SectionName::Records(Family::Catalog);
const SEQUENCES: SectionName = SectionName::Records(Family::Sequences);

impl SnapshotFile {
    /// Writes its records to `file` in today's format. Errors call that file `path`. [`check`](Self::check) it first.
    pub(super) fn convert(&self, file: &File, path: &Path, monitor: &Monitor) -> Result<()> {
        let mut writer = SnapshotWriter::new(file, path, monitor)?;
        // These two come out of order. The catalog is small, but of the sequences only the live blocks can be taken
        // now, and the rest in a second pass.
        let (mut catalog, mut sequences) = (BTreeMap::new(), None);
        let is_live = |key: &[u8]| key.first() == Some(&(BlockList::Live as u8));
        let (head, mut entries) = self.entries()?;
        while let Some(name) = entries.section()? {
            match name {
                CATALOG => entries.for_each_record(&mut |key, value| {
                    catalog.insert(key.to_vec(), value.to_vec());
                    Ok(())
                })?,
                SEQUENCES => {
                    let section = sequences.insert(SectionWriter::new(true));
                    entries.copy(section, &mut writer, is_live)?;
                }
                _ => {
                    let mut section = SectionWriter::new(matches!(name, SectionName::Records(_)));
                    entries.copy(&mut section, &mut writer, |_| true)?;
                    writer.add_written(name, section)?;
                }
            }
        }
        drop(entries);
        if let Some(mut section) = sequences {
            let (_, mut entries) = self.entries()?;
            while entries.section()?.ok_or_else(|| self.malformed())? != SEQUENCES {
                entries.for_each_record(&mut |_, _| Ok(()))?;
            }
            entries.copy(&mut section, &mut writer, |key| !is_live(key))?;
            writer.add_written(SEQUENCES, section)?;
        }
        if catalog.get(keys::SCHEMA).is_none_or(|schema| *schema != head.schema.to_be_bytes()) {
            return Err(self.damaged("has another schema version than its manifest says"));
        }
        writer.add(CATALOG, true, &|sink| catalog.iter().try_for_each(|(key, value)| sink(key, value)))?;
        let id = writer.digests.id();
        writer.finish(&Manifest { id, documents: head.documents, models: head.models, base: None })
    }

    fn malformed(&self) -> Error {
        self.damaged("holds malformed entries")
    }

    fn entries(&self) -> Result<(Head, Entries<'_, impl BufRead>)> {
        let mut reader = BufReader::new(zstd::frames(self.content()?).at(&self.path)?);
        let mut lines = (&mut reader).take(MAX_HEAD_BYTES).split(b'\n').map_while(Result::ok);
        let has_magic = lines.next().is_some_and(|line| line == MAGIC.trim_ascii_end());
        let json = lines.next().filter(|_| has_magic).and_then(|line| serde_json::from_slice(&line).ok());
        let json = json.ok_or_else(|| self.malformed())?;
        self.require_known(&json)?;
        let mut entries = Entries { snapshot: self, reader, tag: tag::END, key: Vec::new(), value: Vec::new() };
        entries.advance()?;
        Ok((serde_json::from_value(json).map_err(|_| self.malformed())?, entries))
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
        self.tag = read().ok_or_else(|| self.snapshot.malformed())?;
        Ok(self.tag)
    }

    /// The section that the current entry begins, or `None` at the end.
    fn section(&self) -> Result<Option<SectionName>> {
        let name = match self.tag {
            tag::END => return Ok(None),
            tag::FAMILY => Family::RECORDS
                .into_iter()
                .find(|family| family.name().as_bytes() == self.key)
                .map(SectionName::Records),
            tag::RUN => self.value[..].try_into().ok().map(|id| SectionName::Run(u64::from_be_bytes(id))),
            _ => None,
        };
        name.map(Some).ok_or_else(|| self.snapshot.malformed())
    }

    /// Visits the records that follow the current entry, and stops on the entry after them.
    fn for_each_record(&mut self, each: &mut Sink) -> Result<()> {
        while self.advance()? == tag::RECORD {
            each(&self.key, &self.value)?;
        }
        Ok(())
    }

    fn copy(&mut self, to: &mut SectionWriter, of: &mut SnapshotWriter, takes: impl Fn(&[u8]) -> bool) -> Result<()> {
        self.for_each_record(&mut |key, value| if takes(key) { to.put(&mut of.output, key, value) } else { Ok(()) })
    }
}
