//! Sorting more data than fits in memory. Each time the buffer fills, it is sorted on all cores and *spilled*: written
//! to a scratch file. At the end the spills are merged.

mod layout;
mod packing;
mod records;
mod spill;
mod strings;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use layout::{Layout, bits_for};
pub(crate) use records::{RecordReader, RecordSorter, SortedRecords};
pub(crate) use strings::{SortedStrings, StringSorter, rank_of};

/// Where a sort may spill, and how much memory it may take before it does.
#[derive(Clone, Debug)]
pub(crate) struct ScratchSpace {
    pub folder: PathBuf,
    pub bytes: usize,
}

impl ScratchSpace {
    pub fn new(folder: &Path, bytes: usize) -> Self {
        Self { folder: folder.to_owned(), bytes }
    }

    /// The same folder with the memory divided by `parts`, for one of that many sorts that run at once.
    pub fn part(&self, parts: usize) -> Self {
        Self::new(&self.folder, self.bytes / parts)
    }
}

/// Splits at medians until each of rayon's threads has a part, and leaves the parts to the standard library, whose
/// sort is over twice as fast as rayon's.
pub(crate) fn sort_in_parallel<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> std::cmp::Ordering + Sync + Copy) {
    fn sort<T: Send>(items: &mut [T], threads: usize, compare: impl Fn(&T, &T) -> std::cmp::Ordering + Sync + Copy) {
        if threads < 2 {
            return items.sort_unstable_by(compare);
        }
        let (less, _, more) = items.select_nth_unstable_by(items.len() / threads * (threads / 2), compare);
        let compare = &compare;
        rayon::join(|| sort(less, threads / 2, *compare), || sort(more, threads - threads / 2, *compare));
    }
    if !items.is_sorted_by(|a, b| compare(a, b).is_le()) {
        sort(items, crate::support::budget::threads_here().min(items.len() / 8192), compare);
    }
}

/// Makes room for `more` items by doubling the capacity, but goes beyond `limit` only if the items need it.
fn reserve_within<T>(items: &mut Vec<T>, more: usize, limit: usize) {
    if items.capacity() - items.len() < more {
        items.reserve_exact(items.len().max(1024).min(limit.saturating_sub(items.len())).max(more));
        crate::support::budget::prefer_huge_pages(items);
    }
}
