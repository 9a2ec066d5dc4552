//! The resolver's features from an `ec` model. Stored weights depend on the templates' numbers, so give new features
//! new numbers.

use super::steps::Steps;
use super::{EntityModel, Estimate};
use crate::Result;
use crate::corpus::document::{Document, Mention};
use crate::english::resolver::{Anaphor, Candidate, Extension, ExtraFeatures, FIRST_FREE_TEMPLATE, Pair};
use crate::english::syntax::Syntax;
use crate::support::learn::{Features, Powers, normalised};

/// Vectors are shortened to this width by adding up every 16th number. Whole vectors would outnumber the other features
/// tenfold, and overfit.
const WIDTH: usize = 16;

type Folded = [f32; WIDTH];

pub(crate) struct StepFeatures<Model> {
    pub model: Model,
    pub uses_vectors: bool,
}

impl<Model: EntityModel> Extension for StepFeatures<Model> {
    fn prepare(
        &self,
        document: &Document,
        syntax: &Syntax,
        mentions: &[Mention],
        pairs: &[Pair],
    ) -> Result<Box<dyn ExtraFeatures>> {
        let steps = Steps::new(&self.model, document, syntax, mentions, pairs)?;
        let priors = self.model.last_units(&steps.units)?;
        let vectors = if self.uses_vectors { steps.vectors(&self.model)? } else { Vec::new() };
        let vectors = vectors.iter().map(|vector| vector.as_deref().map(Vector::new)).collect();
        let distances = pairs.iter().map(|pair| steps.distance(pair)).collect();
        Ok(Box::new(Evidence { steps, distances, priors, vectors }))
    }

    fn needs_frames(&self) -> bool {
        true
    }
}

struct Vector {
    /// The vector, scaled to length 1.
    whole: Vec<f32>,
    folded: Folded,
}

impl Vector {
    fn new(vector: &[f32]) -> Self {
        let (whole, mut folded) = (Vec::from_iter(normalised(vector)), Folded::default());
        whole.iter().enumerate().for_each(|(index, value)| folded[index % WIDTH] += value);
        Self { whole, folded }
    }
}

struct Evidence {
    steps: Steps,
    /// For each pair, how many events apart its roles are.
    distances: Vec<usize>,
    /// For each unit, its probability without context.
    priors: Vec<Estimate>,
    /// For each unit, its vector. The list is empty if vectors are not used.
    vectors: Vec<Option<Vector>>,
}

impl ExtraFeatures for Evidence {
    fn describe_link(&self, anaphor: Anaphor, candidate: Candidate, features: &mut Features) {
        let (kind, Some(pair)) = (anaphor.family, candidate.pair) else { return };
        let Some((step, estimate)) = self.steps.of_pair(pair) else { return };
        if estimate.is_unknown || self.priors[step.from as usize].is_unknown {
            return;
        }
        let mut add = |template: u32, index: usize, strength: f32| {
            features.add_real(FIRST_FREE_TEMPLATE + template, [kind, index as u64], strength);
        };
        for (index, power) in Powers::of(10f64.powf(estimate.log10)).to_array().into_iter().enumerate() {
            add(0, index, power as f32);
        }
        // A frequent unit is likely after anything, so what counts is how much likelier the antecedent makes it.
        let lift = ((estimate.log10 - self.priors[step.to as usize].log10) as f32).clamp(-2.0, 2.0);
        add(1, 0, lift);
        // The model learned from consecutive events of an entity, so it says less about events that are far apart.
        add(4, (self.distances[pair] + 1).ilog2().min(4) as usize, lift);
        add(5, (3.0 * lift.clamp(-1.0, 1.5) + 3.0) as usize, 1.0);
        add(6, usize::from(step.connective.is_some()), lift);
        let vector = |unit: u32| self.vectors.get(unit as usize)?.as_ref();
        if let (Some(from), Some(to)) = (vector(step.from), vector(step.to)) {
            add(2, 0, from.whole.iter().zip(&to.whole).map(|(a, b)| a * b).sum::<f32>());
            for (index, &value) in from.folded.iter().chain(&to.folded).enumerate() {
                add(3, index, value);
            }
        }
    }
}
