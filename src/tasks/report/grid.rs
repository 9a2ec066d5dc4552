//! The models that are compared.

use std::fmt;

use serde::Serialize;

use crate::support::unit::View;

pub(crate) const VIEWS: [View; 2] = [View::Fc, View::Ec];

/// How many units on each side the paper's LBL sees.
pub(crate) const PAPER_WINDOW: usize = 5;
/// The window that did best on development articles. It is wide because an article's topic says much about a gap.
const WIDE_WINDOW: usize = 256;

/// A kind of model that is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Method {
    Pmi,
    Unigram,
    Bigram,
    Trigram,
    Cbow,
    Skipgram,
    Lbl,
    /// LBL with the paper's window.
    PaperLbl,
}

impl Method {
    pub const ALL: [Self; 8] =
        [Self::Pmi, Self::Unigram, Self::Bigram, Self::Trigram, Self::Cbow, Self::Skipgram, Self::Lbl, Self::PaperLbl];
    /// Those that the ablations are run on.
    const ABLATED: [Self; 3] = [Self::Unigram, Self::Trigram, Self::Lbl];

    pub fn label(self) -> &'static str {
        ["PMI", "UNI", "BG", "TRI", "CBOW", "SG", "LBL", "LBL5"][self as usize]
    }

    pub fn is_neural(self) -> bool {
        self >= Self::Cbow
    }

    pub fn is_lbl(self) -> bool {
        self >= Self::Lbl
    }

    /// The window that it is trained with, if the report chooses that. `asked` is the one in the report's options.
    pub fn window(self, asked: Option<usize>) -> Option<usize> {
        match self {
            Self::Lbl => Some(asked.unwrap_or(WIDE_WINDOW)),
            Self::PaperLbl => Some(PAPER_WINDOW),
            _ => None,
        }
    }
}

/// Which units a model sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Variant {
    Full,
    NoFramenet,
    NoConnectives,
}

impl Variant {
    pub const ALL: [Self; 3] = [Self::Full, Self::NoFramenet, Self::NoConnectives];

    /// What the paper puts after a model's label.
    pub fn suffix(self) -> &'static str {
        ["", " -FM", " w/o DIS"][self as usize]
    }
}

/// A model that is trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GridModel {
    pub view: View,
    pub variant: Variant,
    pub method: Method,
}

impl GridModel {
    pub fn all(view: View) -> impl Iterator<Item = Self> {
        let methods = |variant| if variant == Variant::Full { &Method::ALL[..] } else { &Method::ABLATED };
        let members = move |variant| methods(variant).iter().map(move |&method| Self { view, variant, method });
        Variant::ALL.into_iter().flat_map(members)
    }

    /// Its name in the store.
    pub fn name(self) -> String {
        let method = ["pmi", "unigram", "bigram", "trigram", "cbow", "skipgram", "lbl", "lbl5"][self.method as usize];
        let variant = ["", "-no-framenet", "-no-connectives"][self.variant as usize];
        format!("report-{}-{method}{variant}", self.view)
    }

    /// The trigram that sees the same units.
    pub fn trigram(self) -> Self {
        Self { method: Method::Trigram, ..self }
    }
}

/// A row of the tables: a model, alone or mixed with its trigram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct System {
    pub member: GridModel,
    pub is_mixed: bool,
}

impl System {
    pub fn all(view: View) -> impl Iterator<Item = Self> {
        let systems = |member| [false, true].map(|is_mixed| Self { member, is_mixed });
        GridModel::all(view).flat_map(systems).filter(|system| !system.is_mixed || system.member.method.is_neural())
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let GridModel { method, variant, .. } = self.member;
        write!(f, "{}{}{}", method.label(), if self.is_mixed { "+TRI" } else { "" }, variant.suffix())
    }
}

impl Serialize for System {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
