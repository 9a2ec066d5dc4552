//! The calls of an open corpus.

use std::path::PathBuf;
use std::process;

use pyo3::prelude::*;
use semlm::{CompareOptions, CountOptions, FindOptions, OverlapOptions, Result};

use crate::convert::{Json, Options, collect, json, set};
use crate::model::Model;
use crate::work;

#[pyclass(frozen, module = "semlm._native")]
pub struct Evidence {
    evidence: semlm::Evidence,
    /// The process that opened it.
    process: u32,
}

impl Drop for Evidence {
    fn drop(&mut self) {
        // As for a model, a copy that a fork made must not be closed.
        if self.process != process::id() {
            std::mem::forget(self.evidence.clone());
        }
    }
}

impl Evidence {
    pub fn new(evidence: semlm::Evidence) -> Self {
        Self { evidence, process: process::id() }
    }

    fn call<'py, T: serde::Serialize + Send>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(semlm::Evidence) -> Result<T> + Send,
    ) -> Json<'py> {
        json(py, &work::run(py, |monitor| work(self.evidence.clone().with_monitor(monitor)))?)
    }
}

#[pymethods]
impl Evidence {
    fn count_batch<'py>(&self, py: Python<'py>, phrases: Vec<String>, given: Options<'py>) -> Json<'py> {
        let mut options = CountOptions::default();
        options.view = given.named("view")?;
        set!(options, given: conditions, next, by);
        self.call(py, |evidence| evidence.count_batch(&phrases, &options))
    }

    fn find<'py>(&self, py: Python<'py>, pattern: &str, given: Options<'py>) -> Json<'py> {
        let mut options = FindOptions::default();
        options.view = given.named("view")?;
        set!(options, given: conditions, within, skip, limit, sample, seed);
        self.call(py, |evidence| evidence.find(pattern, &options))
    }

    fn show<'py>(&self, py: Python<'py>, name: &str, given: Options<'py>) -> Json<'py> {
        let views = given.views()?;
        self.call(py, |evidence| collect(|each| evidence.show(name, &views, each)))
    }

    fn overlap<'py>(&self, py: Python<'py>, paths: Vec<PathBuf>, given: Options<'py>) -> Json<'py> {
        let mut options = OverlapOptions::default();
        (options.view, options.input) = (given.named("view")?, given.input()?);
        set!(options, given: conditions, ngram);
        self.call(py, |evidence| collect(|each| evidence.overlap(&paths, &options, each)))
    }

    fn compare<'py>(&self, py: Python<'py>, given: Options<'py>) -> Json<'py> {
        let mut options = CompareOptions::default();
        options.view = given.named("view")?;
        set!(options, given: conditions, against, top);
        self.call(py, |evidence| evidence.compare(&options))
    }

    fn why<'py>(&self, py: Python<'py>, model: &Model, query: &str, answers: Vec<String>) -> Json<'py> {
        self.call(py, |evidence| evidence.why(&model.model, query, &answers))
    }

    fn units_of_text<'py>(&self, py: Python<'py>, text: &str, given: Options<'py>) -> Json<'py> {
        let view = given.named("view")?;
        self.call(py, |evidence| evidence.units_of_text(text, view))
    }
}
