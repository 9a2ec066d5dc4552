//! Adds the layers that a document lacks.

pub(crate) mod connectives;
pub(crate) mod syntax;
