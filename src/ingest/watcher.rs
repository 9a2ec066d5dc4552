//! Noticing which of the followed files have changed.
//!
//! It polls, which also works on network file systems. To stay cheap with many files, each look checks the folders and
//! the files that changed lately, and only a share of the quiet files, in turn.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use foldhash::{HashMap, HashSet};

use super::line_file::inode;
use super::rotation::Folders;
use crate::corpus::{self, Found, InputFormat, Source};
use crate::storage::{Date, date_of};
use crate::support::stamp::stamp;

/// A file that is not read line by line must have been left alone for this long.
const SETTLING: Duration = Duration::from_secs(2);
/// How many quiet files are checked a second. A check takes a few microseconds.
const CHECKS_PER_SECOND: f64 = 2000.0;
/// Up to this many files are all checked at every look, however short the interval.
const MIN_CHECKS_PER_LOOK: usize = 256;
/// For this long after a change, a file is checked at every look.
const BUSY_TIME: Duration = Duration::from_secs(60);
/// The stamp of a path where there is nothing.
const MISSING: u64 = 0;

/// A file to read.
pub(super) struct Changed {
    pub source: Source,
    /// It was not asked for, but lies beside a followed log and may have been rotated from it.
    pub is_beside_log: bool,
}

pub(super) struct Watcher {
    roots: Vec<Root>,
    format: Option<InputFormat>,
    started: Date,
    checks_per_look: usize,
    looks: usize,
}

/// A path that was given.
struct Root {
    path: PathBuf,
    /// `None` for a folder.
    file: Option<NamedFile>,
    /// A change to one of these means that files have come or gone.
    folders: Vec<Entry>,
    files: Vec<Entry>,
}

struct NamedFile {
    format: InputFormat,
    inode: Option<u64>,
    /// The inode that the path had before it was rotated. That file may still be written to.
    former_inode: Option<u64>,
}

struct Entry {
    path: Box<Path>,
    /// Its state when it was last read or listed. `None` if it is waiting to be read.
    stamp: Option<u64>,
    busy_until: Option<Instant>,
}

/// Spreads the checks of many entries evenly over several looks.
struct Turns {
    looks_per_round: usize,
    next: usize,
}

impl Turns {
    fn is_due(&mut self) -> bool {
        self.next += 1;
        self.next.is_multiple_of(self.looks_per_round)
    }
}

impl Watcher {
    pub fn new(format: Option<InputFormat>, interval: Duration) -> Self {
        let checks_per_look = MIN_CHECKS_PER_LOOK.max((interval.as_secs_f64() * CHECKS_PER_SECOND) as usize);
        Self { roots: Vec::new(), format, started: date_of(SystemTime::now()), checks_per_look, looks: 0 }
    }

    /// Watches a folder, or a file of this format.
    pub fn add(&mut self, path: &Path, file_format: Option<InputFormat>) {
        let file = file_format.map(|format| NamedFile { format, inode: None, former_inode: None });
        self.roots.push(Root { path: path.into(), file, folders: Vec::new(), files: Vec::new() });
    }

    pub fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    /// Offers these files again at the next look, even if they do not change.
    pub fn retry(&mut self, paths: &HashSet<PathBuf>) {
        let files = self.roots.iter_mut().filter(|_| !paths.is_empty()).flat_map(|root| &mut root.files);
        files.filter(|file| paths.contains(&*file.path)).for_each(|file| file.stamp = None);
    }

    /// The files that have changed since they were last offered.
    pub fn look(&mut self, listings: &mut Folders) -> Vec<Changed> {
        let turns = |count: fn(&Root) -> usize| Turns {
            looks_per_round: self.roots.iter().map(count).sum::<usize>().div_ceil(self.checks_per_look).max(1),
            next: self.looks,
        };
        let (mut folder_turns, mut file_turns) = (turns(|root| root.folders.len()), turns(|root| root.files.len()));
        let (now, mut changed) = (Instant::now(), Vec::new());
        for root in &mut self.roots {
            let stale = root
                .folders
                .iter()
                .filter(|folder| folder_turns.is_due() && folder.stamp != folder_stamp(&folder.path));
            let is_listed_anew = stale.count() > 0 || self.looks == 0;
            if is_listed_anew {
                root.list(self.format, self.started, listings);
            }
            for file in &mut root.files {
                let is_busy = file.busy_until.is_some_and(|end| now < end);
                if !(file_turns.is_due() || is_listed_anew || is_busy || file.stamp.is_none()) {
                    continue;
                }
                let Ok(metadata) = file.path.metadata() else {
                    file.stamp = Some(MISSING);
                    continue;
                };
                if file.stamp == Some(stamp(&metadata)) {
                    continue;
                }
                let source = match &root.file {
                    Some(named) => Source::file_below(file.path.parent(), &file.path, Some(named.format), &metadata),
                    None => Source::file_below(Some(&root.path), &file.path, self.format, &metadata),
                };
                let Some(source) = source else { continue };
                let is_read_by_line = source.format.has_record_per_line() && !source.is_packed();
                file.stamp = (is_read_by_line || has_settled(&metadata)).then(|| stamp(&metadata));
                if file.stamp.is_some() {
                    // A flood of new files is no sign that each of them will go on changing.
                    file.busy_until = (changed.len() < MIN_CHECKS_PER_LOOK).then(|| now + BUSY_TIME);
                    changed.push(Changed { source, is_beside_log: root.file.is_some() && *file.path != *root.path });
                }
            }
        }
        self.looks += 1;
        changed
    }
}

