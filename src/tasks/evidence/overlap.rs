//! How much of each test document is in the corpus, to tell whether a test set has leaked into training.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::automaton::{Automaton, Found};
use super::search::Search;
use crate::corpus::prose_document;
use crate::english::{Extracted, InputOptions};
use crate::models::projection::Projection;
use crate::support::error::{Error, Result};
use crate::support::unit::View;
use crate::tasks::extraction::extract_documents;

/// What to look for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OverlapOptions {
    /// It may be left out if only one view has sequences, and is otherwise `tokens` by default.
    pub view: Option<View>,
    /// As in [`CountOptions`](crate::CountOptions).
    pub conditions: Vec<String>,
    /// The length of the n-grams; 8 by default.
    pub ngram: usize,
    /// How to read the test documents. The store's own budget and monitor are used in place of those in here.
    pub input: InputOptions,
}

impl Default for OverlapOptions {
    fn default() -> Self {
        Self { view: None, conditions: Vec::new(), ngram: 8, input: InputOptions::default() }
    }
}

/// What one test document shares with the corpus. A match lies within one sequence on both sides.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Overlap {
    /// Its name. Each line of a file of `sequences` is a document, called `FILE:LINE`.
    pub document: String,
    /// How many units it has.
    pub units: u64,
    /// How many units its longest match has.
    pub longest: u64,
    /// Those units, with spaces between them.
    pub longest_match: String,
    /// The name of a stored document that has the longest match. `None` if not even one unit is in the corpus.
    pub source: Option<String>,
    /// How many n-grams it has.
    pub ngrams: u64,
    /// How many of those are in the corpus.
    pub found: u64,
    /// That as a share from 0 to 1. `None` if no sequence of it is long enough to have an n-gram.
    pub share: Option<f64>,
}

/// A test document's name and sequences.
type Test = (String, Vec<Vec<String>>);
type TestSink<'a> = dyn FnMut(String, Vec<Vec<String>>) -> Result<()> + 'a;

impl Search {
    pub fn overlap(
        &self,
        paths: &[impl AsRef<Path>],
        options: &OverlapOptions,
        each: impl FnMut(Overlap) -> Result<()>,
    ) -> Result<()> {
        let projection = Projection::plain_in(self.db.corpus()?.styled(self.view));
        self.overlap_of(options, each, |input, add| extract_documents(&projection, paths, input, add))
    }

    pub fn overlap_texts(
        &self,
        texts: &[(String, String)],
        options: &OverlapOptions,
        each: impl FnMut(Overlap) -> Result<()>,
    ) -> Result<()> {
        let documents = texts
            .iter()
            .map(|(name, text)| Ok(((), prose_document(name, text).map_err(|cause| Error::input(name, None, cause))?)));
        let view = self.db.corpus()?.styled(self.view);
        self.overlap_of(options, each, |input, add| {
            input.annotator().extract_all(documents, &[view], |outcome| {
                let Extracted { name, views, .. } = outcome?.1;
                let chains = views.iter().flat_map(|(_, chains)| chains);
                add(name, chains.map(|chain| chain.units.split(' ').map(String::from).collect()).collect())
            })
        })
    }

    /// Reads the corpus once for as many of the test documents that `read` adds as fit in the budget.
    fn overlap_of(
        &self,
        options: &OverlapOptions,
        mut each: impl FnMut(Overlap) -> Result<()>,
        read: impl FnOnce(&InputOptions, &mut TestSink) -> Result<()>,
    ) -> Result<()> {
        if options.ngram == 0 {
            return Err(Error::Usage("--ngram must be at least 1".into()));
        }
        let input = InputOptions { budget: self.budget, monitor: self.monitor.clone(), ..options.input.clone() };
        let (mut tests, mut automaton) = (Vec::new(), Automaton::new());
        let most_units = self.space().bytes / 2 / Automaton::BYTES_PER_UNIT;
        read(&input, &mut |name, sequences| {
            sequences.iter().for_each(|units| automaton.add_sequence(units));
            tests.push((name, sequences));
            if automaton.units() + tests.len() < most_units {
                return Ok(());
            }
            self.report(
                std::mem::take(&mut tests),
                std::mem::replace(&mut automaton, Automaton::new()),
                options.ngram,
                &mut each,
            )
        })?;
        self.report(tests, automaton, options.ngram, &mut each)
    }

    fn report(
        &self,
        tests: Vec<Test>,
        mut automaton: Automaton,
        ngram: usize,
        each: &mut impl FnMut(Overlap) -> Result<()>,
    ) -> Result<()> {
        if automaton.units() > 0 {
            self.scan(&self.whole()?, &mut |document, block| {
                block.lines().for_each(|line| automaton.read(document, line));
                Ok(())
            })?;
        }
        let mut found = automaton.finish().into_iter();
        for (document, sequences) in tests {
            let (units, ngrams) = (
                sequences.concat(),
                sequences.iter().map(|units| (units.len() + 1).saturating_sub(ngram) as u64).sum(),
            );
            let own: Vec<Found> = found.by_ref().take(units.len()).collect();
            let last = own
                .iter()
                .position_min_by_key(|found| std::cmp::Reverse(found.length))
                .filter(|&last| own[last].length > 0);
            let longest = last.map_or(&[][..], |last| &units[last + 1 - own[last].length as usize..=last]);
            let shared = own.iter().filter(|found| found.length as usize >= ngram).count() as u64;
            each(Overlap {
                document,
                units: units.len() as u64,
                longest: longest.len() as u64,
                longest_match: longest.join(" "),
                source: last.map(|last| self.db.document(own[last].document).map(|source| source.name)).transpose()?,
                ngrams,
                found: shared,
                share: (ngrams > 0).then(|| shared as f64 / ngrams as f64),
            })?;
        }
        Ok(())
    }
}
