//! Learns both models from gold predicates, on the gold trees and on the parsers', and from single sentences in which
//! one verb is marked.

use std::path::Path;

use hashbrown::HashMap;

use super::arguments::{self, NO_ROLE, ROLES};
use super::candidates::{self, Candidate};
use super::clauses::{Clauses, Verb};
use super::lexicon::{Lexicon, NUMBERED_ROLES, Roleset};
use super::senses::{self, Evidence, Surroundings};
use super::sightings::Sightings;
use super::vectors::Vectors;
use crate::Result;
use crate::corpus::document::{Document, Predicate};
use crate::english::syntax::{Relation, Syntax};
use crate::english::training::{Aligned, Corpus, write_weights};
use crate::support::error::AtPath;
use crate::support::learn::{Class, Features, Loss, Trainer, Training};

pub(super) const SENSES_FILE: &str = "verb-senses.weights";
pub(super) const ROLES_FILE: &str = "roles.weights";
const CUES_FILE: &str = "sense-cues.tsv";

/// Only verbs that at most this many texts have teach how to choose among senses that training has not shown.
const RARE_VERB: u32 = 100;

/// Where a document comes from. `tools/verb_senses` says so in the names of those that have just one verb marked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// Running text with all its predicates.
    Treebank,
    /// A sentence drawn at random from running text. It has no roles.
    Excerpt,
    /// One of PropBank's examples. Each word of an argument has its role.
    PropBank,
    /// A sentence that was written to show a sense, with its numbered roles.
    Written,
}

impl Source {
    pub fn of(document: &Document) -> Self {
        let marks = [("excerpt:", Self::Excerpt), ("propbank:", Self::PropBank), ("written:", Self::Written)];
        marks.into_iter().find(|mark| document.name.starts_with(mark.0)).map_or(Self::Treebank, |mark| mark.1)
    }

    /// Whether its sentences were picked for their senses.
    pub fn is_example(self) -> bool {
        matches!(self, Self::PropBank | Self::Written)
    }
}

/// Writes the cues and the weights into `assets`, which holds the rolesets and the word vectors.
pub(crate) fn train(corpus: &Corpus, assets: &Path) -> Result<()> {
    let (on_gold_trees, on_parsed_trees) = (corpus.on_gold_trees(), corpus.aligned());
    let cues = assets.join(CUES_FILE);
    let sightings = Sightings::new(&lexicon_with_cues(assets, String::new())?, &corpus.gold);
    std::fs::write(&cues, sightings.table()).at(&cues)?;

    let lexicon = read_lexicon(assets)?;
    let mut lessons = Lessons { sightings, ..Lessons::default() };
    // A written sentence is often all that shows its sense, so it is learned twice.
    let written = on_gold_trees.iter().filter(|aligned| Source::of(aligned.gold) == Source::Written);
    on_gold_trees.iter().chain(&on_parsed_trees).chain(written).for_each(|aligned| lessons.add(&lexicon, aligned));
    let shared = Training { loss: Loss::Likelihood, epochs: 6, step: 1.0 / 64.0, ..Training::default() };
    // Pruning costs a little accuracy, and keeps the weights quick to load.
    let senses = Training { rate: 0.1, dropout: 0.05, prune: 0.1, ..shared };
    let roles = Training { rate: 0.08, dropout: 0.1, prune: 0.12, ..shared };
    write_weights(assets, SENSES_FILE, &lessons.senses.train(&senses)?)?;
    write_weights(assets, ROLES_FILE, &lessons.roles.train(&roles)?)
}

pub(super) fn read_lexicon(assets: &Path) -> Result<Lexicon> {
    let cues = assets.join(CUES_FILE);
    lexicon_with_cues(assets, std::fs::read_to_string(&cues).at(&cues)?)
}

fn lexicon_with_cues(assets: &Path, cues: String) -> Result<Lexicon> {
    let [table, nouns, vectors] = ["rolesets.tsv", "event-nouns.txt", "word-vectors.bin"].map(|name| assets.join(name));
    let read = |path: &Path| std::fs::read_to_string(path).at(path);
    let vectors = Vectors::new(std::fs::read(&vectors).at(&vectors)?.into());
    Ok(Lexicon::new(read(&table)?.into(), cues.into(), &read(&nouns)?, vectors))
}

/// The gold predicates, but for auxiliaries.
pub(super) fn gold_predicates(gold: &Document) -> impl Iterator<Item = &Predicate> {
    let is_auxiliary = |roleset: &str| matches!(roleset, "be.03" | "have.01" | "do.01" | "get.03");
    gold.predicates.iter().flatten().filter(move |predicate| !is_auxiliary(&predicate.roleset))
}

