//! Training, which is always an update: the changes are sorted and met with the stored counts.

use super::{OCCURRENCES, PAIRS, PooledState};
use crate::models::lexicon::{Job, Lexicon, Update};
use crate::models::pmi::changes::Combiner;
use crate::models::pmi::update::{Counted, apply_by_place, count};
use crate::support::error::Result;

/// Brings the model up to date with the edits that its vocabulary's update found.
pub(super) fn update(job: &Job, lexicon: &mut Lexicon, edits: Update, state: &mut PooledState) -> Result<()> {
    // The lowest bit of a change's second id is the place in the pair's value.
    let bound = lexicon.state.id_bound.saturating_mul(2);
    let (mut pairs, mut units) = (Combiner::new(bound, job.space.part(2)), Combiner::new(bound, job.space.part(10)));
    edits.replay(job, lexicon, |edit| {
        count(edit, state.window, |counted, change| match counted {
            Counted::Unit(unit) => units.add([unit, 0], change),
            Counted::Pair([a, b]) => {
                state.pairs = state.pairs.wrapping_add_signed(change);
                pairs.add([a.min(b), a.max(b) << 1 | u32::from(a > b)], change)
            }
        })
    })?;
    apply_by_place(job, lexicon, &PAIRS, pairs.finish()?, |[a, b]| ([a, b >> 1], b & 1))?;
    apply_by_place(job, lexicon, &OCCURRENCES, units.finish()?, |[unit, place]| ([unit], place))
}
