//! Adding the documents of other stores.

use std::path::Path;
use std::time::Instant;

use foldhash::HashMap;
use itertools::Itertools;

use super::sequences::withdraw_open_line;
use super::{COMMIT_INTERVAL, Ingested};
use crate::storage::{Change, Db, Extent, Feed, Mark, Origin, Scope, SnapshotFile, StoredDocument, Writer};
use crate::support::budget::Budget;
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::shares;

/// Adds the documents of the stores or snapshots at `others`. What was added is kept even if it fails.
pub(crate) fn merge(
    writer: Writer,
    others: &[impl AsRef<Path>],
    budget: Budget,
    monitor: &Monitor,
) -> Result<Ingested> {
    let mut merger = Merger {
        writer,
        counts: Ingested::default(),
        namesakes: 0,
        paired: HashMap::default(),
        last_commit: Instant::now(),
    };
    let outcome = others.iter().try_for_each(|other| merge_one(&mut merger, other.as_ref(), budget, monitor));
    let Merger { writer, counts, .. } = merger;
    writer.close_after(outcome, counts.added > 0).map(|()| counts)
}

fn merge_one(merger: &mut Merger, other: &Path, budget: Budget, monitor: &Monitor) -> Result<()> {
    let (staging, cache_bytes) = (merger.writer.db().staging(), shares::SOURCE_STORE_CACHE.of(budget));
    let source = if other.is_file() {
        // A damaged shard must add nothing. Shards are merged once, so one of format 1 stays out of the user's cache.
        let snapshot = SnapshotFile::open(other)?;
        snapshot.check()?;
        snapshot.reader(cache_bytes, Some(&staging), monitor)?
    } else {
        Db::open(other, Scope::Everything, cache_bytes)?
    };
    let name = other.display();
    let (theirs, ours) = (source.corpus()?, merger.writer.db().corpus()?);
    for view in theirs.filled_views() {
        ours.require_style(theirs.styled(view), &format!("ingest the documents of {name} again in that style"))?;
    }
    if theirs.documents == 0 {
        monitor.warn(format!("{name} holds no documents, and models are not merged"));
    }
    merger.paired.clear();
    for document in source.documents()? {
        merger.writer.speed_up_lookups(shares::NAME_FILTER.of(budget))?;
        let is_added = merger.add(&source, document?)?;
        *if is_added { &mut merger.counts.added } else { &mut merger.counts.skipped } += 1;
        if merger.last_commit.elapsed() > COMMIT_INTERVAL {
            merger.writer.commit()?;
            merger.last_commit = Instant::now();
        }
        monitor.progress("documents", merger.counts.added + merger.counts.skipped, None, "")?;
    }
    match std::mem::take(&mut merger.namesakes) {
        0 => {}
        count => monitor.warn(format!("{name} has other content under {count} stored names; both are kept")),
    }
    Ok(())
}

struct Merger {
    writer: Writer,
    counts: Ingested,
    namesakes: u64,
    /// For each of our feeds that is the same file as a feed of the store at hand, that feed. Two feeds of one store
    /// are two logs, however alike their lines are, so they never both pair with one of ours.
    paired: HashMap<u64, u64>,
    last_commit: Instant,
}

/// How much of another store's segment a feed of ours has already.
enum Overlap {
    /// We have all of it.
    Held,
    /// Our feed ends at this mark, which is at the segment's start or within it.
    Continues(Mark),
}

impl Merger {
    /// Returns whether it added anything.
    fn add(&mut self, source: &Db, theirs: StoredDocument) -> Result<bool> {
        let db = self.writer.db().clone();
        if let Some(ours) = db.find_document(&theirs.name, theirs.fingerprint)? {
            self.paired.extend(ours.feed().zip(theirs.feed()));
            return self.gain_views(source, &theirs, &ours);
        }
        let (mut document, mut lines_held) = (theirs.clone(), 0);
        let mut has_namesake = theirs.origin != Origin::Piped && db.documents_named(&theirs.name)?.next().is_some();
        let mut change = self.writer.change()?;
        if let Origin::Lines { feed, mut from, to } = theirs.origin {
            let their_feed = source.feed(feed)?;
            let Some(their_feed) = their_feed else { return Err(source.damaged("a document's feed is missing")) };
            let mut feed = match our_feed(&db, source, &their_feed, &theirs, &self.paired)? {
                Some((ours, Overlap::Held)) => {
                    self.paired.insert(ours.id, their_feed.id);
                    return Ok(false);
                }
                Some((ours, Overlap::Continues(mark))) => {
                    if ours.view.is_some() && mark != ours.taken {
                        withdraw_open_line(&mut change, &ours)?;
                    }
                    has_namesake &= ours.view.is_none() && theirs.name != ours.first_name;
                    (lines_held, from) = (mark.lines - from.lines, mark);
                    ours
                }
                None => Feed { id: change.new_id(), taken: Mark::default(), ..their_feed.clone() },
            };
            if to.lines >= feed.taken.lines {
                (feed.taken, feed.open_line) = (to, their_feed.open_line.filter(|_| their_feed.taken == to));
                (feed.first_line, feed.format1_lines) = (their_feed.first_line, their_feed.format1_lines);
            }
            (feed.was_stored, feed.checked) = (true, None);
            self.paired.insert(feed.id, their_feed.id);
            change.put_feed(&feed)?;
            document.origin = Origin::Lines { feed: feed.id, from, to };
        }
        document.id = change.new_id();
        for extent in &mut document.extents {
            *extent = copy(&mut change, source, extent, lines_held)?;
        }
        document.text = None;
        change.copy_text(source, &theirs, &mut document, theirs.extents.iter().map(|extent| extent.view))?;
        change.add_document(&document)?;
        if has_namesake {
            change.count_edit();
        }
        change.apply()?;
        self.namesakes += u64::from(has_namesake);
        Ok(true)
    }

