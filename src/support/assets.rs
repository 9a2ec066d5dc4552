//! The English weights and word lists in `assets/`, which are compiled in only with the Cargo feature `english`.
//!
//! Without the feature each asset is empty. The code that reads one is still compiled, so that the API is the same in
//! every build, and calls [`require_english`] first.

use crate::support::error::{Error, Result};

/// `english_asset!(bytes "roles.weights")` or `english_asset!(text "rolesets.tsv")`: the content of a file in
/// `assets/`.
#[cfg(feature = "english")]
macro_rules! english_asset {
    (bytes $name:literal) => {
        include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/", $name))
    };
    (text $name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/", $name))
    };
}

#[cfg(not(feature = "english"))]
macro_rules! english_asset {
    (bytes $name:literal) => {
        b""
    };
    (text $name:literal) => {
        ""
    };
}

pub(crate) use english_asset;

/// Fails in a build without the English assets. `task` is what needs them, as in `annotating English`.
pub(crate) fn require_english(task: &str) -> Result<()> {
    if cfg!(feature = "english") { Ok(()) } else { Err(no_english(task)) }
}

pub(crate) fn no_english(task: &str) -> Error {
    let way_out = if cfg!(store) { "turn it on in Cargo.toml" } else { "give units, or use the whole of semlm" };
    Error::Unsupported(format!("{task} needs semlm's Cargo feature `english`, which this build leaves out; {way_out}"))
}
