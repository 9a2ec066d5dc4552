//! Other tools' files of models.

pub(crate) mod ngrams;
pub(crate) mod vectors;
