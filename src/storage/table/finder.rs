//! Looking up single keys in any order. The pages that were read are kept, so that a lookup seldom goes to the store.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use super::{Format, Numbers, Page, compare_keys, malformed_page};
use crate::storage::{Caching, Db, Run, RunCursor};
use crate::support::error::Result;

/// What a kept page takes beside its bytes: its position, its restarts and its place in the map.
const KEPT_PAGE_BYTES: usize = 1280;

struct KeptPage<F: Format> {
    page: Box<F::Page>,
    /// The least key that is known to belong on it.
    from: Vec<F::Item>,
    bytes: usize,
}

struct KeptRun<F: Format> {
    run: Run,
    /// By their last keys.
    pages: BTreeMap<Vec<F::Item>, KeptPage<F>>,
    /// The least key that is known to be past the run's end.
    beyond: Option<Vec<F::Item>>,
}

impl<F: Format> KeptRun<F> {
    /// Adds what it comes to keep to `bytes`.
    fn get(&mut self, db: &Db, key: &[F::Item], bytes: &mut usize) -> Result<Option<Numbers>> {
        let search = |page: &mut F::Page| Ok(page.seek(key).ok_or_else(malformed_page)?.then(|| page.value()));
        match self.pages.range_mut::<[F::Item], _>((Included(key), Unbounded)).next() {
            Some((_, kept)) if compare_keys(&kept.from, key).is_le() => {
                kept.page.rewind();
                return search(&mut kept.page);
            }
            None if self.beyond.as_deref().is_some_and(|beyond| beyond <= key) => return Ok(None),
            _ => {}
        }
        let (mut records, mut wanted) = (RunCursor::new(db, &self.run, Caching::Keep)?, Vec::new());
        F::write_key(key, &mut wanted);
        records.seek(&wanted);
        let Some((last_bytes, page_bytes)) = records.record()? else {
            self.beyond = Some(key.to_vec());
            return Ok(None);
        };
        let (mut page, mut last) = (Box::<F::Page>::default(), Vec::new());
        F::read_key(last_bytes, &mut last);
        page.load(page_bytes)?;
        let from = page.key().min(key).to_vec();
        let value = search(&mut page);
        let more = page_bytes.len() + last_bytes.len() + wanted.len() + KEPT_PAGE_BYTES;
        *bytes += more;
        *bytes -= self.pages.insert(last, KeptPage { page, from, bytes: more }).map_or(0, |replaced| replaced.bytes);
        value
    }
}

/// A table, with the pages of it that were read lately.
pub(crate) struct Finder<F: Format> {
    db: Db,
    /// Newest first.
    runs: Vec<KeptRun<F>>,
    bytes: usize,
    most_bytes: usize,
    rng: fastrand::Rng,
}

impl<F: Format> Finder<F> {
    pub(super) fn new(db: &Db, runs: &[Run], most_bytes: usize) -> Self {
        let runs = runs.iter().rev().map(|&run| KeptRun { run, pages: BTreeMap::new(), beyond: None }).collect();
        Self { db: db.clone(), runs, bytes: 0, most_bytes, rng: fastrand::Rng::with_seed(0) }
    }

    /// The value of `key`, or all zeros.
    pub fn get(&mut self, key: &[F::Item]) -> Result<Numbers> {
        // An eighth of the pages go, by chance. Those that matter are soon read again.
        while self.bytes > self.most_bytes {
            self.runs.iter_mut().for_each(|run| run.pages.retain(|_, _| self.rng.u8(..8) > 0));
            self.bytes = self.runs.iter().flat_map(|run| run.pages.values()).map(|kept| kept.bytes).sum();
        }
        for run in &mut self.runs {
            if let Some(value) = run.get(&self.db, key, &mut self.bytes)? {
                return Ok(value);
            }
        }
        Ok(Numbers::default())
    }
}
