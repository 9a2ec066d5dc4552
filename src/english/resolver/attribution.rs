//! Chooses the speaker and hearer of every turn at once, when all phrases are resolved, and gives them the turn's *I*
//! and *you*. The ranker reads from left to right, but often only a later turn tells who spoke.
//!
//! Each guess has a cost, roughly the negative log of its odds, and a beam search finds the cheapest conversation.

use itertools::{Itertools, iproduct};

use super::dialogue::Parties;
use super::entities::Entities;
use super::lexicon::{Form, Gender, Sort};
use super::phrases::{Part, Phrases, Role};
use super::speech::{Gap, Turn};

/// How many guesses at a turn's parties are kept.
const BEAM: usize = 12;
/// How many of the people whom the narrator mentioned last may join a conversation.
const PRESENT: usize = 4;
/// How many of the people whom a turn speaks of are noted.
const TOPICS: usize = 8;

// The costs, here and below, were tuned on LitBank's training set.
const IMPOSSIBLE: f32 = 50.0;
/// The tag's *he* or *she* was resolved wrongly.
const MISREAD_TAG: f32 = 4.0;
/// The hearer is not the one whom the turn addresses. If the narrator never mentions that one, it may be a nickname.
const MISADDRESSED: f32 = 3.0;
const NICKNAME: f32 = 0.5;
/// The turn also speaks of its party in the third person.
const TOPIC: f32 = 2.5;
/// The party is no one whom the text mentions.
const UNKNOWN_SPEAKER: f32 = 3.0;
const UNKNOWN_HEARER: f32 = 1.0;
/// The speaker is someone whom the narrator never mentions.
const OFF_STAGE: f32 = 0.5;
/// The party had no part in the turn before, and the narrator has not mentioned them of late.
const ABSENT: f32 = 2.0;

/// What the resolved phrases say of one turn. People are given by their entities.
#[derive(Default)]
struct Evidence {
    /// Those that take their entity from its speaker or hearer: *I*, *you*, *sir*.
    phrases: Vec<usize>,
    tagged: Option<usize>,
    /// If the tag is *he* or *she*, and so may have been resolved wrongly, its gender.
    tag_gender: Gender,
    addressed: Option<usize>,
    /// By a form of address that is no name.
    hearer_gender: Gender,
    /// What the ranker made of its first *I* and *you*.
    guessed: Parties,
    actor: Option<usize>,
    follower: Option<usize>,
    /// The people whom it speaks of, who are hardly its parties.
    topics: Vec<usize>,
    /// The people whom the narrator mentioned last, the latest first.
    present: Vec<usize>,
    /// Whether it and its neighbours are an exchange. A news report quotes people who speak to no one in it.
    is_exchange: bool,
}

/// Someone who may be a party to a turn, with the costs of that.
struct Candidate {
    entity: Option<usize>,
    speaking: f32,
    hearing: f32,
    entering: f32,
}

struct Guess {
    parties: Parties,
    cost: f32,
    /// Its place among the guesses at the turn before.
    previous: usize,
}

struct Conversation<'a> {
    phrases: &'a Phrases,
    entities: &'a Entities,
    turns: Vec<Evidence>,
    narrator: Option<usize>,
}

pub(super) fn attribute(phrases: &Phrases, entities: &mut Entities) {
    let conversation = Conversation::new(phrases, entities);
    let parties = conversation.search();
    for (turn, Parties { speaker, hearer }) in conversation.turns.into_iter().zip(parties) {
        let mut stranger = None;
        for index in turn.phrases {
            let (own, other) = if phrases.all[index].part == Part::I { (speaker, hearer) } else { (hearer, speaker) };
            // A party who is unknown keeps the ranker's entity, unless that is the other party.
            if own.is_some() || Some(entities.ids()[index]) == other {
                let entity = own.unwrap_or_else(|| *stranger.get_or_insert_with(|| entities.split_off(index)));
                entities.reassign(index, entity);
            }
        }
    }
}

