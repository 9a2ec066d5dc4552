//! Changing the corpus: adding, following, removing and merging. The work is done in [`crate::ingest`].

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Store;
use crate::corpus::{self, ReadOptions};
use crate::english::InputOptions;
use crate::ingest::{self, Followed, IngestBatch, IngestPlan, Ingested, Ingestion};
use crate::models::family::require_model;
use crate::storage::{Db, Scope, Writer};
use crate::support::error::{Error, Result};
use crate::support::metadata::{Selection, check_field_names, checked_value};
use crate::support::monitor::Monitor;
use crate::support::view::{UnitStyle, View};

/// What to add, and what to do after adding it.
///
/// ```
/// let mut options = semlm::IngestOptions::default();
/// options.keep = Some(std::time::Duration::from_secs(90 * 24 * 60 * 60));
/// options.train = vec!["trigram".into()];
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IngestOptions {
    /// The views to add to. If there are none, documents go to [`View::ALL`] and `sequences` to `tokens`.
    pub views: Vec<View>,
    /// The models to bring up to date after each batch.
    pub train: Vec<String>,
    /// A rolling window: what is older than this is dropped from the store, and skipped in the input.
    pub keep: Option<Duration>,
    /// The date of what is added. By default it is the file's modification time.
    pub date: Option<SystemTime>,
    /// Whether a document replaces a stored one that has its name but other content. By default both are kept, with a
    /// warning.
    pub replace: bool,
    /// The style of the units of `fc`, `ec` and `events`. A view keeps the style that it was first given, which is the
    /// default from then on, and refuses the other.
    pub units: Option<UnitStyle>,
    /// Leaves out the documents' original text. [`Store::find`] then gives their hits without sentences.
    pub no_text: bool,
    /// The fields to keep as each document's metadata: those of a JSONL record, the attributes of a `<doc>` tag, or
    /// CoNLL-U's `# meta::` comments.
    ///
    /// A stored document that is read again gains the fields that it lacks. Only `replace` changes a value.
    pub meta: Vec<String>,
    /// Metadata for every document that does not have these fields itself.
    pub tags: BTreeMap<String, String>,
    /// How long [`Store::follow`] waits between looks at its input; half a second by default.
    pub interval: Duration,
    /// How to read the input. The store's own budget and monitor are used in place of those in here.
    pub input: InputOptions,
}

impl Default for IngestOptions {
    fn default() -> Self {
        let (interval, input) = (Duration::from_millis(500), InputOptions::default());
        let (views, train, keep, date, replace, units, no_text, meta, tags) = Default::default();
        Self { views, train, keep, date, replace, units, no_text, meta, tags, interval, input }
    }
}

