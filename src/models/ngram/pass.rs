//! One order's part of an update: a sorted pass that meets the changes with the stored entries.

use super::MAX_ORDER;
use super::entry::Entry;
use super::spool::{EntryReader, EntrySpool};
use crate::models::lexicon::Job;
use crate::storage::{Cursor, Grams, compare_keys};
use crate::support::error::{Error, Result};
use crate::support::sort::{Layout, RecordReader, RecordSorter, ScratchSpace, SortedRecords, bits_for};

const PROGRESS_INTERVAL: u64 = 1 << 16;

/// Changes of +1 or −1 to the adjusted counts of one order's n-grams. Each is called a step.
pub(super) struct Steps(RecordSorter);

impl Steps {
    pub fn new(order: usize, id_bound: u32, space: ScratchSpace) -> Self {
        let ids = std::iter::repeat_n(bits_for(u64::from(id_bound) - 1), order);
        Self(RecordSorter::new(Layout::new(ids.chain([1]), []), space))
    }

    #[inline(always)]
    pub fn push(&mut self, key: &[u32], is_down: bool) -> Result<()> {
        self.0.push(key, &[is_down.into()])
    }

    pub fn finish(self) -> Result<SortedRecords> {
        self.0.finish()
    }
}

/// Sorted steps, summed by key.
struct Changes<'a> {
    steps: RecordReader<'a>,
    order: usize,
    key: [u32; MAX_ORDER],
    /// The change at `key`, or `None` past the last.
    change: Option<i64>,
    steps_read: u64,
}

impl Changes<'_> {
    #[inline(always)]
    fn advance(&mut self) -> Result<()> {
        let key = &mut self.key[..self.order];
        self.change = match self.steps.next_equal(key)? {
            None => None,
            Some((0, ups)) => {
                let layout = self.steps.layout;
                let has_downs = self.steps.peek().is_some_and(|next| {
                    layout.field(next, key.len()) == 1
                        && (0..key.len()).all(|at| layout.field(next, at) == u64::from(key[at]))
                });
                let downs = if has_downs { self.steps.next_equal(key)?.map_or(0, |(_, downs)| downs) } else { 0 };
                self.steps_read += ups + downs;
                Some(ups as i64 - downs as i64)
            }
            Some((_, downs)) => {
                self.steps_read += downs;
                Some(-(downs as i64))
            }
        };
        Ok(())
    }
}

/// Visits, in order, each key of this order that has a step or new successors: with its change of count, and with the
/// entry that holds its successors if those changed.
#[inline(always)]
pub(super) fn for_each_touched(
    job: &Job,
    order: usize,
    steps: &SortedRecords,
    mut contexts: EntryReader,
    mut visit: impl FnMut(&[u32], i64, Option<Entry>) -> Result<()>,
) -> Result<()> {
    let stage = format!("{order}-grams");
    let mut changes = Changes { steps: steps.reader()?, order, key: [0; MAX_ORDER], change: None, steps_read: 0 };
    let mut next_report = 0;
    changes.advance()?;
    loop {
        if changes.steps_read >= next_report {
            job.monitor.progress(&stage, changes.steps_read, Some(steps.len), "")?;
            next_report = changes.steps_read + PROGRESS_INTERVAL;
        }
        let stepped = &changes.key[..order];
        let (key, change, context) = match (changes.change, contexts.key()) {
            (None, None) => return Ok(()),
            (None, Some(context)) => (context, None, Some(contexts.entry())),
            (change, None) => (stepped, change, None),
            (change, Some(context)) => match compare_keys(stepped, context) {
                std::cmp::Ordering::Less => (stepped, change, None),
                std::cmp::Ordering::Equal => (stepped, change, Some(contexts.entry())),
                std::cmp::Ordering::Greater => (context, None, Some(contexts.entry())),
            },
        };
        visit(key, change.unwrap_or(0), context)?;
        if change.is_some() {
            changes.advance()?;
        }
        if context.is_some() {
            contexts.advance()?;
        }
    }
}

/// The entry that `old` becomes.
#[inline(always)]
pub(super) fn changed(old: Entry, change: i64, context: Option<Entry>) -> Result<Entry> {
    let count = old.count().checked_add_signed(change);
    Ok(context
        .unwrap_or(old)
        .with_count(count.ok_or_else(|| Error::Damaged("a removed n-gram was never counted".into()))?))
}

/// Keeps the contexts of an order's n-grams in step with them, for the pass of the order below.
pub(super) struct Contexts {
    spool: EntrySpool,
    key: [u32; MAX_ORDER],
    order: usize,
    /// The entry of `key` as stored and as it is now, or `None` before the first.
    entries: Option<(Entry, Entry)>,
}

impl Contexts {
    pub fn new(order: usize, space: &ScratchSpace) -> Self {
        Self { spool: EntrySpool::new(order, space), key: [0; MAX_ORDER], order, entries: None }
    }

    /// The entry of the context of the n-gram with this key. `stored` must not have passed that context yet.
    #[inline(always)]
    pub fn of(&mut self, ngram: &[u32], stored: &mut Cursor<Grams>) -> Result<&mut Entry> {
        let key = &ngram[..self.order];
        if !key.iter().zip(&self.key).all(|(a, b)| a == b) {
            self.flush()?;
            self.key.iter_mut().zip(key).for_each(|(to, from)| *to = *from);
        }
        let entries = match &mut self.entries {
            Some(entries) => entries,
            none => {
                let entry = Entry(stored.get(key)?);
                none.insert((entry, entry))
            }
        };
        Ok(&mut entries.1)
    }

    #[inline(always)]
    fn flush(&mut self) -> Result<()> {
        match self.entries.take() {
            // The next pass sets the real count. Until then it is 1, which takes the fewest bytes.
            Some((old, new)) if old != new => self.spool.push(&self.key[..self.order], &new.with_count(1)),
            _ => Ok(()),
        }
    }

    pub fn finish(mut self) -> Result<EntryReader> {
        self.flush()?;
        self.spool.into_reader()
    }
}
