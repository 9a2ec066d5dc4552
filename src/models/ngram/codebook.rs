//! Short codes for the numbers of an imported model: for those that it repeats most, or for all once it is quantised.

use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A book has up to so many numbers.
const CODES: usize = 256;
/// How many different numbers are counted at a time.
const MAX_COUNTED: usize = 1 << 11;

/// The numbers that the codes from 1 stand for. Zero stands for itself, and any later code for what it exceeds the last by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Codebook(pub Vec<u32>);

impl Codebook {
    #[inline]
    pub fn number(&self, code: u64) -> u64 {
        match self.0.get((code as usize).wrapping_sub(1)) {
            Some(&number) => number.into(),
            None => code.saturating_sub(self.0.len() as u64),
        }
    }

    /// The function that gives each number its code.
    pub fn coder(&self) -> impl Fn(u64) -> u64 + use<> {
        let codes: HashMap<u64, u64> = self.0.iter().map(|&number| number.into()).zip(1..).chain([(0, 0)]).collect();
        let length = self.0.len() as u64;
        move |number| codes.get(&number).copied().unwrap_or(number + length)
    }
}

/// Finds the most frequent numbers of a stream in little memory (Misra and Gries 1982).
#[derive(Clone, Default)]
pub(super) struct Tally(HashMap<u32, u64>);

impl Tally {
    pub fn add(&mut self, number: u64) {
        *self.0.entry(number as u32).or_default() += 1;
        if self.0.len() > MAX_COUNTED {
            self.0.retain(|_, count| {
                *count -= 1;
                *count > 0
            });
        }
    }

    /// Its numbers, the most frequent first.
    pub fn into_book(self) -> Codebook {
        let repeated = self.0.into_iter().filter(|&(number, count)| number > 0 && count > 2);
        let sorted = repeated.sorted_unstable_by_key(|&(number, count)| (!count, number));
        Codebook(sorted.take(CODES).map(|(number, _)| number).collect())
    }
}
