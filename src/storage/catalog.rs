//! The records that say what a store holds: the state of its corpus, and each model's generation.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::caching::Caching;
use super::db::Db;
use super::keys::{self, Family};
use super::record::decode;
use super::run::Run;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::view::{StyledView, UnitStyle, View};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Corpus {
    /// Counts changes, so that a reader can tell that it has opened all families at the same one.
    pub revision: u64,
    pub documents: u64,
    pub next_document: u64,
    pub views: BTreeMap<View, ViewJournal>,
    /// How many documents each annotator read. `None` counts those that needed none. Those of format 1 are not counted.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub annotators: BTreeMap<Option<String>, u64>,
    /// Counts the changes after which reading a file again may give another result: removals on request, and documents
    /// stored under a name that was taken.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub edits: u64,
    /// The views that hold plain units.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub plain_views: BTreeSet<View>,
    /// How many documents have each field of metadata.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub fields: BTreeMap<String, u64>,
    /// How many documents have their text.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub texts: u64,
    /// Counts the times that a stored document gained sequences. While it stays the same, new sequences belong to new
    /// documents.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub amendments: u64,
}

impl Corpus {
    /// The view with the style of the units that it holds.
    pub fn styled(&self, view: View) -> StyledView {
        view.styled(if self.plain_views.contains(&view) { UnitStyle::Plain } else { UnitStyle::Paper })
    }

    /// Fails if units of this style would be mixed with those of the other. `way_out` says what to do about it.
    pub fn require_style(&self, wanted: StyledView, way_out: &str) -> Result<()> {
        let (StyledView { view, style }, stored) = (wanted, self.styled(wanted.view).style);
        if stored == style || self.view(view).head.added == 0 {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "the view {view} of this store holds --units {stored}, and cannot take --units {style} too; {way_out}"
        )))
    }

    /// The view that is meant when none is named: the only one that has sequences.
    pub fn only_view(&self) -> Option<View> {
        self.filled_views().exactly_one().ok()
    }

    pub fn filled_views(&self) -> impl Iterator<Item = View> {
        self.views.iter().filter(|(_, journal)| journal.sequences > 0).map(|(&view, _)| view)
    }

    /// Warns of each field of a selection that no document has.
    pub fn warn_of_missing<'a>(&self, fields: impl Iterator<Item = &'a str>, monitor: &Monitor) {
        for field in fields.unique().filter(|&field| !self.fields.contains_key(field)) {
            let known = match self.fields.keys().join(", ") {
                known if known.is_empty() => "`ingest --meta` and `ingest --tag` keep metadata".into(),
                known => format!("the fields are {known}"),
            };
            monitor.warn(format!("no document has the field {field:?}; {known}"));
        }
    }

    pub fn view(&self, view: View) -> ViewJournal {
        self.views.get(&view).copied().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ViewJournal {
    pub sequences: u64,
    pub tokens: u64,
    /// The end of the journal. Blocks beyond it belong to a change that never finished.
    pub head: Position,
}

/// A place in a view's journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Position {
    /// How many sequences had ever been added.
    pub added: u64,
    /// How many blocks had ever been removed.
    pub removed: u64,
}

/// Each table's runs, oldest first.
pub(crate) type Tables = BTreeMap<String, Vec<Run>>;

/// One published state of a model. Nothing that it lists ever changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Generation {
    pub number: u64,
    /// `None` for a model that does not follow this store's corpus.
    pub training: Option<Training>,
    pub tables: Tables,
    /// The model's own record.
    pub state: Vec<u8>,
    /// The conditions on the documents that it learns from, copied from its own record.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub conditions: Vec<String>,
    /// Whether it is the unfinished work of a training, which is not worth keeping once another replaces it.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub is_checkpoint: bool,
    /// The finished generation that it replaced, or 0. After a rollback that is not the number before its own.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub parent: u64,
}

/// How far a model has followed the corpus.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Training {
    pub view: View,
    pub cursor: Position,
    /// Whether the model can unlearn, so that removed sequences must be kept until it has.
    pub unlearns: bool,
}

impl Generation {
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.tables.values().flatten()
    }

    pub fn bytes(&self) -> u64 {
        self.runs().map(|run| run.bytes).sum::<u64>() + self.state.len() as u64
    }
}

impl Db {
    /// The schema version, or 0 while the store is being created.
    pub fn schema(&self) -> Result<u32> {
        let Some(bytes) = self.bytes(Family::Catalog, keys::SCHEMA)? else { return Ok(0) };
        bytes.try_into().map(u32::from_be_bytes).map_err(|_| self.damaged("the schema version is not four bytes"))
    }

    pub fn corpus(&self) -> Result<Corpus> {
        self.record(Family::Catalog, keys::CORPUS)?.ok_or_else(|| self.damaged("the corpus record is missing"))
    }

    pub fn generation(&self, model: &str) -> Result<Option<Generation>> {
        self.record(Family::Catalog, &keys::model(model))
    }

    pub fn generations(&self) -> Result<BTreeMap<String, Generation>> {
        let mut generations = BTreeMap::new();
        // No name has this byte, since it is UTF-8.
        let all = keys::MODEL_PREFIX.to_vec()..[keys::MODEL_PREFIX, &[0xff]].concat();
        let mut scan = self.scan(Family::Catalog, all, Caching::Keep)?;
        scan.seek(keys::MODEL_PREFIX);
        while let Some((key, value)) = scan.item()? {
            generations.insert(String::from_utf8_lossy(&key[keys::MODEL_PREFIX.len()..]).into_owned(), decode(value)?);
            scan.advance();
        }
        Ok(generations)
    }
}
