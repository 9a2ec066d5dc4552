//! A forest of extremely randomised trees (Geurts et al. 2006). It finds combinations of features that a linear
//! classifier cannot, and errs in other places, so the mean of the two gives better probabilities than either.

use std::cmp::Reverse;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::inventory::Inventory;
use crate::Result;
use crate::support::learn::{Features, combine};
use crate::support::monitor::Monitor;

const TREES: u64 = 200;
/// How many features the trees may ask about, the commonest first.
const MOST_COLUMNS: usize = 2048;
/// How many random questions are compared at each node.
const TRIES: usize = 50;
const SMALLEST_LEAF: usize = 3;
/// Keeps the time near linear when questions split off only a few examples each.
const DEEPEST: usize = 40;
/// A feature's strength is kept as a whole number of sixteenths.
const LEVELS: f32 = 16.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Forest {
    /// The keys of the features that it uses, ascending.
    columns: Vec<u64>,
    /// Each tree's nodes, with the root last.
    trees: Vec<Vec<Node>>,
}

#[derive(Serialize, Deserialize)]
enum Node {
    /// A question, and the nodes that *no* and *yes* lead to.
    Split(Question, [usize; 2]),
    /// The sense of each training example that ended here.
    Leaf(Vec<usize>),
}

/// Whether a feature is at least this strong.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Question {
    column: usize,
    least: i8,
}

impl Forest {
    /// Each example has one sense.
    pub fn train(inventory: &Inventory, examples: &[(&Features, usize)], seed: u64, monitor: &Monitor) -> Result<Self> {
        let keys = examples.iter().flat_map(|(features, _)| features.iter().map(|(key, _)| key));
        let commonest =
            keys.counts().into_iter().k_smallest_by_key(MOST_COLUMNS, |&(key, count)| (Reverse(count), key));
        let columns = commonest.map(|(key, _)| key).sorted_unstable().collect_vec();
        let grower = Grower::new(inventory, examples, &columns);
        let tree = |index| {
            let mut nodes = Vec::new();
            grower.grow((0..examples.len()).collect(), 0, &mut Rng::with_seed(combine(seed, index)), &mut nodes);
            monitor.check().map(|()| nodes)
        };
        let trees = (0..TREES).into_par_iter().map(tree).collect::<Result<_>>()?;
        Ok(Self { columns, trees })
    }

    /// The probability of each sense.
    pub fn probabilities(&self, inventory: &Inventory, features: &Features) -> Vec<f32> {
        let (levels, mut sums) = (levels(&self.columns, features), vec![0.0; inventory.len()]);
        for nodes in &self.trees {
            let mut node = nodes.last();
            while let Some(Node::Split(Question { column, least }, next)) = node {
                node = nodes.get(next[usize::from(levels[*column] >= *least)]);
            }
            if let Some(Node::Leaf(senses)) = node {
                senses.iter().for_each(|&sense| sums[sense] += ((senses.len() * self.trees.len()) as f32).recip());
            }
        }
        sums
    }
}

/// The strength of each column's feature.
fn levels(columns: &[u64], features: &Features) -> Vec<i8> {
    let mut levels = vec![0i8; columns.len()];
    for (key, strength) in features.iter() {
        if let Ok(column) = columns.binary_search(&key) {
            levels[column] = levels[column].saturating_add((LEVELS * strength) as i8);
        }
    }
    levels
}

/// The training examples, laid out for growing trees.
struct Grower {
    /// For each column, its level in each example.
    levels: Vec<Vec<i8>>,
    /// For each example, the columns that it has.
    present: Vec<Vec<u16>>,
    senses: Vec<usize>,
    families: Vec<usize>,
    family_count: usize,
}

