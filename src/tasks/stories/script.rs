//! The script around an event, after Chambers and Jurafsky 2008: the events that go with it, in their usual order.

use itertools::Itertools;
use serde::Serialize;

use super::order::{MAX_PARTS, best_order};
use crate::models::query::{OpenModel, Side};
use crate::support::budget::MIB;
use crate::support::error::{Error, Result};
use crate::support::shares;
use crate::support::unit::{self, Member, View};

/// What an event of the vocabulary takes while a script is made: its name, and its probabilities in several gaps.
const BYTES_PER_EVENT: usize = 200;
/// A link between two other events is shown only if one makes the other at least about twice as likely.
const MIN_STRENGTH: f64 = 0.7;

/// How large a script is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScriptOptions {
    /// The most events on each side, from 1 to 16; 5 by default.
    pub top: usize,
}

impl Default for ScriptOptions {
    fn default() -> Self {
        Self { top: 5 }
    }
}

/// What usually comes before and after an event.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Script {
    /// The event that was asked about.
    pub event: ScriptEvent,
    /// The earliest first.
    pub before: Vec<ScriptEvent>,
    /// The earliest first.
    pub after: Vec<ScriptEvent>,
    /// Each event's link with the central one, and the strongest links among the others.
    pub links: Vec<ScriptLink>,
}

/// One event of a [`Script`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ScriptEvent {
    /// The unit, as the model names it.
    pub token: String,
    /// The unit in plain words, with the protagonist's part.
    pub label: String,
    /// The protagonist's role, such as `ARG1`. Only the views `ec` and `events` have one.
    pub role: Option<String>,
    /// The [strength](ScriptLink::strength) of its link with the central event, which itself has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<f64>,
}

/// That one event of a [`Script`] tends to be followed by another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ScriptLink {
    /// The earlier event's token.
    pub from: String,
    /// The later event's token.
    pub to: String,
    /// The natural logarithm of how many times likelier either makes the other in that order.
    pub strength: f64,
}

/// An event of the model's vocabulary.
struct Known {
    token: String,
    id: u32,
    count: u64,
}

/// `units` has the event as a unit, a sense without its role, or a verb.
pub(crate) fn script(model: &OpenModel, units: &str, options: &ScriptOptions) -> Result<Script> {
    if !(1..=MAX_PARTS).contains(&options.top) {
        return Err(Error::Usage(format!("--top must be from 1 to {MAX_PARTS}, not {}", options.top)));
    }
    model.require_trained()?;
    let events = known_events(model)?;
    let centre = find_event(model, &events, units)?;
    model.run(true, || {
        let ids = events.iter().map(|event| event.id).collect_vec();
        let [before, after] = [Side::Before, Side::After].map(|side| model.lifts(&[&[centre.id]], side, &ids));
        let lifts = [before?.swap_remove(0), after?.swap_remove(0)];
        let mut sides = [Vec::new(), Vec::new()];
        // Like a z-score, this passes over both the events that are common everywhere and the rare ones that chance lifts.
        let weight = |&(event, _, lift): &(&Known, usize, f64)| (event.count as f64 * lift.exp()).sqrt() * lift;
        let candidates = events.iter().enumerate().map(|(index, event)| {
            let side = usize::from(lifts[1][index] >= lifts[0][index]);
            (event, side, lifts[side][index])
        });
        let candidates =
            candidates.filter(|&(_, _, lift)| lift > 0.0).sorted_by(|a, b| weight(b).total_cmp(&weight(a)));
        // Forms of one verb would crowd out the others.
        let mut verbs = Vec::from_iter(senses(&centre.token));
        for (event, side, lift) in candidates {
            if sides[side].len() < options.top && !senses(&event.token).any(|sense| verbs.contains(&sense)) {
                verbs.extend(senses(&event.token));
                sides[side].push((event, lift));
            }
        }
        let mut links = Vec::new();
        let [before, after] = [(Side::Before, &sides[0]), (Side::After, &sides[1])]
            .map(|(side, events)| arrange(model, centre, events, side, &mut links));
        Ok(Script { event: describe(model, centre, None)?, before: before?, after: after?, links })
    })
}

/// The commonest token of the model that a verb such as `arrest` stands for, if any.
pub(crate) fn token_of_verb(model: &OpenModel, verb: &str) -> Result<Option<String>> {
    Ok(match find_event(model, &known_events(model)?, verb) {
        Err(Error::NotFound(_)) => None,
        found => Some(found?.token.clone()),
    })
}

fn senses(token: &str) -> impl Iterator<Item = &str> {
    unit::members(unit::split_role(token).0).map(|member| member.sense)
}

