//! JSONL input: each line is a document, and the file is a feed.

use std::io::Read;
use std::iter;

use itertools::Itertools;

use super::documents::{Identity, Intake, kept_beside};
use super::feed::{LineFile, Place, Resumption};
use super::ingestion::Ingestion;
use crate::corpus::document::Document;
use crate::corpus::{self, Lines, ReadOptions, Source};
use crate::storage::Origin;
use crate::support::error::Result;

/// The document on the current line, unless that is blank.
fn record(lines: &Lines<impl Read>, source: &Source, options: &ReadOptions) -> Option<Result<Document>> {
    corpus::documents_after(lines.position().lines - 1, lines.bytes(), source, options).next()
}

impl Ingestion<'_> {
    pub(super) fn add_piped_records(&mut self, lines: &mut Lines<impl Read + Send>, source: &Source) -> Result<()> {
        let (date, options) = (self.dating().date(None), self.plan.read.clone());
        let records = iter::from_fn(|| match lines.advance() {
            Ok(has_line) => has_line.then(|| record(lines, source, &options)),
            Err(error) => Some(Some(Err(error))),
        });
        let offered = records.flatten().map_ok(|document| {
            let identity = Identity::Piped { has_own_name: document.name != source.name };
            (Intake::new(&document, identity, date), document)
        });
        self.add_documents(offered, None)
    }

    /// Each record is looked up in the store, so one that was removed comes back and one can gain a view. The feed
    /// keeps out those that have expired, and gives those without an id a name that survives rotation.
    pub(super) fn add_record_file(&mut self, file: &LineFile) -> Result<()> {
        let is_bookmarked = self.is_bookmarked(file)?;
        let Some(Resumption { mut feed, place }) = self.recognise(file, None)? else { return Ok(()) };
        let (start, is_new) = (place.filter(|_| is_bookmarked).unwrap_or_default(), feed.id == 0);
        let has_namesake = is_new && self.writer.db().documents_named(&feed.name)?.next().is_some();
        if is_new {
            feed.id = self.writer.reserve_id()?;
        }
        let (dating, options, is_following) = (self.dating(), self.plan.read.clone(), self.watch.is_some());
        let (date, id, expired) = (dating.date(file.metadata.modified().ok()), feed.id, feed.expired);
        let source = Source { name: feed.first_name.clone(), ..file.source.clone() };
        let mut lines = file.lines(start.position)?;
        let (mut end, mut skipped) = (start, 0);
        let mut next = || loop {
            if !lines.advance()? || (is_following && !lines.is_terminated()) {
                return Ok(None);
            } else if lines.bytes().is_empty() {
                continue;
            }
            let (from, to) = (end.mark, end.mark.after(lines.bytes()));
            let document = if to.lines > expired { record(&lines, &source, &options) } else { None };
            // A last line that is malformed may be half written.
            if lines.is_terminated() || !matches!(document, Some(Err(_))) {
                end = Place { position: lines.position(), mark: to };
            }
            let Some(document) = document.transpose()? else {
                skipped += 1;
                continue;
            };
            let mut intake = Intake::new(&document, Identity::Named, date);
            intake.origin = Origin::Lines { feed: id, from, to };
            if document.name == source.name {
                intake.identity = Identity::Placed;
                intake.fingerprint ^= u128::from(to.hash);
            }
            return Ok(Some((intake, document)));
        };
        let added_before = self.counts.added;
        self.add_documents(iter::from_fn(move || next().transpose()), Some(&mut feed))?;
        self.counts.skipped += skipped;
        if end.mark.lines == 0 {
            return Ok(());
        }
        feed.taken = if end.mark.lines > feed.taken.lines { end.mark } else { feed.taken };
        if date < dating.oldest {
            feed.expired = if feed.was_stored { feed.expired } else { feed.taken.lines };
        } else {
            feed.was_stored = true;
        }
        self.save_feed(&mut feed)?;
        self.bookmark(file, &feed, end);
        if self.plan.replace && feed.was_stored && !is_bookmarked {
            self.replace(&feed.first_name, |stored| stored.feed() == Some(id))?;
        } else if has_namesake && !is_following && self.counts.added > added_before {
            self.plan.monitor.warn(kept_beside(&feed.name));
        }
        Ok(())
    }
}
