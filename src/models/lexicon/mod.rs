//! A model's vocabulary, on disk: each token's id and count, and the way back from ids to tokens.
//!
//! The first training gives the lowest ids to the most frequent tokens, and an update adds new ids after those. A token
//! below the minimum count has a count but no id, and is read as `<unk>`.

mod edits;
mod encoded;
mod finder;
mod holdout;
mod import;
mod interner;
mod postings;
mod prune;
mod sources;
mod tokenised;
mod update;
mod verify;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use edits::{Edit, Update};
pub(crate) use encoded::Encoded;
pub(crate) use finder::UnitFinder;
pub(crate) use holdout::Holdout;
pub(crate) use import::Importer;
pub(crate) use postings::POSTINGS;

use crate::models::projection::Projection;
use crate::storage::{Caching, Db, Family, Position, Table, Tables, Texts};
use crate::support::budget::{MIB, discard, map_parts, threads_here};
use crate::support::error::{Error, Result};
use crate::support::metadata::Selection;
use crate::support::monitor::Monitor;
use crate::support::sort::{ScratchSpace, rank_of};
use crate::support::unit::{END, START, UNKNOWN, View, split_units};
use interner::Interner;

pub(crate) const UNKNOWN_ID: u32 = 0;
pub(crate) const START_ID: u32 = 1;
pub(crate) const END_ID: u32 = 2;
/// The first id of an ordinary unit.
pub(crate) const FIRST_ID: u32 = 3;
/// A temporary id for a unit that the model drops, such as a connective under `--no-connectives`.
const DROPPED: u32 = u32::MAX;
const RESERVED: [&str; FIRST_ID as usize] = [UNKNOWN, START, END];

/// Token → count, id.
pub(crate) const TOKENS: Table<Texts> = Table::of_texts("tokens", Family::Vocabulary, 2);
/// Group of ids, token → 1 + the id's place in the group. Sorting a group by token lets neighbours share prefixes.
pub(crate) const NAMES: Table<Texts> = Table::of_texts("names", Family::Vocabulary, 1);
const GROUP_IDS: u32 = 64;
/// With less memory than this, a thread would look the same units up too often to be of use.
const MIN_THREAD_BYTES: usize = 4 * MIB;

/// The part of a vocabulary that is kept in the model's record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LexiconState {
    pub projection: Projection,
    pub min_count: u64,
    /// Every id is below this. Ids of units that left the vocabulary are not given out again.
    pub id_bound: u32,
    /// Units that have an id, without the three reserved ones.
    pub units: u64,
    /// The sequences that were counted, their units, and how many of those are `<unk>` to the model.
    pub sequences: u64,
    pub tokens: u64,
    pub unknown: u64,
}

impl LexiconState {
    pub fn empty(projection: Projection, min_count: u64) -> Self {
        Self { projection, min_count, id_bound: FIRST_ID, units: 0, sequences: 0, tokens: 0, unknown: 0 }
    }

    /// Whether removals have left so many ids unused that building the model anew costs less than carrying them.
    pub fn is_sparse(&self) -> bool {
        u64::from(self.id_bound) > 2 * self.units + 1024
    }
}

/// What training reads and may use.
#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub db: &'a Db,
    pub view: View,
    /// The part of the journal that is new to the model.
    pub span: Range<Position>,
    /// The share of documents that the model must not see.
    pub holdout: Holdout,
    /// The documents that it learns from.
    pub selection: Selection,
    pub space: ScratchSpace,
    pub monitor: &'a Monitor,
}

/// Sequences of ids, end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sequences {
    pub ids: Vec<u32>,
    /// Where each sequence ends in `ids`.
    pub ends: Vec<usize>,
}

impl Sequences {
    pub fn push(&mut self, ids: impl IntoIterator<Item = u32>) {
        self.ids.extend(ids);
        self.ends.push(self.ids.len());
    }

    /// Where a sequence lies in `ids`.
    pub fn range(&self, sequence: usize) -> Range<usize> {
        sequence.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[sequence]
    }

    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        (0..self.ends.len()).map(|sequence| self.range(sequence))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.ranges().map(|range| &self.ids[range])
    }

    pub fn append(mut self, other: Self) -> Self {
        if self.ends.is_empty() {
            return other;
        }
        self.ends.extend(other.ends.iter().map(|end| end + self.ids.len()));
        self.ids.extend(&other.ids);
        discard(other.ids);
        self
    }
}

/// Whether `<s>` and `</s>` are added to a line that does not have them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchors {
    pub start: bool,
    pub end: bool,
}

