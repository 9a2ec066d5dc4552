//! Links that no score can justify. One of them would join two characters for the rest of a novel.

use super::entities::{Entities, Entity};
use super::lexicon::{Form, Gender, Sort};
use super::phrases::{Phrase, Phrases};
use crate::support::learn::hash;

pub(super) fn forbids(phrases: &Phrases, entities: &Entities, antecedent: usize, anaphor: usize) -> bool {
    let (entity, phrase) = (entities.of(antecedent), &phrases.all[anaphor]);
    let owner = |phrase: &Phrase| entities.id_of(phrases.headed_by[phrase.possessor?]? as usize);
    // *her mother* and *her* are two.
    let is_possessor = |owned: &Phrase| owned.possessor == Some(phrase.head);
    // *His hand* is not another's, though *his mother* may be.
    let has_other_owner = || {
        !matches!(phrase.sort, Sort::Person | Sort::Place | Sort::Group)
            && owner(phrase).zip(owner(&phrases.all[antecedent])).is_some_and(|(one, other)| one != other)
    };
    // In *the judge sentenced him*, he is not the judge.
    let subject = phrase.subject.filter(|_| phrase.form.is_pronoun() && !phrase.is_reflexive);
    let subject = subject.and_then(|head| entities.id_of(phrases.headed_by[head]? as usize));
    is_possessor(&phrases.all[entity.latest])
        || subject == entities.id_of(antecedent)
        || owner(phrase) == entities.id_of(antecedent)
        || has_other_owner()
        || entity.gender.opposes(phrase.gender)
        || differs_in_kind(entity, phrase)
        || is_named_otherwise(phrases, entity, phrase)
        || Overlap::of_word(phrases.all[entity.first].numeral, phrase.numeral) == Overlap::Disjoint
}

/// A man or a woman is no thing, and no crowd.
fn differs_in_kind(entity: &Entity, phrase: &Phrase) -> bool {
    let is_many = phrase.is_plural && phrase.form != Form::Name;
    let is_one_person = phrase.sort == Sort::Person && !phrase.is_plural && !phrase.form.is_pronoun();
    let is_individual = entity.gender != Gender::Unknown && !entity.is_plural;
    let is_thing = entity.has(Form::It) && entity.sort != Sort::Animal;
    match phrase.form {
        Form::It => is_individual && entity.sort != Sort::Animal,
        Form::He | Form::She => entity.is_plural || is_thing && !is_individual,
        _ if is_many => is_individual,
        _ => entity.is_plural && (phrase.gender != Gender::Unknown || is_one_person && entity.first_form != Form::They),
    }
}

/// *Jane Bennet* is not *Mary Bennet*, nor is *Miss Lucas* *Lady Lucas*.
fn is_named_otherwise(phrases: &Phrases, entity: &Entity, phrase: &Phrase) -> bool {
    let Some(name) = entity.name.filter(|_| entity.sort == Sort::Person && phrase.sort == Sort::Person) else {
        return false;
    };
    let (known, given) = (phrases.names(&phrases.all[name]), phrases.names(phrase));
    let is_other_name = match Overlap::of(known, given) {
        Overlap::Disjoint => true,
        Overlap::Partial => known.first() != given.first() || known.len() == 2 && given.len() == 2,
        // A full name comes before its short forms, so *Elizabeth Bennet* is not the *Mrs. Bennet* already met.
        Overlap::More => phrase.title == 0 && const { [hash("mrs"), hash("lady")] }.contains(&entity.title),
        _ => false,
    };
    let titles = [entity.title, phrase.title];
    let is_womans = |title| const { [hash("mrs"), hash("miss"), hash("lady")] }.contains(title);
    let is_mans = |title| const { [hash("mr"), hash("sir"), hash("lord")] }.contains(title);
    let titles_differ = Overlap::of_word(entity.title, phrase.title) == Overlap::Disjoint;
    is_other_name || titles_differ && (titles.iter().any(is_womans) || titles.iter().all(is_mans))
}

/// How an anaphor's words stand to its antecedent's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
    Neither,
    OnlyAntecedent,
    OnlyAnaphor,
    Same,
    Fewer,
    More,
    Partial,
    Disjoint,
}

impl Overlap {
    pub fn of(antecedent: &[u64], anaphor: &[u64]) -> Self {
        let shared = anaphor.iter().filter(|word| antecedent.contains(word)).count();
        match (antecedent.len(), anaphor.len()) {
            (0, 0) => Self::Neither,
            (_, 0) => Self::OnlyAntecedent,
            (0, _) => Self::OnlyAnaphor,
            _ if shared == 0 => Self::Disjoint,
            (earlier, later) if shared == later => {
                if shared >= earlier {
                    Self::Same
                } else {
                    Self::Fewer
                }
            }
            (earlier, _) if shared >= earlier => Self::More,
            _ => Self::Partial,
        }
    }

    /// For a word that may be missing, as 0.
    pub fn of_word(antecedent: u64, anaphor: u64) -> Self {
        Self::of(&[antecedent][..usize::from(antecedent != 0)], &[anaphor][..usize::from(anaphor != 0)])
    }
}