impl<'a> Conversation<'a> {
    fn new(phrases: &'a Phrases, entities: &'a Entities) -> Self {
        let is_person = |&id: &usize| {
            let entity = entities.get(id);
            !entity.is_plural && (entity.sort == Sort::Person || entity.speeches > 0)
        };
        let person_at = |head: Option<usize>| entities.id_of(phrases.headed_by[head?]? as usize).filter(is_person);
        let turns = phrases.speech.turns.iter();
        let mut turns = turns
            .map(|turn| Evidence {
                actor: person_at(turn.actor),
                follower: person_at(turn.follower),
                ..Evidence::default()
            })
            .collect_vec();
        let (mut present, mut narrator, mut begun) = (Vec::new(), None, 0);
        for (index, (phrase, &id)) in phrases.all.iter().zip(entities.ids()).enumerate() {
            while phrases.speech.turns.get(begun).is_some_and(|turn| turn.start <= phrase.head) {
                turns[begun].present.clone_from(&present);
                begun += 1;
            }
            if phrase.turn.is_none() && is_person(&id) && phrase.part != Part::Reader {
                present.retain(|&other| other != id);
                present.insert(0, id);
                present.truncate(PRESENT);
                narrator = Some(id).filter(|_| phrase.form == Form::I).or(narrator);
            }
            let Some(turn) = phrase.belongs_to.map(|turn| &mut turns[turn as usize]) else { continue };
            match phrase.part {
                Part::Speaker => {
                    turn.tagged = Some(id);
                    turn.tag_gender = if phrase.form.is_pronoun() { phrase.gender } else { Gender::Unknown };
                }
                // Anyone may be called *sir* or *my dear*.
                Part::Vocative if phrase.form != Form::Name => {
                    turn.hearer_gender = phrase.gender;
                    turn.guessed.hearer = Some(id);
                }
                Part::Addressee | Part::Vocative => _ = turn.addressed.get_or_insert(id),
                Part::I => _ = turn.guessed.speaker.get_or_insert(id),
                Part::You => _ = turn.guessed.hearer.get_or_insert(id),
                // *It is Ann* and *Ann!* may be said by Ann, or to her.
                _ if matches!(phrase.role, Role::Predicate | Role::Vocative | Role::Fragment) => {}
                _ if is_person(&id) && turn.topics.len() < TOPICS && !turn.topics.contains(&id) => turn.topics.push(id),
                _ => {}
            }
            let is_vague_address = phrase.part == Part::Vocative
                && !matches!(phrase.form, Form::Name | Form::Coordination)
                && !phrase.is_plural;
            if matches!(phrase.part, Part::I | Part::You) || is_vague_address {
                turn.phrases.push(index);
            }
        }
        let mut conversation = Self { phrases, entities, turns, narrator };
        conversation.find_exchanges();
        conversation
    }

    /// An address, a question or a prompt reply shows an exchange. *You* may mean anyone, so it counts half.
    fn find_exchanges(&mut self) {
        /// How many turns on either side are looked at.
        const REACH: usize = 3;
        let spoken = &self.phrases.speech.turns;
        let signs = |(index, (turn, spoken_turn)): (usize, (&Evidence, &Turn))| {
            let is_prompt = index > 0 && spoken[index - 1].end == spoken_turn.start;
            let is_addressed =
                spoken_turn.vocative.or(spoken_turn.addressee).is_some() || spoken_turn.asks || spoken_turn.responds;
            2 * usize::from(is_prompt || is_addressed) + usize::from(turn.guessed.hearer.is_some())
        };
        let signs = self.turns.iter().zip(spoken).enumerate().map(signs).collect_vec();
        for (index, turn) in self.turns.iter_mut().enumerate() {
            let near = index.saturating_sub(REACH)..signs.len().min(index + 1 + REACH);
            turn.is_exchange = signs[near].iter().sum::<usize>() >= 2;
        }
    }

    /// Whether the narrator mentions the entity. If not, it may be only another name for someone who is there.
    fn is_on_stage(&self, entity: Option<usize>) -> bool {
        entity.is_some_and(|id| self.entities.get(id).latest_by_quoting[0].is_some())
    }

    /// The parties of each turn.
    fn search(&self) -> Vec<Parties> {
        let mut beams = vec![vec![Guess { parties: Parties::default(), cost: 0.0, previous: 0 }]];
        for turn in 0..self.turns.len() {
            let (earlier, mut guesses) = (&beams[turn], Vec::new());
            let people = self.candidates(turn, earlier).into_iter().map(|entity| Candidate {
                entity,
                speaking: self.speaker_cost(turn, entity),
                hearing: self.hearer_cost(turn, entity),
                entering: self.entry_cost(turn, entity),
            });
            let people = people.collect_vec();
            for (speaker, hearer) in iproduct!(people.iter().filter(|person| person.speaking < IMPOSSIBLE), &people) {
                if speaker.entity.is_some() && speaker.entity == hearer.entity {
                    continue;
                }
                let parties = Parties { speaker: speaker.entity, hearer: hearer.entity };
                // Costs are kept relative to the best, so that they stay small however long the text is.
                let own = speaker.speaking + hearer.hearing - earlier[0].cost;
                let follow = |(previous, guess): (usize, &Guess)| {
                    let is_new =
                        |person: &&&Candidate| ![guess.parties.speaker, guess.parties.hearer].contains(&person.entity);
                    let entering: f32 = [speaker, hearer].iter().filter(is_new).map(|person| person.entering).sum();
                    let cost = guess.cost + own + entering + self.change_cost(turn, guess.parties, parties);
                    Guess { parties, cost, previous }
                };
                guesses.extend(earlier.iter().enumerate().map(follow).min_by(|a, b| a.cost.total_cmp(&b.cost)));
            }
            guesses.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            guesses.truncate(BEAM);
            guesses.shrink_to_fit();
            beams.push(guesses);
        }
        let (mut best, mut place) = (Vec::new(), 0);
        for beam in beams[1..].iter().rev() {
            best.push(beam[place].parties);
            place = beam[place].previous;
        }
        best.reverse();
        best
    }

