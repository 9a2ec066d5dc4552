//! Training, which is always an update: a new model is an empty one that everything is added to.
//!
//! Each occurrence is a step in the count of an n-gram of the highest order. Then comes one sorted pass per order,
//! highest first. A count that leaves or reaches zero is a step in its suffix's adjusted count, and any change is one
//! in its context's successors. What changed is written as one new run of each table.

use super::discounts::Discounts;
use super::entry::Entry;
use super::pass::{Contexts, Steps, changed, for_each_touched};
use super::spool::{EntryReader, EntrySpool};
use super::{MAX_ORDER, NGRAMS, NgramState, SUCCESSORS, UNIGRAMS, suffix_key, swap_first_two};
use crate::models::lexicon::{Edit, Job, Lexicon, START_ID, Update};
use crate::storage::{Caching, Db, Format, GramPage, Grams, Run, compare_keys};
use crate::support::budget::both;
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::sort::{Layout, RecordSorter, bits_for};

/// Brings the model up to date with the edits that its vocabulary's update found.
pub(crate) fn update(job: &Job, lexicon: &mut Lexicon, edits: Update, state: &mut NgramState) -> Result<()> {
    let order = state.orders.len();
    let mut steps = Steps::new(order, lexicon.state.id_bound, job.space.part(2));
    edits.replay(job, lexicon, |edit| count(edit, order, &mut steps))?;

    let mut passes = Passes { job, lexicon, state, successors: None };
    let mut contexts = EntrySpool::new(order, &job.space).into_reader()?;
    let mut entries = Vec::new();
    for order in (2..=order).rev() {
        let changed;
        (changed, steps, contexts) = passes.higher_order(order, steps, contexts)?;
        entries.push(changed);
    }
    let (ngrams, lowest) =
        both(|| write_ngrams::<Grams>(job.db, job.monitor, entries), || passes.lowest_orders(steps, contexts));
    let (successors, unigrams) = lowest?;
    for (table, run) in [(NGRAMS, ngrams?), (SUCCESSORS, successors), (UNIGRAMS, unigrams)] {
        table.add(job.db, &mut lexicon.tables, run)?;
    }

    state.ngrams = state.orders.iter().map(|order| order.ngrams()).collect();
    state.ngrams[0] = u64::from(crate::models::lexicon::FIRST_ID) + lexicon.state.units;
    warn_of_fallback(job, state);
    Ok(())
}

fn warn_of_fallback(job: &Job, state: &NgramState) {
    let failed = (1..).zip(&state.orders).filter(|(_, counts)| Discounts::estimate(counts).is_none());
    let failed: Vec<String> = failed.map(|(order, _): (usize, _)| order.to_string()).collect();
    if !failed.is_empty() {
        job.monitor.warn(format!(
            "the discounts of order {} cannot be estimated from so few rare n-grams; falling back to 0.5, 1 and 1.5",
            failed.join(", ")
        ));
    }
}

/// The keys of the n-grams that end at each unit after `<s>` and the `lead`. Those that would start before `<s>` are
/// padded with it.
#[inline(always)]
fn keys(ids: &[u32], lead: usize, order: usize) -> impl Iterator<Item = [u32; MAX_ORDER]> {
    (lead.max(1)..ids.len()).map(move |last| {
        let mut key = match ids[(last + 1).saturating_sub(order)..].first_chunk() {
            Some(&ahead) if last + 1 >= order => ahead,
            _ => std::array::from_fn(|at| ids[(last + 1 + at).saturating_sub(order).min(last)]),
        };
        swap_first_two(&mut key[..order]);
        key
    })
}

fn count(Edit { before, after, lead }: Edit, order: usize, steps: &mut Steps) -> Result<()> {
    if let ([], ids) | (ids, []) = (before, after) {
        return keys(ids, lead, order).try_for_each(|key| steps.push(&key[..order], after.is_empty()));
    }
    for (old, new) in keys(before, lead, order).zip(keys(after, lead, order)) {
        if old[..order] != new[..order] {
            steps.push(&old[..order], true)?;
            steps.push(&new[..order], false)?;
        }
    }
    Ok(())
}

struct Passes<'a> {
    job: &'a Job<'a>,
    lexicon: &'a Lexicon,
    state: &'a mut NgramState,
    /// The changed bigrams in their own order, once their pass is done.
    successors: Option<RecordSorter>,
}

