//! Counting and finding what a store's corpus holds.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;

use super::{Model, Store};
use crate::english::Annotator;
use crate::models::index::Index;
use crate::storage::{Corpus, Db, Scope};
use crate::support::budget::locked;
use crate::support::error::{Error, Result};
use crate::support::metadata::Selection;
use crate::support::monitor::Monitor;
use crate::support::named::alternatives;
use crate::support::shares;
use crate::support::unit::View;
use crate::tasks::evidence::{
    self, CompareOptions, Comparison, Count, CountOptions, FindOptions, Hit, Search, ShownDocument, Why,
};
#[cfg(store)]
use crate::tasks::evidence::{Overlap, OverlapOptions};

/// A store's corpus, open for searching.
///
/// Like a [`Model`], it keeps answering as the store was when it was opened. Clones share its cache, and any thread may
/// use it. If the store has an [index](crate::ModelKind::Index) of a view, searches use it. They are exact without one
/// too, and with one that is behind the corpus.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let store = semlm::Store::create(folder.path().join("store"))?;
/// store.ingest_sequences(Some("visits"), ["home search shoes", "home search hats"].map(Ok), &Default::default())?;
/// let evidence = store.evidence()?;
/// assert_eq!(evidence.count("home search", &Default::default())?.count, 2);
/// assert_eq!(evidence.find("home * hats", &Default::default())?[0].units, ["home", "search", "hats"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Evidence {
    shared: Arc<Shared>,
    monitor: Monitor,
}

struct Shared {
    store: Store,
    db: Db,
    corpus: Corpus,
    /// The index of each view that has been searched.
    indexes: Mutex<BTreeMap<View, Option<Arc<Index>>>>,
    annotator: OnceLock<Annotator>,
}

impl Store {
    /// Opens the corpus as it was last published. Keep the result for many searches.
    pub fn evidence(&self) -> Result<Evidence> {
        let db = self.reader(Scope::Everything)?;
        let (indexes, annotator) = Default::default();
        let shared = Shared { store: self.clone(), corpus: db.corpus()?, db, indexes, annotator };
        Ok(Evidence { shared: shared.into(), monitor: self.monitor.clone() })
    }

    /// As [`Evidence::count`], for one phrase.
    pub fn count(&self, phrase: &str, options: &CountOptions) -> Result<Count> {
        self.evidence()?.count(phrase, options)
    }

    /// As [`Evidence::find`], for one pattern.
    pub fn find(&self, pattern: &str, options: &FindOptions) -> Result<Vec<Hit>> {
        self.evidence()?.find(pattern, options)
    }
}

impl Evidence {
    /// This handle with a monitor in place of its store's.
    #[must_use]
    pub fn with_monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The exact number of occurrences of a phrase of any length: units with whitespace between them, within one
    /// sequence. `<s>` before it, or `</s>` after it, counts only those that start or end a sequence.
    pub fn count(&self, phrase: &str, options: &CountOptions) -> Result<Count> {
        let counts = self.count_batch(&[phrase], options).map_err(|error| match error {
            Error::Input { cause, .. } => Error::input("the phrase", None, cause),
            other => other,
        });
        Ok(counts?.swap_remove(0))
    }

    /// [`count`](Self::count) for each phrase. Without an index they share one pass over the corpus. In an error, the
    /// line is the number of the phrase, counted from 1.
    pub fn count_batch(&self, phrases: &[impl AsRef<str>], options: &CountOptions) -> Result<Vec<Count>> {
        self.search(options.view, &options.conditions)?.count(&phrases.iter().map(AsRef::as_ref).collect_vec(), options)
    }