    /// Who may take part in a turn. `None` is someone whom the text does not mention.
    fn candidates(&self, turn: usize, earlier: &[Guess]) -> Vec<Option<usize>> {
        let own = &self.turns[turn];
        let stated = self.turns[turn..].iter().take(3).flat_map(|turn| [turn.tagged, turn.addressed]);
        let earlier = earlier.iter().flat_map(|guess| [guess.parties.speaker, guess.parties.hearer]);
        let near = [None, own.guessed.speaker, own.guessed.hearer, own.actor, own.follower];
        stated.chain(earlier).chain(near).chain(own.present.iter().copied().map(Some)).sorted().dedup().collect()
    }

    fn speaker_cost(&self, turn: usize, speaker: Option<usize>) -> f32 {
        let own = &self.turns[turn];
        let Some(id) = speaker else { return if own.tagged.is_some() { IMPOSSIBLE } else { UNKNOWN_SPEAKER } };
        let topic = when(own.topics.contains(&id), TOPIC);
        match own.tagged {
            Some(tagged) if own.tag_gender == Gender::Unknown => when(tagged != id, IMPOSSIBLE),
            Some(tagged) if tagged == id => topic,
            Some(_) if own.tag_gender == self.entities.get(id).gender && speaker != self.narrator => {
                MISREAD_TAG + topic
            }
            Some(_) => IMPOSSIBLE,
            None => {
                let acting = if self.phrases.speech.turns[turn].is_introduced { 3.0 } else { 1.5 };
                let support = when(own.actor == speaker, acting)
                    + when(own.follower == speaker, 0.7)
                    + when(own.guessed.speaker == speaker, 1.0);
                topic + when(!self.is_on_stage(speaker), OFF_STAGE) - support
            }
        }
    }

    fn hearer_cost(&self, turn: usize, hearer: Option<usize>) -> f32 {
        let own = &self.turns[turn];
        let gender = |id: usize| self.entities.get(id).gender;
        let misaddressed = match (own.addressed, hearer) {
            (None, _) => 0.0,
            (addressed, _) if addressed == hearer => 0.0,
            (Some(addressed), Some(id)) if gender(addressed).opposes(gender(id)) => 2.0 * MISADDRESSED,
            (addressed, Some(_)) if !self.is_on_stage(addressed) => NICKNAME,
            _ => MISADDRESSED,
        };
        let Some(id) = hearer.filter(|_| own.is_exchange) else {
            return if hearer.is_some() { IMPOSSIBLE } else { misaddressed + UNKNOWN_HEARER };
        };
        let support =
            when(own.actor == hearer || own.follower == hearer, 1.0) + when(own.guessed.hearer == hearer, 0.5);
        when(own.hearer_gender.opposes(gender(id)), 2.0 * MISADDRESSED)
            + misaddressed
            + when(own.topics.contains(&id) && own.addressed != hearer, TOPIC)
            - support
    }

    /// For someone who had no part in the turn before.
    fn entry_cost(&self, turn: usize, person: Option<usize>) -> f32 {
        let own = &self.turns[turn];
        if person.is_none() || person == own.tagged || person == own.addressed && self.is_on_stage(person) {
            return 0.0;
        }
        let is_about_to_speak = self.turns[turn + 1..].iter().take(2).any(|next| next.tagged == person);
        let rank = own.present.iter().position(|&id| Some(id) == person);
        rank.map_or(when(!is_about_to_speak, ABSENT), |rank| 0.4 * rank as f32)
    }

    /// People take turns, and answer whoever spoke last. Narration between two turns loosens this.
    fn change_cost(&self, turn: usize, before: Parties, now: Parties) -> f32 {
        let [.., previous, own] = &self.phrases.speech.turns[..=turn] else { return 0.0 };
        let is_exchange = self.turns[turn].is_exchange;
        let [goes_on, answers, cuts_in] = match own.gap {
            Gap::Reply if is_exchange => [4.0, 0.0, 1.5],
            Gap::Reply | Gap::Tag if own.speaker.is_some() => [2.5, 0.0, 1.0],
            Gap::Reply | Gap::Tag if own.responds => [0.5, 0.0, 2.5],
            Gap::Reply | Gap::Tag if previous.asks => [0.0, 1.0, 2.5],
            Gap::Reply | Gap::Tag => [0.0, 2.5, 2.5],
            Gap::Narration => [0.7, 0.0, 1.0],
            Gap::LongNarration => [0.3, 0.0, 0.5],
        };
        let (speaking, hearing) = if now.speaker == before.speaker {
            (goes_on, when(now.hearer != before.hearer, 2.5))
        } else {
            (if now.speaker == before.hearer { answers } else { cuts_in }, when(now.hearer != before.speaker, 2.0))
        };
        speaking + when(is_exchange, hearing) * if own.gap == Gap::LongNarration { 0.4 } else { 1.0 }
    }
}

fn when(holds: bool, cost: f32) -> f32 {
    if holds { cost } else { 0.0 }
}