impl Passes<'_> {
    /// The pass of an order from 2 up. Returns its changed entries, and the next pass's steps and contexts.
    fn higher_order(
        &mut self,
        order: usize,
        steps: Steps,
        contexts: EntryReader,
    ) -> Result<(EntryReader, Steps, EntryReader)> {
        let (job, words) = (self.job, &self.lexicon.state);
        let steps = steps.finish()?;
        let mut stored = NGRAMS.cursor(job.db, &self.lexicon.tables, Caching::Skip);
        let mut entries = EntrySpool::new(order, &job.space);
        let mut shorter = Steps::new(order - 1, words.id_bound, job.space.part(if order == 2 { 8 } else { 2 }));
        let mut own_contexts = Contexts::new(order - 1, &job.space);
        let (id_bits, count_bits) = (bits_for(words.id_bound.into()), bits_for(words.tokens + words.sequences));
        let layout = Layout::new([id_bits; 2], [id_bits, id_bits, id_bits, count_bits, count_bits]);
        let mut successors = RecordSorter::new(layout, job.space.part(3));
        let counts = &mut self.state.orders[order - 1];

        for_each_touched(job, order, &steps, contexts, |key, change, context| {
            let suffix = &suffix_key(key)[..order - 1];
            if key[0] == START_ID {
                // Padding. An n-gram that starts with `<s>` keeps its raw count, at whatever order it really has.
                return (0..change.abs()).try_for_each(|_| shorter.push(suffix, change < 0));
            }
            let own_context = if order > 2 { Some(own_contexts.of(key, &mut stored)?) } else { None };
            let old = Entry(stored.get(key)?);
            let new = changed(old, change, context)?;
            if new == old {
                return Ok(());
            }
            entries.push(key, &new)?;
            counts.change(old.count(), new.count());
            if (old.count() == 0) != (new.count() == 0) {
                shorter.push(suffix, new.count() == 0)?;
            }
            match own_context {
                Some(own_context) => own_context.change_successor(old.count(), new.count()),
                None => {
                    let [count, once, twice, more, excess, _] = new.0;
                    successors.push(&[key[1], key[0]], &[once, twice, more, excess, count])?;
                }
            }
            Ok(())
        })?;
        self.successors = Some(successors);
        Ok((entries.into_reader()?, shorter, own_contexts.finish()?))
    }

    /// Writes the successors, which give the unigrams' contexts, and then the unigrams.
    fn lowest_orders(&mut self, steps: Steps, mut contexts: EntryReader) -> Result<(Option<Run>, Option<Run>)> {
        let (job, tables) = (self.job, &self.lexicon.tables);
        let mut successors = SUCCESSORS.writer(job.db);
        if let Some(sorter) = self.successors.take() {
            let sorted = sorter.finish()?;
            let (mut reader, mut own_contexts) = (sorted.reader()?, Contexts::new(1, &job.space));
            let [mut stored, mut unigrams] =
                [SUCCESSORS, UNIGRAMS].map(|table| table.cursor(job.db, tables, Caching::Skip));
            while let Some([first, second, once, twice, more, excess, count]) = reader.next()? {
                let key = [first as u32, second as u32];
                own_contexts.of(&key, &mut unigrams)?.change_successor(Entry(stored.get(&key)?).count(), count);
                successors.push(&key, &[count, once, twice, more, excess, 0])?;
            }
            contexts = own_contexts.finish()?;
        }
        let successors = successors.finish()?;

        let (mut stored, mut unigrams) = (UNIGRAMS.cursor(job.db, tables, Caching::Skip), UNIGRAMS.writer(job.db));
        for_each_touched(job, 1, &steps.finish()?, contexts, |key, change, context| {
            let old = Entry(stored.get(key)?);
            let new = changed(old, change, context)?;
            self.state.orders[0].change(old.count(), new.count());
            self.state.unigram_total = self.state.unigram_total.wrapping_add_signed(change);
            if new == old { Ok(()) } else { unigrams.push(key, &new.0) }
        })?;
        Ok((successors, unigrams.finish()?))
    }
}

/// Interleaves the orders' changed entries into a run of [`NGRAMS`].
pub(super) fn write_ngrams<F: Format<Item = u32, Page = GramPage>>(
    db: &Db,
    monitor: &Monitor,
    mut orders: Vec<EntryReader>,
) -> Result<Option<Run>> {
    let mut writer = NGRAMS.coded_as::<F>().writer(db);
    for written in 0u64.. {
        let keys = orders.iter().enumerate().filter_map(|(index, order)| Some((index, order.key()?)));
        let Some((least, key)) = keys.min_by(|a, b| compare_keys(a.1, b.1)) else { break };
        writer.push(key, &orders[least].entry().0)?;
        orders[least].advance()?;
        if written % (1 << 16) == 0 {
            monitor.check()?;
        }
    }
    writer.finish()
}
