//! Turning RocksDB's errors into ours, so that damage names its file.

use std::path::Path;

use rocksdb::{DB, ErrorKind};

use super::keys::Family;
use super::options::Settings;
use crate::support::error::Error;

/// What RocksDB puts before the MANIFEST's name, which it blames for whatever fails to open.
const GUESS: &str = " The file ";

#[doc(hidden)]
impl From<rocksdb::Error> for Error {
    fn from(error: rocksdb::Error) -> Self {
        let kind = error.kind();
        let mut message = error.into_string();
        let names_table = message.contains(".sst");
        if let Some(guess) = message.find(GUESS).filter(|_| names_table) {
            message.truncate(guess);
        }
        // The crate reports a full disk as any other I/O error.
        if ["No space left", "File too large", "quota exceeded"].iter().any(|cause| message.contains(cause)) {
            Self::DiskFull(message)
        } else if kind == ErrorKind::Corruption || (names_table && message.contains("No such file")) {
            Self::Damaged(message.trim_start_matches("Corruption: ").trim_end().trim_end_matches('.').into())
        } else if message.contains("Too many open files") {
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

/// Opens the store without insisting that its tables open, and asks after each. The name starts with a slash.
fn unreadable_table(path: &Path) -> Option<String> {
    let settings = Settings::new(0, 0);
    let mut options = settings.database();
    options.set_paranoid_checks(false);
    options.set_skip_stats_update_on_db_open(false);
    let rocks = DB::open_cf_descriptors_read_only(&options, path, settings.descriptors(Family::all()), false).ok()?;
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
