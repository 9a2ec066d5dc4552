//! How RocksDB is set up.

use rocksdb::{
    BlockBasedIndexType, BlockBasedOptions, Cache, ColumnFamilyDescriptor, DBCompactionStyle, DBCompressionType,
    InfoLogger, LogLevel, LruCacheOptions, Options,
};

use super::keys::Family;
use crate::support::budget::MIB;

/// Version 6 checksums footers too, and opens in any RocksDB from 8.6.
const TABLE_FORMAT: i32 = 6;

/// What an open store may spend on its cache and memtables.
#[derive(Clone)]
pub(super) struct Settings {
    cache: Cache,
    memtable_bytes: usize,
}

impl Settings {
    pub fn new(cache_bytes: usize, memtable_bytes: usize) -> Self {
        super::fork::claim_threads();
        let mut cache = LruCacheOptions::default();
        cache.set_capacity(cache_bytes);
        cache.set_num_shard_bits(2);
        Self { cache: Cache::new_lru_cache_opts(&cache), memtable_bytes }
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

    pub fn family(&self, family: Family) -> Options {
        let mut table = BlockBasedOptions::default();
        table.set_format_version(TABLE_FORMAT);
        table.set_block_cache(&self.cache);
        table.set_cache_index_and_filter_blocks(true);
        table.set_index_type(BlockBasedIndexType::TwoLevelIndexSearch);
        let mut options = Options::default();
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
}
