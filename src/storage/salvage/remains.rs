//! Reading a damaged store without writing to it, through two views made of symbolic links to its tables.
//!
//! - The **listed** view has the store's own MANIFEST, if that is whole. A read gives the right answer, or fails because
//!   it needs a lost table or a damaged block. It also fails when that table only *might* have a newer value.
//! - The **rebuilt** view has a new MANIFEST, which RocksDB's repair makes of the tables that are wholly sound. It
//!   always answers, but with an outdated value if the newer one, or its deletion, was in a table that is gone.
//!
//! So each read tries the listed view first, and says which view answered.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::storage::caching::Caching;
use crate::storage::commit::{self, CatalogRecords, FIRST_SCHEMA_WITH_COMMITS};
use crate::storage::damage::TOO_MANY_FILES;
use crate::storage::db::Db;
use crate::storage::keys::{self, Family, Section};
use crate::storage::open::tables;
use crate::storage::options::RocksOptions;
use crate::storage::record::decode;
use crate::storage::run::Run;
use crate::support::error::{AtPath, Error, Result};

/// A run's files do not say which family they belong to, so the rebuilt view has all runs in this one.
const ALL_RUNS: Family = Family::Counts;

pub(super) struct Remains {
    folder: PathBuf,
    options: RocksOptions,
    acknowledged: Option<u64>,
    listed: Option<Db>,
    /// Making it reads every table, so that waits until it is needed.
    rebuilt: OnceCell<Db>,
    /// Declared after the views, so that it is deleted last.
    scratch: TempDir,
}

/// The result of a read.
pub(super) struct Found<'a, T> {
    pub value: T,
    /// The view that gave it.
    pub db: &'a Db,
    /// Whether that is the listed view, so that the value cannot be outdated.
    pub is_current: bool,
}

/// The best that can be found of the catalog.
pub(super) struct Catalog {
    pub records: CatalogRecords,
    pub schema: u32,
    /// Whether it is known to be the last one committed, and complete.
    pub is_current: bool,
}

/// `None` for a read that failed because of what it read. Other failures, such as a full disk, stay errors.
pub(super) fn unless_damaged<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(Error::Damaged(_)) => Ok(None),
        Err(Error::Storage(message)) if !message.contains(TOO_MANY_FILES) => Ok(None),
        read => read.map(Some),
    }
}

fn commit_number(records: &CatalogRecords) -> u64 {
    records.get(keys::COMMIT).and_then(|bytes| decode(bytes).ok()).unwrap_or(0)
}

/// The catalog of a listed view, or else its copy.
fn listed_catalog(db: &Db) -> Result<Option<CatalogRecords>> {
    let records = match unless_damaged(db.catalog_records())? {
        None => unless_damaged(db.catalog_copy())?,
        records => records,
    };
    Ok(records.filter(|records| records.contains_key(keys::SCHEMA)))
}

impl Remains {
    /// `folder` is the damaged store's absolute path. The views are made in a temporary folder below `scratch`.
    pub fn open(folder: &Path, scratch: &Path, cache_bytes: usize) -> Result<Self> {
        let mut remains = Self {
            folder: folder.to_owned(),
            options: RocksOptions::new(cache_bytes, 0),
            acknowledged: commit::acknowledged(folder).ok().flatten(),
            listed: None,
            rebuilt: OnceCell::new(),
            scratch: tempfile::tempdir_in(scratch).at(scratch)?,
        };
        // `CURRENT` may be what is lost, so each MANIFEST is tried. There is more than one only after a kill.
        let names = folder.read_dir().at(folder)?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let mut manifests = Vec::from_iter(names.filter(|name| name.starts_with("MANIFEST-")));
        manifests.sort_by_key(|name| (name.len(), name.clone()));
        while let (None, Some(manifest)) = (&remains.listed, manifests.pop()) {
            remains.listed = remains.open_listed(&manifest)?;
        }
        Ok(remains)
    }

    /// A new scratch folder with a link to each table.
    fn linked_folder(&self, name: &str) -> Result<PathBuf> {
        let links = self.scratch.path().join(name);
        fs::create_dir(&links).at(&links)?;
        for table in tables(&self.folder) {
            symlink(&table, links.join(table.file_name().unwrap_or_default())).at(&links)?;
        }
        Ok(links)
    }

