//! How a patch makes each section of the new snapshot out of the old one and its own records.

use serde::{Deserialize, Serialize};

use crate::storage::container::{Records, SectionName, Sink, Snapshot};
use crate::storage::table::Refolding;
use crate::storage::{Caching, Db};
use crate::support::error::{Error, Result};

/// In the changes to a section, a value follows this byte. A key without it is deleted.
const PUT: u8 = 1;

#[derive(Serialize, Deserialize)]
pub(super) enum Recipe {
    /// The patch has all of it.
    Whole,
    /// It equals this section of the old snapshot.
    Same(SectionName),
    /// The patch has the records in which it differs from this section of the old snapshot.
    Records(SectionName),
    /// It is a run that was folded, and the patch has the entries in which it differs from the runs that went into it.
    Entries(Refolding),
}

/// What a patch lists under [`RECIPES`](crate::storage::container::RECIPES).
#[derive(Serialize, Deserialize)]
pub(super) struct Recipes {
    /// Whether the runs of the new snapshot are compressed.
    pub compresses: bool,
    pub sections: Vec<(SectionName, Recipe)>,
}

impl Recipe {
    /// What a patch must hold for [`follow`](Self::follow) to give the `new` records.
    pub fn changes(&self, old: &Db, new: &Records, sink: &mut Sink) -> Result<()> {
        match self {
            Self::Whole => new(sink),
            Self::Same(_) => Ok(()),
            Self::Records(name) => merge(old.snapshot()?, *name, new, |key, old, new| match new {
                _ if old == new => Ok(()),
                Some(value) => sink(key, &[&[PUT], value].concat()),
                None => sink(key, &[]),
            }),
            Self::Entries(refolding) => refolding.subtract(old, new, sink, &mut |_, _| Ok(())),
        }
    }

    /// The records of the new section.
    pub fn follow(&self, old: &Db, changes: &Records, sink: &mut Sink) -> Result<()> {
        match self {
            Self::Whole => changes(sink),
            Self::Same(name) => old.snapshot()?.for_each(*name, sink),
            Self::Records(name) => merge(old.snapshot()?, *name, changes, |key, old, change| match (old, change) {
                (Some(value), None) | (_, Some([PUT, value @ ..])) => sink(key, value),
                (_, None | Some([])) => Ok(()),
                _ => Err(Error::Damaged("a patch holds a malformed change".into())),
            }),
            Self::Entries(refolding) => refolding.add(old, changes, sink),
        }
    }
}

/// Visits each key of an old section or of `other`, in order, with its value in each.
fn merge(
    old: &Snapshot,
    name: SectionName,
    other: &Records,
    mut visit: impl FnMut(&[u8], Option<&[u8]>, Option<&[u8]>) -> Result<()>,
) -> Result<()> {
    let mut cursor = old.cursor(name, Caching::Skip)?;
    cursor.seek(&[]);
    other(&mut |key, value| {
        while let Some((old_key, old_value)) = cursor.item()?.filter(|&(old_key, _)| old_key <= key) {
            let is_shared = old_key == key;
            visit(old_key, Some(old_value), is_shared.then_some(value))?;
            cursor.advance();
            if is_shared {
                return Ok(());
            }
        }
        visit(key, None, Some(value))
    })?;
    while let Some((key, value)) = cursor.item()? {
        visit(key, Some(value), None)?;
        cursor.advance();
    }
    Ok(())
}
