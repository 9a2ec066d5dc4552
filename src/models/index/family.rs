//! The index family: how an index is updated and checked.

use std::ops::Range;

use super::builder::{build, capacity};
use super::search::open_segments;
use super::{IndexState, SEGMENTS, SegmentState};
use crate::models::family::{ModelFamily, Setting, StoredModel, TrainingSession};
use crate::models::lexicon::{Job, Lexicon, Update};
use crate::models::scoring::Scorer;
use crate::storage::{Run, Stretch, decode};
use crate::support::budget::{Budget, MIB};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// A segment is rebuilt with the newer ones until it is so many times their size, which keeps the segments few.
const SIZE_RATIO: u64 = 4;
/// A segment is rebuilt once it has a removed suffix for so many live ones, or has lost so many separate stretches.
const LIVE_PER_REMOVED: u64 = 4;
const MAX_REMOVED_STRETCHES: usize = 1024;

pub(crate) struct IndexFamily;

impl ModelFamily for IndexFamily {
    fn settings(&self) -> Vec<Setting> {
        Vec::new()
    }

    fn unlearns(&self) -> bool {
        true
    }

    fn is_verbatim(&self) -> bool {
        true
    }

    #[cfg(store)]
    fn train(&self, session: &mut TrainingSession) -> Result<()> {
        session.update_counts(IndexState::default(), update)
    }

    fn open(&self, model: &StoredModel, _: Budget) -> Result<Box<dyn Scorer>> {
        let name = &model.name;
        Err(Error::Unsupported(format!("{name} is an index, not a language model; `count` and `find` use it unasked")))
    }

    fn verify(&self, model: &StoredModel, monitor: &Monitor) -> Result<()> {
        let (state, vocabulary) = (model.decode_state::<IndexState>()?, &model.lexicon.state);
        if state.segments.iter().map(SegmentState::live_suffixes).sum::<u64>()
            != vocabulary.tokens + vocabulary.sequences
        {
            return Err(Error::Damaged("an index's units are not as many as its vocabulary has counted".into()));
        }
        open_segments(model, state, MIB)?.iter().try_for_each(|segment| monitor.check().and_then(|()| segment.verify()))
    }

    fn holds_removed(&self, state: &[u8]) -> Result<bool> {
        Ok(decode::<IndexState>(state)?.segments.iter().any(|segment| !segment.removed.is_empty()))
    }
}

/// A stretch of the journal as the update will leave it.
struct Planned {
    sequences: Range<u64>,
    first_document: u64,
    is_part: bool,
    suffixes: u64,
    /// The segment that covers it, if that stays.
    kept: Option<(SegmentState, Run)>,
}

fn update(job: &Job, lexicon: &mut Lexicon, edits: Update, state: &mut IndexState) -> Result<()> {
    // Edits come in no order and without their documents, so the journal is read again.
    drop(edits);
    let corpus = job.db.corpus()?;
    state.note_removals(job.db, job.view, &job.span)?;
    let indexed: u64 = state.segments.iter().map(SegmentState::live_suffixes).sum();
    let new = Planned {
        sequences: job.span.start.added..job.span.end.added,
        first_document: state.first_new_document(corpus.amendments),
        is_part: false,
        suffixes: (lexicon.state.tokens + lexicon.state.sequences).saturating_sub(indexed),
        kept: None,
    };
    let stored =
        std::mem::take(&mut state.segments).into_iter().zip(lexicon.tables.remove(SEGMENTS).unwrap_or_default());
    let mut runs = Vec::new();
    for planned in merged(stored.map(plan).chain([new]).filter(|planned| planned.suffixes > 0), capacity(job)) {
        let stretch = Stretch { view: job.view, sequences: planned.sequences, first_document: planned.first_document };
        for (segment, run) in
            planned.kept.map_or_else(|| build(job, lexicon, &stretch, planned.is_part), |kept| Ok(vec![kept]))?
        {
            state.segments.push(segment);
            runs.push(run);
        }
    }
    lexicon.tables.insert(SEGMENTS.into(), runs);
    (state.last_document, state.amendments) = (corpus.next_document, corpus.amendments);
    Ok(())
}

fn plan((segment, run): (SegmentState, Run)) -> Planned {
    let SegmentState { ref sequences, first_document, is_part, .. } = segment;
    let (sequences, suffixes) = (sequences.clone(), segment.live_suffixes());
    let is_kept =
        segment.removed_suffixes * LIVE_PER_REMOVED <= suffixes && segment.removed.len() <= MAX_REMOVED_STRETCHES;
    Planned { sequences, first_document, is_part, suffixes, kept: is_kept.then_some((segment, run)) }
}

/// Joins each stretch that is to be built with the small ones before it.
fn merged(stretches: impl Iterator<Item = Planned>, capacity: u64) -> Vec<Planned> {
    let mut merged: Vec<Planned> = Vec::new();
    for mut next in stretches {
        while let Some(before) = merged.pop_if(|before| {
            let is_small = before.suffixes < SIZE_RATIO * next.suffixes && before.suffixes + next.suffixes <= capacity;
            is_small && next.kept.is_none() && !before.is_part && !next.is_part
        }) {
            next.sequences.start = before.sequences.start;
            next.first_document = next.first_document.min(before.first_document);
            next.suffixes += before.suffixes;
        }
        merged.push(next);
    }
    merged
}
