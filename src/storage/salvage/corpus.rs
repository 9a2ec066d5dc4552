//! Salvaging documents, and the records of how far each file was read.
//!
//! A document is copied only if its record and all of its blocks are there. Those are in two families, and a removal
//! deletes from both, so no single lost table can bring a removed document back.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Copier;
use super::remains::{Catalog, Found};
use crate::storage::catalog::{Corpus, ViewJournal};
use crate::storage::db::Db;
use crate::storage::keys::{self, BlockList, Family, Section};
use crate::storage::record::{decode, encode};
use crate::storage::{Extent, Feed, Mark, Origin, StoredDocument};
use crate::support::error::Result;
use crate::support::unit::View;

/// Keeps the report small. The counts of lost documents and sequences cover the rest.
const MAX_LOST_NAMES: usize = 10_000;

/// How much of an extent is on disk.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Whole { units: u64 },
    Partial,
    Absent,
}

fn presence(db: &Db, extent: &Extent) -> Result<Presence> {
    let (mut next, mut units) = (extent.sequences.start, 0);
    if !extent.sequences.is_empty() {
        for block in db.live_parts(extent.view, extent.sequences.clone())? {
            let block = block?;
            if block.first != next {
                return Ok(Presence::Partial);
            }
            (next, units) = (next + block.sequences(), units + block.units());
        }
    }
    Ok(match units {
        _ if next == extent.sequences.end => Presence::Whole { units },
        0 => Presence::Absent,
        _ => Presence::Partial,
    })
}

/// The state of the copy, as documents are added to it.
struct Tally {
    corpus: Corpus,
    lost_documents: u64,
    lost_names: BTreeSet<String>,
}

impl Tally {
    fn name_loss(&mut self, name: &str) {
        if self.lost_names.len() < MAX_LOST_NAMES {
            self.lost_names.insert(name.into());
        }
    }
}

