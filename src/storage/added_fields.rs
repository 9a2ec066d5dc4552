//! Reading the fields that format 2 added at the end of a record. A record of format 1 ends before them.

use serde::{Deserialize, Deserializer};

/// For `#[serde(deserialize_with)]`: the field, or its default if the record has ended.
pub(super) fn or_default<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    Ok(T::deserialize(from).unwrap_or_default())
}

/// As [`or_default`], for a number that is `u64::MAX` if the record has ended.
pub(super) fn or_max<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    Ok(u64::deserialize(from).unwrap_or(u64::MAX))
}

/// As [`or_default`], for a document's annotator, which format 1 did not record.
pub(super) fn or_unknown<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Option::deserialize(from).unwrap_or_else(|_| Some(super::documents::UNKNOWN_ANNOTATOR.into())))
}
