//! The paper's features of an explicit connective.

use std::ops::Range;

use super::context::{Link, Text};
use crate::annotate::connectives::Attachment;
use crate::annotate::syntax::Syntax;
use crate::corpus::relations::Trees;
use crate::learn::{Features, hash};

/// Describes the connective by its words, its neighbour and its place in `trees`, or else in the dependency tree.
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
    let categories =
        trees.categories(phrase.clone()).map_or_else(|| dependency_categories(syntax, phrase), |all| all.map(hash));
    for (index, &category) in categories.iter().enumerate() {
        features.add(5, [index as u64, category]);
        features.add(6, [index as u64, category, name]);
        for (earlier, &other) in categories[..index].iter().enumerate() {
            features.add(7, [index as u64, category, earlier as u64, other]);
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
