//! A handle on one generation of a language model: opening, mixing, measuring and exporting it.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::Store;
use crate::english::{Annotator, InputOptions};
use crate::models::interchange::ModelFormat;
use crate::models::lifecycle::ModelInfo;
#[cfg(store)]
use crate::models::query::ExportOptions;
use crate::models::query::OpenModel;
use crate::storage::Db;
use crate::support::budget::Budget;
use crate::support::error::Result;
use crate::support::monitor::Monitor;
use crate::support::unit::View;
#[cfg(store)]
use crate::tasks::eval::{self, EvalOptions, Evaluation};
#[cfg(store)]
use crate::tasks::extraction::{ExtractedSequence, extract_known};

/// A language model that is open for queries. It is read from disk through a bounded cache.
///
/// It is one *generation*, or published version, of the model: it keeps answering as it did when it was opened,
/// whatever is written to the store. [`refreshed`](Self::refreshed) gives the newest generation. Clones share the
/// cache, and any thread may query.
///
/// ```
/// # fn main() -> semlm::Result<()> {
/// # let folder = tempfile::tempdir().unwrap();
/// # let (path, corpus) = (folder.path().join("store"), folder.path().join("corpus.seq"));
/// # std::fs::write(&corpus, "the cat sat\nthe cat ran\na dog ran\n").unwrap();
/// let store = semlm::Store::create(path)?;
/// store.ingest(&[corpus], &Default::default())?;
/// store.train("trigram", &Default::default())?;
///
/// let model = store.model("trigram")?;
/// let fillers = model.predict("the _ sat", &Default::default())?;
/// assert_eq!(fillers[0].token, "cat");
/// assert!(model.score("the cat sat", &Default::default())?.log10 > -2.0);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Model {
    pub(crate) open: OpenModel,
    origin: Arc<Origin>,
}

/// Where a model came from, so that it can be opened again.
struct Origin {
    store: Store,
    /// For a mixture: its two models, and the weight of the second.
    mixed: Option<([Model; 2], f64)>,
    /// Reads English queries.
    annotator: OnceLock<Annotator>,
}

impl Store {
    /// Opens the current generation of a language model. A name such as `trigram@3` opens one that the model has
    /// [kept](crate::TrainOptions::keep_generations).
    pub fn model(&self, name: &str) -> Result<Model> {
        Ok(Model::new(self, OpenModel::newest(self, name)?, None))
    }

    /// Opens the model `name` [`mixed`](Model::mixed) with the model `other`. Both are read from one state of the
    /// store, and share one budget.
    pub fn mixed_model(&self, name: &str, other: &str, weight: f64) -> Result<Model> {
        let [first, second] = OpenModel::newest_pair(self, [name, other])?.map(|open| Model::new(self, open, None));
        first.mixed_within(&second, weight, self.query_budget())
    }

    /// A model of `db`, which is this store, opened earlier.
    pub(crate) fn model_in(&self, db: &Db, name: &str, budget: Budget) -> Result<Model> {
        Ok(Model::new(self, OpenModel::open(db, name, budget, &self.monitor)?, None))
    }
}

impl Model {
    fn new(store: &Store, open: OpenModel, mixed: Option<([Self; 2], f64)>) -> Self {
        Self { open, origin: Arc::new(Origin { store: store.clone(), mixed, annotator: OnceLock::new() }) }
    }

    /// This handle with a monitor in place of its store's. A clone with a monitor of its own can be stopped while the
    /// others go on answering.
    #[must_use]
    pub fn with_monitor(self, monitor: Monitor) -> Self {
        Self { open: self.open.with_monitor(monitor), origin: self.origin }
    }

    /// Its name, kind, size and settings.
    pub fn info(&self) -> &ModelInfo {
        self.open.info()
    }

    /// The view that it models.
    pub fn view(&self) -> View {
        self.open.view()
    }

    /// Whether it gives probabilities. A PMI model only ranks, and an empty model gives nothing.
    pub fn has_probabilities(&self) -> bool {
        self.open.has_probabilities()
    }

