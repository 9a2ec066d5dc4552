//! Turns any amount of stored text into ids within a budget, hashing each unit once.
//!
//! Each thread numbers the units of a chunk of text in memory and spools those numbers. The chunks' distinct tokens
//! are sorted together, so that the vocabulary is consulted once, in order. The answers are sorted back by chunk, and
//! the spools are replayed through them.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use super::interner::Interner;
use super::sources::SourceChanges;
use super::{DROPPED, END_ID, Job, START_ID, Sequences, reserved_id};
use crate::models::projection::Projection;
use crate::storage::Block;
use crate::support::budget::{MIB, locked, map_parts};
use crate::support::error::Result;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace, SortedRecords, SortedStrings, StringSorter, bits_for};
use crate::support::spool::Spool;
use crate::support::unit::UNKNOWN;

/// Threads take text in pieces of about this size, and pieces are numbered in the order of the journal.
const PIECE_BYTES: usize = 128 << 10;
/// A thread needs this much space to be of use.
const MIN_THREAD_BYTES: usize = 4 * MIB;
/// What follows a token in the sorter: a NUL, its slot and its change of count.
const TRAILER_BYTES: usize = 17;

/// A block, and whether it is being taken out of the model.
pub(super) struct BlockChange {
    pub block: Block,
    pub removed: bool,
}

/// A token's id before and after the vocabulary's update, and its hash for the postings.
#[derive(Clone, Copy)]
pub(super) struct TokenIds {
    pub old_id: u32,
    pub new_id: u32,
    pub hash: u32,
}

/// Some sequences, in the numbers of their chunk.
#[derive(Default)]
pub(super) struct Piece {
    pub number: usize,
    pub sequences: Sequences,
    /// For each sequence, three flags in the low bits and its number in the journal in the rest.
    marks: Vec<u64>,
}

const REMOVED: u64 = 1;
const STARTS: u64 = 2;
const ENDS: u64 = 4;
const FLAG_BITS: u32 = 3;

impl Piece {
    pub fn iter(&self) -> impl Iterator<Item = Line<'_>> {
        self.marks.iter().zip(self.sequences.iter()).map(|(&mark, units)| Line { mark, units })
    }
}

/// A sequence, or a part of a long one.
pub(super) struct Line<'a> {
    mark: u64,
    pub units: &'a [u32],
}

impl Line<'_> {
    /// Its sequence's number in the journal.
    pub fn number(&self) -> u64 {
        self.mark >> FLAG_BITS
    }

    pub fn is_removed(&self) -> bool {
        self.mark & REMOVED != 0
    }

    pub fn is_whole(&self) -> bool {
        self.mark & (STARTS | ENDS) == STARTS | ENDS
    }

    /// Appends its ids, with `<s>` and `</s>` where its sequence starts and ends.
    #[inline]
    pub fn push_ids(&self, meanings: &[TokenIds], id_of: impl Fn(&TokenIds) -> u32, ids: &mut Vec<u32>) {
        if self.mark & STARTS != 0 {
            ids.push(START_ID);
        }
        ids.extend(self.units.iter().map(|&unit| id_of(&meanings[unit as usize])).filter(|&id| id != DROPPED));
        if self.mark & ENDS != 0 {
            ids.push(END_ID);
        }
    }
}

struct Chunk {
    spool: usize,
    bytes: Range<u64>,
    /// Its distinct units, among those of all chunks.
    slots: Range<u64>,
}

/// Text that has been split into units, whose ids are yet to be looked up.
pub(super) struct Tokenised {
    tokens: SortedStrings,
    sources: Option<SourceChanges>,
    text: Spooled,
    space: ScratchSpace,
}

struct Spooled {
    spools: Vec<Spool>,
    chunks: Vec<Chunk>,
}

/// Text whose ids have been looked up.
pub(super) struct Resolved {
    text: Spooled,
    meanings: SortedRecords,
}

/// What the threads share.
struct Reading<'a, I> {
    /// The blocks, the number of pieces taken, and the number of bytes in them.
    source: Mutex<(I, usize, u64)>,
    tokens: Mutex<StringSorter>,
    /// Only a model that maps senses to frames has them.
    sources: Option<Mutex<SourceChanges>>,
    next_slot: AtomicU64,
    job: &'a Job<'a>,
    projection: &'a Projection,
}

