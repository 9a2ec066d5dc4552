//! Input in the `sequences` format: each segment of new lines is one document.

use std::io::{self, Read};

use itertools::Itertools;

use super::IngestPlan;
use super::documents::{kept_beside, unique_fingerprint};
use super::feed::{LineFile, Place, Resumption, new_feed};
use super::ingestion::Ingestion;
use crate::corpus::{InputFormat, LinePosition, Lines, Source};
use crate::storage::{Appender, Change, Date, Extent, Feed, Mark, OpenLine, Origin, StoredDocument};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::unit::View;

const BYTES_PER_REPORT: u64 = 1 << 20;

/// A segment is known by all that its feed held up to its end, and by its view.
fn segment_fingerprint(view: View, end: Mark) -> u128 {
    let end = end.after(view.name().as_bytes());
    u128::from(end.lines) << 64 | u128::from(end.hash)
}

/// Takes the feed's open line out of the corpus, if it is still there, so that the whole line can take its place.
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
    change.withdraw(&Extent { view, sequences: kept.end..end })?;
    let (origin, extents) = (Origin::Lines { feed: feed.id, from, to: before }, vec![Extent { view, sequences: kept }]);
    let fingerprint = segment_fingerprint(view, before);
    change.amend_document(&last, &StoredDocument { origin, extents, fingerprint, ..last.clone() })
}

/// The lines that one reading took.
struct Segment {
    end: Place,
    first_line: Option<u64>,
    open_line: Option<OpenLine>,
}

/// Reads sequences to the end of `lines`, into `appender` if there is one.
///
/// While following, a last line without its line end is left for later, and a stop ends the segment early.
fn read_segment(
    lines: &mut Lines<impl Read>,
    from: Mark,
    mut appender: Option<&mut Appender>,
    plan: &IngestPlan,
    monitor: &Monitor,
    is_following: bool,
) -> Result<Segment> {
    let mut segment =
        Segment { end: Place { position: lines.position(), mark: from }, first_line: None, open_line: None };
    let mut next_report = lines.position().bytes + BYTES_PER_REPORT;
    loop {
        match plan.tolerate(lines.advance())? {
            None => continue,
            Some(true) if lines.is_terminated() || !is_following => segment.end.position = lines.position(),
            Some(_) => return Ok(segment),
        }
        let (before, is_open) = (segment.end.mark, !lines.is_terminated());
        if let Some(line) = plan.tolerate(lines.sequence())?.filter(|line| !line.is_empty()) {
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
            match monitor.progress("lines", segment.end.position.lines, None, "") {
                Err(_) if is_following => return Ok(segment),
                reported => reported?,
            }
        }
    }
}

