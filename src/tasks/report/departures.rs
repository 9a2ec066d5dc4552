//! Where a system is not built as Peng and Roth 2016 built theirs, so that its figures can be marked.

use std::fmt;

use serde::{Serialize, Serializer};

use super::ReportOptions;
use super::grid::{GridModel, Method, PAPER_WINDOW};
use crate::support::unit::View;

const PAPER_MIN_COUNT: u64 = 20;

/// One way in which a model departs from the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Departure {
    Window(usize),
    Width(usize),
    MinCount(u64),
    Smoothing,
    Scoring,
    RoleMatching,
}

impl Departure {
    pub fn of(GridModel { view, method, .. }: GridModel, options: &ReportOptions) -> Vec<Self> {
        let paper_width = if method.is_lbl() { 150 } else { 300 };
        let departures = [
            method.window(options.window).filter(|&window| window != PAPER_WINDOW).map(Self::Window),
            options.dim.filter(|&width| method.is_neural() && width != paper_width).map(Self::Width),
            options.min_count.filter(|&count| count != PAPER_MIN_COUNT).map(Self::MinCount),
            (method == Method::Pmi).then_some(Self::Smoothing),
            matches!(method, Method::Cbow | Method::Skipgram).then_some(Self::Scoring),
            (view == View::Ec).then_some(Self::RoleMatching),
        ];
        departures.into_iter().flatten().collect()
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::Window(_) => "LBL sees this many units on each side. The paper's sees 5, as LBL5 does.",
            Self::Width(_) => "The paper's vectors are 150 wide for LBL, and 300 for CBOW and SG.",
            Self::MinCount(_) => "The paper keeps the units that occur 20 times.",
            Self::Smoothing => {
                "PMI adds 1 to each pair's count and to its expected count, and counts pairs within 20 units where the \
                 paper takes whole sequences."
            }
            Self::Scoring => {
                "CBOW and SG get their probabilities by a rule of semlm's own: a softmax over each unit's log \
                 probability as noise plus its mean product with the context's vectors."
            }
            Self::RoleMatching => {
                "A mention gets its roles by a rule of semlm's own. By default it fills every argument that has the same \
                 head, or else the smallest that contains its head."
            }
        }
    }
}

impl fmt::Display for Departure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Window(window) => write!(f, "window {window}"),
            Self::Width(width) => write!(f, "width {width}"),
            Self::MinCount(count) => write!(f, "minimum count {count}"),
            Self::Smoothing => f.write_str("smoothing"),
            Self::Scoring => f.write_str("scoring"),
            Self::RoleMatching => f.write_str("role matching"),
        }
    }
}

impl Serialize for Departure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::tasks::report::grid::Variant;

    #[test]
    fn only_what_differs_from_the_paper_is_marked() {
        let marks = |view, method, options: &ReportOptions| {
            Departure::of(GridModel { view, variant: Variant::Full, method }, options).iter().join(", ")
        };
        let default = ReportOptions::default();
        let expected = ["smoothing", "", "", "", "scoring", "scoring", "window 256", ""];
        assert_eq!(Method::ALL.map(|method| marks(View::Fc, method, &default)), expected);
        assert_eq!(marks(View::Ec, Method::PaperLbl, &default), "role matching");
        let given = ReportOptions { window: Some(5), dim: Some(150), min_count: Some(20), ..default };
        assert_eq!(marks(View::Fc, Method::Lbl, &given), "");
        assert_eq!(marks(View::Fc, Method::Skipgram, &given), "width 150, scoring");
    }
}
