//! Folding a run anew from the runs that went into it and the entries that have changed since, so that a patch need
//! hold only those entries.

use serde::{Deserialize, Serialize};

use super::{Cursor, Format, Grams, Numbers, Page, PageBuilder, Texts, malformed_page};
use crate::storage::container::{Records, Sink};
use crate::storage::{Caching, Db, Run};
use crate::support::error::{Error, Result};

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Coding {
    Grams,
    Texts,
}

/// A page builder trusts its caller, which here cannot trust a patch.
trait Recoded: Format {
    /// Whether a page of this shape can hold the key.
    fn takes(key: &[Self::Item], shape: u8) -> bool;
}

impl Recoded for Grams {
    fn takes(key: &[u32], shortest: u8) -> bool {
        key.len() >= usize::from(shortest).max(1)
    }
}

impl Recoded for Texts {
    fn takes(_: &[u8], width: u8) -> bool {
        usize::from(width) <= Numbers::default().len()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Refolding {
    /// The runs of the old snapshot that went into the new run.
    runs: Vec<Run>,
    coding: Coding,
    /// The first byte of its pages.
    shape: u8,
    /// Whether the new run is its table's oldest. It then has nothing to delete, and drops the entries that say so.
    is_oldest: bool,
}

impl Refolding {
    /// Those that might give the run `new`. Nothing stored says how a table is coded, so its first page is tried.
    pub fn candidates(runs: &[Run], is_oldest: bool, new: &Records) -> Vec<Self> {
        let mut found = Vec::new();
        let _ = new(&mut |_, page| {
            let shape = page.first().copied().unwrap_or_default();
            let codings =
                [(Coding::Grams, is_coded::<Grams>(page, shape)), (Coding::Texts, is_coded::<Texts>(page, shape))];
            let fitting = codings.into_iter().filter(|&(_, fits)| fits);
            found.extend(fitting.map(|(coding, _)| Self { runs: runs.to_vec(), coding, shape, is_oldest }));
            Err(Error::Interrupted)
        });
        found
    }

    /// Gives `changes` the pages of the entries in which `new` differs from the old runs, and gives `refolded` what
    /// [`add`](Self::add) will make of those.
    pub fn subtract(&self, old: &Db, new: &Records, changes: &mut Sink, refolded: &mut Sink) -> Result<()> {
        match self.coding {
            Coding::Grams => self.subtract_as::<Grams>(old, new, changes, refolded),
            Coding::Texts => self.subtract_as::<Texts>(old, new, changes, refolded),
        }
    }

    /// Gives `refolded` the pages of the old runs with these changes.
    pub fn add(&self, old: &Db, changes: &Records, refolded: &mut Sink) -> Result<()> {
        match self.coding {
            Coding::Grams => self.add_as::<Grams>(old, changes, refolded),
            Coding::Texts => self.add_as::<Texts>(old, changes, refolded),
        }
    }

    fn subtract_as<F: Recoded>(&self, old: &Db, new: &Records, changes: &mut Sink, refolded: &mut Sink) -> Result<()> {
        let (mut changes, mut refolded) = (Pages::<F>::new(self.shape, changes), Pages::<F>::new(self.shape, refolded));
        self.merge::<F>(old, new, |key, old, new| {
            let new = new.unwrap_or_default();
            if old != Some(new) {
                changes.push(key, &new)?;
            }
            if self.keeps(&new) { refolded.push(key, &new) } else { Ok(()) }
        })?;
        changes.flush().and_then(|()| refolded.flush())
    }

    fn add_as<F: Recoded>(&self, old: &Db, changes: &Records, refolded: &mut Sink) -> Result<()> {
        let mut refolded = Pages::<F>::new(self.shape, refolded);
        self.merge::<F>(old, changes, |key, old, change| {
            let new = change.or(old).unwrap_or_default();
            if self.keeps(&new) { refolded.push(key, &new) } else { Ok(()) }
        })?;
        refolded.flush()
    }

    fn keeps(&self, value: &Numbers) -> bool {
        !self.is_oldest || *value != Numbers::default()
    }

    /// Visits each key of the old runs or of `pages`, in order, with its value in each.
    fn merge<F: Recoded>(
        &self,
        old: &Db,
        pages: &Records,
        mut visit: impl FnMut(&[F::Item], Option<Numbers>, Option<Numbers>) -> Result<()>,
    ) -> Result<()> {
        let (mut cursor, mut page) = (Cursor::<F>::new(old, &self.runs, Caching::Skip), F::Page::default());
        cursor.shows_deleted = !self.is_oldest;
        cursor.seek(&[])?;
        pages(&mut |_, bytes| {
            page.load(bytes)?;
            loop {
                while let Some(key) = cursor.key().filter(|&key| key < page.key()) {
                    visit(key, Some(cursor.value()), None)?;
                    cursor.advance()?;
                }
                let old = (cursor.key() == Some(page.key())).then(|| cursor.value());
                visit(page.key(), old, Some(page.value()))?;
                if old.is_some() {
                    cursor.advance()?;
                }
                if !page.advance() {
                    return Ok(());
                }
            }
        })?;
        while let Some(key) = cursor.key() {
            visit(key, Some(cursor.value()), None)?;
            cursor.advance()?;
        }
        Ok(())
    }
}

/// Whether the page's entries, read as `F`, give the same page again.
fn is_coded<F: Recoded>(bytes: &[u8], shape: u8) -> bool {
    let (mut page, mut is_same) = (F::Page::default(), false);
    let mut compare = |_: &[u8], again: &[u8]| {
        is_same = again == bytes;
        Ok(())
    };
    let mut again = Pages::<F>::new(shape, &mut compare);
    let mut recode = || {
        page.load(bytes)?;
        again.push(page.key(), &page.value())?;
        while page.advance() {
            again.push(page.key(), &page.value())?;
        }
        again.flush()
    };
    let is_readable = recode().is_ok();
    drop(again);
    is_readable && is_same
}

/// Packs entries into pages as a [`TableWriter`](super::TableWriter) does, and refuses those that it could not take.
struct Pages<'a, 'b, F: Recoded> {
    page: F::Builder,
    shape: u8,
    last: Option<Vec<F::Item>>,
    sink: &'a mut Sink<'b>,
}

impl<'a, 'b, F: Recoded> Pages<'a, 'b, F> {
    fn new(shape: u8, sink: &'a mut Sink<'b>) -> Self {
        Self { page: F::Builder::new(shape), shape, last: None, sink }
    }

    fn push(&mut self, key: &[F::Item], value: &Numbers) -> Result<()> {
        if !F::takes(key, self.shape) || self.last.as_deref().is_some_and(|last| last >= key) {
            return Err(malformed_page());
        }
        let last = self.last.get_or_insert_default();
        last.clear();
        last.extend_from_slice(key);
        self.page.push(key, value);
        if self.page.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.page.flush(|last, bytes| {
            let mut key = Vec::new();
            F::write_key(last, &mut key);
            (self.sink)(&key, bytes)
        })
    }
}
