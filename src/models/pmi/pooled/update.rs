//! Training, which is always an update: the changes are sorted and met with the stored counts.

use super::{OCCURRENCES, PAIRS, PooledState};
use crate::models::lexicon::{Job, Lexicon, Update};
use crate::models::pmi::changes::{Changes, Combiner};
use crate::models::pmi::update::{Counted, changed, count};
use crate::storage::{Caching, Grams, Numbers, Table};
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
    apply(job, lexicon, &PAIRS, 2, pairs.finish()?)?;
    apply(job, lexicon, &OCCURRENCES, 1, units.finish()?)
}

/// Lays the changed counts over a table whose keys have `width` ids.
fn apply(job: &Job, lexicon: &mut Lexicon, table: &Table<Grams>, width: usize, changes: Changes) -> Result<()> {
    let (mut stored, mut writer) = (table.cursor(job.db, &lexicon.tables, Caching::Keep), table.writer(job.db));
    let mut open: Option<([u32; 2], Numbers)> = None;
    let report = |done, total| job.monitor.progress(table.name, done, Some(total), "");
    changes.for_each(report, |[first, second], change| {
        let (key, place) = ([first, second >> 1], (second & 1) as usize);
        if let Some((done, value)) = open.take_if(|(open, _)| *open != key) {
            writer.push(&done[..width], &value)?;
        }
        let (_, value) = match &mut open {
            Some(open) => open,
            none => none.insert((key, stored.get(&key[..width])?)),
        };
        value[place] = changed(value[place], change)?;
        Ok(())
    })?;
    open.map_or(Ok(()), |(key, value)| writer.push(&key[..width], &value))?;
    table.add(job.db, &mut lexicon.tables, writer.finish()?)
}
