//! The corpus as a journal: each view's sequences are numbered as they are added, and kept as blocks of text.
//! A block that is removed is kept aside until every generation that counted it has subtracted it or is gone.

use std::ops::Range;

use rocksdb::WriteBatch;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::block::Block;
use super::catalog::{Corpus, Generation, Position};
use super::db::Db;
use super::documents::StoredDocument;
use super::extents::Extent;
use super::keys::{self, BlockList, Family};
use super::record::encode;
use super::writer::Writer;
use crate::support::error::Result;
use crate::support::metadata::{Metadata, Selection};
use crate::support::view::{StyledView, UnitStyle, View};

/// A block ends with the sequence that takes it past this size.
const BLOCK_BYTES: usize = 16 << 10;
/// A longer sequence is stored in parts of about this size.
const PART_BYTES: usize = 64 << 10;
/// Once a change holds this many bytes of blocks, it writes them without waiting to be applied.
const MAX_HELD_BYTES: usize = 256 << 10;
/// Range tombstones slow every later read, so only an extent of more blocks than this gets one.
const MAX_POINT_DELETES: usize = 1024;

/// The cursors of the models that subtract what is removed from this view.
pub(super) fn unlearning_cursors<'a>(
    generations: impl IntoIterator<Item = &'a Generation>,
    view: View,
) -> impl Iterator<Item = Position> {
    let trainings = generations.into_iter().filter_map(|generation| generation.training);
    trainings.filter(move |training| training.view == view && training.unlearns).map(|training| training.cursor)
}

/// One step of the corpus, which takes effect whole, in [`apply`](Self::apply), or not at all.
pub(crate) struct Change<'a> {
    writer: &'a mut Writer,
    /// The corpus as it will be.
    pub(super) corpus: Corpus,
    /// New blocks. They lie beyond the head, where nothing looks, so they may be written early.
    blocks: WriteBatch,
    /// Everything else.
    pub(super) batch: WriteBatch,
    generations: Option<Vec<Generation>>,
}

impl Writer {
    pub fn change(&mut self) -> Result<Change<'_>> {
        let corpus = self.db.corpus()?;
        if self.has_loose_blocks {
            for &view in View::KNOWN {
                let head = corpus.view(view).head;
                self.delete_blocks(BlockList::Live, view, head.added..u64::MAX)?;
                self.delete_blocks(BlockList::Removed, view, head.removed..u64::MAX)?;
            }
            self.has_loose_blocks = false;
        }
        Ok(Change {
            writer: self,
            corpus,
            blocks: WriteBatch::default(),
            batch: WriteBatch::default(),
            generations: None,
        })
    }

    pub(super) fn forget_passed_removals(&self) -> Result<()> {
        let generations = self.db.live_generations()?;
        for (view, journal) in self.db.corpus()?.views {
            let passed = unlearning_cursors(&generations, view).map(|cursor| cursor.removed).min();
            self.delete_blocks(BlockList::Removed, view, 0..passed.unwrap_or(journal.head.removed))?;
        }
        Ok(())
    }

    fn delete_blocks(&self, list: BlockList, view: View, numbers: Range<u64>) -> Result<()> {
        let mut parts = self.db.parts(list, view, numbers.clone())?;
        let Some((first, block)) = parts.next_keyed()? else { return Ok(()) };
        for block in std::iter::once(Ok(block)).chain(parts) {
            self.db.add_dead(block?.units());
        }
        let mut batch = WriteBatch::default();
        batch.delete_range_cf(self.db.family(Family::Sequences)?, first, keys::block(list, view, numbers.end));
        self.write(batch)
    }
}

impl<'a> Change<'a> {
    /// The store without this change.
    pub fn db(&self) -> &Db {
        &self.writer.db
    }

