//! Writing records to a store that has no name yet, and so need not be consistent until the end.

use rocksdb::WriteBatch;

use super::keys::Family;
use super::writer::Writer;
use crate::support::error::Result;
use crate::support::monitor::Monitor;

const BATCH_BYTES: usize = 256 << 10;

pub(super) struct Filler<'a> {
    writer: &'a Writer,
    monitor: &'a Monitor,
    batch: WriteBatch,
}

impl<'a> Filler<'a> {
    pub fn new(writer: &'a Writer, monitor: &'a Monitor) -> Self {
        Self { writer, monitor, batch: WriteBatch::default() }
    }

    pub fn put(&mut self, family: Family, key: &[u8], value: &[u8]) -> Result<()> {
        self.batch.put_cf(self.writer.db().family(family)?, key, value);
        if self.batch.size_in_bytes() > BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    /// Only now can the store read all that was put.
    pub fn flush(&mut self) -> Result<()> {
        self.monitor.check()?;
        self.writer.write(std::mem::take(&mut self.batch))
    }
}
