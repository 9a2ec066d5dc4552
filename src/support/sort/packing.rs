//! Shrinking sorted records on their way to a scratch file, which would otherwise be several times the size of a model.
//!
//! The records are coded a field at a time. Each value takes only the bytes that it needs, and none if it equals the
//! value in the record before. That suits sorted keys, whose first fields seldom change, and the ids of common units,
//! which are small. A field's lengths come first, four bits each, and then its bytes, so that no step needs a branch.

use std::hint::select_unpredictable;

use super::layout::Layout;

/// The length that stands for the value before. Zero takes no bytes either.
const REPEAT: u8 = 15;

pub(super) fn pack(layout: &Layout, words: &[u64], bytes: &mut Vec<u8>) {
    let records = words.len() / layout.words;
    bytes.clear();
    bytes.extend((records as u64).to_le_bytes());
    for field in 0..layout.fields() {
        let (lengths, mut at) = (bytes.len(), bytes.len() + records.div_ceil(2));
        bytes.resize(at + 8 * records, 0);
        let mut last = 0;
        for (index, record) in words.chunks_exact(layout.words).enumerate() {
            let value = layout.field(record, field);
            let (length, repeats) = (8 - value.leading_zeros() as u8 / 8, value == last);
            bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
            bytes[lengths + index / 2] |= select_unpredictable(repeats, REPEAT, length) << (index % 2 * 4);
            at += select_unpredictable(repeats, 0, usize::from(length));
            last = value;
        }
        bytes.truncate(at);
    }
    // Each value is read as eight bytes.
    bytes.extend([0; 8]);
}

pub(super) fn unpack(layout: &Layout, bytes: &[u8], words: &mut Vec<u64>) {
    /// For each length, which bits are read and which are those of the value before, and how many bytes it takes.
    const STEPS: [(u64, u64, usize); 16] = {
        let (mut steps, mut length) = ([(0, 0, 0); 16], 1);
        while length <= 8 {
            steps[length] = (u64::MAX >> (64 - 8 * length), 0, length);
            length += 1;
        }
        steps[REPEAT as usize].1 = u64::MAX;
        steps
    };
    let eight = |at: usize| bytes[at..].first_chunk().copied().map_or(0, u64::from_le_bytes);
    let (records, mut at) = (eight(0) as usize, 8);
    words.clear();
    words.resize(records * layout.words, 0);
    for field in 0..layout.fields() {
        let (lengths, mut index, mut last) = (&bytes[at..at + records.div_ceil(2)], 0, 0);
        at += lengths.len();
        layout.fill(words, field, || {
            let (read, kept, length) = STEPS[usize::from(lengths[index / 2] >> (index % 2 * 4) & 15)];
            (last, at, index) = (eight(at) & read | last & kept, at + length, index + 1);
            last
        });
    }
}
