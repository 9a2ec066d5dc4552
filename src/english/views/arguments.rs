//! The `arguments` view: events, the head words of their arguments with those words' modifiers, and each sentence's sentiment.

use itertools::Itertools;

use super::chains::Chains;
use super::{Unit, Units, lemma_word, roles, sentiment};
use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::unit::{ARGUMENT_MARK, GAP};

/// The units in text order. `chains` must be in plain units.
pub(super) fn chain(document: &Document, syntax: &Syntax, chains: &Chains) -> Units {
    let mut list = Vec::new();
    for (sentence, frames) in &chains.frames.iter().chunk_by(|frame| syntax[frame.start()].sentence) {
        let (start, mut heads) = (list.len(), Vec::new());
        for frame in frames {
            list.push(Unit::at(frame.start(), &frame.unit));
            let arguments = frame.predicates.iter().flat_map(|predicate| &predicate.arguments);
            let arguments = arguments.filter(|argument| !matches!(&*argument.role, "ARGM-DIS" | "ARGM-NEG"));
            heads.extend(arguments.map(|argument| roles::head(syntax, argument)));
        }
        // A party is not much of an argument until it is a surprise party.
        for relations in [&[Relation::Conj, Relation::Nmod][..], &[Relation::Amod, Relation::Compound]] {
            let children = heads.iter().flat_map(|&head| syntax.children(head));
            let added = children.copied().filter(|&word| relations.contains(&syntax[word].relation)).collect_vec();
            heads.extend(added);
        }
        // Names and pronouns say who took part, but not what kind of event it was.
        let words = heads.into_iter().filter(|&word| matches!(syntax[word].pos, Pos::Noun | Pos::Adj | Pos::Adv));
        list.extend(
            words
                .sorted_unstable()
                .dedup()
                .map(|word| Unit::at(word, format!("{ARGUMENT_MARK}{}", lemma_word(document, word)))),
        );
        list[start..].sort_by_key(|unit| *unit.tokens.start());
        if list[start..].iter().any(|unit| unit.text != GAP) {
            list.extend(sentiment::of_sentence(syntax, document.sentences[sentence].clone()));
        }
    }
    Units { list, frames: chains.frames.len() }
}
