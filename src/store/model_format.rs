//! The formats in which other tools keep models.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use crate::error::{Error, Result};

/// How a file that is exported or imported is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModelFormat {
    /// The n-gram models of KenLM and SRILM.
    Arpa,
    /// An n-gram or a PMI model's pair, a tab and its raw count on each line, as SRILM reads them. Only exported.
    Counts,
}

impl ModelFormat {
    const ALL: &[Self] = &[Self::Arpa, Self::Counts];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Arpa => "arpa",
            Self::Counts => "counts",
        }
    }
}

impl fmt::Display for ModelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for ModelFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let format = Self::ALL.iter().find(|format| format.name().eq_ignore_ascii_case(name)).copied();
        format.ok_or_else(|| Error::Usage(format!("no format is called {name:?}; use {}", Self::ALL.iter().join(", "))))
    }
}