impl Ingestion<'_> {
    pub fn line_views(&self) -> Vec<View> {
        let named = self.plan.views.iter().copied().unique().collect_vec();
        if named.is_empty() { vec![View::Tokens] } else { named }
    }

    /// The view of sequences that can be read only once.
    fn only_view(&self) -> Result<View> {
        let several = |_| Error::Usage("piped sequences go to one view; give --view once".into());
        self.line_views().into_iter().exactly_one().map_err(several)
    }

    pub(super) fn add_sequence_file(&mut self, file: &LineFile, view: View) -> Result<()> {
        let Some(Resumption { mut feed, place }) = self.recognise(file, Some(view))? else { return Ok(()) };
        let date = self.dating().date(file.metadata.modified().ok());
        match place {
            Some(place) => {
                let end = self.add_segment(&mut file.lines(place.position)?, &mut feed, place.mark, date)?;
                if feed.open_line.is_none() {
                    self.bookmark(file, &feed, end);
                }
            }
            None => self.pass_over(&mut feed)?,
        }
        self.checkpoint()
    }

    /// Adds sequences as one document. Unless `is_named`, they are always new.
    pub fn add_sequences(
        &mut self,
        name: &str,
        is_named: bool,
        sequences: impl Iterator<Item = Result<impl AsRef<str>>>,
    ) -> Result<()> {
        let mut lines = Joined { sequences: sequences.fuse(), line: io::Cursor::default(), failure: None };
        let outcome = self.add_stream(&mut lines, name, is_named);
        lines.failure.map_or(outcome, Err)
    }

    fn add_stream(&mut self, reader: impl Read, name: &str, is_named: bool) -> Result<()> {
        let (mut lines, date) = (Lines::new(reader, name), self.dating().date(None));
        if !is_named {
            return self.add_new_segment(&mut lines, name, date);
        }
        let mut feed = new_feed(name, Some(self.only_view()?), 0);
        self.add_segment(&mut lines, &mut feed, Mark::default(), date).map(drop)
    }

    /// Adds `sequences` or JSONL from a pipe, which has given `lines_passed` lines before.
    pub fn add_piped_lines(&mut self, reader: impl Read + Send, source: &Source, lines_passed: u64) -> Result<()> {
        let mut lines = Lines::resuming(reader, source.label(), LinePosition { lines: lines_passed, bytes: 0 });
        match source.format {
            InputFormat::Jsonl => self.add_piped_records(&mut lines, source),
            _ => self.add_new_segment(&mut lines, &source.name, self.dating().date(None)),
        }
    }

    fn add_new_segment(&mut self, lines: &mut Lines<impl Read>, name: &str, date: Date) -> Result<()> {
        if date < self.dating().oldest {
            self.counts.skipped += 1;
            return Ok(());
        }
        let view = self.only_view()?;
        let mut change = self.writer.change()?;
        let mut appender = change.append(view, None);
        if read_segment(lines, Mark::default(), Some(&mut appender), self.plan, &self.monitor, false)?.end.mark.lines
            == 0
        {
            return Ok(());
        }
        let (extents, fingerprint) = (vec![appender.finish()?], unique_fingerprint());
        let id = change.new_id();
        change.add_document(&StoredDocument {
            id,
            name: name.into(),
            date,
            fingerprint,
            origin: Origin::Piped,
            extents,
        })?;
        change.apply()?;
        self.counts.added += 1;
        Ok(())
    }

    /// Adds the rest of `lines`, which are at `from` in `feed`, and returns where it stopped.
    fn add_segment(&mut self, lines: &mut Lines<impl Read>, feed: &mut Feed, from: Mark, date: Date) -> Result<Place> {
        let (view, db) = (feed.view.unwrap_or(View::Tokens), self.writer.db().clone());
        let (is_wanted, is_following) = (date >= self.dating().oldest, self.watch.is_some());
        let mut change = self.writer.change()?;
        let mut appender = change.append(view, None);
        let segment =
            read_segment(lines, from, is_wanted.then_some(&mut appender), self.plan, &self.monitor, is_following)?;
        let (extents, to) = (vec![appender.finish()?], segment.end.mark);
        let fingerprint = segment_fingerprint(view, to);
        // An earlier state of a feed that has grown since. While following, it is a new log that starts alike.
        let is_stored = from.lines == 0
            && !(is_following || self.plan.replace)
            && db.find_document(&feed.name, fingerprint)?.is_some();
        if is_stored {
            self.counts.skipped += 1;
            return Ok(segment.end);
        } else if to == from {
            return self.pass_over(feed).map(|()| segment.end);
        }
        if is_wanted && !feed.was_stored && !(is_following || self.plan.replace) {
            let namesakes = db.documents_named(&feed.name)?;
            if namesakes.process_results(|mut stored| stored.any(|stored| stored.has(view)))? {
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
        (feed.taken, feed.open_line) = (to, segment.open_line);
        feed.was_stored |= is_wanted;
        change.put_feed(feed)?;
        if is_wanted {
            let (id, name, origin) = (change.new_id(), feed.name.clone(), Origin::Lines { feed: feed.id, from, to });
            change.add_document(&StoredDocument { id, name, date, fingerprint, origin, extents })?;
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
        self.counts.skipped += u64::from(self.watch.is_none());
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
struct Joined<I> {
    sequences: I,
    line: io::Cursor<Vec<u8>>,
    /// The caller's own error, which reading can only hint at.
    failure: Option<Error>,
}

impl<I: Iterator<Item = Result<S>>, S: AsRef<str>> Read for Joined<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            self.line.set_position(0);
            let lines = self.line.get_mut();
            lines.clear();
            for sequence in self.sequences.by_ref() {
                let sequence = sequence.map_err(|error| self.failure = Some(error));
                let sequence = sequence.map_err(|()| io::Error::other("the sequences failed"))?;
                lines.extend(sequence.as_ref().bytes().map(|byte| if byte == b'\n' { b' ' } else { byte }));
                lines.push(b'\n');
                if lines.len() >= buffer.len() {
                    break;
                }
            }
        }
        self.line.read(buffer)
    }
}
