//! One view of the corpus, ready to be searched, and the ways to walk its blocks.

use std::sync::Arc;

use itertools::Itertools;

use super::pattern::Pattern;
use super::term::Term;
use crate::models::index::{Coded, Index};
use crate::models::projection::Projection;
use crate::storage::{Block, Db, StoredDocument, Stretch};
use crate::support::budget::Budget;
use crate::support::error::Result;
use crate::support::metadata::Selection;
use crate::support::monitor::Monitor;
use crate::support::shares;
use crate::support::sort::ScratchSpace;
use crate::support::unit::{UNKNOWN, View};

/// Looking up one occurrence in the index costs about as much as scanning so many units.
const UNITS_PER_LOOKUP: u64 = 32;
/// And looking up one phrase costs as much as so many occurrences.
const OCCURRENCES_PER_PHRASE: u64 = 100;

pub(crate) struct Search {
    pub db: Db,
    pub view: View,
    pub selection: Selection,
    pub index: Option<Arc<Index>>,
    pub budget: Budget,
    pub monitor: Monitor,
}

/// Takes a block with its document's number.
pub(super) type BlockSink<'a> = dyn FnMut(u64, &Block) -> Result<()> + 'a;

impl Search {
    pub(super) fn space(&self) -> ScratchSpace {
        ScratchSpace::new(&std::env::temp_dir(), shares::QUERY.of(self.budget))
    }

    pub(super) fn whole(&self) -> Result<Stretch> {
        Ok(Stretch { view: self.view, sequences: 0..self.db.corpus()?.view(self.view).head.added, first_document: 0 })
    }

    /// Visits the selected blocks of a stretch, in the journal's order.
    pub(super) fn scan(&self, stretch: &Stretch, visit: &mut BlockSink) -> Result<()> {
        self.scan_where(stretch, &|document| self.selection.takes(&document.metadata), visit)
    }

    pub(super) fn scan_where(
        &self,
        stretch: &Stretch,
        takes: &dyn Fn(&StoredDocument) -> bool,
        visit: &mut BlockSink,
    ) -> Result<()> {
        self.db.for_each_block(stretch, takes, self.space().part(4), |document, block| {
            self.monitor.check()?;
            visit(document, &self.canonical(block))
        })
    }

    /// The block that holds a sequence.
    pub(super) fn block_of(&self, sequence: u64) -> Result<Option<Block>> {
        let block = self.db.live_blocks(self.view, sequence..u64::MAX)?.next().transpose()?;
        Ok(block.map(|block| self.canonical(block)))
    }

    /// Visits at least those selected blocks in which the pattern occurs, in the journal's order.
    pub(super) fn for_each_candidate(&self, pattern: &Pattern, visit: &mut BlockSink) -> Result<()> {
        let rarest = self.index.as_deref().map(|index| self.rarest_part(index, pattern)).transpose()?.flatten();
        let (Some(index), Some(phrases)) = (&self.index, rarest) else { return self.scan(&self.whole()?, visit) };
        let (mut parts, mut verdict) = (self.db.live_parts(self.view, self.whole()?.sequences)?, None);
        index.for_each_block(&phrases, |document, first| {
            self.monitor.check()?;
            if verdict.is_none_or(|(judged, _)| judged != document) {
                let is_taken =
                    self.selection.is_everything() || self.selection.takes(&self.db.document(document)?.metadata);
                verdict = Some((document, is_taken));
            }
            if verdict != Some((document, true)) {
                return Ok(());
            }
            parts.skip_to(first);
            let block = parts.next_whole()?.filter(|block| block.first == first);
            visit(
                document,
                &self.canonical(block.ok_or_else(|| self.db.damaged("an index lists sequences that are gone"))?),
            )
        })?;
        self.scan(&index.uncovered, visit)
    }

    /// Phrases of which every match holds one, with as few occurrences as can be found. `None` if a scan is quicker.
    fn rarest_part(&self, index: &Index, pattern: &Pattern) -> Result<Option<Vec<Coded>>> {
        let mut best = (index.lexicon.state.tokens / UNITS_PER_LOOKUP + 16 * OCCURRENCES_PER_PHRASE, None);
        let mut consider = |occurrences: u64, phrases: Vec<Coded>| {
            let cost = occurrences + OCCURRENCES_PER_PHRASE * phrases.len() as u64;
            if cost < best.0 {
                best = (cost, Some(phrases));
            }
        };
        for run in pattern.literal_runs() {
            let phrase = index.code(&run)?;
            consider(phrase.as_ref().map_or(Ok(0), |phrase| index.most_occurrences(phrase))?, Vec::from_iter(phrase));
        }
        let (literal, loose): (Vec<_>, Vec<_>) =
            pattern.choices().partition(|terms| terms.iter().all(|term| term.literal().is_some()));
        for terms in literal.into_iter().filter(|terms| terms.len() > 1) {
            let phrases = terms.iter().filter_map(Term::literal).filter_map(|unit| index.code(&[unit]).transpose());
            let phrases: Vec<_> = phrases.try_collect()?;
            consider(phrases.iter().map(|phrase| index.most_occurrences(phrase)).sum::<Result<_>>()?, phrases);
        }
        // The vocabulary does not list `<unk>`.
        let loose = loose.into_iter().filter(|terms| !pattern.accepts(terms, UNKNOWN)).collect_vec();
        let mut found = loose.iter().map(|_| (0, Vec::new())).collect_vec();
        if !loose.is_empty() {
            index.lexicon.for_each("", |unit, id, count| {
                for (terms, (occurrences, phrases)) in loose.iter().zip(&mut found) {
                    if pattern.accepts(terms, unit) {
                        *occurrences += count;
                        phrases.push(Index::code_of(id));
                    }
                }
                Ok(())
            })?;
        }
        found.into_iter().for_each(|(occurrences, phrases)| consider(occurrences, phrases));
        Ok(best.1)
    }

    /// The block with each unit in the spelling that extraction gives, as an index has it. Supplied sequences of `fc`
    /// and `ec` may have others: `give_up.08` for `give.08(up)`, or `#subj` for `#ARG0`.
    fn canonical(&self, block: Block) -> Block {
        let may_differ = |unit: &str| unit.contains('_') || unit.ends_with("#subj") || unit.ends_with("#obj");
        if !matches!(self.view, View::Fc | View::Ec)
            || !["_", "#subj", "#obj"].iter().any(|mark| block.text.contains(mark))
        {
            return block;
        }
        let (projection, mut text) = (Projection::plain(self.view), String::with_capacity(block.text.len()));
        for piece in block.text.split_inclusive([' ', '\n']) {
            let (unit, separator) = piece.split_at(piece.len() - 1);
            let respelled = may_differ(unit).then(|| projection.apply(unit)).flatten();
            text.extend([respelled.as_deref().unwrap_or(unit), separator]);
        }
        Block { text, ..block }
    }
}
