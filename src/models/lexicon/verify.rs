//! A vocabulary's invariants.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{GROUP_IDS, Lexicon, NAMES};
use crate::storage::Caching;
use crate::support::error::{Error, Result};

impl Lexicon {
    /// Checks that tokens and names are the same pairs, as many as the record says. A sum of hashes stands for each
    /// set, since the two are in different orders.
    pub fn verify(&self) -> Result<()> {
        let add =
            |(pairs, sum): (u64, u64), token: &[u8], id| (pairs + 1, sum.wrapping_add(xxh3_64_with_seed(token, id)));
        let (mut tokens, mut names) = ((0, 0), (0, 0));
        self.for_each("", |token, id, _| {
            tokens = add(tokens, token.as_bytes(), id.into());
            Ok(())
        })?;
        let mut cursor = NAMES.cursor(&self.db, &self.tables, Caching::Skip);
        cursor.seek(&[])?;
        while let Some((&group, token)) = cursor.key().and_then(<[u8]>::split_first_chunk) {
            let first = u64::from(u32::from_be_bytes(group)) * u64::from(GROUP_IDS);
            names = add(names, token, first.wrapping_add(cursor.value()[0]).wrapping_sub(1));
            cursor.advance()?;
        }
        if tokens == names && tokens.0 == self.state.units {
            return Ok(());
        }
        let (units, tokens, names) = (self.state.units, tokens.0, names.0);
        Err(Error::Damaged(format!("a vocabulary of {units} units has {tokens} tokens and {names} names that differ")))
    }
}
