//! The entities found so far, each with what its mentions have told of it.

use super::lexicon::{Form, Gender, Kinship, Sort};
use super::phrases::{Part, Phrase, Phrases, Role};
use crate::corpus::document::Mention;

#[derive(Clone)]
pub(super) struct Entity {
    pub size: u32,
    pub gender: Gender,
    pub sort: Sort,
    /// Whether it began as a plural that is no name.
    pub is_plural: bool,
    /// The first title that it was given, or 0.
    pub title: u64,
    /// A bit for each [`Form`] among its mentions.
    pub forms: u32,
    pub first_form: Form,
    /// Its first and latest phrases, and the one with its fullest name.
    pub first: usize,
    pub latest: usize,
    pub name: Option<usize>,
    /// Its phrase before the latest, its latest subject, and its latest phrases outside and inside quotations.
    pub previous: Option<usize>,
    pub latest_subject: Option<usize>,
    pub latest_by_quoting: [Option<usize>; 2],
    /// The latest turn that it spoke or was addressed in.
    pub latest_turn: Option<usize>,
    /// The last few nouns that it has been called, or said to be. The rest are 0.
    pub nouns: [u64; 4],
    pub likely_gender: Gender,
    pub kinship: Kinship,
    /// How many of its mentions are *he* or *she*, and how many show it speaking.
    pub gendered_pronouns: u32,
    pub speeches: u32,
    /// Its [`salience`](Self::salience) in the sentence of its latest phrase.
    salience: f32,
    sentence: usize,
}

impl Entity {
    /// How much the text is about it. Each mention adds to this, a subject most, and it fades with each sentence
    /// (Lappin and Leass 1994).
    pub fn salience(&self, sentence: usize) -> f32 {
        const FADING: f32 = 0.75;
        self.salience * FADING.powi(sentence.saturating_sub(self.sentence).min(64) as i32)
    }

    /// Takes in what its next phrase tells.
    fn add(&mut self, phrases: &Phrases, index: usize) {
        let phrase = &phrases.all[index];
        let Phrase { gender, sort, form, .. } = *phrase;
        self.size += 1;
        self.gender = self.gender.or(gender);
        let makes_person = gender != Gender::Unknown && self.sort != Sort::Animal;
        self.sort = if makes_person { Sort::Person } else { self.sort.or(sort) };
        if self.title == 0 {
            self.title = phrase.title;
        }
        self.forms |= 1 << form as u32;
        self.previous = Some(self.latest).filter(|&latest| latest != index);
        self.latest = index;
        self.latest_by_quoting[usize::from(phrase.turn.is_some())] = Some(index);
        if phrase.is_subject() {
            self.latest_subject = Some(index);
        }
        if let Some(turn) = phrase.belongs_to.filter(|_| phrase.part != Part::Other) {
            self.latest_turn = Some(turn as usize);
        }
        if !form.is_pronoun() && form != Form::Name {
            self.call(phrase.key);
        }
        self.call(phrase.alias);
        self.call(phrase.predicate);
        self.likely_gender = self.likely_gender.or(phrase.likely_gender);
        if phrase.kinship != Kinship::None {
            self.kinship = phrase.kinship;
        }
        let fullness = |name: &Phrase| 2 * phrases.names(name).len() + usize::from(name.title != 0);
        if fullness(phrase) > self.name.map_or(0, |name| fullness(&phrases.all[name])) {
            self.name = Some(index);
        }
        self.gendered_pronouns += u32::from(matches!(form, Form::He | Form::She));
        self.speeches += u32::from(matches!(phrase.part, Part::Speaker | Part::I));
        let prominence = match phrase.role {
            Role::MainSubject => 2.0,
            Role::Subject => 1.5,
            Role::Object | Role::Possessor => 1.0,
            _ => 0.5,
        };
        (self.salience, self.sentence) = (self.salience(phrase.sentence) + prominence, phrase.sentence);
    }

    fn call(&mut self, noun: u64) {
        if noun != 0 && !self.nouns.contains(&noun) {
            self.nouns.rotate_right(1);
            self.nouns[0] = noun;
        }
    }

