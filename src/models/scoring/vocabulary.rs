//! From units to a scorer's ids and back.

use super::Union;
use crate::models::lexicon::{Anchors, FIRST_ID, Lexicon, Sequences, UNKNOWN_ID};
use crate::models::projection::Projection;
use crate::support::error::Result;

/// Up to so many ids are put in order by naming them all. For more, it is quicker to read the vocabulary in order until
/// enough of them have turned up.
const MAX_NAMED_IDS: usize = 1024;

/// The vocabulary of one model or of a mixture. It has the methods of a [`Lexicon`].
#[derive(Clone, Copy)]
pub(crate) struct Vocabulary<'a> {
    pub first: &'a Lexicon,
    /// That of the model that is mixed in.
    pub second: Option<(&'a Lexicon, &'a Union)>,
}

impl<'a> Vocabulary<'a> {
    pub fn projection(self) -> &'a Projection {
        &self.first.state.projection
    }

    /// Every id is below this.
    pub fn id_bound(self) -> u32 {
        self.first.state.id_bound + self.second.map_or(0, |(second, _)| second.state.id_bound)
    }

    pub fn encode(self, lines: &[&str], anchors: Anchors) -> Result<Sequences> {
        self.encode_within(lines, anchors, usize::MAX)
    }

    pub fn encode_within(self, lines: &[&str], anchors: Anchors, bytes: usize) -> Result<Sequences> {
        let mut sequences = self.first.encode_within(lines, anchors, bytes)?;
        if let Some((second, union)) = self.second.filter(|_| sequences.ids.contains(&UNKNOWN_ID)) {
            let others = second.encode_within(lines, anchors, bytes)?.ids;
            sequences.ids.iter_mut().zip(others).for_each(|(id, other)| *id = union.join(*id, other));
        }
        Ok(sequences)
    }

    pub fn ids(self, units: &[&str]) -> Result<Vec<Option<u32>>> {
        let ids = self.first.ids(units)?;
        let Some((second, union)) = self.second else { return Ok(ids) };
        let join = |(id, other): (Option<u32>, Option<u32>)| id.or(other.map(|other| union.join(UNKNOWN_ID, other)));
        Ok(ids.into_iter().zip(second.ids(units)?).map(join).collect())
    }

    /// Of the tokens of these ascending ids, the first `most` that `accept` takes, in the order of their bytes.
    pub fn first_tokens(self, ids: &[u32], most: usize, accept: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let is_few = ids.len() <= MAX_NAMED_IDS;
        // Reading in order does not meet `<unk>`, `<s>` and `</s>`.
        let mut tokens = self.names(if is_few { ids } else { &ids[..ids.partition_point(|&id| id < FIRST_ID)] })?;
        tokens.retain(|token| accept(token));
        if !is_few {
            let second = self.second.map(|(second, _)| (second, self.first.state.id_bound));
            for (lexicon, offset) in [(self.first, 0)].into_iter().chain(second) {
                let is_wanted = |token: &str, id: u32| ids.binary_search(&(offset + id)).is_ok() && accept(token);
                tokens.extend(lexicon.first_matching("", most, is_wanted)?.into_iter().map(|(token, _)| token));
            }
        }
        tokens.sort_unstable();
        tokens.truncate(most);
        Ok(tokens)
    }

    /// A few plain words for a token, from the model that knows it.
    pub fn label(self, token: &str) -> Result<String> {
        match self.second {
            Some((second, _)) if self.first.count(token)? == 0 => second.label(token),
            _ => self.first.label(token),
        }
    }

    pub fn names(self, ids: &[u32]) -> Result<Vec<String>> {
        let Some((second, union)) = self.second else { return self.first.names(ids) };
        let (firsts, seconds): (Vec<u32>, Vec<u32>) = ids.iter().map(|&id| union.split(id).into()).unzip();
        let names = self.first.names(&firsts)?.into_iter().zip(second.names(&seconds)?);
        Ok(names.zip(firsts).map(|((first, second), id)| if id == UNKNOWN_ID { second } else { first }).collect())
    }
}
