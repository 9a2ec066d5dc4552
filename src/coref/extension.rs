//! The resolver's features from an `ec` model. Stored weights hold the templates' numbers: only append.

use super::steps::Steps;
use super::{EntityModel, Estimate};
use crate::Result;
use crate::annotate::resolver::{Extension, ExtraFeatures, FIRST_FREE_TEMPLATE, Pair};
use crate::annotate::syntax::Syntax;
use crate::document::{Document, Mention};
use crate::learn::{Features, Powers};

/// Vectors are folded to this width. Whole ones would outnumber the other features tenfold, and overfit.
const WIDTH: usize = 16;

type Folded = [f32; WIDTH];

pub(crate) struct EntityFeatures<Model> {
    pub model: Model,
    pub uses_vectors: bool,
}

impl<Model: EntityModel> Extension for EntityFeatures<Model> {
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
        let vectors = vectors.into_iter().map(|vector| vector.map(Vector::new)).collect();
        Ok(Box::new(Evidence { steps, priors, vectors }))
    }
}

struct Vector {
    /// Of length 1.
    whole: Vec<f32>,
    folded: Folded,
}

impl Vector {
    fn new(mut whole: Vec<f32>) -> Self {
        let length = whole.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        let mut folded = Folded::default();
        for (index, value) in whole.iter_mut().enumerate() {
            *value /= length;
            folded[index % WIDTH] += *value;
        }
        Self { whole, folded }
    }
}

struct Evidence {
    steps: Steps,
    /// By unit: its probability without context.
    priors: Vec<Estimate>,
    /// By unit, or empty.
    vectors: Vec<Option<Vector>>,
}

impl ExtraFeatures for Evidence {
    fn describe(&self, pair: usize, kind: u64, features: &mut Features) {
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
        let lift = (estimate.log10 - self.priors[step.to as usize].log10) as f32;
        add(1, 0, lift.clamp(-2.0, 2.0));
        let vector = |unit: u32| self.vectors.get(unit as usize)?.as_ref();
        if let (Some(from), Some(to)) = (vector(step.from), vector(step.to)) {
            add(2, 0, from.whole.iter().zip(&to.whole).map(|(a, b)| a * b).sum::<f32>());
            for (index, &value) in from.folded.iter().chain(&to.folded).enumerate() {
                add(3, index, value);
            }
        }
    }
}
