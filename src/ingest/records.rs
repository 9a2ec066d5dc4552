//! JSONL input: each line is a document, and the file is a feed.

use std::io::Read;
use std::iter;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::IngestPlan;
use super::documents::{Candidate, Identity, kept_beside};
use super::feed::Start;
use super::ingestion::Ingestion;
use super::line_file::{LineFile, Place};
use crate::corpus::document::Document;
use crate::corpus::{JsonRecord, Lines, Source};
use crate::storage::{Checked, Date, Db, Feed, Mark, Origin};
use crate::support::error::Result;

/// A hash of the options that decide what is stored of a record.
fn options_hash(plan: &IngestPlan) -> u64 {
    let views = plan.document_views().into_iter().sorted().map(|view| view.name()).join(",");
    let switches = [u8::from(plan.replace), u8::from(plan.skip_bad)];
    let options = [views.as_bytes(), plan.read.id_field.as_bytes(), plan.read.text_field.as_bytes(), &switches];
    let metadata = plan.read.meta_fields.iter().chain(plan.tags.iter().flat_map(|(field, value)| [field, value]));
    xxh3_64(&options.into_iter().chain(metadata.map(String::as_bytes)).collect_vec().join(&0))
}

/// Reads the records of a file as candidates.
struct RecordReader<'a> {
    lines: Lines<Box<dyn Read + Send>>,
    /// The file's feed, as it was before this reading.
    feed: Feed,
    plan: &'a IngestPlan,
    db: Db,
    date: Date,
    is_following: bool,
    /// After the last record that the feed takes.
    end: Place,
    skipped: u64,
    malformed: u64,
}

impl RecordReader<'_> {
    fn next_candidate(&mut self) -> Result<Option<(Candidate, Document)>> {
        loop {
            if !self.lines.advance()? || (self.is_following && !self.lines.is_terminated()) {
                return Ok(None);
            } else if self.lines.bytes().is_empty() {
                continue;
            }
            let (from, to) = (self.end.mark, self.end.mark.after(self.lines.bytes()));
            let record = (to.lines > self.feed.expired).then(|| JsonRecord::read(&self.lines, &self.plan.read));
            // A last line that is malformed may be half written.
            if self.lines.is_terminated() || !matches!(record, Some(Err(_))) {
                self.end = Place { position: self.lines.position(), mark: to };
            }
            match record.transpose()?.map(|record| self.candidate(record, from, to)).transpose()?.flatten() {
                None => self.skipped += 1,
                found => return Ok(found),
            }
        }
    }

    /// `None` if the record is stored under another name.
    fn candidate(&self, mut record: JsonRecord, from: Mark, to: Mark) -> Result<Option<(Candidate, Document)>> {
        // The feed's first name survives rotation.
        let (rounded_id, document) = (record.rounded_id.take(), record.into_document(&self.feed.first_name));
        let mut candidate = Candidate::new(&document, Identity::Named, self.date);
        candidate.origin = Origin::Lines { feed: self.feed.id, from, to };
        if document.name == self.feed.first_name {
            candidate.identity = Identity::Placed;
            candidate.fingerprint ^= u128::from(to.hash ^ self.feed.salt);
        }
        // Format 1 named a record by its id rounded to a float.
        let format1_name = rounded_id.filter(|_| to.lines <= self.feed.format1_lines);
        let stored = format1_name.map(|name| self.db.find_document(&name, candidate.fingerprint)).transpose()?;
        Ok(stored.flatten().is_none().then_some((candidate, document)))
    }
}

impl Ingestion<'_> {
    pub(super) fn add_piped_records(&mut self, lines: &mut Lines<impl Read + Send>, source: &Source) -> Result<()> {
        let (date, options) = (self.dates().of(None), &self.plan.read);
        let records = iter::from_fn(|| JsonRecord::read_next(lines, options).transpose());
        let candidates = records.map_ok(|record| {
            let document = record.into_document(&source.name);
            let identity = Identity::Piped { has_own_name: document.name != source.name };
            (Candidate::new(&document, identity, date), document)
        });
        self.add_documents(candidates, None)
    }

    /// Adds the records after `start`. The earlier ones are looked up again only if that could change something: if a
    /// document has been removed since, say, or another view is asked for.
    pub(super) fn add_record_file(&mut self, file: &LineFile, start: Start) -> Result<Feed> {
        let (Start { mut feed, place, is_bookmarked, is_next_log }, db) = (start, self.writer.db().clone());
        let options = options_hash(self.plan);
        let was_checked = feed.checked == Some(Checked { mark: feed.taken, options, edits: db.corpus()?.edits });
        let skips_earlier = was_checked || is_bookmarked;
        if was_checked && !self.is_following {
            self.counts.skipped += feed.taken.lines;
        }
        let start = if skips_earlier { place } else { Some(Place::default()) };
        let is_at_end = |start: &Place| !file.source.is_packed() && start.position.bytes >= file.metadata.len();
        let Some(start) = start.filter(|start| !is_at_end(start)) else {
            if feed.taken.lines > 0 {
                self.save_feed(&mut feed)?;
            }
            return Ok(feed);
        };

        file.verify_checksums()?;
        let has_namesake = feed.taken.lines == 0 && db.documents_named(&feed.name)?.next().is_some();
        if feed.id == 0 {
            feed.id = self.writer.reserve_id()?;
        }
        let (dates, added_before, bad_before) = (self.dates(), self.counts.added, self.bad_input.count);
        let mut reader = RecordReader {
            lines: file.lines(start.position)?,
            feed: feed.clone(),
            plan: self.plan,
            db: db.clone(),
            date: dates.of(file.metadata.modified().ok()),
            is_following: self.is_following,
            end: start,
            skipped: 0,
            malformed: 0,
        };
        let candidates = iter::from_fn(|| reader.next_candidate().inspect_err(|_| reader.malformed += 1).transpose());
        self.add_documents(candidates, Some(&mut feed))?;
        let RecordReader { end, date, skipped, malformed, .. } = reader;
        self.counts.skipped += skipped;
        if end.mark.lines == 0 {
            return Ok(feed);
        }

        feed.taken = if end.mark.lines > feed.taken.lines { end.mark } else { feed.taken };
        let is_too_old = date < dates.oldest;
        if is_too_old && !feed.was_stored {
            feed.expired = feed.taken.lines;
        }
        feed.was_stored |= !is_too_old;
        if self.plan.replace && feed.was_stored && !skips_earlier {
            self.replace(&feed.first_name, |stored| stored.feed() == Some(feed.id))?;
        } else if has_namesake && self.counts.added > added_before {
            let mut change = self.writer.change()?;
            change.count_edit();
            change.apply()?;
            if !self.is_following && !is_next_log {
                self.plan.monitor.warn(kept_beside(&feed.name));
            }
        }
        // A record that was too old, or that the annotator failed on, may be stored by a later run.
        let is_settled = !is_too_old && self.bad_input.count - bad_before == malformed;
        let edits = db.corpus()?.edits;
        feed.checked =
            (is_settled && (was_checked || !is_bookmarked)).then_some(Checked { mark: end.mark, options, edits });
        self.save_feed(&mut feed)?;
        self.bookmark(file, &feed, end);
        Ok(feed)
    }
}
