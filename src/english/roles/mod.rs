//! Verbal predicates with their PropBank senses and semantic roles. `docs/annotator.md` describes the method.

mod arguments;
mod assignment;
mod candidates;
mod clauses;
mod cues;
mod evaluation;
mod lexicon;
mod senses;
mod sightings;
mod training;
mod vectors;

use std::sync::LazyLock;

use super::syntax::Syntax;
use crate::Result;
use crate::corpus::document::{Document, Predicate};
use crate::support::assets::english_asset;
use crate::support::learn::{Asset, Features, Weights};
use assignment::Assignment;
use clauses::{Clauses, Verb};
pub(crate) use evaluation::evaluate;
use lexicon::{Lexicon, Roleset};
use senses::{Evidence, Surroundings};
pub(crate) use training::train;
use vectors::Vectors;

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let vectors = Vectors::new(english_asset!(bytes "word-vectors.bin").as_slice().into());
    let (table, cues) = (english_asset!(text "rolesets.tsv"), english_asset!(text "sense-cues.tsv"));
    Lexicon::new(table.into(), cues.into(), english_asset!(text "event-nouns.txt"), vectors)
});
static SENSES: Asset = Asset::new(english_asset!(bytes "verb-senses.weights"));
static ROLES: Asset = Asset::new(english_asset!(bytes "roles.weights"));

/// The verbal predicates of a parsed document, in text order. An argument's head is a head in `syntax`.
pub(crate) fn annotate(document: &Document, syntax: &Syntax) -> Result<Vec<Predicate>> {
    Ok(Labeller::built_in()?.label(document, syntax))
}

struct Labeller<'a> {
    lexicon: &'a Lexicon,
    senses: &'a Weights,
    roles: &'a Weights,
}

impl Labeller<'_> {
    fn built_in() -> Result<Self> {
        Ok(Self { lexicon: &LEXICON, senses: SENSES.get()?, roles: ROLES.get()? })
    }

    fn label(&self, document: &Document, syntax: &Syntax) -> Vec<Predicate> {
        let mut predicates = Vec::new();
        let (mut surroundings, mut features, mut found) = (Surroundings::default(), Features::default(), Vec::new());
        for_each_verb(self.lexicon, document, syntax, |clauses, verb, rolesets| {
            let Some(roleset) = self.sense(clauses, verb, rolesets, &mut surroundings, &mut features) else { return };
            candidates::find(clauses, verb, &mut found);
            let arguments = Assignment { weights: self.roles, clauses, verb, roleset }.arguments(&found, &mut features);
            predicates.push(Predicate { token: verb.token, roleset: roleset.name.to_string(), arguments });
        });
        predicates
    }

    /// The verb's roleset, or `None` if it is no predicate.
    fn sense<'r>(
        &self,
        clauses: &Clauses,
        verb: &Verb,
        rolesets: &'r [Roleset],
        surroundings: &mut Surroundings,
        features: &mut Features,
    ) -> Option<&'r Roleset> {
        senses::describe_no_predicate(clauses, verb, features);
        if self.senses.score(features) > 0.0 {
            return None;
        }
        let mut possible = surroundings.possible(clauses, verb, rolesets);
        // A particle that names some of the verb's rolesets rules out the others: *give it up*.
        let particle = clauses[verb.token].particle.map(|particle| clauses.syntax[particle].lemma);
        let has_particle = |sense: &&Roleset| particle.is_some_and(|particle| sense.particles.contains(&particle));
        if possible.iter().any(has_particle) {
            possible.retain(has_particle);
        }
        let mut best = (f32::NEG_INFINITY, *possible.first()?);
        if possible.len() > 1 {
            surroundings.describe_each(clauses, verb, &possible, Evidence::default(), features, |sense, features| {
                let score = self.senses.score(features);
                if score > best.0 {
                    best = (score, sense);
                }
            });
        }
        Some(best.1)
    }
}

/// Visits each word that may be a predicate, with the rolesets that it may have.
fn for_each_verb(
    lexicon: &Lexicon,
    document: &Document,
    syntax: &Syntax,
    mut visit: impl FnMut(&Clauses, &Verb, &[Roleset]),
) {
    let mut clauses = Clauses::new(syntax, lexicon);
    for sentence in &document.sentences {
        clauses.read(sentence.clone(), &document.tokens);
        for index in sentence.clone().filter(|&index| senses::may_be_predicate(&syntax[index])) {
            let rolesets = lexicon.rolesets(&document.tokens[index], &syntax[index]);
            visit(&clauses, &clauses.verb(index), &rolesets);
        }
    }
}

#[cfg(test)]
mod tests;
