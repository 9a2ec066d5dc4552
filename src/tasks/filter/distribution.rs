//! The exact quantiles of more numbers than fit in memory.

use crate::support::error::Result;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace, SortedRecords};

/// Turns the bits of a float into a number that sorts as the float does, and back.
fn sortable(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

fn number_of(sortable: u64) -> f64 {
    f64::from_bits(if sortable >> 63 == 1 { sortable & !(1 << 63) } else { !sortable })
}

pub(super) struct Distribution(RecordSorter);

impl Distribution {
    pub fn new(space: ScratchSpace) -> Self {
        Self(RecordSorter::new(Layout::new([64], []), space))
    }

    pub fn push(&mut self, number: f64) -> Result<()> {
        self.0.push(&[], &[sortable(number)])
    }

    pub fn sorted(self) -> Result<Sorted> {
        self.0.finish().map(Sorted)
    }
}

pub(super) struct Sorted(SortedRecords);

impl Sorted {
    /// The least number, the least that each further tenth of the numbers does not exceed, and so at last the greatest.
    /// Empty if there are no numbers.
    pub fn deciles(&self) -> Result<Vec<f64>> {
        let (mut reader, mut deciles, mut seen) = (self.0.reader()?, Vec::new(), 0);
        while let Some([number]) = reader.next()? {
            seen += 1;
            deciles.resize((10 * seen / self.0.len) as usize + 1, number_of(number));
        }
        Ok(deciles)
    }

    /// The greatest of the `count` least numbers and how many of those equal it, or `None` if there are fewer.
    pub fn cut_after(&self, count: u64) -> Result<Option<(f64, u64)>> {
        let (mut reader, mut cut) = (self.0.reader()?, None);
        for _ in 0..count {
            let Some([number]) = reader.next()? else { return Ok(None) };
            cut = Some((number, cut.filter(|&(last, _)| last == number).map_or(1, |(_, equal)| equal + 1)));
        }
        Ok(cut.map(|(number, equal)| (number_of(number), equal)))
    }
}
