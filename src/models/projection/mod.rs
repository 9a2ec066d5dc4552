//! How a model sees the stored units: FrameNet mapping, dropping connectives, lower-casing.

mod frame_map;
mod glossary;
mod label;
mod rolesets;
mod verbs;

use std::borrow::Cow;
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::support::assets::require_english;
use crate::support::error::{Error, Result};
use crate::support::unit::{self, Member, PERIOD};
use crate::support::view::{StyledView, UnitStyle, View};
use frame_map::FrameMap;

/// Which names a model gives to PropBank's senses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameNames<'a> {
    /// Their own.
    PropBank,
    /// The FrameNet frames of the shipped table.
    FrameNet,
    /// Those of a user's TSV file or SemLink folder.
    Custom(&'a Path),
}

impl<'a> FrameNames<'a> {
    /// A user's map is used if there is one.
    pub fn new(framenet: bool, frame_map: Option<&'a Path>) -> Self {
        frame_map.map_or(if framenet { Self::FrameNet } else { Self::PropBank }, Self::Custom)
    }
}

/// Turns a stored unit, or one of a query, into a model's token. It holds its own map, so a model outlives the table
/// that it was trained with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Projection {
    view: View,
    frames: FrameMap,
    pub connectives: bool,
    pub lowercase: bool,
    // A model's record holds these two among its settings.
    #[serde(skip)]
    pub drops_periods: bool,
    /// The style of the stored units, in which English must be read for the model.
    #[serde(skip)]
    pub style: UnitStyle,
}

impl Projection {
    /// Frame names and connectives matter to `fc` and `ec` alone.
    pub fn new(view: View, names: FrameNames, connectives: bool, lowercase: bool) -> Result<Self> {
        let frames = match (names, has_frames(view)) {
            (FrameNames::FrameNet, true) => {
                require_english("mapping senses to FrameNet's frames, which --no-framenet turns off,")?;
                FrameMap::shipped()
            }
            (FrameNames::Custom(path), true) => FrameMap::read(path)?,
            (FrameNames::Custom(_), false) => {
                return Err(Error::Usage(format!("--frame-map is for the views fc and ec; {view} has no frames")));
            }
            _ => FrameMap::default(),
        };
        Ok(Self { frames, connectives: connectives || !has_frames(view), lowercase, ..Self::plain(view) })
    }

    /// Keeps every unit.
    pub fn plain(view: View) -> Self {
        let (frames, style) = Default::default();
        Self { view, frames, connectives: true, lowercase: false, drops_periods: false, style }
    }

    /// Keeps every unit of a view in this style.
    pub fn plain_in(StyledView { view, style }: StyledView) -> Self {
        Self { style, ..Self::plain(view) }
    }

    pub fn styled_view(&self) -> StyledView {
        self.view.styled(self.style)
    }

    /// Whether a unit only joins or frames the events of its sequence, as a connective, a period or `<s>` does.
    pub fn is_joiner(&self, unit: &str) -> bool {
        let joins = || unit == PERIOD || (unit::is_connective(unit) && !self.frames.gives(unit));
        [unit::START, unit::END].contains(&unit) || (has_frames(self.view) && joins())
    }

    /// Whether a token is an event, and not a joiner, an argument or a sentiment. In the view `tokens` every word is.
    pub fn is_event(&self, token: &str) -> bool {
        if self.view.has_words() { unit::is_frame(token) } else { token != unit::GAP && !self.is_joiner(token) }
    }

    pub fn view(&self) -> View {
        self.view
    }

    /// Whether senses are replaced by the names of a map.
    pub fn maps_frames(&self) -> bool {
        !self.frames.is_empty()
    }

    /// Whether each stored unit is its own token.
    pub fn changes_nothing(&self) -> bool {
        !self.maps_frames() && self.connectives && !self.lowercase && !self.drops_periods
    }

    pub fn has_frames_of(&self, other: &Self) -> bool {
        self.frames == other.frames
    }

    /// Whether the same options made both, in releases that may have shipped different frame maps.
    pub fn has_options_of(&self, other: &Self) -> bool {
        let options = |projection: &Self| Self { frames: FrameMap::default(), ..*projection };
        options(self) == options(other) && self.frames.was_shipped() && other.frames.was_shipped()
    }

