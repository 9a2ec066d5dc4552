//! The resolver's features from a skip-gram model of `participants`: whether what an entity has been called and has done
//! suits what the anaphor is called and does. Stored weights depend on the templates' numbers, so give new features new
//! numbers.

use itertools::Itertools;

use super::participant_units::{Unit, Vocabulary};
use crate::Result;
use crate::corpus::document::{Document, Mention};
use crate::english::resolver::{Anaphor, Candidate, Extension, ExtraFeatures, FIRST_FREE_TEMPLATE, Pair};
use crate::english::syntax::Syntax;
use crate::english::views::Participant;
use crate::models::query::OpenModel;
use crate::support::learn::Features;

/// Those of an `ec` model come before these.
const FIRST_TEMPLATE: u32 = FIRST_FREE_TEMPLATE + 100;
/// An entity is judged by so many of its latest names and places, among so many of its latest mentions.
const NAMES: usize = 3;
const SLOTS: usize = 4;
const MENTIONS: usize = 60;
/// How well these suit a place tells what sort of thing fills it.
const PRONOUNS: [&str; 5] = [":he", ":it", ":she", ":they", ":i"];

pub(crate) struct ParticipantFeatures {
    pub model: OpenModel,
    pub uses_vectors: bool,
}

impl Extension for ParticipantFeatures {
    fn prepare(
        &self,
        document: &Document,
        syntax: &Syntax,
        mentions: &[Mention],
        _: &[Pair],
    ) -> Result<Box<dyn ExtraFeatures>> {
        let all = mentions.iter().map(|mention| Participant::new(document, syntax, mention)).collect_vec();
        fn slot(participant: &Participant) -> Option<&str> {
            participant.slot.as_ref().map(|(_, unit)| unit.as_str())
        }
        let units = all.iter().flat_map(|participant| [participant.name.as_str()].into_iter().chain(slot(participant)));
        let vocabulary = Vocabulary::new(&self.model, units.chain(PRONOUNS))?;
        let known = |participant: &Participant| Known {
            name: vocabulary.get(&participant.name),
            slot: slot(participant).and_then(|unit| vocabulary.get(unit)),
            is_pronoun: participant.is_pronoun,
        };
        Ok(Box::new(Evidence {
            mentions: all.iter().map(known).collect(),
            pronouns: PRONOUNS.map(|pronoun| vocabulary.get(pronoun)),
            uses_vectors: self.uses_vectors,
        }))
    }

    fn needs_frames(&self) -> bool {
        false
    }
}

/// Those of a mention's units that the model knows.
struct Known {
    name: Option<Unit>,
    slot: Option<Unit>,
    is_pronoun: bool,
}

impl Known {
    /// Its name, unless that is a pronoun.
    fn noun(&self) -> Option<&Unit> {
        self.name.as_ref().filter(|_| !self.is_pronoun)
    }
}

struct Evidence {
    mentions: Vec<Known>,
    pronouns: [Option<Unit>; PRONOUNS.len()],
    uses_vectors: bool,
}

impl Evidence {
    /// From −1, if these units go with *it*, to 1, if they go with *he*.
    fn animacy<'a>(&self, units: impl Iterator<Item = &'a Unit>) -> Option<f32> {
        let [Some(he), Some(it), ..] = &self.pronouns else { return None };
        pooled(units.map(|unit| (unit.association(he) - unit.association(it)).clamp(-3.0, 3.0) / 1.5)).map(f32::tanh)
    }

    /// A feature for each of a vector's numbers.
    fn add_vector(&self, template: u32, kind: u64, numbers: impl Iterator<Item = f32>, features: &mut Features) {
        for (place, number) in (0..).zip(numbers).filter(|_| self.uses_vectors) {
            features.add_real(FIRST_TEMPLATE + template, [kind, place], number);
        }
    }
}

/// Several values say more than one, but less than if they were independent.
fn pooled(values: impl Iterator<Item = f32>) -> Option<f32> {
    let (sum, count) = values.fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count.sqrt())
}

/// Adds a measure if there is one, and that there is one.
fn add<const N: usize>(template: u32, kind: [u64; N], measure: Option<f32>, features: &mut Features) {
    if let Some(measure) = measure {
        features.add_real(FIRST_TEMPLATE + 2 * template, kind, measure.clamp(-3.0, 3.0) / 2.0);
        features.add(FIRST_TEMPLATE + 2 * template + 1, kind);
    }
}

impl ExtraFeatures for Evidence {
    fn describe_new(&self, Anaphor { mention, family, form, .. }: Anaphor, features: &mut Features) {
        let own = &self.mentions[mention];
        if let Some(slot) = &own.slot {
            for (place, pronoun) in (0..).zip(&self.pronouns) {
                add(0, [form, place], pronoun.as_ref().map(|pronoun| slot.association(pronoun)), features);
            }
            // The noun of a set phrase refers to nothing: *take place*.
            add(1, [form], own.name.as_ref().map(|name| name.association(slot)), features);
            self.add_vector(50, form, slot.direction().map(|number| number / 2.0), features);
        }
        if let Some(noun) = own.noun() {
            self.add_vector(51, family, noun.direction(), features);
        }
    }

    fn describe_link(&self, anaphor: Anaphor, candidate: Candidate, features: &mut Features) {
        let (own, mentions) = (&self.mentions[anaphor.mention], candidate.mentions.take(MENTIONS));
        let mentions = mentions.map(|mention| &self.mentions[mention]);
        let nouns = mentions.clone().filter_map(Known::noun).unique_by(|noun| noun.id()).take(NAMES).collect_vec();
        let slots = mentions.filter_map(|mention| mention.slot.as_ref()).take(SLOTS).collect_vec();
        let broad = [anaphor.family, candidate.difference];
        let narrow = [anaphor.form, candidate.difference, candidate.has_pronoun.into()];

        if let Some(slot) = &own.slot {
            // Could such a thing do this, and is it like what it did before?
            add(2, broad, pooled(nouns.iter().map(|noun| noun.association(slot))), features);
            let others = slots.iter().filter(|other| other.id() != slot.id());
            add(3, broad, pooled(others.map(|other| other.likeness(slot))), features);
            if let Some(noun) = nouns.first() {
                let products = noun.direction().zip(slot.direction()).map(|(a, b)| 4.0 * a * b);
                self.add_vector(52, own.is_pronoun.into(), products, features);
            }
        }
        if let Some(name) = &own.name {
            // Is something that did those things, or had those names, called so?
            add(4, narrow, pooled(slots.iter().map(|slot| slot.association(name))), features);
            let others = nouns.iter().filter(|noun| noun.id() != name.id());
            add(5, narrow, pooled(others.clone().map(|noun| noun.association(name))), features);
            add(6, narrow, pooled(others.map(|noun| noun.likeness(name))), features);
        }
        let theirs = self.animacy(nouns.iter().chain(&slots).copied());
        if let Some((theirs, own)) = theirs.zip(self.animacy(own.slot.iter().chain(own.noun()))) {
            add(7, [anaphor.form], Some(2.0 * theirs * own), features);
            add(8, narrow, Some(2.0 * theirs), features);
        }
        if let Some(noun) = nouns.first().filter(|_| anaphor.is_third_person && !candidate.has_pronoun) {
            self.add_vector(53, anaphor.form, noun.direction(), features);
        }
    }
}
