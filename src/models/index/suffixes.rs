//! Sorting the suffixes of a segment's text in memory, and counting the documents of its frequent phrases.

use rayon::prelude::*;

use super::layout::{MIN_COUNTED_RANGE, Piece, SORTED_BYTES, code_length};
use crate::support::budget::{prefer_huge_pages, threads_here};
use crate::support::sort::sort_in_parallel;

/// A suffix's place in the text is in the low half. The high half has four of its bytes while it is being sorted, and
/// afterwards how many bytes it shares with the suffix before it.
pub(super) type Suffix = u64;

const KEY_BYTES: usize = 4;

pub(super) fn place(suffix: Suffix) -> u32 {
    suffix as u32
}

fn high(suffix: Suffix) -> u32 {
    (suffix >> 32) as u32
}

fn with_high(suffix: Suffix, high: u32) -> Suffix {
    u64::from(high) << 32 | u64::from(place(suffix))
}

#[inline]
fn keyed(text: &[u8], suffix: Suffix, depth: usize) -> Suffix {
    let key = text[place(suffix) as usize + depth..].first_chunk().copied().unwrap_or_default();
    with_high(suffix, u32::from_be_bytes(key))
}

fn shared_bytes(a: u32, b: u32) -> u32 {
    (a ^ b).leading_zeros() / 8
}

/// The first `count` suffixes of `text` that start at a code, in order. `text` must be followed by [`SORTED_BYTES`] of
/// padding.
pub(super) fn sorted(text: &[u8], count: usize) -> Vec<Suffix> {
    let mut suffixes = Vec::with_capacity(count);
    prefer_huge_pages(&mut suffixes);
    let places = std::iter::successors(Some(0), |&at| Some(at + code_length(*text.get(at)?)));
    suffixes.extend(places.take(count).map(|at| keyed(text, at as u64, 0)));
    sort_in_parallel(&mut suffixes, Ord::cmp);

    // Many more parts than threads, since a part with a frequent word takes longer.
    let (part_length, mut rest, mut parts) = (count.div_ceil(16 * threads_here()), suffixes.as_mut_slice(), Vec::new());
    let mut key_before = None;
    while let Some(&last) = rest.get(part_length.min(rest.len()).wrapping_sub(1)) {
        let (part, after) = rest.split_at_mut(rest.partition_point(|&suffix| high(suffix) <= high(last)));
        let shared = key_before.replace(high(last)).map_or(0, |before| shared_bytes(before, high(part[0])));
        parts.push((part, shared));
        rest = after;
    }
    parts.into_par_iter().with_max_len(1).for_each(|(part, shared)| {
        refine(text, part, 0);
        part[0] = with_high(part[0], shared);
    });
    suffixes
}

/// Finishes the order of suffixes that share `depth` bytes and are sorted by the next four. The caller sets the high
/// half of the first.
fn refine(text: &[u8], suffixes: &mut [Suffix], depth: usize) {
    let mut key_before = 0;
    for group in suffixes.chunk_by_mut(|&a, &b| high(a) == high(b)) {
        let key = high(group[0]);
        if depth + KEY_BYTES == SORTED_BYTES {
            group.iter_mut().for_each(|suffix| *suffix = with_high(*suffix, SORTED_BYTES as u32));
        } else if group.len() > 1 {
            group.iter_mut().for_each(|suffix| *suffix = keyed(text, *suffix, depth + KEY_BYTES));
            group.sort_unstable();
            refine(text, group, depth + KEY_BYTES);
        }
        group[0] = with_high(group[0], depth as u32 + shared_bytes(std::mem::replace(&mut key_before, key), key));
    }
}

/// The suffixes that start with one phrase, while they are being passed.
struct OpenRange {
    shared_bytes: u32,
    start: u32,
    /// How many of them are in a document that an earlier one is in.
    repeats: u32,
}

/// The start, end and number of documents of each large range of suffixes that share a phrase, in order.
///
/// This is Hui's method (1992). A suffix is a repeat in the narrowest range that also holds the last suffix of its
/// document, and in every range around that.
pub(super) fn document_counts(suffixes: &[Suffix], pieces: &[Piece], text_bytes: usize) -> Vec<[u32; 3]> {
    let documents = Documents::new(pieces, text_bytes);
    let mut last_of = vec![None; documents.starts.len()];
    let (mut open, mut counts) = (vec![OpenRange { shared_bytes: 0, start: 0, repeats: 0 }], Vec::new());
    for (rank, suffix) in (0u32..).zip(suffixes.iter().map(Some).chain([None])) {
        let shared_bytes = suffix.filter(|_| rank > 0).map_or(0, |&suffix| high(suffix));
        let (mut start, mut repeats) = (rank.saturating_sub(1), 0);
        while let Some(closed) = open.pop_if(|range| range.shared_bytes > shared_bytes) {
            (start, repeats) = (closed.start, repeats + closed.repeats);
            if rank - start >= MIN_COUNTED_RANGE {
                counts.push([start, rank, rank - start - repeats]);
            }
        }
        match open.last_mut() {
            Some(around) if around.shared_bytes == shared_bytes => around.repeats += repeats,
            _ => open.push(OpenRange { shared_bytes, start, repeats }),
        }
        if let Some(earlier) = suffix.and_then(|&suffix| last_of[documents.at(place(suffix))].replace(rank))
            && let Some(range) = open.iter_mut().rev().find(|range| range.start <= earlier)
        {
            range.repeats += 1;
        }
    }
    counts.sort_unstable();
    counts
}

/// Finds the document at a place of the text, in a few steps.
struct Documents {
    starts: Vec<u32>,
    /// The document at every 256th byte.
    nearby: Vec<u32>,
}

impl Documents {
    fn new(pieces: &[Piece], text_bytes: usize) -> Self {
        let starts = Vec::from_iter(pieces.chunk_by(|a, b| a.document() == b.document()).map(|own| own[0].start()));
        let nearby =
            (0..text_bytes as u32).step_by(256).map(|at| starts.partition_point(|&start| start <= at) as u32 - 1);
        Self { nearby: nearby.collect(), starts }
    }

    #[inline]
    fn at(&self, place: u32) -> usize {
        let near = self.nearby[place as usize / 256] as usize;
        near + self.starts[near + 1..].iter().take_while(|&&start| start <= place).count()
    }
}
