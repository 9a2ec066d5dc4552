//! The figures of Peng and Roth 2016, from 1.8M New York Times articles.

use serde::Serialize;

use super::grid::{GridModel, Method, System, Variant};
use crate::support::unit::View;

/// For `fc` and `ec`, in the order of [`Method::ALL`], with one column for both LBLs. PMI has no perplexity.
const PERPLEXITY: [[f64; 6]; 2] =
    [[952.1, 178.3, 119.2, 115.4, 114.1, 108.5], [914.7, 154.4, 114.9, 111.8, 113.8, 109.7]];
const MRR: [[f64; 7]; 2] =
    [[0.121, 0.236, 0.225, 0.249, 0.242, 0.247, 0.276], [0.126, 0.235, 0.210, 0.242, 0.249, 0.249, 0.261]];
const RECALL: [[f64; 7]; 2] =
    [[0.332, 0.468, 0.453, 0.473, 0.466, 0.475, 0.554], [0.294, 0.437, 0.416, 0.448, 0.465, 0.466, 0.520]];

/// The paper's figures for one system on held-out documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Published {
    pub perplexity: Option<f64>,
    pub mrr: Option<f64>,
    pub recall_at_30: Option<f64>,
}

/// The paper's figures for a system. It mixes its neural models with the trigram to measure perplexity, so those
/// perplexities are shown beside our mixtures.
pub(super) fn published(System { member: GridModel { view, variant, method }, is_mixed }: System) -> Published {
    let (row, column) = (usize::from(view == View::Ec), method.min(Method::Lbl) as usize);
    let mrr = |mrr| Published { mrr: Some(mrr).filter(|_| !is_mixed), ..Published::default() };
    match (view, variant, method) {
        (_, Variant::Full, _) => Published {
            perplexity: column.checked_sub(1).filter(|_| is_mixed == method.is_neural()).map(|at| PERPLEXITY[row][at]),
            recall_at_30: (!is_mixed).then_some(RECALL[row][column]),
            ..mrr(MRR[row][column])
        },
        (View::Ec, Variant::NoConnectives, Method::Unigram) => mrr(0.191),
        (View::Ec, Variant::NoConnectives, Method::Trigram) => mrr(0.212),
        (View::Ec, Variant::NoConnectives, Method::Lbl) => mrr(0.227),
        _ => Published::default(),
    }
}

/// Remarks on the paper's results that fit in no row of the tables.
pub(super) fn remarks(view: View) -> &'static str {
    match view {
        View::Ec => {
            "The paper's entity-centred chains have 18.6M units of 11.7k types. On gold chains its LBL has perplexity \
             109.3 and MRR 0.257; with -FM, 113.7 and 0.254."
        }
        _ => {
            "The paper's frame chains have 25.4M units of 22k types. On gold chains its LBL has perplexity 115.4 and MRR \
             0.254; with -FM, 121.8 and 0.243."
        }
    }
}
