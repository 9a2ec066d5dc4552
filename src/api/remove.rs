//! Taking documents out of the corpus.

use std::collections::BTreeMap;
use std::time::SystemTime;

use itertools::Itertools;

use super::Store;
use super::documents::date_of;
use crate::storage::{Date, Origin, StoredDocument, Writer};
use crate::support::error::Result;

const DOCUMENTS_PER_CHANGE: usize = 256;

/// Why documents go, which decides what becomes of the feeds that they came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    /// The user asked. A feed with nothing left is forgotten, so that its file can be ingested again.
    Asked,
    /// They fell out of a rolling window. The feed remembers them, so that a quiet log is not taken again.
    Expired,
}

impl Store {
    /// Takes out every document that has one of these names, and returns how many there were. A name that none has
    /// gives a warning. Models follow at their next update.
    pub fn remove(&self, names: &[impl AsRef<str>]) -> Result<u64> {
        self.remove_matching(names, None)
    }

    /// Takes out every document dated before `time`, and returns how many there were.
    pub fn remove_before(&self, time: SystemTime) -> Result<u64> {
        self.remove_matching(&[] as &[&str], Some(time))
    }

    /// Takes out the documents that have one of `names`, and those dated before `time`.
    pub(crate) fn remove_matching(&self, names: &[impl AsRef<str>], time: Option<SystemTime>) -> Result<u64> {
        let mut writer = self.writer()?;
        let db = writer.db().clone();
        let mut removed = 0;
        for name in names.iter().map(AsRef::as_ref).unique() {
            let count = remove_all(&mut writer, db.documents_named(name)?, Reason::Asked)?;
            if count == 0 {
                let store = self.path().display();
                self.monitor
                    .warn(format!("no document is called {name:?}; `semlm info {store} --documents` lists them"));
            }
            removed += count;
            self.monitor.progress("removing", removed, None, "")?;
        }
        if let Some(time) = time {
            removed += remove_all(&mut writer, db.documents_dated(Date::MIN..date_of(time))?, Reason::Asked)?;
        }
        drop(db);
        writer.close()?;
        Ok(removed)
    }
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
        change.apply()?;
        removed += documents.len() as u64;
    }
    Ok(removed)
}
