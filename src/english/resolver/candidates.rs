//! The earlier phrases that each phrase is compared with. Their number is bounded, so time is linear in the text.

use hashbrown::HashMap;

use super::lexicon::{Form, Sort};
use super::phrases::{Phrase, Phrases};

/// How many phrases back a neighbour may be.
pub(super) const WINDOW: usize = 50;
/// How many phrases that share a word are tried, at any distance.
const SHARING_A_WORD: usize = 4;

/// A phrase and an earlier one that it may refer to, as indices of mentions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub antecedent: u32,
    pub anaphor: u32,
}

/// By anaphor. Its likeliest antecedents come first, since each entity is judged by its first.
pub(super) fn pairs(phrases: &Phrases) -> Vec<Pair> {
    let mut pairs: Vec<Pair> = Vec::new();
    let mut by_text = HashMap::<u64, u32>::new();
    let mut by_word = HashMap::<u64, Recent>::new();
    let mut by_pronoun = [Recent::default(); Form::PRONOUNS];
    let mut named_people = Recent::default();
    // The anaphor that each phrase was last offered to.
    let mut offered = vec![u32::MAX; phrases.all.len()];
    for (index, phrase) in phrases.all.iter().enumerate() {
        let anaphor = index as u32;
        let mut offer = |antecedent: u32| {
            let is_new = std::mem::replace(&mut offered[antecedent as usize], anaphor) != anaphor;
            if is_new && may_corefer(&phrases.all[antecedent as usize], phrase) {
                pairs.push(Pair { antecedent, anaphor });
            }
        };
        let window = (index.saturating_sub(WINDOW)..index).rev();
        let neighbours = window.filter(|&earlier| suits(&phrases.all[earlier], phrase));
        let neighbours = neighbours.take(neighbours_of(phrase.form)).map(|earlier| earlier as u32);
        if phrase.form.is_pronoun() {
            neighbours.chain(by_pronoun[phrase.form as usize].iter()).for_each(&mut offer);
            if matches!(phrase.form, Form::I | Form::You | Form::He | Form::She) {
                let speaker = phrases.speaker(phrase).filter(|&speaker| speaker < index);
                named_people.iter().chain(speaker.map(|speaker| speaker as u32)).for_each(&mut offer);
            }
            by_pronoun[phrase.form as usize].push(anaphor);
            continue;
        }
        by_text.insert(phrase.text, anaphor).into_iter().for_each(&mut offer);
        let others = [phrase.core, phrase.alias, phrase.initials];
        let names = phrases.names(phrase).iter().filter(|&&word| word != phrase.key);
        for &word in [phrase.key].iter().chain(names).chain(&others).filter(|&&word| word != 0) {
            let recent = by_word.entry(word).or_default();
            recent.iter().filter(|&earlier| earlier != anaphor).for_each(&mut offer);
            recent.push(anaphor);
        }
        neighbours.for_each(&mut offer);
        if phrase.form == Form::Name && phrase.sort == Sort::Person {
            named_people.push(anaphor);
        }
    }
    pairs
}

/// The last few phrases of some kind.
#[derive(Clone, Copy, Default)]
struct Recent([Option<u32>; SHARING_A_WORD]);

impl Recent {
    fn push(&mut self, phrase: u32) {
        self.0.rotate_right(1);
        self.0[0] = Some(phrase);
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.into_iter().flatten()
    }
}

/// How many suitable neighbours are tried, whatever their words.
fn neighbours_of(form: Form) -> usize {
    match form {
        Form::He | Form::She | Form::It | Form::They => 14,
        Form::I | Form::We | Form::You => 10,
        Form::That | Form::Those | Form::There | Form::Demonstrative => 8,
        Form::Definite | Form::Name => 5,
        Form::Possessed => 2,
        _ => 0,
    }
}

pub(super) fn may_corefer(antecedent: &Phrase, anaphor: &Phrase) -> bool {
    let is_nested = antecedent.contains(anaphor) || anaphor.contains(antecedent);
    // Only a pronoun can refer to a phrase that it is in: *a man who lost his way*.
    let may_nest = anaphor.form.is_pronoun() && antecedent.head < anaphor.head && antecedent.form != Form::Coordination;
    (!is_nested || may_nest) && !antecedent.gender.opposes(anaphor.gender)
}

/// Whether a neighbour agrees well enough to be worth scoring.
pub(super) fn suits(antecedent: &Phrase, anaphor: &Phrase) -> bool {
    let Phrase { form, sort, is_plural, .. } = *antecedent;
    let may_be_person = match form {
        Form::ModifyingName => false,
        Form::Name => sort != Sort::Time,
        _ => sort == Sort::Person,
    };
    match anaphor.form {
        Form::I => may_be_person && !is_plural,
        Form::You => may_be_person,
        Form::We => {
            form == Form::We || sort == Sort::Group || form == Form::Coordination || sort == Sort::Person && is_plural
        }
        Form::He | Form::She => {
            let is_vague =
                !form.is_pronoun() && matches!(sort, Sort::Unknown | Sort::Animal) && antecedent.role as u8 <= 3;
            !is_plural && (may_be_person || is_vague) && !antecedent.gender.opposes(anaphor.gender)
        }
        Form::It | Form::That => form == Form::Name || (!is_plural && sort != Sort::Person),
        Form::They | Form::Those => {
            is_plural || sort == Sort::Group || !form.is_pronoun() && sort == Sort::Person && form != Form::Name
        }
        Form::There => sort == Sort::Place || form == Form::There || form == Form::Name && sort == Sort::Unknown,
        Form::Name => {
            may_be_person && form != Form::Name && !is_plural && matches!(anaphor.sort, Sort::Person | Sort::Unknown)
        }
        Form::Demonstrative => {
            is_plural == anaphor.is_plural && (sort == Sort::Person) == (anaphor.sort == Sort::Person)
        }
        _ => {
            is_plural == anaphor.is_plural
                && anaphor.sort != Sort::Unknown
                && (sort == anaphor.sort || form == Form::Name && sort == Sort::Unknown)
        }
    }
}
