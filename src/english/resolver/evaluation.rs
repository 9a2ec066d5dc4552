//! The figures that `annotator eval coreference` prints. `docs/coreference.md` defines them.

use std::path::Path;

use hashbrown::HashMap;
use itertools::Itertools;

use super::lexicon::Form;
use super::network::Network;
use super::phrases::{Phrase, Phrases};
use super::quotations::{self, Paragraphs};
use super::ranker::Ranker;
use super::training::{NETWORK, WEIGHTS, with_gold_chains};
use super::{Problem, Scorer, candidates};
use crate::Result;
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::Syntax;
use crate::english::training::{Corpus, Figures, read_weights};
use crate::english::{connectives, roles, views};
use crate::support::error::AtPath;
use crate::support::unit::View;

/// Scores the weights in `assets`, or those built in, on the parser's trees if there are any.
pub(crate) fn evaluate(corpus: &Corpus, assets: Option<&Path>) -> Result<Figures> {
    let read = |assets: &Path| -> Result<_> {
        let path = assets.join(NETWORK);
        Ok((read_weights(assets, WEIGHTS)?, Network::from_bytes(&std::fs::read(&path).at(&path)?)?))
    };
    let trained = assets.map(read).transpose()?;
    let ranker = match &trained {
        Some((weights, network)) => Ranker { weights, network: Some(network) },
        None => Ranker::shipped()?,
    };
    let (mut scorer, mut pairs) = (Scorer::default(), EventPairs::default());
    let (mut quoted, mut ambiguous) = (QuotedPronouns::default(), AmbiguousPronouns::default());
    for aligned in if corpus.parsed.is_empty() { corpus.on_gold_trees() } else { corpus.aligned() } {
        let mut document = with_gold_chains(&aligned);
        let (key, syntax) = (document.entities.take().unwrap_or_default(), Syntax::new(&document));
        let problem = Problem::new(&document, &syntax, None)?;
        let found = problem.solve(ranker);
        ambiguous.add(&problem.phrases, &syntax, &key, &found);
        scorer.add_without_singletons(&key, &found);
        quoted.add(&document, &syntax, &key, &found);
        pairs.add(&event_chains(aligned.gold.clone())?, &event_chains(Document { entities: Some(found), ..document })?);
    }
    let scores = scorer.scores();
    Ok(vec![
        ("muc", scores.muc),
        ("b3", scores.b3),
        ("ceafe", scores.ceafe),
        ("conll", scores.conll),
        ("quoted_pronouns", percent(quoted.right, quoted.all)),
        ("ambiguous_pronouns", percent(ambiguous.right, ambiguous.all)),
        ("ec_pairs", percent(2 * pairs.shared, pairs.all)),
    ])
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// Counts *I* and *you* inside quotation marks, and those that were given to the right person.
#[derive(Default)]
pub(super) struct QuotedPronouns {
    pub right: usize,
    pub all: usize,
}

impl QuotedPronouns {
    /// Linking such pronouns to each other does not say who is meant, so only a chain's other mentions identify it.
    pub fn add(&mut self, document: &Document, syntax: &Syntax, key: &[Vec<Mention>], found: &[Vec<Mention>]) {
        let mut is_quoted = vec![false; document.tokens.len()];
        for quotation in quotations::find(document, syntax, &Paragraphs::new(document)) {
            is_quoted[quotation].fill(true);
        }
        let is_counted = |Mention { span }: &Mention| {
            let form = Form::of_pronoun(syntax[span.start].form);
            span.len() == 1 && is_quoted[span.start] && matches!(form, Some((Form::I | Form::You, _)))
        };
        let head = |mention: &Mention| syntax.head_of(mention.span.clone());
        let mut person_of = HashMap::new();
        for (person, chain) in key.iter().enumerate().filter(|(_, chain)| !chain.iter().all(is_counted)) {
            self.all += chain.iter().filter(|mention| is_counted(mention)).count();
            person_of.extend(chain.iter().map(|mention| (head(mention), person)));
        }
        for chain in found {
            let people = |counted: bool| {
                let mentions = chain.iter().filter(move |mention| is_counted(mention) == counted);
                mentions.filter_map(|mention| person_of.get(&head(mention)))
            };
            let commonest = people(false).sorted().dedup_with_count().max().map(|(_, person)| person);
            self.right += people(true).filter(|&person| Some(person) == commonest).count();
        }
    }
}

/// Counts the third-person pronouns that could refer to two entities or more, and those that were given the right one.
#[derive(Default)]
pub(super) struct AmbiguousPronouns {
    pub right: usize,
    pub all: usize,
}

impl AmbiguousPronouns {
    /// A pronoun is judged by the nearest noun before it in its chain, since another pronoun does not say who is meant.
    pub fn add(&mut self, phrases: &Phrases, syntax: &Syntax, key: &[Vec<Mention>], found: &[Vec<Mention>]) {
        let head = |mention: &Mention| syntax.head_of(mention.span.clone());
        let is_noun = |head: usize| Form::of_pronoun(syntax[head].form).is_none();
        let nouns_before = |chains: &[Vec<Mention>]| {
            let mut nouns = HashMap::new();
            for chain in chains {
                let mut latest = None;
                for head in chain.iter().map(head).sorted() {
                    nouns.extend(latest.map(|noun| (head, noun)));
                    latest = Some(head).filter(|&head| is_noun(head)).or(latest);
                }
            }
            nouns
        };
        let (wanted, given) = (nouns_before(key), nouns_before(found));
        let entity_of: HashMap<_, _> =
            key.iter().flat_map(|chain| chain.iter().map(|mention| (head(mention), head(&chain[0])))).collect();
        let entity = |head: usize| entity_of.get(&head).copied().unwrap_or(head);
        for (index, pronoun) in phrases.all.iter().enumerate() {
            if !matches!(pronoun.form, Form::He | Form::She | Form::It | Form::They)
                || !wanted.contains_key(&pronoun.head)
            {
                continue;
            }
            let near = phrases.all[..index].iter().rev().take(candidates::WINDOW);
            let near = near.filter(|phrase| phrase.head < pronoun.head && phrase.sentence + 2 >= pronoun.sentence);
            let agrees = |phrase: &&Phrase| !phrase.form.is_participant() && candidates::suits(phrase, pronoun);
            if !near.filter(agrees).map(|phrase| entity(phrase.head)).all_equal() {
                self.all += 1;
                self.right +=
                    usize::from(given.get(&pronoun.head).is_some_and(|&noun| entity(noun) == entity(pronoun.head)));
            }
        }
    }
}

/// The document's `ec` sequences, with the built-in roles and connectives in place of any of its own.
fn event_chains(mut document: Document) -> Result<Vec<String>> {
    let syntax = Syntax::new(&document);
    document.predicates = Some(roles::annotate(&document, &syntax)?);
    document.connectives = Some(connectives::annotate(&document, &syntax)?);
    let chains = views::chains(&document, Some(&syntax), &[View::Ec]).into_iter().flatten();
    Ok(chains.filter(|chain| chain.frames > 1).map(|chain| chain.units).collect())
}

/// Counts the pairs of neighbouring units in two sets of sequences, and those that both have.
#[derive(Default)]
pub(super) struct EventPairs {
    pub shared: usize,
    pub all: usize,
}

impl EventPairs {
    pub fn add(&mut self, key: &[String], found: &[String]) {
        let [key, found] = [key, found]
            .map(|chains| chains.iter().flat_map(|chain| chain.split(' ').tuple_windows::<(_, _)>()).counts());
        self.all += key.values().chain(found.values()).sum::<usize>();
        self.shared +=
            key.iter().map(|(pair, &count)| found.get(pair).map_or(0, |&other| count.min(other))).sum::<usize>();
    }
}
