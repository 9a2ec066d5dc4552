//! The pages of a snapshot: a few sorted records each, which can be searched without being decoded.

use serde::{Deserialize, Serialize};

/// Above any record that a store holds.
pub(in crate::storage) const MAX_PAGE_BYTES: usize = 512 << 20;

/// Where a page lies in the file, and how to check it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::storage) struct Link {
    pub offset: u64,
    /// Its length in the file. If that is less than `bytes`, it is compressed.
    pub stored_bytes: u32,
    pub bytes: u32,
    /// Of the bytes in the file.
    pub hash: u64,
}

impl Link {
    pub const BYTES: usize = 24;

    pub fn encode(self) -> Vec<u8> {
        let lengths = u64::from(self.stored_bytes) << 32 | u64::from(self.bytes);
        [self.offset, lengths, self.hash].map(u64::to_be_bytes).concat()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (&[offset, lengths, hash], []) = bytes.as_chunks() else { return None };
        let [offset, lengths, hash] = [offset, lengths, hash].map(u64::from_be_bytes);
        Some(Self { offset, stored_bytes: (lengths >> 32) as u32, bytes: lengths as u32, hash })
    }
}

/// Keys and values end to end, then where each of them ends, then the number of records.
pub(in crate::storage) struct Page {
    bytes: Vec<u8>,
    ends_at: usize,
    records: usize,
}

impl Page {
    /// `None` if it is malformed.
    pub fn new(bytes: Vec<u8>) -> Option<Self> {
        let (rest, records) = bytes.split_last_chunk()?;
        let records = u32::from_le_bytes(*records) as usize;
        let ends_at = rest.len().checked_sub(records.checked_mul(8)?)?;
        let ends = rest[ends_at..].as_chunks().0.iter().map(|&end| u32::from_le_bytes(end) as usize);
        ends.chain([ends_at]).is_sorted().then_some(Self { bytes, ends_at, records })
    }

    pub fn records(&self) -> usize {
        self.records
    }

    pub fn size(&self) -> usize {
        self.bytes.capacity()
    }

    #[inline]
    fn field(&self, field: usize) -> &[u8] {
        let ends = self.bytes[self.ends_at..].as_chunks().0;
        let end = |field: usize| u32::from_le_bytes(ends[field]) as usize;
        &self.bytes[field.checked_sub(1).map_or(0, end)..end(field)]
    }

    #[inline]
    pub fn key(&self, record: usize) -> &[u8] {
        self.field(2 * record)
    }

    #[inline]
    pub fn value(&self, record: usize) -> &[u8] {
        self.field(2 * record + 1)
    }

    /// The first record whose key is not less than `key`, or the number of records.
    pub fn search(&self, key: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.records);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.key(middle) < key { (middle + 1, high) } else { (low, middle) };
        }
        low
    }
}

#[derive(Default)]
pub(in crate::storage) struct PageBuilder {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl PageBuilder {
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        for field in [key, value] {
            self.bytes.extend_from_slice(field);
            self.ends.push(self.bytes.len() as u32);
        }
    }

    pub fn records(&self) -> usize {
        self.ends.len() / 2
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + 4 * self.ends.len()
    }

    /// The page's bytes. The builder is then empty.
    pub fn take(&mut self) -> Vec<u8> {
        let records = self.records() as u32;
        self.bytes.extend(self.ends.drain(..).chain([records]).flat_map(u32::to_le_bytes));
        let next = Vec::with_capacity(self.bytes.len().min(64 << 10));
        std::mem::replace(&mut self.bytes, next)
    }
}