    /// The model's token for `unit`, or `None` if the model drops it. Applying it to a token changes nothing, so a
    /// query may be written in either.
    pub fn apply<'a>(&self, unit: &'a str) -> Option<Cow<'a, str>> {
        if has_frames(self.view) {
            if unit::is_frame(unit) {
                return Some(self.project_frame(unit).into());
            }
            if self.frames.gives(unit) {
                return Some(unit.into());
            }
        }
        if (!self.connectives && unit::is_connective(unit)) || (self.drops_periods && unit == PERIOD) {
            return None;
        }
        let changes = self.lowercase && !unit.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
        Some(if changes { unit.to_lowercase().into() } else { unit.into() })
    }

    fn project_frame(&self, unit: &str) -> String {
        let (frame, role) = unit::split_role(unit);
        let frame = unit::members(frame).map(|member| self.project_member(member)).join("-");
        match (role, self.view) {
            (None, _) => frame,
            (Some("subj"), View::Ec) => frame + "#ARG0",
            (Some("obj"), View::Ec) => frame + "#ARG1",
            (Some(role), _) => frame + "#" + role,
        }
    }

    fn project_member(&self, member: Member) -> String {
        if let Some((verb, particle, number)) =
            unit::split_phrasal(member.sense, None).filter(|split| !split.0.is_empty())
        {
            let negation = if member.augmentations.starts_with("(not)") { "(not)" } else { "" };
            let augmentations = format!("{negation}({particle}){}", &member.augmentations[negation.len()..]);
            return self.project_member(Member { sense: &format!("{verb}.{number}"), augmentations: &augmentations });
        }
        [self.frame_of(member).unwrap_or(member.sense), member.augmentations].concat()
    }

    /// The name that the map gives a verb's sense.
    pub fn frame_of(&self, member: Member) -> Option<&str> {
        member.rolesets().find_map(|roleset| self.frames.get(&roleset))
    }
}

fn has_frames(view: View) -> bool {
    matches!(view, View::Fc | View::Ec)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn project(projection: &Projection, units: &str) -> String {
        units.split(' ').filter_map(|unit| projection.apply(unit)).join(" ")
    }

    fn framenet(view: View) -> Projection {
        Projection::new(view, FrameNames::FrameNet, true, false).unwrap()
    }

    #[test]
    fn senses_become_frames_and_keep_their_augmentations() {
        let projected = project(&framenet(View::Fc), "put.01 place.01(not)-rob.01(in) but arrest.01 zork.01 . <unk>");
        assert_eq!(projected, "Placing Placing(not)-Robbery(in) but Arrest zork.01 . <unk>");
    }

    #[test]
    fn a_phrasal_verb_keeps_its_link_however_it_is_written() {
        let units = "put.06(off) put_off.06(not)";
        assert_eq!(project(&framenet(View::Fc), units), "Change_event_time(off) Change_event_time(not)(off)");
        assert_eq!(project(&Projection::plain(View::Fc), units), "put.06(off) put.06(not)(off)");
    }

    #[test]
    fn subj_and_obj_are_roles_on_ec_alone() {
        let units = "rob.01#obj arrest.01#subj rob.01#ARGM-LOC";
        assert_eq!(project(&framenet(View::Ec), units), "Robbery#ARG1 Arrest#ARG0 Robbery#ARGM-LOC");
        assert_eq!(project(&framenet(View::Events), units), units);
    }

    #[test]
    fn connectives_are_dropped_from_frame_views_alone() {
        let without = |view| Projection::new(view, FrameNames::PropBank, false, true).unwrap();
        assert_eq!(project(&without(View::Fc), "rob.01 but _ as_a_result Arrest ."), "rob.01 _ Arrest .");
        assert_eq!(project(&without(View::Tokens), "But ÉCOLE rob.01"), "but école rob.01");
    }

    #[test]
    fn a_token_is_its_own_projection() {
        let projections: Vec<_> =
            View::ALL.iter().map(|&view| Projection::new(view, FrameNames::FrameNet, false, true).unwrap()).collect();
        let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
        proptest!(config, |(unit in r"(rob\.01|put_off\.06|put\.06|Arrest|\(not\)|\(off\)|#obj|but|É|[-#().]){1,6}")| {
            for projection in &projections {
                if let Some(token) = projection.apply(&unit) {
                    prop_assert_eq!(projection.apply(&token), Some(token.clone()));
                }
            }
        });
    }
}
