//! The shipped table of PropBank rolesets: each one's FrameNet frame and gloss.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::unit;

pub(super) struct Roleset {
    pub name: &'static str,
    /// Empty if PropBank links it to none.
    pub frame: &'static str,
    gloss: &'static str,
}

/// Sorted by name.
pub(super) static ROLESETS: LazyLock<Vec<Roleset>> = LazyLock::new(|| {
    let rows = include_str!("../../assets/framenet.tsv").lines().filter_map(|row| row.split('\t').collect_tuple());
    rows.map(|(name, frame, gloss)| Roleset { name, frame, gloss }).collect()
});

/// What the senses of a unit mean, in PropBank's words: `delay` for `put.06(off)#ARG0`.
pub(crate) fn gloss(unit: &str) -> Option<String> {
    let find = |name: String| ROLESETS.binary_search_by_key(&name.as_str(), |roleset| roleset.name).ok();
    let rows = unit::members(unit::split_role(unit).0).filter_map(|member| member.rolesets().find_map(find));
    Some(rows.map(|row| ROLESETS[row].gloss).join("; ")).filter(|gloss| !gloss.is_empty())
}
