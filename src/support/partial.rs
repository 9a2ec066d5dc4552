//! Files and folders that are written under another name, and appear under their own only when whole.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::support::error::{AtPath, Error, Result};

/// A file or folder that is being written as `.NAME.partial`, beside its target `NAME`. If it is dropped unfinished, it
/// is deleted.
///
/// The name is fixed, so the next attempt clears away what a killed one left. A lock makes attempts take turns.
pub(crate) struct Partial {
    target: PathBuf,
    path: PathBuf,
    handle: File,
    is_moved: bool,
}

impl Partial {
    /// An empty file, to be written through [`handle`](Self::handle).
    pub fn file(target: &Path) -> Result<Self> {
        let partial = Self::claim(target, |path| no_links().write(true).create(true).open(path))?;
        partial.handle.set_len(0).at(target)?;
        Ok(partial)
    }

    /// As [`file`](Self::file), but fails if the target exists. With `force`, a target that is a file is allowed.
    pub fn new_file(target: &Path, force: bool) -> Result<Self> {
        if target == "-" {
            return Err(Error::Usage("this cannot go to standard output; name a file in place of -".into()));
        }
        let partial = Self::file(target)?;
        if target.exists() && !(force && target.is_file()) {
            let way_out = if target.is_file() { "add --force to replace it" } else { "name a file" };
            return Err(Error::Exists(format!("{} exists; {way_out}", target.display())));
        }
        Ok(partial)
    }

    /// An empty folder.
    pub fn folder(target: &Path) -> Result<Self> {
        let partial = Self::claim(target, |path| create_folder(path).and_then(|()| no_links().read(true).open(path)))?;
        empty_folder(&partial.path, &[]).at(&partial.path)?;
        Ok(partial)
    }

    fn claim(target: &Path, open: impl Fn(&Path) -> io::Result<File>) -> Result<Self> {
        let name = target.file_name().ok_or_else(|| Error::Usage(format!("{} names no file", target.display())))?;
        let path = target.with_file_name(format!(".{}.partial", name.display()));
        loop {
            let handle = open(&path).at(target)?;
            handle.lock().at(target)?;
            // Whoever held the lock may have moved or deleted it.
            if is_at(&handle, &path) {
                return Ok(Self { target: target.into(), path, handle, is_moved: false });
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn handle(&self) -> &File {
        &self.handle
    }

    /// Gives it the target's name, durably, in place of any file or empty folder.
    pub fn finish(mut self) -> Result<()> {
        self.handle.sync_all().and_then(|()| fs::rename(&self.path, &self.target)).at(&self.target)?;
        self.is_moved = true;
        self.sync_parent()
    }

    /// Swaps it with the target in one atomic step, and then deletes the old target.
    pub fn exchange(self) -> Result<()> {
        self.handle.sync_all().at(&self.target)?;
        let exchanged = renameat_with(CWD, &self.path, CWD, &self.target, RenameFlags::EXCHANGE);
        exchanged.map_err(io::Error::from).at(&self.target)?;
        self.sync_parent()
    }

    fn sync_parent(&self) -> Result<()> {
        File::open(self.path.with_file_name(".")).and_then(|parent| parent.sync_all()).at(&self.target)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if !self.is_moved {
            // What cannot be removed now goes at the next attempt.
            let _ = remove(&self.path);
        }
    }
}

/// Creates a folder and its missing parents, so that they survive a power loss.
pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    sync_ancestors(folder)
}

/// Syncs a folder and each one above it on its file system. A name is durable only once its parent is synced.
pub(crate) fn sync_ancestors(folder: &Path) -> io::Result<()> {
    let folder = folder.canonicalize()?;
    let device = folder.metadata()?.dev();
    for ancestor in folder.ancestors() {
        match File::open(ancestor) {
            Ok(handle) if handle.metadata()?.dev() == device => handle.sync_all()?,
            // Nothing from a mount point or an unreadable folder upwards can be ours.
            Ok(_) => break,
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => break,
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}

fn no_links() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(libc::O_NOFOLLOW);
    options
}

/// Whether `path` still leads to this open file.
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    let identity = |metadata: io::Result<fs::Metadata>| metadata.ok().map(|found| (found.dev(), found.ino()));
    identity(file.metadata()) == identity(path.metadata())
}

/// Deletes a file or a folder, if it is there.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Deletes everything in a folder except the entries named in `kept`.
pub(crate) fn empty_folder(folder: &Path, kept: &[&str]) -> io::Result<()> {
    folder.read_dir()?.try_for_each(|entry| {
        let entry = entry?;
        if kept.iter().any(|&kept| entry.file_name() == kept) { Ok(()) } else { remove(&entry.path()) }
    })
}
