//! How often units are drawn as noise, and how often they survive subsampling.

use std::hint::select_unpredictable;

use fastrand::Rng;

/// word2vec's threshold `t`: units with a much greater share of the corpus are thinned.
const SUBSAMPLING: f64 = 1e-3;

/// A unit's unnormalised chance of being drawn as noise.
pub(super) fn noise_weight(count: f32) -> f64 {
    let root = f64::from(count).sqrt();
    root * root.sqrt()
}

/// Sums over the vocabulary, which turn one unit's count into its probabilities.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub count: f64,
    pub noise: f64,
}

impl Totals {
    pub fn add(&mut self, count: f32) {
        self.count += f64::from(count);
        self.noise += noise_weight(count);
    }

    pub fn noise_probability(self, count: f32) -> f64 {
        noise_weight(count) / self.noise
    }

    /// The chance that an occurrence survives subsampling.
    pub fn survival(self, count: f32) -> f64 {
        let ratio = SUBSAMPLING * self.count / f64::from(count);
        (ratio.sqrt() + ratio).min(1.0)
    }
}

/// For each slot, the random numbers up to which an occurrence survives subsampling.
///
/// The last entry stands for all further slots, which always survive. Frequent units come first, so this stays in cache.
pub(super) struct Subsampling(Vec<u32>);

impl Subsampling {
    pub fn new(chances: Vec<f64>) -> Self {
        let thinned = chances.iter().rposition(|&chance| chance < 1.0).map_or(0, |last| last + 1);
        Self(chances[..thinned].iter().chain(&[1.0]).map(|chance| (chance * f64::from(u32::MAX)) as u32).collect())
    }

    #[inline(always)]
    pub fn survives(&self, slot: u32, random: u32) -> bool {
        random <= self.0[(slot as usize).min(self.0.len() - 1)]
    }
}

/// Draws indices in proportion to their weights, in constant time (Walker's alias method).
pub(super) struct Sampler(Vec<Column>);

#[derive(Clone, Copy)]
struct Column {
    /// The column gives its own index for random numbers below this, and otherwise `alias`.
    threshold: u32,
    alias: u32,
}

impl Sampler {
    /// At least one weight must be positive.
    pub fn new(mut weights: Vec<f64>) -> Self {
        let scale = weights.len() as f64 / weights.iter().sum::<f64>();
        weights.iter_mut().for_each(|weight| *weight *= scale);
        let indices = 0..weights.len() as u32;
        let mut columns: Vec<_> = indices.clone().map(|alias| Column { threshold: 0, alias }).collect();
        let (mut light, mut heavy): (Vec<_>, Vec<_>) = indices.partition(|&index| weights[index as usize] < 1.0);
        // Whatever is left over weighs 1 but for rounding, and stays its own alias.
        while let (Some(small), Some(&large)) = (light.pop(), heavy.last()) {
            let weight = weights[small as usize];
            columns[small as usize] = Column { threshold: (weight * f64::from(u32::MAX)) as u32, alias: large };
            weights[large as usize] -= 1.0 - weight;
            if weights[large as usize] < 1.0 {
                light.extend(heavy.pop());
            }
        }
        Self(columns)
    }

    #[inline(always)]
    pub fn draw(&self, rng: &mut Rng) -> u32 {
        let bits = rng.u64(..);
        let index = (((bits >> 32) * self.0.len() as u64) >> 32) as u32;
        let column = self.0[index as usize];
        select_unpredictable((bits as u32) < column.threshold, index, column.alias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_follow_the_weights() {
        let weights = [0.0, 50.0, 1.0, 0.0, 9.0, 40.0];
        let (sampler, mut rng, mut drawn) = (Sampler::new(weights.to_vec()), Rng::with_seed(1), [0.0f64; 6]);
        (0..100_000).for_each(|_| drawn[sampler.draw(&mut rng) as usize] += 1.0);
        for (drawn, weight) in drawn.iter().zip(weights) {
            assert!((drawn - weight * 1000.0).abs() <= 4.0 * (weight * 1000.0).sqrt(), "{drawn} for {weight}");
        }
    }

    #[test]
    fn only_frequent_units_are_thinned() {
        let totals = Totals { count: 1e6, noise: 1.0 };
        assert_eq!(totals.survival(2000.0), 1.0);
        assert!((totals.survival(1e5) - 0.11).abs() < 1e-12);
        let subsampling = Subsampling::new(vec![1.0, 0.5, 1.0, 1.0]);
        assert_eq!([0, 1, 2, 3].map(|slot| subsampling.survives(slot, u32::MAX)), [true, false, true, true]);
        assert!(subsampling.survives(1, u32::MAX / 3));
    }
}
