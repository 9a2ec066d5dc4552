//! Training, which is always an update: the changes to the pairs are sorted and met with the stored counts, once in
//! each order of the pair.

use super::changes::{Changes, Combiner};
use super::{AS_FIRST, AS_SECOND, FOLLOWERS, LEADERS, MARGINALS, OCCURRENCES, PmiState, units_of};
use crate::models::lexicon::{Edit, Job, Lexicon, START_ID, Update};
use crate::storage::{Caching, Grams, Numbers, Table, numbers};
use crate::support::error::{Error, Result};

/// Brings the model up to date with the edits that its vocabulary's update found.
pub(crate) fn update(job: &Job, lexicon: &mut Lexicon, edits: Update, state: &mut PmiState) -> Result<()> {
    let id_bound = lexicon.state.id_bound;
    let mut pairs = Combiner::new(id_bound, job.space.part(3));
    // Keyed by a unit and a place in its value.
    let mut marginals = Combiner::new(id_bound, job.space.part(10));
    edits.replay(job, lexicon, |edit| {
        count(edit, state.window, |counted, change| match counted {
            Counted::Unit(unit) => marginals.add([unit, OCCURRENCES as u32], change),
            Counted::Pair(pair) => pairs.add(pair, change),
        })
    })?;

    let mut mirrored = Changes::new(id_bound, job.space.part(2));
    apply_pairs(job, lexicon, &FOLLOWERS, pairs.finish()?, |[a, b], change| {
        state.pairs = state.pairs.wrapping_add_signed(change);
        marginals.add([a, AS_FIRST as u32], change)?;
        mirrored.add([b, a], change)
    })?;
    apply_pairs(job, lexicon, &LEADERS, mirrored, |[b, _], change| marginals.add([b, AS_SECOND as u32], change))?;
    apply_by_place(job, lexicon, &MARGINALS, marginals.finish()?, |[id, place]| ([id], place))
}

pub(super) enum Counted {
    Unit(u32),
    Pair([u32; 2]),
}

/// Tells `tally` of each unit and pair that an edit adds or takes away.
pub(super) fn count(edit: Edit, window: usize, mut tally: impl FnMut(Counted, i64) -> Result<()>) -> Result<()> {
    let is_anchored = [edit.before, edit.after].iter().any(|ids| ids.first() == Some(&START_ID));
    let lead = edit.lead.saturating_sub(is_anchored.into());
    // Counts the units at the places that `has_changed`, and the pairs that hold one.
    let mut add = |units: &[u32], change: i64, has_changed: &dyn Fn(usize) -> bool| {
        for (second, &b) in units.iter().enumerate().skip(lead) {
            let is_changed = has_changed(second);
            if is_changed {
                tally(Counted::Unit(b), change)?;
            }
            for first in (second.saturating_sub(window)..second).filter(|&first| is_changed || has_changed(first)) {
                tally(Counted::Pair([units[first], b]), change)?;
            }
        }
        Ok(())
    };
    match (units_of(edit.before), units_of(edit.after)) {
        ([], after) => add(after, 1, &|_| true),
        (before, []) => add(before, -1, &|_| true),
        (before, after) => {
            let differs = |place: usize| before[place] != after[place];
            add(before, -1, &differs)?;
            add(after, 1, &differs)
        }
    }
}

fn changed(count: u64, change: i64) -> Result<u64> {
    count.checked_add_signed(change).ok_or_else(|| Error::Damaged("a removed pair was never counted".into()))
}

/// Lays the changed counts over a table of pairs, and tells `also` of each change.
fn apply_pairs(
    job: &Job,
    lexicon: &mut Lexicon,
    table: &Table<Grams>,
    changes: Changes,
    mut also: impl FnMut([u32; 2], i64) -> Result<()>,
) -> Result<()> {
    let (mut stored, mut writer) = (table.cursor(job.db, &lexicon.tables, Caching::Keep), table.writer(job.db));
    let report = |done, total| job.monitor.progress(table.name, done, Some(total), "");
    changes.for_each(report, |key, change| {
        writer.push(&key, &numbers([changed(stored.get(&key)?[0], change)?]))?;
        also(key, change)
    })?;
    table.add(job.db, &mut lexicon.tables, writer.finish()?)
}

/// Lays the changed counts over a table whose values have several. `locate` gives a change's key and place in the value.
pub(super) fn apply_by_place<const IDS: usize>(
    job: &Job,
    lexicon: &mut Lexicon,
    table: &Table<Grams>,
    changes: Changes,
    locate: impl Fn([u32; 2]) -> ([u32; IDS], u32),
) -> Result<()> {
    let (mut stored, mut writer) = (table.cursor(job.db, &lexicon.tables, Caching::Keep), table.writer(job.db));
    let mut open: Option<([u32; IDS], Numbers)> = None;
    let report = |done, total| job.monitor.progress(table.name, done, Some(total), "");
    changes.for_each(report, |ids, change| {
        let (key, place) = locate(ids);
        if let Some((done, value)) = open.take_if(|(open, _)| *open != key) {
            writer.push(&done, &value)?;
        }
        let (_, value) = match &mut open {
            Some(open) => open,
            none => none.insert((key, stored.get(&key)?)),
        };
        value[place as usize] = changed(value[place as usize], change)?;
        Ok(())
    })?;
    open.map_or(Ok(()), |(key, value)| writer.push(&key, &value))?;
    table.add(job.db, &mut lexicon.tables, writer.finish()?)
}
