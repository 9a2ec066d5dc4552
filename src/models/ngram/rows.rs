//! Looking up the n-grams of a text: for each position, those that start one position earlier.
//!
//! The positions are sorted by their unit, then by the one before it, then by those after it, which is the order of the
//! table. Each step sorts only the positions whose n-gram the step before it found. Positions that find the same n-grams
//! share a row of numbers. Where sequences end plays no part: an n-gram across an end is never asked for.

use std::slice::ChunksMut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use super::{MAX_ORDER, NGRAMS, NgramModel, UNIGRAMS};
use crate::models::lexicon::START_ID;
use crate::storage::{Caching, Cursor, Grams};
use crate::support::budget::{discard, for_each_item, locked, prefer_huge_pages, scattered, threads_here};
use crate::support::error::Result;

/// The numbers of a position. First come the unigram's scale, probability and backoff weight. Then, for each longer n-gram
/// that starts one position earlier, come its discounted probability and its backoff weight. The bigram's probability is
/// yet to be multiplied by the scale, and the longest has no backoff weight.
pub(super) type Row = [f32; ROW];

const ROW: usize = 2 * MAX_ORDER;
pub(super) const SCALE: usize = 0;

pub(super) const fn own(order: usize) -> usize {
    2 * order - 1
}

pub(super) const fn backoff(order: usize) -> usize {
    2 * order
}

/// The place of any row of so many positions fits in 32 bits, beside its order.
pub(super) const MAX_POSITIONS: usize = 1 << 25;
/// A thread takes room for this many numbers at a time.
const CHUNK: usize = 1024;
/// Fewer positions are not worth a thread, nor dividing before they are sorted.
const MIN_PART: usize = 2048;

/// The rows of a text's positions.
pub(super) struct Rows {
    /// For each position: where its row starts, times [`MAX_ORDER`], plus the order of its longest n-gram less one. They are
    /// atomic only so that threads can write to scattered positions.
    places: Vec<AtomicU32>,
    /// Each row ends after the n-grams that were found.
    numbers: Vec<f32>,
    pub numbers_used: usize,
}

impl Rows {
    /// The room that so many positions and their context can take.
    pub fn most_numbers(positions: usize, order: usize) -> usize {
        ((positions + order) * 2 * order).div_ceil(CHUNK - ROW) * CHUNK + positions / MIN_PART * CHUNK
    }

    #[inline(always)]
    pub fn of(&self, position: usize) -> Row {
        let place = self.places[position].load(Relaxed) as usize;
        let stored = self.numbers[place / MAX_ORDER..].first_chunk::<ROW>().copied().unwrap_or_default();
        let last = backoff(place % MAX_ORDER + 1) as u32;
        // An n-gram that was not found has no probability, and a backoff weight of 1.
        std::array::from_fn(|number| if number as u32 <= last { stored[number] } else { (1 - number % 2) as f32 })
    }
}

impl Drop for Rows {
    fn drop(&mut self) {
        discard(std::mem::take(&mut self.places));
        discard(std::mem::take(&mut self.numbers));
    }
}

/// What the threads share.
struct Batch<'a> {
    ids: &'a [u32],
    places: &'a [AtomicU32],
    /// The chunks that are not taken, with their numbers.
    free: Mutex<std::iter::Enumerate<ChunksMut<'a, f32>>>,
    is_out_of_room: AtomicBool,
}

/// A position, under the id that it is being sorted by.
type Record = u64;

#[inline(always)]
fn record(id: u32, position: usize) -> Record {
    u64::from(id) << 32 | position as u64
}

#[inline(always)]
fn id_of(record: Record) -> u32 {
    (record >> 32) as u32
}

#[inline(always)]
fn position_of(record: Record) -> usize {
    record as u32 as usize
}

/// The positions of each id, in the order of the ids.
#[inline(always)]
fn by_id(records: &mut [Record]) -> impl Iterator<Item = &mut [Record]> {
    records.sort_unstable_by_key(|&record| id_of(record));
    records.chunk_by_mut(|&a, &b| id_of(a) == id_of(b))
}

/// Each position under its id, in ascending buckets of ids, and the size of each bucket. Low ids are the frequent ones, so
/// the buckets grow with the logarithm, and the first 256 ids have one each.
fn in_buckets(ids: &[u32]) -> (Vec<Record>, Vec<u32>) {
    if ids.len() < MIN_PART {
        return (ids.iter().zip(0..).map(|(&id, position)| record(id, position)).collect(), vec![ids.len() as u32]);
    }
    let bucket = |id: u32| (((i64::from(id) + 256) as f32).to_bits() - 256f32.to_bits()) as usize >> 15;
    let mut sizes = vec![0; bucket(u32::MAX) + 1];
    ids.iter().for_each(|&id| sizes[bucket(id)] += 1);
    let mut next = Vec::from_iter(sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size))));
    let mut records = vec![0; ids.len()];
    prefer_huge_pages(&mut records);
    for (position, &id) in ids.iter().enumerate() {
        let next = &mut next[bucket(id)];
        records[*next as usize] = record(id, position);
        *next += 1;
    }
    (records, sizes)
}

