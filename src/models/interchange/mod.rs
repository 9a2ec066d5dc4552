//! The file formats in which other tools keep models.

mod format;
pub(crate) mod ngrams;
pub(crate) mod vectors;

pub use format::ModelFormat;
pub(crate) use format::needs_two_files;
