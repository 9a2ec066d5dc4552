//! Which words are verbal predicates, and in which sense: a ranker compares the verb's rolesets with each other.

use super::clauses::{Clauses, Verb};
use super::cues::{Context, Cues, Likeness, Slot};
use super::lexicon::Roleset;
use crate::english::syntax::{Pos, Relation, Word};
use crate::support::learn::{Features, combine, hash};

/// The senses of a verb that more texts have are told apart by their own features alone, which is faster.
const COMMON_VERB: u32 = 200;

/// Whether the word is a verb, and no auxiliary or modal.
pub(super) fn may_be_predicate(word: &Word) -> bool {
    let tags = const { [hash("VB"), hash("VBD"), hash("VBG"), hash("VBN"), hash("VBP"), hash("VBZ")] };
    (word.pos.is_verbal() || tags.contains(&word.tag))
        && word.tag != const { hash("MD") }
        && !matches!(word.relation, Relation::Aux | Relation::AuxPass)
}

/// The features of the answer that the verb is no predicate, which wins if its score is positive.
pub(super) fn describe_no_predicate(clauses: &Clauses, verb: &Verb, features: &mut Features) {
    let word = &clauses.syntax[verb.token];
    let relation = word.relation as u64;
    let is_bare = u64::from(clauses.syntax.children(verb.token).is_empty());
    features.clear();
    features.add(20, []);
    features.add(21, [relation, word.tag]);
    features.add(22, [relation, is_bare]);
    features.add(23, [relation, word.form]);
    features.add(24, [word.lemma, verb.valency, u64::from(word.pos == Pos::Aux)]);
    features.add(25, [word.form, clauses.form_at(verb.token, 1)]);
    features.add(26, [word.tag, clauses.tag_at(verb.token, -1)]);
    // A common word that PropBank does not list as a verb was probably tagged wrongly.
    let (is_listed, is_common) = (clauses.lexicon.lists(word.lemma), clauses[verb.token].meaning.is_some());
    features.add(27, [is_listed, is_common, word.form == word.lemma].map(u64::from));
}

/// What the ranker is shown. Only training departs from the default.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence<'a> {
    /// The right roleset's id, and its cues without what this very text gave them.
    pub without_own: Option<(u64, &'a Cues)>,
    /// Whether the sentence was picked to show its sense, and so says nothing of how common that is.
    pub is_example: bool,
    /// Leaves out the features that name a roleset. This makes the others strong enough to choose alone.
    pub is_general: bool,
}

/// What surrounds a verb, gathered once for all of its rolesets.
#[derive(Default)]
pub(super) struct Surroundings {
    /// Facts of grammar, which say something of verbs that training never saw.
    grammar: Vec<u64>,
    words: Vec<u64>,
    object_kind: u64,
    /// The lemmas that could be a roleset's particle, each with how it is attached.
    particles: Vec<(u64, u64)>,
}

