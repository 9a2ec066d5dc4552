//! The store on disk: typed tables, the journal of sequences and models' generations, over RocksDB.
//! `schema/README.md` states the bytes.

mod added_fields;
mod block;
mod caching;
mod catalog;
#[cfg(store)]
mod commit;
mod container;
#[cfg(store)]
mod damage;
mod db;
mod documents;
#[cfg(store)]
mod drafts;
mod extents;
mod feeds;
#[cfg(store)]
mod filler;
#[cfg(store)]
mod fork;
mod hashing;
mod history;
#[cfg(store)]
mod journal;
#[cfg(store)]
mod key_filter;
mod keys;
#[cfg(store)]
mod lock;
#[cfg(store)]
#[path = "../../migrations/mod.rs"]
mod migrations;
#[cfg(not(store))]
mod no_store;
#[cfg(store)]
mod open;
#[cfg(store)]
mod options;
#[cfg(store)]
mod publishing;
#[cfg(store)]
mod reclaim;
mod record;
#[cfg(store)]
mod reserve;
#[cfg(store)]
mod rocks;
mod run;
#[cfg(store)]
mod run_writer;
#[cfg(store)]
mod salvage;
#[cfg(store)]
mod seen_files;
mod snapshot;
mod table;
mod texts;
mod verify;
mod version;
#[cfg(store)]
mod writer;

pub(crate) use block::Block;
pub(crate) use caching::Caching;
pub(crate) use catalog::{Corpus, Generation, Position, Tables, Training};
pub(crate) use container::{Manifest, SnapshotFile, id_text};
pub(crate) use db::{Db, Scope};
pub(crate) use documents::{Date, Origin, StoredDocument, date_of, time_of};
pub(crate) use extents::{Extent, Stretch};
pub(crate) use feeds::{Checked, Feed, FileIdentity, Mark, OpenLine};
pub(crate) use hashing::Hashing;
#[cfg(store)]
pub(crate) use journal::{Appender, Change};
pub(crate) use keys::Family;
#[cfg(not(store))]
pub(crate) use no_store::{RunWriter, Writer};
pub(crate) use record::{decode, encode};
pub(crate) use run::{Run, RunCursor};
#[cfg(store)]
pub(crate) use run_writer::RunWriter;
#[cfg(store)]
pub use salvage::Salvaged;
#[cfg(store)]
pub(crate) use salvage::salvage;
#[cfg(store)]
pub(crate) use seen_files::SeenFile;
#[cfg(store)]
pub(crate) use snapshot::Contents;
pub(crate) use snapshot::apply;
pub(crate) use table::{
    Cursor, Finder, Format, GramPage, GramPageBuilder, Grams, MAX_GRAM, Numbers, PackedGrams, Page, PageBuilder, Table,
    Texts, compare_keys, numbers, repack,
};
pub(crate) use texts::{PackedText, Places, TextPacker, TextReader};
pub(crate) use version::SCHEMA_VERSION;
#[cfg(store)]
pub(crate) use writer::Writer;
