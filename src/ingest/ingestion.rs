//! One run of ingestion: its writer, its counts, and what ends each batch.

use std::io::{ErrorKind, Read};
use std::iter;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use foldhash::HashSet;
use itertools::Itertools;
use quick_cache::unsync::Cache;

use super::bad_input::BadInput;
use super::decision::Rules;
use super::document_files::open_verified;
use super::feed::Bookmark;
use super::line_file::{identity_at, is_in_place};
use super::remove::{Reason, remove_all};
use super::rotation::Folders;
use super::{COMMIT_INTERVAL, IngestPlan, Ingested};
use crate::corpus::{InputFormat, LineLimit, Lines, Source};
use crate::english::Annotator;
use crate::storage::{Date, StoredDocument, Writer, date_of};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::shares;
use crate::support::unit::View;

/// Under a rolling window, a record of each file waits in memory until its documents are stored. This bounds them.
const MAX_FILES_AT_ONCE: usize = 4096;
const MAX_BOOKMARKS: usize = 4096;

/// Updates the models once a batch is committed. It is told whether the input is being followed.
type AfterBatch<'a> = &'a dyn Fn(&Writer, bool) -> Result<()>;

/// A file's inode, with the view that its lines go to. JSONL has no view.
type FileInView = (u64, Option<View>);

pub(crate) struct Ingestion<'a> {
    pub(super) plan: &'a IngestPlan,
    pub(super) annotator: &'a Annotator,
    after_batch: AfterBatch<'a>,
    pub(super) writer: Writer,
    /// The plan's monitor, or one that cannot be stopped while a pipe's lines are being stored.
    pub(super) monitor: Monitor,
    pub(super) bad_input: BadInput,
    pub(super) counts: Ingested,
    pub(super) is_following: bool,
    pub(super) bookmarks: Cache<FileInView, Bookmark>,
    /// The folders that this batch has listed.
    pub(super) folders: Folders,
    /// The rotated logs that this batch has read ahead of their turn.
    pub(super) recovered: HashSet<FileInView>,
    /// Files to look at again in the next batch, even if they do not change.
    pub(super) postponed_files: HashSet<PathBuf>,
    /// No stored document is older.
    expired_before: Date,
    last_commit: Instant,
}

#[derive(Clone, Copy)]
pub(super) struct Dates {
    /// `--date`.
    given: Option<Date>,
    /// The start of the rolling window.
    pub oldest: Date,
}

impl Dates {
    /// The date of input that was last modified then. A pipe's is the present.
    pub fn of(self, modified: Option<SystemTime>) -> Date {
        self.given.unwrap_or_else(|| date_of(modified.unwrap_or_else(SystemTime::now)))
    }
}

