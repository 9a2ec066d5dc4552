//! Listing the documents of a store.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Serialize, Serializer};

use super::Store;
use crate::storage::{Date, Scope};
use crate::support::error::Result;
use crate::support::unit::View;

/// One document of a store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DocumentInfo {
    /// Its own id, or else its file's name. Each stretch of a growing file has the same.
    pub name: String,
    /// Its date, which serialises as RFC 3339 in UTC.
    #[serde(serialize_with = "serialize_time")]
    pub date: SystemTime,
    /// How many sequences it gave each view that it was ingested for.
    pub sequences: BTreeMap<View, u64>,
}

impl DocumentInfo {
    /// The date as RFC 3339 in UTC.
    pub(crate) fn date_text(&self) -> String {
        time_text(self.date)
    }
}

fn time_text(time: SystemTime) -> String {
    jiff::Timestamp::try_from(time).unwrap_or(jiff::Timestamp::MAX).to_string()
}

fn serialize_time<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&time_text(*time))
}

pub(super) fn date_of(time: SystemTime) -> Date {
    let milliseconds = |duration: Duration| Date::try_from(duration.as_millis()).unwrap_or(Date::MAX);
    time.duration_since(UNIX_EPOCH).map_or_else(|before| -milliseconds(before.duration()), milliseconds)
}

fn time_of(date: Date) -> SystemTime {
    let distance = Duration::from_millis(date.unsigned_abs());
    if date < 0 { UNIX_EPOCH - distance } else { UNIX_EPOCH + distance }
}

impl Store {
    /// Hands `each` every document, in the order in which they were added.
    pub fn for_each_document(&self, mut each: impl FnMut(DocumentInfo) -> Result<()>) -> Result<()> {
        self.reader(Scope::Everything)?.documents()?.try_for_each(|document| {
            let document = document?;
            let sizes = document.extents.iter().map(|extent| (extent.view, extent.len()));
            each(DocumentInfo { sequences: sizes.collect(), name: document.name, date: time_of(document.date) })
        })
    }
}