/// The cases of both models.
#[derive(Default)]
struct Lessons {
    sightings: Sightings,
    senses: Trainer,
    roles: Trainer,
    surroundings: Surroundings,
    features: Features,
}

impl Lessons {
    fn add(&mut self, lexicon: &Lexicon, aligned: &Aligned) {
        let Aligned { gold, parsed, positions } = aligned;
        let (gold_syntax, syntax, source) = (Syntax::new(gold), Syntax::new(parsed), Source::of(gold));
        let by_position: HashMap<_, _> = gold_predicates(gold).map(|gold| (positions[gold.token], gold)).collect();
        let mut found = Vec::new();
        super::for_each_verb(lexicon, parsed, &syntax, |clauses, verb, rolesets| {
            let predicate = by_position.get(&verb.token);
            if source == Source::Treebank {
                self.add_verb(clauses, verb, predicate.is_some());
            }
            let Some(predicate) = predicate else { return };
            let listed = rolesets.iter().find(|roleset| *roleset.name == predicate.roleset);
            if let Some(roleset) = listed {
                self.add_sense(gold, clauses, verb, rolesets, roleset);
            }
            if source != Source::Excerpt {
                let roleset = listed.cloned().unwrap_or_else(|| lexicon.unlisted(&predicate.roleset));
                candidates::find(clauses, verb, &mut found);
                let roles = carry_roles(predicate, positions, &gold_syntax, &syntax, &found);
                self.add_roles(source, clauses, verb, &roleset, &found, &roles);
            }
        });
    }

    fn add_verb(&mut self, clauses: &Clauses, verb: &Verb, is_predicate: bool) {
        senses::describe_no_predicate(clauses, verb, &mut self.features);
        self.senses.add_candidate(&self.features, f32::from(is_predicate));
        self.senses.add_candidate(&Features::default(), f32::from(!is_predicate));
        self.senses.end_case();
    }

    fn add_sense(&mut self, gold: &Document, clauses: &Clauses, verb: &Verb, rolesets: &[Roleset], right: &Roleset) {
        let Self { sightings, senses, surroundings, features, .. } = self;
        let possible = surroundings.possible(clauses, verb, rolesets);
        if possible.len() < 2 {
            return;
        }
        let cues = sightings.without(gold, right, &clauses.lexicon.vectors);
        let is_rare = possible.iter().map(|roleset| roleset.cues.texts).sum::<u32>() <= RARE_VERB;
        let is_example = Source::of(gold).is_example();
        for is_general in [false].into_iter().chain(is_rare.then_some(true)) {
            let evidence = Evidence { without_own: Some((right.id, &cues)), is_example, is_general };
            surroundings.describe_each(clauses, verb, &possible, evidence, features, |roleset, features| {
                senses.add_candidate(features, f32::from(roleset.id != right.id));
            });
            senses.end_case();
        }
    }

    /// `roles` are those of the candidates.
    fn add_roles(
        &mut self,
        source: Source,
        clauses: &Clauses,
        verb: &Verb,
        roleset: &Roleset,
        candidates: &[Candidate],
        roles: &[Class],
    ) {
        for (candidate, &role) in candidates.iter().zip(roles) {
            if source == Source::PropBank && !is_reliable(clauses.syntax, candidate, role, roles) {
                continue;
            }
            arguments::describe(clauses, verb, roleset, candidate, &mut self.features);
            if source.is_example() {
                // These take up the ways in which the examples differ from running text.
                self.features.add(70, [candidate.function, source as u64]);
                self.features.add(72, [candidate.path, source as u64]);
                self.features.add(71, [roleset.roles_after(clauses[candidate.token].preposition)]);
            }
            // Examples often leave modifiers unmarked.
            let is_open = source.is_example() && role == NO_ROLE;
            let is_correct = |class| if is_open { usize::from(class) >= NUMBERED_ROLES } else { class == role };
            self.roles.add_classes(&self.features, arguments::allowed_roles(roleset), is_correct);
        }
    }
}

/// Whether to learn from the role that an example gives a candidate. `roles` are those of all the candidates.
fn is_reliable(syntax: &Syntax, candidate: &Candidate, role: Class, roles: &[Class]) -> bool {
    if role == NO_ROLE {
        // The examples often leave quotations and distant subjects unmarked.
        return candidate.is_local && syntax[candidate.token].relation != Relation::Ccomp;
    }
    // Every word of an argument has its role. If several are candidates the parser has probably split the phrase,
    // except in *find him guilty*.
    let is_alone = roles.iter().filter(|&&other| other == role).count() == 1;
    is_alone || candidate.is_local && matches!(syntax[candidate.token].relation, Relation::Obj | Relation::Xcomp)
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
