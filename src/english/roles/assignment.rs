//! Gives a verb's candidates their roles, each numbered role at most once.

use super::arguments::{NO_ROLE, ROLES, allowed_roles, describe};
use super::candidates::{self, Candidate};
use super::clauses::{Clauses, Verb};
use super::lexicon::{NUMBERED_ROLES, Roleset};
use crate::corpus::document::Argument;
use crate::english::syntax::Relation;
use crate::support::learn::{Features, Weights};

/// A word whose best role is taken gets another only if that is at least this likely.
const LEAST_PROBABILITY: f32 = 0.25;

/// A subject is ARG0, ARG1 or ARG2.
const SUBJECT_ROLES: usize = 3;

type Scores = [f32; ROLES.len()];

/// One verb in one of its senses.
pub(super) struct Assignment<'a> {
    pub weights: &'a Weights,
    pub clauses: &'a Clauses<'a>,
    pub verb: &'a Verb,
    pub roleset: &'a Roleset,
}

impl Assignment<'_> {
    /// The arguments in text order. The surest choices are made first.
    pub fn arguments(&self, candidates: &[Candidate], features: &mut Features) -> Vec<Argument> {
        let Self { clauses, verb, roleset, .. } = *self;
        let subject = verb.subject.or_else(|| clauses.understood_subject(verb));
        let mut choices = Vec::new();
        for candidate in candidates {
            let is_subject = Some(candidate.token) == subject;
            let scores = self.scores(candidate, is_subject, features);
            // A shared subject gets its best free role even if the classifier prefers none.
            let forced = if is_subject && clauses.shares_subject(verb) { SUBJECT_ROLES } else { 0 };
            let likely = self.likely_roles(&scores, forced);
            choices.extend(likely.map(|(probability, role)| (probability, role, candidate.token)));
        }
        choices.sort_by(|a, b| b.0.total_cmp(&a.0));

        // One argument has two heads in *want him to go* and in *he was found guilty*.
        let clause = [if verb.is_passive { subject } else { clauses[verb.token].object }, clauses[verb.token].xcomp];
        let form_one_clause = |a, b| clause == [Some(a), Some(b)] || clause == [Some(b), Some(a)];
        let mut chosen: Vec<(usize, usize)> = Vec::new();
        for (_, role, token) in choices {
            let conflicts = |&(other, other_role): &(usize, usize)| {
                other == token || other_role == role && role < NUMBERED_ROLES && !form_one_clause(token, other)
            };
            if !chosen.iter().any(conflicts) {
                chosen.push((token, role));
            }
        }
        // PropBank gives a light verb's subject to the noun. Nouns are no events here, so the verb keeps it.
        if let Some(subject) = subject.filter(|_| roleset.is_light() && !verb.is_passive) {
            let subject = clauses.antecedent(verb.anchor).filter(|_| clauses.is_wh(subject)).unwrap_or(subject);
            chosen.retain(|&(token, role)| token != subject && role != 0);
            chosen.push((subject, 0));
        }
        chosen.sort_unstable();
        chosen.into_iter().map(|(head, role)| Argument::new(ROLES[role], head, None)).collect()
    }

    fn scores(&self, candidate: &Candidate, is_subject: bool, features: &mut Features) -> Scores {
        let Self { weights, clauses, verb, roleset } = *self;
        let mut score = |verb: &Verb, candidate: &Candidate| {
            describe(clauses, verb, roleset, candidate, features);
            let mut scores = [0.0; ROLES.len()];
            weights.add_scores(features, &mut scores);
            scores
        };
        let mut scores = score(verb, candidate);
        if is_subject && !candidate.is_local && clauses.has_plain_subject(verb) {
            // The path to an understood subject says whether it is an argument, but its role is that of any subject.
            let with_subject = Verb { subject: Some(candidate.token), ..*verb };
            let own = score(&with_subject, &candidates::as_subject(verb, candidate.token));
            let numbered = (0..NUMBERED_ROLES).filter(|&role| roleset.allows(role));
            let best = |scores: &Scores| numbered.clone().map(|role| scores[role]).fold(f32::MIN, f32::max);
            let shift = best(&scores) - best(&own);
            numbered.for_each(|role| scores[role] = own[role] + shift);
        }
        let is_own_subject = candidate.is_local && clauses.syntax[candidate.token].relation == Relation::NsubjPass;
        if verb.is_passive && (is_subject || is_own_subject) {
            scores[0] = f32::NEG_INFINITY;
        }
        scores
    }

    /// The roles that are likelier than none, with their probabilities. The first `forced` need only be possible.
    fn likely_roles(&self, scores: &Scores, forced: usize) -> impl Iterator<Item = (f32, usize)> {
        /// A score this far below the best adds nothing to the total.
        const NEGLIGIBLE: f32 = 7.0;
        let roles = allowed_roles(self.roleset).map(usize::from);
        let allowed = roles.clone().map(|role| scores[role]);
        let top = allowed.clone().fold(f32::MIN, f32::max);
        let total: f32 = allowed.filter(|score| top - score < NEGLIGIBLE).map(|score| (score - top).exp()).sum();
        let none = scores[usize::from(NO_ROLE)];
        roles
            .filter(move |&role| scores[role] > if role < forced { f32::NEG_INFINITY } else { none })
            .map(move |role| ((scores[role] - top).exp() / total, role))
            .filter(move |&(probability, role)| role < forced || probability >= LEAST_PROBABILITY)
    }
}
