//! Finds a document's frames. Each is a verb's sense, followed by the words that change its meaning: `like.01(not)`.
//! Verbs that stand close together make one *compound* frame: `eat.01-drink.01`.

use std::ops::RangeInclusive;

use super::{lemma_word, unit_word};
use crate::corpus::document::{Document, Predicate};
use crate::english::syntax::{Pos, Relation, Syntax};
use crate::support::limits::MAX_TOKEN_BYTES;
use crate::support::unit::{self, GAP};

/// PropBank's senses for auxiliaries.
const AUXILIARIES: [&str; 3] = ["be.03", "do.01", "have.01"];
/// Prepositions that Universal Dependencies tags as subordinators before a gerund: *insist on leaving*.
const BEFORE_GERUNDS: [&str; 10] = ["about", "against", "at", "for", "from", "in", "into", "of", "on", "with"];

/// One verb, or a compound of several.
pub(crate) struct Frame<'a> {
    pub unit: String,
    /// The positions from its first verb to its last.
    pub tokens: RangeInclusive<usize>,
    /// Empty for the gap of a query.
    pub predicates: Vec<&'a Predicate>,
}

impl Frame<'_> {
    pub fn start(&self) -> usize {
        *self.tokens.start()
    }
}

/// The frames in text order. `gaps` lists the tokens that stand for a query's gaps, each of which gives the unit `_`.
pub(crate) fn frames<'a>(document: &'a Document, syntax: &Syntax, gaps: &[usize]) -> Vec<Frame<'a>> {
    let mut frames: Vec<Frame> = Vec::new();
    for predicate in event_predicates(document, syntax, gaps) {
        let (verb, unit) = (predicate.token, augmented(document, syntax, predicate));
        let continues = |last: &&mut Frame| {
            let previous = *last.tokens.end();
            // Stopping at half the limit leaves room to add a role, and to replace senses by longer FrameNet names.
            verb - previous <= 2
                && syntax[previous].sentence == syntax[verb].sentence
                && last.unit.len() + unit.len() < MAX_TOKEN_BYTES / 2
        };
        match frames.last_mut().filter(continues) {
            Some(last) => {
                last.unit.extend(["-", &unit]);
                last.tokens = last.start()..=verb;
                last.predicates.push(predicate);
            }
            None => frames.push(Frame { unit, tokens: verb..=verb, predicates: vec![predicate] }),
        }
    }
    with_gaps(frames, gaps)
}

/// The predicates that are events: main verbs, other than the stand-ins at `gaps`.
pub(super) fn event_predicates<'a>(
    document: &'a Document,
    syntax: &Syntax,
    gaps: &[usize],
) -> impl Iterator<Item = &'a Predicate> {
    document.predicates.iter().flatten().filter(move |&Predicate { token, roleset, .. }| {
        is_main_verb(document, syntax, *token) && !AUXILIARIES.contains(&roleset.as_str()) && !gaps.contains(token)
    })
}

pub(super) fn with_gaps<'a>(mut frames: Vec<Frame<'a>>, gaps: &[usize]) -> Vec<Frame<'a>> {
    frames.extend(gaps.iter().map(|&gap| Frame { unit: GAP.into(), tokens: gap..=gap, predicates: Vec::new() }));
    frames.sort_by_key(Frame::start);
    frames
}

/// Whether the token is a verb other than an auxiliary or modal. The copula counts.
pub(super) fn is_main_verb(document: &Document, syntax: &Syntax, position: usize) -> bool {
    let (word, tag) = (&syntax[position], &document.tokens[position].xpos);
    word.pos.is_verbal() && tag != "MD" && !matches!(word.relation, Relation::Aux | Relation::AuxPass)
}

