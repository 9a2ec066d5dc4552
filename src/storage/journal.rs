//! The corpus as a journal: each view's sequences are numbered as they are added, and kept as blocks of text.
//! Removing a block moves it to a second shelf until every model that counted it has subtracted it.

use std::ops::Range;

use rocksdb::WriteBatch;
use serde::{Deserialize, Serialize};

use super::catalog::{Corpus, Generation, Position, Training};
use super::db::{Caching, Db, Scan, encode};
use super::keys::{self, Family, Shelf};
use super::writer::Writer;
use crate::error::{Error, Result};
use crate::unit::View;

/// A block ends with the sequence that takes it past this size.
const BLOCK_BYTES: usize = 16 << 10;
const HEADER_BYTES: usize = 12;
/// Beyond this, a change writes its blocks ahead of itself.
const MAX_HELD_BYTES: usize = 256 << 10;
/// Range tombstones slow every later read, so only an extent of more blocks than this gets one.
const MAX_POINT_DELETES: usize = 1024;

/// Consecutive sequences of one document.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// The number of its first sequence.
    pub first: u64,
    /// A hash that decides which side of a held-out split the block is on.
    pub lot: u32,
    /// A line for each sequence, with single spaces between units.
    pub text: String,
}

/// The sequences that one document gave a view: whole blocks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub view: View,
    pub sequences: Range<u64>,
}

impl Extent {
    /// How many sequences it has.
    pub fn len(&self) -> u64 {
        self.sequences.end.saturating_sub(self.sequences.start)
    }
}

impl Block {
    fn decode(value: &[u8]) -> Result<Self> {
        let parse = || {
            let (first, rest) = value.split_first_chunk()?;
            let (lot, text) = rest.split_first_chunk()?;
            let text = str::from_utf8(text).ok().filter(|text| text.ends_with('\n'))?.to_owned();
            Some(Self { first: u64::from_be_bytes(*first), lot: u32::from_be_bytes(*lot), text })
        };
        parse().ok_or_else(|| Error::Damaged("a block of sequences is not lines of text".into()))
    }

    fn encode(first: u64, lot: u32, text: &str) -> Vec<u8> {
        let mut value = Vec::with_capacity(HEADER_BYTES + text.len());
        value.extend(first.to_be_bytes());
        value.extend(lot.to_be_bytes());
        value.extend(text.as_bytes());
        value
    }

    /// The sequences, without their line ends.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator('\n')
    }

    /// How many sequences and units it holds.
    pub fn size(&self) -> (u64, u64) {
        self.lines().fold((0, 0), |(sequences, units), line| (sequences + 1, units + count_units(line)))
    }
}

fn count_units(line: &str) -> u64 {
    if line.is_empty() { 0 } else { memchr::memchr_iter(b' ', line.as_bytes()).count() as u64 + 1 }
}

/// A range of one shelf, in order.
pub(crate) struct Blocks<'a> {
    scan: Scan<'a>,
    shelf: Shelf,
    view: View,
}

impl Blocks<'_> {
    /// Goes on from the block that holds this sequence, or from the next if it was removed.
    pub fn skip_to(&mut self, sequence: u64) {
        self.scan.seek(&keys::block(self.shelf, self.view, sequence));
    }

    fn next_numbered(&mut self) -> Result<Option<(u64, Block)>> {
        let Some((key, value)) = self.scan.item()? else { return Ok(None) };
        let number = keys::block_number(key).ok_or_else(|| Error::Damaged("a block's key is malformed".into()))?;
        let block = Block::decode(value)?;
        self.scan.advance();
        Ok(Some((number, block)))
    }
}

impl Iterator for Blocks<'_> {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_numbered().map(|found| found.map(|(_, block)| block)).transpose()
    }
}

impl Db {
    /// The blocks among these sequences that are still in the corpus.
    pub fn live_blocks(&self, view: View, sequences: Range<u64>) -> Result<Blocks<'_>> {
        self.blocks(Shelf::Live, view, sequences)
    }

    /// The blocks of these removals. Only those that a model has yet to subtract are sure to be there.
    pub fn removed_blocks(&self, view: View, removals: Range<u64>) -> Result<Blocks<'_>> {
        self.blocks(Shelf::Removed, view, removals)
    }

    fn blocks(&self, shelf: Shelf, view: View, numbers: Range<u64>) -> Result<Blocks<'_>> {
        let range = keys::block(shelf, view, numbers.start)..keys::block(shelf, view, numbers.end);
        let mut blocks = Blocks { scan: self.scan(Family::Sequences, range, Caching::Skip)?, shelf, view };
        blocks.skip_to(numbers.start);
        Ok(blocks)
    }

    /// The cursors of the models that subtract what is removed from this view.
    fn unlearning_cursors(generations: &[Generation], view: View) -> impl Iterator<Item = Position> {
        let trainings = generations.iter().filter_map(|generation| generation.training);
        trainings
            .filter(move |training| training.view == view && training.unlearns)
            .map(|Training { cursor, .. }| cursor)
    }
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
            for &view in View::ALL {
                let head = corpus.view(view).head;
                self.delete_blocks(Shelf::Live, view, head.added..u64::MAX)?;
                self.delete_blocks(Shelf::Removed, view, head.removed..u64::MAX)?;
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
        let generations = Vec::from_iter(self.db.generations()?.into_values());
        for (view, journal) in self.db.corpus()?.views {
            let passed = Db::unlearning_cursors(&generations, view).map(|cursor| cursor.removed).min();
            self.delete_blocks(Shelf::Removed, view, 0..passed.unwrap_or(journal.head.removed))?;
        }
        Ok(())
    }

    fn delete_blocks(&self, shelf: Shelf, view: View, numbers: Range<u64>) -> Result<()> {
        let mut blocks = self.db.blocks(shelf, view, numbers.clone())?;
        let Some((first, block)) = blocks.next_numbered()? else { return Ok(()) };
        for block in std::iter::once(Ok(block)).chain(blocks) {
            self.db.add_dead(block?.size().1);
        }
        let mut batch = WriteBatch::default();
        let (from, to) = (keys::block(shelf, view, first), keys::block(shelf, view, numbers.end));
        batch.delete_range_cf(self.db.family(Family::Sequences)?, from, to);
        self.write(batch)
    }
}

