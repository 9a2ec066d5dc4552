//! Finding the files that log rotation has made of a file.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::line_file::{inode, modified};
use crate::corpus::Compression;
use crate::storage::Date;
use crate::support::stamp::stamp;

/// Enough for a folder and those above it.
const MAX_LISTINGS: usize = 16;
const SEPARATORS: [char; 3] = ['.', '-', '_'];

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The file's name without the extension of its compression.
fn unpacked_name(path: &Path) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').filter(|_| Compression::of(path) != Compression::Plain).map_or(name, |(stem, _)| stem)
}

/// Whether this is a number or a date after a separator, such as `.1` or `-2025-03-01`.
fn is_counter(text: &str) -> bool {
    text.starts_with(SEPARATORS)
        && text.ends_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || SEPARATORS.contains(&c))
}

/// Whether `other` is named as logrotate names the old logs of `log`: `app.seq.1`, `app.seq-20250301.gz`, `app.seq.gz`.
pub(super) fn has_rotated_suffix(log: &Path, other: &Path) -> bool {
    let suffix = unpacked_name(other).strip_prefix(file_name(log));
    log.file_name() != other.file_name() && suffix.is_some_and(|suffix| suffix.is_empty() || is_counter(suffix))
}

/// As [`has_rotated_suffix`], or with the number before the extension: `app.1.seq`, `app-2025-03-01.seq.gz`.
pub(super) fn is_rotated_form(log: &Path, other: &Path) -> bool {
    let counter = || {
        let (stem, extension) = file_name(log).rsplit_once('.')?;
        unpacked_name(other).strip_prefix(stem)?.strip_suffix(extension)?.strip_suffix('.')
    };
    has_rotated_suffix(log, other) || counter().is_some_and(is_counter)
}

/// Whether a file is named like an old log. Each rotation may put another file under such a name.
pub(super) fn is_named_like_old_log(path: &Path) -> bool {
    let name = file_name(path);
    Compression::of(path) != Compression::Plain || name.rfind(SEPARATORS).is_some_and(|at| is_counter(&name[at..]))
}

/// A file whose name is a rotated form of a log's.
pub(super) struct Rotated {
    pub path: PathBuf,
    pub inode: u64,
    pub modified: Date,
}

impl Rotated {
    pub fn was_written_since(&self, date: Date) -> bool {
        // bzip2 keeps a file's time only to the second.
        self.modified + if self.modified % 1000 == 0 { 999 } else { 0 } >= date
    }
}

/// The listings of the folders that were last asked about. Without them, each file of a large folder would cost a
/// listing of it all.
#[derive(Default)]
pub(super) struct Folders(VecDeque<Listing>);

struct Listing {
    folder: PathBuf,
    stamp: Option<u64>,
    /// Sorted.
    names: Vec<String>,
    /// Made when it is first needed, since it takes the metadata of every file.
    by_inode: Option<HashMap<u64, OsString>>,
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

impl Folders {
    fn listing(&mut self, folder: &Path) -> &mut Listing {
        let stamp = folder.metadata().ok().as_ref().map(stamp);
        let known = self.0.iter().position(|listing| listing.folder == folder).and_then(|index| self.0.remove(index));
        let listing = known.filter(|listing| listing.stamp == stamp).unwrap_or_else(|| {
            let mut names = Vec::from_iter(entries(folder).filter_map(|entry| entry.file_name().into_string().ok()));
            names.sort_unstable();
            Listing { folder: folder.into(), stamp, names, by_inode: None }
        });
        self.0.truncate(MAX_LISTINGS - 1);
        self.0.push_front(listing);
        &mut self.0[0]
    }

    /// The rotated forms of the log at this absolute path, oldest first. A compressed file is left out while its
    /// original is still there, since it may be half written.
    pub fn rotated_from(&mut self, log: &Path) -> Vec<Rotated> {
        let Some(folder) = log.parent() else { return Vec::new() };
        let names = &self.listing(folder).names;
        let stem = file_name(log).rsplit_once('.').map_or(file_name(log), |(stem, _)| stem);
        let alike = names[names.partition_point(|name| name.as_str() < stem)..].iter();
        let alike = alike.take_while(|name| name.starts_with(stem)).map(Path::new);
        let has_original = |name: &Path| {
            let original = unpacked_name(name);
            ![file_name(name), file_name(log)].contains(&original)
                && names.binary_search_by(|name| name.as_str().cmp(original)).is_ok()
        };
        let describe = |name: &Path| {
            let path = folder.join(name);
            let metadata = path.metadata().ok()?;
            Some(Rotated { inode: inode(&metadata), modified: modified(&metadata)?, path })
        };
        let mut rotated =
            Vec::from_iter(alike.filter(|name| is_rotated_form(log, name) && !has_original(name)).filter_map(describe));
        // Of two with one time, `app.seq.2` is older than `app.seq.1`.
        rotated.sort_by(|a, b| a.modified.cmp(&b.modified).then_with(|| b.path.cmp(&a.path)));
        rotated
    }

    /// The file beside `log` that has this inode, whatever it is called.
    pub fn renamed(&mut self, log: &Path, wanted: u64) -> Option<PathBuf> {
        let folder = log.parent()?;
        let by_inode = self.listing(folder).by_inode.get_or_insert_with(|| {
            entries(folder).filter_map(|entry| Some((inode(&entry.metadata().ok()?), entry.file_name()))).collect()
        });
        by_inode.get(&wanted).map(|name| folder.join(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotated_names_are_told_from_other_files() {
        let is_rotated = |name: &str| is_rotated_form(Path::new("logs/app.seq"), Path::new(name));
        for name in
            ["app.seq.1", "app.seq.12.gz", "app.seq-20250301.zst", "app.seq.gz", "app.1.seq", "app-2025-03.seq.gz"]
        {
            assert!(is_rotated(name), "{name}");
        }
        for name in
            ["app.seq", "app.seq~", "app.seq.bak", "app.seq1", "app2.seq", "app-copy.seq", "app.1.jsonl", "app.seq."]
        {
            assert!(!is_rotated(name), "{name}");
        }
    }
}