impl Root {
    /// Finds its files and folders anew, keeping what is known of those that are still there.
    fn list(&mut self, format: Option<InputFormat>, started: Date, listings: &mut Folders) {
        let mut known = HashMap::from_iter(self.files.drain(..).map(|file| (file.path, (file.stamp, file.busy_until))));
        let mut add_file = |path: PathBuf| {
            let (stamp, busy_until) = known.remove(&*path).unwrap_or_default();
            self.files.push(Entry { path: path.into(), stamp, busy_until });
        };
        let folder = |path: &Path| Entry { path: path.into(), stamp: folder_stamp(path), busy_until: None };
        let Some(named) = &mut self.file else {
            // The root is watched even while it is missing.
            self.folders = vec![folder(&self.path)];
            for found in corpus::walk(&self.path, format).flatten() {
                match found {
                    Found::Folder(path) => self.folders.push(folder(&path)),
                    Found::File(source) => source.path.into_iter().for_each(&mut add_file),
                }
            }
            return;
        };
        add_file(self.path.clone());
        let log = self.path.canonicalize().or_else(|_| std::path::absolute(&self.path));
        let Some(log) = log.ok().filter(|_| named.format.has_record_per_line()) else { return };
        self.folders = log.parent().map(folder).into_iter().collect();
        let present = log.metadata().ok().map(|metadata| inode(&metadata));
        if present != named.inode {
            (named.inode, named.former_inode) = (present, named.inode.or(named.former_inode));
        }
        let former = named.former_inode.filter(|&former| Some(former) != present);
        let renamed = former.and_then(|former| listings.renamed(&log, former));
        let rotated = listings.rotated_from(&log).into_iter();
        let recent = rotated.filter(|file| file.was_written_since(started) && Some(file.inode) != former);
        renamed.into_iter().chain(recent.map(|file| file.path)).for_each(add_file);
    }
}

fn has_settled(metadata: &Metadata) -> bool {
    // Unlike the modification time, the time of the last change cannot be set back.
    let changed = UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    !changed.elapsed().is_ok_and(|age| age < SETTLING)
}

/// Two changes within one tick of the file system's clock leave the same stamp. This one therefore changes once more
/// when the folder has settled, which has it listed again.
fn folder_stamp(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| stamp(&metadata) ^ u64::from(has_settled(&metadata)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quiet_files_are_checked_in_turn_and_busy_ones_at_every_look() {
        let (folder, files) = (tempfile::tempdir().unwrap(), 4 * MIN_CHECKS_PER_LOOK);
        let write =
            |number: usize, text: &str| std::fs::write(folder.path().join(format!("{number:04}.seq")), text).unwrap();
        (0..files).for_each(|number| write(number, "a\n"));
        while !has_settled(&folder.path().metadata().unwrap()) {
            std::thread::sleep(SETTLING / 10);
        }
        let mut watcher = Watcher::new(None, Duration::ZERO);
        watcher.add(folder.path(), None);
        let mut look = || watcher.look(&mut Folders::default()).len();
        assert_eq!([look(), look()], [files, 0]);

        // The first of the files count as busy.
        (0..files).for_each(|number| write(number, "a\nb\n"));
        let share = (files - MIN_CHECKS_PER_LOOK) / 4;
        assert_eq!([(); 5].map(|()| look()), [MIN_CHECKS_PER_LOOK + share, share, share, share, 0]);
        write(files, "new\n");
        assert_eq!(look(), 1);
    }
}
