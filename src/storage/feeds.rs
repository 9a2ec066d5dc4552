//! Feeds: how much of each file of lines has been taken, so that a file that grows or is renamed adds only what is new.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::added_fields::{or_default, or_max};
use super::db::Db;
use super::documents::Date;
#[cfg(store)]
use super::journal::Change;
use super::keys::{Family, Section};
use super::record::encode;
use crate::support::error::Result;
use crate::support::unit::View;

/// A look-up gives only this many feeds, the newest, so that many files with one name or first line stay cheap.
const MAX_FOUND: usize = 64;

/// A point between two lines of a feed. Two files have the same mark if they have the same lines up to there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// How many lines come before it, blank ones aside.
    pub lines: u64,
    /// Each line's hash seeds the next one's.
    pub hash: u64,
}

impl Mark {
    pub fn after(self, line: &[u8]) -> Self {
        Self { lines: self.lines + 1, hash: xxh3_64_with_seed(line, self.hash) }
    }
}

/// A file of `sequences` or JSONL, as far as it has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Feed {
    pub id: u64,
    /// What the file was last called.
    pub name: String,
    /// What it was called at first, which names its JSONL records that have no id.
    pub first_name: String,
    /// The view of its sequences, or `None` for JSONL.
    pub view: Option<View>,
    /// The hash in the mark after its first line.
    pub first_line: u64,
    /// After the last line that has been read.
    pub taken: Mark,
    /// The last line taken, if it had no line end. It is in a block of its own.
    pub open_line: Option<OpenLine>,
    /// How many of its first lines have fallen out of a rolling window.
    pub expired: u64,
    /// False while all of it has been skipped for its age.
    pub was_stored: bool,
    /// The file that it was last read from.
    pub file: Option<FileIdentity>,
    /// When that file had last been modified.
    #[serde(deserialize_with = "or_default")]
    pub modified: Option<Date>,
    /// How many earlier logs of this name opened with the same line. It is mixed into the fingerprints of the feed's
    /// documents, which would otherwise pass for theirs.
    #[serde(deserialize_with = "or_default")]
    pub salt: u64,
    /// How many of its first lines were taken in format 1, which read a few bytes and numbers otherwise.
    #[serde(deserialize_with = "or_max")]
    pub format1_lines: u64,
    #[serde(deserialize_with = "or_default")]
    pub checked: Option<Checked>,
}

/// A note that every record of a JSONL feed up to a mark is stored, which spares looking them up again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checked {
    pub mark: Mark,
    /// A hash of the options that they were read with.
    pub options: u64,
    /// The corpus's count of edits then. Any later edit voids the note.
    pub edits: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenLine {
    pub before: Mark,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileIdentity {
    /// The bytes of its absolute path.
    pub path: Vec<u8>,
    /// A hash of its device, inode number and time of birth.
    pub inode: u64,
}

impl FileIdentity {
    pub fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.path))
    }
}

impl Feed {
    /// A feed that has taken nothing, and has no id yet.
    pub fn new(name: &str, view: Option<View>, first_line: u64) -> Self {
        Self { name: name.into(), first_name: name.into(), view, first_line, ..Self::default() }
    }

    /// Whether a file whose first line has this hash can be this feed.
    pub fn may_start_with(&self, first_line: u64) -> bool {
        self.first_line == first_line || (self.open_line.is_some() && self.taken.lines == 1)
    }

    /// Whether `line`, which comes after `mark`, is the open line with more written to it.
    pub fn is_completed_by(&self, mark: Mark, line: &[u8]) -> bool {
        self.open_line.is_some_and(|OpenLine { before, bytes }| {
            before == mark && line.len() as u64 > bytes && mark.after(&line[..bytes as usize]) == self.taken
        })
    }

    pub(super) fn index_keys(&self) -> impl Iterator<Item = Vec<u8>> {
        let key = |section: Section, value: u64| section.key(&value.to_be_bytes(), !self.id);
        let by_inode = self.file.as_ref().map(|file| key(Section::FeedsByInode, file.inode));
        let by_name = key(Section::FeedsByName, xxh3_64(self.name.as_bytes()));
        [by_name, key(Section::FeedsByFirstLine, self.first_line)].into_iter().chain(by_inode)
    }
}

impl Db {
    pub fn feed(&self, id: u64) -> Result<Option<Feed>> {
        let feed: Option<Feed> = self.record(Family::Documents, &Section::Feeds.key(&[], id))?;
        Ok(feed.map(|feed| Feed { format1_lines: feed.format1_lines.min(feed.taken.lines), ..feed }))
    }

    pub fn feeds(&self) -> Result<impl Iterator<Item = Result<Feed>> + use<'_>> {
        self.records(Section::Feeds)
    }

    /// The feeds of this view that have this name, this first line or this inode.
    pub fn feeds_like(&self, view: Option<View>, name: &str, first_line: u64, inode: Option<u64>) -> Result<Vec<Feed>> {
        let wanted = [(Section::FeedsByName, xxh3_64(name.as_bytes())), (Section::FeedsByFirstLine, first_line)];
        self.feeds_under(view, wanted.into_iter().chain(inode.map(|inode| (Section::FeedsByInode, inode))))
    }

    /// The feeds of this view that have this first line.
    pub fn feeds_opening_with(&self, view: Option<View>, first_line: u64) -> Result<Vec<Feed>> {
        self.feeds_under(view, [(Section::FeedsByFirstLine, first_line)].into_iter())
    }

    fn feeds_under(&self, view: Option<View>, wanted: impl Iterator<Item = (Section, u64)>) -> Result<Vec<Feed>> {
        let mut ids = std::collections::BTreeSet::new();
        for (section, value) in wanted {
            for id in self.ids(section.range(&value.to_be_bytes()))?.take(MAX_FOUND) {
                ids.insert(!id?);
            }
        }
        let mut feeds = Vec::new();
        for id in ids {
            feeds.extend(self.feed(id)?.filter(|feed| feed.view == view));
        }
        Ok(feeds)
    }
}

#[cfg(store)]
impl Change<'_> {
    /// Adds or rewrites a feed, once in a change.
    pub fn put_feed(&mut self, feed: &Feed) -> Result<()> {
        let indexed: Vec<_> = self.db().feed(feed.id)?.iter().flat_map(Feed::index_keys).collect();
        let wanted: Vec<_> = feed.index_keys().collect();
        self.delete_keys(indexed.iter().filter(|key| !wanted.contains(key)).cloned())?;
        let new_keys = wanted.into_iter().filter(|key| !indexed.contains(key));
        self.put_record(Section::Feeds.key(&[], feed.id), &encode(feed)?, new_keys)
    }

    pub fn forget_feed(&mut self, feed: &Feed) -> Result<()> {
        self.delete_keys(feed.index_keys().chain([Section::Feeds.key(&[], feed.id)]))
    }
}
