//! Where the tests find what is not in the repository. Both `#[needs]` and the tests themselves include this file.

use std::env::{home_dir, var_os};
use std::path::{Path, PathBuf};

/// The folder of the real corpora.
pub fn corpora(repository: &Path) -> PathBuf {
    var_os("SEMLM_DATA").map_or_else(|| repository.join("../shared/data"), PathBuf::from)
}

/// The folder of KenLM's programs.
pub fn kenlm() -> PathBuf {
    var_os("SEMLM_PEERS").map_or_else(|| home().join(".cache/semlm-peers"), PathBuf::from).join("bin")
}

/// The Python that `tools/test` gave spaCy.
pub fn spacy() -> PathBuf {
    let user_cache = || var_os("XDG_CACHE_HOME").map_or_else(|| home().join(".cache"), PathBuf::from);
    let cache = var_os("SEMLM_CACHE").map_or_else(|| user_cache().join("semlm"), PathBuf::from);
    var_os("SEMLM_PYTHON").map_or_else(|| cache.join("spacy/bin/python"), PathBuf::from)
}

/// The `semlm-reader` for aarch64 that `tools/test` built.
pub fn reader() -> PathBuf {
    var_os("SEMLM_ARM_READER").unwrap_or_default().into()
}

fn home() -> PathBuf {
    home_dir().unwrap_or_default()
}
