//! The words that may head an argument of a verb.

use super::clauses::{Clauses, Verb};
use crate::english::syntax::Relation;
use crate::support::learn::{combine, hash};

/// How many ancestors of a verb are searched, beyond what the rules of control and relative clauses find.
const MAX_ANCESTORS: usize = 3;

const UNDERSTOOD: u64 = hash("understood");
const ANTECEDENT: u64 = hash("antecedent");
const PREDICATE: u64 = hash("predicate");
const RELATIVE: u64 = hash("relative");
pub(super) const MISPLACED: u64 = hash("misplaced");
const DISTANT: u64 = hash("distant");

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub token: usize,
    /// The relations on the way from the verb.
    pub path: u64,
    /// What it is to the verb, with its preposition. An understood subject or an antecedent has the function of the
    /// phrase that it stands for, so that the two share what is learned.
    pub function: u64,
    /// Whether it is in the verb's own clause.
    pub is_local: bool,
    /// Whether only its path speaks for it.
    pub is_distant: bool,
}

/// Fills `found`, with no word twice.
pub(super) fn find(clauses: &Clauses, verb: &Verb, found: &mut Vec<Candidate>) {
    found.clear();
    let antecedent = clauses.antecedent(verb.anchor);
    find_local(clauses, verb, antecedent.is_some(), found);
    let local = found.len();
    find_distant(clauses, verb, found);

    let mut stand_in = |token: usize, kind: u64, function: u64| {
        match found.iter().position(|candidate| candidate.token == token) {
            Some(index) if index < local => {}
            Some(index) => {
                let path = combine(found[index].path, kind);
                found[index] = Candidate { path, function, is_distant: false, ..found[index] };
            }
            None => found.push(Candidate { token, path: kind, function, is_local: false, is_distant: false }),
        };
    };
    let subject = clauses.understood_subject(verb);
    if let Some(subject) = subject {
        stand_in(subject, UNDERSTOOD, subject_function(verb));
    }
    if let Some(noun) = antecedent.filter(|&noun| Some(noun) != subject) {
        let (kind, function) = gap(clauses, verb);
        stand_in(noun, combine(ANTECEDENT, kind), function);
    }
}

/// The word as if it were the verb's own subject.
pub(super) fn as_subject(verb: &Verb, token: usize) -> Candidate {
    let relation = if verb.is_passive { Relation::NsubjPass } else { Relation::Nsubj };
    let path = combine(u64::from(verb.anchor != verb.token), relation as u64);
    Candidate { token, path, function: subject_function(verb), is_local: true, is_distant: false }
}

fn subject_function(verb: &Verb) -> u64 {
    combine(if verb.is_passive { Relation::NsubjPass } else { Relation::Nsubj } as u64, 0)
}

fn function(clauses: &Clauses, verb: &Verb, child: usize) -> u64 {
    match clauses.syntax[child].relation {
        _ if Some(child) == verb.subject => subject_function(verb),
        _ if child == verb.anchor => PREDICATE,
        _ if is_quoted(clauses, verb, child) => combine(Relation::Ccomp as u64, 0),
        Relation::Obl if clauses[verb.anchor].stranded == Some(child) => combine(Relation::Case as u64, 0),
        relation => combine(relation as u64, clauses[child].marker),
    }
}

/// Whether the child is what the verb quotes, whatever the parser took it for: *"Never," said Ann*.
fn is_quoted(clauses: &Clauses, verb: &Verb, child: usize) -> bool {
    clauses[verb.token].follows_speech && child < verb.token && verb.subject > Some(verb.token)
}

/// What kind of evidence there is for the place of a relative clause's noun in it, and that place's function.
fn gap(clauses: &Clauses, verb: &Verb) -> (u64, u64) {
    let phrase = &clauses[verb.anchor];
    match (phrase.relative, phrase.stranded) {
        (Some(pronoun), _) if clauses.is_wh(pronoun) => {
            (combine(0, clauses.syntax[pronoun].relation as u64), function(clauses, verb, pronoun))
        }
        (Some(_), _) => (1, ANTECEDENT),
        _ if clauses.is_wh(verb.anchor) => (2, PREDICATE),
        (_, Some(word)) => (3, combine(Relation::Obl as u64, combine(0, clauses.syntax[word].lemma))),
        _ if verb.valency == 0 => (4, combine(Relation::Obj as u64, 0)),
        _ => (5, combine(ANTECEDENT, verb.valency)),
    }
}

