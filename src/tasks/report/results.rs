//! What `results.json` holds.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::ReportOptions;
use super::bootstrap::{Groups, Resampled};
use super::departures::Departure;
use super::grid::{GridModel, Method, System, Variant};
use super::paper::{Published, published};
use super::shortage::Shortage;
use crate::support::unit::{self, View};
use crate::tasks::eval::{Ranks, Tally, TestSet};

const COMMONEST_FRAMES: usize = 8;

/// A figure with its 95% interval, from resampling the test documents.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The figure itself, measured on the whole test set.
    pub value: f64,
    /// The interval's lower end; `None` for a test set of one sequence.
    pub low: Option<f64>,
    /// Its upper end.
    pub high: Option<f64>,
}

/// How one *system* (a model, alone or mixed with a trigram) compares with another on one test set.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The view that both models were trained on.
    pub view: View,
    /// The test set's label.
    pub test: String,
    /// `perplexity`, `mrr`, `recall_at_30`, `frames.mrr` or `frames.recall_at_30`.
    pub measure: String,
    /// The model that is compared, such as `LBL+TRI` for the log-bilinear model mixed with the trigram.
    pub system: String,
    /// The model that it is compared with, such as `TRI`.
    pub baseline: String,
    /// The relative change from the baseline's figure: 0.05 means that the system's is 5% higher.
    pub change: Estimate,
    /// The same change as Peng and Roth 2016 report it, where they do.
    pub paper: Option<f64>,
    /// Where the two systems are not built as the paper's are, such as `window 256`.
    pub departures: Vec<String>,
    /// Whether the models had too little to learn from, or the test set is too small, for the change to mean anything.
    pub too_little_data: bool,
}

#[derive(Serialize)]
pub(crate) struct Results {
    pub semlm: &'static str,
    /// A hash of the corpus, the test sets and the settings.
    pub study: String,
    pub settings: StudySettings,
    pub summary: Vec<String>,
    pub views: BTreeMap<View, ViewResults>,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct StudySettings {
    pub holdout: f64,
    /// The share of all documents that was held out for fitting the mixtures' weights.
    pub development: f64,
    pub seed: u64,
    pub max_gaps: u64,
    pub resamples: usize,
}

#[derive(Serialize)]
pub(crate) struct ViewResults {
    pub development_sequences: u64,
    /// Without development sequences, each mixture is even.
    pub weights_fitted: bool,
    pub vocabularies: Vec<Vocabulary>,
    pub losses: Vec<Loss>,
    pub tests: Vec<TestResults>,
}

/// What one variant's models were trained on.
#[derive(Serialize)]
pub(crate) struct Vocabulary {
    pub variant: Variant,
    pub min_count: u64,
    pub types: u64,
    pub single_frames: u64,
    pub compounds: u64,
    pub connectives: u64,
    pub sequences: u64,
    pub units: u64,
    pub unknown: u64,
    pub commonest_frames: Vec<String>,
}

impl Vocabulary {
    pub fn new(variant: Variant, state: &crate::models::lexicon::LexiconState) -> Self {
        Self {
            variant,
            min_count: state.min_count,
            types: state.units,
            single_frames: 0,
            compounds: 0,
            connectives: 0,
            sequences: state.sequences,
            units: state.tokens,
            unknown: state.unknown,
            commonest_frames: Vec::new(),
        }
    }

