//! Turning RocksDB's errors into ours, so that damage names its file.

use std::path::Path;

use rocksdb::ErrorKind;

use super::options::RocksOptions;
use crate::support::error::Error;

/// Whatever fails to open, RocksDB ends its message with "The file MANIFEST-… may be corrupted". This starts that.
const GUESS: &str = " The file ";

pub(super) const TOO_MANY_FILES: &str = "Too many open files";

#[doc(hidden)]
impl From<rocksdb::Error> for Error {
    fn from(error: rocksdb::Error) -> Self {
        let kind = error.kind();
        let mut message = error.into_string();
        let names_table = message.contains(".sst");
        if let Some(guess) = message.find(GUESS).filter(|_| names_table) {
            message.truncate(guess);
        }
        let is_lost_file = message.contains("No such file")
            && [".sst", "/CURRENT", "/MANIFEST-"].iter().any(|file| message.contains(file));
        // The crate reports a full disk as any other I/O error.
        if ["No space left", "File too large", "quota exceeded"].iter().any(|cause| message.contains(cause)) {
            Self::DiskFull(message)
        } else if kind == ErrorKind::Corruption || is_lost_file {
            Self::Damaged(message.trim_start_matches("Corruption: ").trim_end().trim_end_matches('.').into())
        } else if message.contains(TOO_MANY_FILES) {
            Self::Storage(format!("{message}; raise the limit with `ulimit -n`, or hold fewer models open"))
        } else {
            Self::Storage(message)
        }
    }
}

/// An error from opening the store at `path`, with the name of the damaged table if RocksDB left that out. It does
/// when a table's properties are damaged, since it parses them before it checks their checksum.
pub(super) fn naming_table(path: &Path, error: Error) -> Error {
    let Error::Damaged(message) = &error else { return error };
    let Some((cause, _)) = message.split_once(GUESS) else { return error };
    match unreadable_table(path) {
        Some(table) => Error::Damaged(format!("{} in {}{table}", cause.trim_end(), path.display())),
        None => error,
    }
}

/// The name, with a leading slash, of a table that does not open.
fn unreadable_table(path: &Path) -> Option<String> {
    let rocks = RocksOptions::new(0, 0).open_despite_damage(path).ok()?;
    let tables = rocks.live_files().ok()?;
    // No table is empty, so one that seems so has properties that cannot be read.
    let unparsed = tables.iter().find(|table| table.num_entries == 0);
    // The checksum of a run's properties leaves out one number. Runs do not overlap, so a look-up reads one table.
    let unopened = || {
        tables.iter().find(|table| {
            let place = rocks.cf_handle(&table.column_family_name).zip(table.start_key.as_ref());
            place.is_some_and(|(family, key)| rocks.get_pinned_cf(family, key).is_err())
        })
    };
    unparsed.or_else(unopened).map(|table| table.name.clone())
}
