//! How long-running work reports progress to its caller, and how the caller stops it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::error::{Error, Result};

/// A report from running work: progress or a warning.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum MonitorEvent<'a> {
    /// A stage has advanced.
    #[non_exhaustive]
    Progress {
        /// What is being done, such as `counting`.
        stage: &'a str,
        /// How much of it is done.
        done: u64,
        /// How much there is in all, if that is known.
        total: Option<u64>,
        /// Figures to show beside it, such as the loss. May be empty.
        note: &'a str,
    },
    /// The work goes on, but the user should know this.
    Warning(&'a str),
}

type Observer = dyn Fn(MonitorEvent<'_>) + Send + Sync;

/// Receives progress and warnings, and can stop the work. Clones share both. The default ignores every event.
///
/// ```
/// use semlm::{Monitor, MonitorEvent};
///
/// let monitor = Monitor::new(|event| {
///     if let MonitorEvent::Warning(text) = event {
///         eprintln!("warning: {text}");
///     }
/// });
/// monitor.stop();
/// assert!(monitor.is_stopped());
/// ```
#[derive(Clone, Default)]
pub struct Monitor {
    observer: Option<Arc<Observer>>,
    stopped: Arc<AtomicBool>,
}

impl Monitor {
    /// A monitor that hands each event to `observer`, from any thread.
    pub fn new(observer: impl Fn(MonitorEvent<'_>) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), stopped: Arc::default() }
    }

    /// Asks the work to end at its next safe point.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    /// Whether [`stop`](Self::stop) was called.
    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// The flag that [`stop`](Self::stop) sets, for a signal handler to set too.
    pub(crate) fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.stopped)
    }

    /// A monitor with the same observer, for work that must finish even after a stop.
    pub(crate) fn unstoppable(&self) -> Self {
        Self { observer: self.observer.clone(), stopped: Arc::default() }
    }

    pub(crate) fn warn(&self, text: impl AsRef<str>) {
        self.emit(MonitorEvent::Warning(text.as_ref()));
    }

    /// Reports progress, and fails if the work should stop.
    pub(crate) fn progress(&self, stage: &str, done: u64, total: Option<u64>, note: &str) -> Result<()> {
        self.emit(MonitorEvent::Progress { stage, done, total, note });
        self.check()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_stopped() { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn emit(&self, event: MonitorEvent<'_>) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("stopped", &self.is_stopped()).finish_non_exhaustive()
    }
}
