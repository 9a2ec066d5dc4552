//! Input in the `sequences` format. The lines that one reading takes are a segment, which is stored as one document.

use std::io::{self, Read};

use itertools::Itertools;

use super::bad_input::BadInput;
use super::documents::{kept_beside, unique_fingerprint};
use super::feed::Start;
use super::ingestion::Ingestion;
use super::line_file::{LineFile, Place};
use crate::corpus::Lines;
use crate::storage::{Appender, Change, Date, Extent, Feed, Mark, OpenLine, Origin, StoredDocument};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::unit::View;

const BYTES_PER_REPORT: u64 = 1 << 20;

/// A segment is known by its view and by all the lines of its feed up to its end.
fn segment_fingerprint(feed: &Feed, view: View, end: Mark) -> u128 {
    let end = end.after(view.name().as_bytes());
    u128::from(end.lines) << 64 | u128::from(end.hash ^ feed.salt)
}

/// Takes the feed's unfinished last line out of the corpus, if it is still there, so that the whole line can follow.
pub(super) fn withdraw_open_line(change: &mut Change, feed: &Feed) -> Result<()> {
    let (Some(OpenLine { before, .. }), Some(view)) = (feed.open_line, feed.view) else { return Ok(()) };
    let last = change.db().documents_of_feed(feed.id)?.process_results(|documents| documents.last())?;
    let Some(last) = last else { return Ok(()) };
    let (Origin::Lines { from, to, .. }, [Extent { sequences, .. }]) = (last.origin, &last.extents[..]) else {
        return Ok(());
    };
    if to != feed.taken {
        return Ok(());
    } else if from == before {
        return change.remove_document(&last);
    }
    let (kept, end) = (sequences.start..sequences.end.saturating_sub(1), sequences.end);
    change.withdraw(&Extent { view, sequences: kept.end..end }, &last.metadata)?;
    let (origin, extents) = (Origin::Lines { feed: feed.id, from, to: before }, vec![Extent { view, sequences: kept }]);
    let fingerprint = segment_fingerprint(feed, view, before);
    change.amend_document(&last, &StoredDocument { origin, extents, fingerprint, ..last.clone() })
}

/// The lines that one reading took.
struct Segment {
    end: Place,
    /// The hash of the feed's first line, if that is among them.
    first_line: Option<u64>,
    open_line: Option<OpenLine>,
}

struct SegmentReader<'a> {
    bad_input: &'a mut BadInput,
    monitor: &'a Monitor,
    /// Whether a last line without its line end is left for later.
    leaves_open_line: bool,
    /// Whether a stop only ends the segment early. Otherwise it fails the reading, and nothing is stored.
    may_end_early: bool,
}

impl SegmentReader<'_> {
    /// Reads sequences to the end of `lines`, which are at `from` in their feed, into `appender` if there is one.
    fn read(self, lines: &mut Lines<impl Read>, from: Mark, mut appender: Option<&mut Appender>) -> Result<Segment> {
        let mut segment =
            Segment { end: Place { position: lines.position(), mark: from }, first_line: None, open_line: None };
        let mut next_report = lines.position().bytes + BYTES_PER_REPORT;
        loop {
            match self.bad_input.tolerate(lines.advance())? {
                None => continue,
                Some(true) if lines.is_terminated() || !self.leaves_open_line => {
                    segment.end.position = lines.position()
                }
                Some(_) => return Ok(segment),
            }
            let (before, is_open) = (segment.end.mark, !lines.is_terminated());
            if let Some(line) = self.bad_input.tolerate(lines.sequence())?.filter(|line| !line.is_empty()) {
                segment.end.mark = before.after(line.as_bytes());
                segment.first_line = segment.first_line.or((before.lines == 0).then_some(segment.end.mark.hash));
                segment.open_line = is_open.then_some(OpenLine { before, bytes: line.len() as u64 });
                if let Some(appender) = &mut appender {
                    if is_open {
                        appender.end_block()?;
                    }
                    appender.push(line)?;
                }
            }
            if segment.end.position.bytes >= next_report {
                next_report = segment.end.position.bytes + BYTES_PER_REPORT;
                match self.monitor.progress("lines", segment.end.position.lines, None, "") {
                    Err(_) if self.may_end_early => return Ok(segment),
                    reported => reported?,
                }
            }
        }
    }
}

