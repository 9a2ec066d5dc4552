//! How the memory budget is divided. Each constant is the share that one use may take, and each group of constants
//! lists the shares that are in use at the same time.

use crate::support::budget::Budget;

/// A fraction of a budget's memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    numerator: usize,
    denominator: usize,
}

const fn share(numerator: usize, denominator: usize) -> Share {
    Share { numerator, denominator }
}

impl Share {
    /// This share of the budget, in bytes.
    pub fn of(self, budget: Budget) -> usize {
        budget.memory() / self.denominator * self.numerator
    }

    /// A budget with this share of the memory and all of the threads, for work that divides it again.
    pub fn budget_from(self, budget: Budget) -> Budget {
        budget.with_memory(self.of(budget))
    }

    /// The least budget, in bytes, of which this share is `bytes`.
    pub fn whole_for(self, bytes: usize) -> usize {
        bytes.div_ceil(self.numerator) * self.denominator
    }
}

// Any writer takes up to a quarter, which leaves three quarters for one of the jobs below.

/// RocksDB's block cache.
pub(crate) const WRITER_CACHE: Share = share(1, 8);
/// One of RocksDB's memtables. Together they take up to an eighth.
pub(crate) const MEMTABLE: Share = share(1, 32);

/// Sorting, while a model counts or is imported.
pub(crate) const TRAINING_SORTS: Share = share(3, 4);

/// The vectors that are being trained. Those that do not fit are paged from a scratch file.
pub(crate) const TRAINED_VECTORS: Share = share(1, 2);
/// The buffers of the threads that train them.
pub(crate) const VECTOR_THREADS: Share = share(1, 8);
/// Sorting their units' counts by id.
pub(crate) const VECTOR_COUNTS: Share = share(1, 8);

/// The documents that are being annotated.
pub(crate) const DOCUMENTS_IN_FLIGHT: Share = share(1, 4);
/// The longest line of `sequences` or JSONL that is ingested.
pub(crate) const INGESTED_LINE: Share = share(1, 2);
/// The filter that tells ingestion and merging that a name is not stored.
pub(crate) const NAME_FILTER: Share = share(1, 16);
/// Sorting the names that `ingest --replace` has read.
pub(crate) const REPLACED_NAMES: Share = share(1, 16);
/// The examples that a coreference resolver learns from.
pub(crate) const RESOLVER_EXAMPLES: Share = share(1, 2);
/// The block cache of another store that is merged or salvaged into this one.
pub(crate) const SOURCE_STORE_CACHE: Share = share(1, 8);

// Discourse senses with a pretrained encoder, in training and in labelling.

/// The encoder's weights, and the windows of text that it is reading.
pub(crate) const TRANSFORMER: Share = share(1, 2);
/// The vectors that it gives for one document's relations.
pub(crate) const ENCODED_RELATIONS: Share = share(1, 8);

// Compressed input. A zstd or xz stream states how much of its text must be held to unpack it: its window.

/// The window of a file of documents, sequences or queries.
pub(crate) const INPUT_WINDOW: Share = share(1, 2);
/// The window of a model that is imported, or of a file of discourse relations. It is smaller because those jobs hold
/// much else in memory.
pub(crate) const SMALL_INPUT_WINDOW: Share = share(1, 4);

// Queries.

/// RocksDB's block cache.
pub(crate) const READER_CACHE: Share = share(1, 4);
/// What an open model keeps decoded.
pub(crate) const MODEL_CACHE: Share = share(1, 4);
/// The work of one query or batch.
pub(crate) const QUERY: Share = share(1, 2);
/// The text of the lines that the command reads for one batch. It is part of [`QUERY`].
pub(crate) const BATCH_TEXT: Share = share(1, 16);
/// What a scorer of single units keeps. It is part of [`QUERY`].
pub(crate) const STATE_SCORER: Share = share(1, 4);
/// The longest line of units that the command reads.
pub(crate) const LONGEST_LINE: Share = share(1, 4);
/// The longest record that is scored as a document. Several copies of it are held at once.
pub(crate) const SCORED_RECORD: Share = share(1, 8);
/// The longest line of English, which takes many times its size once it is parsed.
pub(crate) const LONGEST_ENGLISH_LINE: Share = share(1, 32);

/// The budget of a model, and that of the corpus, when `predict --why` has both open.
pub(crate) const MODEL_BESIDE_CORPUS: Share = share(1, 2);

// A mixture splits a model's cache between its two models, and `QUERY` between its own tables and its queries.

/// The budget of each of its two models.
pub(crate) const MIXED_MODEL: Share = share(1, 2);
/// The union of their vocabularies, and their distributions in the gaps at hand.
pub(crate) const MIXTURE_TABLES: Share = share(1, 4);
/// The budget of its queries, of which they take [`QUERY`].
pub(crate) const MIXTURE_QUERIES: Share = share(1, 2);

/// The cache of the earlier snapshot while a patch is written or applied. Its pages are read in order, so few are needed again.
pub(crate) const PATCH_BASE_CACHE: Share = share(1, 32);

// Pruning, beside the reader's cache.

/// The budget of the scratch store's writer, which takes a quarter of it.
pub(crate) const PRUNING_STORE: Share = share(1, 2);
pub(crate) const PRUNING_SORTS: Share = share(5, 8);

// The server.

/// The requests that it has accepted and not yet answered.
pub(crate) const SERVER_REQUESTS: Share = share(1, 4);
/// The store, its models and their queries.
pub(crate) const SERVER_MODELS: Share = share(3, 4);
/// The budget of one open state of the store, as a share of [`SERVER_MODELS`]. Two states are open while the server
/// switches to a newer one. Each uses half of its budget for caches, which leaves a third for the queries.
pub(crate) const SERVER_STATE: Share = share(2, 3);