    pub fn has(&self, form: Form) -> bool {
        self.forms >> form as u32 & 1 == 1
    }
}

/// The indices of an entity's phrases, the latest first.
#[derive(Clone)]
pub(crate) struct Mentions<'a> {
    next: Option<u32>,
    before: &'a [Option<u32>],
}

impl Iterator for Mentions<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let phrase = self.next? as usize;
        self.next = self.before[phrase];
        Some(phrase)
    }
}

/// Phrases join in order, and entities never merge.
#[derive(Default)]
pub(super) struct Entities {
    all: Vec<Entity>,
    /// By phrase.
    ids: Vec<usize>,
    /// By phrase: the one before it in its entity.
    before: Vec<Option<u32>>,
    /// By pronoun: its latest phrase.
    latest_pronouns: [Option<usize>; Form::PRONOUNS],
}

impl Entities {
    /// `None` for a phrase that is yet to be resolved.
    pub fn id_of(&self, phrase: usize) -> Option<usize> {
        self.ids.get(phrase).copied()
    }

    /// By phrase.
    pub fn ids(&self) -> &[usize] {
        &self.ids
    }

    /// Moves a phrase when all are resolved. What is known of the two entities stays as it was.
    pub fn reassign(&mut self, phrase: usize, entity: usize) {
        self.ids[phrase] = entity;
    }

    /// A new entity that is otherwise like this phrase's, and has no phrases yet.
    pub fn split_off(&mut self, phrase: usize) -> usize {
        self.all.push(self.of(phrase).clone());
        self.all.len() - 1
    }

    pub fn of(&self, phrase: usize) -> &Entity {
        &self.all[self.ids[phrase]]
    }

    pub fn get(&self, id: usize) -> &Entity {
        &self.all[id]
    }

    pub fn mentions_of(&self, entity: &Entity) -> Mentions<'_> {
        Mentions { next: Some(entity.latest as u32), before: &self.before }
    }

    /// The latest phrase that is this pronoun.
    pub fn latest_pronoun(&self, form: Form) -> Option<usize> {
        *self.latest_pronouns.get(form as usize)?
    }

    /// Puts the next phrase in its antecedent's entity, or in a new one, and gives that entity's id.
    pub fn resolve(&mut self, phrases: &Phrases, antecedent: Option<usize>) -> usize {
        let index = self.ids.len();
        let phrase = &phrases.all[index];
        let Phrase { gender, sort, form, .. } = *phrase;
        let id = antecedent.map_or(self.all.len(), |antecedent| self.ids[antecedent]);
        if antecedent.is_none() {
            self.all.push(Entity {
                size: 0,
                is_plural: phrase.is_plural && form != Form::Name,
                title: 0,
                gender,
                sort,
                forms: 0,
                first_form: form,
                first: index,
                latest: index,
                name: None,
                previous: None,
                latest_subject: None,
                latest_by_quoting: [None; 2],
                latest_turn: None,
                nouns: [0; 4],
                likely_gender: Gender::Unknown,
                kinship: Kinship::None,
                gendered_pronouns: 0,
                speeches: 0,
                salience: 0.0,
                sentence: phrase.sentence,
            });
        }
        self.ids.push(id);
        self.all[id].add(phrases, index);
        self.before.push(self.all[id].previous.map(|previous| previous as u32));
        if let Some(latest) = self.latest_pronouns.get_mut(form as usize) {
            *latest = Some(index);
        }
        id
    }

    /// The chains of two mentions or more, in text order.
    pub fn into_chains(self, phrases: &Phrases) -> Vec<Vec<Mention>> {
        let mut chains = vec![Vec::new(); self.all.len()];
        for (phrase, id) in phrases.all.iter().zip(self.ids) {
            chains[id].push(Mention { span: phrase.span.clone() });
        }
        chains.retain(|chain| chain.len() > 1);
        chains.iter_mut().for_each(|chain| chain.sort_by_key(|mention| mention.span.start));
        chains.sort_by_key(|chain| chain[0].span.start);
        chains
    }
}
