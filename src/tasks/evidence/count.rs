//! Counting the occurrences of a phrase, and what follows it.

use std::borrow::Cow;

use itertools::Itertools;
use memchr::memmem::Finder;
use serde::Serialize;

use super::groups::{Group, Groups};
use super::pattern::{Element, Pattern, strip_anchors};
use super::search::Search;
use super::tally::{Tally, Top};
use super::term::Term;
use crate::models::projection::Projection;
use crate::storage::Block;
use crate::support::budget::map_parts;
use crate::support::error::{Error, Result};
use crate::support::unit::{END, View, split_units};

/// Fewer phrases are not worth a thread.
const MIN_PART: usize = 64;

/// What to count, and where.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CountOptions {
    /// It may be left out if only one view has sequences.
    pub view: Option<View>,
    /// Selects the documents whose metadata meets all of these, such as `year>=1900` or `author=dickens`.
    ///
    /// A condition is a field, one of `=`, `!=`, `<`, `<=`, `>` and `>=`, and a value. Numbers compare by size, and other
    /// values by their letters in either case. A document without the field meets no condition on it.
    pub conditions: Vec<String>,
    /// Also lists so many of the units that most often follow the phrase; 0 lists all.
    pub next: Option<usize>,
    /// Also counts the phrase for each value of this field of metadata. That reads every selected document.
    pub by: Option<String>,
}

/// How often a phrase occurs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// The phrase as it was counted, with single spaces between its units.
    pub phrase: String,
    /// Its occurrences, which may overlap: `a a` occurs twice in `a a a`.
    pub count: u64,
    /// How many documents have it.
    pub documents: u64,
    /// What follows it, the commonest first, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Vec<NextUnit>>,
    /// Its counts by a field, in the order of the values, if those were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<Group>>,
}

/// A unit that follows a phrase.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NextUnit {
    /// The unit, or `</s>` where the phrase ends its sequence.
    pub token: String,
    /// How often it follows.
    pub count: u64,
    /// Its share of the phrase's occurrences, from 0 to 1.
    pub share: f64,
}

/// A phrase, and what has been counted of it.
struct Counter {
    total: Count,
    /// Finds its units, without `<s>` and `</s>`.
    finder: Finder<'static>,
    anchors: [bool; 2],
    last_document: Option<u64>,
}

impl Counter {
    fn new(phrase: &str, spelling: &Projection) -> Result<Self, String> {
        let units = split_units(phrase).filter_map(|unit| spelling.apply(unit)).collect_vec();
        let units = units.iter().map(Cow::as_ref).collect_vec();
        let (inner, anchors) = strip_anchors(&units)?;
        if inner.is_empty() {
            return Err("it has no unit to count".into());
        }
        let (total, finder) =
            (Count { phrase: units.join(" "), ..Count::default() }, Finder::new(&inner.join(" ")).into_owned());
        Ok(Self { total, finder, anchors, last_document: None })
    }

    /// Counts the occurrences in a block's text, tells `follows` what comes after each, and returns how many there are.
    fn add(&mut self, document: u64, text: &str, mut follows: impl FnMut(&str) -> Result<()>) -> Result<u64> {
        let (bytes, mut from, mut count) = (text.as_bytes(), 0, 0);
        let is_edge = |byte: u8, is_anchored: bool| byte == b'\n' || (byte == b' ' && !is_anchored);
        while let Some(start) = self.finder.find(&bytes[from..]).map(|found| from + found) {
            let end = start + self.finder.needle().len();
            if (start == 0 || is_edge(bytes[start - 1], self.anchors[0])) && is_edge(bytes[end], self.anchors[1]) {
                count += 1;
                follows(text[end + 1..].split([' ', '\n']).next().filter(|_| bytes[end] == b' ').unwrap_or(END))?;
            }
            // The next occurrence starts at a later unit.
            from = start + 1 + memchr::memchr2(b' ', b'\n', &bytes[start..]).unwrap_or(0);
        }
        self.total.count += count;
        self.total.documents += u64::from(count > 0 && self.last_document.replace(document) != Some(document));
        Ok(count)
    }
}

impl Search {
    /// An error's line is the phrase's place, from 1.
    pub fn count(&self, phrases: &[&str], options: &CountOptions) -> Result<Vec<Count>> {
        let spelling = Projection::plain(self.view);
        let read = |(line, phrase): (u64, &&str)| {
            Counter::new(phrase, &spelling).map_err(|cause| Error::input("phrase", line, cause))
        };
        let mut counters: Vec<Counter> = (1..).zip(phrases).map(read).try_collect()?;
        let is_detailed = options.next.is_some() || options.by.is_some();
        if is_detailed || (self.index.is_some() && !self.selection.is_everything()) {
            return counters.into_iter().map(|counter| self.count_in_detail(counter, options)).collect();
        }
        let unindexed = self.index.as_ref().map_or_else(|| self.whole(), |index| Ok(index.uncovered.clone()))?;
        if !unindexed.sequences.is_empty() {
            self.scan(&unindexed, &mut |document, block| {
                counters.iter_mut().try_for_each(|counter| counter.add(document, &block.text, |_| Ok(())).map(drop))
            })?;
        }
        let with_index = |counter: &Counter| {
            let mut total = counter.total.clone();
            if let Some(index) = &self.index
                && let Some(phrase) = index.code(&split_units(&total.phrase).collect_vec())?
            {
                let (count, documents) = index.count(&phrase)?;
                (total.count, total.documents) = (total.count + count, total.documents + documents);
            }
            self.monitor.check().map(|()| total)
        };
        let parts = || {
            map_parts(counters.len(), MIN_PART, |part| {
                counters[part].iter().map(with_index).collect::<Result<Vec<_>>>()
            })
        };
        Ok(if counters.len() < 2 * MIN_PART { parts() } else { self.budget.parallel(parts) }?.concat())
    }

    /// Reads the blocks in which the phrase occurs, or under `by` all blocks, since a rate needs their sizes.
    fn count_in_detail(&self, mut counter: Counter, options: &CountOptions) -> Result<Count> {
        let mut next = options.next.map(|_| Tally::<1>::new(self.space().part(2)));
        let mut groups = options.by.as_deref().map(|field| Groups::new(self, field)).transpose()?;
        let units = String::from_utf8_lossy(counter.finder.needle()).into_owned();
        let elements = split_units(&units).map(|unit| Element::Choice(vec![Term::Exact(unit.into())])).collect();
        let mut add = |document, block: &Block| {
            let count =
                counter.add(document, &block.text, |unit| next.as_mut().map_or(Ok(()), |next| next.add(unit, 0)))?;
            groups.as_mut().map_or(Ok(()), |groups| groups.add(document, count, block.units()))
        };
        match options.by {
            Some(_) => self.scan(&self.whole()?, &mut add),
            None => self.for_each_candidate(&Pattern { elements, anchors: [false; 2], projection: None }, &mut add),
        }?;
        let commonest = |(tally, wanted): (Tally<1>, usize)| {
            let mut top = Top::new(if wanted == 0 { usize::MAX } else { wanted });
            tally.for_each(|token, [count]| {
                top.offer(count as f64, || NextUnit {
                    token: token.into(),
                    count,
                    share: count as f64 / counter.total.count as f64,
                });
            })?;
            Ok::<_, Error>(top.finish())
        };
        let next = next.zip(options.next).map(commonest).transpose()?;
        Ok(Count { next, groups: groups.map(Groups::finish), ..counter.total })
    }
}
