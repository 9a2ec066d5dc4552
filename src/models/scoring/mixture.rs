//! Linear interpolation of two models, over the union of their vocabularies.
//!
//! Each model's probability of `<unk>` is split equally among `<unk>` and the units that only the other knows. So both
//! are distributions over the union, and each still reads its context in its own vocabulary.

use super::{Embeddings, Gap, Scorer, WeightSink};
use crate::models::lexicon::{FIRST_ID, Lexicon, Sequences, TOKENS, UNKNOWN_ID};
use crate::storage::Caching;
use crate::support::error::{Error, Result};

/// The ids of a mixture. A unit that the first model knows keeps its id there. Any other has its id in the second model,
/// plus the number of the first model's ids.
pub(crate) struct Union {
    /// By the first's id, the second's.
    in_second: Vec<u32>,
    /// By the second's id, whether the first knows the unit.
    is_shared: Vec<bool>,
    /// By the first's id, whether it is in use. Ids that are out of use get no share of the second's `<unk>`.
    is_used: Vec<bool>,
    /// For each model, how many units only the other knows.
    lacking: [u64; 2],
}

impl Union {
    /// The memory that the union takes, and that weighing one gap takes.
    pub fn bytes([first, second]: [&Lexicon; 2]) -> (usize, usize) {
        let [first, second] = [first, second].map(|lexicon| lexicon.state.id_bound as usize);
        (5 * first + second, size_of::<f64>() * (first + second))
    }

    pub fn new([first, second]: [&Lexicon; 2]) -> Result<Self> {
        if first.state.id_bound.checked_add(second.state.id_bound).is_none() {
            return Err(Error::Unsupported("these vocabularies are too large to mix; raise --min-count".into()));
        }
        let reserved = |lexicon: &Lexicon| Vec::from_iter((0..lexicon.state.id_bound).map(|id| id < FIRST_ID));
        let (mut is_used, mut is_shared) = (reserved(first), reserved(second));
        let mut in_second = Vec::from_iter(0..FIRST_ID);
        in_second.resize(is_used.len(), UNKNOWN_ID);
        let (mut tokens, mut shared) = (TOKENS.cursor(&second.db, &second.tables, Caching::Skip), 0);
        first.for_each("", |token, id, _| {
            let other = tokens.get(token.as_bytes())?[1];
            is_used[id as usize] = true;
            if let Some(is_shared @ false) = is_shared.get_mut(other as usize) {
                (*is_shared, in_second[id as usize]) = (true, other as u32);
                shared += 1;
            }
            Ok(())
        })?;
        let lacking = [second, first].map(|lexicon| lexicon.state.units.saturating_sub(shared));
        Ok(Self { in_second, is_shared, is_used, lacking })
    }

    fn first_bound(&self) -> u32 {
        self.in_second.len() as u32
    }

    /// A unit's id in the union, from its id in each model.
    pub fn join(&self, first: u32, second: u32) -> u32 {
        if first == UNKNOWN_ID && second != UNKNOWN_ID { self.first_bound() + second } else { first }
    }

    /// A unit's id in each model.
    pub fn split(&self, id: u32) -> [u32; 2] {
        self.in_second.get(id as usize).map_or_else(|| [UNKNOWN_ID, id - self.first_bound()], |&second| [id, second])
    }

    fn ids_in(&self, model: usize, ids: &[u32]) -> Vec<u32> {
        ids.iter().map(|&id| self.split(id)[model]).collect()
    }

    /// What a unit gets of the probability that a model gives to its id there.
    fn share(&self, model: usize, id: u32) -> f64 {
        if id == UNKNOWN_ID { 1.0 / (self.lacking[model] + 1) as f64 } else { 1.0 }
    }
}

/// Two models and their weights, which sum to 1.
pub(crate) struct Mixture<S> {
    pub models: [S; 2],
    pub weights: [f64; 2],
    pub union: Union,
    /// How many gaps' distributions one call may hold.
    pub gaps_at_once: usize,
}

/// A handle that owns a model.
pub(crate) trait HasScorer: Send + Sync {
    fn scorer(&self) -> &dyn Scorer;
}

impl<S: HasScorer> Mixture<S> {
    /// One model's distribution in each gap by its own ids, times its weight, and with `<unk>` split.
    fn weighted(&self, model: usize, gaps: &[Gap]) -> Result<Vec<Vec<f64>>> {
        let sides =
            Vec::from_iter(gaps.iter().map(|gap| [gap.left, gap.right].map(|ids| self.union.ids_in(model, ids))));
        let gaps = Vec::from_iter(sides.iter().map(|[left, right]| Gap { left, right }));
        let id_bound = [self.union.in_second.len(), self.union.is_shared.len()][model];
        let mut distributions = Vec::from_iter(gaps.iter().map(|_| vec![0.0; id_bound]));
        self.models[model].scorer().fill(&gaps, &mut |gap, first, weights| {
            distributions[gap][first as usize..][..weights.len()].copy_from_slice(weights);
            Ok(())
        })?;
        for distribution in &mut distributions {
            let scale = self.weights[model] / distribution.iter().sum::<f64>();
            distribution.iter_mut().for_each(|weight| *weight *= scale);
            distribution[UNKNOWN_ID as usize] *= self.union.share(model, UNKNOWN_ID);
        }
        Ok(distributions)
    }
}

impl<S: HasScorer> Scorer for Mixture<S> {
    fn score(&self, batch: &Sequences) -> Result<Vec<f64>> {
        let mut mixed = vec![0.0; batch.ids.len()];
        for model in 0..2 {
            let own = Sequences { ids: self.union.ids_in(model, &batch.ids), ends: batch.ends.clone() };
            let log10s = self.models[model].scorer().score(&own)?;
            for ((sum, log10), &id) in mixed.iter_mut().zip(log10s).zip(&own.ids) {
                *sum += self.weights[model] * self.union.share(model, id) * 10f64.powf(log10);
            }
        }
        mixed.iter_mut().for_each(|probability| *probability = probability.log10());
        Ok(mixed)
    }

    fn weigh(&self, gaps: &[Gap], sink: &mut WeightSink) -> Result<()> {
        let union = &self.union;
        for (chunk, gaps) in gaps.chunks(self.gaps_at_once).enumerate() {
            let distributions = self.weighted(0, gaps)?.into_iter().zip(self.weighted(1, gaps)?);
            for (gap, (mut first, mut second)) in (chunk * self.gaps_at_once..).zip(distributions) {
                let first_unknown = first[UNKNOWN_ID as usize];
                for ((weight, &id), &is_used) in first.iter_mut().zip(&union.in_second).zip(&union.is_used) {
                    *weight += if is_used { second[id as usize] } else { 0.0 };
                }
                sink(gap, 0, &mut first)?;
                if union.lacking[0] > 0 {
                    for (weight, &is_shared) in second.iter_mut().zip(&union.is_shared) {
                        // Only an id that is out of use weighs nothing.
                        *weight = if is_shared || *weight == 0.0 { 0.0 } else { *weight + first_unknown };
                    }
                    sink(gap, union.first_bound(), &mut second)?;
                }
            }
        }
        Ok(())
    }

    /// Those of the first model.
    fn vectors(&self) -> Option<&dyn Embeddings> {
        self.models[0].scorer().vectors()
    }

    fn bytes_per_token(&self) -> usize {
        let own = self.models.iter().map(|model| model.scorer().bytes_per_token()).max();
        own.unwrap_or(0) + 16
    }
}
