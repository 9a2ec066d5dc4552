//! Brings a vocabulary up to date with the journal.

use std::collections::BTreeMap;

use itertools::{Either, Itertools};

use super::edits::Update;
use super::postings;
use super::tokenised::{BlockChange, Resolved, TokenIds, Tokenised};
use super::{DROPPED, GROUP_IDS, Job, Lexicon, NAMES, TOKENS, UNKNOWN_ID};
use crate::storage::{Block, Caching, Db, Run, numbers};
use crate::support::error::{Error, Result};
use crate::support::sort::{ScratchSpace, StringSorter};
use crate::support::unit::UNKNOWN;

/// Collects the entries of [`NAMES`], which sort in another order than they are made.
pub(super) struct NameSorter(StringSorter);

impl NameSorter {
    pub fn new(space: ScratchSpace) -> Self {
        Self(StringSorter::new(space))
    }

    pub fn set(&mut self, id: u32, token: &[u8], is_in_use: bool) -> Result<()> {
        let value = if is_in_use { (id % GROUP_IDS) as u8 + 1 } else { 0 };
        self.0.push(&[&(id / GROUP_IDS).to_be_bytes(), token, &[0, value]])
    }

    pub fn write(self, db: &Db) -> Result<Option<Run>> {
        let mut writer = NAMES.writer(db);
        let push =
            |record: &[u8]| writer.push(&record[..record.len() - 2], &numbers([record[record.len() - 1].into()]));
        self.0.finish()?.for_each(push)?;
        writer.finish()
    }
}

pub(super) fn too_many_units() -> Error {
    Error::Unsupported(format!("a vocabulary holds at most {DROPPED} units; raise --min-count"))
}

pub(super) fn changed_count(count: u64, change: i64) -> Result<u64> {
    count.checked_add_signed(change).ok_or_else(|| Error::Damaged("a removed unit was never counted".into()))
}

fn added_blocks<'a>(job: &Job<'a>) -> Result<impl Iterator<Item = Result<Block>> + use<'a>> {
    let (db, view, span, selection) =
        (job.db, job.view, job.span.start.added..job.span.end.added, job.selection.clone());
    if selection.is_everything() {
        return Ok(Either::Left(db.live_parts(view, span)?));
    }
    let selected = db.documents()?.filter_map_ok(move |document| {
        let own = document.sequences(view).filter(|_| selection.takes(&document.metadata))?;
        Some(own.start.max(span.start)..own.end.min(span.end)).filter(|new| !new.is_empty())
    });
    Ok(Either::Right(selected.map(move |sequences| db.live_parts(view, sequences?)).flatten_ok().map(|block| block?)))
}

/// The blocks that the job adds, and those that it removes if the model unlearns.
pub(super) fn changed_blocks<'a>(
    job: &Job<'a>,
    unlearns: bool,
) -> Result<impl Iterator<Item = Result<BlockChange>> + use<'a>> {
    let (from, to, holdout) = (job.span.start, job.span.end, job.holdout);
    let signed = |removed| move |block: Result<Block>| Ok(BlockChange { block: block?, removed });
    let (added, selection) = (added_blocks(job)?.map(signed(false)), job.selection.clone());
    let removals = if unlearns && from.added > 0 { from.removed..to.removed } else { 0..0 };
    let removed = job.db.removed_parts(job.view, removals)?.filter_ok(move |block| selection.takes(&block.metadata));
    let removed = removed.map(signed(true));
    // A block that came and went since the last update was never counted.
    let changed = added.chain(removed).filter_ok(move |signed| !signed.removed || signed.block.first < from.added);
    let remainder = move |BlockChange { block, removed }| {
        holdout.remainder(block).into_iter().map(move |block| BlockChange { block, removed })
    };
    Ok(changed.map_ok(remainder).flatten_ok())
}

impl Lexicon {
    /// Counts the job's new sequences, for a model that does not unlearn. Every id stays as it is.
    pub fn grow(&mut self, job: &Job) -> Result<()> {
        self.recount(job, false).map(drop)
    }

    /// Counts the job's new sequences and subtracts its removed ones. Takes the job's space, and keeps a quarter.
    pub fn update(&mut self, job: &Job) -> Result<Update> {
        let before = self.clone();
        let (changed, crossers) = self.recount(job, true)?;
        let rewritten = postings::sequences_with(crossers, job, &before)?;
        let rewritten = rewritten.map(|text| before.resolve(text, self)).transpose()?;
        Ok(Update { changed, rewritten })
    }

