//! Which documents a file held when it was last read under a rolling window. A file that grows gets a new date, which
//! would otherwise bring back those that have expired.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::db::Db;
use super::documents::Date;
use super::feeds::{FileIdentity, Mark};
use super::keys::{Family, Section};
use super::record::{decode, encode};
use super::writer::Writer;
use crate::support::error::Result;

/// The marks count and hash the file's documents, by their fingerprints, as a feed's marks do its lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SeenFile {
    pub file: FileIdentity,
    /// The earliest date under which any of these documents was read.
    pub since: Date,
    /// Before the last document, which may have been half written.
    pub before_last: Mark,
    pub end: Mark,
}

/// The record is stored under the file's inode and under its path, so that it is found after the file is renamed or
/// saved anew.
fn keys(file: &FileIdentity) -> [Vec<u8>; 2] {
    [file.inode, xxh3_64(&file.path)].map(|hash| Section::SeenFiles.key(&[], hash))
}

impl Db {
    pub fn seen_file(&self, file: &FileIdentity) -> Result<Option<SeenFile>> {
        keys(file).iter().find_map(|key| self.record(Family::Documents, key).transpose()).transpose()
    }
}

impl Writer {
    pub fn put_seen_file(&mut self, seen: &SeenFile) -> Result<()> {
        if self.db.seen_file(&seen.file)?.as_ref() == Some(seen) {
            return Ok(());
        }
        let (mut change, record) = (self.change()?, encode(seen)?);
        for key in keys(&seen.file) {
            change.put_record(key, &record, std::iter::empty())?;
        }
        change.apply()
    }

    /// Deletes the records of files that are gone. `successor` gives the file that is now at a file's path.
    pub fn forget_lost_seen_files(&mut self, successor: impl Fn(&FileIdentity) -> Option<FileIdentity>) -> Result<()> {
        self.db.clone().for_each_record(Family::Documents, Section::SeenFiles.range(&[]), |key, record| {
            let SeenFile { file, .. } = decode(record)?;
            if successor(&file).is_some_and(|file| keys(&file).iter().any(|wanted| wanted == key)) {
                return Ok(());
            }
            let mut change = self.change()?;
            change.delete_keys(std::iter::once(key.to_vec()))?;
            change.apply()
        })
    }
}
