//! The shipped table of PropBank rolesets: each one's FrameNet frame and gloss.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::support::assets::english_asset;

pub(super) struct Roleset {
    pub name: &'static str,
    /// Empty if it has none.
    pub frame: &'static str,
    pub gloss: &'static str,
}

/// Sorted by name.
pub(super) static ROLESETS: LazyLock<Vec<Roleset>> = LazyLock::new(|| {
    let rows = english_asset!(text "framenet.tsv").lines().filter_map(|row| row.split('\t').collect_tuple());
    rows.map(|(name, frame, gloss)| Roleset { name, frame, gloss }).collect()
});
