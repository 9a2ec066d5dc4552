//! Adds the layers that a document lacks.

pub(crate) mod connectives;
pub(crate) mod roles;
pub(crate) mod syntax;
pub(crate) mod training;
