//! The store on disk: typed tables, the journal of sequences and models' generations, over RocksDB.
//! `schema/README.md` states the bytes.

mod added_fields;
mod block;
mod catalog;
mod commit;
mod damage;
mod db;
mod documents;
mod drafts;
mod extents;
mod feeds;
mod fork;
mod hashing;
mod journal;
mod key_filter;
mod keys;
mod lock;
#[path = "../../migrations/mod.rs"]
mod migrations;
mod open;
mod options;
mod reclaim;
mod reserve;
mod run;
mod salvage;
mod seen_files;
mod snapshot;
mod table;
mod texts;
mod verify;
mod writer;

pub(crate) use block::Block;
pub(crate) use catalog::{Corpus, Generation, Position, Tables, Training};
pub(crate) use db::{Caching, Db, decode, encode};
pub(crate) use documents::{Date, Origin, StoredDocument, date_of, time_of};
pub(crate) use extents::Stretch;
pub(crate) use feeds::{Checked, Feed, FileIdentity, Mark, OpenLine};
pub(crate) use hashing::Hashing;
pub(crate) use journal::{Appender, Change, Extent};
pub(crate) use keys::Family;
pub(crate) use migrations::SCHEMA_VERSION;
pub(crate) use open::Scope;
pub(crate) use run::{Run, RunCursor, RunWriter};
pub use salvage::Salvaged;
pub(crate) use salvage::salvage;
pub(crate) use seen_files::SeenFile;
pub(crate) use snapshot::{Packer, SnapshotFile};
pub(crate) use table::{
    Cursor, Finder, Format, GramPage, GramPageBuilder, Grams, MAX_GRAM, Numbers, PackedGrams, Page, PageBuilder, Table,
    Texts, compare_keys, numbers, repack,
};
pub(crate) use texts::{PackedText, Places, TextPacker, TextReader};
pub(crate) use writer::Writer;
