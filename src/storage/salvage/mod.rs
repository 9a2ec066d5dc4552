//! Copying what is still whole out of a damaged store.
//!
//! Documents, sequences and runs keep their numbers in the copy, so a model's place in the journal stays valid, and
//! nothing here needs to know what kind of model it copies.

mod corpus;
mod models;
mod remains;

use std::path::Path;

use serde::Serialize;

use super::db::Db;
use super::filler::Filler;
use super::keys::{self, Family};
use super::lock::Lock;
use super::open::tables;
use super::version::no_store;
use super::writer::Writer;
use super::{Scope, version};
use crate::support::budget::Budget;
use crate::support::error::{AtPath, Error, Result};
use crate::support::monitor::Monitor;
use crate::support::partial::Partial;
use crate::support::shares;
use remains::Remains;

/// What [`Store::salvage`](crate::Store::salvage) copied, and what it could not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Salvaged {
    /// How many documents were copied.
    pub documents: u64,
    /// The names of the models that were copied.
    pub models: Vec<String>,
    /// How many documents are lost.
    pub lost_documents: u64,
    /// How many sequences are lost, in all views.
    pub lost_sequences: u64,
    /// How many of the copied documents have lost their original text. Their sequences are whole.
    pub lost_texts: u64,
    /// The names of lost documents, up to 10,000. A name may have been lost with its document.
    pub lost_names: Vec<String>,
    /// The names of the models that are lost.
    pub lost_models: Vec<String>,
    /// Copied models that answer as before but take no more updates, because sequences that an update needs are lost.
    pub not_updatable: Vec<String>,
    /// Whether too much is lost to tell what the store last held. Documents that had been removed, and dropped models
    /// or earlier generations, may then be among what was copied, and the lists of losses may be incomplete.
    pub uncertain: bool,
}

/// Makes a new store at `new` of what is whole in the store at `old`, which is only read.
pub(crate) fn salvage(old: &Path, new: &Path, budget: Budget, monitor: &Monitor) -> Result<Salvaged> {
    if !Db::exists(old) && tables(old).next().is_none() {
        return Err(no_store(old));
    }
    // A writer would delete tables while they are being read.
    let _lock = Db::exists(old).then(|| Lock::take(old)).transpose()?;
    let old = old.canonicalize().at(old)?;
    require_free(new, &old)?;
    let partial = Partial::folder(&new.canonicalize().unwrap_or_else(|_| new.to_owned()))?;
    let writer = Writer::blank(partial.path(), budget)?;
    let salvaged = copy(&old, &writer, budget, monitor)?;
    writer.commit()?;
    writer.settle()?;
    Writer::prepare_for_use(partial.path(), budget)?;
    Db::open(partial.path(), Scope::Everything, 0)?;
    partial.finish().map(|()| salvaged)
}

fn require_free(new: &Path, old: &Path) -> Result<()> {
    let absolute = std::path::absolute(new).at(new)?;
    if absolute.ancestors().find_map(|folder| folder.canonicalize().ok()).is_some_and(|found| found.starts_with(old)) {
        let (new, old) = (new.display(), old.display());
        return Err(Error::Usage(format!(
            "salvage never writes to the damaged store; name a folder outside {old}, not {new}"
        )));
    }
    if Db::exists(new) {
        return Err(Error::Exists(format!("{} exists and is a store; name a new or empty folder", new.display())));
    }
    Db::require_vacant(new)
}

fn copy(old: &Path, writer: &Writer, budget: Budget, monitor: &Monitor) -> Result<Salvaged> {
    let remains = Remains::open(old, &writer.db().staging(), shares::SOURCE_STORE_CACHE.of(budget))?;
    let catalog = remains.catalog()?;
    version::require_known(old, catalog.schema)?;
    let mut copier = Copier {
        remains: &remains,
        writer,
        monitor,
        records: Filler::new(writer, monitor),
        report: Salvaged { uncertain: !catalog.is_current, ..Salvaged::default() },
    };
    let whole_views = copier.copy_corpus(&catalog)?;
    copier.copy_models(&catalog, &whole_views)?;
    copier.records.put(Family::Catalog, keys::SCHEMA, &catalog.schema.to_be_bytes())?;
    copier.records.flush()?;
    Ok(copier.report)
}

/// Decides what goes into the new store.
struct Copier<'a> {
    remains: &'a Remains,
    writer: &'a Writer,
    monitor: &'a Monitor,
    records: Filler<'a>,
    report: Salvaged,
}
