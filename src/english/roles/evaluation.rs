//! Compares the labeller's predicates with gold ones. Nothing of the gold layer is shown to it.

use std::path::Path;
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::Labeller;
use super::arguments::ROLES;
use super::lexicon::NUMBERED_ROLES;
use super::training::{ROLES_FILE, SENSES_FILE, gold_predicates, read_lexicon};
use crate::Result;
use crate::corpus::document::{Argument, Predicate};
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::english::training::{Aligned, Corpus, Figures, read_weights};

/// Scores the weights in `assets`, or those built in, on the parser's trees if the corpus has any.
pub(crate) fn evaluate(corpus: &Corpus, assets: Option<&Path>) -> Result<Figures> {
    let Some(assets) = assets else { return Ok(score(&Labeller::built_in()?, corpus)) };
    let (senses, roles) = (read_weights(assets, SENSES_FILE)?, read_weights(assets, ROLES_FILE)?);
    Ok(score(&Labeller { lexicon: &read_lexicon(assets)?, senses: &senses, roles: &roles }, corpus))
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

    fn recall(&self) -> f64 {
        100.0 * self.correct as f64 / self.gold.max(1) as f64
    }

    fn f1(&self) -> f64 {
        200.0 * self.correct as f64 / (self.gold + self.predicted).max(1) as f64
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

fn score(labeller: &Labeller, corpus: &Corpus) -> Figures {
    let documents = if corpus.parsed.is_empty() { corpus.on_gold_trees() } else { corpus.aligned() };
    let (mut verbs, mut with_copulas) = (Tallies::default(), Tallies::default());
    let (mut tokens, mut time) = (0, Duration::ZERO);
    for Aligned { gold, parsed, positions } in &documents {
        let start = Instant::now();
        let syntax = Syntax::new(parsed);
        let predicates = labeller.label(parsed, &syntax);
        time += start.elapsed();
        tokens += parsed.tokens.len();

        let gold_syntax = Syntax::new(gold);
        let mut unmatched: HashMap<_, _> = predicates.iter().map(|predicate| (predicate.token, predicate)).collect();
        let pairs = gold_predicates(gold)
            .map(|gold| (gold_syntax[gold.token], Some(gold), unmatched.remove(&positions[gold.token])));
        let mut pairs: Vec<_> = pairs.collect();
        pairs.extend(unmatched.values().map(|&spurious| (syntax[spurious.token], None, Some(spurious))));
        for (word, gold, predicted) in pairs {
            if word.pos == Pos::Verb {
                verbs.add(gold, predicted, positions);
            }
            if word.pos.is_verbal() || word.relation == Relation::Cop {
                with_copulas.add(gold, predicted, positions);
            }
        }
    }
    vec![
        ("documents", documents.len() as f64),
        ("sense_accuracy", verbs.senses.recall()),
        ("numbered_f1", verbs.numbered.f1()),
        ("modifier_f1", verbs.modifiers.f1()),
        ("sense_accuracy_with_copulas", with_copulas.senses.recall()),
        ("numbered_f1_with_copulas", with_copulas.numbered.f1()),
        ("tokens_per_second", (tokens as f64 / time.as_secs_f64()).round()),
    ]
}