impl Anchors {
    pub const BOTH: Self = Self { start: true, end: true };
    pub const NONE: Self = Self { start: false, end: false };
}

/// A vocabulary, with the store and tables of the model that it belongs to.
#[derive(Clone)]
pub(crate) struct Lexicon {
    pub db: Db,
    pub tables: Tables,
    pub state: LexiconState,
}

fn reserved_id(token: &str) -> Option<u32> {
    RESERVED.iter().position(|&reserved| reserved == token).map(|id| id as u32)
}

fn name_key(id: u32, token: &[u8]) -> Vec<u8> {
    [&(id / GROUP_IDS).to_be_bytes(), token].concat()
}

fn text_of(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::Damaged("a token of a vocabulary is not text".into()))
}

impl Lexicon {
    /// Splits lines into units and gives their ids, after projection. An error's line is the
    /// line's place among these, from 1.
    pub fn encode(&self, lines: &[&str], anchors: Anchors) -> Result<Sequences> {
        self.encode_within(lines, anchors, usize::MAX)
    }

    /// As [`encode`](Self::encode), and takes about `bytes` beside the ids.
    pub fn encode_within(&self, lines: &[&str], anchors: Anchors, bytes: usize) -> Result<Sequences> {
        let threads = threads_here().min(bytes / MIN_THREAD_BYTES).max(1);
        let parts = map_parts(lines.len(), (lines.len() / threads).max(64), |part| {
            let mut sequences = Sequences::default();
            while sequences.ends.len() < part.len() {
                let first = part.start + sequences.ends.len();
                self.encode_some(&lines[first..part.end], first, anchors, bytes / threads, &mut sequences)?;
            }
            Ok(sequences)
        })?;
        Ok(parts.into_iter().reduce(Sequences::append).unwrap_or_default())
    }

    /// Appends the first lines to `sequences`: up to the one with which their distinct units take `bytes`.
    fn encode_some(
        &self,
        lines: &[&str],
        lines_before: usize,
        anchors: Anchors,
        bytes: usize,
        sequences: &mut Sequences,
    ) -> Result<()> {
        let (mut interner, mut local) = (Interner::default(), Sequences::default());
        for line in lines {
            // The interner knows only the common separators, since units stored in format 1 may hold a vertical tab.
            if memchr::memchr2(0, b'\x0b', line.as_bytes()).is_none() {
                interner.intern_line(line, &mut local.ids);
            } else {
                split_units(line).for_each(|unit| interner.intern_line(unit, &mut local.ids));
            }
            local.ends.push(local.ids.len());
            if interner.bytes() >= bytes {
                break;
            }
        }
        interner.close();
        let ids = self.ids_of_units(interner.units())?;
        sequences.ids.reserve(local.ids.len() + 2 * local.ends.len());
        for (index, line) in local.iter().enumerate() {
            let id = |local: &u32| ids[*local as usize];
            let (has_start, has_end) = (line.first().map(id) == Some(START_ID), line.last().map(id) == Some(END_ID));
            let inner = &line[usize::from(has_start)..line.len() - usize::from(has_end)];
            sequences.ids.extend((anchors.start || has_start).then_some(START_ID));
            for id in inner.iter().map(id).filter(|&id| id != DROPPED) {
                if id == START_ID || id == END_ID {
                    let cause = format!("{START} may only begin a sequence, and {END} only end it");
                    return Err(Error::input("sequence", (lines_before + index + 1) as u64, cause));
                }
                sequences.ids.push(id);
            }
            sequences.push((anchors.end || has_end).then_some(END_ID));
        }
        discard(local.ids);
        Ok(())
    }

