//! The comparative study.

use std::path::Path;

use super::Store;
use crate::support::error::Result;
use crate::tasks::report::{self, Report, ReportOptions};

impl Store {
    /// Repeats the study of Peng and Roth 2016 on this store's corpus, and writes `index.html` and `results.json` into
    /// `folder`. It trains each kind of model on the views `fc` and `ec`, without the held-out documents, and compares
    /// their perplexity and cloze scores.
    ///
    /// The models stay in the store, under names such as `report-fc-lbl`. After an interruption the same call goes on
    /// where it stopped.
    pub fn report(&self, folder: impl AsRef<Path>, options: &ReportOptions) -> Result<Report> {
        report::report(self, folder.as_ref(), options)
    }
}
