//! The features that the linear weights score. Stored weights hold the templates' numbers: only append.

use super::agreement::Overlap;
use super::dialogue::Dialogue;
use super::entities::{Entities, Entity};
use super::lexicon::{Form, Sort};
use super::phrases::{Phrase, Phrases};
use crate::english::syntax::{Relation, Syntax};
use crate::support::learn::Features;

/// Templates from this number up are free for [`Extension`](super::Extension)s.
pub(crate) const FIRST_FREE_TEMPLATE: u32 = 1000;

/// Adds each `template: [values]`, whose values are hashes, numbers, flags or plain enums.
macro_rules! add {
    ($features:expr; $($template:literal: [$($value:expr),*],)*) => {
        $($features.add($template, [$($value as u64),*]);)*
    };
}

/// The state in which a phrase is resolved.
pub(super) struct Scene<'a> {
    pub syntax: &'a Syntax,
    pub phrases: &'a Phrases,
    pub entities: &'a Entities,
    pub dialogue: &'a Dialogue,
}

/// The closest way in which the words of two phrases agree.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Match {
    Text,
    Core,
    Key,
    Initials,
    NamePart,
    Alias,
    None,
}

/// 0, 1, 2, 3, then a step for each doubling.
pub(super) fn bucket(count: usize) -> u32 {
    if count < 4 { count as u32 } else { (count.ilog2() + 2).min(10) }
}

/// Pronouns that behave alike, then names, then other nouns.
pub(super) fn family(form: Form) -> u8 {
    match form {
        Form::I | Form::We | Form::You => 0,
        Form::He | Form::She => 1,
        Form::It | Form::They => 2,
        Form::That | Form::Those | Form::There => 3,
        Form::Name | Form::ModifyingName => 4,
        _ => 5,
    }
}

