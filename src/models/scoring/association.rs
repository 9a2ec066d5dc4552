//! How much likelier a context makes each filler, weighted by how likely the filler then is: p · ln(p ÷ p₀).

use super::{Gap, Scorer, WeightSink};
use crate::support::error::Result;
use crate::support::sort::ScratchSpace;
use crate::support::spool::Spool;

const BLOCK_IDS: usize = 4096;

/// Every id's probability in a gap. A large vocabulary's goes to a scratch file.
struct Distribution {
    weights: Spool,
    ids: usize,
    sum: f64,
}

impl Distribution {
    fn new(scorer: &dyn Scorer, gap: Gap, space: &ScratchSpace) -> Result<Self> {
        let mut distribution = Self { weights: Spool::new(&space.folder), ids: 0, sum: 0.0 };
        scorer.fill(&[gap], &mut |_, first, weights| {
            (distribution.ids..first as usize).try_for_each(|_| distribution.weights.write(&[0.0]))?;
            distribution.ids = first as usize + weights.len();
            distribution.sum += weights.iter().sum::<f64>();
            distribution.weights.write(weights)
        })?;
        Ok(distribution)
    }

    fn read(&self, first: usize, count: usize) -> Result<Vec<f64>> {
        let mut probabilities = vec![0.0; count.min(self.ids.saturating_sub(first))];
        self.weights.read(&mut ((first.min(self.ids) * size_of::<f64>()) as u64), &mut probabilities)?;
        probabilities.iter_mut().for_each(|weight| *weight /= self.sum);
        probabilities.resize(count, 0.0);
        Ok(probabilities)
    }
}

/// A scorer of one gap, which ranks its fillers by association.
pub(crate) struct Association {
    in_context: Distribution,
    /// `None` if the context has no event, so that every association is 0. Fillers then rank by probability.
    without_events: Option<Distribution>,
}

fn association(p: f64, p0: f64) -> f64 {
    if p > 0.0 { p * (p / p0.max(f64::MIN_POSITIVE)).ln() } else { f64::NEG_INFINITY }
}

impl Association {
    /// `bare` is `gap` without its events. `scorer` must give probabilities.
    pub fn new(scorer: &dyn Scorer, gap: Gap, bare: Gap, space: &ScratchSpace) -> Result<Self> {
        let has_events = (gap.left, gap.right) != (bare.left, bare.right);
        let without_events = has_events.then(|| Distribution::new(scorer, bare, space)).transpose()?;
        Ok(Self { in_context: Distribution::new(scorer, gap, space)?, without_events })
    }

    /// A filler's probability and its association.
    pub fn of(&self, id: u32) -> Result<(f64, f64)> {
        let p = self.in_context.read(id as usize, 1)?[0];
        let p0 = self.without_events.as_ref().map_or(Ok(p), |bare| bare.read(id as usize, 1).map(|read| read[0]))?;
        Ok((p, association(p, p0)))
    }
}

impl Scorer for Association {
    fn weigh(&self, _: &[Gap], sink: &mut WeightSink) -> Result<()> {
        for first in (0..self.in_context.ids).step_by(BLOCK_IDS) {
            let mut weights = self.in_context.read(first, BLOCK_IDS.min(self.in_context.ids - first))?;
            match &self.without_events {
                Some(bare) => {
                    let bare = bare.read(first, weights.len())?;
                    weights.iter_mut().zip(bare).for_each(|(p, p0)| *p = association(*p, p0));
                }
                None => weights.iter_mut().filter(|p| **p == 0.0).for_each(|p| *p = self.nothing()),
            }
            sink(0, first as u32, &mut weights)?;
        }
        Ok(())
    }

    fn has_probabilities(&self) -> bool {
        false
    }
}
