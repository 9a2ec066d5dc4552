//! A Bloom filter over the names of documents, and the names, first lines and inodes of feeds.
//!
//! Ingestion asks of each new document whether its name is stored. RocksDB answers that by seeking in every sorted run,
//! which gets slower as a long ingest adds runs and outgrows the cache. The filter says "no" without a seek.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::db::Db;
use super::keys::{Family, Section};
use super::writer::Writer;
use crate::support::budget::locked;
use crate::support::error::Result;

const SECTIONS: [Section; 4] =
    [Section::DocumentsByName, Section::FeedsByName, Section::FeedsByFirstLine, Section::FeedsByInode];
/// A section's byte, and the first eight bytes of the hash that its keys are found by.
const PREFIX_BYTES: usize = 9;
const KEYS_PER_WORD: u64 = 4;
/// A seek takes about as long as adding this many stored keys to a filter.
const KEYS_PER_SEEK: u64 = 32;
const MIN_KEYS: u64 = 4096;

/// Only a writer that adds many documents builds it.
#[derive(Default)]
pub(super) struct KeyFilter {
    /// Empty until it is built.
    words: Vec<u64>,
    /// The keys that have been written since it was built, or since the store was opened.
    written: u64,
    /// After this many it is built again, larger and without the keys that were deleted.
    rebuilt_after: u64,
}

impl KeyFilter {
    /// A word, and four bits in it. `None` if the filter says nothing about this key.
    fn bits(&self, key: &[u8]) -> Option<(usize, u64)> {
        let prefix = key.get(..PREFIX_BYTES).filter(|key| SECTIONS.iter().any(|&section| section as u8 == key[0]))?;
        let hash = xxh3_64(prefix);
        let word = (hash >> 24).checked_rem(self.words.len() as u64)?;
        Some((word as usize, (0..4).fold(0, |bits, index| bits | (1 << ((hash >> (6 * index)) & 63)))))
    }

    pub fn insert(&mut self, key: &[u8]) {
        self.written += 1;
        if let Some((word, bits)) = self.bits(key) {
            self.words[word] |= bits;
        }
    }

    /// False only if no key is in this range.
    pub fn may_hold(&self, keys: &Range<Vec<u8>>) -> bool {
        let has_one_prefix = keys.start.get(..PREFIX_BYTES) == keys.end.get(..PREFIX_BYTES);
        !has_one_prefix || self.bits(&keys.start).is_none_or(|(word, bits)| self.words[word] & bits == bits)
    }
}

impl Db {
    fn build_key_filter(&self, keys: u64, max_bytes: usize) -> Result<KeyFilter> {
        // The old one goes first, so that there are never two in memory.
        *locked(&self.0.counters.key_filter) = KeyFilter::default();
        let words = (2 * keys / KEYS_PER_WORD).min((max_bytes / size_of::<u64>()) as u64);
        let mut filter = KeyFilter { words: vec![0; words as usize], ..KeyFilter::default() };
        for section in SECTIONS {
            self.for_each_record(Family::Documents, section.range(&[]), |key, _| {
                filter.insert(key);
                Ok(())
            })?;
        }
        Ok(KeyFilter { written: 0, rebuilt_after: keys, ..filter })
    }
}

impl Writer {
    /// Builds the filter, in at most `max_bytes`, once enough has been written for that to pay. Call it between changes.
    pub fn speed_up_lookups(&mut self, max_bytes: usize) -> Result<()> {
        let (written, rebuilt_after) = {
            let filter = locked(&self.db.0.counters.key_filter);
            (filter.written, filter.rebuilt_after)
        };
        if written < rebuilt_after.max(MIN_KEYS / KEYS_PER_SEEK) {
            return Ok(());
        }
        // A document has one of these keys, and a feed, which usually has a document, has three.
        let keys = MIN_KEYS.max(4 * self.db.corpus()?.documents);
        if written >= keys / KEYS_PER_SEEK {
            let filter = self.db.build_key_filter(keys, max_bytes)?;
            *locked(&self.db.0.counters.key_filter) = filter;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::{Origin, StoredDocument, keys};
    use crate::support::budget::Budget;

    #[test]
    fn every_stored_name_is_found_and_few_others_need_a_seek() {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = Writer::create(&folder.path().join("store"), Budget::for_queries()).unwrap();
        for number in 0..3000 {
            let mut change = writer.change().unwrap();
            let document = StoredDocument::new(change.new_id(), &number.to_string(), 0, 0, Origin::Whole);
            change.add_document(&document).and_then(|()| change.apply()).unwrap();
            writer.speed_up_lookups(1 << 20).unwrap();
        }
        let db = writer.db();
        assert!((0..3000).all(|number| db.find_document(&number.to_string(), 0).unwrap().is_some()));
        let range = |number: u64| Section::DocumentsByName.range(&keys::name(&number.to_string()));
        assert!((3000..6000).filter(|&number| locked(&db.0.counters.key_filter).may_hold(&range(number))).count() < 30);
    }
}
