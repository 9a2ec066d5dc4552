//! A record for each document, found by number, by name, by date and by the feed that it came from.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::caching::Caching;
use super::catalog::Corpus;
use super::db::{Db, Scan};
use super::extents::Extent;
use super::feeds::Mark;
#[cfg(store)]
use super::journal::Change;
use super::keys::{self, Family, Section};
use super::record::{decode, encode};
use super::texts::TextSummary;
#[cfg(store)]
use super::writer::Writer;
use crate::support::budget::locked;
use crate::support::error::Result;
use crate::support::metadata::Metadata;
use crate::support::unit::View;

/// Milliseconds since 1970, in UTC.
pub(crate) type Date = i64;

pub(crate) fn date_of(time: SystemTime) -> Date {
    let milliseconds = |duration: Duration| Date::try_from(duration.as_millis()).unwrap_or(Date::MAX);
    time.duration_since(UNIX_EPOCH).map_or_else(|before| -milliseconds(before.duration()), milliseconds)
}

pub(crate) fn time_of(date: Date) -> SystemTime {
    let distance = Duration::from_millis(date.unsigned_abs());
    if date < 0 { UNIX_EPOCH - distance } else { UNIX_EPOCH + distance }
}

/// The annotator of a document that was stored in format 1.
pub(super) const UNKNOWN_ANNOTATOR: &str = "unknown";

/// Dead data is counted in units. A removed document's record and index keys count as this many.
pub(super) const RECORD_WEIGHT: u64 = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredDocument {
    /// Documents and feeds are numbered together, as they are added.
    pub id: u64,
    pub name: String,
    pub date: Date,
    /// With the name, it says whether two documents are the same.
    pub fingerprint: u128,
    pub origin: Origin,
    /// One for each view that it was ingested for, also where it gave no sequence.
    pub extents: Vec<Extent>,
    /// The name of the parser that read it, if one did.
    #[serde(deserialize_with = "super::added_fields::or_unknown")]
    pub annotator: Option<String>,
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub metadata: Metadata,
    /// `None` if its text is not kept.
    #[serde(deserialize_with = "super::added_fields::or_default")]
    pub text: Option<TextSummary>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Origin {
    /// It was read whole.
    Whole,
    /// It was the last of a followed file, so it may be unfinished. The file then had this length and this hash.
    FileEnd { bytes: u64, hash: u64 },
    /// It is these lines of a feed.
    Lines { feed: u64, from: Mark, to: Mark },
    /// It came from a pipe, and its fingerprint is a random number.
    Piped,
}

impl StoredDocument {
    /// A document that has no sequences yet.
    pub fn new(id: u64, name: &str, date: Date, fingerprint: u128, origin: Origin) -> Self {
        let (extents, annotator, metadata, text) = Default::default();
        Self { id, name: name.into(), date, fingerprint, origin, extents, annotator, metadata, text }
    }

    /// Notes that `annotator` read it. If different ones gave it different views, their names are joined with `+`.
    pub fn credit(&mut self, annotator: Option<&str>) {
        let names = self.annotator.as_deref().into_iter().chain(annotator).flat_map(|names| names.split('+'));
        self.annotator = Some(names.sorted().dedup().join("+")).filter(|names| !names.is_empty());
    }

    pub fn feed(&self) -> Option<u64> {
        match self.origin {
            Origin::Lines { feed, .. } => Some(feed),
            _ => None,
        }
    }

    pub fn has(&self, view: View) -> bool {
        self.sequences(view).is_some()
    }

    /// The numbers of its sequences in a view's journal.
    pub fn sequences(&self, view: View) -> Option<Range<u64>> {
        self.extents.iter().find(|extent| extent.view == view).map(|extent| extent.sequences.clone())
    }

    pub(super) fn index_keys(&self) -> impl Iterator<Item = Vec<u8>> {
        let by_feed = self.feed().map(|feed| Section::DocumentsByFeed.key(&feed.to_be_bytes(), self.id));
        let by_name = Section::DocumentsByName.key(&keys::identity(&self.name, self.fingerprint), self.id);
        [by_name, Section::DocumentsByDate.key(&keys::date(self.date), self.id)].into_iter().chain(by_feed)
    }
}

impl Corpus {
    /// How many documents each annotator read, with those of format 1 under `unknown`.
    pub fn documents_by_annotator(&self) -> BTreeMap<String, u64> {
        let unknown = self.documents.saturating_sub(self.annotators.values().sum());
        let known = self.annotators.iter().filter_map(|(name, &count)| Some((name.clone()?, count)));
        known.chain((unknown > 0).then(|| (UNKNOWN_ANNOTATOR.into(), unknown))).collect()
    }

    /// Counts a document in (1) or out (−1).
    pub(super) fn count(&mut self, document: &StoredDocument, change: i64) {
        self.documents = self.documents.saturating_add_signed(change);
        self.texts = self.texts.saturating_add_signed(change * i64::from(document.text.is_some()));
        for field in document.metadata.keys() {
            let count = self.fields.entry(field.clone()).or_default();
            *count = count.saturating_add_signed(change);
        }
        self.fields.retain(|_, count| *count > 0);
        if document.annotator.as_deref() != Some(UNKNOWN_ANNOTATOR) {
            let count = self.annotators.entry(document.annotator.clone()).or_default();
            *count = count.saturating_add_signed(change);
            self.annotators.retain(|_, count| *count > 0);
        }
    }
}

/// The numbers that the keys of a range end with. It has no scan if the range is known to be empty.
pub(super) struct Ids<'a>(Option<Scan<'a>>);

