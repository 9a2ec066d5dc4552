//! The weight at which one model is best mixed into another.

/// This many tokens are enough to fit a single weight.
pub(crate) const MAX_FITTING_TOKENS: usize = 100_000;
const STEPS: u32 = 100;

/// The mixing weight of `other`, to the nearest 0.01, that makes the tokens likeliest. `own` and `other` are the two
/// models' log10 probabilities of each token.
pub(crate) fn fit_weight(own: &[f32], other: &[f32]) -> f64 {
    let probabilities = |(&own, &other): (&f32, &f32)| [own, other].map(|log10| 10f64.powf(log10.into()));
    let pairs: Vec<[f64; 2]> = own.iter().zip(other).map(probabilities).collect();
    let likelihood = |weight: f64| pairs.iter().map(|[p, q]| ((1.0 - weight) * p + weight * q).ln()).sum::<f64>();
    let weights = (0..=STEPS).map(|step| f64::from(step) / f64::from(STEPS));
    weights.map(|weight| (likelihood(weight), weight)).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.5, |best| best.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weight_is_the_share_of_tokens_that_only_the_other_explains() {
        let (own, other): (Vec<f32>, Vec<f32>) =
            (0..10).map(|at| if at < 3 { (-9.0, -1.0) } else { (-1.0, -9.0) }).unzip();
        assert_eq!(fit_weight(&own, &other), 0.3);
        assert_eq!(fit_weight(&[-1.0], &[-2.0]), 0.0);
    }
}