    /// Each unit's id after projection, or [`DROPPED`].
    fn ids_of_units<'a>(&self, units: impl Iterator<Item = &'a str>) -> Result<Vec<u32>> {
        let count = units.size_hint().0;
        let (mut ids, mut tokens) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut wanted = Vec::with_capacity(count);
        for (index, unit) in units.enumerate() {
            let reserved = reserved_id(unit);
            let token = self.state.projection.apply(unit).filter(|_| reserved.is_none());
            wanted.extend(token.as_ref().map(|token| (rank_of(token.as_bytes()), index)));
            tokens.push(token.unwrap_or_default());
            ids.push(reserved.unwrap_or(DROPPED));
        }
        wanted.sort_unstable_by_key(|&(rank, _)| rank);
        let mut cursor = TOKENS.cursor(&self.db, &self.tables, Caching::for_batch(wanted.len()));
        for alike in wanted.chunk_by_mut(|a, b| a.0 == b.0) {
            alike.sort_unstable_by_key(|&(_, index)| &tokens[index]);
            for &(_, index) in &*alike {
                ids[index] = self.checked(cursor.get(tokens[index].as_bytes())?[1])?;
            }
        }
        discard(wanted);
        discard(tokens);
        Ok(ids)
    }

    fn checked(&self, id: u64) -> Result<u32> {
        let id = u32::try_from(id).ok().filter(|&id| id < self.state.id_bound);
        id.ok_or_else(|| Error::Damaged("a token's id is beyond its vocabulary".into()))
    }

    /// Each unit's id after projection, or `None` if the model drops it or does not know it.
    pub fn ids(&self, units: &[&str]) -> Result<Vec<Option<u32>>> {
        let known = |(id, unit): (u32, &&str)| (id != DROPPED && (id != UNKNOWN_ID || *unit == UNKNOWN)).then_some(id);
        Ok(self.ids_of_units(units.iter().copied())?.into_iter().zip(units).map(known).collect())
    }

    /// How often a token occurred.
    pub fn count(&self, token: &str) -> Result<u64> {
        Ok(TOKENS.cursor(&self.db, &self.tables, Caching::Keep).get(token.as_bytes())?[0])
    }

    /// The tokens of these ids, in the same order. An id that is not in use gives an empty string.
    pub fn names(&self, ids: &[u32]) -> Result<Vec<String>> {
        let mut names = vec![String::new(); ids.len()];
        let mut wanted: Vec<(u32, usize)> = ids.iter().copied().zip(0..).collect();
        wanted.sort_unstable();
        let reserved = wanted.partition_point(|&(id, _)| id < FIRST_ID);
        wanted[..reserved].iter().for_each(|&(id, index)| names[index] = RESERVED[id as usize].into());
        let mut cursor = NAMES.cursor(&self.db, &self.tables, Caching::Keep);
        for group in wanted[reserved..].chunk_by(|a, b| a.0 / GROUP_IDS == b.0 / GROUP_IDS) {
            let prefix = name_key(group[0].0, b"");
            cursor.seek(&prefix)?;
            while let Some(token) = cursor.key().and_then(|key| key.strip_prefix(prefix.as_slice())) {
                let place = |id: u32| u64::from(id % GROUP_IDS) + 1;
                let found = cursor.value()[0];
                let same = group[group.partition_point(|&(id, _)| place(id) < found)..].iter();
                for &(_, index) in same.take_while(|&&(id, _)| place(id) == found) {
                    names[index] = text_of(token)?.into();
                }
                cursor.advance()?;
            }
        }
        Ok(names)
    }

    /// Visits the token, id and count of each unit that has an id and starts with `prefix`, in the order of their
    /// bytes. The reserved units are not among them.
    pub fn for_each(&self, prefix: &str, mut visit: impl FnMut(&str, u32, u64) -> Result<()>) -> Result<()> {
        let mut cursor = TOKENS.cursor(&self.db, &self.tables, Caching::Skip);
        cursor.seek(prefix.as_bytes())?;
        while let Some(token) = cursor.key().filter(|token| token.starts_with(prefix.as_bytes())) {
            let [count, id, ..] = cursor.value();
            if id != u64::from(UNKNOWN_ID) {
                visit(text_of(token)?, self.checked(id)?, count)?;
            }
            cursor.advance()?;
        }
        Ok(())
    }

    /// The first `most` tokens of [`for_each`](Self::for_each) that `accept` takes with their ids, and their counts.
    pub fn first_matching(
        &self,
        prefix: &str,
        most: usize,
        accept: impl Fn(&str, u32) -> bool,
    ) -> Result<Vec<(String, u64)>> {
        let mut found = Vec::new();
        let scan = self.for_each(prefix, |token, id, count| {
            if found.len() < most && accept(token, id) {
                found.push((token.to_owned(), count));
            }
            if found.len() < most { Ok(()) } else { Err(Error::Interrupted) }
        });
        match scan {
            Ok(()) | Err(Error::Interrupted) => Ok(found),
            Err(error) => Err(error),
        }
    }

    /// Folds each of the vocabulary's tables into one run.
    pub fn fold(&mut self) -> Result<()> {
        TOKENS.fold(&self.db, &mut self.tables)?;
        NAMES.fold(&self.db, &mut self.tables)?;
        sources::SOURCES.fold(&self.db, &mut self.tables)?;
        POSTINGS.fold(&self.db, &mut self.tables)
    }
}