impl Iterator for Ids<'_> {
    type Item = Result<u64>;

    fn next(&mut self) -> Option<Self::Item> {
        let scan = self.0.as_mut()?;
        let id = scan.item().transpose()?.map(|(key, _)| keys::last_number(key));
        if id.is_ok() {
            scan.advance();
        }
        Some(id)
    }
}

impl Db {
    pub(super) fn ids(&self, keys: Range<Vec<u8>>) -> Result<Ids<'_>> {
        #[cfg(store)]
        if !locked(&self.0.counters.key_filter).may_hold(&keys) {
            return Ok(Ids(None));
        }
        let start = keys.start.clone();
        let mut scan = self.scan(Family::Documents, keys, Caching::Keep)?;
        scan.seek(&start);
        Ok(Ids(Some(scan)))
    }

    /// Every record of a section, in order.
    pub(super) fn records<T: serde::de::DeserializeOwned>(
        &self,
        section: Section,
    ) -> Result<impl Iterator<Item = Result<T>> + use<'_, T>> {
        self.records_in(section.range(&[]))
    }

    fn records_in<T: serde::de::DeserializeOwned>(
        &self,
        keys: Range<Vec<u8>>,
    ) -> Result<impl Iterator<Item = Result<T>> + use<'_, T>> {
        let mut scan = self.scan(Family::Documents, keys.clone(), Caching::Skip)?;
        scan.seek(&keys.start);
        Ok(std::iter::from_fn(move || {
            let record = scan.item().transpose()?.and_then(|(_, value)| decode(value));
            if record.is_ok() {
                scan.advance();
            }
            Some(record)
        }))
    }

    pub fn document(&self, id: u64) -> Result<StoredDocument> {
        let record = self.record(Family::Documents, &Section::Documents.key(&[], id))?;
        record.ok_or_else(|| self.damaged(format!("document {id} is in an index, but has no record")))
    }

    fn indexed(&self, keys: Range<Vec<u8>>) -> Result<impl Iterator<Item = Result<StoredDocument>> + use<'_>> {
        Ok(self.ids(keys)?.map(|id| self.document(id?)))
    }

    /// Every document, in the order of addition.
    pub fn documents(&self) -> Result<impl Iterator<Item = Result<StoredDocument>> + use<'_>> {
        self.records(Section::Documents)
    }

    /// The documents with this number or a higher one, in order.
    pub fn documents_from(&self, id: u64) -> Result<impl Iterator<Item = Result<StoredDocument>> + use<'_>> {
        self.records_in(Section::Documents.key(&[], id)..Section::Documents.range(&[]).end)
    }

    pub fn documents_named(&self, name: &str) -> Result<impl Iterator<Item = Result<StoredDocument>> + use<'_>> {
        self.indexed(Section::DocumentsByName.range(&keys::name(name)))
    }

    /// Those with this name and content. There are several only while one is replacing another.
    pub fn documents_like(
        &self,
        name: &str,
        fingerprint: u128,
    ) -> Result<impl Iterator<Item = Result<StoredDocument>> + use<'_>> {
        self.indexed(Section::DocumentsByName.range(&keys::identity(name, fingerprint)))
    }

    pub fn find_document(&self, name: &str, fingerprint: u128) -> Result<Option<StoredDocument>> {
        self.documents_like(name, fingerprint)?.next().transpose()
    }

    /// The oldest first.
    pub fn documents_dated(
        &self,
        dates: Range<Date>,
    ) -> Result<impl Iterator<Item = Result<StoredDocument>> + use<'_>> {
        let key = |date| Section::DocumentsByDate.key(&keys::date(date), 0);
        self.indexed(key(dates.start.min(dates.end))..key(dates.end))
    }

    /// Whether a feed has any document besides these.
    pub fn feed_has_other_than(&self, feed: u64, documents: &[StoredDocument]) -> Result<bool> {
        let ids = self.ids(Section::DocumentsByFeed.range(&feed.to_be_bytes()))?;
        itertools::process_results(ids, |mut ids| ids.any(|id| documents.iter().all(|document| document.id != id)))
    }

    /// In the order of addition.
    pub fn documents_of_feed(&self, feed: u64) -> Result<impl Iterator<Item = Result<StoredDocument>> + use<'_>> {
        self.indexed(Section::DocumentsByFeed.range(&feed.to_be_bytes()))
    }
}

