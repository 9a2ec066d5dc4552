//! The paper's baseline: the pairs of a word from each argument that say most about the sense.

use itertools::Itertools;

use super::case::Case;
use crate::support::learn::{Features, combine};

const PAIRS: usize = 500;
/// The words of each argument that are paired.
const LONGEST: usize = 48;

fn pairs(case: &Case) -> impl Iterator<Item = u64> {
    let [first, second] =
        case.passages.each_ref().map(|passage| passage.words.iter().take(LONGEST).map(|word| word.key));
    first.cartesian_product(second).map(|(one, other)| combine(one, other)).sorted_unstable().dedup()
}

/// The pairs of highest information gain, ascending. Each case comes with its class, which is below `classes`.
pub(super) fn select(cases: &[(&Case, usize)], classes: usize) -> Vec<u64> {
    let mut totals = vec![0; classes];
    cases.iter().for_each(|&(_, class)| totals[class] += 1);
    let occurrences = cases
        .iter()
        .flat_map(|&(case, class)| pairs(case).map(move |pair| (pair, class)))
        .sorted_unstable()
        .collect_vec();
    // The gain is the classes' entropy, which is the same for every pair, less this.
    let entropy_left = |occurrences: &[(u64, usize)]| {
        let mut with = vec![0; classes];
        occurrences.iter().for_each(|&(_, class)| with[class] += 1);
        let without = totals.iter().zip(&with).map(|(total, with)| total - with).collect_vec();
        total_entropy(&with) + total_entropy(&without)
    };
    let scored =
        occurrences.chunk_by(|a, b| a.0 == b.0).map(|occurrences| (entropy_left(occurrences), occurrences[0].0));
    scored
        .k_smallest_by(PAIRS, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
        .map(|(_, pair)| pair)
        .sorted_unstable()
        .collect()
}

/// The entropy of the counts, times their sum.
fn total_entropy(counts: &[usize]) -> f64 {
    let weighted_log = |count: usize| count as f64 * (count.max(1) as f64).ln();
    weighted_log(counts.iter().sum()) - counts.iter().copied().map(weighted_log).sum::<f64>()
}

/// The selected pairs that the case has, with any features of a frame model.
pub(super) fn describe(case: &Case, selected: &[u64]) -> Features {
    let mut features = case.frames.clone();
    features.add(0, []);
    pairs(case).filter(|pair| selected.binary_search(pair).is_ok()).for_each(|pair| features.add(1, [pair]));
    features
}
