//! `semlm._native`: the facade, call for call. Defaults, documentation and conveniences are in the Python package.

mod convert;
mod decoder;
mod evidence;
mod filter;
mod model;
mod store;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use semlm::{AnnotateOptions, Budget, ExtractOptions};

use convert::{Options, collect, set};

/// Runs the command, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| semlm::cli::run(arguments))
}

#[pyfunction]
fn extract(py: Python<'_>, paths: Vec<PathBuf>, given: Options<'_>) -> PyResult<Vec<(String, Vec<String>)>> {
    let mut input = given.input()?;
    input.budget = given.limits()?.apply(Budget::for_queries());
    let mut options = ExtractOptions::new(given.parse(&given.get::<String>("view")?)?);
    options.units = given.named("units")?.unwrap_or_default();
    set!(options, given: framenet, frame_map, no_connectives, lowercase);
    let sequences = work::run(py, |monitor| {
        input.monitor = monitor;
        collect(|each| semlm::extract(&paths, &input, &options, each))
    })?;
    Ok(sequences.into_iter().map(|sequence| (sequence.document, sequence.units)).collect())
}

#[pyfunction]
fn annotate(py: Python<'_>, paths: Vec<PathBuf>, given: Options<'_>) -> PyResult<Vec<(String, String)>> {
    let (mut input, mut options) = (given.input()?, AnnotateOptions::default());
    input.budget = given.limits()?.apply(Budget::for_queries());
    set!(options, given: strict, offsets);
    let documents = work::run(py, |monitor| {
        input.monitor = monitor;
        collect(|each| semlm::annotate_with(&paths, &input, &options, each))
    })?;
    Ok(documents.into_iter().map(|annotated| (annotated.document, annotated.conllu)).collect())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<store::Store>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<filter::Records>()?;
    module.add_class::<evidence::Evidence>()?;
    module.add_class::<decoder::State>()?;
    module.add_class::<decoder::StateScorer>()?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(annotate, module)?)?;
    module.add_function(wrap_pyfunction!(extract, module)?)
}
