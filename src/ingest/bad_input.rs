//! What a malformed line or document leads to.

use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

pub(super) struct BadInput {
    /// `--skip-bad`: each gives a warning.
    skips: bool,
    monitor: Monitor,
    /// Whether the first is kept in `postponed`, so that the good lines around it can be stored before the run fails.
    pub postpones: bool,
    pub postponed: Option<Error>,
    /// How many have been passed over.
    pub count: u64,
}

impl BadInput {
    pub fn new(skips: bool, monitor: Monitor) -> Self {
        Self { skips, monitor, postpones: false, postponed: None, count: 0 }
    }

    /// Turns the error of malformed input into `None`, if reading is to go on.
    pub fn tolerate<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error @ Error::Input { .. }) if self.skips || self.postpones => {
                self.count += 1;
                if self.skips || self.postponed.is_some() {
                    self.monitor.warn(format!("skipped {error}"));
                } else {
                    self.postponed = Some(error);
                }
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }
}