impl<'a> Change<'a> {
    /// The store without this change.
    pub fn db(&self) -> &Db {
        &self.writer.db
    }

    /// Starts adding sequences to a view. `lot` is the same for all of a document; with `None`, each block draws its
    /// own from its text, which suits a file of unrelated lines.
    pub fn append<'c>(&'c mut self, view: View, lot: Option<u32>) -> Appender<'c, 'a> {
        let first = self.corpus.view(view).head.added;
        Appender { change: self, view, lot, first, held_sequences: 0, held_units: 0, text: String::new() }
    }

    /// Takes an extent's sequences out of the corpus.
    pub fn withdraw(&mut self, extent: &Extent) -> Result<()> {
        let (db, view) = (self.db().clone(), extent.view);
        let generations = match &self.generations {
            Some(generations) => generations,
            None => self.generations.insert(db.generations()?.into_values().collect()),
        };
        let counted = Db::unlearning_cursors(generations, view).map(|cursor| cursor.added).max().unwrap_or(0);
        let family = db.family(Family::Sequences)?;
        let mut blocks = db.live_blocks(view, extent.sequences.clone())?;
        let mut withdrawn = 0;
        while let Some((number, block)) = blocks.next_numbered()? {
            let (sequences, units) = block.size();
            let journal = self.corpus.views.entry(view).or_default();
            journal.sequences = journal.sequences.saturating_sub(sequences);
            journal.tokens = journal.tokens.saturating_sub(units);
            db.add_dead(units + sequences);
            let removal = journal.head.removed;
            journal.head.removed += 1;
            if block.first < counted {
                let value = Block::encode(block.first, block.lot, &block.text);
                self.put_block(keys::block(Shelf::Removed, view, removal), value)?;
            }
            let key = keys::block(Shelf::Live, view, number);
            match withdrawn {
                ..MAX_POINT_DELETES => self.batch.delete_cf(family, key),
                MAX_POINT_DELETES => {
                    self.batch.delete_range_cf(family, key, keys::block(Shelf::Live, view, extent.sequences.end));
                }
                _ => {}
            }
            withdrawn += 1;
        }
        Ok(())
    }

    fn put_block(&mut self, key: Vec<u8>, value: Vec<u8>) -> Result<()> {
        self.blocks.put_cf(self.writer.db.family(Family::Sequences)?, key, value);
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
    lot: Option<u32>,
    first: u64,
    held_sequences: u64,
    held_units: u64,
    text: String,
}

impl Appender<'_, '_> {
    /// Adds a sequence: units that hold no ASCII whitespace or NUL and are not `<s>` or `</s>`, with single spaces
    /// between them.
    pub fn push(&mut self, line: &str) -> Result<()> {
        self.text.push_str(line);
        self.text.push('\n');
        self.held_sequences += 1;
        self.held_units += count_units(line);
        if self.text.len() >= BLOCK_BYTES { self.end_block() } else { Ok(()) }
    }

    /// Adds a block of another store as it is.
    pub fn copy(&mut self, block: Block) -> Result<()> {
        self.end_block()?;
        (self.held_sequences, self.held_units) = block.size();
        self.text = block.text;
        let lot = self.lot.replace(block.lot);
        self.end_block()?;
        self.lot = lot;
        Ok(())
    }

    /// Ends the block here, so that what follows can be withdrawn apart from what came before.
    pub fn end_block(&mut self) -> Result<()> {
        if self.held_sequences == 0 {
            return Ok(());
        }
        let journal = self.change.corpus.views.entry(self.view).or_default();
        let first = journal.head.added;
        journal.head.added += self.held_sequences;
        journal.sequences += std::mem::take(&mut self.held_sequences);
        journal.tokens += std::mem::take(&mut self.held_units);
        let key = keys::block(Shelf::Live, self.view, journal.head.added - 1);
        let lot = self.lot.unwrap_or_else(|| xxhash_rust::xxh3::xxh3_64(self.text.as_bytes()) as u32);
        let value = Block::encode(first, lot, &self.text);
        self.text.clear();
        self.text.shrink_to(2 * BLOCK_BYTES);
        self.change.put_block(key, value)
    }

    pub fn finish(mut self) -> Result<Extent> {
        self.end_block()?;
        Ok(Extent { view: self.view, sequences: self.first..self.change.corpus.view(self.view).head.added })
    }
}