    /// Starts adding the sequences of a document, which share a [lot](Block::lot).
    pub fn append_document<'c>(&'c mut self, view: View, lot: u32) -> Appender<'c, 'a> {
        Appender { lot: Some(lot), ..self.append_lines(view, 0) }
    }

    /// Starts adding unrelated lines, which come after `lines_before` others in their file.
    pub fn append_lines<'c>(&'c mut self, view: View, lines_before: u64) -> Appender<'c, 'a> {
        let first = self.corpus.view(view).head.added;
        Appender { change: self, view, lot: None, lines_before, first, text: String::new() }
    }

    /// Notes the style of the units that are added to a view.
    pub fn note_style(&mut self, StyledView { view, style }: StyledView) {
        if style == UnitStyle::Plain {
            self.corpus.plain_views.insert(view);
        }
    }

    fn generations(&mut self) -> Result<&[Generation]> {
        if self.generations.is_none() {
            self.generations = Some(self.db().live_generations()?);
        }
        Ok(self.generations.as_deref().unwrap_or_default())
    }

    /// Changes a document's metadata. Where that moves it into or out of a model's selection, its sequences are removed
    /// and added again, so that the model's next update meets them.
    pub fn relabel(&mut self, document: &mut StoredDocument, metadata: Metadata) -> Result<()> {
        let mut crossed = Vec::new();
        for generation in self.generations()? {
            let selection = Selection::parse(&generation.conditions)?;
            if selection.takes(&document.metadata) != selection.takes(&metadata) {
                crossed.extend(generation.training.map(|training| training.view));
            }
        }
        let db = self.db().clone();
        for extent in document.extents.iter_mut().filter(|extent| crossed.contains(&extent.view)) {
            self.withdraw(extent, &document.metadata)?;
            let mut appender = self.append_lines(extent.view, 0);
            db.live_parts(extent.view, extent.sequences.clone())?.try_for_each(|block| appender.copy(block?))?;
            *extent = appender.finish()?;
        }
        document.metadata = metadata;
        Ok(())
    }

    /// Takes an extent's sequences out of the corpus. `metadata` is that of their document.
    pub fn withdraw(&mut self, extent: &Extent, metadata: &Metadata) -> Result<()> {
        let (db, view) = (self.db().clone(), extent.view);
        let counted = unlearning_cursors(self.generations()?, view).map(|cursor| cursor.added).max().unwrap_or(0);
        let family = db.family(Family::Sequences)?;
        let mut parts = db.live_parts(view, extent.sequences.clone())?;
        let mut withdrawn = 0;
        while let Some((key, block)) = parts.next_keyed()? {
            let (sequences, units) = (block.sequences(), block.units());
            let journal = self.corpus.views.entry(view).or_default();
            journal.sequences = journal.sequences.saturating_sub(sequences);
            journal.tokens = journal.tokens.saturating_sub(units);
            db.add_dead(units + sequences);
            let removal = journal.head.removed;
            journal.head.removed += u64::from(!block.goes_on());
            if block.first < counted {
                self.put_block(
                    keys::block(BlockList::Removed, view, removal),
                    &Block { metadata: metadata.clone(), ..block },
                )?;
            }
            match withdrawn {
                ..MAX_POINT_DELETES => self.batch.delete_cf(family, key),
                MAX_POINT_DELETES => {
                    self.batch.delete_range_cf(family, key, keys::block(BlockList::Live, view, extent.sequences.end));
                }
                _ => {}
            }
            withdrawn += 1;
        }
        Ok(())
    }

    fn put_block(&mut self, key: Vec<u8>, block: &Block) -> Result<()> {
        self.blocks.put_cf(self.writer.db.family(Family::Sequences)?, keys::part(key, block.part), block.encode()?);
        if self.blocks.size_in_bytes() > MAX_HELD_BYTES { self.write_blocks() } else { Ok(()) }
    }

    fn write_blocks(&mut self) -> Result<()> {
        self.writer.has_loose_blocks = true;
        self.writer.write(std::mem::take(&mut self.blocks))
    }

    /// The change is durable, and visible to readers, after the next [`Writer::commit`].
    pub fn apply(mut self) -> Result<()> {
        self.write_blocks()?;
        self.corpus.revision += 1;
        let db = &self.writer.db;
        self.batch.put_cf(db.family(Family::Catalog)?, keys::CORPUS, encode(&self.corpus)?);
        for family in [Family::Documents, Family::Sequences] {
            self.batch.put_cf(db.family(family)?, keys::REVISION, encode(&self.corpus.revision)?);
        }
        self.writer.write(self.batch)?;
        self.writer.has_loose_blocks = false;
        Ok(())
    }
}

/// Adds one document's sequences to a view.
pub(crate) struct Appender<'c, 'a> {
    change: &'c mut Change<'a>,
    view: View,
    /// `None` for unrelated lines.
    lot: Option<u32>,
    lines_before: u64,
    first: u64,
    text: String,
}

impl Appender<'_, '_> {
    /// Adds a sequence: one or more units that hold no separator and are not `<s>` or `</s>`, with single
    /// spaces between them.
    pub fn push(&mut self, line: &str) -> Result<()> {
        if line.len() > PART_BYTES {
            return self.push_parts(line);
        }
        self.text.extend([line, "\n"]);
        if self.text.len() >= BLOCK_BYTES { self.end_block() } else { Ok(()) }
    }

    fn push_parts(&mut self, mut line: &str) -> Result<()> {
        let lot = self.lot.unwrap_or_else(|| {
            let mut hash = Xxh3::new();
            [line, "\n"].iter().for_each(|text| hash.update(text.as_bytes()));
            hash.digest() as u32
        });
        let mut part = 0;
        while let Some(space) = line.as_bytes().get(PART_BYTES..).and_then(|rest| memchr::memchr(b' ', rest)) {
            let (text, rest) = line.split_at(PART_BYTES + space + 1);
            self.copy(Block { part, lot, text: text.into(), ..Block::default() })?;
            (line, part) = (rest, part + 1);
        }
        self.copy(Block { part, lot, text: [line, "\n"].concat(), ..Block::default() })
    }

    /// Adds a block as it is, but for the number of its first sequence.
    pub fn copy(&mut self, mut block: Block) -> Result<()> {
        self.end_block()?;
        let (journal, sequences) = (self.change.corpus.views.entry(self.view).or_default(), block.sequences());
        block.first = journal.head.added;
        journal.head.added += sequences;
        journal.sequences += sequences;
        journal.tokens += block.units();
        self.change
            .put_block(keys::block(BlockList::Live, self.view, block.first + sequences.saturating_sub(1)), &block)
    }

    /// Ends the block here, so that what follows can be withdrawn apart from what came before.
    pub fn end_block(&mut self) -> Result<()> {
        if self.text.is_empty() {
            return Ok(());
        }
        let capacity = self.text.capacity().min(2 * BLOCK_BYTES);
        let text = std::mem::replace(&mut self.text, String::with_capacity(capacity));
        let appended = self.change.corpus.view(self.view).head.added - self.first;
        let line = self.lot.is_none().then_some(self.lines_before + appended);
        let lot = self.lot.unwrap_or_else(|| xxh3_64(text.as_bytes()) as u32);
        self.copy(Block { lot, line, text, ..Block::default() })
    }

    pub fn finish(mut self) -> Result<Extent> {
        self.end_block()?;
        Ok(Extent { view: self.view, sequences: self.first..self.change.corpus.view(self.view).head.added })
    }
}
