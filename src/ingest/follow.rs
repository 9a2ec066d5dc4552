//! Following files, folders and a pipe as they grow, a batch at a time.

use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::ingestion::Ingestion;
use super::pipe::Pipe;
use super::watcher::Watcher;
use super::{IngestBatch, IngestPlan, Ingested};
use crate::corpus::{self, LineLimit};
use crate::support::error::{Error, Result};

/// How often the records of files that are gone are deleted, under a rolling window.
const FORGETTING_INTERVAL: Duration = Duration::from_secs(60);
/// How soon a stop is noticed while waiting.
const NAP: Duration = Duration::from_millis(20);

/// The files, folders and pipe to follow.
pub(crate) struct Followed {
    watcher: Watcher,
    pipe: Option<Pipe>,
    interval: Duration,
}

impl Followed {
    /// `interval` is the time between looks at the input.
    pub fn open(paths: &[impl AsRef<Path>], plan: &IngestPlan, interval: Duration) -> Result<Self> {
        let (mut watcher, mut pipe) = (Watcher::new(plan.format, interval), None);
        for path in paths.iter().map(AsRef::as_ref) {
            match corpus::discover(path, plan.format).next().transpose()?.filter(|_| path == "-" || !path.is_dir()) {
                None => watcher.add(path, None),
                Some(source) if source.path.is_some() && path.is_file() => watcher.add(path, Some(source.format)),
                Some(_) if pipe.is_some() => {
                    return Err(Error::Usage("only one pipe can be followed; join them first".into()));
                }
                Some(source) => pipe = Some(Pipe::open(source, LineLimit { may_skip: true, ..plan.line_limit() })?),
            }
        }
        Ok(Self { watcher, pipe, interval })
    }

    pub fn has_pipe(&self) -> bool {
        self.pipe.is_some()
    }
}

/// What a follower has done so far.
struct Progress {
    /// The counts when the caller was last told of a batch.
    reported: Ingested,
    /// The corpus revision that the models have learned. `None` before the first batch.
    published: Option<u64>,
    last_forgetting: Instant,
}

impl Ingestion<'_> {
    /// Adds what is new at each look, until it is stopped or the input ends. `each` is told of each batch.
    pub fn follow(&mut self, mut followed: Followed, mut each: impl FnMut(IngestBatch) -> Result<()>) -> Result<()> {
        self.is_following = true;
        let mut progress = Progress { reported: self.counts, published: None, last_forgetting: Instant::now() };
        let mut failure = None;
        loop {
            let started = self.begin_batch();
            let is_last = failure.is_some() || self.plan.monitor.is_stopped();
            let batch = self.look(&mut followed, is_last, &mut failure).and_then(|()| {
                let has_nothing_to_keep = failure.is_some() && self.counts == Ingested::default();
                if has_nothing_to_keep { Ok(()) } else { self.end_batch(&mut progress, started, &mut each) }
            });
            if let Err(error) = batch {
                self.note_failure(&mut failure, error);
            }
            // After a failure, one more batch stores what the pipe has delivered, since that cannot be read again.
            if is_last || (followed.pipe.is_none() && (failure.is_some() || followed.watcher.is_empty())) {
                return failure.map_or(Ok(()), Err);
            }
            while started.elapsed() < followed.interval && failure.is_none() && !self.plan.monitor.is_stopped() {
                match &mut followed.pipe {
                    None => std::thread::sleep(NAP.min(followed.interval)),
                    Some(pipe) => {
                        pipe.receive(NAP.min(followed.interval));
                        if pipe.is_full() || pipe.has_ended() {
                            break;
                        }
                    }
                }
            }
        }
    }

    /// The first failure is the run's result. Any other is a warning.
    fn note_failure(&self, failure: &mut Option<Error>, error: Error) {
        match failure {
            None => *failure = Some(error),
            Some(first) if first.to_string() == error.to_string() => {}
            Some(_) => self.plan.monitor.warn(error.to_string()),
        }
    }

    /// Adds what is new since the last look. The last look reads only the pipe, since files can wait for the next run.
    fn look(&mut self, followed: &mut Followed, is_last: bool, failure: &mut Option<Error>) -> Result<()> {
        if let Some(pipe) = &mut followed.pipe {
            let outcome = self.read_pipe(pipe, is_last);
            for error in [self.bad_input.postponed.take(), pipe.failure.take()].into_iter().flatten() {
                self.note_failure(failure, error);
            }
            followed.pipe.take_if(|pipe| pipe.has_ended());
            outcome?;
        }
        if is_last || failure.is_some() {
            return Ok(());
        }
        match self.read_changed_files(&mut followed.watcher) {
            // A signal from the terminal also reaches the parser's processes.
            Err(Error::Interrupted | Error::Parser(_)) if self.plan.monitor.is_stopped() => Ok(()),
            outcome => outcome,
        }
    }

    /// Stores every whole line that has arrived. Neither a stop nor a malformed line cuts that short.
    fn read_pipe(&mut self, pipe: &mut Pipe, is_last: bool) -> Result<()> {
        pipe.receive_ready(is_last);
        let mut outcome = Ok(());
        if pipe.waiting_bytes() > 0 || pipe.has_ended() {
            (self.monitor, self.bad_input.postpones) = (self.plan.monitor.unstoppable(), true);
            outcome = self.add_piped_lines(&mut pipe.lines, &pipe.source);
            (self.monitor, self.bad_input.postpones) = (self.plan.monitor.clone(), false);
        }
        if (is_last || pipe.has_ended()) && outcome.is_ok() && pipe.lines.has_unfinished_line() {
            let (label, line) = (pipe.source.label(), pipe.lines.position().lines + 1);
            self.plan
                .monitor
                .warn(format!("{label}:{line}: only the start of this line has arrived, so it is not stored"));
        }
        outcome
    }

    fn read_changed_files(&mut self, watcher: &mut Watcher) -> Result<()> {
        let (beside_logs, asked_for): (Vec<_>, Vec<_>) =
            watcher.look(&mut self.folders).into_iter().partition(|changed| changed.is_beside_log);
        self.add_sources(asked_for.into_iter().map(|changed| Ok(changed.source)))?;
        for source in beside_logs.into_iter().map(|changed| changed.source).unique_by(|source| source.path.clone()) {
            let outcome = self.add_line_source(&source.within(self.plan.window_bytes()), true);
            self.tolerate_unreadable(outcome)?;
        }
        watcher.retry(&std::mem::take(&mut self.postponed_files));
        Ok(())
    }

    /// Drops what has expired, publishes, and tells the caller.
    fn end_batch(
        &mut self,
        progress: &mut Progress,
        started: Instant,
        each: &mut impl FnMut(IngestBatch) -> Result<()>,
    ) -> Result<()> {
        self.expire()?;
        if progress.last_forgetting.elapsed() > FORGETTING_INTERVAL {
            self.forget_lost_files()?;
            progress.last_forgetting = Instant::now();
        }
        let revision = Some(self.writer.db().corpus()?.revision);
        if progress.published != revision {
            self.publish()?;
            progress.published = revision;
        }
        let (now, before) = (self.counts, std::mem::replace(&mut progress.reported, self.counts));
        let documents = Ingested {
            added: now.added - before.added,
            skipped: now.skipped - before.skipped,
            removed: now.removed - before.removed,
        };
        if documents.added + documents.removed > 0 {
            each(IngestBatch { documents, seconds: started.elapsed().as_secs_f64() })?;
        }
        Ok(())
    }
}
