//! What is stored for an n-gram.

use crate::storage::Numbers;

/// The adjusted count is Kneser-Ney's: for all but the highest order, how many different units precede the n-gram.
///
/// An entry holds that count, and then the n-gram's successors (the n-grams that extend it by one unit): how many
/// have an adjusted count of 1, of 2 and of more, how far
/// the last exceed 3 in all, and the adjusted counts of those that were pruned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Entry(pub Numbers);

const COUNT: usize = 0;
const EXCESS: usize = 4;
const PRUNED: usize = 5;

/// A count as a float. Going through a signed number takes one instruction rather than several.
#[inline]
pub(super) fn real(count: u64) -> f64 {
    count as i64 as f64
}

impl Entry {
    #[inline]
    pub fn count(&self) -> u64 {
        self.0[COUNT]
    }

    #[inline]
    pub fn with_count(mut self, count: u64) -> Self {
        self.0[COUNT] = count;
        self
    }

    /// The numbers of successors with an adjusted count of 1, of 2 and of more.
    #[inline]
    pub fn successors(&self) -> [f64; 3] {
        [real(self.0[1]), real(self.0[2]), real(self.0[3])]
    }

    #[inline]
    pub fn pruned(&self) -> f64 {
        real(self.0[PRUNED])
    }

    /// The sum of the successors' adjusted counts.
    #[inline]
    pub fn total(&self) -> f64 {
        let [once, twice, more] = self.successors();
        once + 2.0 * twice + 3.0 * more + real(self.0[EXCESS]) + self.pruned()
    }

    /// The numbers that [`change_successor`](Self::change_successor) keeps.
    pub fn successor_numbers(&self) -> [u64; 4] {
        [self.0[1], self.0[2], self.0[3], self.0[EXCESS]]
    }

    /// This entry with only the successors of `kept`, and the others pruned.
    pub fn keeping(self, mut kept: Self) -> Self {
        kept.0[PRUNED] = (self.total() - kept.total()) as u64;
        kept.with_count(self.count())
    }

    /// Notes that one successor's adjusted count went from `old` to `new`.
    #[inline]
    pub fn change_successor(&mut self, old: u64, new: u64) {
        // Class 0 is no successor at all, and falls on the count, which is put back.
        let count = self.count();
        let [old_class, new_class] = [old, new].map(|count| count.min(3) as usize);
        self.0[old_class] = self.0[old_class].wrapping_sub(1);
        self.0[new_class] = self.0[new_class].wrapping_add(1);
        self.0[EXCESS] = self.0[EXCESS].wrapping_sub(old.saturating_sub(3)).wrapping_add(new.saturating_sub(3));
        self.0[COUNT] = count;
    }
}