    /// The places where a pattern occurs, in the order in which their sequences were stored.
    ///
    /// A pattern is units, with `_` for any one, `*` for any stretch of them, and `a|b` for either. In a view of events,
    /// a lemma, sense or FrameNet frame also matches its longer forms: `arrest` matches `arrest.01(not)#ARG1`. A
    /// backslash makes the next character plain. There is a hit at each unit where the pattern can start, and it is the
    /// shortest from there. A pattern may have 62 units, 8 stretches and 256 alternatives.
    pub fn find(&self, pattern: &str, options: &FindOptions) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        self.for_each_hit(pattern, options, |hit| {
            hits.push(hit);
            Ok(())
        })?;
        Ok(hits)
    }

    /// As [`find`](Self::find), but hands each hit to a closure and does not collect them.
    pub fn for_each_hit(
        &self,
        pattern: &str,
        options: &FindOptions,
        each: impl FnMut(Hit) -> Result<()>,
    ) -> Result<()> {
        self.search(options.view, &options.conditions)?.find(pattern, options, each)
    }

    /// Hands `each` every document of this name, with its text and its sequences in `views`. With none, that is all its
    /// views.
    pub fn show(&self, name: &str, views: &[View], each: impl FnMut(ShownDocument) -> Result<()>) -> Result<()> {
        evidence::show(&self.shared.db, name, views, self.shared.store.query_budget(), each)
    }

    /// Hands `each`, for every test document at `paths`, its longest match in the corpus and the share of its n-grams
    /// that are there.
    #[cfg(store)]
    pub fn overlap(
        &self,
        paths: &[impl AsRef<Path>],
        options: &OverlapOptions,
        each: impl FnMut(Overlap) -> Result<()>,
    ) -> Result<()> {
        self.search(Some(self.overlap_view(options.view)), &options.conditions)?.overlap(paths, options, each)
    }

    /// As [`overlap`](Self::overlap), for documents of prose, each given as its name and its text.
    #[cfg(store)]
    pub fn overlap_texts(
        &self,
        texts: &[(String, String)],
        options: &OverlapOptions,
        each: impl FnMut(Overlap) -> Result<()>,
    ) -> Result<()> {
        self.search(Some(self.overlap_view(options.view)), &options.conditions)?.overlap_texts(texts, options, each)
    }

    fn overlap_view(&self, view: Option<View>) -> View {
        view.or(self.shared.corpus.only_view()).unwrap_or(View::Tokens)
    }

    /// The units and pairs of units that most distinguish two selections of documents.
    pub fn compare(&self, options: &CompareOptions) -> Result<Comparison> {
        self.search(options.view, &options.conditions)?.compare(options)
    }

    /// For each of a model's answers to a query, how often it occurs in that context and an example or two. Only the
    /// documents that the model's own conditions select are searched.
    pub fn why(&self, model: &Model, query: &str, answers: &[impl AsRef<str>]) -> Result<Vec<Why>> {
        let search = self.search(Some(model.view()), &model.info().conditions)?;
        search.why(model.open.vocabulary().projection(), query, &answers.iter().map(AsRef::as_ref).collect_vec())
    }

    /// The units that English text gives in a view of this store, to count or find. As in [`CountOptions`], the view may
    /// be left out if there is only one.
    pub fn units_of_text(&self, text: &str, view: Option<View>) -> Result<Vec<String>> {
        let Shared { store, corpus, annotator, .. } = &*self.shared;
        let annotator = annotator.get_or_init(|| Annotator::new(store.query_budget(), &store.monitor, &store.parser));
        annotator.query_units(text, corpus.styled(self.view(view)?))
    }

    /// The view that was named, or else the only one. A view whose documents have all been removed may be searched.
    fn view(&self, named: Option<View>) -> Result<View> {
        let (corpus, store) = (&self.shared.corpus, self.shared.store.path.display());
        let (stored, filled) = (corpus.views.keys().copied().collect_vec(), corpus.filled_views().collect_vec());
        let choices = if filled.is_empty() { &stored } else { &filled };
        match (named, &choices[..]) {
            (_, []) => Err(Error::NotFound(format!(
                "{store} holds no corpus to search; a snapshot made with --model has only models"
            ))),
            (Some(view), _) if stored.contains(&view) || corpus.documents > 0 && self.was_ingested(view)? => Ok(view),
            (Some(view), _) => {
                Err(Error::NotFound(format!("{store} has nothing in the view {view}; use {}", alternatives(choices))))
            }
            (None, &[view]) => Ok(view),
            (None, _) => Err(Error::Usage(format!("{store} has several views; give --view {}", alternatives(choices)))),
        }
    }

    /// Whether the first document was read for a view, to which no document has given a sequence.
    fn was_ingested(&self, view: View) -> Result<bool> {
        Ok(self.shared.db.documents()?.next().transpose()?.is_some_and(|document| document.has(view)))
    }

    fn search(&self, view: Option<View>, conditions: &[String]) -> Result<Search> {
        let (Shared { store, db, corpus, indexes, .. }, view) = (&*self.shared, self.view(view)?);
        let (selection, budget) = (Selection::parse(conditions)?, store.query_budget());
        corpus.warn_of_missing(selection.fields(), &self.monitor);
        let mut indexes = locked(indexes);
        let index = match indexes.get(&view) {
            Some(index) => index.clone(),
            None => Index::of(db, view, shares::MODEL_CACHE.of(budget) / corpus.views.len().max(1))?.map(Arc::new),
        };
        indexes.insert(view, index.clone());
        Ok(Search { db: db.clone(), view, selection, index, budget, monitor: self.monitor.clone() })
    }
}

impl fmt::Debug for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Evidence").field(&self.shared.store.path).finish()
    }
}