impl Surroundings {
    /// The rolesets that the verb may have here: those whose particles are present, and those that need none.
    pub fn possible<'r>(&mut self, clauses: &Clauses, verb: &Verb, rolesets: &'r [Roleset]) -> Vec<&'r Roleset> {
        self.find_particles(clauses, verb);
        let is_present = |roleset: &&Roleset| roleset.particles.iter().all(|&particle| self.attachment(particle) != 0);
        let possible: Vec<_> = rolesets.iter().filter(is_present).collect();
        if possible.is_empty() { rolesets.iter().collect() } else { possible }
    }

    /// Calls `visit` with the features of each of the rolesets that [`Self::possible`] has just given.
    pub fn describe_each<'r>(
        &mut self,
        clauses: &Clauses,
        verb: &Verb,
        rolesets: &[&'r Roleset],
        evidence: Evidence,
        features: &mut Features,
        mut visit: impl FnMut(&'r Roleset, &Features),
    ) {
        let (context, vectors) = (Context::new(clauses, verb), &clauses.lexicon.vectors);
        self.gather(clauses, verb, &context);
        let cues = |roleset: &'r Roleset| {
            evidence.without_own.filter(|own| own.0 == roleset.id).map_or(&roleset.cues, |own| own.1)
        };
        let total: u32 = rolesets.iter().map(|roleset| cues(roleset).texts).sum();
        let is_common = total > COMMON_VERB;
        let all_cues = rolesets.iter().map(|roleset| cues(roleset));
        let likenesses = if is_common { Vec::new() } else { context.likenesses(clauses, verb, all_cues) };
        for (index, &roleset) in rolesets.iter().enumerate() {
            features.clear();
            describe_frequency(roleset, cues(roleset), total, evidence, features);
            self.describe_sense(clauses, verb, roleset, evidence, features);
            if !is_common {
                describe_likeness(&likenesses, index, cues(roleset), features);
                for &fact in &self.grammar {
                    features.add(6, [fact, roleset.signature]);
                    features.add(7, [fact, roleset.class]);
                }
                for &(slot, word) in &context.words {
                    features.add(10, [slot as u64, vectors.classes(Some(word))[1], roleset.family]);
                }
            }
            if roleset.is_light() {
                let object = context.object.and_then(|noun| clauses[noun].meaning);
                features.add(11, [u64::from(object.is_some_and(|noun| roleset.cues.described.contains(&noun)))]);
                // Three times, so that this one fact is learned faster than the many about single words.
                (0..3).for_each(|copy| features.add(12, [self.object_kind, copy]));
            }
            visit(roleset, features);
        }
    }

    fn attachment(&self, particle: u64) -> u64 {
        self.particles.iter().find(|found| found.0 == particle).map_or(0, |found| found.1)
    }

    fn find_particles(&mut self, clauses: &Clauses, verb: &Verb) {
        let (syntax, token) = (clauses.syntax, verb.token);
        self.particles.clear();
        for &child in clauses.children_near(token, token).iter().filter(|&&child| child > token) {
            let place = combine(syntax[child].relation as u64, u64::from(child == token + 1));
            self.particles.push((syntax[child].lemma, place));
            let first = syntax.span(child).start;
            self.particles.push((syntax[first].lemma, combine(place, u64::from(first == token + 1))));
        }
        self.particles.extend([1, 2].map(|offset| (clauses.form_at(token, offset), offset as u64)));
    }

    fn gather(&mut self, clauses: &Clauses, verb: &Verb, context: &Context) {
        let Self { grammar, words, .. } = self;
        let (syntax, lexicon, token) = (clauses.syntax, clauses.lexicon, verb.token);
        let word = &syntax[token];
        let has_object = u64::from(verb.is_passive || clauses[token].object.is_some());
        grammar.clear();
        grammar.extend([combine(0, verb.valency), combine(1, clauses.tag_at(token, 1)), combine(15, has_object)]);
        if clauses.reports_speech(verb) {
            grammar.push(20);
        }
        words.clear();
        words.extend([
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
                _ if Some(child) == verb.subject => Relation::Nsubj,
                relation => relation,
            };
            let function = combine(relation as u64 + 100, phrase.marker);
            grammar.push(if relation == Relation::Prt { combine(11, dependent.lemma) } else { function });
            words.extend([combine(function, dependent.lemma), combine(function, dependent.tag)]);
            if relation == Relation::Obl && phrase.preposition != 0 {
                grammar.push(combine(combine(17, phrase.preposition), has_object));
                words.push(combine(function, lexicon.vectors.classes(phrase.meaning)[1]));
            }
            if relation == Relation::Obj {
                words.push(combine(13, phrase.determiner));
                // The parser may give the object a phrase that is the verb's: *charged the man with fraud*.
                words.extend(clauses.last_phrase_of(child).map(|phrase| combine(18, clauses[phrase].preposition)));
            }
        }
        // A noun that names an event suggests a light verb: *take a look*.
        let kind = context.object.map_or(0, |noun| {
            let Word { lemma, pos, .. } = syntax[noun];
            [lexicon.is_event_noun(lemma), lexicon.lists(lemma), pos == Pos::Noun]
                .map(u64::from)
                .into_iter()
                .fold(1, combine)
        });
        words.push(combine(14, kind));
        self.object_kind = kind;
        for &(slot, meaning) in &context.words {
            let [fine, coarse] = lexicon.vectors.classes(Some(meaning));
            let is_subject = u64::from(slot == Slot::Subject);
            words.push(combine(combine(12, is_subject), meaning.0.into()));
            words.extend([combine(combine(16, is_subject), fine), combine(combine(19, slot as u64), coarse)]);
        }
    }

    fn describe_sense(
        &self,
        clauses: &Clauses,
        verb: &Verb,
        roleset: &Roleset,
        evidence: Evidence,
        features: &mut Features,
    ) {
        let particle = roleset.particles.first().copied();
        let attachment = particle.map_or(0, |particle| self.attachment(particle));
        features.add(0, [attachment, u64::from(clauses[verb.token].particle.is_some())]);
        features.add(1, [attachment, particle.unwrap_or(0)]);
        features.add(2, [attachment, roleset.particles.len() as u64]);
        if let Some(found) = clauses[verb.token].particle {
            features.add(9, [u64::from(particle == Some(clauses.syntax[found].lemma))]);
        }
        // The lexicon's prepositions come from the examples, so they would give the answer away.
        if !evidence.is_example {
            let children = clauses.children_near(verb.token, verb.token).iter();
            for preposition in children.map(|&child| clauses[child].preposition).filter(|&word| word != 0) {
                let is_expected = u64::from(roleset.roles_after(preposition) != 0);
                features.add(32, [is_expected, u64::from(roleset.count < 4)]);
                features.add(33, [is_expected, preposition]);
            }
        }
        if !evidence.is_general {
            if attachment != 0 {
                features.add(3, [attachment, roleset.id]);
            }
            self.grammar.iter().chain(&self.words).for_each(|&fact| features.add(5, [fact, roleset.id]));
        }
        if roleset.is_light() {
            self.words.iter().for_each(|&fact| features.add(8, [fact]));
        }
    }
}

