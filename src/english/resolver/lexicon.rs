//! What single words tell of the things that they refer to. Weights hold the enums' numbers: only append.

use std::sync::LazyLock;

use hashbrown::HashMap;

use crate::english::syntax::Pronoun;
use crate::support::assets::english_asset;
use crate::support::learn::hash;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Gender {
    #[default]
    Unknown,
    Male,
    Female,
}

impl Gender {
    pub fn or(self, other: Self) -> Self {
        if self == Self::Unknown { other } else { self }
    }

    pub fn opposes(self, other: Self) -> bool {
        self != Self::Unknown && other != Self::Unknown && self != other
    }
}

/// What sort of thing is referred to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Sort {
    #[default]
    Unknown,
    Person,
    Group,
    Place,
    Time,
    Animal,
    Thing,
}

impl Sort {
    pub fn or(self, other: Self) -> Self {
        if self == Self::Unknown { other } else { self }
    }

    /// From a tag such as `B-PERSON`.
    pub fn of_name_tag(tag: &str) -> Self {
        match tag.split_once('-').map_or(tag, |(_, label)| label) {
            "PERSON" | "PER" => Self::Person,
            "ORG" | "NORP" => Self::Group,
            "GPE" | "LOC" | "FAC" => Self::Place,
            "DATE" | "TIME" => Self::Time,
            "EVENT" | "LAW" | "PRODUCT" | "WORK_OF_ART" | "LANGUAGE" => Self::Thing,
            _ => Self::Unknown,
        }
    }
}

/// How a word for a person places them. *The boy* may be *her son*, and is hardly *her father*.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kinship {
    #[default]
    None,
    /// Any grown person: *the man*.
    Adult,
    Child,
    Parent,
    Offspring,
    Spouse,
    /// Someone's sister, friend or master.
    Associate,
    /// *sir* or *dear*.
    Address,
    /// *everybody* or *someone*.
    Anyone,
}

/// A lemma's classes in `assets/coref-words.txt`.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub sort: Sort,
    pub gender: Gender,
    /// Its gender as a given name.
    pub given_name: Gender,
    pub kinship: Kinship,
    pub is_title: bool,
    pub is_ordinal: bool,
    pub is_speech_verb: bool,
}

pub(super) fn look_up(lemma: u64) -> Entry {
    static ENTRIES: LazyLock<HashMap<u64, Entry>> = LazyLock::new(|| {
        let mut entries = HashMap::<u64, Entry>::new();
        let lines = english_asset!(text "coref-words.txt").lines();
        for (class, words) in lines.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' ')) {
            for word in words.split_whitespace() {
                let entry = entries.entry(hash(word)).or_default();
                match class {
                    "man" => (entry.sort, entry.gender) = (Sort::Person, Gender::Male),
                    "woman" => (entry.sort, entry.gender) = (Sort::Person, Gender::Female),
                    "person" => entry.sort = Sort::Person,
                    "group" => entry.sort = Sort::Group,
                    "place" => entry.sort = Sort::Place,
                    "time" => entry.sort = Sort::Time,
                    "animal" => entry.sort = Sort::Animal,
                    "adult" => entry.kinship = Kinship::Adult,
                    "child" => entry.kinship = Kinship::Child,
                    "parent" => entry.kinship = Kinship::Parent,
                    "offspring" => entry.kinship = Kinship::Offspring,
                    "spouse" => entry.kinship = Kinship::Spouse,
                    "associate" => entry.kinship = Kinship::Associate,
                    "address" => entry.kinship = Kinship::Address,
                    "anyone" => entry.kinship = Kinship::Anyone,
                    "thing" => entry.sort = Sort::Thing,
                    "ordinal" => entry.is_ordinal = true,
                    "title" => entry.is_title = true,
                    "speech" => entry.is_speech_verb = true,
                    "male-name" => entry.given_name = Gender::Male,
                    "female-name" => entry.given_name = Gender::Female,
                    _ => debug_assert!(false, "no word class is called {class}"),
                }
            }
        }
        entries
    });
    ENTRIES.get(&lemma).copied().unwrap_or_default()
}

/// How a phrase refers: which pronoun it is, or how it is determined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    I,
    We,
    You,
    He,
    She,
    It,
    They,
    /// *this* or *that* alone.
    That,
    /// *these* or *those* alone.
    Those,
    /// *here* or *there*.
    There,
    Name,
    /// A name that modifies a noun: *the **Boston** police*.
    ModifyingName,
    Definite,
    Demonstrative,
    Possessed,
    Indefinite,
    Quantified,
    Bare,
    BarePlural,
    Number,
    Coordination,
}

impl Form {
    pub const PRONOUNS: usize = Self::There as usize + 1;

    pub fn is_pronoun(self) -> bool {
        (self as usize) < Self::PRONOUNS
    }

    /// Whether it is the speaker or the hearer.
    pub fn is_participant(self) -> bool {
        matches!(self, Self::I | Self::We | Self::You)
    }

    /// The pronoun with this lower-case form, and whether it is reflexive.
    pub fn of_pronoun(form: u64) -> Option<(Self, bool)> {
        use Form::{He, I, It, She, That, There, They, Those, We, You};
        let forms: [Self; Self::PRONOUNS] = [I, We, You, He, She, It, They, That, Those, There];
        Pronoun::of(form).map(|pronoun| (forms[pronoun.number], pronoun.is_reflexive))
    }

    pub fn of_determiner(form: u64) -> Self {
        if form == const { hash("the") } {
            Self::Definite
        } else if const { [hash("this"), hash("that"), hash("these"), hash("those"), hash("such")] }.contains(&form) {
            Self::Demonstrative
        } else if const { [hash("a"), hash("an"), hash("some"), hash("another")] }.contains(&form) {
            Self::Indefinite
        } else {
            Self::Quantified
        }
    }
}

/// Which of some telling endings a noun has, from 1, or 0. *-ist* suggests a person, *-ness* none, and *-a* a woman.
pub(super) fn ending(noun: &str) -> u8 {
    const ENDINGS: [&str; 16] =
        ["ness", "ion", "ment", "ty", "ing", "ce", "man", "ess", "ist", "er", "or", "an", "nt", "a", "ie", "y"];
    ENDINGS.iter().position(|ending| noun.ends_with(ending)).map_or(0, |place| place as u8 + 1)
}
