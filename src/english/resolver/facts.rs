//! What the network is told of a phrase and of each choice. Its weights hold the facts' numbers: only append.

use super::agreement::Overlap;
use super::entities::Entity;
use super::features::{Link, Scene, bucket, family};
use super::lexicon::{Form, Gender};
use super::network::Facts;
use super::phrases::{Part, Phrase, Role};
use super::speech::Turn;
use crate::english::syntax::Relation;
use crate::support::learn::hash;

/// Adds each `fact: value`, whose values are small numbers, flags or plain enums.
macro_rules! state {
    ($facts:expr; $($fact:literal: $value:expr,)*) => {
        $($facts.add($fact, $value as usize);)*
    };
}

/// Parties to a conversation, other pronouns, and nouns.
fn group(phrase: &Phrase) -> usize {
    match family(phrase.form) {
        0 => 0,
        1..=3 => 1,
        _ => 2,
    }
}

/// 1 more than the place of `word` in `words`, or 0.
fn place_among(words: &[u64], word: u64) -> usize {
    words.iter().position(|&other| other == word).map_or(0, |place| place + 1)
}

/// 1 if the genders are the same, 2 if they are opposed, and otherwise 0.
fn likeness(one: Gender, other: Gender) -> u8 {
    u8::from(one == other) + 2 * u8::from(one.opposes(other))
}

