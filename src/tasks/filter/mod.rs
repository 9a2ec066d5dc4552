//! Scoring whole documents, and keeping those that a model finds likely.
//!
//! Three threads hand batches on: one reads (`input`), one has the budget's threads turn the documents into `sequences`
//! and score them (`scoring`), and the caller's chooses among the results and hands them over (`selection`).

mod distribution;
mod input;
mod queue;
mod record;
mod scoring;
mod selection;
mod sequences;

use std::panic::resume_unwind;
use std::path::Path;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, bounded};

pub(crate) use input::Inputs;
pub use record::{DocumentScore, ScoredDocument};
pub(crate) use scoring::Scoring;
pub(crate) use selection::Criteria;
pub use selection::FilterSummary;

use crate::support::error::{AtPath, Result};
use queue::Batch;
use selection::Selection;

/// How often a wait for input looks whether it should stop.
const STOP_INTERVAL: Duration = Duration::from_millis(100);

/// Hands `each` the documents at `paths` that meet the criteria, in order, and `None` after each batch of them.
pub(crate) fn filter(
    scoring: &Scoring,
    paths: &[impl AsRef<Path>],
    criteria: Criteria,
    mut each: impl FnMut(Option<ScoredDocument>) -> Result<()>,
) -> Result<FilterSummary> {
    let (input, monitor) = (scoring.input(), &scoring.input().monitor);
    if criteria.max_perplexity.is_some() || criteria.keep_best.is_some() {
        scoring.warn_of_gibberish();
    }
    let mut selection = Selection::new(criteria, scoring.has_second_model(), scoring.sorting_space())?;
    let inputs = Inputs::survey(paths, input)?;
    let total = inputs.bytes;
    let (queue, reader) = inputs.read_ahead(scoring.read_options().clone(), scoring.batch_bytes())?;
    let (deliver, scored) = bounded(0);
    thread::scope(|threads| {
        let score = || {
            let deliver = deliver;
            while let Some(Batch { items, bytes_read }) = queue.take() {
                if deliver.send((scoring.score(items), bytes_read)).is_err() {
                    return;
                }
            }
        };
        thread::Builder::new().spawn_scoped(threads, score).at("the scoring thread")?;
        let (scored, _closing) = (scored, queue.closing_on_drop());
        loop {
            let (outcomes, bytes_read) = match scored.recv_timeout(STOP_INTERVAL) {
                Ok(batch) => batch,
                Err(RecvTimeoutError::Timeout) if !monitor.is_stopped() => continue,
                Err(_) => return monitor.check(),
            };
            for outcome in outcomes? {
                let kept = selection.offer(input.tolerate(outcome)?)?;
                kept.map_or(Ok(()), |document| each(Some(document)))?;
            }
            each(None)?;
            match (total, selection.documents()) {
                (Some(_), documents) => {
                    monitor.progress("scoring", bytes_read, total, &format!("{documents} documents"))
                }
                (None, documents) => monitor.progress("documents", documents, None, ""),
            }?;
        }
    })?;
    // A reader that failed must not pass for the end of the input.
    reader.join().unwrap_or_else(|panic| resume_unwind(panic));
    let summary = selection.finish(monitor, |document| each(Some(document)))?;
    scoring.warn_of_unknown(summary.unknown, summary.length);
    Ok(summary)
}
