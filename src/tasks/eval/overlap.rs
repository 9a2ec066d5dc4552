//! Finding test documents that a model may have learned from.

use itertools::Itertools;

use super::TestSet;
use crate::models::lexicon::Holdout;
use crate::storage::{Block, Db, Mark, StoredDocument};
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::unit::View;

/// How much of the start of two documents is compared.
const OPENING_BYTES: usize = 4096;
/// Of many stored documents with one name, only so many are compared.
const MAX_NAMESAKES: usize = 64;
const NAMES_SHOWN: usize = 3;

/// Warns of the documents that are in the store, outside its held-out share.
pub(crate) fn warn_of_stored(db: &Db, view: View, holdout: Holdout, set: &TestSet, monitor: &Monitor) -> Result<()> {
    let (mut stored, mut names) = (0, Vec::new());
    set.cases().process_results(|cases| {
        for (name, cases) in &cases.chunk_by(|case| case.document.clone()) {
            let mut opening = String::new();
            for case in cases {
                opening.extend([&case.text, "\n"]);
                if opening.len() >= OPENING_BYTES {
                    break;
                }
            }
            if is_stored(db, view, holdout, &name, &opening)? {
                stored += 1;
                names.extend((names.len() < NAMES_SHOWN).then_some(name));
            }
        }
        monitor.check()
    })??;
    if stored > 0 {
        let (all, names, more) = (set.documents(), names.join(", "), if stored > NAMES_SHOWN { ", …" } else { "" });
        monitor.warn(format!(
            "{stored} of {all} test documents are in the store ({names}{more}), so the {view} figures may be too good; \
             test on others, or remove these and train again"
        ));
    }
    Ok(())
}

/// Whether a document of this name, or a file of lines of any name, starts with the same sequences.
fn is_stored(db: &Db, view: View, holdout: Holdout, name: &str, opening: &str) -> Result<bool> {
    let first_line = Mark::default().after(opening.lines().next().unwrap_or_default().as_bytes()).hash;
    let mut candidates: Vec<StoredDocument> = db.documents_named(name)?.take(MAX_NAMESAKES).try_collect()?;
    for feed in db.feeds_like(Some(view), name, first_line, None)? {
        candidates.extend(db.documents_of_feed(feed.id)?.next().transpose()?);
    }
    for extent in candidates.iter().flat_map(|document| &document.extents).filter(|extent| extent.view == view) {
        let block = db.live_blocks(view, extent.sequences.clone())?.next().transpose()?;
        let starts_alike = |text: &str| text.starts_with(opening) || opening.starts_with(text);
        let is_learned = |block: &Block| !holdout.lots(block).all(|lot| holdout.takes(lot));
        if block.is_some_and(|block| is_learned(&block) && starts_alike(&block.text)) {
            return Ok(true);
        }
    }
    Ok(false)
}
