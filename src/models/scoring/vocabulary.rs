//! From units to a scorer's ids and back.

use super::Union;
use crate::models::lexicon::{Anchors, Lexicon, Sequences, UNKNOWN_ID};
use crate::models::projection::Projection;
use crate::support::error::Result;

/// Answers as a [`Lexicon`] does, also for the ids of a mixture.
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
        let mut sequences = self.first.encode(lines, anchors)?;
        if let Some((second, union)) = self.second.filter(|_| sequences.ids.contains(&UNKNOWN_ID)) {
            let others = second.encode(lines, anchors)?.ids;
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

    pub fn names(self, ids: &[u32]) -> Result<Vec<String>> {
        let Some((second, union)) = self.second else { return self.first.names(ids) };
        let (firsts, seconds): (Vec<u32>, Vec<u32>) = ids.iter().map(|&id| union.split(id).into()).unzip();
        let names = self.first.names(&firsts)?.into_iter().zip(second.names(&seconds)?);
        Ok(names.zip(firsts).map(|((first, second), id)| if id == UNKNOWN_ID { second } else { first }).collect())
    }
}
