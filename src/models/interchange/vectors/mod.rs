//! Other tools' files of vectors, read and written a row at a time.

#[cfg(store)]
mod distinct;
#[cfg(store)]
mod reader;
#[cfg(test)]
mod tests;
#[cfg(store)]
mod writer;

use std::path::{Path, PathBuf};

#[cfg(store)]
pub(crate) use distinct::for_each_distinct;
#[cfg(store)]
pub(crate) use reader::{Input, VectorReader};
#[cfg(store)]
pub(crate) use writer::VectorWriter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VectorFormat {
    /// A line `count dimensions`, then a token and its decimals on each line.
    Word2Vec,
    /// The same header, then each token, a space and its little-endian `f32`s.
    Word2VecBinary,
    /// [`Word2Vec`](Self::Word2Vec) without the header.
    Glove,
    /// NumPy's array, with the tokens in a file of their own, one a line.
    Npy,
}

/// Where the tokens of a NumPy file are: `vectors.vocab` for `vectors.npy`.
pub(crate) fn vocabulary_path(array: &Path) -> PathBuf {
    let mut path = if array.extension() == Some("npy".as_ref()) { array.with_extension("") } else { array.into() };
    path.as_mut_os_string().push(".vocab");
    path
}

const BYTE_ORDER_MARK: &str = "\u{feff}";
