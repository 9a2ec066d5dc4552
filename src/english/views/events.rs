//! The `events` view: the verbs of which an entity is the subject or the object.

use itertools::Itertools;

use super::frames::is_main_verb;
use super::{Chain, Sequence, lemma_word};
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::{Relation, Syntax};
use crate::support::unit::GAP;

/// The chain of the entity with these mentions. Each token among `gaps` adds the unit `_`.
pub(super) fn chain(document: &Document, syntax: &Syntax, mentions: &[Mention], gaps: &[usize]) -> Chain<Sequence> {
    let heads = mentions.iter().map(|mention| syntax.head_of(mention.span.clone()));
    let events = heads.filter_map(|head| event(document, syntax, head)).filter(|(verb, _)| !gaps.contains(verb));
    let mut events: Vec<_> = events.chain(gaps.iter().map(|&gap| (gap, GAP.into()))).collect();
    events.sort_by_key(|&(verb, _)| verb);
    events.dedup();
    let frames = events.iter().map(|(verb, _)| verb).dedup().count();
    Chain { units: events.into_iter().map(|(_, unit)| unit).collect(), frames }
}

/// If the word is a verb's subject or object: that verb, and a unit such as `rob#obj`.
pub(crate) fn event(document: &Document, syntax: &Syntax, word: usize) -> Option<(usize, String)> {
    let head = syntax[word].head?;
    let copula = || syntax.child(head, Relation::Cop);
    let (verb, dependency) = match syntax[word].relation {
        Relation::Nsubj if syntax[head].pos.is_verbal() => (head, "subj"),
        Relation::Nsubj | Relation::NsubjOuter => (copula()?, "subj"),
        Relation::NsubjPass | Relation::Obj => (head, "obj"),
        _ => return None,
    };
    is_main_verb(document, syntax, verb).then(|| (verb, format!("{}#{dependency}", lemma_word(document, verb))))
}
