//! Labels a verb's candidate arguments, each numbered role at most once.

use super::candidates::Candidate;
use super::clauses::{Clauses, Verb};
use super::lexicon::{NUMBERED_ROLES, Roleset};
use crate::corpus::document::Argument;
use crate::english::syntax::Relation;
use crate::support::learn::{Class, Features, Weights, combine};

/// The classes. The numbered roles come first, and last that of a word with no role.
#[rustfmt::skip]
pub(super) const ROLES: [&str; 30] = [
    "ARG0", "ARG1", "ARG2", "ARG3", "ARG4", "ARG5",
    "ARGM-ADV", "ARGM-CAU", "ARGM-COM", "ARGM-DIR", "ARGM-DIS", "ARGM-EXT", "ARGM-GOL", "ARGM-LOC", "ARGM-MNR",
    "ARGM-MOD", "ARGM-NEG", "ARGM-PRD", "ARGM-PRP", "ARGM-PRR", "ARGM-TMP",
    "R-ARG0", "R-ARG1", "R-ARG2", "R-ARGM-LOC", "R-ARGM-TMP", "C-ARG1", "C-ARG2", "C-V",
    "",
];

pub(super) const NO_ROLE: Class = ROLES.len() as Class - 1;

pub(super) fn allowed_roles(roleset: &Roleset) -> impl Iterator<Item = Class> {
    (0..=NO_ROLE).filter(|&class| usize::from(class) >= NUMBERED_ROLES || roleset.allows(usize::from(class)))
}

pub(super) fn describe(clauses: &Clauses, verb: &Verb, roleset: &Roleset, candidate: &Candidate, out: &mut Features) {
    let syntax = clauses.syntax;
    let &Candidate { token, path, function, .. } = candidate;
    let (word, phrase) = (&syntax[token], &clauses[token]);
    let (predicate, clause) = (&syntax[verb.token], &clauses[verb.anchor]);
    let is_before = u64::from(token < verb.token);
    let voice = u64::from(verb.is_passive);
    let has_subject = u64::from(verb.subject.is_some());
    out.clear();
    out.add(0, [path, is_before, has_subject]);
    out.add(1, [path, verb.valency, has_subject]);
    out.add(2, [path, word.tag]);
    out.add(3, [path, word.lemma]);
    out.add(4, [path, roleset.id]);

    if !candidate.is_local {
        let governor = syntax[verb.anchor].head.unwrap_or(verb.anchor);
        let (above, link) = (&clauses[governor], syntax[verb.anchor].relation as u64);
        let governs = u64::from(above.object.is_some()) + 2 * u64::from(above.is_marked_passive);
        let kind = u64::from(candidate.is_distant);
        out.add(10, [path, clause.marker, predicate.tag]);
        out.add(11, [path, syntax[governor].lemma]);
        out.add(12, [path, governs, clause.marker]);
        out.add(13, [path, phrase.marker, is_before]);
        out.add(14, [path, voice, roleset.signature]);
        out.add(15, [kind, word.lemma]);
        out.add(16, [kind, link, distance(token, verb.token), is_before]);
        out.add(17, [kind, link, predicate.tag, syntax[governor].tag]);
        out.add(18, [kind, link, clauses.form_at(verb.token, -1)]);
        out.add(19, [kind, word.relation as u64, has_subject, voice]);
        out.add(20, [kind, word.tag, u64::from(word.pos.is_nominal()), voice]);
    }
    if candidate.is_distant {
        out.add(21, [roleset.id, verb.valency]);
        return;
    }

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
    for (number, tag) in roleset.roles.iter().enumerate().skip(1) {
        if let Some(tag) = *tag {
            out.add(42, [function, number as u64, tag]);
        }
    }
    if candidate.is_local {
        let span = syntax.span(token);
        let gap = if token < verb.token { span.end.abs_diff(verb.token) } else { span.start.abs_diff(verb.token + 1) };
        let place = combine(is_before, distance(gap, 0));
        out.add(50, [function, place]);
        out.add(51, [path, place, clauses.tag_at(span.start, -1)]);
        out.add(52, [syntax[span.start].form, is_before]);
        out.add(53, [syntax[span.start].form, word.tag, path]);
        out.add(54, [function, phrase.determiner, word.tag]);
        out.add(55, [word.lemma, place]);
        out.add(56, [roleset.id, place]);
        out.add(57, [phrase.marker, roleset.id]);
        out.add(58, [phrase.marker, roleset.signature, place]);
        out.add(59, [path, clauses.form_at(token, -1)]);
        out.add(60, [path, word.lemma, syntax[verb.anchor].pos as u64]);
    }
}

/// 0, 1, 2 to 3, 4 to 7, and so on.
fn distance(a: usize, b: usize) -> u64 {
    u64::from(usize::BITS - a.abs_diff(b).leading_zeros()).min(5)
}

/// The roles of a verb's candidates, in text order. The surest choices are made first.
pub(super) fn label(
    weights: &Weights,
    clauses: &Clauses,
    verb: &Verb,
    roleset: &Roleset,
    candidates: &[Candidate],
    features: &mut Features,
) -> Vec<Argument> {
    let mut choices = Vec::new();
    for candidate in candidates {
        describe(clauses, verb, roleset, candidate, features);
        let mut scores = [0.0; ROLES.len()];
        weights.add_scores(features, &mut scores);
        let margins =
            allowed_roles(roleset).map(usize::from).map(|role| (scores[role] - scores[ROLES.len() - 1], role));
        choices.extend(margins.filter(|choice| choice.0 > 0.0).map(|(margin, role)| (margin, role, candidate.token)));
    }
    choices.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen: Vec<(usize, usize)> = Vec::new();
    for (_, role, token) in choices {
        let conflicts = |&(other, other_role): &(usize, usize)| {
            other == token || other_role == role && role < NUMBERED_ROLES && !form_one_clause(clauses, token, other)
        };
        if !chosen.iter().any(conflicts) {
            chosen.push((token, role));
        }
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|(head, role)| Argument::new(ROLES[role], head, None)).collect()
}

/// In *want him to go* one argument has two heads, the object and the open complement.
fn form_one_clause(clauses: &Clauses, a: usize, b: usize) -> bool {
    let (first, second) = (&clauses.syntax[a.min(b)], &clauses.syntax[a.max(b)]);
    first.head == second.head && (first.relation, second.relation) == (Relation::Obj, Relation::Xcomp)
}
