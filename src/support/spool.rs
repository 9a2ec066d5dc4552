//! Bytes that are written once and read back later: in memory while they are few, in a scratch file beyond that.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytemuck::Pod;

use crate::support::error::{AtPath, Result};

const BUFFER_BYTES: usize = 256 << 10;

pub(crate) struct Spool {
    folder: PathBuf,
    /// The scratch file. It has no name, so it disappears when the process ends.
    file: Option<File>,
    file_bytes: u64,
    /// The bytes that were written after those in the file.
    buffer: Vec<u8>,
}

impl Spool {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), file: None, file_bytes: 0, buffer: Vec::new() }
    }

    /// The number of bytes written.
    pub fn end(&self) -> u64 {
        self.file_bytes + self.buffer.len() as u64
    }

    pub fn write<T: Pod>(&mut self, items: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        if self.buffer.len() + bytes.len() <= BUFFER_BYTES {
            self.buffer.extend_from_slice(bytes);
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder).at(&self.folder)?),
        };
        file.write_all(&self.buffer).and_then(|()| file.write_all(bytes)).at(&self.folder)?;
        self.file_bytes += (self.buffer.len() + bytes.len()) as u64;
        self.buffer.clear();
        Ok(())
    }

    /// Fills `items` from what was written at byte `*at`, and moves `at` past them.
    pub fn read<T: Pod>(&self, at: &mut u64, items: &mut [T]) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(items);
        let (start, length) = (*at, bytes.len());
        let (filed, buffered) = bytes.split_at_mut(self.file_bytes.saturating_sub(start).min(length as u64) as usize);
        if let Some(file) = &self.file {
            file.read_exact_at(filed, start).at(&self.folder)?;
        }
        let offset = start.saturating_sub(self.file_bytes) as usize;
        buffered.copy_from_slice(&self.buffer[offset..][..buffered.len()]);
        *at += length as u64;
        Ok(())
    }

    /// Writes how many `items` there are and then the items, for [`read_frame`](Self::read_frame) to read back.
    pub fn write_frame<T: Pod>(&mut self, items: &[T]) -> Result<()> {
        self.write(&[items.len()])?;
        self.write(items)
    }

    pub fn read_frame<T: Pod>(&self, at: &mut u64, items: &mut Vec<T>) -> Result<()> {
        let mut length = [0usize];
        self.read(at, &mut length)?;
        items.resize(length[0], T::zeroed());
        self.read(at, items)
    }
}