impl Scene<'_> {
    /// The facts that hold whatever is chosen.
    pub fn phrase_facts(&self, anaphor: usize, links: &[Link]) -> Facts {
        let (syntax, phrase) = (self.syntax, &self.phrases.all[anaphor]);
        let mut facts = Facts::new(group(phrase));
        state! { facts;
            1: phrase.form,
            2: phrase.role,
            3: syntax[phrase.head].relation,
            4: phrase.part,
            5: phrase.turn.is_some(),
            6: syntax[phrase.clause].relation,
            7: bucket(links.len()),
            8: bucket(anaphor / 4),
            9: self.preposition(phrase),
            10: self.tense(phrase),
            11: bucket(phrase.span.start.saturating_sub(phrase.sentence_start)),
            12: phrase.in_question,
        }
        if phrase.form.is_pronoun() {
            let governs =
                |relation| syntax[phrase.head].head.is_some_and(|verb| syntax.child(verb, relation).is_some());
            let clauses = [Relation::Cop, Relation::Ccomp, Relation::Xcomp, Relation::Csubj, Relation::Advcl];
            let last = self.entities.latest_pronoun(phrase.form).map(|last| &self.phrases.all[last]);
            state! { facts;
                13: phrase.is_reflexive,
                14: clauses.into_iter().fold(0, |set, relation| 2 * set + usize::from(governs(relation))),
                15: last.map_or(0, |last| 1 + bucket(phrase.sentence.abs_diff(last.sentence))),
                16: last.map_or(0, |last| 1 + last.role as u8),
            }
        } else {
            let possessor = phrase.possessor.and_then(|head| self.phrases.headed_by[head]);
            let has = |relation| usize::from(syntax.child(phrase.head, relation).is_some());
            state! { facts;
                17: phrase.sort,
                18: phrase.gender,
                19: phrase.is_plural,
                20: bucket(phrase.span.len()),
                21: bucket(phrase.key_count as usize),
                22: bucket(phrase.text_count as usize),
                23: self.phrases.modifiers(phrase).len().min(3),
                24: self.phrases.names(phrase).len().min(3) + 4 * usize::from(phrase.title != 0),
                25: possessor.map_or(0, |index| 1 + self.phrases.all[index as usize].form as u8),
                26: has(Relation::Nmod) + 2 * has(Relation::Relcl) + 4 * has(Relation::Acl) + 8 * has(Relation::Appos),
                27: phrase.numeral != 0,
                28: links.iter().map(|link| link.matched as u8).min().unwrap_or_default(),
                29: phrase.kinship,
                30: bucket(links.iter().filter(|link| link.matched.grade() < 3).count()),
            }
        }
        if let Some(turn) = phrase.belongs_to.filter(|_| phrase.part != Part::Other || phrase.form == Form::We) {
            let turn = turn as usize;
            let (turns, own) = (&self.phrases.speech.turns, &self.phrases.speech.turns[turn]);
            let before = |turn: &Turn| 1 + u32::from(turn.asks) + 2 * bucket((turn.end - turn.start) / 8).min(4);
            state! { facts;
                31: self.dialogue.stated(turn).known(),
                32: self.dialogue.previous(turn).known(),
                33: own.gap,
                34: turns[..turn].last().map_or(0, before),
                35: u8::from(own.responds) + 2 * u8::from(own.asks),
                36: own.is_introduced,
            }
        }
        facts
    }

    /// The facts of one of `links`, or else of starting a new entity.
    pub fn choice_facts(&self, anaphor: usize, link: Option<&Link>, links: &[Link]) -> Facts {
        let mut facts = Facts::new(group(&self.phrases.all[anaphor]));
        match link {
            Some(link) => self.state_link(anaphor, link, links, &mut facts),
            None => facts.add(39, 0),
        }
        facts
    }

    fn state_link(&self, anaphor: usize, link: &Link, links: &[Link], facts: &mut Facts) {
        let Link { earlier, later, entity, .. } = *link;
        let all = &self.phrases.all;
        let since = |phrase: usize| bucket(later.sentence.abs_diff(all[phrase].sentence));
        let rank_by = |measure: &dyn Fn(&Link) -> usize| {
            let own = measure(link);
            links.iter().filter(|other| measure(other) > own).count().min(4)
        };
        state! { facts;
            40: earlier.form,
            41: earlier.role,
            42: link.sentences,
            43: link.rank,
            44: link.nesting,
            45: link.quoting(),
            46: earlier.part,
            47: entity.sort,
            48: entity.gender as u8 + 3 * entity.likely_gender as u8,
            49: bucket(entity.size as usize),
            50: entity.first_form,
            51: u8::from(entity.name.is_some()) + 2 * u8::from(entity.is_plural) + 4 * u8::from(earlier.is_plural),
            52: bucket((4.0 * link.salience) as usize),
            53: rank_by(&|link| (16.0 * link.salience) as usize),
            54: bucket(entity.gendered_pronouns as usize),
            55: entity.latest_by_quoting[usize::from(later.turn.is_some())].map_or(0, |latest| 1 + since(latest)),
            56: self.binding(link),
            57: bucket(later.head.abs_diff(all[entity.latest].head) / 2),
            58: if later.may_be_person() { self.named_ahead(anaphor, entity) } else { 0 },
        }
        if later.form.is_pronoun() {
            let last = self.entities.latest_pronoun(later.form);
            let was = |form| u8::from(entity.has(form));
            state! { facts;
                60: self.syntax[earlier.head].relation,
                61: self.syntax[earlier.clause].relation,
                62: earlier.depth,
                63: self.preposition(earlier),
                64: entity.latest_subject.map_or(0, |subject| 1 + since(subject)),
                65: rank_by(&|link| link.entity.latest_subject.map_or(0, |subject| subject + 1)),
                66: rank_by(&|link| link.entity.size as usize),
                67: last.map_or(0, |last| {
                    1 + u8::from(self.entities.id_of(last) == Some(link.id)) + 2 * u8::from(entity.latest > last)
                }),
                68: was(later.form) + 2 * was(Form::I) + 4 * was(Form::You) + 8 * was(Form::It) + 16 * was(Form::They),
                69: u8::from(earlier.governor == later.governor) + 2 * u8::from(earlier.clause == later.clause),
                70: bucket(earlier.span.len()),
                71: bucket(all[entity.name.unwrap_or(entity.first)].key_count as usize),
                72: 3 * self.semantic_role(earlier) + self.semantic_role(later),
                73: self.tense(earlier),
                74: earlier.ending,
                75: entity.previous.map_or(0, |previous| 1 + all[previous].role as u8 + 12 * since(previous).min(2) as u8),
                76: u8::from(earlier.in_question) + 2 * u8::from(earlier.head > later.head),
                77: if entity.gender == Gender::Unknown { 1 + likeness(entity.likely_gender, later.gender) } else { 0 },
            }
        } else {
            self.state_words(link, facts);
            state! { facts; 80: rank_by(&|link| link.entity.latest), 81: all[entity.latest].form, }
        }
        self.state_parties(link, facts);
    }

    /// How a noun's words compare with those of the entity's mentions.
    fn state_words(&self, link: &Link, facts: &mut Facts) {
        let (Link { earlier, later, entity, matched, .. }, phrases) = (*link, self.phrases);
        let name = entity.name.map_or(&[][..], |name| phrases.names(&phrases.all[name]));
        let is_called = |noun| u8::from(noun != 0 && entity.nouns.contains(&noun));
        state! { facts;
            82: matched,
            83: Overlap::of(name, phrases.names(later)),
            84: Overlap::of_word(entity.title, later.title),
            85: is_called(later.key) + 2 * is_called(later.alias),
            86: entity.kinship,
            87: self.possessors(earlier, later),
            88: entity.nouns.iter().filter(|&&noun| noun != 0).count(),
            89: u8::from(earlier.is_plural == later.is_plural) + 2 * u8::from(entity.sort == later.sort),
            98: 3 * entity.gender as u8 + later.gender.or(later.likely_gender).or(later.next_gender) as u8,
        }
        if matched.grade() < 3 {
            state! { facts;
                90: Overlap::of(phrases.modifiers(earlier), phrases.modifiers(later)),
                91: Overlap::of(phrases.modifiers(&phrases.all[entity.first]), phrases.modifiers(later)),
                92: Overlap::of_word(earlier.complement, later.complement),
                93: Overlap::of_word(earlier.numeral, later.numeral),
                94: Overlap::of(phrases.names(earlier), phrases.names(later)),
                95: bucket(earlier.span.len()),
                96: earlier.governor == later.governor,
                97: self.syntax[earlier.span.start].form == self.syntax[later.span.start].form,
            }
        }
    }

    /// Whether the entity speaks or is spoken to, in the phrase's turn and in those around it.
    fn state_parties(&self, link: &Link, facts: &mut Facts) {
        let (Self { phrases, entities, dialogue, .. }, Link { later, entity, id, .. }) = (self, *link);
        if later.part == Part::Other && !later.may_be_person() {
            return;
        }
        state! { facts; 100: dialogue.narration.place_of(id), 101: bucket(entity.speeches as usize), }
        let Some(turn) = later.belongs_to.map(|turn| turn as usize) else {
            if let Some(turn) = dialogue.latest_turn() {
                let distance = later.head.saturating_sub(phrases.speech.turns[turn].end);
                let place = dialogue.expected(phrases, entities, turn).place_of(id).min(3);
                state! { facts; 102: u32::from(place) + 4 * bucket(distance / 8).min(5), }
            }
            return;
        };
        state! { facts;
            103: dialogue.stated(turn).place_of(id),
            104: dialogue.expected(phrases, entities, turn).place_of(id),
            105: dialogue.previous(turn).place_of(id),
            106: dialogue.previous(turn.saturating_sub(1)).place_of(id),
            107: dialogue.actor(phrases, entities, turn).map_or(0, |actor| 1 + u8::from(actor == id)),
            108: entity.latest_turn.map_or(0, |latest| 1 + bucket(turn.abs_diff(latest))),
            109: self.resemblance(entity, phrases.speech.turns[turn].follower),
            114: self.resemblance(entity, phrases.speech.turns[turn].vocative),
        }
        if let Some(speaker) = link.earlier.turn.and_then(|earlier| dialogue.previous(earlier as usize + 1).speaker) {
            state! { facts; 115: dialogue.expected(phrases, entities, turn).place_of(speaker), }
        }
        // Whoever answers was probably spoken to, and whoever is answered probably spoke.
        for (ahead, next) in
            phrases.speech.turns[turn + 1..].iter().take(2).enumerate().filter(|_| later.part != Part::Other)
        {
            facts.add(110 + ahead, 4 * next.gap as usize + usize::from(self.resemblance(entity, next.speaker)));
            facts.add(
                112 + ahead,
                4 * next.gap as usize + usize::from(self.resemblance(entity, next.vocative.or(next.addressee))),
            );
        }
    }

    /// A bit for each place near the phrase that the entity holds: the subject of its clause, the subject of the clause
    /// above, and the possessor of the phrase or of its subject. Two more count its mentions in this sentence.
    fn binding(&self, &Link { later, entity, id, .. }: &Link) -> u8 {
        let phrase = |head: Option<usize>| Some(self.phrases.headed_by[head?]? as usize);
        let holds = |head| u8::from(phrase(head).and_then(|phrase| self.entities.id_of(phrase)) == Some(id));
        let [own, outer] = later.subjects;
        let owner = later.possessor.or_else(|| self.phrases.all[phrase(own)?].possessor);
        let is_here = |phrase: Option<usize>| {
            u8::from(phrase.is_some_and(|phrase| self.phrases.all[phrase].sentence == later.sentence))
        };
        holds(own) + 2 * holds(outer) + 4 * holds(owner) + 8 * (is_here(Some(entity.latest)) + is_here(entity.previous))
    }

    /// 1 for who acts and 2 for who is acted on, in an active clause or a passive one; otherwise 0.
    fn semantic_role(&self, phrase: &Phrase) -> u8 {
        match self.syntax[phrase.head].relation {
            Relation::Nsubj | Relation::Agent => 1,
            Relation::NsubjPass => 2,
            _ if phrase.role == Role::Object => 2,
            _ => 0,
        }
    }

    /// Compares an entity with a phrase that is yet to be resolved: 0 if nothing can be told, 1 if they differ, 2 if
    /// only their genders agree, and 3 if the phrase is what the entity has been called.
    fn resemblance(&self, entity: &Entity, head: Option<usize>) -> u8 {
        let Some(index) = head.and_then(|head| self.phrases.headed_by[head]) else { return 0 };
        let phrase = &self.phrases.all[index as usize];
        let is_called = |known: usize| {
            let known = &self.phrases.all[known];
            known.key == phrase.key || self.phrases.names(known).contains(&phrase.key)
        };
        match phrase.form {
            _ if entity.gender.opposes(phrase.gender) => 1,
            Form::I => 1 + 2 * u8::from(entity.first_form == Form::I),
            Form::He | Form::She => 2 * u8::from(entity.gender == phrase.gender),
            _ if entity.name.into_iter().chain([entity.first, entity.latest]).any(is_called) => 3,
            Form::Name => u8::from(entity.name.is_some()),
            _ => 0,
        }
    }

    /// Whether one of the next few phrases calls the entity by its name or noun, and if so where that phrase stands.
    /// *He* in *he looked at Tom* is not Tom, nor is whoever says *Tom is late*.
    fn named_ahead(&self, anaphor: usize, entity: &Entity) -> u8 {
        const REACH: usize = 10;
        let (all, phrase) = (&self.phrases.all, &self.phrases.all[anaphor]);
        let name = entity.name.map(|name| &all[name]);
        let calls = |next: &&Phrase| match next.form {
            Form::Name => name.is_some_and(|name| {
                self.phrases.names(name).contains(&next.key) && !entity.gender.opposes(next.gender)
            }),
            Form::Definite => entity.nouns.contains(&next.key),
            _ => false,
        };
        all[anaphor + 1..].iter().take(REACH).find(calls).map_or(0, |next| {
            let place = match next.sentence.abs_diff(phrase.sentence) {
                _ if next.turn.is_some() && next.turn == phrase.belongs_to => 0,
                _ if next.turn != phrase.turn => 1,
                0 if next.subjects[0] == Some(phrase.head) => 2,
                sentences => 3 + sentences.min(2) as u8,
            };
            1 + place + 6 * if next.part == Part::Vocative { 2 } else { u8::from(next.is_subject()) }
        })
    }

    fn preposition(&self, phrase: &Phrase) -> usize {
        const COMMON: [u64; 8] =
            [hash("of"), hash("to"), hash("in"), hash("with"), hash("for"), hash("at"), hash("by"), hash("like")];
        self.syntax
            .child(phrase.head, Relation::Case)
            .map_or(0, |case| 1 + place_among(&COMMON, self.syntax[case].form))
    }

    /// The tag of the first verb of the phrase's clause.
    fn tense(&self, phrase: &Phrase) -> usize {
        const TAGS: [u64; 7] =
            [hash("VBD"), hash("VBZ"), hash("VBP"), hash("VBG"), hash("VBN"), hash("VB"), hash("MD")];
        let is_auxiliary =
            |&&child: &&usize| matches!(self.syntax[child].relation, Relation::Aux | Relation::AuxPass | Relation::Cop);
        let verb = self.syntax.children(phrase.clause).iter().take(8).find(is_auxiliary).unwrap_or(&phrase.clause);
        place_among(&TAGS, self.syntax[*verb].tag)
    }
}