impl Ingestion<'_> {
    pub(super) fn sequence_views(&self) -> Vec<View> {
        let named = self.plan.views.iter().copied().unique().collect_vec();
        if named.is_empty() { vec![View::Tokens] } else { named }
    }

    /// The view of sequences that can be read only once.
    fn only_view(&self) -> Result<View> {
        let several = |_| Error::Usage("piped sequences go to one view; give --view once".into());
        self.sequence_views().into_iter().exactly_one().map_err(several)
    }

    pub(super) fn add_sequence_file(&mut self, file: &LineFile, start: Start) -> Result<Feed> {
        let Start { mut feed, place, is_next_log, .. } = start;
        if let Some(place) = place {
            let date = self.dates().of(file.metadata.modified().ok());
            // A compressed file must be read to its checksum.
            let may_end_early = self.is_following && !file.source.is_packed();
            let mut lines = file.lines(place.position)?;
            let end = self.add_segment(&mut lines, &mut feed, place.mark, date, may_end_early, is_next_log)?;
            if feed.open_line.is_none() {
                self.bookmark(file, &feed, end);
            }
        } else {
            self.pass_over(&mut feed)?;
        }
        self.checkpoint().map(|()| feed)
    }

    /// Adds sequences as one document. Unless `is_named`, they are always new.
    pub fn add_sequences(
        &mut self,
        name: &str,
        is_named: bool,
        sequences: impl Iterator<Item = Result<impl AsRef<str>>>,
    ) -> Result<()> {
        let mut joined = Joined { sequences: sequences.fuse(), current: None, failure: None };
        let mut lines = Lines::new(&mut joined, name).limited(self.plan.line_limit());
        let outcome = if is_named {
            let (mut feed, date) = (Feed::new(name, Some(self.only_view()?), 0), self.dates().of(None));
            self.add_segment(&mut lines, &mut feed, Mark::default(), date, false, false).map(drop)
        } else {
            self.add_piped_sequences(&mut lines, name)
        };
        joined.failure.map_or(outcome, Err)
    }

    /// Adds the rest of `lines` as a document that belongs to no feed.
    pub(super) fn add_piped_sequences(&mut self, lines: &mut Lines<impl Read>, name: &str) -> Result<()> {
        let (view, dates) = (self.only_view()?, self.dates());
        let (date, first_line) = (dates.of(None), self.writer.db().corpus()?.view(view).head.added);
        let is_wanted = date >= dates.oldest;
        let styled = self.plan.styled(view, &self.writer.db().corpus()?);
        let mut change = self.writer.change()?;
        change.note_style(styled);
        // A pipe has no start to count its lines from, so they are numbered as the view numbers them.
        let mut appender = change.append_lines(view, first_line);
        let (bad_input, monitor) = (&mut self.bad_input, &self.monitor);
        let reader = SegmentReader { bad_input, monitor, leaves_open_line: false, may_end_early: false };
        if reader.read(lines, Mark::default(), is_wanted.then_some(&mut appender))?.end.mark.lines == 0 {
            return Ok(());
        } else if !is_wanted {
            self.counts.skipped += 1;
            return Ok(());
        }
        let extents = vec![appender.finish()?];
        let document = StoredDocument::new(change.new_id(), name, date, unique_fingerprint(), Origin::Piped);
        change.add_document(&StoredDocument { extents, metadata: self.plan.tags.clone(), ..document })?;
        change.apply()?;
        self.counts.added += 1;
        Ok(())
    }

    /// Adds the rest of `lines`, which are at `from` in `feed`, and returns where it stopped.
    fn add_segment(
        &mut self,
        lines: &mut Lines<impl Read>,
        feed: &mut Feed,
        from: Mark,
        date: Date,
        may_end_early: bool,
        is_next_log: bool,
    ) -> Result<Place> {
        let (view, db) = (feed.view.unwrap_or(View::Tokens), self.writer.db().clone());
        let is_wanted = date >= self.dates().oldest;
        let may_share_name = is_next_log || self.is_following || self.plan.replace;
        let mut change = self.writer.change()?;
        change.note_style(self.plan.styled(view, &db.corpus()?));
        let mut appender = change.append_lines(view, from.lines);
        let (bad_input, monitor) = (&mut self.bad_input, &self.monitor);
        let reader = SegmentReader { bad_input, monitor, leaves_open_line: self.is_following, may_end_early };
        let segment = reader.read(lines, from, is_wanted.then_some(&mut appender))?;
        let (extents, to) = (vec![appender.finish()?], segment.end.mark);
        if to == from {
            return self.pass_over(feed).map(|()| segment.end);
        }
        let fingerprint = segment_fingerprint(feed, view, to);
        if !may_share_name && !feed.was_stored && db.documents_named(&feed.name)?.next().is_some() {
            // This is an earlier state of a feed that has grown since.
            if from.lines == 0 && db.find_document(&feed.name, fingerprint)?.is_some() {
                self.counts.skipped += 1;
                return Ok(segment.end);
            }
            let namesakes = db.documents_named(&feed.name)?;
            if is_wanted && namesakes.process_results(|mut stored| stored.any(|stored| stored.has(view)))? {
                self.plan.monitor.warn(kept_beside(&feed.name));
            }
        }
        if from != feed.taken {
            withdraw_open_line(&mut change, feed)?;
        }
        if feed.id == 0 {
            feed.id = change.new_id();
        }
        feed.first_line = segment.first_line.unwrap_or(feed.first_line);
        feed.format1_lines = feed.format1_lines.min(from.lines);
        (feed.taken, feed.open_line) = (to, segment.open_line);
        feed.was_stored |= is_wanted;
        change.put_feed(feed)?;
        if is_wanted {
            let origin = Origin::Lines { feed: feed.id, from, to };
            let document = StoredDocument::new(change.new_id(), &feed.name, date, fingerprint, origin);
            change.add_document(&StoredDocument { extents, metadata: self.plan.tags.clone(), ..document })?;
        }
        change.apply()?;
        *if is_wanted { &mut self.counts.added } else { &mut self.counts.skipped } += 1;
        self.replace_other_feeds(feed).map(|()| segment.end)
    }

    /// Counts a feed that has no new lines, and notes its present name.
    fn pass_over(&mut self, feed: &mut Feed) -> Result<()> {
        if feed.taken.lines == 0 {
            return Ok(());
        }
        self.counts.skipped += u64::from(!self.is_following);
        self.save_feed(feed)?;
        self.replace_other_feeds(feed)
    }

    fn replace_other_feeds(&mut self, feed: &Feed) -> Result<()> {
        match feed.view {
            Some(view) if self.plan.replace && feed.was_stored => {
                self.replace(&feed.name, |stored| stored.feed() == Some(feed.id) || !stored.has(view))
            }
            _ => Ok(()),
        }
    }
}

/// Sequences as the bytes of a file that has one on each line.
struct Joined<I, S> {
    sequences: I,
    /// The sequence at hand, and how many of its bytes have been read.
    current: Option<(S, usize)>,
    /// The caller's own error, which `Read` cannot carry.
    failure: Option<Error>,
}

impl<I: Iterator<Item = Result<S>>, S: AsRef<str>> Read for Joined<I, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            let next = self.current.take().map(Ok).or_else(|| Some(self.sequences.next()?.map(|next| (next, 0))));
            let Some(next) = next else { break };
            let (sequence, done) = next.map_err(|error| {
                self.failure = Some(error);
                io::Error::other("the sequences failed")
            })?;
            let rest = &sequence.as_ref().as_bytes()[done..];
            let length = rest.len().min(buffer.len() - filled);
            for (to, &byte) in buffer[filled..].iter_mut().zip(rest) {
                *to = if byte == b'\n' { b' ' } else { byte };
            }
            filled += length;
            if let Some(end) = buffer.get_mut(filled) {
                *end = b'\n';
                filled += 1;
            } else {
                self.current = Some((sequence, done + length));
            }
        }
        Ok(filled)
    }
}
