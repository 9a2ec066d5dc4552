//! Writing a snapshot, as a stream.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::{FORMAT, MAGIC, Manifest, TRAILER_START, tag};
use crate::storage::keys::{self, BlockList, Family};
use crate::storage::{Caching, Corpus, Db, Generation, Hashing, Run, RunCursor, SCHEMA_VERSION, encode};
use crate::support::error::{AtPath, Result};
use crate::support::monitor::Monitor;

const LEVEL: i32 = 3;
const BYTES_PER_REPORT: u64 = 1 << 20;

type Summed<'a> = Hashing<&'a File>;

fn frame(output: Summed<'_>) -> io::Result<zstd::Encoder<'static, Summed<'_>>> {
    let mut encoder = zstd::Encoder::new(output, LEVEL)?;
    encoder.include_checksum(true)?;
    Ok(encoder)
}

/// Writes a snapshot. It must be given every run that its models list.
pub(crate) struct Packer<'a> {
    output: BufWriter<zstd::Encoder<'static, Summed<'a>>>,
    path: &'a Path,
    monitor: &'a Monitor,
    bytes: u64,
}

impl<'a> Packer<'a> {
    /// Starts a snapshot of these models, with the corpus of `corpus` if that is given. Errors call the file `path`.
    pub fn new(
        file: &'a File,
        path: &'a Path,
        corpus: Option<&Db>,
        models: &BTreeMap<String, Generation>,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let state = corpus.map(Db::corpus).transpose()?.unwrap_or_default();
        let manifest = Manifest {
            format: FORMAT,
            schema: SCHEMA_VERSION,
            release: env!("CARGO_PKG_VERSION").into(),
            corpus: corpus.is_some(),
            documents: state.documents,
            models: models.keys().cloned().collect(),
        };
        let start = || {
            let mut head = frame(Hashing::new(file))?;
            head.write_all(MAGIC)?;
            serde_json::to_writer(&mut head, &manifest)?;
            head.write_all(b"\n")?;
            frame(head.finish()?)
        };
        let mut packer = Self { output: BufWriter::new(start().at(path)?), path, monitor, bytes: 0 };
        packer.add_catalog(&state, models)?;
        corpus.map_or(Ok(()), |db| packer.add_corpus(db, &state))?;
        Ok(packer)
    }

    fn add_catalog(&mut self, corpus: &Corpus, models: &BTreeMap<String, Generation>) -> Result<()> {
        let next_run = models.values().flat_map(Generation::runs).map(|run| run.id + 1).max().unwrap_or(0);
        self.entry(tag::FAMILY, &[Family::Catalog.name().as_bytes()])?;
        self.entry(tag::RECORD, &[keys::SCHEMA, &SCHEMA_VERSION.to_be_bytes()])?;
        self.entry(tag::RECORD, &[keys::CORPUS, &encode(corpus)?])?;
        self.entry(tag::RECORD, &[keys::NEXT_RUN, &encode(&next_run)?])?;
        models.iter().try_for_each(|(name, model)| self.entry(tag::RECORD, &[&keys::model(name), &encode(model)?]))
    }

    fn add_corpus(&mut self, db: &Db, corpus: &Corpus) -> Result<()> {
        self.entry(tag::FAMILY, &[Family::Documents.name().as_bytes()])?;
        self.add_records(db, Family::Documents, Vec::new()..keys::CATALOG_COPY.to_vec())?;
        self.entry(tag::RECORD, &[keys::REVISION, &encode(&corpus.revision)?])?;
        self.entry(tag::FAMILY, &[Family::Sequences.name().as_bytes()])?;
        // Blocks beyond a head belong to a change that is not finished.
        for (&view, journal) in &corpus.views {
            for (list, head) in [(BlockList::Live, journal.head.added), (BlockList::Removed, journal.head.removed)] {
                self.add_records(db, Family::Sequences, keys::block(list, view, 0)..keys::block(list, view, head))?;
            }
        }
        self.add_records(db, Family::Sequences, keys::texts())?;
        self.entry(tag::RECORD, &[keys::REVISION, &encode(&corpus.revision)?])
    }

    fn add_records(&mut self, db: &Db, family: Family, keys: std::ops::Range<Vec<u8>>) -> Result<()> {
        db.for_each_record(family, keys, |key, value| self.entry(tag::RECORD, &[key, value]))
    }

    /// Adds a run that is in `db`, with what `rewrite` makes of each value.
    pub fn add_run(&mut self, db: &Db, run: &Run, rewrite: impl Fn(&[u8]) -> Cow<[u8]>) -> Result<()> {
        self.entry(tag::RUN, &[run.family.name().as_bytes(), &run.id.to_be_bytes()])?;
        let mut cursor = RunCursor::new(db, run, Caching::Skip)?;
        cursor.seek(&[]);
        while let Some((key, value)) = cursor.record()? {
            self.entry(tag::RECORD, &[key, &rewrite(value)])?;
            cursor.advance();
        }
        Ok(())
    }

    fn entry(&mut self, tag: u8, fields: &[&[u8]]) -> Result<()> {
        let before = self.bytes;
        self.output.write_all(&[tag]).at(self.path)?;
        for field in fields {
            let length = (field.len() as u32).to_be_bytes();
            self.output.write_all(&length).and_then(|()| self.output.write_all(field)).at(self.path)?;
            self.bytes += field.len() as u64;
        }
        if before / BYTES_PER_REPORT == self.bytes / BYTES_PER_REPORT {
            return Ok(());
        }
        self.monitor.progress("packing MiB", self.bytes / BYTES_PER_REPORT, None, "")
    }

    pub fn finish(mut self) -> Result<()> {
        self.entry(tag::END, &[])?;
        let end = || {
            let Hashing { output: mut file, sum } = self.output.into_inner()?.finish()?;
            file.write_all(&[*TRAILER_START, sum.digest128().to_be_bytes()].concat())
        };
        end().at(self.path)
    }
}
