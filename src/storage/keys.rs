//! The column families, and every key's bytes. Numbers are big-endian, so keys sort as their numbers do.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::support::unit::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Family {
    Catalog,
    Documents,
    Sequences,
    Vocabulary,
    Counts,
    Backoff,
    Embeddings,
}

impl Family {
    /// Written through memtables, and flushed together.
    pub const RECORDS: [Self; 3] = [Self::Catalog, Self::Documents, Self::Sequences];
    /// Written only as immutable runs, each in files of its own.
    pub const RUNS: [Self; 4] = [Self::Vocabulary, Self::Counts, Self::Backoff, Self::Embeddings];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::RECORDS.into_iter().chain(Self::RUNS)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Catalog => "catalog",
            Self::Documents => "documents",
            Self::Sequences => "sequences",
            Self::Vocabulary => "vocabulary",
            Self::Counts => "counts",
            Self::Backoff => "backoff",
            Self::Embeddings => "embeddings",
        }
    }
}

pub(super) const SCHEMA: &[u8] = b"schema";
pub(super) const CORPUS: &[u8] = b"corpus";
pub(super) const NEXT_RUN: &[u8] = b"next-run";
pub(super) const COMMIT: &[u8] = b"commit";
pub(super) const CHECKSUM: &[u8] = b"checksum";
pub(super) const DEAD: &[u8] = b"dead";
pub(super) const MODEL_PREFIX: &[u8] = b"model/";
/// In `documents`: what comes before each key in the copy of the catalog.
pub(super) const CATALOG_COPY: &[u8] = b"\xfe";
/// In `documents` and `sequences`: the corpus revision that the family has reached.
pub(super) const REVISION: &[u8] = b"\xff";

pub(super) fn model(name: &str) -> Vec<u8> {
    [MODEL_PREFIX, name.as_bytes()].concat()
}

pub(super) fn history(name: &str) -> Vec<u8> {
    [b"history/", name.as_bytes()].concat()
}

pub(super) fn kept(name: &str, generation: u64) -> Vec<u8> {
    [b"kept/", name.as_bytes(), b":", &generation.to_be_bytes()].concat()
}

/// The parts of the `documents` family. A key is the section's byte, what it is found by, and a number.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Documents = 0,
    DocumentsByName = 1,
    DocumentsByDate = 2,
    DocumentsByFeed = 3,
    Feeds = 4,
    // These end with the feed's number inverted, so the newest comes first.
    FeedsByName = 5,
    FeedsByFirstLine = 6,
    FeedsByInode = 7,
    SeenFiles = 8,
}

impl Section {
    pub const INDEXES: [Self; 6] = [
        Self::DocumentsByName,
        Self::DocumentsByDate,
        Self::DocumentsByFeed,
        Self::FeedsByName,
        Self::FeedsByFirstLine,
        Self::FeedsByInode,
    ];

    pub fn key(self, found_by: &[u8], number: u64) -> Vec<u8> {
        [&[self as u8], found_by, &number.to_be_bytes()].concat()
    }

    /// All keys that start with `prefix`.
    pub fn range(self, prefix: &[u8]) -> Range<Vec<u8>> {
        const PAST_ANY_KEY: [u8; 41] = [0xff; 41];
        [&[self as u8], prefix].concat()..[&[self as u8], prefix, &PAST_ANY_KEY].concat()
    }
}

pub(super) fn last_number(key: &[u8]) -> u64 {
    key.last_chunk().copied().map_or(0, u64::from_be_bytes)
}

/// A name may be long, so keys hold its hash.
pub(super) fn name(name: &str) -> [u8; 16] {
    xxhash_rust::xxh3::xxh3_128(name.as_bytes()).to_be_bytes()
}

pub(super) fn identity(document: &str, fingerprint: u128) -> Vec<u8> {
    [name(document), fingerprint.to_be_bytes()].concat()
}

/// With the sign bit flipped, dates before 1970 sort first.
pub(super) fn date(milliseconds: i64) -> [u8; 8] {
    (milliseconds ^ i64::MIN).to_be_bytes()
}

/// The two lists of blocks in a view's journal.
#[derive(Clone, Copy)]
pub(super) enum BlockList {
    /// Numbered by a block's last sequence, so one seek finds the block that holds any sequence.
    Live = 0,
    /// Numbered in order of removal.
    Removed = 1,
}

fn view_byte(view: View) -> u8 {
    match view {
        View::Fc => 0,
        View::Ec => 1,
        View::Events => 2,
        View::Tokens => 3,
        View::Arguments => 4,
        View::Participants => 5,
    }
}

pub(super) fn block(list: BlockList, view: View, number: u64) -> Vec<u8> {
    [&[list as u8, view_byte(view)][..], &number.to_be_bytes()].concat()
}

/// In `sequences`, after the two lists of blocks: the first byte of the keys of texts and their places.
const TEXTS: u8 = 2;

pub(super) fn texts() -> Range<Vec<u8>> {
    vec![TEXTS]..vec![TEXTS + 1]
}

pub(super) fn text(document: u64, chunk: u32) -> Vec<u8> {
    [&[TEXTS][..], &document.to_be_bytes(), &[0], &chunk.to_be_bytes()].concat()
}

pub(super) fn places(document: u64, view: View) -> Vec<u8> {
    [&[TEXTS][..], &document.to_be_bytes(), &[1, view_byte(view)]].concat()
}

/// The parts of a long sequence share a block's key. All but the first add their number.
pub(super) fn part(mut block: Vec<u8>, part: u32) -> Vec<u8> {
    if part > 0 {
        block.extend(part.to_be_bytes());
    }
    block
}

pub(super) fn part_of(key: &[u8]) -> Option<u32> {
    match key.get(10..)? {
        [] => Some(0),
        part => part.try_into().ok().map(u32::from_be_bytes),
    }
}

/// A run's records are adjacent, and end with its marker.
pub(super) fn run_record(run: u64, key: &[u8]) -> Vec<u8> {
    [&run.to_be_bytes()[..], &[0], key].concat()
}

pub(super) fn run_end(run: u64) -> Vec<u8> {
    [&run.to_be_bytes()[..], &[1]].concat()
}

pub(super) fn run_of(key: &[u8]) -> Option<u64> {
    key.first_chunk().copied().map(u64::from_be_bytes)
}