    /// Takes the types, the most frequent first.
    pub fn count(&mut self, token: &str) {
        if !unit::is_frame(token) {
            self.connectives += u64::from(unit::is_connective(token));
            return;
        }
        match unit::members(unit::split_role(token).0).count() {
            1 => self.single_frames += 1,
            _ => self.compounds += 1,
        }
        if self.commonest_frames.len() < COMMONEST_FRAMES {
            self.commonest_frames.push(token.into());
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Loss {
    pub system: System,
    /// The mean of each epoch, in nats.
    pub epochs: Vec<f64>,
}

/// One system's tallies on one test set.
pub(crate) struct Measured {
    pub system: System,
    /// The trigram's share of a mixture.
    pub weight: Option<f64>,
    pub groups: Vec<Tally>,
}

#[derive(Serialize)]
pub(crate) struct TestResults {
    pub label: String,
    pub documents: u64,
    pub sequences: u64,
    pub resampled: &'static str,
    pub shortages: Vec<Shortage>,
    pub rows: Vec<Row>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub(crate) struct Row {
    pub system: System,
    pub variant: Variant,
    pub model: String,
    pub mix: Option<String>,
    pub weight: Option<f64>,
    pub perplexity: Option<Estimate>,
    pub tokens: u64,
    pub unknown: u64,
    #[serde(flatten)]
    pub all: Cloze,
    pub frames: Cloze,
    pub paper: Published,
    pub departures: Vec<Departure>,
    #[serde(skip)]
    resampled: Resampled,
}

#[derive(Serialize)]
pub(crate) struct Cloze {
    pub mrr: Option<Estimate>,
    pub recall_at_30: Option<Estimate>,
    pub cloze_items: u64,
}

impl Row {
    fn new(Measured { system, weight, groups }: Measured, options: &ReportOptions) -> Self {
        let (resampled, member) = (Resampled::new(&groups, options.seed), system.member);
        let cloze = |ranks: fn(&Tally) -> &Ranks| Cloze {
            mrr: resampled.estimate(|tally| ranks(tally).mrr()),
            recall_at_30: resampled.estimate(|tally| ranks(tally).recall_at_30()),
            cloze_items: ranks(&resampled.whole).items,
        };
        Self {
            system,
            variant: member.variant,
            model: member.name(),
            mix: system.is_mixed.then(|| member.trigram().name()),
            weight,
            perplexity: resampled.estimate(PERPLEXITY.of).filter(|_| member.method != Method::Pmi),
            tokens: resampled.whole.likelihood.tokens,
            unknown: resampled.whole.likelihood.unknown,
            all: cloze(|tally| &tally.all),
            frames: cloze(|tally| &tally.frames),
            paper: published(system),
            departures: Departure::of(member, options),
            resampled,
        }
    }

    /// Whether it recalls more events than `other` in at least 97.5% of the resamples.
    pub fn surely_recalls_more_than(&self, other: &Self) -> bool {
        let change = self.resampled.change_from(&other.resampled, FRAME_RECALL.of);
        change.and_then(|change| change.low).is_some_and(|low| low > 0.0)
    }
}

/// Something that systems are compared by.
struct Measure {
    name: &'static str,
    of: fn(&Tally) -> Option<f64>,
    in_paper: fn(&Published) -> Option<f64>,
}

const PERPLEXITY: Measure =
    Measure { name: "perplexity", of: |tally| tally.likelihood.perplexity(), in_paper: |paper| paper.perplexity };
const MRR: Measure = Measure { name: "mrr", of: |tally| tally.all.mrr(), in_paper: |paper| paper.mrr };
const RECALL: Measure =
    Measure { name: "recall_at_30", of: |tally| tally.all.recall_at_30(), in_paper: |paper| paper.recall_at_30 };
const FRAME_MRR: Measure = Measure { name: "frames.mrr", of: |tally| tally.frames.mrr(), in_paper: |_| None };
const FRAME_RECALL: Measure =
    Measure { name: "frames.recall_at_30", of: |tally| tally.frames.recall_at_30(), in_paper: |_| None };

impl TestResults {
    pub fn new(
        label: &str,
        set: &TestSet,
        measured: Vec<Measured>,
        vocabulary: &Vocabulary,
        options: &ReportOptions,
    ) -> Self {
        let mut results = Self {
            label: label.into(),
            documents: set.documents(),
            sequences: set.sequences(),
            resampled: if Groups::are_documents(set) { "documents" } else { "sequences" },
            rows: measured.into_iter().map(|measured| Row::new(measured, options)).collect(),
            shortages: Vec::new(),
            findings: Vec::new(),
        };
        results.shortages = Shortage::of(vocabulary, &results);
        results.findings = results.compare().into_iter().flatten().collect();
        results
    }

    pub fn row(&self, method: Method, variant: Variant, is_mixed: bool) -> Option<&Row> {
        let is_wanted = |System { member: GridModel { method: f, variant: v, .. }, is_mixed: m }| {
            (f, v, m) == (method, variant, is_mixed)
        };
        self.rows.iter().find(|row| is_wanted(row.system))
    }

    /// The mixed LBL against the trigram, the best against the unigram, and each ablation against the whole. Then
    /// the paper's own comparisons, with LBL at its settings.
    fn compare(&self) -> Vec<Option<Finding>> {
        let (lbl, unigram) =
            (self.row(Method::Lbl, Variant::Full, true), self.row(Method::Unigram, Variant::Full, false));
        let trigram = self.row(Method::Trigram, Variant::Full, false);
        let paper_perplexity = lbl.and_then(|row| row.paper.perplexity);
        let mut findings = vec![self.finding(&PERPLEXITY, lbl, trigram, paper_perplexity)];
        let rivals = || {
            self.rows.iter().filter(|row| row.variant == Variant::Full && row.system.member.method != Method::Unigram)
        };
        for measure in [MRR, RECALL, FRAME_MRR, FRAME_RECALL] {
            let figures = rivals().filter_map(|row| Some(((measure.of)(&row.resampled.whole)?, row)));
            let best = figures.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, row)| row);
            let paper_best = rivals().filter_map(|row| (measure.in_paper)(&row.paper)).reduce(f64::max);
            findings.push(self.finding(&measure, best, unigram, paper_best));
        }
        let ablated = [Variant::NoFramenet, Variant::NoConnectives].map(|variant| self.row(Method::Lbl, variant, true));
        findings.extend(ablated.map(|row| self.finding(&FRAME_MRR, row, lbl, None)));
        for (measure, is_mixed, base) in [(PERPLEXITY, true, trigram), (MRR, false, unigram), (RECALL, false, unigram)]
        {
            let row = self.row(Method::PaperLbl, Variant::Full, is_mixed);
            findings.push(self.finding(&measure, row, base, row.and_then(|row| (measure.in_paper)(&row.paper))));
        }
        findings
    }

    fn finding(&self, measure: &Measure, row: Option<&Row>, base: Option<&Row>, paper: Option<f64>) -> Option<Finding> {
        let (row, base) = (row?, base?);
        Some(Finding {
            view: row.system.member.view,
            test: self.label.clone(),
            measure: measure.name.into(),
            system: row.system.to_string(),
            baseline: base.system.to_string(),
            change: row.resampled.change_from(&base.resampled, measure.of)?,
            paper: paper.zip((measure.in_paper)(&base.paper)).map(|(own, base)| own / base - 1.0),
            departures: row.departures.iter().merge(&base.departures).dedup().map(Departure::to_string).collect(),
            too_little_data: !self.shortages.is_empty(),
        })
    }
}
