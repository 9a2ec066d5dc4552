//! Lexical, syntactic and positional features of a relation's two arguments.

use itertools::Itertools;

use super::context::{Argument, Link, Text, name};
use crate::english::connectives::children;
use crate::english::syntax::{Pos, Relation, Syntax, Word};
use crate::support::learn::{Features, combine, hash};

const TRAITS: u32 = 1000;
const SCOPED_TRAITS: u32 = 1200;
const BAGS: u32 = 1400;
const SCOPE: u32 = BAGS + 7;
const COMPANIONS: u32 = BAGS + 10;

/// The strength of each group of features. The stronger one is, the sooner it is learned.
pub(super) struct Emphasis {
    /// Whether each feature is also added on its own, beside its combination with the scope. That is off for explicit
    /// relations, where a cue that tells one connective's senses apart misleads for another.
    pub is_shared: bool,
    scope: f32,
    bags: f32,
    measures: f32,
    style: f32,
    pub neighbours: f32,
}

impl Emphasis {
    pub const EXPLICIT: Self =
        Self { is_shared: false, scope: 6.0, bags: 0.7, measures: 2.0, style: 3.0, neighbours: 2.5 };
    pub const IMPLICIT: Self =
        Self { is_shared: true, scope: 4.0, bags: 2.0, measures: 1.5, style: 2.0, neighbours: 1.5 };
}

/// Adds the features of the two arguments, each combined with `scope`. The scope is the context in which a feature is
/// learned: the connective, or for an implicit relation whether the arguments share a sentence.
pub(super) fn describe(text: &Text<'_>, link: &Link, scope: u64, emphasis: &Emphasis, features: &mut Features) {
    let syntax = text.syntax;
    let [first, second] = &link.arguments;
    let [one, other] = [first, second].map(|argument| traits(text, argument));
    let paired = one.iter().zip(&other).take(PAIRED).map(|(&one, &other)| combine(one, other));
    let all = one.iter().chain(&other).copied().chain(paired).chain(comparisons(text, link));
    for (index, value) in (0..).zip(all) {
        if emphasis.is_shared {
            features.add(TRAITS + index, [value]);
        }
        features.add(SCOPED_TRAITS + index, [scope, value]);
    }
    for (side, argument) in (0..).zip(&link.arguments) {
        let strength = emphasis.bags / (argument.tokens.len() as f32).sqrt();
        for lemma in argument.words(syntax).map(|word| word.lemma).unique() {
            features.add_real(BAGS, [side, lemma], strength);
        }
        for tag in argument.words(syntax).map(|word| word.tag).unique() {
            features.add_real(BAGS + 1, [side, tag], strength);
        }
        let is_inside = |child: &usize| argument.tokens.binary_search(child).is_ok();
        for child in children(syntax, argument.head).filter(is_inside) {
            let Word { relation, lemma, pos, .. } = syntax[child];
            let place = combine(relation as u64, u64::from(child < argument.head));
            features.add(BAGS + 2, [side, place]);
            match relation {
                Relation::Advmod | Relation::Mark | Relation::Cc | Relation::Discourse | Relation::Aux => {
                    features.add(BAGS + 3, [side, lemma]);
                    features.add(BAGS + 4, [side, scope, lemma]);
                }
                Relation::Obl | Relation::Unmarked | Relation::Advcl => {
                    features.add(BAGS + 5, [side, place, syntax[syntax.span(child).start].form, pos as u64]);
                }
                _ => {}
            }
        }
    }
    features.add_real(SCOPE, [scope], emphasis.scope);
    for (index, value) in (0..).zip(measures(text, link)) {
        features.add_real(BAGS + 8, [scope, index], emphasis.measures * value);
        if emphasis.is_shared {
            features.add_real(BAGS + 9, [index], value);
        }
    }
    let styles = [text.style, text.style_around(link.seam())];
    for (kind, &rate) in (0..).zip(styles.as_flattened()) {
        features.add_real(BAGS + 6, [scope, kind], emphasis.style * (rate - 0.5));
    }
}

/// Describes the adverbs and conjunctions that lead up to the second argument's head. Each also counts as if it were
/// the connective, so that the rare *and they therefore left* gains from all that is known of *therefore*.
pub(super) fn describe_companions(syntax: &Syntax, link: &Link, features: &mut Features) {
    let head = link.arguments[1].head;
    for child in children(syntax, head).take_while(|&child| child < head) {
        let Word { relation, form, .. } = syntax[child];
        if matches!(relation, Relation::Advmod | Relation::Cc | Relation::Mark) && !link.connective.contains(&child) {
            features.add_real(COMPANIONS, [link.name(syntax), form], 4.0);
            features.add_real(SCOPE, [name(true, [form])], 2.0);
        }
    }
}

/// Whether the arguments share a sentence, are in neighbouring ones or are further apart, and which comes first.
fn distance(text: &Text<'_>, link: &Link) -> u64 {
    let [first, second] = &link.arguments;
    let sentences = text.syntax[first.last].sentence.abs_diff(text.syntax[second.tokens[0]].sentence);
    2 * sentences.min(2) as u64 + u64::from(first.tokens[0] > second.tokens[0])
}

pub(super) fn size(length: usize) -> u64 {
    u64::from((length + 1).ilog2())
}

/// How many of an argument's [`traits`] are also paired with those of the other argument.
const PAIRED: usize = 9;

