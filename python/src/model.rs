//! The calls of a model.

use std::path::PathBuf;
use std::process;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyByteArray, PyString};
use semlm::{
    Error, EvalOptions, ExportOptions, GenerateOptions, PredictOptions, Question, Result, Score, ScoreOptions,
    ScriptOptions,
};

use crate::convert::{Json, Options, buffer, collect, json, set};
use crate::{filter, work};

/// Less text than this is scored in a few milliseconds.
const BRIEF_BYTES: usize = 16 << 10;

#[pyclass(frozen, module = "semlm._native")]
pub struct Model {
    pub model: semlm::Model,
    /// The process that opened it.
    process: u32,
    /// How many unknown units it has scored and how many in all, until it has warned of those.
    scored: Mutex<Option<(u64, u64)>>,
}

impl Drop for Model {
    fn drop(&mut self) {
        // Closing a copy that a fork made would end the parent's parser, and wait on threads that are not here.
        if self.process != process::id() {
            std::mem::forget(self.model.clone());
        }
    }
}

fn score_options(bos: bool, eos: bool) -> ScoreOptions {
    let mut options = ScoreOptions::default();
    (options.no_start, options.no_end) = (!bos, !eos);
    options
}

fn predict_options(given: &Options<'_>) -> PyResult<PredictOptions> {
    let mut options = PredictOptions::default();
    options.rank = given.named("rank")?.unwrap_or_default();
    set!(options, given: top, frames, prefix);
    Ok(options)
}

/// Counts an error's line from the start of all batches.
fn after(lines: u64, mut error: Error) -> Error {
    if let Error::Input { place, .. } = &mut error {
        place.line = place.line.map(|line| line + lines);
    }
    error
}

impl Model {
    pub fn new(model: semlm::Model) -> Self {
        Self { model, process: process::id(), scored: Some((0, 0)).into() }
    }

    /// Scores units, or English if `is_text`. Warns once if the units so far do not look like the model's.
    fn scores(
        &self,
        py: Python<'_>,
        lines: &[impl AsRef<str> + Sync],
        options: &ScoreOptions,
        is_text: bool,
        before: u64,
    ) -> PyResult<Vec<Score>> {
        let is_brief = !is_text && matches!(lines, [line] if line.as_ref().len() < BRIEF_BYTES);
        let scores = self.call(py, is_brief, |model| {
            let scores = if is_text { model.score_texts(lines, options) } else { model.score_batch(lines, options) };
            scores.map_err(|error| after(before, error))
        })?;
        if let Some(warning) = if is_text { None } else { self.count_unknown(&scores) } {
            work::warn(py, &format!("{warning}; if the input is prose, pass text=True"))?;
        }
        Ok(scores)
    }

    fn count_unknown(&self, scores: &[Score]) -> Option<String> {
        let mut scored = self.scored.lock().unwrap_or_else(PoisonError::into_inner);
        let sums = scores.iter().fold((*scored)?, |sums, score| (sums.0 + score.unknown, sums.1 + score.length));
        let warning = self.model.unknown_warning(sums.0, sums.1);
        *scored = warning.is_none().then_some(sums);
        warning
    }

    /// Runs work that Ctrl-C can stop, unless it `is_brief`.
    fn call<T: Send>(
        &self,
        py: Python<'_>,
        is_brief: bool,
        work: impl FnOnce(&semlm::Model) -> Result<T> + Send,
    ) -> PyResult<T> {
        if is_brief {
            work::run_briefly(py, || work(&self.model))
        } else {
            work::run(py, |monitor| work(&self.model.clone().with_monitor(monitor)))
        }
    }
}

