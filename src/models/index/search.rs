//! An open index: what it covers of the corpus, and the occurrences of phrases there.

use std::collections::BTreeMap;

use super::layout::{BOUNDARY, push_code};
use super::segment::{self, Segment};
use super::{IndexFamily, IndexState, SEGMENTS};
use crate::models::family::{ModelFamily, ModelKind, Record, StoredModel};
use crate::models::lexicon::Lexicon;
use crate::storage::{Db, Stretch};
use crate::support::error::{Error, Result};
use crate::support::unit::{END, START, View};

pub(crate) struct Index {
    pub lexicon: Lexicon,
    /// The sequences that were added after its last update, and must be scanned.
    pub uncovered: Stretch,
    segments: Vec<Segment>,
}

/// A phrase in an index's code.
pub(crate) struct Coded(Vec<u8>);

pub(super) fn open_segments(model: &StoredModel, state: IndexState, cache_bytes: usize) -> Result<Vec<Segment>> {
    let (runs, pages) =
        (model.lexicon.tables.get(SEGMENTS).map_or(&[][..], Vec::as_slice), segment::pages(cache_bytes));
    if runs.len() != state.segments.len() {
        return Err(Error::Damaged("an index's segments are not as many as its record says".into()));
    }
    let open = |(state, &run)| Segment::open(&model.lexicon.db, state, run, pages.clone());
    state.segments.into_iter().zip(runs).map(open).collect()
}

impl Index {
    /// The index of this view that is least behind, if the store has any. It knows what has been removed since.
    pub fn of(db: &Db, view: View, cache_bytes: usize) -> Result<Option<Self>> {
        let following = db.generations()?.into_iter().filter_map(|(name, generation)| {
            let training =
                generation.training.filter(|it| it.view == view && generation.tables.contains_key(SEGMENTS))?;
            Some((training.cursor, name, generation))
        });
        let newest = following.max_by_key(|(cursor, ..)| (cursor.added, cursor.removed));
        let Some((cursor, name, generation)) = newest else { return Ok(None) };
        let record = Record::of(&generation)?.into_language(&name)?;
        if record.kind != ModelKind::Index || record.state.is_empty() {
            return Ok(None);
        }
        let (model, corpus) = (IndexFamily.load(db, &name, &generation.tables, record)?, db.corpus()?);
        let (mut state, head) = (model.decode_state::<IndexState>()?, corpus.view(view).head);
        if cursor.removed < head.removed {
            state.note_removals(db, view, &(cursor..head))?;
        }
        let first_document = state.first_new_document(corpus.amendments);
        let uncovered = Stretch { view, sequences: cursor.added..head.added, first_document };
        Ok(Some(Self { segments: open_segments(&model, state, cache_bytes)?, lexicon: model.lexicon, uncovered }))
    }

    /// `None` if the phrase has a unit that the index has never seen. It may start with `<s>`, and end with `</s>`.
    pub fn code(&self, units: &[&str]) -> Result<Option<Coded>> {
        let mut code = Vec::new();
        for (&unit, id) in units.iter().zip(self.lexicon.ids(units)?) {
            let Some(id) = id else { return Ok(None) };
            push_code(if unit == START || unit == END { BOUNDARY } else { id }, &mut code);
        }
        Ok(Some(Coded(code)))
    }

    /// The phrase of the one unit with this id.
    pub fn code_of(id: u32) -> Coded {
        let mut code = Vec::new();
        push_code(id, &mut code);
        Coded(code)
    }

    /// How often the phrase occurs in what the index covers, and in how many documents.
    pub fn count(&self, phrase: &Coded) -> Result<(u64, u64)> {
        let (mut count, mut documents, mut last_parted) = (0, 0, None);
        for segment in &self.segments {
            let (own_count, own_documents) = segment.count(&phrase.0)?;
            count += own_count;
            let parted = (segment.state.is_part && own_count > 0).then_some(segment.state.first_document);
            if parted.is_none() || std::mem::replace(&mut last_parted, parted) != parted {
                documents += own_documents;
            }
        }
        Ok((count, documents))
    }

    /// At least as many as the occurrences of the phrase. It is quicker than [`count`](Self::count).
    pub fn most_occurrences(&self, phrase: &Coded) -> Result<u64> {
        self.segments.iter().map(|segment| Ok(segment.ranks(&phrase.0)?.len() as u64)).sum()
    }

    /// Visits the document and the first sequence of each block that holds one of the phrases, in the journal's order.
    pub fn for_each_block(&self, phrases: &[Coded], mut visit: impl FnMut(u64, u64) -> Result<()>) -> Result<()> {
        for segment in &self.segments {
            let mut blocks = BTreeMap::new();
            for Coded(phrase) in phrases {
                segment.for_each_occurrence(phrase, segment.ranks(phrase)?, |number, piece| {
                    blocks.insert(number, piece);
                })?;
            }
            blocks.into_values().try_for_each(|piece| visit(piece.document(), piece.first_sequence()))?;
        }
        Ok(())
    }
}
