//! Tells a count model exactly what an update of its vocabulary changed in the sequences that it has counted.

use super::postings::Postings;
use super::tokenised::{Line, Resolved, TokenIds};
use super::{DROPPED, Job, Lexicon, START_ID};
use crate::support::error::Result;
use crate::support::limits::MAX_WINDOW;
use crate::support::spool::Spool;

/// A change to one sequence, from `<s>` to `</s>`, or to a part of a long one.
///
/// `before` is empty if it is added, and `after` if it is removed. Otherwise some of its units crossed the minimum
/// count, and the two have the same length.
pub(crate) struct Edit<'a> {
    pub before: &'a [u32],
    pub after: &'a [u32],
    /// So many ids at the start belong to earlier parts, and are only context. They go back to `<s>`, or as far as any
    /// model looks.
    pub lead: usize,
}

/// What is left to do for a count model once its vocabulary is up to date.
pub(crate) struct Update {
    pub(super) changed: Resolved,
    /// The sequences that stay in the corpus but whose ids change, because a unit crossed the minimum count.
    pub(super) rewritten: Option<Resolved>,
}

impl Update {
    /// Hands over every edit, in no particular order. Takes half of the job's space.
    pub fn replay(self, job: &Job, lexicon: &mut Lexicon, mut apply: impl FnMut(Edit) -> Result<()>) -> Result<()> {
        let mut postings = (lexicon.state.min_count > 1).then(|| Postings::new(job));
        replay_edits(self.changed, job, &mut apply, |line, meanings, [before, after]| {
            if line.is_removed() {
                line.push_ids(meanings, |meaning| meaning.old_id, before);
            } else {
                line.push_ids(meanings, |meaning| meaning.new_id, after);
            }
            let Some(postings) = &mut postings else { return Ok(()) };
            let kept = line.units.iter().map(|&unit| meanings[unit as usize]).filter(|unit| unit.new_id != DROPPED);
            postings.change(line.number(), line.is_removed(), kept.map(|unit| unit.hash))
        })?;
        if let Some(rewritten) = self.rewritten {
            replay_edits(rewritten, job, &mut apply, |line, meanings, [before, after]| {
                line.push_ids(meanings, |meaning| meaning.old_id, before);
                line.push_ids(meanings, |meaning| meaning.new_id, after);
                Ok(())
            })?;
        }
        postings.map_or(Ok(()), |postings| postings.write(job.db, &mut lexicon.tables))
    }
}

/// The ids of an [`Edit`], before and after.
type Sides = [Vec<u32>; 2];

/// Applies the edit that `fill` makes of each line. Parts of long sequences wait in a scratch file until the end, since
/// each needs the one before it and pieces come in any order.
fn replay_edits(
    text: Resolved,
    job: &Job,
    apply: &mut impl FnMut(Edit) -> Result<()>,
    mut fill: impl FnMut(&Line, &[TokenIds], &mut Sides) -> Result<()>,
) -> Result<()> {
    let (mut sides, mut spool, mut parts) = (Sides::default(), Spool::new(&job.space.folder), Vec::new());
    text.replay(job, |piece, meanings| {
        piece.iter().try_for_each(|line| {
            sides.iter_mut().for_each(Vec::clear);
            fill(&line, meanings, &mut sides)?;
            if line.is_whole() {
                return apply(Edit { before: &sides[0], after: &sides[1], lead: 0 });
            }
            parts.push((piece.number, spool.end()));
            sides.iter().try_for_each(|ids| spool.write_frame(ids))
        })
    })?;
    parts.sort_unstable();
    let mut part = Sides::default();
    for (_, mut at) in parts {
        job.monitor.check()?;
        part.iter_mut().try_for_each(|ids| spool.read_frame(&mut at, ids))?;
        let is_first = part.iter().any(|ids| ids.first() == Some(&START_ID));
        let lead = if is_first { 0 } else { sides[0].len().max(sides[1].len()).min(MAX_WINDOW) };
        for (side, ids) in sides.iter_mut().zip(&part) {
            side.drain(..side.len().saturating_sub(lead));
            side.extend(ids);
        }
        apply(Edit { before: &sides[0], after: &sides[1], lead })?;
    }
    Ok(())
}