    /// The newest generation of the same model, with this handle's monitor. A mixture is mixed again at the same
    /// weight.
    pub fn refreshed(&self) -> Result<Self> {
        let store = &self.origin.store;
        let newest = match &self.origin.mixed {
            None => store.model(&self.info().name),
            Some(([first, second], weight)) if second.origin.store.path == store.path => {
                store.mixed_model(&first.info().name, &second.info().name, *weight)
            }
            Some(([first, second], weight)) => first.refreshed()?.mixed(&second.refreshed()?, *weight),
        };
        Ok(newest?.with_monitor(self.open.monitor().clone()))
    }

    /// This model with `other` interpolated in at `weight`, from 0 to 1: (1 − weight) p + weight q, where p and q are
    /// the two normalised distributions of the next unit or of the gap.
    ///
    /// Both must give probabilities, model the same view, and map its units alike. The mixture knows the units of
    /// either: each model's probability of `<unk>` is split equally among `<unk>` and the units that only the other
    /// knows. At a weight of 0 or 1 the result is that one model. The two keep their own caches; [`Store::mixed_model`]
    /// opens both within one budget.
    pub fn mixed(&self, other: &Self, weight: f64) -> Result<Self> {
        self.mixed_within(other, weight, self.open.budget())
    }

    fn mixed_within(&self, other: &Self, weight: f64, budget: Budget) -> Result<Self> {
        let open = self.open.mixed(&other.open, weight, budget)?;
        if weight == 0.0 || weight == 1.0 {
            return Ok(if weight == 0.0 { self } else { other }.clone());
        }
        Ok(Self::new(&self.origin.store, open, Some(([self.clone(), other.clone()], weight))))
    }

    /// The units that English text gives in this model's view, to be scored or predicted from: in `fc`,
    /// `He robbed a bank but _` gives `rob.01 but _`. A `_` stands for a missing clause, and becomes the gap.
    pub fn units_of_text(&self, text: &str) -> Result<Vec<String>> {
        let Origin { store: Store { monitor, parser, .. }, annotator, .. } = &*self.origin;
        annotator
            .get_or_init(|| Annotator::new(self.open.budget(), monitor, parser))
            .query_units(text, self.open.styled_view())
    }

    /// As [`extract`](crate::extract()), but gives the sequences as this model sees them: in its view, with units
    /// mapped to its tokens, and with `<unk>` for those that it does not know.
    #[cfg(store)]
    pub fn extract(
        &self,
        paths: &[impl AsRef<Path>],
        input: &InputOptions,
        each: impl FnMut(ExtractedSequence) -> Result<()>,
    ) -> Result<()> {
        extract_known(self.open.lexicon(), paths, input, each)
    }

    /// Measures the model on the test documents at `paths`: its perplexity, and how well it guesses a unit that is
    /// taken out of a sequence (the narrative cloze). The documents are annotated as far as the view needs.
    ///
    /// With [`items`](EvalOptions::items), `paths` may be empty: perplexity is then that of the items' sequences.
    /// The monitor is warned of test documents that are in the store, since the model may have learned from them.
    #[cfg(store)]
    pub fn evaluate(&self, paths: &[impl AsRef<Path>], options: &EvalOptions) -> Result<Evaluation> {
        eval::evaluate(&self.open, &self.origin.store, paths, options)
    }

    /// Writes the model to a file, which appears only when it is whole. A name that ends in `.gz`, `.zst`, `.bz2` or
    /// `.xz` is compressed.
    #[cfg(store)]
    pub fn export(&self, file: impl AsRef<Path>, format: ModelFormat, options: &ExportOptions) -> Result<()> {
        self.open.export(file, format, options)
    }

    /// Writes the model to a stream. Errors call the stream `label`.
    #[cfg(store)]
    pub fn export_to(
        &self,
        output: impl Write + Send,
        label: impl AsRef<Path>,
        format: ModelFormat,
        options: &ExportOptions,
    ) -> Result<()> {
        self.open.export_to(output, label, format, options)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(self.info()).finish()
    }
}