/// In the order of their tokens.
fn known_events(model: &OpenModel) -> Result<Vec<Known>> {
    let (info, projection) = (model.info(), model.vocabulary().projection());
    let bytes = info.vocabulary as usize * BYTES_PER_EVENT;
    if bytes > model.space().bytes {
        let needed = shares::QUERY.whole_for(bytes).div_ceil(MIB);
        return Err(Error::Unsupported(format!(
            "a script from the vocabulary of {} needs --memory {needed}M or more",
            info.name
        )));
    }
    let mut events = Vec::new();
    model.lexicon().for_each("", |token, id, count| {
        if if model.view().has_words() { unit::is_frame(token) } else { !projection.is_joiner(token) } {
            events.push(Known { token: token.into(), id, count });
        }
        Ok(())
    })?;
    Ok(events)
}

/// The event itself if the model knows it, or else the commonest that it stands for.
fn find_event<'a>(model: &OpenModel, events: &'a [Known], units: &str) -> Result<&'a Known> {
    let projection = model.vocabulary().projection();
    let named = unit::split_units(units).filter(|&unit| unit != unit::GAP).collect_vec();
    let wanted = match named[..] {
        [only] => only,
        _ => named
            .into_iter()
            .find(|unit| !projection.is_joiner(unit) && !unit.starts_with(unit::ARGUMENT_MARK))
            .unwrap_or_default(),
    };
    let token = projection.apply(wanted).unwrap_or_default();
    if let Some(event) = events.iter().find(|event| event.token == token) {
        return Ok(event);
    }
    let ((event, role), verb) = (unit::split_role(wanted), wanted.to_lowercase());
    let own = senses(event).next().and_then(|sense| projection.apply(sense)).unwrap_or_default();
    let of_verb = projection.mapped_senses(&format!("{verb}.")).map(|(_, frame)| frame.to_owned()).collect_vec();
    let mut best: Option<(u64, &Known)> = None;
    for known in events {
        let (frame, known_role) = unit::split_role(&known.token);
        let Ok(Member { sense, augmentations }) = unit::members(frame).exactly_one() else { continue };
        if augmentations.contains("(not)") || (role.is_some() && unit::split_role(&token).1 != known_role) {
            continue;
        }
        let count =
            if sense == own || sense == verb || sense.strip_prefix(&verb).is_some_and(|rest| rest.starts_with('.')) {
                known.count
            } else if of_verb.iter().any(|frame| frame == sense) {
                // Other verbs give this frame too.
                model.lexicon().count_from(&known.token, &verb)?.unwrap_or(known.count)
            } else {
                0
            };
        best = best.into_iter().chain((count > 0).then_some((count, known))).max_by_key(|&(count, _)| count);
    }
    best.map(|(_, known)| known).ok_or_else(|| {
        let name = &model.info().name;
        Error::NotFound(format!(
            "{name} knows no event in {units:?}; give a verb such as arrest, or a unit that `semlm vocab` lists"
        ))
    })
}

fn describe(model: &OpenModel, event: &Known, strength: Option<f64>) -> Result<ScriptEvent> {
    let role = unit::split_role(&event.token).1.filter(|_| model.view() != View::Tokens).map(String::from);
    Ok(ScriptEvent { label: model.vocabulary().label(&event.token)?, token: event.token.clone(), role, strength })
}

/// Puts the events of one side in order, and adds their links.
fn arrange(
    model: &OpenModel,
    centre: &Known,
    events: &[(&Known, f64)],
    side: Side,
    links: &mut Vec<ScriptLink>,
) -> Result<Vec<ScriptEvent>> {
    let ids = events.iter().map(|(event, _)| event.id).collect_vec();
    let lifts = model.lifts(&ids.chunks(1).collect_vec(), Side::After, &ids)?;
    let order = best_order(&lifts);
    let mut link = |from: &Known, to: &Known, strength| {
        links.push(ScriptLink { from: from.token.clone(), to: to.token.clone(), strength })
    };
    for (place, &index) in order.iter().enumerate() {
        let (event, lift) = events[index];
        if side == Side::Before {
            link(event, centre, lift)
        } else {
            link(centre, event, lift)
        }
        let strongest =
            order[..place].iter().map(|&earlier| (earlier, lifts[earlier][index])).max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((earlier, strength)) = strongest.filter(|&(_, strength)| strength >= MIN_STRENGTH) {
            link(events[earlier].0, event, strength);
        }
    }
    order.into_iter().map(|index| describe(model, events[index].0, Some(events[index].1))).collect()
}
