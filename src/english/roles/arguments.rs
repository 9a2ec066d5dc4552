//! The roles, and the features from which a candidate's role is told.

use super::candidates::{Candidate, MISPLACED};
use super::clauses::{Clauses, Verb};
use super::lexicon::{NUMBERED_ROLES, Roleset};
use crate::english::syntax::Pos;
use crate::support::learn::{Class, Features, combine};

/// The classes. The numbered roles come first, and last that of a word with no role.
#[rustfmt::skip]
pub(super) const ROLES: [&str; 30] = [
    "ARG0", "ARG1", "ARG2", "ARG3", "ARG4", "ARG5",
    "ARGM-ADV", "ARGM-CAU", "ARGM-COM", "ARGM-DIR", "ARGM-DIS", "ARGM-EXT", "ARGM-GOL", "ARGM-LOC", "ARGM-MNR",
    "ARGM-MOD", "ARGM-NEG", "ARGM-PRD", "ARGM-PRP", "ARGM-PRR", "ARGM-TMP",
    "R-ARG0", "R-ARG1", "R-ARG2", "R-ARGM-LOC", "R-ARGM-TMP", "C-ARG1", "C-ARG2", "C-V",
    "",
];

/// How many words between a verb and a candidate are looked at.
const MAX_BETWEEN: usize = 20;

pub(super) const NO_ROLE: Class = ROLES.len() as Class - 1;

pub(super) fn allowed_roles(roleset: &Roleset) -> impl Iterator<Item = Class> + Clone {
    (0..=NO_ROLE).filter(|&class| usize::from(class) >= NUMBERED_ROLES || roleset.allows(usize::from(class)))
}

pub(super) fn describe(clauses: &Clauses, verb: &Verb, roleset: &Roleset, candidate: &Candidate, out: &mut Features) {
    let &Candidate { token, path, .. } = candidate;
    let (word, phrase) = (&clauses.syntax[token], &clauses[token]);
    out.clear();
    if path == MISPLACED {
        out.add(80, [phrase.marker]);
        out.add(81, [phrase.marker, roleset.id]);
        out.add(82, [phrase.marker, roleset.class]);
        out.add(83, [roleset.roles_after(phrase.preposition)]);
        out.add(84, [phrase.marker, word.head.map_or(0, |object| clauses.syntax[object].pos as u64)]);
        return;
    }
    let has_subject = u64::from(verb.subject.is_some());
    out.add(0, [path, is_before(verb, token), has_subject]);
    out.add(1, [path, verb.valency, has_subject]);
    out.add(2, [path, word.tag]);
    out.add(3, [path, word.lemma]);
    out.add(4, [path, roleset.id]);
    if candidate.is_local {
        describe_place(clauses, verb, roleset, candidate, out);
    } else {
        describe_link(clauses, verb, roleset, candidate, out);
    }
    if candidate.is_distant {
        out.add(21, [roleset.id, verb.valency]);
    } else {
        describe_function(clauses, verb, roleset, candidate, out);
    }
}

/// A subject counts as before its verb even in *asked Ann*.
fn is_before(verb: &Verb, token: usize) -> u64 {
    u64::from(token < verb.token || Some(token) == verb.subject)
}

/// How a candidate outside the verb's clause is linked to it.
fn describe_link(clauses: &Clauses, verb: &Verb, roleset: &Roleset, candidate: &Candidate, out: &mut Features) {
    let (syntax, &Candidate { token, path, .. }) = (clauses.syntax, candidate);
    let (word, phrase, predicate) = (&syntax[token], &clauses[token], &syntax[verb.token]);
    let governor = syntax[verb.anchor].head.unwrap_or(verb.anchor);
    let (above, link, marker) = (&clauses[governor], syntax[verb.anchor].relation as u64, clauses[verb.anchor].marker);
    let governs = u64::from(above.object.is_some()) + 2 * u64::from(above.is_marked_passive);
    let [kind, voice, is_person] = [candidate.is_distant, verb.is_passive, phrase.is_person].map(u64::from);
    out.add(10, [path, marker, predicate.tag]);
    out.add(11, [path, syntax[governor].lemma]);
    out.add(12, [path, governs, marker]);
    out.add(13, [path, phrase.marker, is_before(verb, token)]);
    out.add(14, [path, voice, roleset.signature]);
    out.add(15, [kind, word.lemma]);
    out.add(16, [kind, link, distance(token, verb.token), is_before(verb, token)]);
    out.add(17, [kind, link, predicate.tag, syntax[governor].tag]);
    out.add(18, [kind, link, clauses.form_at(verb.token, -1)]);
    out.add(19, [kind, word.relation as u64, u64::from(verb.subject.is_some()), voice]);
    out.add(20, [kind, word.tag, u64::from(word.pos.is_nominal()), voice]);
    out.add(22, [kind, clauses.lexicon.vectors.classes(phrase.meaning)[1], link]);
    out.add(23, [path, voice, u64::from(roleset.roles[0].is_some())]);
    out.add(24, [path, u64::from(clauses.reports_speech(verb))]);
    // Another subject or a comma on the way makes a shared subject less likely.
    let between = (token.min(verb.token) + 1..token.max(verb.token)).rev().take(MAX_BETWEEN).map(|at| &syntax[at]);
    let (subjects, marks) = between.fold((0, 0), |(subjects, marks), word| {
        (subjects + u64::from(word.relation.is_subject()), marks + u64::from(word.pos == Pos::Punct))
    });
    out.add(25, [path, subjects.min(2), marks.min(2)]);
    out.add(26, [path, predicate.tag, word.head.map_or(0, |head| syntax[head].tag)]);
    out.add(27, [path, is_person]);
    out.add(28, [is_person, voice, roleset.family]);
}

