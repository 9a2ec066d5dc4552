//! What every layer uses: errors, the memory budget, sorting on disk and a linear classifier.

pub(crate) mod assets;
pub(crate) mod batch;
pub(crate) mod budget;
pub(crate) mod error;
pub(crate) mod learn;
pub(crate) mod limits;
pub(crate) mod metadata;
pub(crate) mod monitor;
pub(crate) mod named;
pub(crate) mod partial;
pub(crate) mod scan;
pub(crate) mod shares;
pub(crate) mod sort;
pub(crate) mod spool;
pub(crate) mod stamp;
pub(crate) mod svg;
pub(crate) mod unit;
pub(crate) mod view;
pub(crate) mod zstd;
