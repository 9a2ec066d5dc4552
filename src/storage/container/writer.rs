//! Writing the file of a snapshot or a patch, as a stream: its head, its sections, their directory and its tail.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::file::{TRAILER_START, head, tail};
use super::page::Link;
use super::section::{Digest, Section, SectionName, SectionWriter};
use super::{Manifest, Records};
use crate::storage::{Hashing, encode};
use crate::support::budget::MIB;
use crate::support::error::{AtPath, Result};
use crate::support::monitor::Monitor;
use crate::support::zstd;

/// The keys in the directory that name no section.
pub(in crate::storage) const MANIFEST: &[u8] = b"manifest";
pub(in crate::storage) const RECIPES: &[u8] = b"recipes";

const LEVEL: i32 = 3;

/// The file, as far as it is written.
pub(in crate::storage) struct Output<'a> {
    file: BufWriter<Hashing<&'a File>>,
    path: &'a Path,
    monitor: &'a Monitor,
    offset: u64,
}

impl Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).at(self.path)?;
        let mib_before = self.offset / MIB as u64;
        self.offset += bytes.len() as u64;
        match self.offset / MIB as u64 {
            mib if mib > mib_before => self.monitor.progress("writing MiB", mib, None, ""),
            _ => Ok(()),
        }
    }

    pub fn write_page(&mut self, page: &[u8], compresses: bool) -> Result<Link> {
        let packed = compresses.then(|| zstd::compress(page, LEVEL)).transpose().at(self.path)?;
        let stored = packed.as_deref().filter(|packed| packed.len() < page.len()).unwrap_or(page);
        let (stored_bytes, bytes) = (stored.len() as u32, page.len() as u32);
        let link = Link { offset: self.offset, stored_bytes, bytes, hash: xxh3_64(stored) };
        self.write(stored).map(|()| link)
    }
}

/// Makes a snapshot's [id](Manifest::id) of the digests of its sections.
#[derive(Default)]
pub(in crate::storage) struct Digests(BTreeMap<Vec<u8>, u128>);

impl Digests {
    pub fn insert(&mut self, name: SectionName, digest: u128) {
        self.0.insert(name.key(), digest);
    }

    pub fn id(&self) -> u128 {
        let mut all = Digest::default();
        self.0.iter().for_each(|(name, digest)| all.add(name, &digest.to_be_bytes()));
        all.finish()
    }
}

pub(in crate::storage) struct SnapshotWriter<'a> {
    pub output: Output<'a>,
    pub directory: BTreeMap<Vec<u8>, Vec<u8>>,
    pub digests: Digests,
}

impl<'a> SnapshotWriter<'a> {
    /// Errors call the file `path`.
    pub fn new(file: &'a File, path: &'a Path, monitor: &'a Monitor) -> Result<Self> {
        let mut output =
            Output { file: BufWriter::with_capacity(256 << 10, Hashing::new(file)), path, monitor, offset: 0 };
        output.write(&head())?;
        Ok(Self { output, directory: BTreeMap::new(), digests: Digests::default() })
    }

    /// Writes a section, and returns its digest. The corpus and the catalog are always compressed.
    pub fn add(&mut self, name: SectionName, compresses_runs: bool, records: &Records) -> Result<u128> {
        let mut section = SectionWriter::new(compresses_runs || matches!(name, SectionName::Records(_)));
        records(&mut |key, value| section.put(&mut self.output, key, value))?;
        self.add_written(name, section)
    }

    pub fn add_written(&mut self, name: SectionName, section: SectionWriter) -> Result<u128> {
        let section @ Section { digest, .. } = section.finish(&mut self.output)?;
        self.directory.insert(name.key(), encode(&section)?);
        self.digests.insert(name, digest);
        Ok(digest)
    }

    pub fn finish(mut self, manifest: &Manifest) -> Result<()> {
        self.directory.insert(MANIFEST.into(), encode(manifest)?);
        let mut directory = SectionWriter::new(false);
        self.directory.iter().try_for_each(|(key, value)| directory.put(&mut self.output, key, value))?;
        let directory = directory.finish(&mut self.output)?;
        self.output.write(&tail(directory))?;
        let Output { file, path, .. } = self.output;
        let Hashing { output: mut file, sum } = file.into_inner().map_err(std::io::Error::from).at(path)?;
        file.write_all(&[*TRAILER_START, sum.digest128().to_be_bytes()].concat()).at(path)
    }
}