/// What the candidate is to the verb, and what the roleset makes of such a phrase.
fn describe_function(clauses: &Clauses, verb: &Verb, roleset: &Roleset, candidate: &Candidate, out: &mut Features) {
    let &Candidate { token, function, .. } = candidate;
    let (word, phrase) = (&clauses.syntax[token], &clauses[token]);
    let [fine, coarse] = clauses.lexicon.vectors.classes(phrase.meaning);
    out.add(30, [function]);
    out.add(31, [function, roleset.id]);
    out.add(32, [function, roleset.id, verb.valency]);
    out.add(33, [function, roleset.signature]);
    out.add(34, [function, roleset.signature, verb.valency]);
    out.add(35, [function, roleset.class]);
    out.add(36, [function, roleset.family, verb.valency]);
    out.add(37, [function, word.lemma]);
    out.add(38, [function, word.tag, verb.valency]);
    out.add(39, [function, word.pos as u64, roleset.id]);
    out.add(40, [word.lemma]);
    out.add(41, [word.lemma, roleset.id]);
    out.add(43, [function, coarse]);
    out.add(44, [fine, word.pos as u64]);
    out.add(47, [function, coarse, roleset.signature]);
    out.add(48, [function, coarse, roleset.id]);
    // *The gun fired* and *the man fired* differ by their subjects alone.
    out.add(49, [function, u64::from(phrase.is_person), verb.valency, roleset.signature]);
    let numbers = roleset.roles.iter().fold(0, |bits, role| bits << 1 | u64::from(role.is_some()));
    out.add(61, [function, numbers, verb.valency]);
    out.add(64, [function, fine]);
    out.add(65, [function, u64::from(roleset.passive_share / 20), verb.valency]);
    if [clauses[verb.anchor].object, verb.subject].contains(&Some(token)) {
        // The other complements shift these two: *load hay on the cart*, *load the cart with hay*.
        let phrases = clauses.children_near(verb.anchor, verb.token).iter().filter(|&&child| child > verb.token);
        let next = phrases.map(|&child| clauses[child].preposition).find(|&word| word != 0).unwrap_or(0);
        out.add(62, [function, roleset.roles_after(next)]);
        out.add(63, [function, next, roleset.id]);
    }
    if phrase.preposition != 0 {
        let roles = roleset.roles_after(phrase.preposition);
        out.add(45, [roles]);
        out.add(46, [roles, function]);
    }
    for (number, tag) in roleset.roles.iter().enumerate().skip(1) {
        if let Some(tag) = *tag {
            out.add(42, [function, number as u64, tag]);
        }
    }
}

/// Where a candidate stands in the verb's own clause.
fn describe_place(clauses: &Clauses, verb: &Verb, roleset: &Roleset, candidate: &Candidate, out: &mut Features) {
    let (syntax, &Candidate { token, path, function, .. }) = (clauses.syntax, candidate);
    let (word, phrase, span) = (&syntax[token], &clauses[token], syntax.span(token));
    let gap = if token < verb.token { span.end.abs_diff(verb.token) } else { span.start.abs_diff(verb.token + 1) };
    let place = combine(is_before(verb, token), distance(gap, 0));
    out.add(50, [function, place]);
    out.add(51, [path, place, clauses.tag_at(span.start, -1)]);
    out.add(52, [syntax[span.start].form, is_before(verb, token)]);
    out.add(53, [syntax[span.start].form, word.tag, path]);
    out.add(54, [function, phrase.determiner, word.tag]);
    out.add(55, [word.lemma, place]);
    out.add(56, [roleset.id, place]);
    out.add(57, [phrase.marker, roleset.id]);
    out.add(58, [phrase.marker, roleset.signature, place]);
    out.add(59, [path, clauses.form_at(token, -1)]);
    out.add(60, [path, word.lemma, syntax[verb.anchor].pos as u64]);
}

/// 0, 1, 2 to 3, 4 to 7, and so on.
fn distance(a: usize, b: usize) -> u64 {
    u64::from(usize::BITS - a.abs_diff(b).leading_zeros()).min(5)
}
