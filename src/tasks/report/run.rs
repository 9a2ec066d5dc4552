//! A whole report: choosing the test sets, running the study on each view, and writing the files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::bootstrap::RESAMPLES;
use super::cache::{Cache, write_whole};
use super::grid::VIEWS;
use super::page::page;
use super::results::{Finding, Results, StudySettings};
use super::shortage::ENOUGH_TEXT;
use super::split::{DEVELOPMENT_SHARE, held_out};
use super::study::{Study, TestSets};
use super::summary::summary;
use crate::english::InputOptions;
use crate::models::StoreAccess;
use crate::models::lexicon::Holdout;
use crate::models::lifecycle::TrainOptions;
use crate::models::projection::Projection;
use crate::storage::{Scope, encode};
use crate::support::error::{Error, Result};
use crate::support::unit::{self, View};
use crate::tasks::eval::{Case, TestSet, warn_of_stored};
use crate::tasks::extraction::extract_through_each;

const HELD_OUT: &str = "held-out";

/// Options of a report. A training option that is left unset takes each model's default, unless its description says
/// otherwise.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The share of documents that no model sees, from 0 to below 1. By default, 0.1.
    pub holdout: f64,
    /// Development documents, on which the weight of the trigram in each mixture is chosen. Without any, three tenths
    /// of the held-out documents are set apart for that.
    pub dev: Vec<PathBuf>,
    /// Further test sets, as pairs of a label and a path. Paths with the same label make one set.
    pub tests: Vec<(String, PathBuf)>,
    /// The seed that chooses the gaps, and the resamples behind the confidence intervals. By default, 1.
    pub seed: u64,
    /// The most gaps that a test set gives; a small set gives several for each sequence. By default, 10,000.
    pub max_gaps: u64,
    /// Units that occur fewer times than this become `<unk>`.
    pub min_count: Option<u64>,
    /// The width of the neural models' vectors.
    pub dim: Option<usize>,
    /// How many units on each side the log-bilinear model sees. By default, 256: about a whole article. A second one,
    /// `LBL5`, always has the paper's 5.
    pub window: Option<usize>,
    /// How many times the neural models read the corpus.
    pub epochs: Option<usize>,
    /// Replaces the files and models of an earlier report that had other data or options. By default those are an
    /// error.
    pub force: bool,
    /// How to read `dev` and `tests`. The store's own budget and monitor are used in place of those in here.
    pub input: InputOptions,
}

impl Default for ReportOptions {
    fn default() -> Self {
        let (dev, tests, min_count, dim, window, epochs, input) = Default::default();
        Self {
            holdout: 0.1,
            dev,
            tests,
            seed: 1,
            max_gaps: 10_000,
            min_count,
            dim,
            window,
            epochs,
            force: false,
            input,
        }
    }
}

/// A finished report.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The page with all tables and plots.
    pub page: PathBuf,
    /// Every figure, as JSON.
    pub results: PathBuf,
    /// Three plain sentences on which model did best, or on there being too little data to tell.
    pub summary: Vec<String>,
    /// The main comparisons, on each view and test set.
    pub findings: Vec<Finding>,
}

/// See [`Store::report`](crate::Store::report).
pub(crate) fn report(store: &dyn StoreAccess, folder: &Path, options: &ReportOptions) -> Result<Report> {
    options.check()?;
    let development = if options.dev.is_empty() { DEVELOPMENT_SHARE } else { 0.0 };
    let all_sets = choose_sets(store, options, development)?;
    let ReportOptions { holdout, seed, max_gaps, min_count, dim, window, epochs, .. } = *options;
    let settings = StudySettings { holdout, development: holdout * development, seed, max_gaps, resamples: RESAMPLES };
    let fingerprints = all_sets.iter().map(TestSets::fingerprint).collect::<Result<Vec<_>>>()?;
    let study = format!("{:016x}", xxh3_64(&encode(&(settings, min_count, dim, window, epochs, fingerprints))?));
    let mut report = Report {
        page: folder.join("index.html"),
        results: folder.join("results.json"),
        summary: Vec::new(),
        findings: Vec::new(),
    };
    if !options.force {
        report.require_own(&study)?;
    }
    let (cache, mut views) = (Cache::create(folder)?, BTreeMap::new());
    for test_sets in &all_sets {
        views.insert(test_sets.view, Study { store, options, test_sets, cache: &cache }.run()?);
    }
    let mut results = Results { semlm: env!("CARGO_PKG_VERSION"), study, settings, summary: Vec::new(), views };
    results.summary = summary(&results);
    write_whole(&report.results, format!("{:#}\n", serde_json::json!(results)).as_bytes())?;
    write_whole(&report.page, page(&results)?.as_bytes())?;
    report.summary = results.summary;
    report.findings = results.views.into_values().flat_map(|view| view.tests).flat_map(|test| test.findings).collect();
    Ok(report)
}

