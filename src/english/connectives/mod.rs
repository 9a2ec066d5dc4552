//! Finds the words that link two clauses, such as *but*, and the two stretches of text that each links (its arguments).
//!
//! Every occurrence of a phrase from `lexicon` is a *candidate*. A classifier then keeps the *and* of *she left and he
//! stayed*, but not that of *salt and pepper*.

mod attachment;
mod features;
mod lexicon;
mod locate;
mod training;

use crate::Result;
use crate::corpus::document::{Connective, Document};
use crate::english::syntax::Syntax;
use crate::support::assets::english_asset;
use crate::support::learn::{Asset, Features, Weights};
pub(crate) use attachment::{Attachment, Clause, arguments, children};
use lexicon::{Candidate, Class, candidates};
pub(crate) use locate::locate;
pub(crate) use training::{evaluate, train};

static WEIGHTS: Asset = Asset::new(english_asset!(bytes "connectives.bin"));

/// A candidate is a connective if its log odds are above this. A threshold a little below even odds gives the best F1.
const THRESHOLD: f32 = -0.4;

/// The second half of a pair such as *if … then* is looked for among this many candidates after the first.
const PAIR_REACH: usize = 8;

/// The connectives of a parsed document, in text order, each with its arguments.
pub(crate) fn annotate(document: &Document, syntax: &Syntax) -> Result<Vec<Connective>> {
    Ok(find(WEIGHTS.get()?, document, syntax))
}

fn find(weights: &Weights, document: &Document, syntax: &Syntax) -> Vec<Connective> {
    let mut features = Features::default();
    let (mut connectives, mut kept) = (Vec::new(), Vec::new());
    for sentence in &document.sentences {
        kept.clear();
        kept.extend(candidates(syntax, sentence.clone()).filter(|candidate| {
            candidate.phrase.class == Class::Opener || {
                features::describe(document, syntax, candidate, &mut features);
                weights.score(&features) > THRESHOLD
            }
        }));
        join_pairs(syntax, &kept, &mut connectives);
    }
    let with_arguments =
        |tokens: Vec<usize>| Connective { arguments: Some(arguments(document, syntax, &tokens)), tokens };
    connectives.into_iter().map(with_arguments).collect()
}

/// Makes one connective of each pair such as *if … then*. A first half that cannot stand alone, such as *either*, is
/// dropped if it has no second half.
fn join_pairs(syntax: &Syntax, kept: &[Candidate], connectives: &mut Vec<Vec<usize>>) {
    let mut is_second_half = vec![false; kept.len()];
    for (index, first) in kept.iter().enumerate() {
        if is_second_half[index] {
            continue;
        }
        let completes = |&later: &usize| {
            !is_second_half[later]
                && lexicon::second_halves(first.phrase.name).contains(&kept[later].phrase.name)
                && are_paired(syntax, first, &kept[later])
        };
        let mut tokens: Vec<_> = first.span.clone().collect();
        match (index + 1..kept.len()).take(PAIR_REACH).find(completes) {
            Some(second) => {
                is_second_half[second] = true;
                tokens.extend(kept[second].span.clone());
            }
            None if first.phrase.class == Class::Opener => continue,
            None => {}
        }
        connectives.push(tokens);
    }
}

/// Whether the clause of one half depends on the clause of the other.
fn are_paired(syntax: &Syntax, first: &Candidate, second: &Candidate) -> bool {
    let [one, other] = [first, second].map(|half| Attachment::of(syntax, half.span.clone()));
    match first.phrase.class {
        Class::Opener => other.governor.is_some_and(|governor| syntax.span(governor).contains(&first.span.start)),
        _ => one.governor == Some(other.host),
    }
}

#[cfg(test)]
mod tests;
