//! Features of where a relation lies: in its sentences, in the tree, and among the relations around it.

use itertools::Itertools;

use super::arguments::size;
use super::context::{Argument, Link, Text};
use super::cues::Cues;
use crate::english::connectives::children;
use crate::english::syntax::{Relation, Syntax};
use crate::support::learn::combine;

const EDGES: u32 = 3000;
const ATTACHMENT: u32 = 3010;
const CONNECTIVE: u32 = 3020;
const OVERLAPS: u32 = 3030;
/// How many relations on each side of one are compared with it.
const NEARBY: usize = 8;
/// Arguments that differ by this many tokens are the same but for a connective or punctuation.
const SLACK: usize = 2;

/// A document's relations in text order.
pub(super) struct Placement {
    order: Vec<usize>,
    /// Each relation's place in `order`.
    places: Vec<usize>,
}

impl Placement {
    pub fn new(links: &[Link]) -> Self {
        let order = (0..links.len()).sorted_by_key(|&index| links[index].seam()).collect_vec();
        let places = (0..links.len()).sorted_by_key(|&place| order[place]).collect();
        Self { order, places }
    }

    pub fn describe(&self, text: &Text<'_>, links: &[Link], index: usize, cues: &mut Cues<'_>) {
        let (link, place) = (&links[index], self.places[index]);
        describe_edges(text, link, cues);
        describe_attachment(text.syntax, link, cues);
        describe_connective(text.syntax, link, cues);
        let nearby = self.order[place.saturating_sub(NEARBY)..].iter().take(2 * NEARBY + 1);
        for &other in nearby.filter(|&&other| other != index) {
            describe_overlap(text.syntax, link, &links[other], cues);
        }
    }
}

/// The form and tag at a position, or zeros outside the document.
fn word_at(syntax: &Syntax, position: Option<usize>) -> (u64, u64) {
    position.and_then(|position| syntax.words().get(position)).map_or((0, 0), |word| (word.form, word.tag))
}

/// How much of its sentences each argument fills, and what stands just outside it.
fn describe_edges(text: &Text<'_>, link: &Link, cues: &mut Cues<'_>) {
    let syntax = text.syntax;
    for (side, argument) in (0..).zip(&link.arguments) {
        let (first, last, sentence) = (argument.tokens[0], argument.last, text.sentence_of(argument.head));
        let (next_form, next_tag) = word_at(syntax, Some(last + 1));
        let values = [
            (syntax[last].sentence - syntax[first].sentence).min(2) as u64,
            u64::from(last + 1 - first > argument.tokens.len() + link.connective.len()),
            size(first.saturating_sub(sentence.start)),
            size(sentence.end.saturating_sub(last + 1)),
            word_at(syntax, first.checked_sub(1)).0,
            next_form,
            combine(syntax[last].form, next_tag),
            size(argument.subject.unwrap_or(argument.head) - first),
        ];
        (0..).zip(values).for_each(|(kind, value)| cues.add(EDGES, [side, kind, value]));
    }
}

/// What the second argument depends on, and its place in any list of conjuncts.
fn describe_attachment(syntax: &Syntax, link: &Link, cues: &mut Cues<'_>) {
    let [first, second] = &link.arguments;
    let (governor, relation) = (syntax[second.head].head, syntax[second.head].relation as u64);
    let governor_place = |governor: usize| match governor {
        _ if governor == first.head => 1,
        _ if first.has(governor) => 2,
        _ if Some(governor) == syntax[first.head].head => 3,
        _ => 4,
    };
    let place_in_list = |governor: usize| {
        let conjuncts = || children(syntax, governor).filter(|&child| syntax[child].relation == Relation::Conj);
        let earlier = conjuncts().filter(|&conjunct| conjunct < second.head).count().min(2);
        1 + 2 * earlier as u64 + u64::from(conjuncts().any(|conjunct| conjunct > second.head))
    };
    let values = [
        combine(relation, governor.map_or(0, governor_place)),
        combine(relation, word_at(syntax, governor).1),
        governor.map_or(0, |governor| syntax[governor].lemma),
        governor.map_or(0, place_in_list),
        combine(syntax[first.head].relation as u64, word_at(syntax, syntax[first.head].head).1),
        size(second.tokens[0].saturating_sub(first.last + 1)),
    ];
    (0..).zip(values).for_each(|(kind, value)| cues.add(ATTACHMENT, [kind, value]));
}

/// The words around the connective, which tell *as big as he was* from *as he was late*.
fn describe_connective(syntax: &Syntax, link: &Link, cues: &mut Cues<'_>) {
    let Some(phrase) = link.phrase() else { return };
    let [first, second] = link.arguments.each_ref().map(|argument| argument.tokens[0]);
    let before = |distance: usize| word_at(syntax, phrase.start.checked_sub(distance));
    let after = |distance: usize| word_at(syntax, Some(phrase.end - 1 + distance));
    let order = [phrase.start > second, first > second, link.is_between_sentences(syntax)];
    let values = [
        after(1).0,
        after(1).1,
        combine(after(1).0, after(2).0),
        combine(before(1).1, after(1).1),
        before(2).0,
        order.into_iter().map(u64::from).fold(0, combine),
        u64::from((1..=8).any(|distance| before(distance).0 == syntax[phrase.start].form)),
    ];
    (0..).zip(values).for_each(|(kind, value)| cues.add(CONNECTIVE, [kind, value]));
    (1..=4).for_each(|distance| cues.add(CONNECTIVE + 1, [after(distance).0]));
}

/// How another relation's arguments overlap this one's. If the next relation takes up only the first argument, for
/// example, the second was an aside.
fn describe_overlap(syntax: &Syntax, link: &Link, other: &Link, cues: &mut Cues<'_>) {
    let pairs = other.arguments.iter().cartesian_product(&link.arguments);
    let pattern = pairs.fold(0, |pattern, (theirs, own)| 8 * pattern + overlap(own, theirs) as u64);
    if pattern != 0 {
        cues.add_real(OVERLAPS, [pattern, u64::from(other.is_between_sentences(syntax))], 1.0);
        cues.add_real(OVERLAPS + 1, [pattern, other.name(syntax)], 1.0);
    }
}

enum Overlap {
    None,
    Same,
    Contains,
    Within,
    Crosses,
}

/// How `one` lies with respect to `other`.
fn overlap(one: &Argument, other: &Argument) -> Overlap {
    let shared = one.tokens.iter().filter(|&&token| other.has(token)).count();
    match [one, other].map(|argument| argument.tokens.len() > shared + SLACK) {
        _ if shared == 0 => Overlap::None,
        [false, false] => Overlap::Same,
        [true, false] => Overlap::Contains,
        [false, true] => Overlap::Within,
        [true, true] => Overlap::Crosses,
    }
}