impl<I: Iterator<Item = Result<BlockChange>>> Reading<'_, I> {
    fn take_piece(&self) -> Result<(usize, Vec<BlockChange>)> {
        let (source, pieces, all_bytes) = &mut *locked(&self.source);
        let (mut blocks, mut bytes) = (Vec::new(), 0);
        while bytes < PIECE_BYTES
            && let Some(signed) = source.next().transpose()?
        {
            bytes += signed.block.text.len();
            blocks.push(signed);
        }
        *pieces += 1;
        *all_bytes += bytes as u64;
        self.job.monitor.progress("reading bytes", *all_bytes, None, "")?;
        Ok((*pieces - 1, blocks))
    }

    /// Reads pieces until the text ends or `space` bytes are used. Returns the slots of their distinct units.
    fn read_chunk(&self, spool: &mut Spool, space: usize) -> Result<Range<u64>> {
        let (mut interner, mut changes) = (Interner::default(), Vec::<i64>::new());
        while interner.bytes() < space {
            let (number, blocks) = self.take_piece()?;
            if blocks.is_empty() {
                break;
            }
            let mut piece = Piece::default();
            for BlockChange { block, removed } in blocks {
                let start = piece.sequences.ids.len();
                let flag = |flag, is_set: bool| flag * u64::from(is_set);
                let flags = flag(REMOVED, removed) | flag(STARTS, block.part == 0) | flag(ENDS, !block.goes_on());
                for (sequence, line) in (block.first..).zip(block.lines()) {
                    interner.intern_line(line, &mut piece.sequences.ids);
                    piece.sequences.ends.push(piece.sequences.ids.len());
                    piece.marks.push(sequence << FLAG_BITS | flags);
                }
                changes.resize(interner.len(), 0);
                let change = if removed { -1 } else { 1 };
                piece.sequences.ids[start..].iter().for_each(|&unit| changes[unit as usize] += change);
            }
            spool.write(&[number])?;
            spool.write_frame(&piece.marks)?;
            spool.write_frame(&piece.sequences.ends)?;
            spool.write_frame(&piece.sequences.ids)?;
        }
        let first_slot = self.next_slot.fetch_add(interner.len() as u64, Ordering::Relaxed);
        let mut tokens = locked(&self.tokens);
        for ((slot, unit), change) in (first_slot..).zip(interner.units()).zip(changes) {
            if let Some(token) = self.projection.apply(unit) {
                // Lower-casing must not turn `<S>` into the start of a sequence.
                let token = if reserved_id(&token).is_some() { UNKNOWN } else { &token };
                tokens.push(&[token.as_bytes(), &[0], &slot.to_ne_bytes(), &change.to_ne_bytes()])?;
                self.sources.as_ref().map_or(Ok(()), |sources| locked(sources).push(token, unit, change))?;
            }
        }
        Ok(first_slot..first_slot + interner.len() as u64)
    }
}

impl Tokenised {
    /// Takes three quarters of the job's space while it reads, and keeps a quarter.
    pub fn read(
        job: &Job,
        projection: &Projection,
        blocks: impl Iterator<Item = Result<BlockChange>> + Send,
    ) -> Result<Self> {
        let sorting = job.space.part(if projection.maps_frames() { 8 } else { 4 });
        let sources = projection.maps_frames().then(|| Mutex::new(SourceChanges::new(sorting.clone())));
        let (source, tokens) = (Mutex::new((blocks.fuse(), 0, 0)), Mutex::new(StringSorter::new(sorting)));
        let reading = Reading { source, tokens, sources, next_slot: AtomicU64::new(0), job, projection };
        let threads = (job.space.bytes / 2 / MIN_THREAD_BYTES).clamp(1, crate::support::budget::threads_here());
        let work = |thread: Range<usize>| {
            let (mut spool, mut chunks) = (Spool::new(&job.space.folder), Vec::new());
            loop {
                let start = spool.end();
                let slots = reading.read_chunk(&mut spool, job.space.bytes / 2 / threads)?;
                if spool.end() == start {
                    return Ok((spool, chunks));
                }
                chunks.push(Chunk { spool: thread.start, bytes: start..spool.end(), slots });
            }
        };
        let (spools, chunks): (Vec<_>, Vec<_>) = map_parts(threads, 1, work)?.into_iter().unzip();
        let mut chunks: Vec<Chunk> = chunks.into_iter().flatten().collect();
        chunks.sort_by_key(|chunk| (chunk.slots.start, chunk.slots.end));
        let tokens = reading.tokens.into_inner().unwrap_or_else(PoisonError::into_inner).finish()?;
        let sources = reading.sources.map(|sources| sources.into_inner().unwrap_or_else(PoisonError::into_inner));
        Ok(Self { tokens, sources, text: Spooled { spools, chunks }, space: job.space.part(8) })
    }