impl Grower {
    fn new(inventory: &Inventory, examples: &[(&Features, usize)], columns: &[u64]) -> Self {
        let (mut by_column, mut present) = (vec![Vec::with_capacity(examples.len()); columns.len()], Vec::new());
        for (features, _) in examples {
            let levels = levels(columns, features);
            by_column.iter_mut().zip(&levels).for_each(|(column, &level)| column.push(level));
            present.push(levels.iter().positions(|&level| level != 0).map(|column| column as u16).collect());
        }
        let senses = examples.iter().map(|&(_, sense)| sense).collect_vec();
        let families = senses.iter().map(|&sense| inventory.family(sense)).collect();
        Self { levels: by_column, present, senses, families, family_count: inventory.family_count() }
    }

    /// Appends the tree over these examples to `nodes`, and returns its root.
    fn grow(&self, examples: Vec<usize>, depth: usize, rng: &mut Rng, nodes: &mut Vec<Node>) -> usize {
        let is_mixed = !examples.iter().map(|&example| self.senses[example]).all_equal();
        let can_split = is_mixed && depth < DEEPEST && examples.len() >= 2 * SMALLEST_LEAF;
        let node = match can_split.then(|| self.best_question(&examples, rng)).flatten() {
            Some(question @ Question { column, least }) => {
                let (no, yes) = examples.into_iter().partition(|&example| self.levels[column][example] < least);
                Node::Split(question, [no, yes].map(|part| self.grow(part, depth + 1, rng, nodes)))
            }
            None => Node::Leaf(examples.iter().map(|&example| self.senses[example]).collect()),
        };
        nodes.push(node);
        nodes.len() - 1
    }

    /// Of some random questions, the one that leaves the least Gini impurity of families. Each is drawn from the
    /// features of one example, since a column drawn at random would mostly be empty.
    fn best_question(&self, examples: &[usize], rng: &mut Rng) -> Option<Question> {
        let (mut all, mut yes, mut best) = (vec![0; self.family_count], vec![0; self.family_count], (0.0, None));
        examples.iter().for_each(|&example| all[self.families[example]] += 1);
        for _ in 0..TRIES {
            let model = *rng.choice(examples)?;
            let Some(column) = rng.choice(&self.present[model]).map(|&column| usize::from(column)) else { continue };
            let (levels, least) = (&self.levels[column], self.levels[column][model]);
            yes.fill(0);
            examples.iter().for_each(|&example| yes[self.families[example]] += usize::from(levels[example] >= least));
            let no = all.iter().zip(&yes).map(|(all, yes)| all - yes);
            let sum = purity(yes.iter().copied()).zip(purity(no)).map_or(0.0, |(yes, no)| yes + no);
            if sum > best.0 {
                best = (sum, Some(Question { column, least }));
            }
        }
        best.1
    }
}

/// A group's size times one less its Gini impurity, from the count of each class. `None` if it is too small for a leaf.
fn purity(counts: impl Iterator<Item = usize>) -> Option<f32> {
    let (size, squares) = counts.fold((0, 0), |(size, squares), count| (size + count, squares + count * count));
    (size >= SMALLEST_LEAF).then(|| squares as f32 / size as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_learns_an_exclusive_or_of_a_mark_and_a_threshold() {
        let inventory = Inventory::new(["A".into(), "B".into()].iter()).unwrap();
        let case = |is_marked: bool, strength: f32| {
            let mut features = Features::default();
            features.add(0, [u64::from(is_marked)]);
            features.add_real(1, [], strength);
            (features, usize::from(is_marked != (strength > 0.0)))
        };
        let cases = itertools::iproduct!([false, true], -20..=20).map(|(mark, step)| case(mark, step as f32 / 10.0));
        let cases = cases.collect_vec();
        let examples = cases.iter().map(|(features, sense)| (features, *sense)).collect_vec();
        let forest = Forest::train(&inventory, &examples, 1, &Monitor::default()).unwrap();
        for (is_marked, strength) in itertools::iproduct!([false, true], [-3.0, -0.75, 0.85, 3.0]) {
            let (features, sense) = case(is_marked, strength);
            let probabilities = forest.probabilities(&inventory, &features);
            assert!(probabilities[sense] > 0.9, "{is_marked} {strength}: {probabilities:?}");
            assert!((probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-3);
        }
    }
}