fn find_local(clauses: &Clauses, verb: &Verb, is_relative: bool, found: &mut Vec<Candidate>) {
    use Relation::*;
    let is_copula = verb.anchor != verb.token;
    let mut add = |token: usize, path: u64| {
        let function = function(clauses, verb, token);
        let is_pronoun = is_relative && clauses.is_wh(token);
        let function = if is_pronoun { combine(RELATIVE, function) } else { function };
        found.push(Candidate { token, path, function, is_local: true, is_distant: false });
    };
    if is_copula {
        add(verb.anchor, PREDICATE);
    }
    for &child in clauses.children_near(verb.anchor, verb.token) {
        match clauses.syntax[child].relation {
            Punct | Cc | Cop | AuxPass | Det | Case | Mark | Conj | Fixed | Flat => {}
            Aux if clauses.syntax[child].tag != const { hash("MD") } => {}
            _ if is_quoted(clauses, verb, child) => add(child, combine(0, Ccomp as u64)),
            // *Not only clever* denies nothing.
            Neg if clauses.form_at(child, 1) == const { hash("only") } => {}
            Amod | Compound | Nummod | Poss | Appos | Relcl | Acl if is_copula => {}
            Obj | Iobj | Xcomp | Dep if Some(child) == verb.subject => add(child, combine(0, Nsubj as u64)),
            relation => add(child, combine(u64::from(is_copula), relation as u64)),
        }
    }
}

/// The verb's ancestors and their arguments, what it may share with the conjunct after it, and its object's last phrase.
fn find_distant(clauses: &Clauses, verb: &Verb, found: &mut Vec<Candidate>) {
    use Relation::*;
    let syntax = clauses.syntax;
    let mut add =
        |token, path| found.push(Candidate { token, path, function: DISTANT, is_local: false, is_distant: true });
    let children = clauses.children_near(verb.anchor, verb.token);
    if let Some(&next) = children.iter().find(|&&child| syntax[child].relation == Conj) {
        let shared = clauses[next].object.or(clauses[next].ccomp);
        shared.filter(|_| verb.valency == 0).into_iter().for_each(|object| add(object, combine(DISTANT, Conj as u64)));
    }
    // The parser may give the object a phrase that is the verb's: *accused the man of fraud*.
    let object = clauses[verb.token].object.filter(|&object| object > verb.token);
    object.and_then(|object| clauses.last_phrase_of(object)).into_iter().for_each(|phrase| add(phrase, MISPLACED));
    if clauses.continued_by(verb.token).is_some() {
        return;
    }
    let (mut below, mut path) = (verb.anchor, DISTANT);
    for level in 0..MAX_ANCESTORS {
        let Some(head) = syntax[below].head else { break };
        let link = syntax[below].relation;
        path = combine(path, link as u64);
        if !syntax[head].pos.is_verbal() || (level == 0 && !matches!(link, Conj | Xcomp)) {
            add(head, path);
        }
        let shares = level == 0 && link == Conj && verb.subject.is_none();
        for &child in clauses.children_near(head, below).iter().filter(|&&child| child != below) {
            let is_candidate = match syntax[child].relation {
                Nsubj | NsubjPass | NsubjOuter | Csubj => verb.subject.is_none() || level == 0 && link != Conj,
                Obj | Iobj | Poss | Agent => verb.subject.is_none(),
                Obl => shares || level == 0 && verb.subject.is_none(),
                Aux => shares && syntax[child].tag == const { hash("MD") },
                Neg | Advmod | Advcl | Unmarked => shares && child < head,
                _ => false,
            };
            if is_candidate {
                add(child, combine(path, syntax[child].relation as u64 + 100));
            }
        }
        if verb.subject.is_some() && !matches!(link, Conj | Xcomp | Ccomp) {
            break;
        }
        below = head;
    }
}
