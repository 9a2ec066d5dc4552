//! Follows a conversation while its phrases are resolved: which entity speaks each turn, and which is spoken to.

use super::entities::Entities;
use super::lexicon::Form;
use super::phrases::{Part, Phrase, Phrases};
use super::speech::Gap;

/// The entities of a speaker and a hearer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Parties {
    pub speaker: Option<usize>,
    pub hearer: Option<usize>,
}

impl Parties {
    /// 1 if the entity is the speaker and 2 if it is the hearer. Otherwise 3 to 6, by which of the two are known.
    pub fn place_of(self, entity: usize) -> u8 {
        match Some(entity) {
            entity if entity == self.speaker => 1,
            entity if entity == self.hearer => 2,
            _ => 3 + self.known(),
        }
    }

    pub fn known(self) -> u8 {
        u8::from(self.speaker.is_some()) + 2 * u8::from(self.hearer.is_some())
    }

    /// Fills in what is unknown, on the assumption that two people take turns.
    fn after(self, previous: Self) -> Self {
        let other_than = |known| if previous.speaker == Some(known) { previous.hearer } else { previous.speaker };
        match (self.speaker, self.hearer) {
            (None, None) => Self { speaker: previous.hearer, hearer: previous.speaker },
            (Some(speaker), None) => Self { hearer: other_than(speaker), ..self },
            (None, Some(hearer)) if previous.hearer == Some(hearer) => Self { speaker: previous.speaker, ..self },
            (None, Some(_)) => Self { speaker: previous.hearer, ..self },
            _ => self,
        }
    }
}

pub(super) struct Dialogue {
    /// By turn: the parties that its own tag, vocative and pronouns have been resolved to.
    stated: Vec<Parties>,
    /// By turn, for those that are over: the same, completed by turn-taking.
    finished: Vec<Parties>,
    /// The latest *I* and *you* outside quotations.
    pub narration: Parties,
    /// Whether a tag says *I said*. Then one person tells the story, which is not so in a transcript.
    has_narrator: bool,
}

impl Dialogue {
    pub fn new(phrases: &Phrases) -> Self {
        let stated = vec![Parties::default(); phrases.speech.turns.len()];
        let has_narrator = phrases.all.iter().any(|phrase| phrase.is_speaker() && phrase.form == Form::I);
        Self { stated, finished: Vec::new(), narration: Parties::default(), has_narrator }
    }

    /// Is called before each phrase is resolved.
    pub fn advance(&mut self, phrases: &Phrases, entities: &Entities, phrase: &Phrase) {
        let turns = &phrases.speech.turns;
        let is_over = |turn: usize| match phrase.belongs_to {
            Some(own) => turn < own as usize,
            None => turns.get(turn + 1).is_some_and(|next| next.start < phrase.head),
        };
        while is_over(self.finished.len()) {
            self.finished.push(self.expected(phrases, entities, self.finished.len()));
        }
    }

    /// Is called with the entity that each phrase was resolved to.
    pub fn record(&mut self, phrase: &Phrase, entity: usize) {
        if phrase.form == Form::I && phrase.turn.is_none() {
            self.narration.speaker = Some(entity);
        }
        match (phrase.part, phrase.belongs_to) {
            (Part::Reader, _) => self.narration.hearer = Some(entity),
            (Part::Speaker | Part::I, Some(turn)) => _ = self.stated[turn as usize].speaker.get_or_insert(entity),
            (Part::Addressee | Part::Vocative | Part::You, Some(turn)) => {
                self.stated[turn as usize].hearer.get_or_insert(entity);
            }
            _ => {}
        }
    }

    pub fn stated(&self, turn: usize) -> Parties {
        self.stated[turn]
    }

    /// Whether the entity's part rules out that the phrase refers to it. A turn's *I* is whoever its tag names, its
    /// hearer is someone else, and neither they nor a narrator who says *I* are *he* or *she*.
    pub fn forbids(&self, phrase: &Phrase, entity: usize) -> bool {
        let (entity, is_third_person) = (Some(entity), matches!(phrase.form, Form::He | Form::She));
        let Parties { speaker, hearer } = phrase.belongs_to.map(|turn| self.stated(turn as usize)).unwrap_or_default();
        match phrase.part {
            _ if is_third_person && phrase.turn.is_none() => self.narration.speaker == entity,
            _ if phrase.form == Form::I && phrase.turn.is_none() => {
                self.has_narrator && self.narration.speaker.is_some_and(|narrator| Some(narrator) != entity)
            }
            Part::I if speaker.is_some() => speaker != entity,
            Part::I => hearer == entity,
            Part::You | Part::Vocative => speaker == entity,
            _ => is_third_person && (speaker == entity || hearer == entity),
        }
    }

    /// The parties of the turn before this one.
    pub fn previous(&self, turn: usize) -> Parties {
        turn.checked_sub(1).and_then(|previous| self.finished.get(previous)).copied().unwrap_or_default()
    }

    /// The best guess at a turn's parties from what is resolved so far.
    pub fn expected(&self, phrases: &Phrases, entities: &Entities, turn: usize) -> Parties {
        let (mut parties, previous) = (self.stated[turn], self.previous(turn));
        let actor = self.actor(phrases, entities, turn).filter(|&actor| Some(actor) != parties.hearer);
        parties.speaker = parties.speaker.or(actor);
        if parties == Parties::default() && phrases.speech.turns[turn].gap == Gap::Tag {
            return previous;
        }
        parties.after(previous)
    }

    pub fn actor(&self, phrases: &Phrases, entities: &Entities, turn: usize) -> Option<usize> {
        entities.id_of(phrases.headed_by[phrases.speech.turns[turn].actor?]? as usize)
    }

    /// The turn that began last.
    pub fn latest_turn(&self) -> Option<usize> {
        Some(self.finished.len()).filter(|&turn| turn < self.stated.len())
    }

    /// The entities that a party to a conversation may be, however long ago they were mentioned.
    pub fn candidates(&self, phrases: &Phrases, entities: &Entities, phrase: &Phrase) -> [Option<usize>; 6] {
        let Parties { speaker: narrator, hearer: reader } = self.narration;
        match (phrase.part, phrase.belongs_to) {
            (Part::Narrator, _) => [narrator, None, None, None, None, None],
            (Part::Reader, _) => [reader, None, None, None, None, None],
            (Part::Other, _) | (_, None) => [None; 6],
            (_, Some(turn)) => {
                let (stated, previous) = (self.stated(turn as usize), self.previous(turn as usize));
                let actor = self.actor(phrases, entities, turn as usize);
                [stated.speaker, stated.hearer, previous.speaker, previous.hearer, actor, narrator]
            }
        }
    }
}
