//! How RocksDB is set up. A test in `tests/suite/faults.rs` pins these options, and the defaults that we rely on.

use std::path::Path;

use rocksdb::{
    BlockBasedIndexType, BlockBasedOptions, Cache, ColumnFamilyDescriptor, DB, DBCompactionStyle, DBCompressionType,
    InfoLogger, LogLevel, LruCacheOptions, Options,
};

use super::keys::Family;
use crate::support::budget::MIB;
use crate::support::error::Result;

/// Version 6 checksums footers too, and opens in any RocksDB from 8.6.
const TABLE_FORMAT: i32 = 6;

/// The options of an open store, with the memory that it may spend on its cache and on each memtable.
pub(super) struct RocksOptions {
    cache: Cache,
    memtable_bytes: usize,
    compacts_in_background: bool,
}

impl RocksOptions {
    pub fn new(cache_bytes: usize, memtable_bytes: usize) -> Self {
        super::fork::claim_threads();
        let mut cache = LruCacheOptions::default();
        cache.set_capacity(cache_bytes);
        cache.set_num_shard_bits(2);
        Self { cache: Cache::new_lru_cache_opts(&cache), memtable_bytes, compacts_in_background: true }
    }

    pub fn with_background_compaction(self, compacts_in_background: bool) -> Self {
        Self { compacts_in_background, ..self }
    }

    pub fn database(&self) -> Options {
        let mut options = Options::default();
        // With a logger of our own RocksDB writes no LOG, so a reader needs no writable folder.
        options.set_info_logger(InfoLogger::new_callback_logger(LogLevel::Header, |_, _| {}));
        options.set_stats_dump_period_sec(0);
        options.set_stats_persist_period_sec(0);
        // Otherwise opening passes over a missing table.
        options.set_paranoid_checks(true);
        // Open files outlive the writer's deletions, which is what keeps a reader's generation whole.
        options.set_max_open_files(-1);
        options.set_max_file_opening_threads(1);
        options.set_skip_stats_update_on_db_open(true);
        // Nothing goes through the write-ahead log: one flush of all families makes a change durable and visible.
        options.set_atomic_flush(true);
        // Every reader replays the MANIFEST, so it is kept short.
        options.set_max_manifest_file_size(128 << 10);
        options.set_manifest_preallocation_size(0);
        options.set_compaction_readahead_size(256 << 10);
        options.set_advise_random_on_open(false);
        options
    }

    /// For a reader that opens a table only when it first needs it.
    pub fn lazy_database(&self) -> Options {
        let mut options = self.database();
        // RocksDB lowers this to the process's limit, and closes no table before that is reached.
        options.set_max_open_files(i32::MAX);
        options.set_table_cache_num_shard_bits(0);
        options
    }

    fn table(&self) -> BlockBasedOptions {
        let mut table = BlockBasedOptions::default();
        table.set_format_version(TABLE_FORMAT);
        table.set_block_cache(&self.cache);
        table.set_cache_index_and_filter_blocks(true);
        table.set_index_type(BlockBasedIndexType::TwoLevelIndexSearch);
        table
    }

    pub fn family(&self, family: Family) -> Options {
        let (mut table, mut options) = (self.table(), Options::default());
        // By default RocksDB rewrites every table that is 30 days old, which here would be the whole corpus.
        options.set_ttl(0);
        options.set_periodic_compaction_seconds(0);
        options.set_write_buffer_size(self.memtable_bytes);
        options.set_arena_block_size(64 << 10);
        if Family::RUNS.contains(&family) {
            // A page is packed already, and fills a block of its own.
            table.set_block_size(1024);
            options.set_compression_type(DBCompressionType::None);
            options.set_disable_auto_compactions(true);
        } else {
            table.set_block_size(16 << 10);
            options.set_compression_type(DBCompressionType::Lz4);
            // Size tiers merge the many small files of a long ingest without rewriting the large ones.
            options.set_compaction_style(DBCompactionStyle::Universal);
            options.set_disable_auto_compactions(!self.compacts_in_background);
            options.set_level_zero_file_num_compaction_trigger(if family == Family::Catalog { 4 } else { 12 });
            options.set_target_file_size_base(256 * MIB as u64);
        }
        options.set_block_based_table_factory(&table);
        options
    }

    pub fn descriptors(&self, families: impl Iterator<Item = Family>) -> Vec<ColumnFamilyDescriptor> {
        let unused = ColumnFamilyDescriptor::new(rocksdb::DEFAULT_COLUMN_FAMILY_NAME, self.family(Family::Counts));
        let ours = families.map(|family| ColumnFamilyDescriptor::new(family.name(), self.family(family)));
        ours.chain([unused]).collect()
    }

    /// Opens a store for reading even if some of its tables do not open. Reads that need one of those fail.
    pub fn open_despite_damage(&self, path: &Path) -> Result<DB> {
        let mut options = self.database();
        options.set_paranoid_checks(false);
        // This loads each table's number of entries.
        options.set_skip_stats_update_on_db_open(false);
        Ok(DB::open_cf_descriptors_read_only(&options, path, self.descriptors(Family::all()), false)?)
    }

    /// Writes a new MANIFEST for the sound tables in a folder, and opens the result without ever compacting it.
    pub fn repair_and_open(&self, path: &Path) -> Result<DB> {
        let mut options = self.database();
        options.set_block_based_table_factory(&self.table());
        DB::repair(&options, path)?;
        options.create_missing_column_families(true);
        let names = Family::all().map(Family::name).chain([rocksdb::DEFAULT_COLUMN_FAMILY_NAME]);
        let families = names.map(|name| ColumnFamilyDescriptor::new(name, self.family(Family::Counts)));
        Ok(DB::open_cf_descriptors(&options, path, families)?)
    }
}
