//! Running Rust without the interpreter's lock.
//!
//! Python runs its signal handlers only on its main thread, and many iterators belong to the thread that made them. So
//! long work gets a thread of its own, and the caller's thread watches for Ctrl-C, shows warnings and feeds it input.

use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, SendTimeoutError, bounded, unbounded};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyIterator;
use semlm::{Error, Monitor, MonitorEvent, Result};

use crate::convert::exception;

pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// For work so short that starting a thread would show.
pub fn run_briefly<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(work).map_err(|error| exception(py, error))
}

/// Runs `work` until it ends, or a signal's handler raises. That stops the monitor.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(Monitor) -> Result<T> + Send) -> PyResult<T> {
    supervise(py, work, |_| Ok(()))
}

/// As [`run`], handing `work` the items of an iterator of lists. If that raises, the items end in an error.
pub fn run_fed<'py, Item: FromPyObjectOwned<'py> + Send, T: Send>(
    batches: Bound<'py, PyIterator>,
    work: impl FnOnce(Monitor, &mut (dyn Iterator<Item = Result<Item>> + Send)) -> Result<T> + Send,
) -> PyResult<T> {
    let py = batches.py();
    // `None` marks the end, so that a feed which breaks off never passes for a whole one.
    let (sender, receiver) = bounded::<Option<Vec<Item>>>(2);
    let fed = move |monitor| {
        let items = receiver.iter().map(Ok).chain([Err(Error::Interrupted)]).map_while(Result::transpose);
        let mut items = items.fuse().flat_map(|batch| match batch {
            Ok(batch) => Vec::from_iter(batch.into_iter().map(Ok)),
            Err(error) => vec![Err(error)],
        });
        work(monitor, &mut items)
    };
    supervise(py, fed, move |attend| {
        for batch in batches.map(|batch| batch?.extract().map(Some)).chain([Ok(None)]) {
            let mut batch = batch?;
            loop {
                attend()?;
                match py.detach(|| sender.send_timeout(batch, SIGNAL_INTERVAL)) {
                    Ok(()) => break,
                    Err(SendTimeoutError::Timeout(unsent)) => batch = unsent,
                    Err(SendTimeoutError::Disconnected(_)) => return Ok(()),
                }
            }
        }
        Ok(())
    })
}

fn supervise<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(Monitor) -> Result<T> + Send,
    feed: impl FnOnce(&dyn Fn() -> PyResult<()>) -> PyResult<()>,
) -> PyResult<T> {
    let (warn, warnings) = unbounded();
    let monitor = Monitor::new(move |event| {
        if let MonitorEvent::Warning(text) = event {
            let _ = warn.send(text.to_owned());
        }
    });
    let attend = || py.check_signals().and_then(|()| show(py, &warnings)).inspect_err(|_| monitor.stop());
    thread::scope(|threads| {
        let ((running, ended), shared) = (bounded::<()>(0), monitor.clone());
        let worker = thread::Builder::new().spawn_scoped(threads, move || {
            let _running = running;
            work(shared)
        })?;
        // What an iterator gave before it failed is still stored, unless the failure is Ctrl-C.
        let fed = feed(&attend);
        if fed.as_ref().is_err_and(|error| !error.is_instance_of::<PyException>(py)) {
            monitor.stop();
        }
        let mut attended = Ok(());
        while attended.is_ok() && py.detach(|| ended.recv_timeout(SIGNAL_INTERVAL)) == Err(RecvTimeoutError::Timeout) {
            attended = attend();
        }
        let outcome = py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        attended.and(fed)?;
        show(py, &warnings)?;
        outcome.map_err(|error| exception(py, error))
    })
}

fn show(py: Python<'_>, warnings: &Receiver<String>) -> PyResult<()> {
    warnings.try_iter().try_for_each(|text| warn(py, &text))
}

pub fn warn(py: Python<'_>, text: &str) -> PyResult<()> {
    py.import("semlm.errors")?.call_method1("_warn", (text,)).map(drop)
}
