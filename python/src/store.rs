//! The calls of a store.

use std::path::PathBuf;
use std::time::SystemTime;

use pyo3::prelude::*;
use pyo3::types::PyIterator;
use semlm::{
    ApplyOptions, Budget, ImportOptions, IngestOptions, ModelKind, Monitor, RestoreOptions, Result, SnapshotOptions,
    TrainOptions,
};

use crate::convert::{Json, Options, collect, exception, json, set};
use crate::evidence::Evidence;
use crate::model::Model;
use crate::work;

#[pyclass(frozen, module = "semlm._native")]
pub struct Store {
    /// The same store with the budgets for queries and for writing.
    reader: semlm::Store,
    writer: semlm::Store,
}

fn call<'py, T: serde::Serialize + Send>(
    py: Python<'py>,
    store: &semlm::Store,
    work: impl FnOnce(semlm::Store) -> Result<T> + Send,
) -> Json<'py> {
    json(py, &work::run(py, |monitor| work(watched(store, monitor)))?)
}

fn watched(store: &semlm::Store, monitor: Monitor) -> semlm::Store {
    store.clone().with_monitor(monitor)
}

fn ingest_options(given: &Options<'_>) -> PyResult<IngestOptions> {
    let mut options = IngestOptions::default();
    options.views = given.views()?;
    options.input = given.input()?;
    options.units = given.named("units")?;
    set!(options, given: train, keep, date, replace, no_text, meta, tags);
    Ok(options)
}

#[pymethods]
impl Store {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, given: Options<'_>) -> PyResult<Self> {
        let mut store = semlm::Store::create(path).map_err(|error| exception(py, error))?;
        if let Some(python) = given.get::<Option<PathBuf>>("python")? {
            store = store.with_python(python);
        }
        if let Some(parser) = given.named("parser")? {
            store = store.with_parser(parser);
        }
        let limits = given.limits()?;
        let [reader, writer] = [Budget::for_queries(), Budget::for_writing()]
            .map(|budget| store.clone().with_budget(limits.apply(budget)));
        Ok(Self { reader, writer })
    }

    fn ingest<'py>(&self, py: Python<'py>, paths: Vec<PathBuf>, given: Options<'py>) -> Json<'py> {
        let options = ingest_options(&given)?;
        call(py, &self.writer, |store| store.ingest(&paths, &options))
    }

    fn ingest_sequences<'py>(
        &self,
        batches: Bound<'py, PyIterator>,
        name: Option<&str>,
        given: Options<'py>,
    ) -> Json<'py> {
        let (py, options) = (batches.py(), ingest_options(&given)?);
        let ingested = work::run_fed::<String, _>(batches, |monitor, sequences| {
            watched(&self.writer, monitor).ingest_sequences(name, sequences, &options)
        })?;
        json(py, &ingested)
    }

    fn ingest_texts<'py>(&self, batches: Bound<'py, PyIterator>, given: Options<'py>) -> Json<'py> {
        let (py, options) = (batches.py(), ingest_options(&given)?);
        json(
            py,
            &work::run_fed(batches, |monitor, texts| watched(&self.writer, monitor).ingest_records(texts, &options))?,
        )
    }

    fn merge<'py>(&self, py: Python<'py>, others: Vec<PathBuf>) -> Json<'py> {
        call(py, &self.writer, |store| store.merge(&others))
    }

    fn remove<'py>(&self, py: Python<'py>, names: Vec<String>) -> Json<'py> {
        call(py, &self.writer, |store| store.remove(&names))
    }

    fn remove_before<'py>(&self, py: Python<'py>, time: SystemTime) -> Json<'py> {
        call(py, &self.writer, |store| store.remove_before(time))
    }

    fn remove_where<'py>(&self, py: Python<'py>, conditions: Vec<String>) -> Json<'py> {
        call(py, &self.writer, |store| store.remove_where(&conditions))
    }

    fn evidence(&self, py: Python<'_>) -> PyResult<Evidence> {
        work::run(py, |monitor| watched(&self.reader, monitor).evidence()).map(Evidence::new)
    }

    fn train<'py>(&self, py: Python<'py>, name: &str, given: Options<'py>) -> Json<'py> {
        let mut options = TrainOptions::default();
        (options.view, options.kind) = (given.named("view")?, given.named("model")?);
        set!(options, given: order, min_count, no_framenet, frame_map, no_connectives, lowercase);
        set!(options, given: dim, window, epochs, seed, holdout, fresh, no_periods, conditions, keep_generations);
        call(py, &self.writer, |store| store.train(name, &options))
    }

    fn index<'py>(&self, py: Python<'py>, name: &str, given: Options<'py>) -> Json<'py> {
        let mut options = TrainOptions::default();
        (options.view, options.kind) = (given.named("view")?, Some(ModelKind::Index));
        call(py, &self.writer, |store| store.train(name, &options))
    }

    fn import_model<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        file: PathBuf,
        format: &str,
        given: Options<'py>,
    ) -> Json<'py> {
        let (format, mut options) = (given.parse(format)?, ImportOptions::default());
        options.view = given.named("view")?;
        set!(options, given: framenet, frame_map, no_connectives, lowercase, force);
        call(py, &self.writer, |store| store.import(name, file, format, &options))
    }

    fn drop<'py>(&self, py: Python<'py>, name: &str) -> Json<'py> {
        call(py, &self.writer, |store| store.drop_model(name))
    }

    fn model(&self, py: Python<'_>, name: &str, mix: Option<&str>, weight: f64) -> PyResult<Model> {
        let model = work::run(py, |monitor| {
            let store = watched(&self.reader, monitor);
            mix.map_or_else(|| store.model(name), |other| store.mixed_model(name, other, weight))
        })?;
        Ok(Model::new(model))
    }

    fn info<'py>(&self, py: Python<'py>) -> Json<'py> {
        call(py, &self.reader, |store| store.info())
    }

    fn documents<'py>(&self, py: Python<'py>) -> Json<'py> {
        call(py, &self.reader, |store| collect(|each| store.for_each_document(each)))
    }

    fn snapshot<'py>(&self, py: Python<'py>, file: PathBuf, given: Options<'py>) -> Json<'py> {
        let mut options = SnapshotOptions::default();
        set!(options, given: models, prune, quantize, force, since, compress);
        call(py, &self.reader, |store| store.snapshot(file, &options))
    }

    fn apply<'py>(&self, py: Python<'py>, patch: PathBuf, new: PathBuf, force: bool) -> Json<'py> {
        let mut options = ApplyOptions::default();
        options.force = force;
        call(py, &self.reader, |store| store.apply(patch, new, &options))
    }

    fn rollback<'py>(&self, py: Python<'py>, name: &str, generation: Option<u64>) -> Json<'py> {
        call(py, &self.writer, |store| store.rollback(name, generation))
    }

    fn restore<'py>(&self, py: Python<'py>, file: PathBuf, force: bool) -> Json<'py> {
        let mut options = RestoreOptions::default();
        options.force = force;
        call(py, &self.writer, |store| store.restore(file, &options))
    }

    fn verify<'py>(&self, py: Python<'py>) -> Json<'py> {
        call(py, &self.reader, |store| store.verify())
    }

    fn salvage<'py>(&self, py: Python<'py>, new: PathBuf) -> Json<'py> {
        call(py, &self.writer, |store| store.salvage(new))
    }

    fn compact<'py>(&self, py: Python<'py>) -> Json<'py> {
        call(py, &self.writer, |store| store.compact())
    }

    fn migrate<'py>(&self, py: Python<'py>) -> Json<'py> {
        call(py, &self.writer, |store| store.migrate())
    }
}
