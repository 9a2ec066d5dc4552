//! A PMI model's invariants.

use xxhash_rust::xxh3::xxh3_64;

use super::{AS_FIRST, AS_SECOND, FOLLOWERS, LEADERS, MARGINALS, OCCURRENCES, PmiState};
use crate::models::lexicon::Lexicon;
use crate::storage::{Caching, Grams, Table};
use crate::support::error::{Error, Result};

/// What an entry adds to each of three sums.
type Terms<'a> = dyn Fn(&[u32], &[u64]) -> [u64; 3] + 'a;

/// Checks that both tables hold the same pairs, and that the marginals and the record are their sums.
pub(crate) fn verify(lexicon: &Lexicon, state: &PmiState) -> Result<()> {
    // A sum of hashes, each weighed by its count, stands for a table in any order.
    let weighed = |ids: &[u32], count: u64| xxh3_64(bytemuck::cast_slice(ids)).wrapping_mul(count);
    let sums = |table: &Table<Grams>, terms: &Terms| {
        let (mut cursor, mut sums) = (table.cursor(&lexicon.db, &lexicon.tables, Caching::Skip), [0u64; 3]);
        cursor.seek(&[])?;
        while let Some(key) = cursor.key() {
            sums.iter_mut().zip(terms(key, &cursor.value())).for_each(|(sum, term)| *sum = sum.wrapping_add(term));
            cursor.advance()?;
        }
        Ok::<_, Error>(sums)
    };
    let [pairs, firsts, total] =
        sums(&FOLLOWERS, &|key, value| [weighed(key, value[0]), weighed(&key[..1], value[0]), value[0]])?;
    let [mirrored, seconds, _] = sums(&LEADERS, &|key, value| {
        [weighed(&[key[key.len() - 1], key[0]], value[0]), weighed(&key[..1], value[0]), 0]
    })?;
    let marginals = sums(&MARGINALS, &|key, value| {
        [weighed(key, value[AS_FIRST]), weighed(key, value[AS_SECOND]), value[OCCURRENCES]]
    })?;
    let fault = if pairs != mirrored {
        "followers and leaders hold different pairs"
    } else if marginals != [firsts, seconds, lexicon.state.tokens] {
        "marginals are not the sums of its counts"
    } else if total != state.pairs {
        "pairs are not as many as its record says"
    } else {
        return Ok(());
    };
    Err(Error::Damaged(format!("a PMI model's {fault}")))
}