impl<'a> Scene<'a> {
    /// The link to `antecedent`'s entity, which is the `rank`th that the phrase is offered.
    pub fn link(&self, antecedent: usize, anaphor: usize, pair: Option<usize>, rank: usize) -> Link<'a> {
        let (earlier, later) = (&self.phrases.all[antecedent], &self.phrases.all[anaphor]);
        let (id, entity) = (self.entities.ids()[antecedent], self.entities.of(antecedent));
        Link {
            antecedent,
            pair,
            earlier,
            later,
            id,
            entity,
            sentences: bucket(later.sentence.abs_diff(earlier.sentence)),
            rank: bucket(rank),
            nesting: self.nesting(earlier, later),
            matched: if later.form.is_pronoun() { Match::None } else { self.matching(earlier, later) },
            salience: entity.salience(later.sentence),
        }
    }

    /// For the choice that the phrase starts an entity, or refers to nothing.
    pub fn describe_new(&self, anaphor: usize, features: &mut Features) {
        let (syntax, phrase) = (self.syntax, &self.phrases.all[anaphor]);
        let Phrase { form, role, key, governor, head, .. } = *phrase;
        let (words, family) = (syntax.words(), family(form));
        let before = phrase.span.start.checked_sub(1).map(|index| &words[index]);
        let after = words.get(phrase.span.end);
        let [word_before, word_after] = [before, after].map(|word| word.map_or(0, |word| word.form));
        let [tag_before, tag_after] = [before, after].map(|word| word.map_or(0, |word| word.tag));
        let relations = |index: usize| {
            syntax.children(index).iter().take(16).fold(0u64, |set, &child| set | 1 << syntax[child].relation as u8)
        };
        let only = |wanted: &[Relation]| wanted.iter().fold(0u64, |set, &relation| set | 1 << relation as u8);
        let own = relations(head) & const { !(1 << Relation::Punct as u8 | 1 << Relation::Case as u8) };
        add! { features;
            0: [form],
            1: [form, role],
            2: [key],
            3: [form, bucket(phrase.span.len())],
            4: [family, word_before],
            5: [family, word_after],
            6: [form, tag_before],
            7: [form, tag_after],
            8: [family, own],
            9: [form, phrase.sort, phrase.is_plural],
            10: [family, words[head].relation, words[head].head.map_or(0, |governor| words[governor].tag)],
            11: [form, bucket(anaphor / 4)],
            12: [words[phrase.span.start].form],
            13: [family, governor, role],
            14: [form, phrase.turn.is_some(), phrase.is_speaker()],
        }
        if form.is_pronoun() {
            let clausal = only(&[
                Relation::Ccomp,
                Relation::Xcomp,
                Relation::Csubj,
                Relation::Advcl,
                Relation::Cop,
                Relation::Obj,
            ]);
            add! { features;
                15: [form, governor, role],
                16: [key, word_after],
                17: [key, word_before],
                18: [form, role, words[head].head.map_or(0, relations) & clausal],
                19: [form, words[phrase.clause].relation, phrase.in_question],
            }
        } else {
            add! { features; 20: [form, key], 22: [form, bucket(phrase.text_count as usize)], 23: [family, bucket(phrase.key_count as usize), phrase.key_count == phrase.text_count], 24: [family, syntax.child(head, Relation::Case).map_or(0, |case| words[case].form)], }
            for &modifier in self.phrases.modifiers(phrase) {
                add! { features; 21: [modifier], }
            }
        }
    }

    /// For the choice that the phrase refers to an entity.
    pub fn describe_link(&self, link: &Link, features: &mut Features) {
        let Link { earlier, later, .. } = *link;
        if later.form.is_pronoun() {
            self.describe_pronoun(link, features);
            if later.form.is_participant()
                || earlier.form.is_participant()
                || later.turn.is_some()
                || later.is_speaker()
            {
                self.describe_dialogue(link, features);
            }
        } else {
            self.describe_noun(link, features);
        }
    }

    fn describe_pronoun(&self, link: &Link, features: &mut Features) {
        let Link { earlier, later, entity, sentences, rank, nesting, .. } = *link;
        let (form, family, earlier_family) = (later.form, family(later.form), family(earlier.form));
        let (near, size) = (sentences.min(3), bucket(entity.size as usize));
        let pronouns = entity.forms & ((1 << Form::PRONOUNS) - 1);
        add! { features;
            100: [form, earlier.form],
            101: [form, sentences],
            102: [family, earlier.form == form, earlier_family, sentences],
            103: [form, rank],
            104: [family, bucket(later.head.abs_diff(earlier.head) / 2)],
            105: [family, later.role, earlier.role, near],
            106: [form, earlier.key],
            107: [form, entity.gender, entity.sort, earlier_family, earlier.is_plural],
            108: [family, size, near],
            109: [later.is_reflexive, later.role, nesting],
            110: [family, nesting, earlier.role],
            111: [form, pronouns],
            112: [family, earlier.depth, near],
            113: [family, earlier.governor == later.governor, earlier.role == later.role, earlier.clause == later.clause],
            114: [family, earlier.role, rank],
            115: [form, entity.first_form, entity.name.is_some()],
            116: [form, earlier.governor, earlier.role],
            117: [family, self.syntax[earlier.clause].relation, self.syntax[later.clause].relation, near.min(1)],
        }
        if earlier.form.is_pronoun() {
            add! { features;
                127: [form, earlier.form, sentences],
                128: [form, earlier.form == form, rank, size.min(3)],
                129: [form, self.syntax[earlier.clause].lemma == self.syntax[later.clause].lemma],
            }
        } else {
            let case = self.syntax.child(earlier.head, Relation::Case).map_or(0, |case| self.syntax[case].form);
            add! { features;
                118: [form, earlier.likely_gender, entity.gender, earlier.form == Form::Name],
                119: [family, case, earlier_family],
                120: [family, bucket(earlier.span.len()), earlier_family],
                121: [form, later.governor, entity.sort],
                122: [family, bucket(earlier.key_count as usize), earlier_family],
                123: [form, self.syntax[earlier.head].relation, earlier_family, near],
                125: [form, earlier.form, near, entity.size > 1],
                126: [later.key, earlier_family, later.role],
            }
        }
    }

    fn describe_dialogue(&self, link: &Link, features: &mut Features) {
        let Link { earlier, later, entity, sentences, .. } = *link;
        let turns = match (earlier.turn, later.turn) {
            (None, None) => 0,
            (None, Some(_)) => 1,
            (Some(_), None) => 2,
            (Some(earlier), Some(later)) => 3 + later.abs_diff(earlier).min(3),
        };
        let speaker = |phrase| self.phrases.speaker(phrase).and_then(|speaker| self.entities.id_of(speaker));
        let agreement = |a: Option<usize>, b: Option<usize>| a.zip(b).map_or(0, |(a, b)| 1 + u8::from(a == b));
        let is_speaker = agreement(speaker(later), Some(link.id));
        let form = if earlier.form.is_pronoun() { earlier.form as u8 } else { 32 + earlier.role as u8 };
        add! { features;
            200: [later.form, form, turns],
            201: [later.form, is_speaker],
            202: [later.form, earlier.form, agreement(speaker(earlier), speaker(later))],
            203: [later.form, earlier.form, earlier.in_question, later.in_question, sentences.min(2)],
            204: [family(later.form), later.is_speaker(), earlier.is_speaker(), turns, sentences.min(3)],
            205: [later.form, turns, entity.has(later.form)],
        }
    }

    fn describe_noun(&self, link: &Link, features: &mut Features) {
        let Link { earlier, later, entity, sentences, rank, nesting, .. } = *link;
        let (phrases, form, family, earlier_family) =
            (self.phrases, later.form, family(later.form), family(earlier.form));
        let matched = link.matched;
        let same_number = earlier.is_plural == later.is_plural;
        let name = entity.name.map(|name| &phrases.all[name]);
        let names = Overlap::of(name.map_or(&[], |name| phrases.names(name)), phrases.names(later));
        add! { features;
            300: [matched, family, earlier_family, same_number],
            301: [matched, form, earlier.form],
            302: [matched, family, sentences],
            303: [matched.grade(), form, sentences],
            304: [matched, family, rank],
            305: [matched.grade(), family, bucket(entity.size as usize)],
            306: [matched.grade(), family, earlier_family, later.sort, entity.sort],
            307: [matched.grade(), nesting, family],
            308: [matched.grade(), later.role, earlier.role],
            309: [matched, names, later.sort == Sort::Person, entity.sort == Sort::Person],
            310: [matched.grade(), later.key],
            311: [matched.grade(), form, entity.first_form],
        }
        if matched == Match::None {
            add! { features;
                312: [later.key, earlier.key],
                313: [family, earlier.key],
                314: [form, later.sort, earlier.form, bucket(later.head.abs_diff(earlier.head) / 8)],
                315: [later.gender.or(later.likely_gender), entity.gender, family, names],
            }
            return;
        }
        let modifiers = Overlap::of(phrases.modifiers(earlier), phrases.modifiers(later));
        let complements = Overlap::of_word(earlier.complement, later.complement);
        let possessors = self.possessors(earlier, later);
        let latest = bucket(later.sentence.abs_diff(phrases.all[entity.latest].sentence));
        add! { features;
            316: [matched, family, modifiers],
            317: [form, modifiers, complements],
            318: [family, complements, matched],
            319: [Overlap::of_word(earlier.numeral, later.numeral), family],
            320: [possessors, matched],
            321: [matched, family, bucket(later.span.len()), bucket(earlier.span.len())],
            322: [Overlap::of_word(entity.title, later.title), names],
            323: [Overlap::of(phrases.names(earlier), phrases.names(later)), matched, later.sort],
            324: [family, latest],
            325: [form, earlier.form, same_number, modifiers == Overlap::Same || modifiers == Overlap::Neither],
            327: [matched.grade(), family, bucket(later.key_count as usize)],
            328: [form, self.syntax[later.span.start].form, matched.grade(), sentences.min(4)],
            329: [Overlap::of(phrases.modifiers(&phrases.all[entity.first]), phrases.modifiers(later)), family, entity.size > 1],
            330: [matched, later.sort, form],
            326: [family, earlier.governor == later.governor, matched.grade()],
        }
    }

    /// Which of the two have a possessor, and if both do, whether it is the same pronoun and the same entity.
    pub fn possessors(&self, earlier: &Phrase, later: &Phrase) -> u8 {
        let possessor = |phrase: &Phrase| {
            let index = self.phrases.headed_by[phrase.possessor?]? as usize;
            Some((self.phrases.all[index].form, self.entities.id_of(index)))
        };
        match (possessor(earlier), possessor(later)) {
            (Some(a), Some(b)) => 3 + u8::from(a.0 == b.0) + 2 * u8::from(a.1 == b.1),
            (a, b) => u8::from(a.is_some()) + 2 * u8::from(b.is_some()),
        }
    }

    fn matching(&self, earlier: &Phrase, later: &Phrase) -> Match {
        let (earlier_names, later_names) = (self.phrases.names(earlier), self.phrases.names(later));
        if earlier.form.is_pronoun() {
            Match::None
        } else if earlier.text == later.text {
            Match::Text
        } else if earlier.core == later.core {
            Match::Core
        } else if earlier.key == later.key {
            Match::Key
        } else if later.initials != 0
            && earlier.initials == later.initials
            && earlier_names.len().min(later_names.len()) == 1
        {
            Match::Initials
        } else if later_names.iter().any(|word| earlier_names.contains(word)) {
            Match::NamePart
        } else if earlier.alias == later.key || earlier.key == later.alias || earlier_names.contains(&later.key) {
            Match::Alias
        } else {
            Match::None
        }
    }

    /// Where the anaphor stands in the tree, seen from its antecedent. Binding theory turns on this.
    fn nesting(&self, earlier: &Phrase, later: &Phrase) -> u8 {
        if earlier.sentence != later.sentence {
            return 0;
        }
        let governor = self.syntax[earlier.head].head;
        let ancestors = std::iter::successors(self.syntax[later.head].head, |&word| self.syntax[word].head);
        match ancestors.take(6).position(|ancestor| Some(ancestor) == governor) {
            _ if earlier.contains(later) => 1,
            Some(0) => 2,
            Some(_) if earlier.clause == later.clause => 3,
            Some(1) => 4,
            Some(_) => 5,
            None if earlier.clause == later.clause => 6,
            None => 7,
        }
    }
}

impl Match {
    /// The same words, the same head, some other likeness, or none.
    pub fn grade(self) -> u8 {
        u8::from(self > Self::Core) + u8::from(self > Self::Key) + u8::from(self == Self::None)
    }
}

/// A phrase, and an earlier one whose entity it may join.
#[derive(Clone, Copy)]
pub(super) struct Link<'a> {
    /// The index of the earlier phrase, and of the [`Pair`](super::Pair) if the two are one.
    pub antecedent: usize,
    pub pair: Option<usize>,
    pub earlier: &'a Phrase,
    pub later: &'a Phrase,
    /// The earlier phrase's entity.
    pub id: usize,
    pub entity: &'a Entity,
    pub sentences: u32,
    pub rank: u32,
    pub nesting: u8,
    pub matched: Match,
    pub salience: f32,
}

impl Link<'_> {
    /// Which of the two phrases are quoted, and if both are, how many turns apart.
    pub fn quoting(&self) -> u32 {
        match (self.earlier.turn, self.later.turn) {
            (Some(earlier), Some(later)) => 3 + later.abs_diff(earlier).min(2),
            (earlier, later) => u32::from(earlier.is_some()) + 2 * u32::from(later.is_some()),
        }
    }
}
