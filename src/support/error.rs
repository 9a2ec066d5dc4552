//! The one error type. Bad input, damage and version mismatch stay distinguishable.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where in the input something is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// A file's path, or a description such as `standard input`.
    pub source: String,
    /// The line, counted from 1, where there is one.
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.source),
            None => f.write_str(&self.source),
        }
    }
}

/// Why an operation failed. Each message says what failed, why, and what to do about it.
///
/// ```
/// use semlm::{Error, Store};
///
/// assert!(matches!(Store::open("no/such/store"), Err(Error::NotFound(_))));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
    /// Input is malformed, or past a stated limit.
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    Input {
        /// The file and line.
        place: Place,
        /// What is wrong, and how to fix it.
        cause: String,
    },
    /// An option or argument has an invalid value.
    #[error("{0}")]
    Usage(String),
    /// A store, model, document or token is not there.
    #[error("{0}")]
    NotFound(String),
    /// A file, store or model already exists where a new one was to be made.
    #[error("{0}")]
    Exists(String),
    /// This store or model cannot do what was asked, such as giving the perplexity of a PMI model.
    #[error("{0}")]
    Unsupported(String),
    /// Another process is writing to the store.
    #[error("{} is being written by another process; wait for it to finish (queries work meanwhile)", .0.display())]
    Locked(PathBuf),
    /// Stored bytes fail their checksum or break an invariant.
    #[error("damaged data: {0}; restore a sound snapshot, or copy out what is whole with `semlm salvage STORE NEW`")]
    Damaged(String),
    /// The store or snapshot has a format version from a newer release.
    #[error("{0}")]
    Version(String),
    /// The disk is full.
    #[error("no room to write ({0}); free some disk space and run the same command again")]
    DiskFull(String),
    /// The storage engine failed for another reason.
    #[error("storage failed: {0}")]
    Storage(String),
    /// The parser's worker process is missing or failed.
    #[error("{0}")]
    Parser(String),
    /// [`Monitor::stop`](crate::Monitor::stop) was called. What was committed before is kept.
    #[error("interrupted; run the same command again to finish")]
    Interrupted,
}

impl Error {
    pub(crate) fn input(source: impl fmt::Display, line: impl Into<Option<u64>>, cause: impl Into<String>) -> Self {
        Self::Input { place: Place { source: source.to_string(), line: line.into() }, cause: cause.into() }
    }

    /// This error with its line number, if it has one, increased by the given number of lines.
    pub(crate) fn lines_later(mut self, lines: usize) -> Self {
        if let Self::Input { place: Place { line: Some(line), .. }, .. } = &mut self {
            *line += lines as u64;
        }
        self
    }

    /// Makes the error for a failure to read or write `path`. Use it to return your own I/O errors from a callback.
    pub fn io(path: impl AsRef<Path>, source: io::Error) -> Self {
        let path = path.as_ref().to_owned();
        match source.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
                Self::DiskFull(format!("{}: {source}", path.display()))
            }
            _ => Self::Io { path, source },
        }
    }
}

/// Names the file that an I/O error is about.
pub(crate) trait AtPath<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::io(path, source))
    }
}
