//! Putting events or sentences in their likeliest order.

use itertools::Itertools;
use serde::Serialize;

use super::mean_lifts;
use crate::models::query::{OpenModel, Side};
use crate::support::error::{Error, Result};

/// The search takes time and memory in proportion to 2ⁿ.
pub(super) const MAX_PARTS: usize = 16;

/// The likeliest order of some parts of a story.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Order {
    /// The place of each part among those given, counted from 0, in the order in which they probably happened.
    pub order: Vec<usize>,
    /// The mean lift that each part gives to those after it, in nats.
    pub score: f64,
    /// The parts in which the model knows no event. Their places in the order say nothing.
    pub unknown: Vec<usize>,
}

impl Order {
    pub(crate) fn check(parts: usize) -> Result<()> {
        match parts {
            2..=MAX_PARTS => Ok(()),
            _ => Err(Error::input(
                "the events",
                None,
                format!("give from 2 to {MAX_PARTS} to put in order, not {parts}"),
            )),
        }
    }
}

/// `parts` are in units.
pub(crate) fn order(model: &OpenModel, parts: &[String]) -> Result<Order> {
    // Sorted first, so that ties do not depend on the order in which the parts were given.
    let (places, sorted): (Vec<usize>, Vec<&str>) =
        parts.iter().map(String::as_str).enumerate().sorted_by_key(|&(_, part)| part).unzip();
    let lifts = mean_lifts(model, &sorted, Side::After, &sorted)?;
    let best = best_order(&lifts);
    let pairs = best.iter().array_combinations().map(|[&first, &second]| lifts[first][second]).collect_vec();
    let known = parts.iter().map(|part| model.event_ids(part)).collect::<Result<Vec<_>>>()?;
    Ok(Order {
        order: best.into_iter().map(|part| places[part]).collect(),
        score: pairs.iter().sum::<f64>() / pairs.len() as f64,
        unknown: known.iter().positions(Vec::is_empty).collect(),
    })
}

/// The order with the greatest sum of `lifts[a][b]` over each `a` that comes anywhere before `b`. Only a positive lift
/// counts: a model of short contexts has not seen distant events together, which is no evidence about their order.
pub(super) fn best_order(lifts: &[Vec<f64>]) -> Vec<usize> {
    let members = |set: usize| (0..lifts.len()).filter(move |part| set >> part & 1 == 1);
    // For each set of parts: the score of its best order, and the last part of that.
    let mut best = vec![(0.0, 0); 1 << lifts.len()];
    for set in 1..best.len() {
        let ending_in = |last: usize| {
            let rest = set ^ 1 << last;
            (best[rest].0 + members(rest).map(|part| lifts[part][last].max(0.0)).sum::<f64>(), last)
        };
        best[set] = members(set).map(ending_in).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    }
    let sets = std::iter::successors(Some(best.len() - 1), |&set| Some(set ^ 1 << best[set].1));
    let mut order = sets.take(lifts.len()).map(|set| best[set].1).collect_vec();
    order.reverse();
    order
}
