//! One view's part of a report: training the grid, fitting its mixtures and measuring each system.

use xxhash_rust::xxh3::xxh3_64;

use super::ReportOptions;
use super::bootstrap::Groups;
use super::cache::Cache;
use super::grid::{GridModel, Method, System, Variant};
use super::mixing::{MAX_FITTING_TOKENS, fit_weight};
use super::results::{Loss, Measured, TestResults, ViewResults, Vocabulary};
use super::split::has_lines;
use crate::models::StoreAccess;
use crate::models::family::{ModelKind, Record, require_model};
use crate::models::lifecycle::{Definition, TrainOptions, train};
use crate::models::query::OpenModel;
use crate::storage::{Position, Scope, encode};
use crate::support::error::{Error, Result};
use crate::support::unit::View;
use crate::tasks::eval::{EvalTask, GapSampling, Tally, TestSet, run_test};

/// The trigram's weight in a mixture when there is no development data to fit it on.
const EVEN_WEIGHT: f64 = 0.5;

/// What a view's models are measured on.
pub(super) struct TestSets {
    pub view: View,
    /// The end of the view's journal when these sets were made.
    pub head: Position,
    pub dev: TestSet,
    pub tests: Vec<(String, TestSet)>,
}

impl TestSets {
    pub fn fingerprint(&self) -> Result<u64> {
        let tests = Vec::from_iter(self.tests.iter().map(|(label, set)| (label, set.fingerprint())));
        Ok(xxh3_64(&encode(&(self.view, self.head, self.dev.fingerprint(), tests))?))
    }
}

pub(super) struct Study<'a> {
    pub store: &'a dyn StoreAccess,
    pub options: &'a ReportOptions,
    pub test_sets: &'a TestSets,
    pub cache: &'a Cache,
}

