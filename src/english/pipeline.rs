//! Works on a stream of documents with all threads, keeping their order and bounding what is in flight.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crossbeam_channel::{bounded, unbounded};

use crate::corpus::document::Document;
use crate::support::budget::Budget;
use crate::support::error::Result;
use crate::support::shares;

/// What a token takes with all its layers and the annotator's tables, in bytes.
const TOKEN_BYTES: usize = 1000;
const PROSE_BYTES_PER_TOKEN: usize = 5;
/// Enough to keep every thread busy behind one long document.
const DOCUMENTS_PER_THREAD: usize = 16;

/// Hands `sink`, on this thread, what `work` makes of each document, or the error that came in its place. Stops when
/// `sink` fails. The documents in flight take their share of the budget, or else there is only one.
pub(super) fn run<Tag: Send, Output: Send>(
    documents: impl Iterator<Item = Result<(Tag, Document)>> + Send,
    budget: Budget,
    work: impl Fn(&Tag, Document) -> Output + Sync,
    mut sink: impl FnMut(Result<(Tag, Output)>) -> Result<()>,
) -> Result<()> {
    let (pool, work) = (&budget.thread_pool()?, &work);
    let (queue, pending) = bounded(DOCUMENTS_PER_THREAD * budget.threads());
    let (release, released) = unbounded();
    let abandoned = &AtomicBool::new(false);
    thread::scope(move |threads| {
        threads.spawn(move || {
            pool.in_place_scope_fifo(move |jobs| {
                let mut in_flight = 0;
                for item in documents {
                    let weight = item.as_ref().map_or(0, |(_, document)| weight(document));
                    in_flight -= released.try_iter().sum::<usize>();
                    while in_flight > 0 && in_flight + weight > shares::DOCUMENTS_IN_FLIGHT.of(budget) {
                        let Ok(freed) = released.recv() else { return };
                        in_flight -= freed;
                    }
                    in_flight += weight;
                    let (deliver, outcome) = bounded(1);
                    if queue.send((weight, outcome)).is_err() {
                        return;
                    }
                    jobs.spawn_fifo(move |_| {
                        if !abandoned.load(Ordering::Relaxed) {
                            let _ = deliver.send(item.map(|(tag, document)| {
                                let output = work(&tag, document);
                                (tag, output)
                            }));
                        }
                    });
                }
            });
        });
        for (weight, outcome) in pending {
            // A job that panicked delivers nothing, and the scope passes its panic on.
            let Ok(outcome) = outcome.recv() else { break };
            sink(outcome).inspect_err(|_| abandoned.store(true, Ordering::Relaxed))?;
            let _ = release.send(weight);
        }
        Ok(())
    })
}

fn weight(document: &Document) -> usize {
    (document.tokens.len() + document.text.len() / PROSE_BYTES_PER_TOKEN) * TOKEN_BYTES
}
