//! Version 1: an empty corpus. Opening the store has made the column families.

use rocksdb::WriteBatch;

use crate::storage::Writer;
use crate::storage::keys::Family;
use crate::support::error::Result;

pub(super) fn run(writer: &Writer) -> Result<()> {
    let mut batch = WriteBatch::default();
    // No revision, no documents, no number given out and no views.
    batch.put_cf(writer.db().family(Family::Catalog)?, "corpus", [0; 4]);
    writer.write(batch)
}