fn traits(text: &Text<'_>, argument: &Argument) -> [u64; 20] {
    let syntax = text.syntax;
    let head = &syntax[argument.head];
    let mut opening = argument.words(syntax).filter(|word| word.pos != Pos::Punct);
    let [first, second, third] = [(); 3].map(|()| opening.next());
    let form = |word: Option<&Word>| word.map_or(0, |word| word.form);
    let tag = |word: Option<&Word>| word.map_or(0, |word| word.tag);
    let subject = argument.subject.map(|subject| &syntax[subject]);
    let determiner = argument.subject.and_then(|subject| syntax.child(subject, Relation::Det));
    let subject_kind = match subject {
        Some(word) if word.pos == Pos::Pron => word.form,
        _ => combine(tag(subject), form(determiner.map(|determiner| &syntax[determiner]))),
    };
    let sentence = text.sentence_of(argument.head);
    let is_copular = syntax.child(argument.head, Relation::Cop).is_some();
    let has = |pos: Pos| u64::from(argument.words(syntax).any(|word| word.pos == pos));
    let governor = head.head.map(|governor| &syntax[governor]);
    [
        argument.clause as u64,
        argument.tense,
        subject_kind,
        u64::from(argument.is_negated),
        combine(u64::from(is_copular), head.pos as u64),
        size(argument.tokens.len()),
        form(first),
        has(Pos::Num),
        head.relation as u64,
        head.lemma,
        subject.map_or(0, |word| word.lemma),
        combine(form(first), form(second)),
        tag(first),
        combine(tag(first), tag(second)),
        combine(combine(tag(first), tag(second)), tag(third)),
        syntax[argument.last].form,
        combine(u64::from(argument.tokens[0] <= sentence.start + 1), u64::from(argument.last + 2 >= sentence.end)),
        combine(head.relation as u64, argument.clause as u64),
        combine(argument.clause as u64, governor.map_or(0, |word| word.pos as u64 + 1)),
        combine(argument.tense, subject_kind),
    ]
}

/// What the arguments have in common, and what surrounds them.
fn comparisons(text: &Text<'_>, link: &Link) -> [u64; 11] {
    let syntax = text.syntax;
    let [first, second] = &link.arguments;
    let content = |argument: &Argument| {
        argument.words(syntax).filter(is_content).map(|word| word.lemma).sorted().dedup().collect_vec()
    };
    let (earlier, later) = (content(first), content(second));
    let is_repeated = |lemma: &u64| earlier.binary_search(lemma).is_ok();
    let shared = later.iter().filter(|lemma| is_repeated(lemma)).count();
    let [one, other] = [first, second].map(|argument| argument.subject.map(|subject| syntax[subject].lemma));
    let alike = |value: fn(&Word) -> u64| {
        first.words(syntax).zip(second.words(syntax)).take(4).take_while(|(a, b)| value(a) == value(b)).count() as u64
    };
    let form_at = |at: Option<usize>| at.and_then(|at| syntax.words().get(at)).map_or(0, |word| word.form);
    let opening = link.connective.first().map_or(second.tokens[0], |&start| start.min(second.tokens[0]));
    let next_opening = form_at(Some(text.sentence_of(second.last).end));
    let has_contrast = |argument: &Argument| {
        let is_negative = |word: &Word| word.relation == Relation::Neg || word.form == const { hash("no") };
        u64::from(argument.words(syntax).any(is_negative))
    };
    [
        distance(text, link),
        shared.min(4) as u64,
        (5 * shared / later.len().max(1)) as u64,
        combine(u64::from(one.is_some() && one == other), u64::from(other.as_ref().is_some_and(is_repeated))),
        u64::from(syntax[first.head].lemma == syntax[second.head].lemma),
        alike(|word| word.form),
        alike(|word| word.tag),
        form_at(opening.checked_sub(1)),
        next_opening,
        combine(has_contrast(first), has_contrast(second)),
        (2 * second.tokens.len() / first.tokens.len()).min(6) as u64,
    ]
}

/// Features that are used as real numbers and not put in bins. Each is near 0 for a typical relation.
fn measures(text: &Text<'_>, link: &Link) -> impl Iterator<Item = f32> {
    const KINDS: [Pos; 8] = [Pos::Noun, Pos::Propn, Pos::Pron, Pos::Num, Pos::Adj, Pos::Verb, Pos::Aux, Pos::Adv];
    let syntax = text.syntax;
    let [first, second] = &link.arguments;
    let likeness = |value: fn(&Word) -> Option<u64>| {
        let [one, other] =
            [first, second].map(|side| side.words(syntax).filter_map(value).sorted_unstable().dedup().collect_vec());
        let shared = one.iter().filter(|value| other.binary_search(value).is_ok()).count();
        3.0 * shared as f32 / ((one.len() * other.len() + 1) as f32).sqrt()
    };
    let [one, other] = [first, second].map(|argument| (argument.tokens.len() as f32 / 14.0).ln());
    let rates = link.arguments.iter().cartesian_product(KINDS).map(|(argument, pos)| {
        let count = argument.words(syntax).filter(|word| word.pos == pos).count();
        2.0 * (count as f32 / argument.tokens.len() as f32).sqrt() - 0.5
    });
    let whole = [
        likeness(|word| is_content(&word).then_some(word.lemma)) - 0.2,
        likeness(|word| Some(combine(word.tag, word.relation as u64))) - 1.0,
        one,
        other,
        other - one,
        (other - one).abs() - 0.6,
        2.0 * link.seam() as f32 / syntax.words().len() as f32 - 1.0,
    ];
    whole.into_iter().chain(rates)
}

fn is_content(word: &&Word) -> bool {
    matches!(word.pos, Pos::Noun | Pos::Propn | Pos::Verb | Pos::Adj | Pos::Other)
}
