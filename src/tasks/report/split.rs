//! The held-out documents of a store, as development and test sets.

use std::path::Path;

use crate::models::lexicon::is_held_out;
use crate::storage::Db;
use crate::support::error::Result;
use crate::support::unit::View;
use crate::tasks::eval::{Case, TestSet};

/// The part of the held-out documents that weights are fitted on, unless others are given.
pub(crate) const DEVELOPMENT_SHARE: f64 = 0.3;

/// The sequences of the held-out share: those of its first `development`, and the rest.
pub(crate) fn held_out(db: &Db, view: View, holdout: f64, development: f64, scratch: &Path) -> Result<[TestSet; 2]> {
    let mut sets = [TestSet::new(scratch), TestSet::new(scratch)];
    for block in db.live_blocks(view, 0..db.corpus()?.view(view).head.added)? {
        let block = block?;
        if is_held_out(&block, holdout) {
            // A document's blocks share their lot, which serves as its name.
            let (set, name) = (usize::from(!is_held_out(&block, holdout * development)), block.lot.to_string());
            block.lines().try_for_each(|line| sets[set].push(&Case::new(&name, line)))?;
        }
    }
    Ok(sets)
}
