//! The held-out documents of a store, as development and test sets.

use std::path::Path;

use itertools::Itertools;

use crate::models::lexicon::Holdout;
use crate::storage::Db;
use crate::support::error::Result;
use crate::support::unit::View;
use crate::tasks::eval::{Case, TestSet};

/// The share of the held-out documents on which the mixtures' weights are fitted, unless the user gives development
/// documents.
pub(crate) const DEVELOPMENT_SHARE: f64 = 0.3;

/// The held-out sequences as a development set and a test set. `holdout` is the share of the corpus that is held out,
/// and `development` the share of that which goes to the first set.
pub(crate) fn held_out(db: &Db, view: View, holdout: f64, development: f64, scratch: &Path) -> Result<[TestSet; 2]> {
    let (holdout, development) = (Holdout::new(holdout), Holdout::new(holdout * development));
    let mut sets = [TestSet::new(scratch), TestSet::new(scratch)];
    for block in db.live_blocks(view, 0..db.corpus()?.view(view).head.added)? {
        let block = block?;
        for (line, lot) in block.lines().zip(holdout.lots(&block)).filter(|&(_, lot)| holdout.takes(lot)) {
            // All sequences of a document have the same lot (the hash that decides what is held out), so it can serve
            // as the document's name.
            sets[usize::from(!development.takes(lot))].push(&Case::new(&lot.to_string(), line))?;
        }
    }
    Ok(sets)
}

/// Whether the view has lines from a file of `sequences`. A model from format 1 holds out different ones of those than
/// a new model does.
pub(super) fn has_lines(db: &Db, view: View) -> Result<bool> {
    let blocks = db.live_parts(view, 0..db.corpus()?.view(view).head.added)?;
    blocks.process_results(|mut blocks| blocks.any(|block| block.line_lots().is_some()))
}
