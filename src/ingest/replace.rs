//! `--replace` for documents with names of their own.
//!
//! A name may stand for several parts of one file, as in OntoNotes, and a later part may be stored already. So what a
//! name should keep is known only when all input has been read, and the old content is removed then.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::ingestion::Ingestion;
use crate::support::error::Result;
use crate::support::sort::{ScratchSpace, StringSorter};

/// The documents that have been read. It sorts them by name, on disk if they are many.
pub(super) struct ReadDocuments(StringSorter);

/// What the input last had under one name.
struct Version {
    name: String,
    number: u64,
    fingerprints: Vec<u128>,
}

impl ReadDocuments {
    pub fn new(space: ScratchSpace) -> Self {
        Self(StringSorter::new(space))
    }

    /// The parts of one file share a `version`. Of a name's versions, the highest is kept.
    pub fn note(&mut self, name: &str, version: u64, fingerprint: u128) -> Result<()> {
        let name = name.as_bytes();
        self.0.push(&[&xxh3_128(name).to_be_bytes(), &version.to_be_bytes(), &fingerprint.to_be_bytes(), name])
    }
}

fn decode(record: &[u8]) -> Option<(&str, u64, u128)> {
    let (version, rest) = record.get(size_of::<u128>()..)?.split_first_chunk()?;
    let (fingerprint, name) = rest.split_first_chunk()?;
    Some((str::from_utf8(name).ok()?, u64::from_be_bytes(*version), u128::from_be_bytes(*fingerprint)))
}

impl Ingestion<'_> {
    /// Under each name that was read, removes all but its last version.
    pub(super) fn replace_earlier_versions(&mut self, read: ReadDocuments) -> Result<()> {
        let mut last: Option<Version> = None;
        read.0.finish()?.for_each(|record| {
            let Some((name, number, fingerprint)) = decode(record) else { return Ok(()) };
            last.take_if(|last| last.name != name).map_or(Ok(()), |last| self.keep_only(&last))?;
            last.take_if(|last| last.number != number);
            let version = last.get_or_insert_with(|| Version { name: name.into(), number, fingerprints: Vec::new() });
            version.fingerprints.push(fingerprint);
            Ok(())
        })?;
        last.map_or(Ok(()), |last| self.keep_only(&last))
    }

    fn keep_only(&mut self, Version { name, fingerprints, .. }: &Version) -> Result<()> {
        let db = self.writer.db().clone();
        if db.documents_named(name)?.nth(1).is_none() {
            return Ok(());
        }
        let mut kept = foldhash::HashSet::default();
        for &fingerprint in fingerprints {
            // A pipe may have added the same content again. The newest has the views that were asked for.
            let newest = db.documents_like(name, fingerprint)?.process_results(|alike| alike.last())?;
            // The run ended before this part was stored, so the old content must stay.
            let Some(newest) = newest else { return Ok(()) };
            kept.insert(newest.id);
        }
        self.replace(name, |stored| kept.contains(&stored.id))
    }
}
