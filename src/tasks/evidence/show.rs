//! One stored document: its text, and the sequences that it gave.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::storage::{Db, StoredDocument, TextReader};
use crate::support::budget::{Budget, MIB};
use crate::support::error::{Error, Result};
use crate::support::shares;
use crate::support::unit::View;

/// What a sequence takes beside its text.
const SEQUENCE_BYTES: usize = 48;

/// A document as a store holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ShownDocument {
    /// Its name.
    pub document: String,
    /// Its metadata.
    pub meta: BTreeMap<String, String>,
    /// Its original text, or `None` if the store does not have that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Its sequences in each view, with spaces between their units.
    pub sequences: BTreeMap<View, Vec<String>>,
}

/// Hands `each` every document of this name, with its sequences in `views`, or in all its views if there are none.
pub(crate) fn show(
    db: &Db,
    name: &str,
    views: &[View],
    budget: Budget,
    mut each: impl FnMut(ShownDocument) -> Result<()>,
) -> Result<()> {
    let mut ids = db.documents_named(name)?.map(|document| Ok(document?.id)).collect::<Result<Vec<_>>>()?;
    if ids.is_empty() {
        let store = db.path().display();
        return Err(Error::NotFound(format!(
            "no document is called {name:?}; `semlm info {store} --documents` lists them"
        )));
    }
    ids.sort_unstable();
    ids.into_iter().try_for_each(|id| each(read(db, db.document(id)?, views, budget)?))
}

fn read(db: &Db, document: StoredDocument, views: &[View], budget: Budget) -> Result<ShownDocument> {
    let mut bytes = 0;
    let mut take = |more: usize| {
        bytes += more;
        if bytes <= shares::QUERY.of(budget) {
            return Ok(());
        }
        let (name, memory) = (&document.name, budget.memory() / MIB);
        Err(Error::Unsupported(format!(
            "{name:?} is too large to show within {memory}M; name one --view, raise --memory, or use `find`"
        )))
    };
    take(document.text.map_or(0, |text| text.characters as usize))?;
    let text = document.text.map(|_| TextReader::default().read(db, &document, 0..u64::MAX)).transpose()?;
    let mut sequences = BTreeMap::<View, Vec<String>>::new();
    for extent in document.extents.iter().filter(|extent| views.is_empty() || views.contains(&extent.view)) {
        let lines = sequences.entry(extent.view).or_default();
        for block in db.live_blocks(extent.view, extent.sequences.clone())? {
            let block = block?;
            take(block.text.len() + SEQUENCE_BYTES * block.sequences() as usize)?;
            lines.extend(block.lines().map(String::from));
        }
    }
    Ok(ShownDocument { document: document.name, meta: document.metadata, text, sequences })
}
