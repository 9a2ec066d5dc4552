//! The held-out documents of a store, as development and test sets.

use std::path::Path;

use itertools::Itertools;

use crate::models::lexicon::Holdout;
use crate::storage::Db;
use crate::support::error::Result;
use crate::support::unit::View;
use crate::tasks::eval::{Case, TestSet};

/// The part of the held-out documents that weights are fitted on, unless others are given.
pub(crate) const DEVELOPMENT_SHARE: f64 = 0.3;

/// The sequences of the held-out share: those of its first `development`, and the rest.
pub(crate) fn held_out(db: &Db, view: View, holdout: f64, development: f64, scratch: &Path) -> Result<[TestSet; 2]> {
    let (holdout, development) = (Holdout::new(holdout), Holdout::new(holdout * development));
    let mut sets = [TestSet::new(scratch), TestSet::new(scratch)];
    for block in db.live_blocks(view, 0..db.corpus()?.view(view).head.added)? {
        let block = block?;
        for (line, lot) in block.lines().zip(holdout.lots(&block)).filter(|&(_, lot)| holdout.takes(lot)) {
            // The sequences of a document share their lot, which serves as its name.
            sets[usize::from(!development.takes(lot))].push(&Case::new(&lot.to_string(), line))?;
        }
    }
    Ok(sets)
}

/// Whether the view has lines of `sequences`, of which a model of format 1 holds out others than a new model does.
pub(super) fn has_lines(db: &Db, view: View) -> Result<bool> {
    let blocks = db.live_parts(view, 0..db.corpus()?.view(view).head.added)?;
    blocks.process_results(|mut blocks| blocks.any(|block| block.line_lots().is_some()))
}
