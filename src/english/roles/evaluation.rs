//! Compares the labeller's predicates with gold ones. The labeller never sees the gold ones.

use std::path::Path;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use itertools::Itertools;

use super::Labeller;
use super::arguments::ROLES;
use super::lexicon::{NUMBERED_ROLES, Roleset};
use super::training::{ROLES_FILE, SENSES_FILE, gold_predicates, read_lexicon};
use crate::Result;
use crate::corpus::document::{Argument, Document, Predicate};
use crate::english::connectives;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::english::training::{Aligned, Corpus, Figures, read_weights};
use crate::english::views::Chains;

/// Scores the weights in `assets`, or those built in, on the parser's trees if the corpus has any.
pub(crate) fn evaluate(corpus: &Corpus, assets: Option<&Path>) -> Result<Figures> {
    let Some(assets) = assets else { return score(&Labeller::built_in()?, corpus) };
    let (senses, roles) = (read_weights(assets, SENSES_FILE)?, read_weights(assets, ROLES_FILE)?);
    score(&Labeller { lexicon: &read_lexicon(assets)?, senses: &senses, roles: &roles }, corpus)
}

#[derive(Default)]
struct Tally {
    correct: usize,
    gold: usize,
    predicted: usize,
}

impl Tally {
    fn add<T: PartialEq>(&mut self, gold: &[T], predicted: &[T]) {
        self.correct += predicted.iter().filter(|item| gold.contains(item)).count();
        self.gold += gold.len();
        self.predicted += predicted.len();
    }

    /// Compares two lists in which order does not matter and each repeat counts.
    fn add_bags(&mut self, gold: &[String], predicted: &[String]) {
        let counts = predicted.iter().counts();
        let shared = gold.iter().counts().into_iter().map(|(unit, count)| count.min(*counts.get(unit).unwrap_or(&0)));
        self.correct += shared.sum::<usize>();
        self.gold += gold.len();
        self.predicted += predicted.len();
    }

    fn recall(&self) -> f64 {
        100.0 * self.correct as f64 / self.gold.max(1) as f64
    }

    fn f1(&self) -> f64 {
        200.0 * self.correct as f64 / (self.gold + self.predicted).max(1) as f64
    }
}

/// Senses by how hard they are. A sense is *unseen* if EWT's training set lacks it, and *ambiguous* if its verb has
/// another with the same particles, or like it with none.
#[derive(Default)]
struct HardSenses {
    ambiguous: Tally,
    unseen: Tally,
    unseen_ambiguous: Tally,
    /// Ambiguous, and in no training sentence of any kind, so that only PropBank's description speaks for them.
    described_only: Tally,
}

impl HardSenses {
    fn add(&mut self, rolesets: &[Roleset], gold: &Predicate, predicted: Option<&Predicate>) {
        let listed = rolesets.iter().find(|roleset| *roleset.name == gold.roleset);
        let particles = listed.map_or(&[][..], |roleset| &roleset.particles);
        let is_ambiguous = rolesets.iter().any(|other| other.particles == particles && *other.name != gold.roleset);
        let is_unseen = listed.is_none_or(|roleset| roleset.count == 0);
        let has_sentences = listed.is_some_and(|roleset| roleset.cues.texts + roleset.cues.examples > 0);
        let groups = [
            (&mut self.ambiguous, is_ambiguous),
            (&mut self.unseen, is_unseen),
            (&mut self.unseen_ambiguous, is_unseen && is_ambiguous),
            (&mut self.described_only, is_ambiguous && !has_sentences),
        ];
        for (tally, _) in groups.into_iter().filter(|&(_, belongs)| belongs) {
            tally.add(&[&gold.roleset], predicted.map(|predicate| &predicate.roleset).as_slice());
        }
    }
}

#[derive(Default)]
struct Tallies {
    senses: Tally,
    numbered: Tally,
    modifiers: Tally,
}

impl Tallies {
    /// A verb that is missed has the wrong sense, and the arguments of a spurious one are all wrong.
    fn add(&mut self, gold: Option<&Predicate>, predicted: Option<&Predicate>, positions: &[usize]) {
        let [gold_sense, sense] = [gold, predicted].map(|predicate| predicate.map(|predicate| &predicate.roleset));
        self.senses.add(gold_sense.as_slice(), sense.as_slice());
        let numbered: fn(&&Argument) -> bool = |argument| ROLES[..NUMBERED_ROLES].contains(&argument.role.as_str());
        let modifier: fn(&&Argument) -> bool = |argument| argument.role.starts_with("ARGM");
        for (tally, counts) in [(&mut self.numbered, numbered), (&mut self.modifiers, modifier)] {
            let [gold, predicted] =
                [gold, predicted].map(|predicate| predicate.into_iter().flat_map(|p| &p.arguments).filter(counts));
            let gold: Vec<_> = gold.map(|argument| (positions[argument.head], &argument.role)).collect();
            tally.add(&gold, &predicted.map(|argument| (argument.head, &argument.role)).collect::<Vec<_>>());
        }
    }
}

