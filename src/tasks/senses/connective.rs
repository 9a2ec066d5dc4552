//! The connective of an explicit relation, and the paper's features of it.

use std::ops::Range;

use super::context::{Link, Text};
use crate::Result;
use crate::corpus::document::{Connective, Document};
use crate::corpus::relations::Trees;
use crate::english::connectives::{Attachment, locate};
use crate::english::syntax::Syntax;
use crate::support::learn::{Features, hash};

const DEPENDENCIES: u32 = 10;
const CONSTITUENTS: u32 = 20;
const STRESSED: u32 = 30;

/// The tokens of the connective between two units, for input that does not give them.
pub(super) fn find(document: &Document, syntax: &Syntax, units: &[Vec<Range<usize>>; 2]) -> Result<Vec<usize>> {
    match marked_between(document.connectives.as_deref().unwrap_or_default(), units) {
        Some(connective) => Ok(connective.tokens.clone()),
        None => locate(document, syntax, units),
    }
}

/// The first of `marked` whose two arguments are `units`, not counting the connective's own tokens. `marked` is in text
/// order.
fn marked_between<'a>(marked: &'a [Connective], units: &[Vec<Range<usize>>; 2]) -> Option<&'a Connective> {
    let spans = || units.iter().flatten();
    let (start, end) = (spans().map(|span| span.start).min()?, spans().map(|span| span.end).max()?);
    let from = |token: usize| marked.partition_point(|connective| connective.tokens.first() < Some(&token));
    marked[from(start)..from(end)].iter().find(|Connective { tokens, arguments }| {
        let is_same = |(argument, unit): (&Vec<Range<usize>>, &Vec<Range<usize>>)| {
            let [one, other] =
                [argument, unit].map(|spans| spans.iter().cloned().flatten().filter(|token| !tokens.contains(token)));
            one.eq(other)
        };
        let mut orders = arguments.iter().flat_map(|[first, second]| [[first, second], [second, first]]);
        orders.any(|order| order.into_iter().zip(units).all(is_same))
    })
}

/// Describes the connective by its words, its neighbour, and its place in the dependency tree and in `trees`.
pub(super) fn describe(text: &Text<'_>, trees: &Trees, link: &Link, features: &mut Features) {
    let syntax = text.syntax;
    let name = link.name(syntax);
    features.add(0, [name]);
    let Some(phrase) = link.phrase() else { return };
    let tag = syntax[syntax.head_of(phrase.clone())].tag;
    let previous = phrase.start.checked_sub(1).map(|previous| &syntax[previous]);
    let (previous_word, previous_tag) = previous.map_or((0, 0), |word| (word.form, word.tag));
    for (template, value) in (1..).zip([tag, previous_word, previous_tag]) {
        features.add(template, [value]);
        features.add(template, [name, value]);
    }
    // An unseen *only if* or *shortly after* still has a familiar last word.
    features.add(4, [syntax[phrase.end - 1].form]);
    // Dependency labels are used even where there are constituents, so that the classifier also works on input without
    // those.
    describe_categories(DEPENDENCIES, name, dependency_categories(syntax, phrase.clone()), features);
    if let Some(categories) = trees.categories(phrase) {
        describe_categories(CONSTITUENTS, name, categories.map(hash), features);
    }
}

/// Adds the connective as one strong feature, so that a rare one is learned from its few examples however many other
/// features they have.
pub(super) fn stress(syntax: &Syntax, link: &Link, features: &mut Features) {
    features.add_real(STRESSED, [link.name(syntax)], 15.0);
}

fn describe_categories(templates: u32, name: u64, categories: [u64; 4], features: &mut Features) {
    for (index, &category) in (0..).zip(&categories) {
        features.add(templates, [index, category]);
        features.add(templates + 1, [index, category, name]);
        for (earlier, &other) in (0..index).zip(&categories) {
            features.add(templates + 2, [index, category, earlier, other]);
        }
    }
}

/// The labels of the phrase, of what it attaches to, and of its left and right siblings.
fn dependency_categories(syntax: &Syntax, phrase: Range<usize>) -> [u64; 4] {
    let Attachment { anchor, host, relation, .. } = Attachment::of(syntax, phrase.clone());
    let siblings = syntax.children(host);
    let left = siblings[..siblings.partition_point(|&sibling| sibling < phrase.start)].last();
    let right = siblings.get(siblings.partition_point(|&sibling| sibling < phrase.end));
    let label = |word: Option<&usize>| word.map_or(u64::MAX, |&word| syntax[word].relation as u64);
    [label(Some(&anchor)), relation as u64, label(left), label(right)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marked_connective_is_known_by_its_arguments() {
        let units = |first, second| [vec![first], vec![second]];
        // *Also while at Cambridge he made friends*, after a sentence of five tokens.
        let marked = [
            Connective { tokens: vec![5], arguments: Some(units(0..5, 6..12)) },
            Connective { tokens: vec![6], arguments: Some(units(9..12, 7..9)) },
        ];
        assert_eq!(marked_between(&marked, &units(0..5, 5..12)), Some(&marked[0]));
        assert_eq!(marked_between(&marked, &units(6..9, 9..12)), Some(&marked[1]));
        assert_eq!(marked_between(&marked, &units(0..5, 5..9)), None);
    }
}
