//! Scoring a unit at a time. These calls keep the interpreter's lock, since releasing it would take longer than they do.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use semlm::Step;

use crate::convert::exception;
use crate::model::Model;

/// The context of a sequence so far, as `kenlm.State`. A new one is no context at all.
///
/// It holds only the last units that the model can still use, so sequences with equal states have the same future.
#[pyclass(module = "semlm._native")]
pub struct State(semlm::State);

#[pymethods]
impl State {
    #[new]
    fn new() -> Self {
        Self(semlm::State::default())
    }

    fn __richcmp__(&self, other: PyRef<'_, Self>, operator: CompareOp) -> bool {
        operator.matches(self.0.cmp(&other.0))
    }

    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.0)
    }

    fn __copy__(&self) -> Self {
        Self(self.0)
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        Self(self.0)
    }
}

/// Says what to do with another library's state, which is what `pyctcdecode.LanguageModel` would pass.
fn own<'a, 'py>(state: &'a Bound<'py, PyAny>) -> PyResult<&'a Bound<'py, State>> {
    state.cast().map_err(|_| {
        let advice = "for pyctcdecode, use semlm.ctc.LanguageModel";
        pyo3::exceptions::PyTypeError::new_err(format!(
            "a state must be a semlm.State, not {}; {advice}",
            state.get_type()
        ))
    })
}

#[pyclass(module = "semlm._native")]
pub struct StateScorer(semlm::StateScorer);

impl StateScorer {
    /// The two states may be one object.
    fn step(&mut self, before: &Bound<'_, PyAny>, unit: &str, after: &Bound<'_, PyAny>) -> PyResult<Step> {
        let state = own(before)?.try_borrow()?.0;
        let step = self.0.score(state, unit).map_err(|error| exception(before.py(), error))?;
        own(after)?.try_borrow_mut()?.0 = step.state;
        Ok(step)
    }
}

#[pymethods]
impl StateScorer {
    #[new]
    fn new(py: Python<'_>, model: &Model) -> PyResult<Self> {
        model.model.state_scorer().map(Self).map_err(|error| exception(py, error))
    }

    fn reset(&self, state: &Bound<'_, PyAny>, is_start: bool) -> PyResult<()> {
        own(state)?.try_borrow_mut()?.0 = if is_start { self.0.start() } else { semlm::State::default() };
        Ok(())
    }

    fn knows(&mut self, py: Python<'_>, unit: &str) -> PyResult<bool> {
        self.0.knows(unit).map_err(|error| exception(py, error))
    }

    fn score(&mut self, before: &Bound<'_, PyAny>, unit: &str, after: &Bound<'_, PyAny>) -> PyResult<f64> {
        Ok(self.step(before, unit, after)?.log10)
    }

    fn full_score(
        &mut self,
        before: &Bound<'_, PyAny>,
        unit: &str,
        after: &Bound<'_, PyAny>,
    ) -> PyResult<(f64, usize, bool)> {
        let step = self.step(before, unit, after)?;
        Ok((step.log10, step.ngram_length, step.unknown))
    }
}
