//! What `--units plain` does differently from the paper's units.

use hashbrown::HashSet;

use super::frames::{Frame, event_predicates, is_negated, sense_and_particle, with_gaps};
use crate::corpus::document::{Document, Mention, Predicate};
use crate::english::syntax::{Pos, Relation, Syntax};

/// A frame for each verb, in text order: its sense, then in brackets any negation and a phrasal verb's particle.
pub(super) fn frames<'a>(document: &'a Document, syntax: &Syntax, gaps: &[usize]) -> Vec<Frame<'a>> {
    let frame = |predicate: &'a Predicate| {
        let (mut unit, particle) = sense_and_particle(document, predicate);
        for word in is_negated(syntax, predicate).then_some("not").into_iter().chain(particle.as_deref()) {
            unit.extend(["(", word, ")"]);
        }
        Frame { unit, tokens: predicate.token..=predicate.token, predicates: vec![predicate] }
    };
    with_gaps(event_predicates(document, syntax, gaps).map(frame).collect(), gaps)
}

/// For *Ann* in *Tom and Ann*, that is *Tom*. A word that is conjoined with no noun phrase is its own.
pub(super) fn first_conjunct(syntax: &Syntax, word: usize) -> usize {
    let is_conjunct = syntax[word].relation == Relation::Conj && syntax.subject(word).is_none();
    syntax[word].head.filter(|&first| is_conjunct && syntax[first].pos.is_nominal()).unwrap_or(word)
}

/// The nouns and pronouns that head no mention of `entities`, each as a mention. One such mention can take part in two
/// events: *Tom was arrested and convicted*.
pub(super) fn lone_mentions(syntax: &Syntax, entities: &[Vec<Mention>]) -> Vec<Mention> {
    let linked: HashSet<usize> =
        entities.iter().flatten().map(|mention| syntax.head_of(mention.span.clone())).collect();
    let is_lone = |&word: &usize| {
        // A relative pronoun takes part in the same events as its noun.
        let is_relative = syntax[word].pos == Pos::Pron
            && syntax[word].head.is_some_and(|verb| syntax[verb].relation == Relation::Relcl)
            && syntax[word].head.is_some_and(|verb| syntax.span(verb).start + 1 >= word);
        syntax[word].pos.is_nominal() && !is_relative && !linked.contains(&word)
    };
    (0..syntax.words().len()).filter(is_lone).map(|word| Mention { span: word..word + 1 }).collect()
}
