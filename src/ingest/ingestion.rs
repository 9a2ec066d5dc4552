//! One run of ingest: its writer, its counts, and what ends each batch.

use std::iter;
use std::time::{Instant, SystemTime};

use itertools::Itertools;

use super::feed::{self, Watch};
use super::remove::{Reason, remove_all};
use super::{COMMIT_INTERVAL, IngestPlan, Ingested};
use crate::corpus::{InputFormat, Source};
use crate::english::Annotator;
use crate::storage::{Date, StoredDocument, Writer, date_of};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// Called once a batch is committed, with whether the input is being followed. It updates the models.
type AfterBatch<'a> = &'a dyn Fn(&Writer, bool) -> Result<()>;

/// A file's seen_file waits in memory until the pipeline has stored its documents.
const MAX_HELD_SEEN_FILES: usize = 4096;

pub(crate) struct Ingestion<'a> {
    pub(super) plan: &'a IngestPlan,
    /// The plan's own, except while work that must finish is under way.
    pub(super) monitor: Monitor,
    after_batch: AfterBatch<'a>,
    pub annotator: &'a Annotator,
    pub writer: Writer,
    pub counts: Ingested,
    /// `Some` while following.
    pub(super) watch: Option<Watch>,
    /// No stored document is older.
    expired_before: Date,
    last_commit: Instant,
}

/// Decides what is added under which date.
#[derive(Clone, Copy)]
pub(super) struct Dating {
    date: Option<Date>,
    /// The start of the rolling window.
    pub oldest: Date,
}

impl Dating {
    pub fn date(self, modified: Option<SystemTime>) -> Date {
        self.date.unwrap_or_else(|| date_of(modified.unwrap_or_else(SystemTime::now)))
    }
}

impl Ingestion<'_> {
    /// Runs `work` with the store's writer. What it added is kept even if it fails.
    pub fn run(
        writer: Writer,
        plan: &IngestPlan,
        annotator: &Annotator,
        after_batch: AfterBatch,
        work: impl FnOnce(&mut Ingestion) -> Result<()>,
    ) -> Result<Ingested> {
        let mut ingestion = Ingestion {
            plan,
            monitor: plan.monitor.clone(),
            after_batch,
            annotator,
            writer,
            counts: Ingested::default(),
            watch: None,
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

    pub(super) fn dating(&self) -> Dating {
        let start = self.plan.keep.and_then(|keep| SystemTime::now().checked_sub(keep));
        Dating { date: self.plan.date.map(date_of), oldest: start.map_or(Date::MIN, date_of).max(self.expired_before) }
    }

    pub fn add_sources(&mut self, sources: impl Iterator<Item = Result<Source>> + Send) -> Result<()> {
        let window_bytes = self.plan.budget.memory() / 2;
        let sources = sources.map(move |source| source.map(|source| source.within(window_bytes)));
        let has_lines = |source: &Source| matches!(source.format, InputFormat::Sequences | InputFormat::Jsonl);
        let most_files = if self.plan.keep.is_some() { MAX_HELD_SEEN_FILES } else { usize::MAX };
        let mut sources = sources.peekable();
        while let Some(source) = sources.next().transpose()? {
            if has_lines(&source) {
                let outcome = self.add_line_file(&source);
                self.tolerate_unreadable(outcome)?;
            } else {
                // Neighbours share a pipeline, so that small files too are annotated in parallel.
                let neighbours = sources.peeking_take_while(|next| next.as_ref().is_ok_and(|next| !has_lines(next)));
                self.add_document_files(iter::once(source).chain(neighbours.flatten()).take(most_files))?;
            }
        }
        Ok(())
    }

    fn add_line_file(&mut self, source: &Source) -> Result<()> {
        match (feed::LineFile::open(source)?, source.format) {
            (Some(file), InputFormat::Jsonl) => self.add_record_file(&file),
            (Some(file), _) => self.line_views().into_iter().try_for_each(|view| self.add_sequence_file(&file, view)),
            (None, _) => self.add_piped_lines(source.open()?, source, 0),
        }
    }

    /// A followed file that vanishes or cannot be read is no reason to stop following the others.
    pub fn tolerate_unreadable(&self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(Error::Io { path, source }) if self.watch.is_some() => {
                if source.kind() != std::io::ErrorKind::NotFound {
                    self.plan.monitor.warn(format!("{}: {source}; waiting for it to change", path.display()));
                }
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Between documents: reports progress, and commits now and then.
    pub fn checkpoint(&mut self) -> Result<()> {
        if self.last_commit.elapsed() > COMMIT_INTERVAL && self.counts.added > 0 {
            if self.watch.is_some() { self.publish() } else { self.commit() }?;
        }
        self.monitor.progress("documents", self.counts.added + self.counts.skipped, None, "")
    }

    fn commit(&mut self) -> Result<()> {
        self.writer.commit()?;
        self.last_commit = Instant::now();
        Ok(())
    }

    /// Commits, and brings the models up to date.
    pub fn publish(&mut self) -> Result<()> {
        self.commit()?;
        (self.after_batch)(&self.writer, self.watch.is_some())?;
        self.writer.reclaim()?;
        self.last_commit = Instant::now();
        Ok(())
    }

    /// Starts the clock of a batch.
    pub fn begin_batch(&mut self) -> Instant {
        self.last_commit = Instant::now();
        self.last_commit
    }

    /// Drops what has fallen out of the rolling window.
    pub fn expire(&mut self) -> Result<()> {
        let (db, oldest) = (self.writer.db().clone(), self.dating().oldest);
        let expired = db.documents_dated(self.expired_before..oldest)?;
        self.counts.removed += remove_all(&mut self.writer, expired, Reason::Expired)?;
        self.expired_before = oldest;
        Ok(())
    }

    /// Under a rolling window, forgets the files that are gone, but for feeds that have documents left.
    pub fn forget_lost_files(&mut self) -> Result<()> {
        if self.plan.keep.is_none() {
            return Ok(());
        }
        let db = self.writer.db().clone();
        for feed in db.feeds()? {
            let feed = feed?;
            if !feed.file.as_ref().is_some_and(feed::is_in_place) && !db.feed_has_other_than(feed.id, &[])? {
                let mut change = self.writer.change()?;
                change.forget_feed(&feed)?;
                change.apply()?;
            }
        }
        self.writer.forget_lost_seen_files(|file| feed::identity_at(file.path()))
    }

    /// Removes the documents called `name` that are not to be kept.
    pub fn replace(&mut self, name: &str, is_kept: impl Fn(&StoredDocument) -> bool) -> Result<()> {
        let db = self.writer.db().clone();
        let others = db.documents_named(name)?.filter_ok(|document| !is_kept(document));
        self.counts.removed += remove_all(&mut self.writer, others, Reason::Asked)?;
        Ok(())
    }
}
