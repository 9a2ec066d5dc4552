//! Taking documents out of the corpus.

use std::collections::BTreeMap;
use std::time::SystemTime;

use itertools::Itertools;

use crate::storage::{Date, Origin, StoredDocument, Writer, date_of};
use crate::support::error::Result;
use crate::support::metadata::Selection;
use crate::support::monitor::Monitor;

const DOCUMENTS_PER_CHANGE: usize = 256;

/// Why documents go, which decides what becomes of the feeds that they came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    /// The user asked. A feed with nothing left is forgotten, so that its file can be ingested again.
    Asked,
    /// They fell out of a rolling window. The feed remembers them, so that reading its file again does not bring them back.
    Expired,
}

/// Takes out the documents of `selection` that have one of `names` or are dated before `time`, and returns how many there
/// were. If neither is given, a selection with conditions is taken out whole.
pub(crate) fn remove(
    writer: &mut Writer,
    names: &[impl AsRef<str>],
    time: Option<SystemTime>,
    selection: &Selection,
    monitor: &Monitor,
) -> Result<u64> {
    let db = writer.db().clone();
    db.corpus()?.warn_of_missing(selection.fields(), monitor);
    let is_selected = |document: &StoredDocument| selection.takes(&document.metadata);
    if names.is_empty() && time.is_none() && !selection.is_everything() {
        return remove_all(writer, db.documents()?.filter_ok(is_selected), Reason::Asked);
    }
    let mut removed = 0;
    for name in names.iter().map(AsRef::as_ref).unique() {
        let count = remove_all(writer, db.documents_named(name)?.filter_ok(is_selected), Reason::Asked)?;
        if count == 0 && db.documents_named(name)?.next().is_none() {
            let store = db.path().display();
            monitor.warn(format!("no document is called {name:?}; `semlm info {store} --documents` lists them"));
        }
        removed += count;
        monitor.progress("removing", removed, None, "")?;
    }
    if let Some(time) = time {
        removed +=
            remove_all(writer, db.documents_dated(Date::MIN..date_of(time))?.filter_ok(is_selected), Reason::Asked)?;
    }
    Ok(removed)
}

pub(super) fn remove_all(
    writer: &mut Writer,
    documents: impl Iterator<Item = Result<StoredDocument>>,
    reason: Reason,
) -> Result<u64> {
    let mut removed = 0;
    for chunk in &documents.chunks(DOCUMENTS_PER_CHANGE) {
        let documents: Vec<_> = chunk.try_collect()?;
        let mut change = writer.change()?;
        let mut last_lines = BTreeMap::new();
        for document in &documents {
            change.remove_document(document)?;
            if let Origin::Lines { feed, to, .. } = document.origin {
                let last = last_lines.entry(feed).or_default();
                *last = to.lines.max(*last);
            }
        }
        for (id, last_line) in last_lines {
            let Some(mut feed) = change.db().feed(id)? else { continue };
            if reason == Reason::Expired {
                feed.expired = feed.expired.max(last_line);
                change.put_feed(&feed)?;
            } else if !change.db().feed_has_other_than(id, &documents)? {
                change.forget_feed(&feed)?;
            }
        }
        if reason == Reason::Asked {
            change.count_edit();
        }
        change.apply()?;
        removed += documents.len() as u64;
    }
    Ok(removed)
}
