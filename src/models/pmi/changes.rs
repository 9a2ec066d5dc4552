//! Summing signed changes by a key of two ids, within a budget.

use crate::support::error::Result;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace, bits_for};

/// With so few bits, a record of a vocabulary of up to 16 million is one word. A larger change takes several records.
type Piece = i16;

pub(super) struct Changes(RecordSorter);

impl Changes {
    pub fn new(id_bound: u32, space: ScratchSpace) -> Self {
        Self(RecordSorter::new(Layout::new([bits_for(u64::from(id_bound) - 1); 2], [Piece::BITS]), space))
    }

    #[inline]
    pub fn add(&mut self, key: [u32; 2], mut change: i64) -> Result<()> {
        while change != 0 {
            let piece = change.clamp(Piece::MIN.into(), Piece::MAX.into());
            self.0.push(&key, &[(piece as Piece).cast_unsigned().into()])?;
            change -= piece;
        }
        Ok(())
    }

    /// Visits, in order, each key whose changes do not cancel, with their sum. Tells `report` how many of how many
    /// records it has read.
    pub fn for_each(
        self,
        report: impl Fn(u64, u64) -> Result<()>,
        mut visit: impl FnMut([u32; 2], i64) -> Result<()>,
    ) -> Result<()> {
        let sorted = self.0.finish()?;
        let (mut reader, mut key, mut sum) = (sorted.reader()?, [0; 2], 0);
        for read in 0u64.. {
            if read % (1 << 18) == 0 {
                report(read, sorted.len)?;
            }
            let record = reader.next()?.map(|[a, b, piece]| ([a as u32, b as u32], i64::from(piece as Piece)));
            if sum != 0 && record.is_none_or(|(next, _)| next != key) {
                visit(key, std::mem::take(&mut sum))?;
            }
            let Some((next, piece)) = record else { break };
            (key, sum) = (next, sum + piece);
        }
        Ok(())
    }
}

/// Sums the changes of frequent keys before they are sorted. Each key has one slot, and evicts the key that was there.
pub(super) struct Combiner {
    slots: Vec<([u32; 2], i64)>,
    changes: Changes,
}

impl Combiner {
    /// More would no longer fit the processor's cache.
    const MAX_SLOTS: usize = 1 << 16;

    pub fn new(id_bound: u32, space: ScratchSpace) -> Self {
        let slots = (space.bytes / 256).clamp(1, Self::MAX_SLOTS);
        Self { slots: vec![Default::default(); slots], changes: Changes::new(id_bound, space) }
    }

    #[inline]
    pub fn add(&mut self, key: [u32; 2], change: i64) -> Result<()> {
        let hash = (u64::from(key[0]) << 32 | u64::from(key[1])).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let index = (hash * self.slots.len() as u64) >> 32;
        let slot = &mut self.slots[index as usize];
        if slot.0 == key {
            slot.1 += change;
            return Ok(());
        }
        let (evicted, sum) = std::mem::replace(slot, (key, change));
        self.changes.add(evicted, sum)
    }

    pub fn finish(mut self) -> Result<Changes> {
        self.slots.iter().try_for_each(|&(key, sum)| self.changes.add(key, sum))?;
        Ok(self.changes)
    }
}