/// The development and test sets of each view that can be studied.
fn choose_sets(store: &dyn StoreAccess, options: &ReportOptions, development: f64) -> Result<Vec<TestSets>> {
    let db = store.reader(Scope::Everything)?;
    let corpus = db.corpus()?;
    let views = VIEWS.into_iter().filter(|&view| corpus.view(view).sequences > 0).collect_vec();
    if views.is_empty() {
        let cause = "a report needs the view fc or ec, and both are empty; ingest documents first";
        return Err(Error::Unsupported(cause.into()));
    }
    let mut all = Vec::new();
    for &view in &views {
        let [dev, test] = held_out(&db, view, options.holdout, development, &std::env::temp_dir())?;
        all.push(TestSets { view, head: corpus.view(view).head, dev, tests: vec![(HELD_OUT.into(), test)] });
    }
    let labels = options.tests.iter().map(|(label, _)| label).unique();
    let paths_of =
        |label: &String| options.tests.iter().filter(|test| test.0 == *label).map(|test| test.1.clone()).collect_vec();
    let dev = (!options.dev.is_empty()).then(|| (None, options.dev.clone()));
    for (label, paths) in labels.map(|label| (Some(label), paths_of(label))).chain(dev) {
        for (set, test_sets) in read_sets(store, &views, &paths, &options.input)?.into_iter().zip(&mut all) {
            warn_of_stored(&db, test_sets.view, Holdout::new(options.holdout), &set, store.monitor())?;
            match label {
                Some(label) => test_sets.tests.push((label.clone(), set)),
                None => test_sets.dev = set,
            }
        }
    }
    for TestSets { view, tests, .. } in &mut all {
        for (label, _) in tests.extract_if(.., |(_, set)| set.sequences() == 0) {
            if label != HELD_OUT || options.holdout > 0.0 {
                store.monitor().warn(format!("the test set {label} has no {view} sequences, and is left out"));
            }
        }
    }
    all.retain(|test_sets| !test_sets.tests.is_empty());
    if all.is_empty() {
        let advice = "raise --holdout, give --test LABEL=PATH, or ingest more documents";
        let cause = format!("there is nothing to test on; {advice}: a report needs {ENOUGH_TEXT}");
        return Err(Error::Unsupported(cause));
    }
    Ok(all)
}

/// A set for each view. A line of a `sequences` file is of `ec` if its units have roles, and otherwise of `fc`.
fn read_sets(store: &dyn StoreAccess, views: &[View], paths: &[PathBuf], input: &InputOptions) -> Result<Vec<TestSet>> {
    let input = InputOptions { budget: store.query_budget(), monitor: store.monitor().clone(), ..input.clone() };
    let mut sets = views.iter().map(|_| TestSet::new(&std::env::temp_dir())).collect_vec();
    let corpus = store.reader(Scope::Models)?.corpus()?;
    let projections = views.iter().map(|&view| Projection::plain_in(corpus.styled(view))).collect_vec();
    extract_through_each(&projections, paths, &input, |(_, sequence)| {
        let has_roles = sequence.units.iter().any(|unit| unit::split_role(unit).1.is_some());
        let set = views.iter().position(|&view| (view == View::Ec) == has_roles);
        set.map_or(Ok(()), |set| sets[set].push(&Case::new(&sequence.document, sequence.units.join(" "))))
    })?;
    Ok(sets)
}

impl ReportOptions {
    fn check(&self) -> Result<()> {
        let Self { holdout, min_count, dim, window, epochs, .. } = *self;
        TrainOptions { holdout: Some(holdout), min_count, dim, window, epochs, ..Default::default() }.check()?;
        match self.tests.iter().find(|(label, _)| label.is_empty() || label == HELD_OUT) {
            Some((label, _)) => Err(Error::Usage(format!("{label:?} cannot label a test set; choose another label"))),
            None => Ok(()),
        }
    }
}

impl Report {
    /// Fails if its files are there and come from anything but this same study.
    fn require_own(&self, study: &str) -> Result<()> {
        let written = std::fs::read(&self.results).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let is_own = written.is_some_and(|results: serde_json::Value| results["study"] == study);
        match [&self.results, &self.page].into_iter().find(|path| path.exists() && !is_own) {
            Some(path) => Err(Error::Exists(format!(
                "{} exists, and is not of this corpus and these options; add --force to replace it",
                path.display()
            ))),
            None => Ok(()),
        }
    }
}