impl Copier<'_> {
    /// Returns the views that are certain to have lost and regained nothing.
    pub(super) fn copy_corpus(&mut self, catalog: &Catalog) -> Result<Vec<View>> {
        let recorded: Corpus =
            catalog.records.get(keys::CORPUS).map(|bytes| decode(bytes)).transpose()?.unwrap_or_default();
        let mut tally = Tally { corpus: recorded.clone(), lost_documents: 0, lost_names: BTreeSet::new() };
        (tally.corpus.documents, tally.corpus.annotators, tally.corpus.fields, tally.corpus.texts) = Default::default();
        tally.corpus.views.values_mut().for_each(|view| *view = ViewJournal { head: view.head, ..Default::default() });

        let (remains, last) = (self.remains, recorded.next_document);
        remains.for_each_numbered(Section::Documents, last, |document| {
            self.monitor.progress("copying documents", tally.corpus.documents, Some(recorded.documents), "")?;
            self.copy_document(document, &mut tally)
        })?;
        self.records.flush()?;
        let is_whole = catalog.is_current && Corpus { texts: recorded.texts, ..tally.corpus.clone() } == recorded;
        // Without the MANIFEST, only the totals can show that no table is missing.
        self.report.uncertain |= remains.listed().is_none() && !is_whole;
        remains.for_each_numbered(Section::Feeds, last, |feed: Found<Feed>| {
            let is_as_it_was = is_whole && (feed.is_current || remains.listed().is_none());
            self.copy_feed(feed.value, is_as_it_was, &mut tally)
        })?;
        if is_whole {
            self.copy_other_sections()?;
        }

        let Tally { corpus, lost_documents, lost_names } = tally;
        self.records.put(Family::Catalog, keys::CORPUS, &encode(&corpus)?)?;
        for family in [Family::Documents, Family::Sequences] {
            self.records.put(family, keys::REVISION, &encode(&corpus.revision)?)?;
        }
        let report = &mut self.report;
        report.documents = corpus.documents;
        report.lost_documents = lost_documents.max(recorded.documents.saturating_sub(corpus.documents));
        let lost_in = |&view: &View| recorded.view(view).sequences.saturating_sub(corpus.view(view).sequences);
        report.lost_sequences = View::KNOWN.iter().map(lost_in).sum();
        report.lost_names = lost_names.into_iter().collect();
        let is_unchanged = |view: &View| !report.uncertain && corpus.view(*view) == recorded.view(*view);
        Ok(View::KNOWN.iter().copied().filter(is_unchanged).collect())
    }

    fn copy_document(&mut self, found: Found<StoredDocument>, tally: &mut Tally) -> Result<()> {
        let (remains, mut document) = (self.remains, found.value);
        let (mut sources, mut is_confirmed) = (Vec::new(), found.is_current);
        for extent in &document.extents {
            match remains.read(|db| presence(db, extent))? {
                Some(Found { value: Presence::Whole { units }, db, is_current }) => {
                    is_confirmed |= is_current && units > 0;
                    sources.push((db, units));
                }
                // It had been removed, and only the deletion of its record is lost.
                Some(Found { value: Presence::Absent, is_current: true, .. }) if !found.is_current => return Ok(()),
                _ => {
                    tally.lost_documents += 1;
                    tally.name_loss(&document.name);
                    return Ok(());
                }
            }
        }
        self.report.uncertain |= !is_confirmed && remains.listed().is_some();

        for (extent, (db, units)) in document.extents.iter().zip(sources) {
            self.copy_blocks(db, BlockList::Live, extent.view, extent.sequences.clone())?;
            let journal = tally.corpus.views.entry(extent.view).or_default();
            journal.sequences += extent.len();
            journal.tokens += units;
            journal.head.added = journal.head.added.max(extent.sequences.end);
            // Ingesting a document that gives a view nothing does not add that view.
            if *journal == ViewJournal::default() {
                tally.corpus.views.remove(&extent.view);
            }
        }
        if let Some(feed) = document.feed()
            && remains.read(|db| db.feed(feed))?.is_none_or(|feed| feed.value.is_none())
        {
            document.origin = Origin::Whole;
        }
        self.copy_text(&mut document)?;
        tally.corpus.count(&document, 1);
        tally.corpus.next_document = tally.corpus.next_document.max(document.id);
        self.records.put(Family::Documents, &Section::Documents.key(&[], document.id), &encode(&document)?)?;
        document.index_keys().try_for_each(|key| self.records.put(Family::Documents, &key, &[]))
    }

    /// A document whose text is damaged is still of use, and is copied without it.
    fn copy_text(&mut self, document: &mut StoredDocument) -> Result<()> {
        if document.text.is_none() {
            return Ok(());
        }
        let remains = self.remains;
        let Some(Found { db, .. }) = remains.read(|db| db.verify_text(document))? else {
            document.text = None;
            self.report.lost_texts += 1;
            return Ok(());
        };
        document.text_keys().chain(document.place_keys()).try_for_each(|key| {
            db.bytes(Family::Sequences, &key)?.map_or(Ok(()), |value| self.records.put(Family::Sequences, &key, &value))
        })
    }

    pub(super) fn copy_blocks(&mut self, db: &Db, list: BlockList, view: View, numbers: Range<u64>) -> Result<()> {
        if numbers.is_empty() {
            return Ok(());
        }
        let keys = keys::block(list, view, numbers.start)..keys::block(list, view, numbers.end);
        db.for_each_record(Family::Sequences, keys, |key, value| self.records.put(Family::Sequences, key, value))
    }

    /// A feed says how much of its file is stored. If some of that may be lost, the feed is set back, so that ingesting
    /// the file again adds what is missing.
    fn copy_feed(&mut self, mut feed: Feed, is_as_it_was: bool, tally: &mut Tally) -> Result<()> {
        if !is_as_it_was {
            feed.checked = None;
            let (mut unbroken, mut end, mut has_documents) = (Mark::default(), Mark::default(), false);
            for document in self.writer.db().documents_of_feed(feed.id)? {
                let Origin::Lines { from, to, .. } = document?.origin else { continue };
                if from.lines <= unbroken.lines.max(feed.expired) {
                    unbroken = to;
                } else if has_documents && from.lines > end.lines && feed.view.is_some() {
                    tally.name_loss(&feed.name);
                }
                (end, has_documents) = (to, true);
            }
            if has_documents {
                // A JSONL record that is stored already is skipped, but a line of `sequences` would count twice.
                let taken = if feed.view.is_none() { unbroken } else { end };
                feed.open_line = feed.open_line.filter(|_| taken == feed.taken);
                feed.taken = taken;
            } else if feed.taken.lines > feed.expired {
                return Ok(());
            }
        }
        tally.corpus.next_document = tally.corpus.next_document.max(feed.id);
        self.records.put(Family::Documents, &Section::Feeds.key(&[], feed.id), &encode(&feed)?)?;
        feed.index_keys().try_for_each(|key| self.records.put(Family::Documents, &key, &[]))
    }

    /// The remaining records keep files from being read again, which is right only if no document is lost.
    fn copy_other_sections(&mut self) -> Result<()> {
        let keys = || vec![Section::SeenFiles as u8]..keys::CATALOG_COPY.to_vec();
        let remains = self.remains;
        let Some(Found { db, .. }) = remains.read(|db| db.for_each_record(Family::Documents, keys(), |_, _| Ok(())))?
        else {
            return Ok(());
        };
        db.for_each_record(Family::Documents, keys(), |key, value| self.records.put(Family::Documents, key, value))
    }
}