    pub fn take_sources(&mut self) -> Option<SourceChanges> {
        self.sources.take()
    }

    /// Visits each distinct token in order, with its change of count and its slots.
    pub fn for_each_token(&self, mut visit: impl FnMut(&[u8], i64, &[u64]) -> Result<()>) -> Result<()> {
        let (mut current, mut change, mut slots) = (Vec::new(), 0, Vec::new());
        self.tokens.for_each(|record| {
            let (token, trailer) = record.split_at(record.len() - TRAILER_BYTES);
            if token != current {
                if !slots.is_empty() {
                    visit(&current, std::mem::take(&mut change), &slots)?;
                }
                token.clone_into(&mut current);
                slots.clear();
            }
            slots.push(bytemuck::pod_read_unaligned(&trailer[1..9]));
            change += bytemuck::pod_read_unaligned::<i64>(&trailer[9..]);
            Ok(())
        })?;
        if slots.is_empty() { Ok(()) } else { visit(&current, change, &slots) }
    }

    /// Asks for the ids of each distinct token in order, given its change of count. Keeps an eighth of the space.
    pub fn resolve(self, mut meaning: impl FnMut(&[u8], i64) -> Result<TokenIds>) -> Result<Resolved> {
        let slots = self.text.chunks.last().map_or(0, |chunk| chunk.slots.end);
        let mut meanings = RecordSorter::new(Layout::new([bits_for(slots)], [32; 3]), self.space.clone());
        self.for_each_token(|token, change, slots| {
            let TokenIds { old_id, new_id, hash } = meaning(token, change)?;
            slots.iter().try_for_each(|&slot| meanings.push(&[], &[slot, old_id.into(), new_id.into(), hash.into()]))
        })?;
        Ok(Resolved { text: self.text, meanings: meanings.finish()? })
    }
}

impl Resolved {
    /// Visits each piece, in no particular order, with the ids of its units.
    pub fn replay(self, job: &Job, mut visit: impl FnMut(&Piece, &[TokenIds]) -> Result<()>) -> Result<()> {
        let (mut reader, mut piece, mut meanings) = (self.meanings.reader()?, Piece::default(), Vec::new());
        let (total, mut done) = (self.text.spools.iter().map(Spool::end).sum(), 0);
        for Chunk { spool, bytes, slots } in &self.text.chunks {
            meanings.clear();
            meanings.resize((slots.end - slots.start) as usize, TokenIds { old_id: DROPPED, new_id: DROPPED, hash: 0 });
            while reader.peek().is_some_and(|record| reader.layout.field(record, 0) < slots.end)
                && let Some([slot, old_id, new_id, hash]) = reader.next()?
            {
                let meaning = TokenIds { old_id: old_id as u32, new_id: new_id as u32, hash: hash as u32 };
                meanings[(slot - slots.start) as usize] = meaning;
            }
            let (spool, mut at) = (&self.text.spools[*spool], bytes.start);
            while at < bytes.end {
                job.monitor.progress("counting", done + at - bytes.start, Some(total), "")?;
                spool.read(&mut at, std::slice::from_mut(&mut piece.number))?;
                spool.read_frame(&mut at, &mut piece.marks)?;
                spool.read_frame(&mut at, &mut piece.sequences.ends)?;
                spool.read_frame(&mut at, &mut piece.sequences.ids)?;
                visit(&piece, &meanings)?;
            }
            done += bytes.end - bytes.start;
        }
        Ok(())
    }
}
