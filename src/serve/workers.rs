//! A pool of threads for blocking work, which they take first come, first served.

use std::panic::{AssertUnwindSafe, catch_unwind};

use axum::http::StatusCode;
use crossbeam_channel::Sender;
use tokio::sync::oneshot;

use super::reply::Failure;
use crate::Result;
use crate::support::error::AtPath;

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Workers {
    jobs: Sender<Job>,
}

/// Says whether the request has timed out, or its connection has broken.
pub(super) type IsAbandoned<'a> = &'a dyn Fn() -> bool;

impl Workers {
    pub fn new(threads: usize) -> Result<Self> {
        let (jobs, queue) = crossbeam_channel::unbounded::<Job>();
        for _ in 0..threads {
            let queue = queue.clone();
            let work = move || {
                for job in queue {
                    // A panic fails its own request, which sees that no answer was sent.
                    let _ = catch_unwind(AssertUnwindSafe(job));
                }
            };
            std::thread::Builder::new().spawn(work).at("the server's threads")?;
        }
        Ok(Self { jobs })
    }

    /// Runs `work`, unless this future is dropped before its turn.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(IsAbandoned) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (sender, receiver) = oneshot::channel();
        let _ = self.jobs.send(Box::new(move || {
            if !sender.is_closed() {
                let outcome = work(&|| sender.is_closed());
                let _ = sender.send(outcome);
            }
        }));
        let lost = |_| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "the query failed; see the server's output");
        receiver.await.map_err(lost)?
    }
}
