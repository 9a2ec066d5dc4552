//! Writing the tables of orders 2 and up whole, for a model that is imported or pruned.

use super::entry::Entry;
use super::spool::EntrySpool;
use super::update::write_ngrams;
use super::{NGRAMS, SUCCESSORS};
use crate::storage::{Db, Format, GramPage, Grams, Tables};
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace, SortedRecords, bits_for};

pub(super) struct Assembly {
    /// From order 2.
    orders: Vec<EntrySpool>,
    successors: RecordSorter,
}

impl Assembly {
    /// `widths` are the bits of an entry's numbers.
    pub fn new(order: usize, id_bound: u32, widths: [u32; 6], space: ScratchSpace) -> Self {
        let orders = (2..=order).map(|order| EntrySpool::new(order, &space)).collect();
        Self { orders, successors: RecordSorter::new(Layout::new([bits_for(id_bound.into()); 2], widths), space) }
    }

    /// The keys of each order must ascend.
    pub fn push(&mut self, key: &[u32], entry: &Entry) -> Result<()> {
        if let [second, first] = *key {
            self.successors.push(&[first, second], &entry.0)?;
        }
        self.orders[key.len() - 2].push(key, entry)
    }

    /// Writes [`NGRAMS`] in pages of a format, and returns what belongs in [`SUCCESSORS`].
    pub fn write_ngrams<F: Format<Item = u32, Page = GramPage>>(
        self,
        db: &Db,
        tables: &mut Tables,
        monitor: &Monitor,
    ) -> Result<SortedRecords> {
        let orders = self.orders.into_iter().map(EntrySpool::into_reader).collect::<Result<_>>()?;
        NGRAMS.add(db, tables, write_ngrams::<F>(db, monitor, orders)?)?;
        self.successors.finish()
    }

    /// Writes both tables, and shows `visit` each entry of [`SUCCESSORS`].
    pub fn finish(
        self,
        db: &Db,
        tables: &mut Tables,
        monitor: &Monitor,
        mut visit: impl FnMut(&[u32], Entry) -> Result<()>,
    ) -> Result<()> {
        let (sorted, mut writer) = (self.write_ngrams::<Grams>(db, tables, monitor)?, SUCCESSORS.writer(db));
        let mut reader = sorted.reader()?;
        while let Some([first, second, numbers @ ..]) = reader.next::<8>()? {
            let key = [first as u32, second as u32];
            writer.push(&key, &numbers)?;
            visit(&key, Entry(numbers))?;
        }
        SUCCESSORS.add(db, tables, writer.finish()?)
    }
}
