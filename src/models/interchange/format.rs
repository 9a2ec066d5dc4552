//! The formats in which other tools keep models.

use super::vectors::VectorFormat;
use crate::support::error::Error;
use crate::support::named::by_name;

/// How a file that is exported or imported is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModelFormat {
    /// The n-gram models of KenLM and SRILM.
    Arpa,
    /// Raw counts, as SRILM reads them: each line has an n-gram (or a PMI model's pair), a tab and its count. Only for export.
    Counts,
    /// Vectors as text: a line `count dimensions`, then a token and its decimals on each line.
    Word2Vec,
    /// word2vec's binary file of vectors.
    Word2VecBinary,
    /// GloVe's file of vectors: as [`Word2Vec`](Self::Word2Vec), without the first line.
    Glove,
    /// A NumPy matrix, with a token a line in `NAME.vocab` beside `NAME.npy`.
    Npy,
}

impl ModelFormat {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Arpa, Self::Counts, Self::Word2Vec, Self::Word2VecBinary, Self::Glove, Self::Npy];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Arpa => "arpa",
            Self::Counts => "counts",
            Self::Word2Vec => "word2vec",
            Self::Word2VecBinary => "word2vec-binary",
            Self::Glove => "glove",
            Self::Npy => "npy",
        }
    }

    pub(crate) fn of_vectors(self) -> Option<VectorFormat> {
        match self {
            Self::Arpa | Self::Counts => None,
            Self::Word2Vec => Some(VectorFormat::Word2Vec),
            Self::Word2VecBinary => Some(VectorFormat::Word2VecBinary),
            Self::Glove => Some(VectorFormat::Glove),
            Self::Npy => Some(VectorFormat::Npy),
        }
    }
}

by_name!(ModelFormat, "format");

/// The error for reading or writing `npy` as a stream.
pub(crate) fn needs_two_files() -> Error {
    Error::Usage("npy keeps its tokens in a second file, so it cannot be streamed; name a file".into())
}
