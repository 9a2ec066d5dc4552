//! Scored documents as a stream that Python pulls from.

use std::path::PathBuf;
use std::process;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use pyo3::prelude::*;
use semlm::{Budget, Error, FilterOptions, Monitor, MonitorEvent};

use crate::convert::{Options, exception, set};
use crate::model::Model;
use crate::work;

/// How many records may wait for Python.
const RECORDS_AHEAD: usize = 64;

pub fn options(given: &Options<'_>) -> PyResult<FilterOptions> {
    let mut options = FilterOptions::default();
    options.input = given.input()?;
    options.input.budget = given.limits()?.apply(Budget::for_queries());
    options.against = given.get::<Option<Py<Model>>>("against")?.map(|other| other.get().model.clone());
    set!(options, given: max_perplexity, max_difference, keep_best, field_prefix, tokenised, force);
    Ok(options)
}

enum Message {
    Record(String),
    Warning(String),
    Failure(Error),
    End,
}

/// The records that a thread is scoring. Dropping this stops it.
#[pyclass(frozen, module = "semlm._native")]
pub struct Records {
    messages: Receiver<Message>,
    monitor: Monitor,
    worker: Option<JoinHandle<()>>,
    /// The process that has the thread.
    process: u32,
}

impl Records {
    pub fn start(model: semlm::Model, paths: Vec<PathBuf>, options: FilterOptions) -> PyResult<Self> {
        let (sender, messages): (Sender<Message>, _) = bounded(RECORDS_AHEAD);
        let warner = sender.clone();
        let monitor = Monitor::new(move |event| {
            if let MonitorEvent::Warning(text) = event {
                let _ = warner.send(Message::Warning(text.into()));
            }
        });
        let model = model.with_monitor(monitor.clone());
        let worker = thread::Builder::new().spawn(move || {
            let send =
                |kept: semlm::ScoredDocument| sender.send(Message::Record(kept.json)).or(Err(Error::Interrupted));
            let outcome = model.score_documents(&paths, &options, send);
            let _ = sender.send(outcome.map_or_else(Message::Failure, |_| Message::End));
        })?;
        Ok(Self { messages, monitor, worker: Some(worker), process: process::id() })
    }
}

#[pymethods]
impl Records {
    /// The next record's JSON, or `None` after the last.
    fn next(&self, py: Python<'_>) -> PyResult<Option<String>> {
        if self.process != process::id() {
            let cause = "this stream of documents was started before a fork; call score_documents again";
            return Err(exception(py, Error::Unsupported(cause.into())));
        }
        loop {
            let has_ended = self.worker.as_ref().is_none_or(JoinHandle::is_finished);
            let waited = || py.detach(|| self.messages.recv_timeout(work::SIGNAL_INTERVAL));
            match self.messages.try_recv().or_else(|_| waited()) {
                Ok(Message::Record(json)) => return Ok(Some(json)),
                Ok(Message::Warning(text)) => work::warn(py, &text)?,
                Ok(Message::Failure(error)) => return Err(exception(py, error)),
                Ok(Message::End) => return Ok(None),
                Err(RecvTimeoutError::Timeout) if !has_ended => py.check_signals()?,
                Err(_) => return Err(exception(py, Error::Interrupted)),
            }
        }
    }
}

impl Drop for Records {
    fn drop(&mut self) {
        self.monitor.stop();
        let parts = (std::mem::replace(&mut self.messages, crossbeam_channel::never()), self.worker.take());
        match parts {
            // The thread has the store open, which must be closed before the process exits.
            (messages, Some(worker)) if self.process == process::id() => {
                drop(messages);
                let _ = worker.join();
            }
            // A fork has no such thread, and may have copied a lock that the thread held.
            parts => std::mem::forget(parts),
        }
    }
}