#[pymethods]
impl Model {
    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json(py, self.model.info())
    }

    fn contains(&self, py: Python<'_>, unit: &str) -> PyResult<bool> {
        self.call(py, true, |model| model.contains(unit))
    }

    /// The log10 probability, and how many units were scored.
    fn score(&self, py: Python<'_>, sequence: &str, bos: bool, eos: bool, text: bool) -> PyResult<(f64, u64)> {
        let score = &self.scores(py, &[sequence], &score_options(bos, eos), text, 0)?[0];
        Ok((score.log10, score.length))
    }

    fn score_batch<'py>(
        &self,
        py: Python<'py>,
        sequences: Vec<PyBackedStr>,
        before: u64,
        bos: bool,
        eos: bool,
        text: bool,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let scores = self.scores(py, &sequences, &score_options(bos, eos), text, before)?;
        Ok(buffer(py, &Vec::from_iter(scores.iter().map(|score| score.log10))))
    }

    fn full_scores(
        &self,
        py: Python<'_>,
        sequence: &str,
        bos: bool,
        eos: bool,
        text: bool,
    ) -> PyResult<Vec<(f64, usize, bool)>> {
        let mut options = score_options(bos, eos);
        options.per_token = true;
        let tokens = self.scores(py, &[sequence], &options, text, 0)?.swap_remove(0).tokens.into_iter().flatten();
        Ok(tokens.map(|token| (token.log10, token.ngram_length, token.unknown)).collect())
    }

    fn predict_batch(
        &self,
        py: Python<'_>,
        queries: Vec<PyBackedStr>,
        before: u64,
        given: Options<'_>,
    ) -> PyResult<Vec<Vec<(String, f64)>>> {
        let options = predict_options(&given)?;
        let lists = self
            .call(py, false, |model| model.predict_batch(&queries, &options).map_err(|error| after(before, error)))?;
        Ok(lists
            .into_iter()
            .map(|list| list.into_iter().map(|filler| (filler.token, filler.weight)).collect())
            .collect())
    }

    fn predictions<'py>(&self, py: Python<'py>, query: &str, given: Options<'py>) -> Json<'py> {
        let options = predict_options(&given)?;
        json(py, &self.call(py, false, |model| model.predict(query, &options))?)
    }

    fn label(&self, py: Python<'_>, unit: &str) -> PyResult<String> {
        self.call(py, true, |model| model.label(unit))
    }

    fn choose<'py>(&self, py: Python<'py>, context: &str, options: Vec<String>, given: Options<'py>) -> Json<'py> {
        let mut question = Question::new(context, options);
        question.asks_for = given.named("asks_for")?.unwrap_or_default();
        json(py, &self.call(py, false, |model| model.choose(&question))?)
    }

    fn order<'py>(&self, py: Python<'py>, parts: Vec<String>) -> Json<'py> {
        json(py, &self.call(py, false, |model| model.order(&parts))?)
    }

    fn generate<'py>(&self, py: Python<'py>, start: &str, given: Options<'py>) -> Json<'py> {
        let mut options = GenerateOptions::default();
        options.rank = given.named("rank")?.unwrap_or_default();
        set!(options, given: length, count, beam, seed);
        json(py, &self.call(py, false, |model| model.generate(start, &options))?)
    }

    /// The script, its SVG and its DOT.
    fn script<'py>(&self, py: Python<'py>, event: &str, given: Options<'py>) -> Json<'py> {
        let mut options = ScriptOptions::default();
        set!(options, given: top);
        let script = self.call(py, false, |model| model.script(event, &options))?;
        json(py, &(&script, script.to_svg(), script.to_dot()))
    }

    fn units(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.call(py, false, semlm::Model::units)
    }

    fn distribution<'py>(&self, py: Python<'py>, query: &str) -> PyResult<Bound<'py, PyByteArray>> {
        Ok(buffer(py, &self.call(py, true, |model| model.distribution(query))?))
    }

    fn vocab(&self, py: Python<'_>, prefix: &str) -> PyResult<Vec<(String, u64)>> {
        self.call(py, false, |model| {
            collect(|each| model.for_each_unit(prefix, |unit, count| each((unit.to_owned(), count))))
        })
    }

    fn units_of_text(&self, py: Python<'_>, text: &str) -> PyResult<Vec<String>> {
        self.call(py, false, |model| model.units_of_text(text))
    }

    fn query_of_text(&self, py: Python<'_>, text: &str) -> PyResult<Vec<String>> {
        self.call(py, false, |model| model.query_of_text(text))
    }

    fn score_documents(&self, paths: Vec<PathBuf>, given: Options<'_>) -> PyResult<filter::Records> {
        filter::Records::start(self.model.clone(), paths, filter::options(&given)?)
    }

    fn filter_documents<'py>(
        &self,
        py: Python<'py>,
        paths: Vec<PathBuf>,
        output: PathBuf,
        given: Options<'py>,
    ) -> Json<'py> {
        let options = filter::options(&given)?;
        json(py, &self.call(py, false, |model| model.filter_documents(&paths, output, &options))?)
    }

    fn document_scores<'py>(
        &self,
        py: Python<'py>,
        texts: Vec<Bound<'py, PyString>>,
        given: Options<'py>,
    ) -> Json<'py> {
        // Crawled text has halves of surrogate pairs, which the reader of JSONL replaces too.
        let texts = Vec::from_iter(texts.iter().map(|text| text.to_string_lossy()));
        let options = filter::options(&given)?;
        json(py, &self.call(py, false, |model| model.document_scores(&texts, &options))?)
    }

    fn token(&self, unit: &str) -> Option<String> {
        self.model.token(unit)
    }

    fn vector_units(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.call(py, false, |model| collect(|each| model.for_each_vector(|unit, _| each(unit.to_owned()))))
    }

    fn cosines<'py>(
        &self,
        py: Python<'py>,
        vector: Vec<f32>,
        first: Option<usize>,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        Ok(buffer(py, &self.call(py, false, |model| model.cosines(&vector, first))?))
    }

    fn vector<'py>(&self, py: Python<'py>, unit: &str) -> PyResult<Option<Bound<'py, PyByteArray>>> {
        Ok(self.call(py, true, |model| model.vector(unit))?.map(|vector| buffer(py, &vector)))
    }

    fn vectors<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, Bound<'py, PyByteArray>)> {
        // Filled in place, since a copy would double the largest thing that a caller can ask for.
        let info = self.model.info();
        let most_bytes = (info.vocabulary as usize + 3) * info.dim.unwrap_or(0) * size_of::<f32>();
        let (mut units, mut filled) = (Vec::new(), 0);
        let matrix = PyByteArray::new_with(py, most_bytes, |bytes| {
            self.call(py, false, |model| {
                model.for_each_vector(|unit, vector| {
                    let row: &[u8] = bytemuck::cast_slice(vector);
                    let place = bytes.get_mut(filled..filled + row.len());
                    place
                        .ok_or_else(|| Error::Damaged("a model has more vectors than units".into()))?
                        .copy_from_slice(row);
                    filled += row.len();
                    units.push(unit.to_owned());
                    Ok(())
                })
            })
        })?;
        matrix.resize(filled)?;
        Ok((units, matrix))
    }

    fn nearest(
        &self,
        py: Python<'_>,
        vector: Vec<f32>,
        but: Vec<String>,
        given: Options<'_>,
    ) -> PyResult<Vec<(String, f32)>> {
        let top = given.get("top")?;
        let neighbours = self.call(py, false, |model| model.nearest(&vector, &but, top))?;
        Ok(neighbours.into_iter().map(|neighbour| (neighbour.token, neighbour.similarity)).collect())
    }

    fn export(&self, py: Python<'_>, file: PathBuf, format: &str, given: Options<'_>) -> PyResult<()> {
        let (format, mut options) = (given.parse(format)?, ExportOptions::default());
        set!(options, given: prune, force, quantize);
        self.call(py, false, |model| model.export(file, format, &options))
    }

    fn evaluate<'py>(&self, py: Python<'py>, paths: Vec<PathBuf>, given: Options<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut options = EvalOptions::default();
        (options.input, options.task) = (given.input()?, given.named("task")?.unwrap_or_default());
        set!(options, given: seed, max_gaps);
        json(py, &self.call(py, false, |model| model.evaluate(&paths, &options))?)
    }
}
