//! How another module adds features to the resolver's.

use super::Pair;
use super::entities::Mentions;
use super::features::{Link, Scene, family};
use crate::Result;
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::Syntax;
use crate::support::learn::Features;

/// A source of further features.
pub(crate) trait Extension: Send + Sync {
    /// Is shown all the mentions and pairs of a document that may be ranked, so that it can look them up in batches.
    fn prepare(
        &self,
        document: &Document,
        syntax: &Syntax,
        mentions: &[Mention],
        pairs: &[Pair],
    ) -> Result<Box<dyn ExtraFeatures>>;

    /// Whether a document must have its roles and connectives first.
    fn needs_frames(&self) -> bool;
}

/// An [`Extension`]'s features for one document, under templates from [`FIRST_FREE_TEMPLATE`](super::FIRST_FREE_TEMPLATE) up.
pub(crate) trait ExtraFeatures {
    /// For the choice that the anaphor starts an entity, or refers to nothing.
    fn describe_new(&self, _anaphor: Anaphor, _features: &mut Features) {}

    /// For the choice that it refers to the candidate.
    fn describe_link(&self, anaphor: Anaphor, candidate: Candidate, features: &mut Features);
}

/// The mention that is being resolved.
#[derive(Clone, Copy)]
pub(crate) struct Anaphor {
    pub mention: usize,
    /// Tells sorts of pronoun, names and nouns apart.
    pub family: u64,
    /// The same, with a number of its own for each pronoun.
    pub form: u64,
    /// Whether it is a pronoun for someone or something that is spoken of, and not a speaker or hearer.
    pub is_third_person: bool,
}

/// An entity that it may refer to.
pub(crate) struct Candidate<'a> {
    /// The index of its mention's pair with the anaphor. A party to a conversation is offered without one.
    pub pair: Option<usize>,
    /// From 0, where that mention has the anaphor's words, to 3, where they have nothing in common.
    pub difference: u64,
    /// Whether it has been called by the anaphor's pronoun before.
    pub has_pronoun: bool,
    pub mentions: Mentions<'a>,
}

impl<'a> Scene<'a> {
    pub(super) fn anaphor(&self, mention: usize) -> Anaphor {
        const NOUNS: u64 = 20;
        let form = self.phrases.all[mention].form;
        let (family, is_third_person) = (family(form).into(), form.is_pronoun() && !form.is_participant());
        Anaphor { mention, family, form: if form.is_pronoun() { form as u64 } else { NOUNS + family }, is_third_person }
    }

    pub(super) fn candidate(&self, link: &Link) -> Candidate<'a> {
        Candidate {
            pair: link.pair,
            difference: link.matched.grade().into(),
            has_pronoun: link.later.form.is_pronoun() && link.entity.has(link.later.form),
            mentions: self.entities.mentions_of(link.entity),
        }
    }
}
