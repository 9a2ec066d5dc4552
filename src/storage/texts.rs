//! The documents' original texts, and the places in them that gave each unit. Both are compressed, and are written and
//! deleted together with their document's record.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::db::Db;
use super::documents::StoredDocument;
#[cfg(store)]
use super::journal::Change;
use super::keys::{self, Family};
use super::record::{decode, encode};
use crate::support::error::{Error, Result};
use crate::support::unit::View;
use crate::support::zstd;

/// A text is compressed in chunks of so many characters, so that an offset says which chunk to read.
const CHUNK_CHARACTERS: u64 = 1 << 17;
const LEVEL: i32 = 5;
/// Dead data is counted in units. So many characters of text take about as much disk as one.
const CHARACTERS_PER_UNIT: u64 = 8;

/// What a document's record says of its text.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TextSummary {
    pub characters: u64,
    /// Two files with one fingerprint may still be spaced differently, and places in one are wrong in the other.
    hash: u64,
}

impl TextSummary {
    fn chunks(self) -> Range<u32> {
        0..self.characters.div_ceil(CHUNK_CHARACTERS) as u32
    }

    pub(super) fn weight(self) -> u64 {
        self.characters / CHARACTERS_PER_UNIT
    }
}

fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    zstd::compress(bytes, LEVEL).map_err(|cause| Error::Storage(cause.to_string()))
}

/// A text that is ready to be stored.
pub(crate) struct PackedText {
    pub summary: TextSummary,
    chunks: Vec<Vec<u8>>,
}

/// Compresses a text that comes in pieces.
#[derive(Default)]
pub(crate) struct TextPacker {
    chunks: Vec<Vec<u8>>,
    open: String,
    characters: u64,
    hash: Xxh3,
}

impl TextPacker {
    pub fn push(&mut self, mut piece: &str) -> Result<()> {
        self.hash.update(piece.as_bytes());
        while !piece.is_empty() {
            let room = (CHUNK_CHARACTERS - self.characters % CHUNK_CHARACTERS) as usize;
            let end = if piece.len() <= room { piece.len() } else { byte_of(piece, room) };
            let (taken, rest) = piece.split_at(end);
            self.open.push_str(taken);
            self.characters += taken.chars().count() as u64;
            if self.characters.is_multiple_of(CHUNK_CHARACTERS) {
                self.end_chunk()?;
            }
            piece = rest;
        }
        Ok(())
    }

    fn end_chunk(&mut self) -> Result<()> {
        if !self.open.is_empty() {
            let mut chunk = compress(self.open.as_bytes())?;
            chunk.shrink_to_fit();
            self.chunks.push(chunk);
            self.open.clear();
        }
        Ok(())
    }

    /// `None` if there was no text.
    pub fn finish(mut self) -> Result<Option<PackedText>> {
        self.end_chunk()?;
        let summary = TextSummary { characters: self.characters, hash: self.hash.digest() };
        Ok((self.characters > 0).then_some(PackedText { summary, chunks: self.chunks }))
    }
}

/// Where the character with this number starts, or the text's length if it has fewer.
fn byte_of(text: &str, character: usize) -> usize {
    if text.as_bytes().get(..character).is_some_and(<[u8]>::is_ascii) {
        return character;
    }
    text.char_indices().nth(character).map_or(text.len(), |(byte, _)| byte)
}

/// Where one document's sequences of one view stand in its text, in characters.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Places {
    /// In the view `tokens` these are the starts of its sequences. Its units follow each other in the text, so they
    /// need no places of their own.
    pub sentence_starts: Vec<u32>,
    /// The words that gave each unit, sequence after sequence.
    pub units: Vec<Range<u32>>,
    /// Where each sequence ends in `units`.
    pub sequence_ends: Vec<u32>,
}

/// [`Places`] as small differences, which compress well: the lengths of the sentences and of the sequences, each unit's
/// distance from the end of the one before it, and the units' lengths.
type Differences = (Vec<u32>, Vec<u32>, Vec<i32>, Vec<u32>);

impl Places {
    fn encode(&self) -> Result<Vec<u8>> {
        let steps = |ends: &[u32]| {
            Vec::from_iter(ends.iter().scan(0, |last, &end| Some(end.wrapping_sub(std::mem::replace(last, end)))))
        };
        let distances = self
            .units
            .iter()
            .scan(0, |end, unit| Some(unit.start.wrapping_sub(std::mem::replace(end, unit.end)).cast_signed()));
        let lengths = self.units.iter().map(|unit| unit.end.wrapping_sub(unit.start)).collect();
        let differences: Differences =
            (steps(&self.sentence_starts), steps(&self.sequence_ends), distances.collect(), lengths);
        compress(&encode(&differences)?)
    }

    fn from_differences((sentences, sequences, distances, lengths): Differences) -> Self {
        let sums = |steps: Vec<u32>| {
            Vec::from_iter(steps.into_iter().scan(0u32, |sum, step| {
                *sum = sum.wrapping_add(step);
                Some(*sum)
            }))
        };
        let units = distances.into_iter().zip(lengths).scan(0u32, |end, (distance, length)| {
            let start = end.wrapping_add_signed(distance);
            *end = start.wrapping_add(length);
            Some(start..*end)
        });
        Self { sentence_starts: sums(sentences), units: units.collect(), sequence_ends: sums(sequences) }
    }

    /// The places of the units of the document's sequence with this number, from 0.
    pub fn of_sequence(&self, sequence: usize) -> &[Range<u32>] {
        let end = |sequence: usize| self.sequence_ends.get(sequence).map_or(0, |&end| end as usize);
        self.units.get(sequence.checked_sub(1).map_or(0, end)..end(sequence)).unwrap_or_default()
    }
}