impl Ingestion<'_> {
    /// Runs `work`, and closes the writer. What was added is kept even if the work fails.
    pub fn run(
        writer: Writer,
        plan: &IngestPlan,
        annotator: &Annotator,
        after_batch: AfterBatch,
        work: impl FnOnce(&mut Ingestion) -> Result<()>,
    ) -> Result<Ingested> {
        let corpus = writer.db().corpus()?;
        for view in plan.document_views() {
            corpus.require_style(plan.styled(view, &corpus), "leave out --units, or use another store")?;
        }
        let mut ingestion = Ingestion {
            plan,
            annotator,
            after_batch,
            writer,
            monitor: plan.monitor.clone(),
            bad_input: BadInput::new(plan.skip_bad, plan.monitor.clone()),
            counts: Ingested::default(),
            is_following: false,
            bookmarks: Cache::new(MAX_BOOKMARKS),
            folders: Folders::default(),
            recovered: HashSet::default(),
            postponed_files: HashSet::default(),
            expired_before: Date::MIN,
            last_commit: Instant::now(),
        };
        let outcome = work(&mut ingestion);
        let Ingestion { writer, counts, .. } = ingestion;
        writer.close_after(outcome, counts.added > 0).map(|()| counts)
    }

    /// Adds input that is not followed, and publishes it. `label` is what messages call it.
    pub fn one_batch(&mut self, label: &str, add: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        add(self)?;
        if self.counts.added + self.counts.skipped == 0 {
            return Err(Error::input(label, None, "it is empty, so there is nothing to ingest"));
        }
        self.expire()?;
        self.forget_lost_files()?;
        self.publish()
    }

    pub(super) fn rules(&self) -> Rules {
        Rules { replaces: self.plan.replace, is_following: self.is_following, has_window: self.plan.keep.is_some() }
    }

    pub(super) fn dates(&self) -> Dates {
        let start = self.plan.keep.and_then(|keep| SystemTime::now().checked_sub(keep));
        Dates { given: self.plan.date.map(date_of), oldest: start.map_or(Date::MIN, date_of).max(self.expired_before) }
    }

    pub fn add_sources(&mut self, sources: impl Iterator<Item = Result<Source>> + Send) -> Result<()> {
        let window_bytes = self.plan.window_bytes();
        let sources = sources.map_ok(move |source| source.within(window_bytes));
        let has_lines = |source: &Source| source.format.has_record_per_line();
        let most_files = if self.plan.keep.is_some() { MAX_FILES_AT_ONCE } else { usize::MAX };
        let mut sources = sources.peekable();
        while let Some(source) = sources.next().transpose()? {
            if has_lines(&source) {
                let outcome = self.add_line_source(&source, false);
                self.tolerate_unreadable(outcome)?;
            } else {
                // Consecutive files share a pipeline, so that small files too are annotated in parallel.
                let following = sources.peeking_take_while(|next| next.as_ref().is_ok_and(|next| !has_lines(next)));
                self.add_document_files(iter::once(source).chain(following.flatten()).take(most_files))?;
            }
        }
        Ok(())
    }

    /// Adds the `sequences` or JSONL of a pipe that is not followed.
    pub(super) fn add_piped(&mut self, source: &Source) -> Result<()> {
        let reader = open_verified(source, &self.writer.db().staging())?;
        let limit = LineLimit { may_skip: true, ..self.plan.line_limit() };
        self.add_piped_lines(&mut Lines::new(reader, source.label()).limited(limit), source)
    }

    pub(super) fn add_piped_lines(&mut self, lines: &mut Lines<impl Read + Send>, source: &Source) -> Result<()> {
        match source.format {
            InputFormat::Jsonl => self.add_piped_records(lines, source),
            _ => self.add_piped_sequences(lines, &source.name),
        }
    }

    /// A followed file that vanishes or cannot be read is no reason to stop following the others.
    pub(super) fn tolerate_unreadable(&self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(Error::Io { path, source }) if self.is_following => {
                if source.kind() != ErrorKind::NotFound {
                    self.plan.monitor.warn(format!("{}: {source}; waiting for it to change", path.display()));
                }
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Between documents: reports progress, and commits now and then.
    pub(super) fn checkpoint(&mut self) -> Result<()> {
        self.writer.speed_up_lookups(shares::NAME_FILTER.of(self.plan.budget))?;
        if self.last_commit.elapsed() > COMMIT_INTERVAL && self.counts.added > 0 {
            // An update can fail, which must not happen while a pipe's lines wait to be stored.
            if self.is_following && !self.bad_input.postpones { self.publish() } else { self.commit() }?;
        }
        self.monitor.progress("documents", self.counts.added + self.counts.skipped, None, "")
    }

    fn commit(&mut self) -> Result<()> {
        self.writer.commit()?;
        self.last_commit = Instant::now();
        Ok(())
    }

    /// Commits, and brings the models up to date.
    pub(super) fn publish(&mut self) -> Result<()> {
        self.commit()?;
        (self.after_batch)(&self.writer, self.is_following)?;
        self.writer.reclaim()?;
        self.last_commit = Instant::now();
        Ok(())
    }

    /// Forgets what holds for one batch only, and returns the time.
    pub(super) fn begin_batch(&mut self) -> Instant {
        (self.folders, self.recovered) = Default::default();
        self.last_commit = Instant::now();
        self.last_commit
    }

    /// Drops what has fallen out of the rolling window.
    pub(super) fn expire(&mut self) -> Result<()> {
        let (db, oldest) = (self.writer.db().clone(), self.dates().oldest);
        let expired = db.documents_dated(self.expired_before..oldest)?;
        self.counts.removed += remove_all(&mut self.writer, expired, Reason::Expired)?;
        self.expired_before = oldest;
        Ok(())
    }

    /// Under a rolling window, deletes the records of files that are gone. A feed stays while it has documents.
    pub(super) fn forget_lost_files(&mut self) -> Result<()> {
        if self.plan.keep.is_none() {
            return Ok(());
        }
        let db = self.writer.db().clone();
        for feed in db.feeds()? {
            let feed = feed?;
            if !feed.file.as_ref().is_some_and(is_in_place) && !db.feed_has_other_than(feed.id, &[])? {
                let mut change = self.writer.change()?;
                change.forget_feed(&feed)?;
                change.apply()?;
            }
        }
        self.writer.forget_lost_seen_files(|file| identity_at(file.path()))
    }

    /// Removes the documents called `name` that are not to be kept.
    pub(super) fn replace(&mut self, name: &str, is_kept: impl Fn(&StoredDocument) -> bool) -> Result<()> {
        let db = self.writer.db().clone();
        let others = db.documents_named(name)?.filter_ok(|document| !is_kept(document));
        self.counts.removed += remove_all(&mut self.writer, others, Reason::Asked)?;
        Ok(())
    }
}
