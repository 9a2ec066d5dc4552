//! Coreference. Each possible mention, from left to right, ranks a bounded number of earlier ones against the choice
//! of starting a new entity. Features describe the pair, and what is known so far of the earlier one's entity.

mod agreement;
mod candidates;
mod entities;
mod features;
mod lexicon;
mod phrases;
mod score;
mod spans;
mod speech;
#[cfg(test)]
mod tests;
mod training;

use std::fmt;
use std::sync::Arc;

use super::syntax::Syntax;
use crate::Result;
use crate::corpus::document::{Document, Mention};
use crate::support::assets::english_asset;
use crate::support::learn::{Asset, Features, Weights};
pub(crate) use candidates::Pair;
use entities::Entities;
pub(crate) use features::FIRST_FREE_TEMPLATE;
use features::Scene;
use phrases::Phrases;
pub(crate) use score::Scorer;
pub use score::{CorefMeasures, CorefScores};
pub(crate) use training::{Learner, evaluate, train};

static SHIPPED: Asset = Asset::new(english_asset!(bytes "coref.weights"));

/// A source of further features.
pub(crate) trait Extension: Send + Sync {
    /// Is shown all the pairs of a document that may be ranked, so that it can look them up in batches.
    fn prepare(
        &self,
        document: &Document,
        syntax: &Syntax,
        mentions: &[Mention],
        pairs: &[Pair],
    ) -> Result<Box<dyn ExtraFeatures>>;
}

/// An [`Extension`]'s features for one document, under templates from [`FIRST_FREE_TEMPLATE`] up.
pub(crate) trait ExtraFeatures {
    /// For the choice that the pair with this index corefers. `kind` tells sorts of pronoun, names and nouns apart.
    fn describe(&self, pair: usize, kind: u64, features: &mut Features);
}

/// A coreference resolver. The default is the one that is built in; [`Store::resolver`](crate::Store::resolver) gives
/// a trained one. To annotate with it, set [`InputOptions::resolver`](crate::InputOptions::resolver).
///
/// ```
/// let scores = semlm::Resolver::default().evaluate(&["samples/robbery.conllu"], &Default::default())?;
/// assert_eq!(scores.documents, 1);
/// # Ok::<(), semlm::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Resolver {
    weights: Option<Arc<Weights>>,
    extension: Option<Arc<dyn Extension>>,
}

impl Resolver {
    pub(crate) fn new(weights: Weights, extension: Option<Arc<dyn Extension>>) -> Self {
        Self { weights: Some(Arc::new(weights)), extension }
    }

    /// Whether it has further features, which need a document's roles and connectives.
    pub(crate) fn is_extended(&self) -> bool {
        self.extension.is_some()
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver").field("built_in", &self.weights.is_none()).finish_non_exhaustive()
    }
}

/// Every phrase that might be a mention.
pub(crate) fn possible_mentions(document: &Document, syntax: &Syntax) -> Vec<Mention> {
    spans::find(document, syntax).into_iter().map(|span| Mention { span: span.words }).collect()
}

/// The chains of two mentions or more. The document's own chains are not looked at.
pub(crate) fn annotate(document: &Document, syntax: &Syntax, resolver: &Resolver) -> Result<Vec<Vec<Mention>>> {
    let weights = resolver.weights.as_deref().map_or_else(|| SHIPPED.get(), Ok)?;
    let problem = Problem::new(document, syntax, resolver.extension.as_deref())?;
    let entities = problem.resolve(|_, choices| best(weights, choices));
    Ok(entities.into_chains(&problem.phrases))
}

/// One way to resolve a phrase.
#[derive(Default)]
struct Choice {
    antecedent: Option<usize>,
    features: Features,
}

fn best(weights: &Weights, choices: &[Choice]) -> Option<usize> {
    /// The measures reward a link that is somewhat less likely than not.
    const LINK_BONUS: f32 = 0.6;
    let score = |choice: &Choice| weights.score(&choice.features) + choice.antecedent.map_or(0.0, |_| LINK_BONUS);
    choices.iter().map(|choice| (score(choice), choice.antecedent)).max_by(|a, b| a.0.total_cmp(&b.0))?.1
}

/// A document made ready for resolution.
struct Problem<'a> {
    syntax: &'a Syntax,
    phrases: Phrases,
    pairs: Vec<Pair>,
    extra: Option<Box<dyn ExtraFeatures>>,
}

impl<'a> Problem<'a> {
    fn new(document: &Document, syntax: &'a Syntax, extension: Option<&dyn Extension>) -> Result<Self> {
        let phrases = Phrases::new(document, syntax);
        let pairs = candidates::pairs(&phrases);
        let extra = extension.map(|extension| {
            let mentions: Vec<_> = phrases.all.iter().map(|phrase| Mention { span: phrase.span.clone() }).collect();
            extension.prepare(document, syntax, &mentions, &pairs)
        });
        Ok(Self { syntax, extra: extra.transpose()?, phrases, pairs })
    }

    /// Asks `choose` for the antecedent of each phrase that has candidates. The first choice is a new entity.
    fn resolve(&self, mut choose: impl FnMut(usize, &mut [Choice]) -> Option<usize>) -> Entities {
        let mut entities = Entities::default();
        let mut choices = vec![Choice::default()];
        let mut pairs = self.pairs.iter().enumerate().peekable();
        for anaphor in 0..self.phrases.all.len() {
            let scene = Scene { syntax: self.syntax, phrases: &self.phrases, entities: &entities };
            let kind = features::family(self.phrases.all[anaphor].form).into();
            let mut count = 1;
            while let Some((index, pair)) = pairs.next_if(|(_, pair)| pair.anaphor as usize == anaphor) {
                let antecedent = pair.antecedent as usize;
                let entity = entities.id_of(antecedent);
                let is_offered = |choice: &Choice| choice.antecedent.and_then(|other| entities.id_of(other)) == entity;
                if choices[1..count].iter().any(is_offered)
                    || agreement::forbids(&self.phrases, &entities, antecedent, anaphor)
                {
                    continue;
                }
                choices.resize_with(choices.len().max(count + 1), Choice::default);
                let choice = &mut choices[count];
                choice.antecedent = Some(antecedent);
                choice.features.clear();
                scene.describe_link(antecedent, anaphor, count - 1, &mut choice.features);
                self.extra.iter().for_each(|extra| extra.describe(index, kind, &mut choice.features));
                count += 1;
            }
            let mut antecedent = None;
            if count > 1 {
                let features = &mut choices[0].features;
                features.clear();
                scene.describe_new(anaphor, features);
                antecedent = choose(anaphor, &mut choices[..count]);
            }
            entities.resolve(&self.phrases, antecedent);
        }
        entities
    }
}