impl StoredDocument {
    /// The keys of its text, which are all stored.
    pub(super) fn text_keys(&self) -> impl Iterator<Item = Vec<u8>> {
        self.text.into_iter().flat_map(TextSummary::chunks).map(|chunk| keys::text(self.id, chunk))
    }

    /// The keys that its places may have. A view that was added without the text has none.
    pub(super) fn place_keys(&self) -> impl Iterator<Item = Vec<u8>> {
        self.extents.iter().filter(|_| self.text.is_some()).map(|extent| keys::places(self.id, extent.view))
    }
}

#[cfg(store)]
impl Change<'_> {
    /// Gives a document this text, unless it has one. Returns whether it now has this very text.
    pub fn put_text(&mut self, document: &mut StoredDocument, text: &PackedText) -> Result<bool> {
        if document.text.is_none() {
            document.text = Some(text.summary);
            document.text_keys().zip(&text.chunks).try_for_each(|(key, chunk)| self.put_beside_blocks(key, chunk))?;
        }
        Ok(document.text == Some(text.summary))
    }

    pub fn put_places(&mut self, document: u64, view: View, places: &Places) -> Result<()> {
        self.put_beside_blocks(keys::places(document, view), &places.encode()?)
    }

    /// Gives our document the text of another store's, unless it has one, and the places of these views.
    pub fn copy_text(
        &mut self,
        source: &Db,
        theirs: &StoredDocument,
        ours: &mut StoredDocument,
        views: impl Iterator<Item = View>,
    ) -> Result<()> {
        if ours.text.is_none() {
            ours.text = theirs.text;
            for (from, to) in theirs.text_keys().zip(ours.text_keys()) {
                self.put_beside_blocks(
                    to,
                    &source.bytes(Family::Sequences, &from)?.ok_or_else(|| source.no_text(theirs))?,
                )?;
            }
        }
        for view in views.filter(|_| ours.text.is_some() && ours.text == theirs.text) {
            if let Some(places) = source.bytes(Family::Sequences, &keys::places(theirs.id, view))? {
                self.put_beside_blocks(keys::places(ours.id, view), &places)?;
            }
        }
        Ok(())
    }

    fn put_beside_blocks(&mut self, key: Vec<u8>, value: &[u8]) -> Result<()> {
        let db = self.db().clone();
        self.batch.put_cf(db.family(Family::Sequences)?, key, value);
        Ok(())
    }

    pub(super) fn delete_text(&mut self, document: &StoredDocument) -> Result<()> {
        let db = self.db().clone();
        let family = db.family(Family::Sequences)?;
        document.text_keys().chain(document.place_keys()).for_each(|key| self.batch.delete_cf(family, key));
        db.add_dead(document.text.map_or(0, TextSummary::weight));
        Ok(())
    }
}

impl Db {
    fn no_text(&self, document: &StoredDocument) -> Error {
        self.damaged(format!("some of the text of {:?} is missing or malformed", document.name))
    }

    fn unpacked(&self, document: &StoredDocument, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let packed = self.bytes(Family::Sequences, key)?;
        packed.map(|packed| zstd::decompress_all(&packed).map_err(|_| self.no_text(document))).transpose()
    }

    fn text_chunk(&self, document: &StoredDocument, chunk: u32) -> Result<String> {
        let bytes = self.unpacked(document, &keys::text(document.id, chunk))?;
        bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or_else(|| self.no_text(document))
    }

    /// `None` if the document was stored in this view without its text.
    pub fn places(&self, document: &StoredDocument, view: View) -> Result<Option<Places>> {
        let bytes = document.text.map(|_| self.unpacked(document, &keys::places(document.id, view))).transpose()?;
        bytes.flatten().map(|bytes| decode(&bytes).map(Places::from_differences)).transpose()
    }

    /// Checks that a document's text is whole, and returns how many records it and its places take.
    pub(super) fn verify_text(&self, document: &StoredDocument) -> Result<u64> {
        let Some(summary) = document.text else { return Ok(0) };
        let mut hash = Xxh3::new();
        for chunk in summary.chunks() {
            hash.update(self.text_chunk(document, chunk)?.as_bytes());
        }
        if hash.digest() != summary.hash {
            return Err(self.no_text(document));
        }
        let placed = document.extents.iter().map(|extent| Ok(u64::from(self.places(document, extent.view)?.is_some())));
        Ok(u64::from(summary.chunks().end) + placed.sum::<Result<u64>>()?)
    }
}

/// Reads stretches of one document's text, and holds the chunk that it read last.
#[derive(Default)]
pub(crate) struct TextReader {
    /// The document and the number of `chunk`.
    held: Option<(u64, u32)>,
    chunk: String,
}

impl TextReader {
    /// These characters of the text, as far as it has them.
    pub fn read(&mut self, db: &Db, document: &StoredDocument, characters: Range<u64>) -> Result<String> {
        let (mut text, mut at) = (String::new(), characters.start);
        let end = characters.end.min(document.text.map_or(0, |summary| summary.characters));
        while at < end {
            let (number, offset) = ((at / CHUNK_CHARACTERS) as u32, at % CHUNK_CHARACTERS);
            if self.held != Some((document.id, number)) {
                (self.chunk, self.held) = (db.text_chunk(document, number)?, Some((document.id, number)));
            }
            let (rest, length) =
                (&self.chunk[byte_of(&self.chunk, offset as usize)..], (end - at).min(CHUNK_CHARACTERS - offset));
            text.push_str(&rest[..byte_of(rest, length as usize)]);
            at += length;
        }
        Ok(text)
    }
}
