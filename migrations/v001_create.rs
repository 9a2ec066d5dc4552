//! Version 1: an empty corpus. Opening the store has made the column families.

use rocksdb::WriteBatch;

use crate::error::Result;
use crate::storage::keys::{self, Family};
use crate::storage::{Corpus, Writer, encode};

pub(super) fn run(writer: &Writer) -> Result<()> {
    let mut batch = WriteBatch::default();
    batch.put_cf(writer.db().family(Family::Catalog)?, keys::CORPUS, encode(&Corpus::default())?);
    writer.write(batch)
}