/// One thread's way through the table.
struct Walk<'a, 'b> {
    model: &'a NgramModel,
    batch: &'a Batch<'b>,
    ngrams: Cursor<'a, Grams>,
    key: [u32; MAX_ORDER],
    /// The numbers of the n-grams that `key` starts with.
    row: [f32; ROW + 1],
    /// What is left of its chunk, and where that starts.
    room: &'b mut [f32],
    room_at: usize,
}

impl Walk<'_, '_> {
    /// Gives rows to the positions that share the key's n-gram of this order, whose scale is given.
    fn descend(&mut self, records: &mut [Record], order: usize, scale: f64) -> Result<()> {
        let mut place = None;
        // An n-gram without a scale has no successors. Under a unigram come its predecessors.
        if order == self.model.order || (order > 1 && scale == 0.0) {
            self.settle(records, order, &mut place);
            return Ok(());
        }
        let offset = if order == 1 { -1 } else { order as isize - 1 };
        for slot in records.iter_mut() {
            let position = position_of(*slot);
            *slot = record(*self.batch.ids.get(position.wrapping_add_signed(offset)).unwrap_or(&START_ID), position);
        }
        for same in by_id(records) {
            self.key[order] = id_of(same[0]);
            let Some(node) = self.model.estimator.node(order + 1, self.ngrams.get(&self.key[..=order])?) else {
                self.settle(same, order, &mut place);
                continue;
            };
            self.row[own(order + 1)] = (node.kept * scale) as f32;
            self.row[backoff(order + 1)] = node.backoff as f32;
            self.descend(same, order + 1, node.scale)?;
        }
        Ok(())
    }

    /// Gives these positions the row as far as this order. `place` says where that is, once it is stored.
    #[inline(always)]
    fn settle(&mut self, records: &[Record], order: usize, place: &mut Option<u32>) {
        let place = *place.get_or_insert_with(|| self.store_row(order));
        records.iter().for_each(|&record| self.batch.places[position_of(record)].store(place, Relaxed));
    }

    #[inline(always)]
    fn store_row(&mut self, order: usize) -> u32 {
        if self.room.len() < ROW {
            let Some((number, chunk)) = locked(&self.batch.free).next() else {
                self.batch.is_out_of_room.store(true, Relaxed);
                return 0;
            };
            (self.room, self.room_at) = (chunk, number * CHUNK);
        }
        // Copying a fixed length is quicker, and the next row overwrites what is too much.
        self.room[..ROW].copy_from_slice(&self.row[..ROW]);
        let (place, length) = (self.room_at * MAX_ORDER + order - 1, (2 * order + 1).min(2 * self.model.order));
        (self.room, self.room_at) = (&mut std::mem::take(&mut self.room)[length..], self.room_at + length);
        place as u32
    }
}

impl NgramModel {
    /// The rows of these ids, or `None` if they need more than `room` numbers.
    pub(super) fn look_up(&self, ids: &[u32], room: usize) -> Result<Option<Rows>> {
        let (mut records, sizes) = in_buckets(ids);
        // Parts differ in cost, so there are several for each thread.
        let part_size = ids.len().div_ceil(16 * (threads_here() - 1) + 1).max(MIN_PART);
        let (mut parts, mut rest, mut size) = (Vec::<Vec<&mut [Record]>>::new(), &mut records[..], part_size);
        for bucket in sizes.iter().filter(|&&size| size > 0).filter_map(|&size| rest.split_off_mut(..size as usize)) {
            if size >= part_size {
                parts.push(Vec::new());
                size = 0;
            }
            size += bucket.len();
            if let Some(part) = parts.last_mut() {
                part.push(bucket);
            }
        }

        let (places, mut numbers) = (scattered(ids.len(), AtomicU32::default), vec![0.0; room / CHUNK * CHUNK]);
        prefer_huge_pages(&mut numbers);
        let free = Mutex::new(numbers.chunks_mut(CHUNK).enumerate());
        let batch = Batch { ids, places: &places, free, is_out_of_room: false.into() };
        for_each_item(parts, |buckets| self.look_up_part(&batch, buckets))?;
        let (is_whole, unused) = (!batch.is_out_of_room.load(Relaxed), locked(&batch.free).len() * CHUNK);
        discard(records);
        let rows = Rows { places, numbers_used: numbers.len() - unused, numbers };
        Ok(is_whole.then_some(rows))
    }

    fn look_up_part(&self, batch: &Batch, buckets: Vec<&mut [Record]>) -> Result<()> {
        let caching = Caching::for_batch(batch.ids.len());
        let (mut unigrams, ngrams) = (self.cursor(&UNIGRAMS, caching), self.cursor(&NGRAMS, caching));
        let (key, row) = ([0; MAX_ORDER], [0.0; ROW + 1]);
        let mut walk = Walk { model: self, batch, ngrams, key, row, room: &mut [], room_at: 0 };
        for bucket in buckets.into_iter().take_while(|_| !batch.is_out_of_room.load(Relaxed)) {
            for same in by_id(bucket) {
                let id = id_of(same[0]);
                let node = self.estimator.unigram(id, unigrams.get(&[id])?);
                walk.key[0] = id;
                (walk.row[SCALE], walk.row[own(1)]) = (node.scale as f32, node.kept as f32);
                walk.row[backoff(1)] = node.backoff as f32;
                walk.descend(same, 1, 1.0)?;
            }
        }
        Ok(())
    }
}
