//! What a model's units mean, in PropBank's words.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Projection;
use super::rolesets::{ROLESETS, Roleset};
use super::verbs::Verb;
use crate::support::unit::{self, Member};

const MAX_OTHER_VERBS: usize = 4;

fn roleset(name: &str) -> Option<&'static Roleset> {
    first_from(name).first().filter(|roleset| roleset.name == name)
}

fn first_from(name: &str) -> &'static [Roleset] {
    &ROLESETS[ROLESETS.partition_point(|roleset| roleset.name < name)..]
}

fn verb(roleset: &Roleset) -> String {
    roleset.name.split('.').next().unwrap_or_default().replace('_', " ")
}

impl Projection {
    /// A sense's gloss: `delay` for `put.06(off)#ARG0`. A frame has that of the commonest sense that is mapped to it,
    /// and the verbs of others. That of a negated verb says so.
    pub fn gloss(&self, unit: &str) -> Option<String> {
        let of_member = |member: Member| {
            let gloss = match member.rolesets().find_map(|name| roleset(&name)) {
                Some(roleset) => roleset.gloss.to_owned(),
                None => self.frame_gloss(member.sense)?,
            };
            Some(if member.augmentations.contains("(not)") {
                format!("{gloss} (negated: it does not happen)")
            } else {
                gloss
            })
        };
        let gloss = unit::members(unit::split_role(unit).0).filter_map(of_member).join("; ");
        (!gloss.is_empty()).then_some(gloss)
    }

    /// The senses that are mapped to a frame, the commonest first.
    pub(super) fn senses_of(&self, frame: &str) -> impl Iterator<Item = &'static Roleset> + use<> {
        let senses = self.frames.rolesets_of(frame).filter_map(roleset).collect_vec();
        senses.into_iter().sorted_by_key(|sense| Reverse(Verb::named(sense.name).map(|verb| verb.count)))
    }

    fn frame_gloss(&self, frame: &str) -> Option<String> {
        let mut senses = self.senses_of(frame);
        let first = senses.next()?;
        let others = senses.map(verb).filter(|other| *other != verb(first)).unique().take(MAX_OTHER_VERBS).join(", ");
        let also = if others.is_empty() { others } else { format!(" (also {others})") };
        Some(format!("{}: {}{also}", first.name, first.gloss))
    }

    /// The senses that start with `prefix` and are mapped, each with its frame.
    pub fn mapped_senses<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'static str, &'a str)> {
        let senses = first_from(prefix).iter().take_while(move |roleset| roleset.name.starts_with(prefix));
        senses.filter_map(|roleset| Some((roleset.name, self.frames.get(roleset.name)?)))
    }
}

#[cfg(test)]
mod tests {
    use crate::models::projection::{FrameNames, Projection};
    use crate::support::unit::View;

    #[test]
    fn senses_have_their_own_gloss() {
        let plain = Projection::plain(View::Ec);
        assert_eq!(plain.gloss("put.06(not)(off)#ARG0").as_deref(), Some("delay (negated: it does not happen)"));
        assert_eq!(plain.gloss("put.06(off)-arrest.02").as_deref(), Some("delay; stop"));
        assert_eq!(plain.gloss("but"), None);
    }

    #[test]
    fn a_frame_is_glossed_by_the_senses_that_the_model_maps_to_it() {
        let mapped = Projection::new(View::Ec, FrameNames::FrameNet, true, false).unwrap();
        let gloss = mapped.gloss("Commerce_buy(not)#ARG0").unwrap();
        assert!(gloss.starts_with("buy.01: ") && gloss.contains("(also purchase"), "{gloss}");
        assert!(gloss.contains("negated"), "{gloss}");
        assert_eq!(Projection::plain(View::Ec).gloss("Commerce_buy"), None);
    }
}
