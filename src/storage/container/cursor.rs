//! Reading a section's records, by key or in order.

use std::ops::Range;
use std::sync::Arc;

use super::page::{Link, Page};
use super::reader::{Fault, Snapshot};
use super::section::Section;
use crate::storage::Caching;
use crate::support::error::Result;

/// A place in one of the pages on the way from the root to the current record.
struct Step {
    offset: u64,
    page: Arc<Page>,
    record: usize,
}

pub(in crate::storage) struct SectionCursor<'a> {
    snapshot: &'a Snapshot,
    section: Option<Section>,
    caching: Caching,
    keys: Option<Range<Vec<u8>>>,
    /// From the root down. A seek keeps the pages that are on its way too.
    path: Vec<Step>,
    is_on_record: Result<bool, Fault>,
}

impl<'a> SectionCursor<'a> {
    pub(in crate::storage) fn new(snapshot: &'a Snapshot, section: Option<Section>, caching: Caching) -> Self {
        Self { snapshot, section, caching, keys: None, path: Vec::new(), is_on_record: Ok(false) }
    }

    /// This cursor, blind to all other keys.
    pub fn within(self, keys: Range<Vec<u8>>) -> Self {
        Self { keys: Some(keys), ..self }
    }

    /// Moves to the first record whose key is not less than `key`.
    pub fn seek(&mut self, key: &[u8]) {
        let Some(section) = self.section else { return };
        let start = self.keys.as_ref().map(|keys| &keys.start).filter(|start| key < start.as_slice()).cloned();
        self.is_on_record = self.descend(0, section.root, start.as_deref().unwrap_or(key));
    }

    pub fn advance(&mut self) {
        if matches!(self.is_on_record, Ok(true)) {
            self.is_on_record = self.step();
        }
    }

    /// The current key and value, or `None` past the last record.
    #[inline]
    pub fn item(&self) -> Result<Option<(&[u8], &[u8])>> {
        let is_on_record = self.is_on_record.map_err(|fault| self.snapshot.error(fault))?;
        let leaf = self.path.last().filter(|_| is_on_record);
        let item = leaf.map(|leaf| (leaf.page.key(leaf.record), leaf.page.value(leaf.record)));
        Ok(item.filter(|(key, _)| self.keys.as_ref().is_none_or(|keys| *key < keys.end.as_slice())))
    }

    pub fn get(&mut self, key: &[u8]) -> Result<Option<&[u8]>> {
        self.seek(key);
        Ok(self.item()?.filter(|&(found, _)| found == key).map(|(_, value)| value))
    }

    fn height(&self) -> usize {
        self.section.map_or(0, |section| section.height.into())
    }

    fn child(&self, depth: usize) -> Result<Link, Fault> {
        let Step { offset, page, record } = &self.path[depth];
        Link::decode(page.value(*record)).ok_or(Fault::Malformed(*offset))
    }

    /// Goes from the page at `link`, which is at `depth`, down to the first record that is not less than `key`.
    fn descend(&mut self, mut depth: usize, mut link: Link, key: &[u8]) -> Result<bool, Fault> {
        loop {
            let is_leaf = depth == self.height();
            if self.path.get(depth).is_none_or(|step| step.offset != link.offset) {
                self.path.truncate(depth);
                let page = self.snapshot.page(link, if is_leaf { self.caching } else { Caching::Keep })?;
                self.path.push(Step { offset: link.offset, page, record: 0 });
            }
            let step = &mut self.path[depth];
            step.record = step.page.search(key);
            if step.record == step.page.records() {
                return Ok(false);
            } else if is_leaf {
                return Ok(true);
            }
            (link, depth) = (self.child(depth)?, depth + 1);
        }
    }

    fn step(&mut self) -> Result<bool, Fault> {
        let Some(depth) = self.path.iter().rposition(|step| step.record + 1 < step.page.records()) else {
            return Ok(false);
        };
        self.path[depth].record += 1;
        if depth == self.height() { Ok(true) } else { self.descend(depth + 1, self.child(depth)?, &[]) }
    }
}