/// The `fc` units of the document with these predicates, without the periods. EWT has no gold connectives, so the
/// built-in model finds them on either tree.
fn fc_units(document: &Document, syntax: &Syntax, predicates: Option<Vec<Predicate>>) -> Result<Vec<String>> {
    let connectives = Some(connectives::annotate(document, syntax)?);
    let document = Document { predicates, connectives, ..document.clone() };
    let Chains { frames, links, .. } = Chains::new(&document, syntax, &[]);
    Ok(frames.into_iter().map(|frame| frame.unit).chain(links.into_iter().map(|link| link.unit)).collect())
}

fn score(labeller: &Labeller, corpus: &Corpus) -> Result<Figures> {
    let documents = if corpus.parsed.is_empty() { corpus.on_gold_trees() } else { corpus.aligned() };
    let (mut verbs, mut with_copulas) = (Tallies::default(), Tallies::default());
    let (mut without_light, mut hard, mut units) = (Tallies::default(), HardSenses::default(), Tally::default());
    let (mut tokens, mut time) = (0, Duration::ZERO);
    for Aligned { gold, parsed, positions } in &documents {
        let start = Instant::now();
        let syntax = Syntax::new(parsed);
        let predicates = labeller.label(parsed, &syntax);
        time += start.elapsed();
        tokens += parsed.tokens.len();

        let gold_syntax = Syntax::new(gold);
        let gold_units = fc_units(gold, &gold_syntax, gold.predicates.clone())?;
        units.add_bags(&gold_units, &fc_units(parsed, &syntax, Some(predicates.clone()))?);

        let mut unmatched: HashMap<_, _> = predicates.iter().map(|predicate| (predicate.token, predicate)).collect();
        let pairs = gold_predicates(gold)
            .map(|gold| (gold_syntax[gold.token], Some(gold), unmatched.remove(&positions[gold.token])));
        let mut pairs: Vec<_> = pairs.collect();
        pairs.extend(unmatched.values().map(|&spurious| (syntax[spurious.token], None, Some(spurious))));
        let gold_tokens = &gold.tokens;
        for (word, gold, predicted) in pairs {
            if word.pos == Pos::Verb {
                verbs.add(gold, predicted, positions);
                if ![gold, predicted].iter().all(|predicate| predicate.is_some_and(|p| p.roleset.ends_with(".LV"))) {
                    without_light.add(gold, predicted, positions);
                }
            }
            if let Some(gold) = gold.filter(|_| word.pos == Pos::Verb) {
                hard.add(&labeller.lexicon.rolesets(&gold_tokens[gold.token], &word), gold, predicted);
            }
            if word.pos.is_verbal() || word.relation == Relation::Cop {
                with_copulas.add(gold, predicted, positions);
            }
        }
    }
    Ok(vec![
        ("documents", documents.len() as f64),
        ("sense_accuracy", verbs.senses.recall()),
        ("numbered_f1", verbs.numbered.f1()),
        ("modifier_f1", verbs.modifiers.f1()),
        ("sense_accuracy_with_copulas", with_copulas.senses.recall()),
        ("numbered_f1_with_copulas", with_copulas.numbered.f1()),
        ("numbered_f1_without_light_verbs", without_light.numbered.f1()),
        ("ambiguous_senses", hard.ambiguous.gold as f64),
        ("ambiguous_sense_accuracy", hard.ambiguous.recall()),
        ("unseen_senses", hard.unseen.gold as f64),
        ("unseen_sense_accuracy", hard.unseen.recall()),
        ("unseen_ambiguous_senses", hard.unseen_ambiguous.gold as f64),
        ("unseen_ambiguous_sense_accuracy", hard.unseen_ambiguous.recall()),
        ("described_only_senses", hard.described_only.gold as f64),
        ("described_only_sense_accuracy", hard.described_only.recall()),
        ("fc_unit_f1", units.f1()),
        ("tokens_per_second", (tokens as f64 / time.as_secs_f64()).round()),
    ])
}
