//! What pruning takes: the counts at which entries are dropped, and a place for the pruned tables.

use tempfile::TempDir;

use crate::storage::{Db, Writer};
use crate::support::budget::Budget;
use crate::support::error::{AtPath, Error, Result};
use crate::support::shares;
use crate::support::sort::ScratchSpace;

/// The count up to which n-grams are dropped, by order from 1. The last holds for the higher orders too.
#[derive(Clone, Copy)]
pub(crate) struct Thresholds<'a>(&'a [u64]);

impl<'a> Thresholds<'a> {
    /// `None` if they would drop nothing.
    pub fn new(counts: &'a [u64]) -> Result<Option<Self>> {
        let wrong = if !counts.is_sorted() {
            // An n-gram could then be kept while its prefix is dropped.
            "must not fall from one order to the next, as in 0,1,2"
        } else if counts.first().is_some_and(|&count| count > 0) {
            "must start with 0, since it keeps every unit; to drop rare units, train with --min-count"
        } else {
            return Ok(counts.iter().any(|&count| count > 0).then_some(Self(counts)));
        };
        Err(Error::Usage(format!("the counts of --prune {wrong}")))
    }

    /// Whether an n-gram with this count is kept. Without thresholds, all are.
    pub fn keep(thresholds: Option<Self>, ngram: &[u32], count: u64) -> bool {
        thresholds.is_none_or(|thresholds| count > thresholds.of(ngram.len()))
    }

    pub fn of(self, order: usize) -> u64 {
        self.0[order.min(self.0.len()) - 1]
    }
}

/// A store among the temporary files, which is deleted when this is dropped. Pruned tables go here, because exports
/// and snapshots only read the user's store.
pub(crate) struct ScratchStore {
    writer: Writer,
    budget: Budget,
    /// Declared after the writer, so that it is deleted last.
    _folder: TempDir,
}

impl ScratchStore {
    /// Its runs get ids from `first_run` on. With its [`space`](Self::space) it takes up to three quarters of the budget.
    pub fn new(first_run: u64, budget: Budget) -> Result<Self> {
        let folder = tempfile::tempdir().at(std::env::temp_dir())?;
        let writer = Writer::create(&folder.path().join("store"), shares::PRUNING_STORE.budget_from(budget))?;
        writer.db().skip_run_ids(first_run);
        Ok(Self { writer, budget, _folder: folder })
    }

    pub fn db(&self) -> &Db {
        self.writer.db()
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The space for the sorts of pruning.
    pub fn space(&self) -> ScratchSpace {
        ScratchSpace::new(&self.db().staging(), shares::PRUNING_SORTS.of(self.budget))
    }
}