impl Study<'_> {
    pub fn run(&self) -> Result<ViewResults> {
        let TestSets { view, dev, tests, .. } = self.test_sets;
        let (mut vocabularies, mut losses) = (Vec::new(), Vec::new());
        for member in GridModel::all(*view) {
            self.train(member)?;
            if member.method.is_neural() {
                let epochs = self.model(member)?.losses().to_vec();
                losses.push(Loss { system: System { member, is_mixed: false }, epochs });
            } else if member.method == Method::Unigram {
                vocabularies.push(self.vocabulary(member)?);
            }
        }
        if dev.sequences() == 0 {
            let advice = "give --dev, or raise --holdout";
            self.store.monitor().warn(format!("{view} has no development sequences, so mixtures are even; {advice}"));
        }
        let mut measured = Vec::from_iter(tests.iter().map(|_| Vec::new()));
        for system in System::all(*view) {
            let weight = system.is_mixed.then(|| self.weight(system.member)).transpose()?;
            for ((_, set), measured) in tests.iter().zip(&mut measured) {
                measured.push(Measured { system, weight, groups: self.measure(system.member, weight, set)? });
            }
        }
        let results = |((label, set), measured): (&(String, _), _)| {
            TestResults::new(label, set, measured, &vocabularies[0], self.options)
        };
        let tests = tests.iter().zip(measured).map(results).collect();
        Ok(ViewResults {
            development_sequences: dev.sequences(),
            weights_fitted: dev.sequences() > 0,
            vocabularies,
            losses,
            tests,
        })
    }

    fn training(&self, GridModel { view, variant, method }: GridModel) -> TrainOptions {
        let (kind, order) = match method {
            Method::Pmi => (ModelKind::Pmi, None),
            Method::Unigram => (ModelKind::Ngram, Some(1)),
            Method::Bigram => (ModelKind::Ngram, Some(2)),
            Method::Trigram => (ModelKind::Ngram, Some(3)),
            Method::Cbow => (ModelKind::Cbow, None),
            Method::Skipgram => (ModelKind::Skipgram, None),
            Method::Lbl | Method::PaperLbl => (ModelKind::Lbl, None),
        };
        TrainOptions {
            view: Some(view),
            kind: Some(kind),
            order,
            no_framenet: variant == Variant::NoFramenet,
            no_connectives: variant == Variant::NoConnectives,
            min_count: self.options.min_count,
            dim: self.options.dim.filter(|_| method.is_neural()),
            window: method.window(self.options.window),
            epochs: self.options.epochs.filter(|_| method.is_neural()),
            holdout: Some(self.options.holdout),
            ..TrainOptions::default()
        }
    }

    /// Brings a model up to date.
    fn train(&self, member: GridModel) -> Result<()> {
        let (name, mut training) = (member.name(), self.training(member));
        if let Some(generation) = self.store.reader(Scope::Catalog)?.generation(&name)? {
            let info = self.model(member)?.info().clone();
            let stored = Definition::of(&Record::of(&generation)?.into_language(&name)?);
            let wanted = training.define(member.view, training.kind.unwrap_or(info.kind))?;
            let in_format1 = Definition { settings: wanted.settings.clone().split_by_block(), ..wanted.clone() };
            let is_as_wanted = info.updatable
                && (stored == wanted
                    || (stored == in_format1 && !has_lines(&self.store.reader(Scope::Everything)?, member.view)?));
            if is_as_wanted && !info.stale {
                return Ok(());
            }
            if !is_as_wanted && !self.options.force {
                let advice = "give the options that it was trained with, or add --force to train it anew";
                return Err(Error::Exists(format!("the store's {name} has other settings than this report; {advice}")));
            }
            training.fresh = !is_as_wanted || info.needs_fresh;
        }
        train(self.store, &name, &training).map(drop)
    }

    fn vocabulary(&self, member: GridModel) -> Result<Vocabulary> {
        let model = self.model(member)?;
        let mut vocabulary = Vocabulary::new(member.variant, &model.lexicon().state);
        model.for_each_unit("", |token, _| {
            vocabulary.count(token);
            Ok(())
        })?;
        Ok(vocabulary)
    }

    /// A hash that changes when the model or its trigram does.
    fn fingerprint(&self, member: GridModel) -> Result<u64> {
        let db = self.store.reader(Scope::Catalog)?;
        let generations = [require_model(&db, &member.name())?, require_model(&db, &member.trigram().name())?];
        Ok(xxh3_64(&encode(&generations)?))
    }

    /// The trigram's share of the mixture that fits the development sequences best.
    fn weight(&self, member: GridModel) -> Result<f64> {
        let dev = &self.test_sets.dev;
        let log10s = |member: GridModel| {
            let mut log10s = Vec::new();
            run_test(&self.model(member)?, dev, Some(&GapSampling::NOTHING), |outcome| {
                log10s.extend(outcome.log10s.iter().take(MAX_FITTING_TOKENS - log10s.len()).map(|&log10| log10 as f32));
                Ok(())
            })?;
            Ok::<_, Error>(log10s)
        };
        self.cache.get(&("weight", self.fingerprint(member)?, dev.fingerprint()), || {
            let own = log10s(member)?;
            Ok(if own.is_empty() { EVEN_WEIGHT } else { fit_weight(&own, &log10s(member.trigram())?) })
        })
    }

    fn model(&self, member: GridModel) -> Result<OpenModel> {
        OpenModel::newest(self.store, &member.name())
    }

    /// The model alone, or mixed with its trigram at this weight.
    fn open(&self, member: GridModel, weight: Option<f64>) -> Result<OpenModel> {
        let Some(weight) = weight else { return self.model(member) };
        let [own, trigram] = OpenModel::newest_pair(self.store, [&member.name(), &member.trigram().name()])?;
        own.mixed(&trigram, weight, self.store.query_budget())
    }

    fn measure(&self, member: GridModel, weight: Option<f64>, set: &TestSet) -> Result<Vec<Tally>> {
        let ReportOptions { seed, max_gaps, .. } = *self.options;
        let per_sequence = max_gaps.div_ceil(set.sequences()) as usize;
        let sampling = GapSampling { seed, task: EvalTask::Cloze, per_sequence, most: Some(max_gaps) };
        self.cache.get(&("tallies", self.fingerprint(member)?, weight, set.fingerprint(), seed, max_gaps), || {
            let mut groups = Groups::new(set);
            run_test(&self.open(member, weight)?, set, Some(&sampling), |outcome| {
                groups.count(&outcome);
                Ok(())
            })?;
            Ok(groups.tallies)
        })
    }
}
