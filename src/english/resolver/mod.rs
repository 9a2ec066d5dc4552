//! Coreference. Each possible mention, from left to right, ranks a bounded number of earlier ones against the choice
//! of starting a new entity. Features describe the pair, and what is known so far of the earlier one's entity. Then
//! each quotation's *I* and *you* go to its speaker and hearer.

mod agreement;
mod attribution;
mod candidates;
mod clauses;
mod dialogue;
mod entities;
mod evaluation;
mod extension;
mod facts;
mod features;
mod lexicon;
mod network;
mod phrases;
mod quotations;
mod ranker;
mod score;
mod spans;
mod speech;
#[cfg(test)]
mod tests;
mod training;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::syntax::Syntax;
use crate::Result;
use crate::corpus::document::{Document, Mention};
use crate::support::learn::{Features, Weights};
pub(crate) use candidates::Pair;
use dialogue::Dialogue;
use entities::Entities;
pub(crate) use evaluation::evaluate;
pub(crate) use extension::{Anaphor, Candidate, Extension, ExtraFeatures};
pub(crate) use features::FIRST_FREE_TEMPLATE;
use features::{Link, Scene};
use network::Facts;
use phrases::Phrases;
use ranker::Ranker;
pub(crate) use score::Scorer;
pub use score::{CorefMeasures, CorefScores};
pub(crate) use training::{Learner, train};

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

    /// Whether it takes features from a document's roles and connectives.
    pub(crate) fn needs_frames(&self) -> bool {
        self.extension.as_ref().is_some_and(|extension| extension.needs_frames())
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
    let ranker = resolver.weights.as_deref().map_or_else(Ranker::shipped, |weights| Ok(Ranker::linear(weights)))?;
    Ok(Problem::new(document, syntax, resolver.extension.as_deref())?.solve(ranker))
}

/// The ways to resolve one phrase. The first is a new entity, and the others are its links.
struct Choices<'a> {
    scene: &'a Scene<'a>,
    anaphor: usize,
    links: &'a [Link<'a>],
    /// By choice.
    features: &'a mut [Features],
}

impl<'a> Choices<'a> {
    fn link(&self, choice: usize) -> Option<&'a Link<'a>> {
        self.links.get(choice.checked_sub(1)?)
    }

    fn antecedent(&self, choice: usize) -> Option<usize> {
        self.link(choice).map(|link| link.antecedent)
    }

    /// The facts that hold whatever is chosen.
    fn shared_facts(&self) -> Facts {
        self.scene.phrase_facts(self.anaphor, self.links)
    }

    fn facts(&self, choice: usize) -> Facts {
        self.scene.choice_facts(self.anaphor, self.link(choice), self.links)
    }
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

    /// The chains of two mentions or more.
    fn solve(&self, ranker: Ranker) -> Vec<Vec<Mention>> {
        let mut entities = self.resolve(|choices| choices.antecedent(ranker.best(&choices)));
        attribution::attribute(&self.phrases, &mut entities);
        entities.into_chains(&self.phrases)
    }

    /// Asks `choose` for the antecedent of each phrase that has candidates.
    fn resolve(&self, mut choose: impl FnMut(Choices) -> Option<usize>) -> Entities {
        let (mut entities, mut dialogue) = (Entities::default(), Dialogue::new(&self.phrases));
        let (mut features, mut first_pair) = (Vec::new(), 0);
        for (anaphor, phrase) in self.phrases.all.iter().enumerate() {
            dialogue.advance(&self.phrases, &entities, phrase);
            let scene = Scene { syntax: self.syntax, phrases: &self.phrases, entities: &entities, dialogue: &dialogue };
            let pairs = self.pairs[first_pair..].iter().take_while(|pair| pair.anaphor as usize == anaphor).count();
            let links = self.links(&scene, anaphor, first_pair..first_pair + pairs);
            first_pair += pairs;
            let mut antecedent = None;
            if !links.is_empty() {
                features.resize_with(features.len().max(links.len() + 1), Features::default);
                let features = &mut features[..=links.len()];
                self.describe(&scene, anaphor, &links, features);
                antecedent = choose(Choices { scene: &scene, anaphor, links: &links, features });
            }
            let entity = entities.resolve(&self.phrases, antecedent);
            dialogue.record(phrase, entity);
        }
        entities
    }

    /// One link to each entity that the phrase may join.
    fn links<'s>(&self, scene: &Scene<'s>, anaphor: usize, pairs: Range<usize>) -> Vec<Link<'s>> {
        let (&Scene { phrases, entities, dialogue, .. }, phrase) = (scene, &self.phrases.all[anaphor]);
        let mut links: Vec<Link> = Vec::with_capacity(pairs.len());
        let paired = pairs.map(|pair| (Some(pair), self.pairs[pair].antecedent as usize));
        // These depend on earlier choices, so they are not among the pairs, and an extension knows nothing of them.
        let parties = dialogue.candidates(phrases, entities, phrase).into_iter().flatten();
        let parties = parties.map(|entity| entities.get(entity).latest);
        let parties = parties.filter(|&latest| candidates::may_corefer(&phrases.all[latest], phrase));
        for (pair, antecedent) in paired.chain(parties.map(|latest| (None, latest))) {
            let id = entities.ids()[antecedent];
            if links.iter().all(|link| link.id != id)
                && !dialogue.forbids(phrase, id)
                && !agreement::forbids(phrases, entities, antecedent, anaphor)
            {
                links.push(scene.link(antecedent, anaphor, pair, links.len()));
            }
        }
        links
    }

    fn describe(&self, scene: &Scene, anaphor: usize, links: &[Link], features: &mut [Features]) {
        features.iter_mut().for_each(Features::clear);
        scene.describe_new(anaphor, &mut features[0]);
        for (link, features) in links.iter().zip(&mut features[1..]) {
            scene.describe_link(link, features);
        }
        if let Some(extra) = &self.extra {
            let anaphor = scene.anaphor(anaphor);
            extra.describe_new(anaphor, &mut features[0]);
            for (link, features) in links.iter().zip(&mut features[1..]) {
                extra.describe_link(anaphor, scene.candidate(link), features);
            }
        }
    }
}
