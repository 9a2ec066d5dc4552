//! Which words are verbal predicates, and in which sense: one ranking of a verb's rolesets and of none.

use super::clauses::{Clauses, Verb};
use super::lexicon::{Lexicon, Roleset};
use crate::english::syntax::{Pos, Relation, Word};
use crate::support::learn::{Features, combine, hash};

/// Whether the word is a verb, and no auxiliary or modal.
pub(super) fn may_be_predicate(word: &Word) -> bool {
    let tags = const { [hash("VB"), hash("VBD"), hash("VBG"), hash("VBN"), hash("VBP"), hash("VBZ")] };
    (word.pos.is_verbal() || tags.contains(&word.tag))
        && word.tag != const { hash("MD") }
        && !matches!(word.relation, Relation::Aux | Relation::AuxPass)
}

/// What surrounds a verb, gathered once for all of its rolesets.
pub(super) struct Surroundings<'a> {
    lexicon: &'a Lexicon,
    /// Facts of grammar, which say something of verbs that training never saw.
    grammar: Vec<u64>,
    words: Vec<u64>,
    /// The lemmas that could be a roleset's particle, each with how it is attached.
    particles: Vec<(u64, u64)>,
}

impl<'a> Surroundings<'a> {
    pub fn new(lexicon: &'a Lexicon) -> Self {
        Self { lexicon, grammar: Vec::new(), words: Vec::new(), particles: Vec::new() }
    }

    /// Calls `visit` with each answer and its features. `None` is the answer that the verb is no predicate.
    pub fn for_each_answer<'r>(
        &mut self,
        clauses: &Clauses,
        verb: &Verb,
        rolesets: &'r [Roleset],
        features: &mut Features,
        mut visit: impl FnMut(Option<&'r Roleset>, &Features),
    ) {
        self.gather(clauses, verb);
        let has_particle = |roleset: &Roleset| roleset.particle.is_some_and(|particle| self.attachment(particle) != 0);
        let is_phrasal = rolesets.iter().any(has_particle);
        let lacks_plain_sense = rolesets.iter().all(|roleset| roleset.particle.is_some());
        let possible = rolesets.iter().filter(|roleset| {
            roleset.particle.is_none() || has_particle(roleset) || (lacks_plain_sense && !is_phrasal)
        });
        let is_ambiguous = possible.clone().nth(1).is_some();
        for (rank, roleset) in possible.enumerate() {
            features.clear();
            if is_ambiguous {
                self.describe_sense(clauses, verb, roleset, rank, features);
            }
            visit(Some(roleset), features);
        }
        features.clear();
        describe_no_predicate(clauses, verb, is_ambiguous, features);
        let word = &clauses.syntax[verb.token];
        features.add(27, [u64::from(self.lexicon.lists(word.lemma)), u64::from(word.form == word.lemma)]);
        visit(None, features);
    }

    fn attachment(&self, particle: u64) -> u64 {
        self.particles.iter().find(|found| found.0 == particle).map_or(0, |found| found.1)
    }

    fn gather(&mut self, clauses: &Clauses, verb: &Verb) {
        let Self { lexicon, grammar, words, particles } = self;
        let (syntax, token) = (clauses.syntax, verb.token);
        let word = &syntax[token];
        grammar.clear();
        words.clear();
        particles.clear();
        grammar.extend([combine(0, verb.valency), combine(1, clauses.tag_at(token, 1))]);
        words.extend([
            2,
            combine(3, word.form),
            combine(combine(4, word.tag), clauses[token].auxiliary),
            combine(5, word.relation as u64),
            combine(6, clauses.form_at(token, 1)),
            combine(7, clauses.form_at(token, -1)),
            combine(combine(8, clauses.form_at(token, 1)), clauses.form_at(token, 2)),
            combine(combine(9, clauses.tag_at(token, 1)), clauses.tag_at(token, 2)),
            combine(10, word.head.map_or(0, |head| syntax[head].lemma)),
        ]);
        for &child in clauses.children_near(token, token) {
            let (dependent, phrase) = (&syntax[child], &clauses[child]);
            let relation = match dependent.relation {
                Relation::Punct | Relation::Cc | Relation::Conj | Relation::Aux | Relation::AuxPass => continue,
                Relation::Mark | Relation::Discourse | Relation::Parataxis => continue,
                Relation::NsubjPass => Relation::Obj,
                relation => relation,
            };
            let function = combine(relation as u64 + 100, phrase.marker);
            grammar.push(if relation == Relation::Prt { combine(11, dependent.lemma) } else { function });
            words.extend([combine(function, dependent.lemma), combine(function, dependent.tag)]);
            if matches!(relation, Relation::Obj | Relation::Obl | Relation::Xcomp | Relation::Nsubj) {
                words.push(combine(12, dependent.lemma));
            }
            if relation == Relation::Obj {
                // A noun that is also a verb suggests a light verb: *take a look*.
                words.push(combine(13, phrase.determiner));
                words.push(combine(combine(14, dependent.tag), u64::from(lexicon.lists(dependent.lemma))));
            }
            if child > token {
                let place = combine(relation as u64, u64::from(child == token + 1));
                particles.push((dependent.lemma, place));
                let first = syntax.span(child).start;
                particles.push((syntax[first].lemma, combine(place, u64::from(first == token + 1))));
            }
        }
        if let Some(noun) = word.head.filter(|_| matches!(word.relation, Relation::Relcl | Relation::Acl)) {
            words.push(combine(12, syntax[noun].lemma));
        }
        particles.push((clauses.form_at(token, 1), 1));
    }

    fn describe_sense(&self, clauses: &Clauses, verb: &Verb, roleset: &Roleset, rank: usize, features: &mut Features) {
        let attachment = roleset.particle.map_or(0, |particle| self.attachment(particle));
        let has_particle = u64::from(clauses[verb.token].particle.is_some());
        features.add(0, [attachment, has_particle]);
        features.add(1, [attachment, roleset.particle.unwrap_or(0)]);
        features.add(2, [attachment, roleset.number]);
        features.add(3, [attachment, roleset.id]);
        features.add(4, [u64::from(roleset.particle.is_some()), rank.min(4) as u64]);
        if let Some(particle) = clauses[verb.token].particle {
            features.add(9, [u64::from(roleset.particle == Some(clauses.syntax[particle].lemma))]);
        }
        for &fact in &self.grammar {
            features.add(6, [fact, roleset.signature]);
            features.add(7, [fact, roleset.class]);
        }
        if roleset.is_attested {
            self.grammar.iter().chain(&self.words).for_each(|&fact| features.add(5, [fact, roleset.id]));
        }
        if roleset.number == const { hash("LV") } {
            self.words.iter().for_each(|&fact| features.add(8, [fact]));
        }
    }
}

fn describe_no_predicate(clauses: &Clauses, verb: &Verb, is_ambiguous: bool, features: &mut Features) {
    let word = &clauses.syntax[verb.token];
    let relation = word.relation as u64;
    let is_bare = u64::from(clauses.syntax.children(verb.token).is_empty());
    features.add(20, [u64::from(is_ambiguous)]);
    features.add(21, [relation, word.tag]);
    features.add(22, [relation, is_bare]);
    features.add(23, [relation, word.form]);
    features.add(24, [word.lemma, verb.valency, u64::from(word.pos == Pos::Aux)]);
    features.add(25, [word.form, clauses.form_at(verb.token, 1)]);
    features.add(26, [word.tag, clauses.tag_at(verb.token, -1)]);
}
