//! Adds the layers that a document lacks.

pub(crate) mod syntax;