    /// Gives our document the views and the metadata that only theirs has.
    fn gain_views(&mut self, source: &Db, theirs: &StoredDocument, ours: &StoredDocument) -> Result<bool> {
        let missing = theirs.extents.iter().filter(|extent| !ours.has(extent.view)).collect_vec();
        let mut metadata = theirs.metadata.clone();
        metadata.extend(ours.metadata.clone());
        if missing.is_empty() && metadata == ours.metadata {
            return Ok(false);
        }
        let (mut change, mut gained) = (self.writer.change()?, ours.clone());
        change.relabel(&mut gained, metadata)?;
        if !missing.is_empty() {
            change.copy_text(source, theirs, &mut gained, missing.iter().map(|extent| extent.view))?;
        }
        for extent in missing {
            gained.extents.push(copy(&mut change, source, extent, 0)?);
        }
        gained.credit(theirs.annotator.as_deref());
        change.amend_document(ours, &gained)?;
        change.apply().map(|()| true)
    }
}

/// Appends an extent of `source`, less its first `passed` sequences. Each sequence stays on its side of a held-out split.
fn copy(change: &mut Change, source: &Db, extent: &Extent, passed: u64) -> Result<Extent> {
    if extent.len() > 0 {
        change.note_style(source.corpus()?.styled(extent.view));
    }
    let (mut appender, start) = (change.append_lines(extent.view, 0), extent.sequences.start + passed);
    for block in source.live_parts(extent.view, start..extent.sequences.end)? {
        let mut block = block?;
        block.drop_first(start.saturating_sub(block.first));
        appender.copy(block)?;
    }
    appender.finish()
}

/// The feed of ours that is the same file as `their_feed`, which `theirs` came from.
fn our_feed(
    db: &Db,
    source: &Db,
    their_feed: &Feed,
    theirs: &StoredDocument,
    paired: &HashMap<u64, u64>,
) -> Result<Option<(Feed, Overlap)>> {
    let Origin::Lines { from, to, .. } = theirs.origin else { return Ok(None) };
    let mut feeds = db.feeds_like(their_feed.view, &their_feed.name, their_feed.first_line, None)?;
    feeds.retain(|ours| {
        (ours.first_name == their_feed.first_name || ours.name == their_feed.name)
            && ours.may_start_with(their_feed.first_line)
            && paired.get(&ours.id).is_none_or(|&id| id == their_feed.id)
    });
    // The next segment of a feed that is being merged needs no reading.
    feeds.sort_by_key(|ours| ours.taken != from);
    for ours in feeds {
        // JSONL records are told apart one by one, so any feed that starts alike will do.
        let overlap = if ours.view.is_none() || ours.taken == from {
            Some(Overlap::Continues(from))
        } else if let Some(mark) =
            find_mark(source, theirs, |mark, line| mark == ours.taken || ours.is_completed_by(mark, line))?
        {
            Some(Overlap::Continues(mark))
        } else {
            holds(db, &ours, their_feed, to)?.then_some(Overlap::Held)
        };
        if let Some(overlap) = overlap {
            return Ok(Some((ours, overlap)));
        }
    }
    Ok(None)
}

/// Whether our feed has all the lines of theirs up to the mark `end`.
fn holds(db: &Db, ours: &Feed, theirs: &Feed, end: Mark) -> Result<bool> {
    let spans_end =
        |segment: &StoredDocument| matches!(segment.origin, Origin::Lines { to, .. } if to.lines >= end.lines);
    let Some(segment) = db.documents_of_feed(ours.id)?.filter_ok(spans_end).next().transpose()? else {
        return Ok(ours.taken == end);
    };
    let is_end = |mark: Mark, line: &[u8]| {
        mark.after(line) == end || (theirs.taken == end && theirs.is_completed_by(mark, line))
    };
    Ok(find_mark(db, &segment, is_end)?.is_some())
}

/// The mark before the first line of a segment that is `wanted`.
fn find_mark(db: &Db, segment: &StoredDocument, wanted: impl Fn(Mark, &[u8]) -> bool) -> Result<Option<Mark>> {
    let (Origin::Lines { from: mut mark, .. }, [extent]) = (segment.origin, &segment.extents[..]) else {
        return Ok(None);
    };
    for block in db.live_blocks(extent.view, extent.sequences.clone())? {
        for line in block?.lines().map(str::as_bytes) {
            if wanted(mark, line) {
                return Ok(Some(mark));
            }
            mark = mark.after(line);
        }
    }
    Ok(None)
}