impl Store {
    /// Adds the documents in these files and folders, creating the store if need be. `-` is standard input.
    ///
    /// What is stored already adds nothing, so after any failure the same call finishes the job. Each document is
    /// added whole or not at all, and those before a malformed one are kept.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let file = folder.path().join("visits.seq");
    /// std::fs::write(&file, "home search product\nhome cart\n")?;
    /// let store = semlm::Store::create(folder.path().join("store"))?;
    /// assert_eq!(store.ingest(&[&file], &Default::default())?.added, 1);
    /// assert_eq!(store.ingest(&[&file], &Default::default())?.skipped, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn ingest(&self, paths: &[impl AsRef<Path>], options: &IngestOptions) -> Result<Ingested> {
        let plan = self.ingest_plan(paths, options)?;
        plan.refuse_rival_files(paths)?;
        let mut sources = Vec::new();
        for path in paths {
            // A path that stands for nothing is found before anything is added.
            let mut found = options.input.sources(std::slice::from_ref(path)).peekable();
            if let Some(Err(error)) = found.next_if(Result::is_err) {
                return Err(error);
            }
            sources.push(found);
        }
        let label = match paths {
            [path] if path.as_ref() != "-" => path.as_ref().display().to_string(),
            _ => "the input".into(),
        };
        let add = |ingestion: &mut Ingestion| ingestion.add_sources(sources.into_iter().flatten());
        self.run_ingestion(&plan, options, self.monitor.clone(), |ingestion| ingestion.one_batch(&label, add))
    }

    /// Adds `sequences`, each a string of units with whitespace between them, as one document.
    ///
    /// With a `name`, the same sequences under the same name add nothing. Without one they are always new.
    pub fn ingest_sequences(
        &self,
        name: Option<&str>,
        sequences: impl IntoIterator<Item = Result<impl AsRef<str>>>,
        options: &IngestOptions,
    ) -> Result<Ingested> {
        let label = name.unwrap_or("sequences");
        self.ingest_given(options, label, |ingestion| {
            ingestion.add_sequences(label, name.is_some(), sequences.into_iter())
        })
    }

    /// Adds documents of prose, each given as its name and its text.
    pub fn ingest_texts(
        &self,
        texts: impl Iterator<Item = Result<(String, String)>> + Send,
        options: &IngestOptions,
    ) -> Result<Ingested> {
        self.ingest_records(texts.map(|named| named.map(|(name, text)| (name, text, BTreeMap::new()))), options)
    }

    /// As [`ingest_texts`](Self::ingest_texts), and each document comes with its metadata, which is all kept.
    pub fn ingest_records(
        &self,
        records: impl Iterator<Item = Result<(String, String, BTreeMap<String, String>)>> + Send,
        options: &IngestOptions,
    ) -> Result<Ingested> {
        let documents = records.map(|record| {
            let (name, text, fields) = record?;
            let malformed = |cause| Error::input(&name, None, cause);
            let mut document = corpus::prose_document(&name, &text).map_err(malformed)?;
            check_field_names(fields.keys())?;
            for (field, value) in fields {
                let value = checked_value(&field, &value).map_err(malformed)?;
                document.metadata.insert(field, value);
            }
            Ok(document)
        });
        self.ingest_given(options, "texts", |ingestion| ingestion.add_given(documents))
    }

    /// As [`ingest`](Self::ingest), and then keeps adding what appears at `paths`, a batch at a time. `each` is told of
    /// every batch that changed the store.
    ///
    /// It returns the totals when the store's [`Monitor`] is stopped, or when standard input is its only path and ends.
    /// It first commits the batch at hand, with all that a pipe has delivered, and updates the models.
    pub fn follow(
        &self,
        paths: &[impl AsRef<Path>],
        options: &IngestOptions,
        each: impl FnMut(IngestBatch) -> Result<()>,
    ) -> Result<Ingested> {
        let plan = self.ingest_plan(paths, options)?;
        plan.refuse_rival_files(paths)?;
        let followed = Followed::open(paths, &plan, options.interval)?;
        // What a pipe has delivered cannot be read again, so it is parsed even after a stop.
        let parsing = if followed.has_pipe() { self.monitor.unstoppable() } else { self.monitor.clone() };
        self.run_ingestion(&plan, options, parsing, |ingestion| ingestion.follow(followed, each))
    }

    /// Takes out every document that has one of these names, and returns how many there were. A name that none has
    /// gives a warning. Models follow at their next update.
    pub fn remove(&self, names: &[impl AsRef<str>]) -> Result<u64> {
        self.remove_matching(names, None, &[])
    }

    /// Takes out every document dated before `time`, and returns how many there were.
    pub fn remove_before(&self, time: SystemTime) -> Result<u64> {
        self.remove_matching(&[] as &[&str], Some(time), &[])
    }

    /// Takes out every document whose metadata meets all of these conditions, such as `year<1900`, and returns how many
    /// there were. [`CountOptions::conditions`](crate::CountOptions::conditions) describes them.
    pub fn remove_where(&self, conditions: &[impl AsRef<str>]) -> Result<u64> {
        if conditions.is_empty() {
            return Err(Error::Usage("give a condition, such as 'year<1900'".into()));
        }
        self.remove_matching(&[] as &[&str], None, &Vec::from_iter(conditions.iter().map(|it| it.as_ref().into())))
    }

    /// As [`ingest::remove`].
    pub(crate) fn remove_matching(
        &self,
        names: &[impl AsRef<str>],
        time: Option<SystemTime>,
        conditions: &[String],
    ) -> Result<u64> {
        let (selection, mut writer) = (Selection::parse(conditions)?, self.freeing_writer()?);
        let removed = ingest::remove(&mut writer, names, time, &selection, &self.monitor)?;
        writer.close().map(|()| removed)
    }

    /// Adds the documents of other stores or snapshots, creating this store if need be. Models are not copied.
    ///
    /// A document that is here already adds nothing, so a store that is merged twice counts once, and one that has
    /// grown since adds what is new. Training then gives the model of one store that had ingested it all.
    pub fn merge(&self, others: &[impl AsRef<Path>]) -> Result<Ingested> {
        others.iter().try_for_each(|other| Self::open(other).map(drop))?;
        ingest::merge(self.creating_writer()?, others, self.writing_budget(), &self.monitor)
    }

    fn ingest_plan(&self, paths: &[impl AsRef<Path>], options: &IngestOptions) -> Result<IngestPlan> {
        let IngestOptions { views, keep, date, replace, units, no_text, meta, tags, input, .. } = options;
        check_field_names(meta.iter().chain(tags.keys()))?;
        let tags = tags.iter().map(|(field, value)| Ok((field.clone(), checked_value(field, value)?)));
        let read = input.read_options_for(if views.is_empty() { View::ALL } else { views });
        Ok(IngestPlan {
            paths: paths.iter().map(|path| path.as_ref().into()).collect(),
            views: views.clone(),
            keep: *keep,
            date: *date,
            replace: *replace,
            units: *units,
            keeps_text: !no_text,
            tags: tags.collect::<Result<_, String>>().map_err(Error::Usage)?,
            format: input.format,
            read: ReadOptions { meta_fields: meta.clone(), ..read },
            skip_bad: input.skip_bad,
            budget: self.writing_budget(),
            monitor: self.monitor.clone(),
        })
    }

    fn ingest_given(
        &self,
        options: &IngestOptions,
        label: &str,
        add: impl FnOnce(&mut Ingestion) -> Result<()>,
    ) -> Result<Ingested> {
        let plan = self.ingest_plan(&[] as &[&Path], options)?;
        self.run_ingestion(&plan, options, self.monitor.clone(), |ingestion| ingestion.one_batch(label, add))
    }

    /// Runs `work` with the store's writer. `parsing` is the monitor that can stop the parser.
    fn run_ingestion(
        &self,
        plan: &IngestPlan,
        options: &IngestOptions,
        parsing: Monitor,
        work: impl FnOnce(&mut Ingestion) -> Result<()>,
    ) -> Result<Ingested> {
        let input = InputOptions { budget: self.writing_budget(), monitor: parsing, ..options.input.clone() };
        let (writer, annotator) = (self.creating_writer()?, input.annotator());
        options.train.iter().try_for_each(|name| require_updatable(writer.db(), name))?;
        let train = |writer: &Writer, is_following| self.update_models(writer, &options.train, is_following);
        let ingested = Ingestion::run(writer, plan, &annotator, &train, work)?;
        if !options.meta.is_empty() {
            let corpus = self.reader(Scope::Catalog)?.corpus()?;
            corpus.warn_of_missing(options.meta.iter().map(String::as_str), &self.monitor);
        }
        Ok(ingested)
    }

    fn update_models(&self, writer: &Writer, names: &[String], is_following: bool) -> Result<()> {
        // A follower that is stopped leaves its models current.
        let monitor = if is_following { self.monitor.unstoppable() } else { self.monitor.clone() };
        let store = self.clone().with_monitor(monitor);
        for name in names {
            match store.update_model(writer, name) {
                Err(Error::Unsupported(cause)) if is_following => store.monitor.warn(format!("{name} waits: {cause}")),
                updated => drop(updated?),
            }
        }
        Ok(())
    }
}

/// Fails unless `--train` can update this model.
fn require_updatable(db: &Db, name: &str) -> Result<()> {
    if db.corpus()?.documents == 0 && db.generation(name)?.is_none() {
        let way_out = "ingest once without --train, then create it with `semlm train`";
        return Err(Error::NotFound(format!("there is no model called {name:?} to update yet; {way_out}")));
    }
    if require_model(db, name)?.training.is_none() {
        let cause = "it has no corpus to follow, being a classifier or an imported, pruned, shipped or salvaged model";
        return Err(Error::Unsupported(format!("{name} takes no updates: {cause}; leave it out of --train")));
    }
    Ok(())
}
