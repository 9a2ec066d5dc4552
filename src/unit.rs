//! Units, the items of a sequence, and the views that sequences belong to.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::Error;

pub(crate) const UNKNOWN: &str = "<unk>";
pub(crate) const START: &str = "<s>";
pub(crate) const END: &str = "</s>";
/// Ends each sentence of a frame chain.
pub(crate) const PERIOD: &str = ".";
/// Marks the gap of a query.
pub(crate) const GAP: &str = "_";

/// One way of reading a corpus as sequences. A store holds each view apart, and a model is trained on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum View {
    /// Frame chains: a document's frames and connectives in text order, `rob.01 but arrest.01 .`
    Fc,
    /// Entity-centred chains: the frames and roles of one entity, `rob.01#ARG1 but arrest.01#ARG1`
    Ec,
    /// The verbs of one entity with its dependency, `rob#obj arrest#obj`
    Events,
    /// Words, or whatever tokens were supplied.
    Tokens,
}

impl View {
    /// Every view.
    pub const ALL: &[Self] = &[Self::Fc, Self::Ec, Self::Events, Self::Tokens];

    /// The name used on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fc => "fc",
            Self::Ec => "ec",
            Self::Events => "events",
            Self::Tokens => "tokens",
        }
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for View {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let view = Self::ALL.iter().find(|view| view.name().eq_ignore_ascii_case(name));
        view.copied().ok_or_else(|| Error::Usage(format!("no view is called {name:?}; use fc, ec, events or tokens")))
    }
}
