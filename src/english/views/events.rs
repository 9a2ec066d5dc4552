//! The `events` view: the verbs of which an entity is the subject or the object.

use itertools::Itertools;

use super::frames::is_main_verb;
use super::plain::first_conjunct;
use super::{Unit, Units, lemma_word};
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::{Relation, Syntax};
use crate::support::unit::GAP;
use crate::support::view::UnitStyle;

/// The chain of the entity with these mentions. Each token among `gaps` adds the unit `_`.
pub(super) fn chain(
    document: &Document,
    syntax: &Syntax,
    mentions: &[Mention],
    gaps: &[usize],
    style: UnitStyle,
) -> Units {
    let mut events = Vec::new();
    for head in mentions.iter().map(|mention| syntax.head_of(mention.span.clone())) {
        let head = if style == UnitStyle::Plain { first_conjunct(syntax, head) } else { head };
        events.extend(event(document, syntax, head));
        if style == UnitStyle::Plain {
            events.extend(conjoined_events(document, syntax, head));
        }
    }
    events.retain(|(verb, _)| !gaps.contains(verb));
    events.extend(gaps.iter().map(|&gap| (gap, GAP.into())));
    events.sort_by_key(|&(verb, _)| verb);
    events.dedup();
    let frames = events.iter().map(|(verb, _)| verb).dedup().count();
    Units { list: events.into_iter().map(|(verb, unit)| Unit::at(verb, unit)).collect(), frames }
}

/// If the word is a subject, the events of the verbs that share it: `convict#obj` for *Tom was arrested and convicted*.
fn conjoined_events(document: &Document, syntax: &Syntax, word: usize) -> impl Iterator<Item = (usize, String)> {
    let first = syntax[word].head.filter(|_| syntax[word].relation.is_subject());
    let verbs = first.into_iter().flat_map(|first| syntax.children_by(first, Relation::Conj));
    verbs.filter(|&verb| is_main_verb(document, syntax, verb) && syntax.subject(verb).is_none()).map(move |verb| {
        let has = |relation| syntax.child(verb, relation).is_some();
        let shares_passive = syntax[word].relation == Relation::NsubjPass && !has(Relation::Aux) && !has(Relation::Obj);
        let is_passive = has(Relation::AuxPass) || (shares_passive && document.tokens[verb].xpos == "VBN");
        (verb, format!("{}#{}", lemma_word(document, verb), if is_passive { "obj" } else { "subj" }))
    })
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
