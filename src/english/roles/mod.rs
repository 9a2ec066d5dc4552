//! Verbal predicates with their PropBank senses and semantic roles. `docs/annotator.md` describes the method.

mod arguments;
mod candidates;
mod clauses;
mod evaluation;
mod lexicon;
mod senses;
mod training;

use std::sync::LazyLock;

use super::syntax::Syntax;
use crate::Result;
use crate::corpus::document::{Document, Predicate};
use crate::support::assets::english_asset;
use crate::support::learn::{Asset, Features, Weights};
use clauses::{Clauses, Verb};
pub(crate) use evaluation::evaluate;
use lexicon::{Lexicon, Roleset};
use senses::Surroundings;
pub(crate) use training::train;

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new(english_asset!(text "rolesets.tsv")));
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
        let (mut surroundings, mut features, mut found) =
            (Surroundings::new(self.lexicon), Features::default(), Vec::new());
        for_each_verb(self.lexicon, document, syntax, |clauses, verb, rolesets| {
            // A particle that names one of the verb's rolesets decides, as it does for 94% of them in EWT.
            let particle = clauses[verb.token].particle.map(|particle| syntax[particle].lemma);
            let particle = particle.filter(|&particle| rolesets.iter().any(|sense| sense.particle == Some(particle)));
            let fits = |roleset: &Roleset| particle.is_none() || roleset.particle == particle;
            let mut best = (f32::NEG_INFINITY, None);
            surroundings.for_each_answer(clauses, verb, rolesets, &mut features, |answer, features| {
                let score = self.senses.score(features);
                if score > best.0 && answer.is_none_or(fits) {
                    best = (score, answer);
                }
            });
            let Some(roleset) = best.1 else { return };
            candidates::find(clauses, verb, &mut found);
            let arguments = arguments::label(self.roles, clauses, verb, roleset, &found, &mut features);
            predicates.push(Predicate { token: verb.token, roleset: roleset.name.to_string(), arguments });
        });
        predicates
    }
}

/// Visits each word that may be a predicate, with the rolesets that it may have.
fn for_each_verb(
    lexicon: &Lexicon,
    document: &Document,
    syntax: &Syntax,
    mut visit: impl FnMut(&Clauses, &Verb, &[Roleset]),
) {
    let mut clauses = Clauses::new(syntax);
    for sentence in &document.sentences {
        clauses.read(sentence.clone());
        for index in sentence.clone().filter(|&index| senses::may_be_predicate(&syntax[index])) {
            let rolesets = lexicon.rolesets(&document.tokens[index], &syntax[index]);
            visit(&clauses, &clauses.verb(index), &rolesets);
        }
    }
}

#[cfg(test)]
mod tests;