/// How common the roleset is. `total` counts the texts of all the rolesets that it competes with. Examples have
/// weights of their own for this, so that they teach what a sense looks like and leave its frequency alone.
fn describe_frequency(roleset: &Roleset, cues: &Cues, total: u32, evidence: Evidence, features: &mut Features) {
    let (source, is_phrasal) = (u64::from(evidence.is_example), u64::from(!roleset.particles.is_empty()));
    features.add(40, [source, magnitude(cues.texts), magnitude(total)]);
    features.add(41, [source, u64::from(cues.texts * 4 / total.max(1)), u64::from(cues.texts > 0), is_phrasal]);
    features.add(42, [source, u64::from(cues.examples.min(5)), u64::from(total == 0)]);
    features.add(43, [source, roleset.number, u64::from(total == 0)]);
    if !evidence.is_general {
        features.add(44, [source, roleset.id]);
    }
}

/// How like the verb's context the roleset at `index` is, alone and beside its best rival.
fn describe_likeness(likenesses: &[Likeness], index: usize, cues: &Cues, features: &mut Features) {
    // Among many cues, a close one turns up by chance.
    let size = magnitude(cues.seen.len() as u32);
    for (measure, own) in likenesses.get(index).into_iter().flatten().enumerate() {
        let Some(own) = *own else { continue };
        let rivals = likenesses.iter().enumerate().filter(|rival| rival.0 != index);
        let lead = own - rivals.filter_map(|rival| rival.1[measure]).fold(0.2, f32::max);
        let measure = measure as u64;
        features.add_real(30, [measure], 2.0 * (own - 0.3));
        features.add(31, [measure, size, (own * 5.0) as u64]);
        features.add(34, [measure, (lead.clamp(-0.35, 0.35) * 10.0 + 4.0) as u64]);
    }
}

/// 0, 1 to 3, 4 to 15, 16 to 63, or more.
fn magnitude(count: u32) -> u64 {
    count.checked_ilog(4).map_or(0, |power| u64::from(power.min(3)) + 1)
}
