//! Learns both models from gold predicates, on the gold trees and on the parser's.

use std::path::Path;

use hashbrown::HashMap;

use super::arguments::{self, NO_ROLE, ROLES};
use super::candidates::{self, Candidate};
use super::lexicon::{Lexicon, Roleset};
use super::senses::Surroundings;
use crate::Result;
use crate::corpus::document::{Document, Predicate};
use crate::english::syntax::Syntax;
use crate::english::training::{Aligned, Corpus, write_weights};
use crate::support::error::AtPath;
use crate::support::learn::{Class, Features, Loss, Trainer, Training};

pub(super) const SENSES_FILE: &str = "verb-senses.weights";
pub(super) const ROLES_FILE: &str = "roles.weights";

/// Writes the weights into `assets`, which holds the lexicon.
pub(crate) fn train(corpus: &Corpus, assets: &Path) -> Result<()> {
    let mut trainers =
        Trainers { lexicon: read_lexicon(assets)?, senses: Trainer::default(), roles: Trainer::default() };
    corpus.on_gold_trees().iter().chain(&corpus.aligned()).for_each(|aligned| trainers.add(aligned));
    // The hinge loss is as accurate here as the likelihood, with fewer weights to look up.
    let shared = Training { loss: Loss::Hinge, epochs: 10, dropout: 0.2, step: 1.0 / 128.0, ..Training::default() };
    let senses = Training { rate: 0.05, prune: 0.04, ..shared };
    let roles = Training { rate: 0.04, prune: 0.05, ..shared };
    write_weights(assets, SENSES_FILE, &trainers.senses.train(&senses)?)?;
    write_weights(assets, ROLES_FILE, &trainers.roles.train(&roles)?)
}

pub(super) fn read_lexicon(assets: &Path) -> Result<Lexicon> {
    let path = assets.join("rolesets.tsv");
    Ok(Lexicon::new(&std::fs::read_to_string(&path).at(&path)?))
}

/// The gold predicates, but for auxiliaries.
pub(super) fn gold_predicates(gold: &Document) -> impl Iterator<Item = &Predicate> {
    let is_auxiliary = |roleset: &str| matches!(roleset, "be.03" | "have.01" | "do.01" | "get.03");
    gold.predicates.iter().flatten().filter(move |predicate| !is_auxiliary(&predicate.roleset))
}

struct Trainers {
    lexicon: Lexicon,
    senses: Trainer,
    roles: Trainer,
}

impl Trainers {
    fn add(&mut self, aligned: &Aligned) {
        let Aligned { gold, parsed, positions } = aligned;
        let (gold_syntax, syntax) = (Syntax::new(gold), Syntax::new(parsed));
        let by_position: HashMap<_, _> = gold_predicates(gold).map(|gold| (positions[gold.token], gold)).collect();
        let (mut surroundings, mut features, mut found) =
            (Surroundings::new(&self.lexicon), Features::default(), Vec::new());
        super::for_each_verb(&self.lexicon, parsed, &syntax, |clauses, verb, rolesets| {
            let predicate = by_position.get(&verb.token);
            let name = predicate.map(|predicate| predicate.roleset.as_str());
            surroundings.for_each_answer(clauses, verb, rolesets, &mut features, |answer, features| {
                self.senses.add_candidate(features, f32::from(answer.map(|roleset| &*roleset.name) != name));
            });
            self.senses.end_case();

            let Some(predicate) = predicate else { return };
            let listed = rolesets.iter().find(|roleset| *roleset.name == predicate.roleset);
            let roleset = listed.cloned().unwrap_or_else(|| Roleset::unlisted(&predicate.roleset));
            candidates::find(clauses, verb, &mut found);
            let roles = carry_roles(predicate, positions, &gold_syntax, &syntax, &found);
            for (candidate, role) in found.iter().zip(roles) {
                arguments::describe(clauses, verb, &roleset, candidate, &mut features);
                self.roles.add_classes(&features, arguments::allowed_roles(&roleset), |class| class == role);
            }
        });
    }
}

/// Each candidate's gold role. Where the parser chose another head for the same phrase, as it does for names, that
/// head takes the role.
fn carry_roles(
    predicate: &Predicate,
    positions: &[usize],
    gold: &Syntax,
    parsed: &Syntax,
    candidates: &[Candidate],
) -> Vec<Class> {
    let mut roles = vec![NO_ROLE; candidates.len()];
    for argument in &predicate.arguments {
        let phrase = Some(gold.span(argument.head)).filter(|phrase| !phrase.contains(&predicate.token));
        let phrase = phrase.unwrap_or(argument.head..argument.head + 1);
        let within = positions[phrase.start]..=positions[phrase.end - 1];
        let heads = std::iter::successors(Some(positions[argument.head]), |&word| parsed[word].head);
        let mut heads = heads.take_while(|word| within.contains(word));
        let candidate = heads.find_map(|word| candidates.iter().position(|candidate| candidate.token == word));
        if let Some((candidate, role)) = candidate.zip(ROLES.iter().position(|&role| role == argument.role)) {
            roles[candidate] = role as Class;
        }
    }
    roles
}
