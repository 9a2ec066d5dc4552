//! The disk side of a sort. Each full buffer becomes one sorted *stretch* of a scratch file, and the stretches are
//! merged as they are read back.

use std::ops::Range;

use bytemuck::Pod;

use super::ScratchSpace;
use crate::support::error::Result;
use crate::support::spool::Spool;

/// Stretches are written and read in chunks, called frames, of about this size.
pub(super) const FRAME_BYTES: usize = 32 << 10;

/// How to split a frame into records, and how to compare them.
pub(super) trait Framing: Clone {
    type Item: Pod + Ord;
    /// The length of the record at the start of `items`.
    fn length(&self, items: &[Self::Item]) -> usize;
    /// What a record is ordered by.
    fn key<'a>(&self, record: &'a [Self::Item]) -> &'a [Self::Item];
    /// The start of the key as a number, for fast comparison. Keys with different ranks are in the order of their
    /// ranks; keys with equal ranks must be compared in full.
    fn rank(&self, key: &[Self::Item]) -> u64;

    /// Writes a frame for [`read`](Self::read). Both may use `buffer` as they like.
    fn write(&self, frame: &[Self::Item], spool: &mut Spool, _buffer: &mut Vec<u8>) -> Result<()> {
        spool.write_frame(frame)
    }

    fn read(&self, spool: &Spool, at: &mut u64, frame: &mut Vec<Self::Item>, _buffer: &mut Vec<u8>) -> Result<()> {
        spool.read_frame(at, frame)
    }
}

pub(super) struct Spills<F> {
    framing: F,
    spool: Spool,
    stretches: Vec<Range<u64>>,
    buffer: Vec<u8>,
}

impl<F: Framing> Spills<F> {
    pub fn new(framing: F, space: &ScratchSpace) -> Self {
        Self { framing, spool: Spool::new(&space.folder), stretches: Vec::new(), buffer: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    /// Adds a stretch from pieces that hold whole records, in order.
    pub fn add<'a>(&mut self, pieces: impl Iterator<Item = &'a [F::Item]>) -> Result<()> {
        let (start, mut frame) = (self.spool.end(), Vec::new());
        for piece in pieces {
            self.extend(&mut frame, piece)?;
        }
        self.end_stretch(start, &frame)
    }

    fn extend(&mut self, frame: &mut Vec<F::Item>, records: &[F::Item]) -> Result<()> {
        frame.extend_from_slice(records);
        if size_of_val(frame.as_slice()) >= FRAME_BYTES {
            self.framing.write(frame, &mut self.spool, &mut self.buffer)?;
            frame.clear();
        }
        Ok(())
    }

    fn end_stretch(&mut self, start: u64, frame: &[F::Item]) -> Result<()> {
        if !frame.is_empty() {
            self.framing.write(frame, &mut self.spool, &mut self.buffer)?;
        }
        self.stretches.push(start..self.spool.end());
        Ok(())
    }

    /// Merges groups of stretches into longer ones, until so few are left that memory can hold a buffer for each.
    pub fn fitted(mut self, space: &ScratchSpace) -> Result<Self> {
        let most = (space.bytes / (2 * FRAME_BYTES)).max(8);
        while self.stretches.len() > most {
            let mut fewer = Self::new(self.framing.clone(), space);
            for group in self.stretches.chunks(most) {
                let mut merge = Merge::new(self.framing.clone(), &self.spool, group)?;
                let (start, mut frame) = (fewer.spool.end(), Vec::new());
                while let Some(record) = merge.peek() {
                    fewer.extend(&mut frame, record)?;
                    merge.advance()?;
                }
                fewer.end_stretch(start, &frame)?;
            }
            self = fewer;
        }
        Ok(self)
    }

    pub fn merge(&self) -> Result<Merge<'_, F>> {
        Merge::new(self.framing.clone(), &self.spool, &self.stretches)
    }
}

struct Head<T> {
    frame: Vec<T>,
    record: Range<usize>,
    unread: Range<u64>,
}

pub(super) struct Merge<'a, F: Framing> {
    framing: F,
    spool: &'a Spool,
    heads: Vec<Head<F::Item>>,
    /// For each stretch that has records left, the rank of its next record and the stretch's index. It is a binary heap
    /// with the least first.
    heap: Vec<(u64, usize)>,
    buffer: Vec<u8>,
}

impl<'a, F: Framing> Merge<'a, F> {
    fn new(framing: F, spool: &'a Spool, stretches: &[Range<u64>]) -> Result<Self> {
        let heads = stretches.iter().map(|stretch| Head { frame: Vec::new(), record: 0..0, unread: stretch.clone() });
        let mut merge = Self { framing, spool, heads: heads.collect(), heap: Vec::new(), buffer: Vec::new() };
        for index in 0..stretches.len() {
            let rank = merge.advance_head(index)?;
            merge.heap.extend(rank.map(|rank| (rank, index)));
        }
        (0..merge.heap.len()).rev().for_each(|node| merge.sift_down(node));
        Ok(merge)
    }

    #[inline]
    fn record(&self, head: usize) -> &[F::Item] {
        let head = &self.heads[head];
        &head.frame[head.record.clone()]
    }

    #[inline]
    pub fn peek(&self) -> Option<&[F::Item]> {
        self.heap.first().map(|&(_, head)| self.record(head))
    }

    /// Moves past the record that [`peek`](Self::peek) gave.
    pub fn advance(&mut self) -> Result<()> {
        match self.advance_head(self.heap[0].1)? {
            Some(rank) => self.heap[0].0 = rank,
            None => drop(self.heap.swap_remove(0)),
        }
        self.sift_down(0);
        Ok(())
    }

    /// Moves one stretch on to its next record, and returns that record's rank.
    #[inline]
    fn advance_head(&mut self, index: usize) -> Result<Option<u64>> {
        let head = &mut self.heads[index];
        let mut start = head.record.end;
        if start == head.frame.len() {
            if head.unread.is_empty() {
                return Ok(None);
            }
            self.framing.read(self.spool, &mut head.unread.start, &mut head.frame, &mut self.buffer)?;
            start = 0;
        }
        head.record = start..start + self.framing.length(&head.frame[start..]);
        Ok(Some(self.framing.rank(self.framing.key(self.record(index)))))
    }

    #[inline]
    fn precedes(&self, a: usize, b: usize) -> bool {
        let ((a_rank, a), (b_rank, b)) = (self.heap[a], self.heap[b]);
        if a_rank == b_rank {
            self.framing.key(self.record(a)) < self.framing.key(self.record(b))
        } else {
            a_rank < b_rank
        }
    }

    #[inline]
    fn sift_down(&mut self, mut node: usize) {
        while 2 * node + 1 < self.heap.len() {
            let left = 2 * node + 1;
            let least = left + usize::from(left + 1 < self.heap.len() && self.precedes(left + 1, left));
            if !self.precedes(least, node) {
                break;
            }
            self.heap.swap(node, least);
            node = least;
        }
    }
}
