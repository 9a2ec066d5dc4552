//! What one place of a pattern accepts.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::models::projection::{FrameNames, Projection};
use crate::support::unit::{self, Member, View};

/// Gives the FrameNet frame of a sense. In a build without the table, a frame's name matches only itself.
static FRAMENET: LazyLock<Projection> = LazyLock::new(|| {
    Projection::new(View::Fc, FrameNames::FrameNet, true, false).unwrap_or_else(|_| Projection::plain(View::Fc))
});

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    /// This very unit.
    Exact(String),
    /// This unit, or an event that has all that this says: a lemma, sense or FrameNet frame, with any brackets and
    /// role. `arrest.01` accepts `arrest.01(not)-charge.05#ARG1`.
    Event(String),
    /// Any unit that a model reads as this token. The pattern has that model's projection.
    Token(String),
}

impl Term {
    /// The one unit that it accepts, if there is only one.
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Exact(unit) => Some(unit),
            _ => None,
        }
    }

    /// Text that every accepted unit holds, if there is any.
    pub fn needle(&self) -> Option<&str> {
        match self {
            Self::Exact(unit) => Some(unit),
            Self::Event(event) if !event.starts_with(char::is_uppercase) => event.split(['(', '#']).next(),
            _ => None,
        }
    }

    /// `token` is the unit as the pattern's model reads it.
    pub fn accepts(&self, unit: &str, token: &str) -> bool {
        match self {
            Self::Exact(wanted) => wanted == unit,
            Self::Token(wanted) => wanted == token,
            Self::Event(wanted) => wanted == unit || is_form_of(unit, wanted),
        }
    }
}

fn is_form_of(unit: &str, wanted: &str) -> bool {
    let ((event, role), (wanted, wanted_role)) = (unit::split_role(unit), unit::split_role(wanted));
    if !unit::is_frame(unit) || (wanted_role.is_some() && wanted_role != role) {
        return false;
    }
    let Ok(Member { sense: name, augmentations }) = unit::members(wanted).exactly_one() else { return event == wanted };
    unit::members(event).any(|member| {
        let is_named = member.sense == name
            || member.sense.rsplit_once('.').is_some_and(|(lemma, _)| lemma == name)
            || (name.starts_with(char::is_uppercase) && FRAMENET.frame_of(member) == Some(name));
        is_named && augmentations.split_inclusive(')').all(|added| member.augmentations.contains(added))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_accepts_its_longer_forms() {
        let unit = "want.01(not)-arrest.01(for)#ARG1";
        for accepted in ["arrest", "arrest.01", "Arrest", "want(not)", "arrest.01#ARG1", "want.01(not)-arrest.01(for)"]
        {
            assert!(Term::Event(accepted.into()).accepts(unit, unit), "{accepted}");
        }
        for refused in ["arrest.02", "rest", "arrest(not)", "arrest.01#ARG0", "want.01-arrest.01", "for"] {
            assert!(!Term::Event(refused.into()).accepts(unit, unit), "{refused}");
        }
    }
}