    /// `None` if this MANIFEST is damaged, or may have lost its end.
    fn open_listed(&self, manifest: &str) -> Result<Option<Db>> {
        let links = self.linked_folder(manifest)?;
        symlink(self.folder.join(manifest), links.join(manifest)).at(&links)?;
        fs::write(links.join("CURRENT"), format!("{manifest}\n")).at(&links)?;
        let Some(rocks) = unless_damaged(self.options.open_despite_damage(&links))? else { return Ok(None) };
        let db = Db::new(rocks, &self.folder, &self.options);
        let is_whole = match (listed_catalog(&db)?, self.acknowledged) {
            (Some(records), Some(last)) if last > 0 => commit_number(&records) >= last,
            // With no numbers to compare, a table that it does not list is the only sign of a lost end.
            _ => {
                let listed: HashSet<_> = db.rocks()?.live_files()?.into_iter().map(|file| file.name).collect();
                tables(&self.folder)
                    .all(|table| listed.contains(&format!("/{}", table.file_name().unwrap_or_default().display())))
            }
        };
        Ok(is_whole.then_some(db))
    }

    pub fn listed(&self) -> Option<&Db> {
        self.listed.as_ref()
    }

    fn rebuilt(&self) -> Result<&Db> {
        if let Some(db) = self.rebuilt.get() {
            return Ok(db);
        }
        let links = self.linked_folder("rebuilt")?;
        let db = Db::new(self.options.repair_and_open(&links)?, &self.folder, &self.options);
        if self.listed.is_none() {
            // The repair has moved the links to damaged tables into `lost`, and those to runs too. Ingesting a run
            // copies it. What is not a run is refused.
            for table in tables(&links.join("lost")) {
                let ingested = db.rocks()?.ingest_external_file_cf(db.family(ALL_RUNS)?, vec![table]);
                unless_damaged(ingested.map_err(Error::from))?;
            }
        }
        Ok(self.rebuilt.get_or_init(|| db))
    }

    /// Runs `read` on the first view in which it succeeds.
    pub fn read<T>(&self, read: impl Fn(&Db) -> Result<T>) -> Result<Option<Found<'_, T>>> {
        if let Some(db) = &self.listed
            && let Some(value) = unless_damaged(read(db))?
        {
            return Ok(Some(Found { value, db, is_current: true }));
        }
        let db = self.rebuilt()?;
        Ok(unless_damaged(read(db))?.map(|value| Found { value, db, is_current: false }))
    }

    /// The view to read a run from, and the run as that view has it. Runs never change, so none can be outdated.
    pub fn locate(&self, run: Run) -> Result<(&Db, Run)> {
        match &self.listed {
            Some(db) => Ok((db, run)),
            None => Ok((self.rebuilt()?, Run { family: ALL_RUNS, ..run })),
        }
    }

    pub fn catalog(&self) -> Result<Catalog> {
        let (records, is_current) = match self.listed.as_ref().map(listed_catalog).transpose()?.flatten() {
            Some(records) => (records, true),
            None => {
                let db = self.rebuilt()?;
                let is_current = |records: &CatalogRecords| {
                    records.get(keys::CHECKSUM) == Some(&commit::checksum(records))
                        && self.acknowledged.is_some_and(|last| commit_number(records) >= last)
                };
                let [own, copy] =
                    [db.catalog_records()?, db.catalog_copy()?].map(|records| (is_current(&records), records));
                let rank = |(is_current, records): &(bool, CatalogRecords)| (*is_current, commit_number(records));
                let (is_current, records) = if rank(&own) >= rank(&copy) { own } else { copy };
                (records, is_current)
            }
        };
        let stated = records.get(keys::SCHEMA).and_then(|bytes| bytes[..].try_into().ok()).map(u32::from_be_bytes);
        let has_commits = self.acknowledged > Some(0) || records.contains_key(keys::COMMIT);
        let schema = stated.unwrap_or(if has_commits { FIRST_SCHEMA_WITH_COMMITS } else { 1 });
        Ok(Catalog { records, schema, is_current })
    }

    /// Passes on, in order, each record that can be found in a section whose keys are numbers. `last` is the highest
    /// number that the catalog knows of.
    pub fn for_each_numbered<T: DeserializeOwned>(
        &self,
        section: Section,
        last: u64,
        mut each: impl FnMut(Found<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let (db, is_current) = match &self.listed {
            Some(db) => (db, true),
            None => (self.rebuilt()?, false),
        };
        let (keys, mut next) = (section.range(&[]), 0);
        let mut scan = db.scan(Family::Documents, keys.clone(), Caching::Skip)?;
        scan.seek(&keys.start);
        while let Some(item) = unless_damaged(scan.item())? {
            let Some((key, value)) = item else { return Ok(()) };
            next = keys::last_number(key) + 1;
            if let Some(value) = unless_damaged(decode(value))? {
                each(Found { value, db, is_current })?;
            }
            scan.advance();
        }
        // A scan cannot pass damage, but look-ups can.
        let last = self.rebuilt()?.ids(keys)?.try_fold(last, |last, number| number.map(|number| number.max(last)))?;
        for number in next..=last {
            let found = self.read(|db| db.record(Family::Documents, &section.key(&[], number)))?;
            if let Some(Found { value: Some(value), db, is_current }) = found {
                each(Found { value, db, is_current })?;
            }
        }
        Ok(())
    }
}
