//! Measuring a model on test documents.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::items::{ItemWriter, read_items};
use super::{Case, EvalTask, GapSampling, Outcome, Ranks, Tally, TestSet, TestedModel, warn_of_stored};
use crate::corpus::Source;
use crate::english::InputOptions;
use crate::models::StoreAccess;
use crate::models::projection::Projection;
use crate::models::query::OpenModel;
use crate::storage::Scope;
use crate::support::error::{Error, Result};
use crate::tasks::extraction::extract_through;

/// How to evaluate. In the cloze test a unit is taken out of a test sequence, leaving a *gap*, and the model must guess
/// it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EvalOptions {
    /// The seed that chooses the gaps; 1 by default. A sequence gets the same gaps for every model and in every test
    /// set.
    pub seed: u64,
    /// What is asked about each gap.
    pub task: EvalTask,
    /// How many different gaps each sequence gives, if it is long enough. By default, 1.
    pub gaps: usize,
    /// The most gaps in all, spread evenly over the sequences. With 0, only perplexity is measured.
    pub max_gaps: Option<u64>,
    /// Writes each gap to this file, as a line of JSON with its true unit and rank.
    pub per_item: Option<PathBuf>,
    /// Whether `per_item` may replace a file.
    pub force: bool,
    /// A file that `per_item` wrote. Its gaps are used in place of new ones.
    pub items: Option<PathBuf>,
    /// How to read the test documents. The model's own budget and monitor are used in place of those in here.
    pub input: InputOptions,
}

impl Default for EvalOptions {
    fn default() -> Self {
        let (task, input) = Default::default();
        Self { seed: 1, task, gaps: 1, max_gaps: None, per_item: None, force: false, items: None, input }
    }
}

/// How well a model fills gaps. The shares are from 0 to 1, and `None` where there were no gaps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClozeScores {
    /// The mean reciprocal rank of the true unit. Ties share their mean rank, and an unknown unit counts 0.
    pub mrr: Option<f64>,
    /// The share of true units ranked 30th or better. `None` for [`EvalTask::Choice`].
    pub recall_at_30: Option<f64>,
    /// The share of true units ranked first. One that shares first place with n − 1 others counts as 1/n.
    pub accuracy: Option<f64>,
    /// How many gaps there were.
    pub cloze_items: u64,
}

impl ClozeScores {
    fn new(ranks: &Ranks, is_choice: bool) -> Self {
        let recall_at_30 = ranks.recall_at_30().filter(|_| !is_choice);
        Self { mrr: ranks.mrr(), recall_at_30, accuracy: ranks.accuracy(), cloze_items: ranks.items }
    }
}

/// A model's figures on a test set.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The perplexity of the units, counting `<unk>` but not `</s>`; lower is better. `None` if the model has no
    /// probabilities.
    pub perplexity: Option<f64>,
    /// The perplexity counting each sequence's `</s>` too, as KenLM does.
    pub perplexity_with_end: Option<f64>,
    /// How many sequences were read.
    pub sequences: u64,
    /// How many of their units were scored, without `</s>` and any connectives that the model drops.
    pub tokens: u64,
    /// How many of those the model does not know, and so reads as `<unk>`.
    pub unknown: u64,
    /// The cloze scores on all gaps.
    #[serde(flatten)]
    pub cloze: ClozeScores,
    /// The cloze scores on the gaps whose true unit is an event, and not a connective or a period. The view `tokens`
    /// has none.
    pub frames: ClozeScores,
}

/// See [`Model::evaluate`](crate::Model::evaluate). `store` is searched for the test documents.
pub(crate) fn evaluate(
    model: &OpenModel,
    store: &dyn StoreAccess,
    paths: &[impl AsRef<Path>],
    options: &EvalOptions,
) -> Result<Evaluation> {
    model.require_trained()?;
    let mut writer = options.per_item.as_deref().map(|path| ItemWriter::create(path, options.force)).transpose()?;
    let items = options.items.as_deref().map(|path| replayed(model, path)).transpose()?;
    let documents = (items.is_none() || !paths.is_empty()).then(|| test_set(model, store, paths, &options.input));
    let documents = documents.transpose()?;
    let mut tally_of = |set: &TestSet, sampling: Option<&GapSampling>| {
        let mut tally = Tally::default();
        run_test(model, set, sampling, |outcome| {
            tally.count(&outcome);
            writer.as_mut().map_or(Ok(()), |writer| writer.write(&outcome))
        })?;
        Ok::<_, Error>(tally)
    };
    let EvalOptions { seed, task, gaps, max_gaps, .. } = *options;
    let sampling = if items.is_some() {
        GapSampling::NOTHING
    } else {
        GapSampling { seed, task, per_sequence: gaps, most: max_gaps }
    };
    let replayed = items.as_ref().map(|(set, _)| tally_of(set, None)).transpose()?;
    let drawn = documents.map(|set| tally_of(&set, Some(&sampling))).transpose()?;
    writer.map(ItemWriter::finish).transpose()?;
    let (likelihood, ranks) =
        (drawn.or(replayed).unwrap_or_default().likelihood, replayed.or(drawn).unwrap_or_default());
    let is_choice = items.map_or(task == EvalTask::Choice, |(_, is_choice)| is_choice);
    Ok(Evaluation {
        perplexity: likelihood.perplexity().filter(|_| model.has_probabilities()),
        perplexity_with_end: likelihood.perplexity_with_end().filter(|_| model.has_probabilities()),
        sequences: likelihood.sequences,
        tokens: likelihood.tokens,
        unknown: likelihood.unknown,
        cloze: ClozeScores::new(&ranks.all, is_choice),
        frames: ClozeScores::new(&ranks.frames, is_choice),
    })
}

/// Hands `visit` the outcome of each sequence of the set. Without a `sampling`, the gaps are those that the set came
/// with.
pub(crate) fn run_test(
    model: &OpenModel,
    set: &TestSet,
    sampling: Option<&GapSampling>,
    visit: impl FnMut(Outcome) -> Result<()> + Send,
) -> Result<()> {
    let (lexicon, scorer) = (model.vocabulary(), model.scorer());
    let subject = TestedModel { lexicon, scorer, bytes: model.space().bytes, monitor: model.monitor() };
    model.run(false, || subject.take(set, sampling, visit))
}

/// The items of a file, and whether they are multiple-choice.
fn replayed(model: &OpenModel, path: &Path) -> Result<(TestSet, bool)> {
    let source = Source::plain(path).within(model.space().bytes);
    let mut set = TestSet::new(&model.space().folder);
    let is_choice = read_items(source.open()?, &source.label(), &mut set)?;
    Ok((set, is_choice))
}

fn test_set(
    model: &OpenModel,
    store: &dyn StoreAccess,
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
) -> Result<TestSet> {
    let input = InputOptions { budget: model.budget(), monitor: model.monitor().clone(), ..input.clone() };
    let (mut set, view) = (TestSet::new(&model.space().folder), model.view());
    extract_through(&Projection::plain_in(model.styled_view()), paths, &input, |sequence| {
        set.push(&Case::new(&sequence.document, sequence.units.join(" ")))
    })?;
    if set.sequences() == 0 {
        return Err(Error::input("the test set", None, format!("it gives no sequence in the view {view}")));
    }
    let holdout = model.stored().settings.split();
    warn_of_stored(&store.reader(Scope::Everything)?, view, holdout, &set, model.monitor())?;
    Ok(set)
}
