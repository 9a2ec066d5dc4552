//! The families of language models, and what they share: vocabulary, projection, scoring and other tools' files.

pub(crate) mod embed;
pub(crate) mod interchange;
pub(crate) mod lexicon;
pub(crate) mod ngram;
pub(crate) mod pmi;
pub(crate) mod projection;
pub(crate) mod scoring;
