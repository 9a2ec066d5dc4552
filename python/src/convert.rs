//! Options from Python, and results and errors back.

use std::num::NonZeroU16;
use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};
use semlm::{Budget, Error, InputOptions, Result, View};

/// What [`json`] gives.
pub type Json<'py> = PyResult<Bound<'py, PyAny>>;

/// Keyword arguments, under the names of the fields that they go to.
#[derive(FromPyObject)]
pub struct Options<'py>(Bound<'py, PyDict>);

/// `set!(options, given: a, b)` copies those of [`Options`] into the fields of the same names.
macro_rules! set {
    ($options:ident, $given:ident: $($field:ident),+) => { $($options.$field = $given.get(stringify!($field))?;)+ };
}
pub(crate) use set;

impl<'py> Options<'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        let value = self.0.as_any().get_item(name)?;
        value.extract::<T>().map_err(|cause| {
            let cause: PyErr = cause.into();
            exception(self.0.py(), Error::Usage(format!("{name} cannot be {value:?} ({cause})")))
        })
    }

    pub fn parse<T: FromStr<Err = Error>>(&self, text: &str) -> PyResult<T> {
        text.parse().map_err(|error| exception(self.0.py(), error))
    }

    /// An option that is written as a name, such as a view.
    pub fn named<T: FromStr<Err = Error>>(&self, name: &str) -> PyResult<Option<T>> {
        self.get::<Option<String>>(name)?.map(|text| self.parse(&text)).transpose()
    }

    pub fn views(&self) -> PyResult<Vec<View>> {
        self.get::<Vec<String>>("views")?.iter().map(|view| self.parse(view)).collect()
    }

    pub fn input(&self) -> PyResult<InputOptions> {
        let mut input = InputOptions::default();
        input.format = self.named("format")?;
        input.parser = self.named("parser")?;
        set!(input, self: id_field, text_field, skip_bad, python);
        Ok(input)
    }

    pub fn limits(&self) -> PyResult<Limits> {
        let parse = |size: String| {
            let cause = |cause| Error::Usage(format!("memory cannot be {size:?}: {cause}"));
            semlm::cli::parse_memory(&size).map_err(|failure| exception(self.0.py(), cause(failure)))
        };
        let threads = self.get::<Option<NonZeroU16>>("threads")?.map(|threads| threads.get().into());
        Ok(Limits { memory: self.get::<Option<String>>("memory")?.map(parse).transpose()?, threads })
    }
}

/// The parts of a budget that the user chose.
#[derive(Clone, Copy)]
pub struct Limits {
    memory: Option<usize>,
    threads: Option<usize>,
}

impl Limits {
    pub fn apply(self, default: Budget) -> Budget {
        default
            .with_memory(self.memory.unwrap_or(default.memory()))
            .with_threads(self.threads.unwrap_or(default.threads()))
    }
}

/// All that `visit` hands over.
pub fn collect<T>(visit: impl FnOnce(&mut dyn FnMut(T) -> Result<()>) -> Result<()>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    visit(&mut |item| {
        items.push(item);
        Ok(())
    })?;
    Ok(items)
}

/// The dicts and lists that the command's `--json` would print.
pub fn json<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(value).map_err(std::io::Error::from)?;
    py.import("json")?.call_method1("loads", (text,))
}

/// The bytes of numbers, for `numpy.frombuffer`.
pub fn buffer<'py>(py: Python<'py>, numbers: &[impl bytemuck::NoUninit]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(numbers))
}

/// The error's counterpart in `semlm.errors`.
pub fn exception(py: Python<'_>, error: Error) -> PyErr {
    let class = |name: &str| py.import("semlm.errors")?.getattr(name);
    let plain = |name| class(name)?.call1((error.to_string(),));
    let instance = || match &error {
        Error::Io { path, source, .. } if source.raw_os_error().is_some() => {
            class("IoError")?.call1((source.raw_os_error(), source.to_string(), path.as_os_str()))
        }
        Error::Io { .. } => plain("IoError"),
        Error::Input { place, .. } => class("InputError")?.call1((error.to_string(), &place.source, place.line)),
        Error::Usage(_) => plain("UsageError"),
        Error::NotFound(_) => plain("NotFoundError"),
        Error::Exists(_) => plain("ExistsError"),
        Error::Unsupported(_) => plain("UnsupportedError"),
        Error::Locked(_) => plain("LockedError"),
        Error::Damaged(_) => plain("DamagedError"),
        Error::Version(_) => plain("VersionError"),
        Error::DiskFull(_) => plain("DiskFullError"),
        Error::Storage(_) => plain("StorageError"),
        Error::Parser(_) => plain("ParserError"),
        _ => plain("Error"),
    };
    instance().map_or_else(|failure| failure, PyErr::from_value)
}
