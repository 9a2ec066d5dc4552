//! Disk space that a store holds back, so that it can still be made smaller when the disk is full.
//!
//! Deleting takes room before it gives any: opening writes a new MANIFEST, a deletion is a new table, and compaction
//! writes what remains before it deletes the old tables. So a store keeps the file `RESERVE`, and the commands that
//! free space delete it while they run. The file has blocks allocated but a length of 0, so copying it costs nothing.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::fs::statvfs;

use crate::support::error::{AtPath, Result};
use crate::support::partial;

const RESERVE: &str = "RESERVE";

/// Enough to open a store and commit a deletion. The reserve grows and shrinks in steps of this size.
pub(super) const STEP_BYTES: u64 = 1 << 20;
pub(super) const MAX_BYTES: u64 = 64 << 20;
/// A small file system must keep most of its room for data.
const DISK_BYTES_PER_RESERVED_BYTE: u64 = 4;

/// The free space on the file system of `path`.
pub(super) fn free_bytes(path: &Path) -> Result<u64> {
    statvfs(path).map(|disk| disk.f_bavail * disk.f_frsize).map_err(io::Error::from).at(path)
}

/// A writer's hold on the reserve. If it was released, it is taken back when this is dropped.
pub(super) struct Reserve {
    store: PathBuf,
    wanted_bytes: AtomicU64,
    is_released: bool,
}

impl Reserve {
    pub fn held(store: &Path) -> Self {
        Self { store: store.to_owned(), wanted_bytes: held_bytes(store).into(), is_released: false }
    }

    pub fn released(store: &Path) -> Result<Self> {
        let mut reserve = Self::held(store);
        reserve.is_released = true;
        partial::remove(&store.join(RESERVE)).at(store)?;
        Ok(reserve)
    }

    /// Makes it large enough to compact record tables of this size, up to its limit.
    pub fn cover(&self, record_bytes: u64) {
        let wanted = (record_bytes + STEP_BYTES).next_multiple_of(STEP_BYTES).min(MAX_BYTES);
        self.wanted_bytes.store(wanted, Ordering::Relaxed);
        if !self.is_released {
            // A store works without its reserve, and some file systems cannot allocate ahead.
            let _ = self.fill();
        }
    }

    /// Allocates as much of what is wanted as the disk has.
    fn fill(&self) -> io::Result<()> {
        let (path, disk) = (self.store.join(RESERVE), statvfs(&self.store)?);
        let share = disk.f_blocks * disk.f_frsize / DISK_BYTES_PER_RESERVED_BYTE;
        let (wanted, held) = (self.wanted_bytes.load(Ordering::Relaxed).min(share), held_bytes(&self.store));
        if held >= wanted + STEP_BYTES {
            fs::remove_file(&path)?;
        } else if held >= wanted {
            return Ok(());
        }
        let file = File::options().append(true).create(true).open(&path)?;
        allocate(&file, wanted.min(held + disk.f_bavail * disk.f_frsize))
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        if self.is_released {
            // The next commit tries again.
            let _ = self.fill();
        }
    }
}

fn held_bytes(store: &Path) -> u64 {
    store.join(RESERVE).metadata().map_or(0, |file| file.blocks() * 512)
}

#[cfg(target_os = "linux")]
fn allocate(file: &File, bytes: u64) -> io::Result<()> {
    Ok(rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, bytes)?)
}

#[cfg(not(target_os = "linux"))]
fn allocate(_: &File, _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
