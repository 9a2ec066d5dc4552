//! Counting any number of different strings within a budget, and keeping the best few of a stream.

use hashbrown::HashMap;

use crate::support::error::Result;
use crate::support::sort::{ScratchSpace, StringSorter};

/// What an entry of the table takes beside its string, when the table has just grown.
const ENTRY_BYTES: usize = 128;

/// `N` counts for each string. They are summed in a table, which is emptied into a sort whenever it is full.
pub(super) struct Tally<const N: usize> {
    held: HashMap<String, [u64; N]>,
    bytes: usize,
    most_bytes: usize,
    sorter: StringSorter,
}

impl<const N: usize> Tally<N> {
    pub fn new(space: ScratchSpace) -> Self {
        Self { held: HashMap::new(), bytes: 0, most_bytes: space.bytes / 2, sorter: StringSorter::new(space.part(2)) }
    }

    /// Adds one to a count of the string, which holds no NUL.
    pub fn add(&mut self, string: &str, count: usize) -> Result<()> {
        let counts = self.held.entry_ref(string).or_insert_with(|| {
            self.bytes += ENTRY_BYTES + string.len();
            [0; N]
        });
        counts[count] += 1;
        if self.bytes > self.most_bytes { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        self.bytes = 0;
        self.held.drain().try_for_each(|(string, counts)| {
            self.sorter.push(&[string.as_bytes(), &[0], bytemuck::cast_slice(&counts)])
        })
    }

    /// Visits each string with its counts, in the order of their bytes.
    pub fn for_each(mut self, mut visit: impl FnMut(&str, [u64; N])) -> Result<()> {
        self.spill()?;
        let mut open: Option<(Vec<u8>, [u64; N])> = None;
        let mut close = |(string, counts): (Vec<u8>, _)| visit(&String::from_utf8_lossy(&string), counts);
        self.sorter.finish()?.for_each(|record| {
            let (string, trailer) = record.split_at(record.len() - 1 - size_of::<[u64; N]>());
            open.take_if(|(open, _)| open != string).into_iter().for_each(&mut close);
            let (_, sums) = open.get_or_insert_with(|| (string.into(), [0; N]));
            let counts = trailer[1..].chunks(size_of::<u64>()).map(bytemuck::pod_read_unaligned::<u64>);
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            Ok(())
        })?;
        open.into_iter().for_each(close);
        Ok(())
    }
}

/// The items with the highest scores. Of equal ones, the first to be offered win.
pub(super) struct Top<T> {
    wanted: usize,
    items: Vec<(f64, T)>,
    /// A score that no longer gets in.
    floor: f64,
}

impl<T> Top<T> {
    pub fn new(wanted: usize) -> Self {
        Self { wanted, items: Vec::new(), floor: f64::NEG_INFINITY }
    }

    pub fn offer(&mut self, score: f64, item: impl FnOnce() -> T) {
        if score > self.floor {
            self.items.push((score, item()));
        }
        if self.items.len() > self.wanted.saturating_mul(2) {
            self.cut();
            self.floor = self.items.last().map_or(f64::INFINITY, |&(score, _)| score);
        }
    }

    fn cut(&mut self) {
        self.items.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.items.truncate(self.wanted);
    }

    /// The best first.
    pub fn finish(mut self) -> Vec<T> {
        self.cut();
        self.items.into_iter().map(|(_, item)| item).collect()
    }
}
