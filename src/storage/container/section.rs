//! Sections: sorted records as a tree of pages, which is written from the leaves up.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::page::{Link, PageBuilder};
use super::writer::Output;
use crate::storage::Family;
use crate::support::error::{Error, Result};

/// A page of a table fills a leaf by itself, so a lookup reads no more than it needs.
const LEAF_BYTES: usize = 2 << 10;
/// Less than this compresses badly.
const COMPRESSED_LEAF_BYTES: usize = 32 << 10;
const BRANCH_BYTES: usize = 4 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum SectionName {
    Records(Family),
    Run(u64),
}

impl SectionName {
    /// Its key in the file's directory.
    pub(in crate::storage) fn key(self) -> Vec<u8> {
        match self {
            Self::Records(family) => [b"family/", family.name().as_bytes()].concat(),
            Self::Run(id) => [&b"run/"[..], &id.to_be_bytes()].concat(),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::storage) struct Section {
    pub root: Link,
    /// How many levels of branches are above the leaves. A branch lists the last key of each page below it.
    pub height: u8,
    pub digest: u128,
}

/// A hash of records that does not depend on how they are packed.
#[derive(Default)]
pub(in crate::storage) struct Digest(Xxh3);

impl Digest {
    pub fn add(&mut self, key: &[u8], value: &[u8]) {
        for field in [key, value] {
            self.0.update(&(field.len() as u32).to_be_bytes());
            self.0.update(field);
        }
    }

    pub fn finish(&self) -> u128 {
        self.0.digest128()
    }
}

pub(in crate::storage) struct SectionWriter {
    /// The open page of each level, from the leaves up.
    levels: Vec<PageBuilder>,
    last_key: Option<Vec<u8>>,
    compresses: bool,
    digest: Digest,
}

impl SectionWriter {
    pub fn new(compresses: bool) -> Self {
        Self { levels: vec![PageBuilder::default()], last_key: None, compresses, digest: Digest::default() }
    }

    /// Keys must ascend.
    pub fn put(&mut self, output: &mut Output, key: &[u8], value: &[u8]) -> Result<()> {
        if self.last_key.as_deref().is_some_and(|last| last >= key) {
            return Err(Error::Damaged("the records for a snapshot are out of order".into()));
        }
        key.clone_into(self.last_key.get_or_insert_default());
        self.digest.add(key, value);
        self.levels[0].push(key, value);
        let mut level = 0;
        while self.is_full(level) {
            self.close_page(output, level)?;
            level += 1;
        }
        Ok(())
    }

    fn is_full(&self, level: usize) -> bool {
        let page = &self.levels[level];
        match level {
            0 => page.size() >= if self.compresses { COMPRESSED_LEAF_BYTES } else { LEAF_BYTES },
            // However long its keys are, a level must have fewer pages than the one below.
            _ => page.size() >= BRANCH_BYTES && page.records() > 1,
        }
    }

    fn write_page(&mut self, output: &mut Output, level: usize) -> Result<Link> {
        output.write_page(&self.levels[level].take(), self.compresses && level == 0)
    }

    /// Writes the open page of a level, and lists it in the level above.
    fn close_page(&mut self, output: &mut Output, level: usize) -> Result<()> {
        let link = self.write_page(output, level)?;
        if level + 1 == self.levels.len() {
            self.levels.push(PageBuilder::default());
        }
        self.levels[level + 1].push(self.last_key.as_deref().unwrap_or_default(), &link.encode());
        Ok(())
    }

    pub fn finish(mut self, output: &mut Output) -> Result<Section> {
        let height = self.levels.len() - 1;
        for level in 0..height {
            if self.levels[level].records() > 0 {
                self.close_page(output, level)?;
            }
        }
        Ok(Section { root: self.write_page(output, height)?, height: height as u8, digest: self.digest.finish() })
    }
}
