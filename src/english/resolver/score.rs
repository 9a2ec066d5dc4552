//! The CoNLL-2012 measures of coreference, as Pradhan et al. (2014) define them on predicted mentions.

use std::collections::HashSet;

use hashbrown::HashMap;
use itertools::Itertools;
use pathfinding::prelude::{Matrix, components, kuhn_munkres};
use serde::Serialize;

use crate::corpus::document::Mention;

/// How well coreference chains agree with the right ones. Every measure runs from 0 to 100.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CorefScores {
    /// MUC F1, over links.
    pub muc: f64,
    /// B³ F1, over mentions.
    pub b3: f64,
    /// CEAF-e F1, over entities.
    pub ceafe: f64,
    /// The mean of those three.
    pub conll: f64,
    /// The precision behind each F1.
    pub precision: CorefMeasures,
    /// The recall behind each F1.
    pub recall: CorefMeasures,
    /// How many documents were scored.
    pub documents: u64,
}

/// One figure for each measure of coreference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CorefMeasures {
    /// MUC.
    pub muc: f64,
    /// B³.
    pub b3: f64,
    /// CEAF-e.
    pub ceafe: f64,
    /// Exact mention spans, whatever their chains.
    pub mentions: f64,
}

/// Sums numerators and denominators over documents, as the reference scorer does.
#[derive(Default)]
pub(crate) struct Scorer {
    recall: Sums,
    precision: Sums,
    documents: u64,
}

impl Scorer {
    /// Scores one document under the OntoNotes rule that a singleton is no entity.
    pub fn add_without_singletons(&mut self, key: &[Vec<Mention>], response: &[Vec<Mention>]) {
        let linked = |chains: &[Vec<Mention>]| chains.iter().filter(|chain| chain.len() > 1).cloned().collect_vec();
        self.add(&linked(key), &linked(response));
    }

    /// Scores one document. A span that is listed twice counts once, in the first of its chains.
    pub fn add(&mut self, key: &[Vec<Mention>], response: &[Vec<Mention>]) {
        let (key, response) = (Partition::new(key), Partition::new(response));
        let pairs = key.chain_of.iter().filter_map(|(mention, &chain)| Some((chain, *response.chain_of.get(mention)?)));
        let overlaps: Vec<Overlap> = (pairs.sorted().dedup_with_count())
            .map(|(shared, (key, response))| Overlap { key, response, shared: shared as f64 })
            .collect();
        let aligned = best_alignment(&overlaps, &key.sizes, &response.sizes);
        self.recall.add(&key.sizes, overlaps.iter().map(|overlap| (overlap.key, overlap.shared)), aligned);
        self.precision.add(&response.sizes, overlaps.iter().map(|overlap| (overlap.response, overlap.shared)), aligned);
        self.documents += 1;
    }

    pub fn scores(&self) -> CorefScores {
        let (precision, recall) = (self.precision.measures(), self.recall.measures());
        let f1 = |precision: f64, recall: f64| ratio(2.0 * precision * recall, precision + recall);
        let (muc, b3) = (f1(precision.muc, recall.muc), f1(precision.b3, recall.b3));
        let ceafe = f1(precision.ceafe, recall.ceafe);
        CorefScores { muc, b3, ceafe, conll: (muc + b3 + ceafe) / 3.0, precision, recall, documents: self.documents }
    }
}

/// A document's chains, with each mention in one chain only.
struct Partition<'a> {
    chain_of: HashMap<&'a Mention, usize>,
    sizes: Vec<f64>,
}

impl<'a> Partition<'a> {
    fn new(chains: &'a [Vec<Mention>]) -> Self {
        let (mut chain_of, mut sizes) = (HashMap::new(), Vec::new());
        for chain in chains {
            let size = chain.iter().filter(|&mention| chain_of.try_insert(mention, sizes.len()).is_ok()).count();
            if size > 0 {
                sizes.push(size as f64);
            }
        }
        Self { chain_of, sizes }
    }
}

/// A key chain and a response chain that share mentions.
struct Overlap {
    key: usize,
    response: usize,
    shared: f64,
}

/// The numerators and denominators of the measures. Summed over the key's chains they give recall, and over the
/// response's, precision. The key is the right answer, and the response is what is scored.
#[derive(Default)]
struct Sums {
    chains: f64,
    mentions: f64,
    shared_mentions: f64,
    shared_links: f64,
    b3: f64,
    aligned: f64,
}

impl Sums {
    fn add(&mut self, sizes: &[f64], overlaps: impl Iterator<Item = (usize, f64)>, aligned: f64) {
        self.chains += sizes.len() as f64;
        self.mentions += sizes.iter().sum::<f64>();
        self.aligned += aligned;
        for (chain, shared) in overlaps {
            self.shared_mentions += shared;
            self.shared_links += shared - 1.0;
            self.b3 += shared * shared / sizes[chain];
        }
    }

    fn measures(&self) -> CorefMeasures {
        CorefMeasures {
            muc: 100.0 * ratio(self.shared_links, self.mentions - self.chains),
            b3: 100.0 * ratio(self.b3, self.mentions),
            ceafe: 100.0 * ratio(self.aligned, self.chains),
            mentions: 100.0 * ratio(self.shared_mentions, self.mentions),
        }
    }
}

fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}

/// The greatest sum of φ₄ = 2|K ∩ R| / (|K| + |R|) over one-to-one alignments of chains (Luo 2005).
/// Assignment takes cubic time, so each connected group of chains is solved apart.
fn best_alignment(overlaps: &[Overlap], key_sizes: &[f64], response_sizes: &[f64]) -> f64 {
    /// The solver takes integers.
    const SCALE: f64 = (1u64 << 36) as f64;
    let keys = key_sizes.len();
    let mut similarity = HashMap::new();
    let mut edges = Vec::new();
    for &Overlap { key, response, shared } in overlaps {
        let phi = (SCALE * 2.0 * shared / (key_sizes[key] + response_sizes[response])) as i64;
        similarity.extend([((key, keys + response), phi), ((keys + response, key), phi)]);
        edges.push(vec![key, keys + response]);
    }
    let align = |group: HashSet<usize>| {
        let (mut rows, mut columns): (Vec<usize>, Vec<usize>) = group.into_iter().partition(|&chain| chain < keys);
        if rows.len() > columns.len() {
            std::mem::swap(&mut rows, &mut columns);
        }
        let weight =
            |(row, column): (usize, usize)| similarity.get(&(rows[row], columns[column])).map_or(0, |&phi| phi);
        kuhn_munkres(&Matrix::from_fn(rows.len(), columns.len(), weight)).0
    };
    components(&edges).into_iter().map(align).sum::<i64>() as f64 / SCALE
}
