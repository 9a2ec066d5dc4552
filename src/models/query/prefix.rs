//! The fillers that complete a half-typed unit.

use std::borrow::Cow;

use itertools::Itertools;

use crate::models::lexicon::END_ID;
use crate::models::scoring::Vocabulary;
use crate::support::error::Result;
use crate::support::unit::END;

/// Whether a token that starts with a frame's name is of that frame. `Motion(not)` is of `Motion`, but `Motion_noise` is not.
pub(super) fn is_of_frame(token: &str, frame: &str) -> bool {
    frame.contains(['#', '(']) || !token[frame.len()..].starts_with(|next: char| next == '_' || next.is_alphanumeric())
}

/// A bit for each id of a vocabulary, which is set if its token starts with a prefix.
pub(super) struct PrefixIds(Vec<u64>);

impl PrefixIds {
    /// The prefix counts both as it is written and as the model would read it: in lower case, say, or as its frame.
    pub fn new(vocabulary: Vocabulary, prefix: &str) -> Result<Self> {
        let mut bits = vec![0; (vocabulary.id_bound() as usize).div_ceil(64)];
        let mut insert = |id: u32| bits[id as usize / 64] |= 1 << (id % 64);
        if END.starts_with(prefix) {
            insert(END_ID);
        }
        let second = vocabulary.second.map(|(second, _)| (second, vocabulary.first.state.id_bound));
        let projection = vocabulary.projection();
        for spelling in [Cow::from(prefix)].into_iter().chain(projection.apply(prefix)).dedup() {
            let names_frame = projection.maps_frames() && !spelling.eq_ignore_ascii_case(prefix);
            for (lexicon, offset) in [(vocabulary.first, 0)].into_iter().chain(second) {
                lexicon.for_each(&spelling, |token, id, _| {
                    if !names_frame || is_of_frame(token, &spelling) {
                        insert(offset + id);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(Self(bits))
    }

    /// Gives the weight `nothing` to each id from `first` on that is not among these. Returns the sum of what they had.
    pub fn drop_others(&self, first: u32, weights: &mut [f64], nothing: f64) -> f64 {
        let is_in = |id: usize| self.0.get(id / 64).is_some_and(|bits| bits >> (id % 64) & 1 == 1);
        let others = (first as usize..).zip(weights).filter(|&(id, _)| !is_in(id));
        others.map(|(_, weight)| std::mem::replace(weight, nothing)).sum()
    }
}
