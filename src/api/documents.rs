//! Listing the documents of a store.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Serialize, Serializer};

use super::Store;
use crate::storage::{Scope, time_of};
use crate::support::error::Result;
use crate::support::unit::View;

/// One document of a store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DocumentInfo {
    /// Its own id, or else its file's name. A file of `sequences` gives one of this name each time it grows.
    pub name: String,
    /// Its date, which serialises as RFC 3339 in UTC.
    #[serde(serialize_with = "serialize_time")]
    pub date: SystemTime,
    /// How many sequences it gave each view that it was ingested for.
    pub sequences: BTreeMap<View, u64>,
    /// The parser that read it, such as `spacy`. It is `None` if no parser ran, and `unknown` if the document was
    /// stored in format 1. If different parsers gave it different views, their names are joined with `+`.
    pub annotator: Option<String>,
    /// Its metadata.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub meta: BTreeMap<String, String>,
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

impl Store {
    /// Hands `each` every document, in the order in which they were added.
    pub fn for_each_document(&self, mut each: impl FnMut(DocumentInfo) -> Result<()>) -> Result<()> {
        self.reader(Scope::Everything)?.documents()?.try_for_each(|document| {
            let document = document?;
            let sizes = document.extents.iter().map(|extent| (extent.view, extent.len()));
            each(DocumentInfo {
                sequences: sizes.collect(),
                name: document.name,
                date: time_of(document.date),
                annotator: document.annotator,
                meta: document.metadata,
            })
        })
    }
}