    /// Gives each token its id in this vocabulary and in the `next`.
    pub(super) fn resolve(&self, text: Tokenised, next: &Self) -> Result<Resolved> {
        let [mut old, mut new] = [self, next].map(|lexicon| TOKENS.cursor(&lexicon.db, &lexicon.tables, Caching::Keep));
        text.resolve(|token, _| {
            Ok(TokenIds {
                old_id: self.checked(old.get(token)?[1])?,
                new_id: next.checked(new.get(token)?[1])?,
                hash: 0,
            })
        })
    }

    fn recount(&mut self, job: &Job, unlearns: bool) -> Result<(Resolved, postings::ThresholdCrossings)> {
        let mut sequences = self.state.sequences;
        let blocks = changed_blocks(job, unlearns)?.inspect(|signed| {
            if let Ok(BlockChange { block, removed }) = signed {
                let lines = block.sequences();
                sequences = if *removed { sequences.saturating_sub(lines) } else { sequences + lines };
            }
        });
        let mut text = Tokenised::read(job, &self.state.projection, blocks)?;
        self.count_sources(text.take_sources())?;
        self.state.sequences = sequences;

        let mut next_ids = self.allot_ids(&text)?;
        let (mut tokens, mut names) = (TOKENS.writer(job.db), NameSorter::new(job.space.part(4)));
        let mut crossers = postings::ThresholdCrossings::new(job.space.part(16));
        let mut stored = TOKENS.cursor(job.db, &self.tables, Caching::Keep);
        let state = &mut self.state;
        let resolved = text.resolve(|token, change| {
            state.tokens = state.tokens.wrapping_add_signed(change);
            if token == UNKNOWN.as_bytes() {
                state.unknown = state.unknown.wrapping_add_signed(change);
                return Ok(TokenIds { old_id: UNKNOWN_ID, new_id: UNKNOWN_ID, hash: postings::hash(token) });
            }
            let [old_count, old_id, ..] = stored.get(token)?;
            let (old_id, count) = (old_id as u32, changed_count(old_count, change)?);
            let new_id = match old_id {
                _ if count < state.min_count => UNKNOWN_ID,
                UNKNOWN_ID => next_ids.get_mut(&count).and_then(Iterator::next).ok_or_else(too_many_units)?,
                kept => kept,
            };
            let hash = if state.min_count > 1 { postings::hash(token) } else { 0 };
            if change != 0 {
                tokens.push(token, &numbers([count, new_id.into()]))?;
            }
            let as_unknown = |id, count| if id == UNKNOWN_ID { count } else { 0 };
            state.unknown =
                state.unknown.wrapping_add(as_unknown(new_id, count)).wrapping_sub(as_unknown(old_id, old_count));
            if old_id != new_id {
                let enters = old_id == UNKNOWN_ID;
                state.units = if enters { state.units + 1 } else { state.units.saturating_sub(1) };
                names.set(old_id.max(new_id), token, enters)?;
                if unlearns && old_count > 0 && count > 0 {
                    crossers.push(hash)?;
                }
            }
            Ok(TokenIds { old_id, new_id, hash })
        })?;
        let (tokens, names) = crate::support::budget::both(|| tokens.finish(), || names.write(job.db));
        TOKENS.add(job.db, &mut self.tables, tokens?)?;
        NAMES.add(job.db, &mut self.tables, names?)?;
        Ok((resolved, crossers))
    }

    /// Sets aside ids for the tokens that enter, by their count, the most frequent first.
    fn allot_ids(&mut self, text: &Tokenised) -> Result<foldhash::HashMap<u64, std::ops::Range<u32>>> {
        let mut entering = BTreeMap::<u64, u32>::new();
        let mut stored = TOKENS.cursor(&self.db, &self.tables, Caching::Keep);
        text.for_each_token(|token, change, _| {
            if change > 0 && token != UNKNOWN.as_bytes() {
                let [count, id, ..] = stored.get(token)?;
                let count = changed_count(count, change)?;
                if id == u64::from(UNKNOWN_ID) && count >= self.state.min_count {
                    let tokens = entering.entry(count).or_default();
                    *tokens = tokens.checked_add(1).ok_or_else(too_many_units)?;
                }
            }
            Ok(())
        })?;
        let allot = |(count, tokens): (u64, u32)| {
            let first = self.state.id_bound;
            self.state.id_bound = first.checked_add(tokens).ok_or_else(too_many_units)?;
            Ok((count, first..self.state.id_bound))
        };
        entering.into_iter().rev().map(allot).collect()
    }
}
