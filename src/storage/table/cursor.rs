//! Reading a table in key order. A cursor only moves forward, so a sorted batch decodes each page once, and a run
//! with no key near the target costs one comparison. That is why small runs need no filters.

use std::cmp::Ordering;

use super::{Format, Numbers, Page, malformed_page};
use crate::storage::{Caching, Db, Run, RunCursor};
use crate::support::error::Result;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    BeforeStart,
    OnEntry,
    PastEnd,
}

/// A position in one run.
struct RunReader<'a, F: Format> {
    db: &'a Db,
    run: Run,
    caching: Caching,
    pages: Option<RunCursor<'a>>,
    page: F::Page,
    /// The page's last key.
    last: Vec<F::Item>,
    place: Place,
    /// Stepping to the next page costs half of a seek, and is where a dense batch goes. After a step that fell short,
    /// so many more pages are sought directly.
    seeks_before_step: u8,
}

/// `a.cmp(b)` without the call to `memcmp`, which costs more than the few items that it takes to tell keys apart.
#[inline(always)]
pub(crate) fn compare_keys<T: Ord>(a: &[T], b: &[T]) -> Ordering {
    match a.iter().zip(b).find(|(a, b)| a != b) {
        Some((a, b)) => a.cmp(b),
        None => a.len().cmp(&b.len()),
    }
}

impl<F: Format> RunReader<'_, F> {
    #[inline]
    fn key(&self) -> Option<&[F::Item]> {
        (self.place == Place::OnEntry).then(|| self.page.key())
    }

    /// Moves to the first entry not less than `target`, and says whether it is equal.
    #[inline]
    fn seek(&mut self, target: &[F::Item]) -> Result<bool> {
        match self.key().map(|key| compare_keys(key, target)) {
            Some(Ordering::Equal) => Ok(true),
            Some(Ordering::Greater) => Ok(false),
            _ => self.search(target),
        }
    }

    /// [`seek`](Self::seek), without first asking whether it is there already.
    #[inline]
    fn search(&mut self, target: &[F::Item]) -> Result<bool> {
        if self.place == Place::BeforeStart {
            self.load_page(Some(target))?;
        }
        while self.place == Place::OnEntry {
            if compare_keys(&self.last, target).is_ge() {
                return self.page.seek(target).ok_or_else(malformed_page);
            }
            self.find_page(target)?;
        }
        Ok(false)
    }

    #[inline]
    fn advance(&mut self) -> Result<()> {
        if self.page.advance() { Ok(()) } else { self.load_page(None) }
    }

    /// Moves on to the page that would hold `target`, or to one before it.
    fn find_page(&mut self, target: &[F::Item]) -> Result<()> {
        if self.seeks_before_step > 0 {
            self.seeks_before_step -= 1;
            return self.load_page(Some(target));
        }
        self.load_page(None)?;
        self.seeks_before_step = if compare_keys(&self.last, target).is_lt() { 8 } else { 0 };
        Ok(())
    }

    /// Loads the page that would hold `target`, or else the next one.
    #[inline(never)]
    fn load_page(&mut self, target: Option<&[F::Item]>) -> Result<()> {
        let pages = match &mut self.pages {
            Some(pages) => pages,
            none => none.insert(RunCursor::new(self.db, &self.run, self.caching)?),
        };
        match target {
            Some(target) => {
                let mut key = Vec::with_capacity(32);
                F::write_key(target, &mut key);
                pages.seek(&key);
            }
            None => pages.advance(),
        }
        self.place = Place::PastEnd;
        if let Some((last, bytes)) = pages.record()? {
            self.last.clear();
            F::read_key(last, &mut self.last);
            if target.is_some_and(|target| compare_keys(&self.last, target).is_lt()) {
                return Err(malformed_page());
            }
            self.page.load(bytes)?;
            self.place = Place::OnEntry;
        }
        Ok(())
    }
}

/// A position in a table: all its runs, the newest winning. Targets must never go back.
pub(crate) struct Cursor<'a, F: Format> {
    /// Newest first.
    runs: Vec<RunReader<'a, F>>,
    /// The run that holds the current entry.
    front: Option<usize>,
    pub(super) shows_deleted: bool,
}

impl<'a, F: Format> Cursor<'a, F> {
    pub(super) fn new(db: &'a Db, runs: &[Run], caching: Caching) -> Self {
        let (last, place) = (Vec::new, Place::BeforeStart);
        let reader = |&run| RunReader {
            db,
            run,
            caching,
            pages: None,
            page: F::Page::default(),
            last: last(),
            place,
            seeks_before_step: 8,
        };
        Self { runs: runs.iter().rev().map(reader).collect(), front: None, shows_deleted: false }
    }

    /// The value of `key`, or all zeros. To go on with [`key`](Self::key), [`seek`](Self::seek) first.
    #[inline(always)]
    pub fn get(&mut self, key: &[F::Item]) -> Result<Numbers> {
        let [newer @ .., oldest] = &mut self.runs[..] else { return Ok(Numbers::default()) };
        for run in newer {
            if run.seek(key)? {
                return Ok(run.page.value());
            }
        }
        // The largest run nearly always has to move.
        Ok(if oldest.search(key)? { oldest.page.value() } else { Numbers::default() })
    }

    /// Moves to the first entry not less than `target`.
    pub fn seek(&mut self, target: &[F::Item]) -> Result<()> {
        for run in &mut self.runs {
            run.seek(target)?;
        }
        self.settle()
    }

    /// The current entry's key, or `None` past the end.
    #[inline]
    pub fn key(&self) -> Option<&[F::Item]> {
        self.runs[self.front?].key()
    }

    #[inline]
    pub fn value(&self) -> Numbers {
        self.front.map_or_else(Numbers::default, |front| self.runs[front].page.value())
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.pass_front()?;
        self.settle()
    }

    /// Moves past the current key in every run that has it.
    #[inline]
    fn pass_front(&mut self) -> Result<()> {
        let Some([front, older @ ..]) = self.front.and_then(|front| self.runs.get_mut(front..)) else { return Ok(()) };
        for run in older {
            if run.key().is_some_and(|key| compare_keys(key, front.page.key()).is_eq()) {
                run.advance()?;
            }
        }
        front.advance()
    }

    /// Finds the least key that is not deleted.
    #[inline]
    fn settle(&mut self) -> Result<()> {
        loop {
            let mut least: Option<(usize, &[F::Item])> = None;
            for (index, run) in self.runs.iter().enumerate() {
                if let Some(key) =
                    run.key().filter(|key| least.is_none_or(|(_, least)| compare_keys(key, least).is_lt()))
                {
                    least = Some((index, key));
                }
            }
            self.front = least.map(|(index, _)| index);
            // A table's oldest run has nothing to delete.
            let may_be_deleted = self.front.is_some_and(|front| front + 1 < self.runs.len()) && !self.shows_deleted;
            if !may_be_deleted || self.value() != Numbers::default() {
                return Ok(());
            }
            self.pass_front()?;
        }
    }
}