#[cfg(store)]
impl Writer {
    /// A number for a feed that a later change will add.
    pub fn reserve_id(&mut self) -> Result<u64> {
        let mut change = self.change()?;
        let id = change.new_id();
        change.apply().map(|()| id)
    }
}

#[cfg(store)]
impl Change<'_> {
    /// A number for a new document or feed.
    pub fn new_id(&mut self) -> u64 {
        self.corpus.next_document += 1;
        self.corpus.next_document
    }

    /// Counts this change among [`Corpus::edits`].
    pub fn count_edit(&mut self) {
        self.corpus.edits += 1;
    }

    /// Records a new document, whose sequences have been appended.
    pub fn add_document(&mut self, document: &StoredDocument) -> Result<()> {
        self.corpus.count(document, 1);
        self.put_record(Section::Documents.key(&[], document.id), &encode(document)?, document.index_keys())
    }

    /// Rewrites a document's record, and leaves its sequences alone.
    pub fn amend_document(&mut self, old: &StoredDocument, new: &StoredDocument) -> Result<()> {
        self.corpus.count(old, -1);
        self.corpus.count(new, 1);
        let has_gained = |extent: &Extent| old.sequences(extent.view).is_none_or(|had| had.end < extent.sequences.end);
        self.corpus.amendments += u64::from(new.extents.iter().any(has_gained));
        self.delete_keys(old.index_keys())?;
        self.put_record(Section::Documents.key(&[], new.id), &encode(new)?, new.index_keys())
    }

    /// Takes a document out, with its sequences.
    pub fn remove_document(&mut self, document: &StoredDocument) -> Result<()> {
        document.extents.iter().try_for_each(|extent| self.withdraw(extent, &document.metadata))?;
        self.delete_text(document)?;
        self.corpus.count(document, -1);
        self.db().add_dead(RECORD_WEIGHT);
        self.delete_keys(document.index_keys().chain([Section::Documents.key(&[], document.id)]))
    }

    pub(super) fn put_record(
        &mut self,
        key: Vec<u8>,
        value: &[u8],
        index: impl Iterator<Item = Vec<u8>>,
    ) -> Result<()> {
        let db = self.db().clone();
        let family = db.family(Family::Documents)?;
        self.batch.put_cf(family, key, value);
        for key in index {
            locked(&db.0.counters.key_filter).insert(&key);
            self.batch.put_cf(family, key, []);
        }
        Ok(())
    }

    pub(super) fn delete_keys(&mut self, keys: impl Iterator<Item = Vec<u8>>) -> Result<()> {
        let db = self.db().clone();
        let family = db.family(Family::Documents)?;
        keys.for_each(|key| self.batch.delete_cf(family, key));
        Ok(())
    }
}
