//! Listing the hits of a pattern: all, a page of them, or a sample.

use std::collections::BinaryHeap;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::hits::{Hit, Hits};
use super::matcher::Matcher;
use super::pattern::Pattern;
use super::search::Search;
use crate::support::error::{Error, Result};
use crate::support::unit::View;

const MAX_SAMPLE: usize = 50_000;

/// Which hits to list.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FindOptions {
    /// As in [`CountOptions`](crate::CountOptions).
    pub view: Option<View>,
    /// As in [`CountOptions`](crate::CountOptions).
    pub conditions: Vec<String>,
    /// The most units that each `*` stands for. By default it is bounded only by its sequence.
    pub within: Option<usize>,
    /// How many hits to pass over first.
    pub skip: u64,
    /// The most hits to list after those. By default all are listed.
    pub limit: Option<u64>,
    /// Draws so many hits at random, up to 50,000. They are listed, and paged, in the corpus's order.
    pub sample: Option<usize>,
    /// The seed of that draw.
    pub seed: u64,
}

/// A sampled match: the sequence, the position and the document.
type Drawn = (u64, usize, u64);

impl Search {
    pub fn find(&self, pattern: &str, options: &FindOptions, mut each: impl FnMut(Hit) -> Result<()>) -> Result<()> {
        let pattern = Pattern::parse(pattern, self.view, options.within)?;
        let (mut matcher, mut hits) = (Matcher::new(&pattern), Hits::new(&self.db, self.view));
        let (page, mut passed) = (options.skip..options.skip.saturating_add(options.limit.unwrap_or(u64::MAX)), 0);
        if let Some(size) = options.sample {
            let drawn = self.sample(&pattern, size, options.seed)?;
            let drawn = drawn
                .into_iter()
                .zip(0..)
                .filter(|(_, number)| page.contains(number))
                .map(|(drawn, _)| drawn)
                .collect_vec();
            return drawn.chunk_by(|a, b| a.0 == b.0).try_for_each(|drawn| {
                let (sequence, _, document) = drawn[0];
                let Some(block) = self.block_of(sequence)? else { return Ok(()) };
                matcher.for_each(&block, |found| {
                    match drawn.binary_search(&(found.sequence, found.position(), document)) {
                        Ok(_) => each(hits.of(document, found)?),
                        Err(_) => Ok(()),
                    }
                })
            });
        }
        let listed = self.for_each_candidate(&pattern, &mut |document, block| {
            matcher.for_each(block, |found| {
                if page.contains(&passed) {
                    each(hits.of(document, found)?)?;
                }
                passed += 1;
                if passed < page.end { Ok(()) } else { Err(Error::Interrupted) }
            })
        });
        if passed >= page.end && matches!(listed, Err(Error::Interrupted)) { Ok(()) } else { listed }
    }

    /// The matches with the lowest hashes, in order. So a larger sample holds a smaller one of the same seed.
    fn sample(&self, pattern: &Pattern, size: usize, seed: u64) -> Result<Vec<Drawn>> {
        if !(1..=MAX_SAMPLE).contains(&size) {
            return Err(Error::Usage(format!("--sample must be from 1 to {MAX_SAMPLE}, not {size}")));
        }
        let (mut matcher, mut lowest) = (Matcher::new(pattern), BinaryHeap::new());
        self.for_each_candidate(pattern, &mut |document, block| {
            matcher.for_each(block, |found| {
                let place = [found.sequence, found.position() as u64].map(u64::to_le_bytes);
                lowest.push((
                    xxh3_64_with_seed(place.as_flattened(), seed),
                    (found.sequence, found.position(), document),
                ));
                if lowest.len() > size {
                    lowest.pop();
                }
                Ok(())
            })
        })?;
        Ok(lowest.into_iter().map(|(_, drawn)| drawn).sorted_unstable().collect())
    }
}
