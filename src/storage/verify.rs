//! Checking a store's checksums, and that its records agree with each other.

use std::collections::BTreeMap;

use super::catalog::{Corpus, Generation};
use super::db::Db;
use super::keys::{self, Family, Section};
use super::run::Run;
use super::{Extent, StoredDocument};
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::unit::View;

impl Db {
    fn ensure(&self, holds: bool, what: impl FnOnce() -> String) -> Result<()> {
        if holds { Ok(()) } else { Err(self.damaged(what())) }
    }

    /// Reads every record, which checks the checksum of each block.
    pub fn verify_records(&self, monitor: &Monitor) -> Result<()> {
        for family in Family::RECORDS {
            let mut scan = self.scan_all(family)?;
            scan.seek(&[]);
            while scan.item()?.is_some() {
                monitor.check()?;
                scan.advance();
            }
        }
        Ok(())
    }

    /// Checks that the documents, their indexes, their sequences and the totals agree.
    pub fn verify_corpus(&self, monitor: &Monitor) -> Result<()> {
        let corpus = self.corpus()?;
        let (mut documents, mut index_keys, mut sizes) = (0, 0, BTreeMap::<View, (u64, u64)>::new());
        let mut text_records = 0;
        for document in self.documents()? {
            let document = document?;
            self.ensure(document.id <= corpus.next_document, || format!("{:?} has too high a number", document.name))?;
            index_keys += self.verify_index(document.index_keys(), &document.name)?;
            for extent in &document.extents {
                let (sequences, units) = sizes.entry(extent.view).or_default();
                (*sequences, *units) = (*sequences + extent.len(), *units + self.verify_extent(&document, extent)?);
            }
            text_records += self.verify_text(&document)?;
            documents += 1;
            monitor.progress("checking documents", documents, Some(corpus.documents), "")?;
        }
        self.ensure(documents == corpus.documents, || {
            format!("{documents} of {} documents are there", corpus.documents)
        })?;
        let mut stored = 0;
        self.for_each_record(Family::Sequences, keys::texts(), |_, _| {
            stored += 1;
            Ok(())
        })?;
        self.ensure(stored == text_records, || "it holds the text of documents that are gone".into())?;
        for feed in self.feeds()? {
            let feed = feed?;
            index_keys += self.verify_index(feed.index_keys(), &feed.name)?;
        }
        let indexed = Section::INDEXES
            .iter()
            .map(|section| self.ids(section.range(&[]))?.try_fold(0, |count, id| id.map(|_| count + 1)));
        self.ensure(indexed.sum::<Result<u64>>()? == index_keys, || "an index lists documents that are gone".into())?;
        View::KNOWN
            .iter()
            .try_for_each(|&view| self.verify_view(&corpus, view, sizes.remove(&view).unwrap_or_default()))
    }

    /// Returns how many keys there are.
    fn verify_index(&self, mut keys: impl Iterator<Item = Vec<u8>>, name: &str) -> Result<u64> {
        keys.try_fold(0, |count, key| {
            self.ensure(self.bytes(Family::Documents, &key)?.is_some(), || format!("an index lacks {name:?}"))?;
            Ok(count + 1)
        })
    }

    /// Returns how many units it has.
    fn verify_extent(&self, document: &StoredDocument, Extent { view, sequences }: &Extent) -> Result<u64> {
        let broken = || format!("{:?} lacks some of its sequences in the view {view}", document.name);
        let (mut next, mut units) = (sequences.start, 0);
        if !sequences.is_empty() {
            for block in self.live_parts(*view, sequences.clone())? {
                let block = block?;
                self.ensure(block.first == next, broken)?;
                (next, units) = (next + block.sequences(), units + block.units());
            }
        }
        self.ensure(next == sequences.end, broken).map(|()| units)
    }

    /// `of_documents` is how many sequences and units the documents have in it.
    fn verify_view(&self, corpus: &Corpus, view: View, of_documents: (u64, u64)) -> Result<()> {
        let journal = corpus.view(view);
        let blocks = self.live_parts(view, 0..journal.head.added)?;
        let stored: u64 = blocks.map(|block| Ok(block?.sequences())).sum::<Result<_>>()?;
        let agree = of_documents == (journal.sequences, journal.tokens) && stored == journal.sequences;
        self.ensure(agree, || format!("the totals of the view {view} are not those of its documents"))
    }

    /// Reads every page of a model, and checks what the store knows about it.
    pub fn verify_runs(&self, generation: &Generation, monitor: &Monitor) -> Result<()> {
        if let Some(training) = generation.training {
            let (cursor, head) = (training.cursor, self.corpus()?.view(training.view).head);
            let is_within = cursor.added <= head.added && cursor.removed <= head.removed;
            self.ensure(is_within, || "it is ahead of the corpus".into())?;
        }
        let next_run: u64 = self.record(Family::Catalog, keys::NEXT_RUN)?.unwrap_or(0);
        generation.runs().try_for_each(|run| {
            self.ensure(run.id < next_run, || format!("run {} has too high a number", run.id))?;
            self.verify_run(run, monitor)
        })
    }

    /// Reads every page of a run, and checks that none is missing.
    pub(super) fn verify_run(&self, run: &Run, monitor: &Monitor) -> Result<()> {
        let mut records = 0;
        self.for_each_in_run(run, |_, _| {
            records += 1;
            monitor.check()
        })?;
        let has_end = self.snapshot().is_ok() || self.bytes(run.family, &keys::run_end(run.id))?.is_some();
        let is_whole = records == run.records && has_end;
        self.ensure(is_whole, || format!("run {} is not as it was written", run.id))
    }
}