/// The verb's unit: its sense, then in brackets any negation, preposition or particle, and secondary predicate, in that
/// order.
fn augmented(document: &Document, syntax: &Syntax, predicate: &Predicate) -> String {
    let verb = predicate.token;
    let (mut unit, particle) = sense_and_particle(document, predicate);
    let particle = particle.or_else(|| preposition_after(document, syntax, verb));
    let argument = |role: &str| predicate.arguments.iter().find(|argument| argument.role == role);
    let negation = is_negated(syntax, predicate).then(|| "not".into());
    let complement = secondary_adjective(syntax, verb);
    let adjective = syntax[verb].head.filter(|&head| {
        syntax[verb].relation == Relation::Cop
            && syntax[head].pos == Pos::Adj
            && syntax.child(head, Relation::Case).is_none()
    });
    let secondary =
        adjective.or(complement).or_else(|| argument("ARGM-PRD").map(|argument| super::roles::head(syntax, argument)));
    for word in [negation, particle, secondary.map(|head| lemma_word(document, head))].into_iter().flatten() {
        unit.extend(["(", &word, ")"]);
    }
    unit
}

/// Whether the verb is negated, or the adjective that completes it: *found not guilty*.
pub(super) fn is_negated(syntax: &Syntax, predicate: &Predicate) -> bool {
    predicate.arguments.iter().any(|argument| argument.role == "ARGM-NEG")
        || secondary_adjective(syntax, predicate.token).is_some_and(|word| syntax.child(word, Relation::Neg).is_some())
}

/// The adjective that gives the verb's outcome, as in *found him guilty* and *pleaded not guilty*.
fn secondary_adjective(syntax: &Syntax, verb: usize) -> Option<usize> {
    syntax.children_by(verb, Relation::Xcomp).find(|&word| {
        let is_adjective = syntax[word].pos == Pos::Adj && syntax.child(word, Relation::Cop).is_none();
        is_adjective && (syntax.child(word, Relation::Neg).is_some() || has_patient(syntax, verb))
    })
}

/// The predicate's sense, and its particle if it is a phrasal verb: `give.08` and `up` for `give_up.08`.
pub(super) fn sense_and_particle(document: &Document, predicate: &Predicate) -> (String, Option<String>) {
    match unit::split_phrasal(&predicate.roleset, Some(&document.tokens[predicate.token].lemma)) {
        Some((lemma, particle, number)) => (sense(lemma, number), Some(unit_word(particle))),
        None => {
            let (lemma, number) = predicate.roleset.rsplit_once('.').unwrap_or((&predicate.roleset, "01"));
            (sense(lemma, number), None)
        }
    }
}

/// Whether the verb has an object or is passive, so that an adjective after it describes someone other than the agent:
/// *found him guilty*, *was tried and found guilty*.
fn has_patient(syntax: &Syntax, verb: usize) -> bool {
    let has = |word: usize, relation| syntax.child(word, relation).is_some();
    let first = syntax[verb].head.filter(|_| syntax[verb].relation == Relation::Conj && syntax.subject(verb).is_none());
    has(verb, Relation::Obj) || has(verb, Relation::AuxPass) || first.is_some_and(|first| has(first, Relation::AuxPass))
}

/// Writes a sense such as `rob.01`. The number is in upper case because a light verb has `LV` there: `make.LV`.
fn sense(lemma: &str, number: &str) -> String {
    [unit_word(lemma), unit_word(number).to_ascii_uppercase()].join(".")
}

fn preposition_after(document: &Document, syntax: &Syntax, verb: usize) -> Option<String> {
    let next = syntax.words().get(verb + 1).filter(|next| next.sentence == syntax[verb].sentence)?;
    if !matches!(next.pos, Pos::Adp | Pos::Sconj) && next.relation != Relation::Prt {
        return None;
    }
    let word = unit_word(&document.tokens[verb + 1].form);
    let tag = |position: usize| document.tokens[position].xpos.as_str();
    let opens_gerund = next.head.is_some_and(|head| tag(head) == "VBG" && syntax.subject(head).is_none());
    let is_preposition = match next.relation {
        Relation::Mark => opens_gerund && (word == "to" || BEFORE_GERUNDS.contains(&&*word)),
        relation => next.pos != Pos::Sconj || matches!(relation, Relation::Case | Relation::Prt),
    };
    let is_passive = || {
        let has_auxiliary = |relation| syntax.child(verb, relation).is_some();
        has_auxiliary(Relation::AuxPass) || (tag(verb) == "VBN" && !has_auxiliary(Relation::Aux))
    };
    let is_agent =
        word == "by" && (next.head.is_some_and(|head| syntax[head].relation == Relation::Agent) || is_passive());
    (is_preposition && !is_agent && word.starts_with(char::is_alphabetic)).then_some(word)
}
