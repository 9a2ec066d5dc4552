//! A followed pipe: standard input or a FIFO, read without ever blocking, so that a stop finds nothing in transit.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use crate::corpus::{LineLimit, Lines, Source};
use crate::support::budget::MIB;
use crate::support::error::{AtPath, Error, Result};

const CHUNK_BYTES: usize = 64 << 10;
/// Once this much is waiting, the batch starts early.
const BATCH_BYTES: usize = 2 * MIB;
/// The most that Linux lets an ordinary process put in a pipe. Reading this much more takes all that was written
/// before a stop, and still ends if the writer never pauses.
const MAX_PIPE_BYTES: usize = MIB;

pub(super) struct Pipe {
    pub source: Source,
    /// The lines that have arrived. An unfinished last line is held back until the pipe ends.
    pub lines: Lines<VecDeque<u8>>,
    /// `None` once it has ended or failed.
    file: Option<File>,
    chunk: Vec<u8>,
    /// Why it could not be read further. The lines before are still to be stored.
    pub failure: Option<Error>,
}

impl Pipe {
    pub fn open(source: Source, limit: LineLimit) -> Result<Self> {
        let label = source.label();
        if !source.format.has_record_per_line() {
            return Err(Error::Usage(
                "a followed pipe must hold sequences or jsonl, which have a record a line".into(),
            ));
        } else if source.is_packed() {
            let cause = "its checksum comes only at its end; decompress it into the pipe";
            return Err(Error::Usage(format!("{label} is a compressed pipe, which cannot be followed: {cause}")));
        }
        let file = match &source.path {
            // Without this flag, opening a FIFO waits for its writer.
            Some(path) => File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path),
            None => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        };
        let lines = Lines::new(VecDeque::new(), &label).limited(limit).awaiting_more();
        Ok(Self { source, lines, file: Some(file.at(&label)?), chunk: vec![0; CHUNK_BYTES], failure: None })
    }

    pub fn has_ended(&self) -> bool {
        self.file.is_none()
    }

    pub fn waiting_bytes(&mut self) -> usize {
        self.lines.reader_mut().len()
    }

    pub fn is_full(&mut self) -> bool {
        self.waiting_bytes() >= BATCH_BYTES
    }

    /// Takes what the pipe holds now: a batch's worth, or at the end of following, all of it.
    pub fn receive_ready(&mut self, is_last: bool) {
        let limit = if is_last { self.waiting_bytes() + MAX_PIPE_BYTES } else { BATCH_BYTES };
        while self.waiting_bytes() < limit && self.receive(Duration::ZERO) {}
    }

    /// Takes one chunk, waiting up to `patience` for it. Returns whether more may be ready.
    pub fn receive(&mut self, patience: Duration) -> bool {
        let Some(file) = &mut self.file else { return false };
        match wait_until_readable(file, patience).and_then(|()| file.read(&mut self.chunk)) {
            Ok(0) => {
                self.lines.expect_no_more();
                self.file = None;
            }
            Ok(read) => self.lines.reader_mut().extend(&self.chunk[..read]),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => return false,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            Err(cause) => (self.file, self.failure) = (None, Some(Error::io(self.source.label(), cause))),
        }
        self.file.is_some()
    }
}

/// Fails with `WouldBlock` if nothing comes in time.
fn wait_until_readable(file: &File, patience: Duration) -> io::Result<()> {
    let mut request = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: `request` is one valid `pollfd`, which outlives the call.
    match unsafe { libc::poll(&raw mut request, 1, patience.as_millis().try_into().unwrap_or(i32::MAX)) } {
        0 => Err(ErrorKind::WouldBlock.into()),
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
