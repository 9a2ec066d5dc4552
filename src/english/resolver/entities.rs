//! The entities found so far, each with what its mentions have told of it.

use super::lexicon::{Form, Gender, Sort};
use super::phrases::{Phrase, Phrases};
use crate::corpus::document::Mention;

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
}

impl Entity {
    pub fn has(&self, form: Form) -> bool {
        self.forms >> form as u32 & 1 == 1
    }
}

/// Phrases join in order, and entities never merge.
#[derive(Default)]
pub(super) struct Entities {
    all: Vec<Entity>,
    /// By phrase.
    ids: Vec<usize>,
}

impl Entities {
    /// `None` for a phrase that is yet to be resolved.
    pub fn id_of(&self, phrase: usize) -> Option<usize> {
        self.ids.get(phrase).copied()
    }

    pub fn of(&self, phrase: usize) -> &Entity {
        &self.all[self.ids[phrase]]
    }

    /// Puts the next phrase in its antecedent's entity, or in a new one.
    pub fn resolve(&mut self, phrases: &Phrases, antecedent: Option<usize>) {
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
            });
        }
        self.ids.push(id);
        let entity = &mut self.all[id];
        entity.size += 1;
        entity.gender = entity.gender.or(gender);
        let makes_person = gender != Gender::Unknown && entity.sort != Sort::Animal;
        entity.sort = if makes_person { Sort::Person } else { entity.sort.or(sort) };
        if entity.title == 0 {
            entity.title = phrase.title;
        }
        entity.forms |= 1 << form as u32;
        entity.latest = index;
        let fullness = |name: &Phrase| 2 * phrases.names(name).len() + usize::from(name.title != 0);
        if fullness(phrase) > entity.name.map_or(0, |name| fullness(&phrases.all[name])) {
            entity.name = Some(index);
        }
    }

    /// The chains of two mentions or more, in text order.
    pub fn into_chains(self, phrases: &Phrases) -> Vec<Vec<Mention>> {
        let mut chains = vec![Vec::new(); self.all.len()];
        for (phrase, id) in phrases.all.iter().zip(self.ids).filter(|&(_, id)| self.all[id].size > 1) {
            chains[id].push(Mention { span: phrase.span.clone() });
        }
        chains.retain(|chain| !chain.is_empty());
        chains.iter_mut().for_each(|chain| chain.sort_by_key(|mention| mention.span.start));
        chains.sort_by_key(|chain| chain[0].span.start);
        chains
    }
}
