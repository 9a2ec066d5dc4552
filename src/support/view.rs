//! The views that sequences belong to, and the styles in which their units are written.

use serde::{Deserialize, Serialize};

use crate::support::named::by_name;

/// One way of reading a corpus as sequences. A store holds each view apart, and a model is trained on one.
///
/// ```
/// assert_eq!("ec".parse::<semlm::View>()?, semlm::View::Ec);
/// # Ok::<(), semlm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum View {
    /// Frame chains. A document is one sequence of its events and connectives, in text order: `rob.01 but arrest.01 .`
    /// Each event is written as its verb's PropBank sense. Peng and Roth 2016 call that a frame, hence the name.
    Fc,
    /// Entity-centred chains. Each person or thing has a sequence of the events that it takes part in, with its role in
    /// each: `rob.01#ARG0 but arrest.01#ARG1`.
    Ec,
    /// Narrative event chains. As `Ec`, but with plain verbs and grammatical relations, and without connectives:
    /// `rob#subj arrest#obj`.
    Events,
    /// Words, or whatever tokens were supplied.
    Tokens,
    /// A document is one sequence of its events, the head words of their arguments, and each sentence's sentiment:
    /// `:owner fire.02 :coach -`. It is made only on request.
    Arguments,
    /// Each person or thing has a sequence of what it is called and the places that it fills:
    /// `:Tom rob#subj :he arrest#obj`. It is made only on request.
    Participants,
}

impl View {
    /// All the views that a document goes to when none is named.
    /// [`Arguments`](Self::Arguments) and [`Participants`](Self::Participants) are not among them.
    pub const ALL: &[Self] = &[Self::Fc, Self::Ec, Self::Events, Self::Tokens];
    /// Every view that a store can hold.
    pub(crate) const KNOWN: &[Self] =
        &[Self::Fc, Self::Ec, Self::Events, Self::Tokens, Self::Arguments, Self::Participants];

    /// The name used on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fc => "fc",
            Self::Ec => "ec",
            Self::Events => "events",
            Self::Tokens => "tokens",
            Self::Arguments => "arguments",
            Self::Participants => "participants",
        }
    }

    /// Whether it has a sequence for each entity, and so needs coreference.
    pub(crate) fn follows_entities(self) -> bool {
        matches!(self, Self::Ec | Self::Events | Self::Participants)
    }

    /// Whether words such as `:bank` stand among its events.
    pub(crate) fn has_words(self) -> bool {
        matches!(self, Self::Arguments | Self::Participants)
    }

    /// Whether the choice of a [`UnitStyle`] changes its sequences.
    pub(crate) fn has_styles(self) -> bool {
        matches!(self, Self::Fc | Self::Ec | Self::Events)
    }

    pub(crate) fn styled(self, style: UnitStyle) -> StyledView {
        StyledView { view: self, style: if self.has_styles() { style } else { UnitStyle::default() } }
    }
}

by_name!(View, "view", KNOWN);

/// How the views `fc`, `ec` and `events` cut a text into units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UnitStyle {
    /// As in Peng and Roth 2016. Neighbouring verbs make one compound unit, and a unit keeps the preposition after its
    /// verb: *was arrested and convicted of fraud* is `arrest.01-convict.01(of)`.
    #[default]
    Paper,
    /// Each verb is a unit, with only its negation and a particle that changes its sense: `arrest.01 and convict.01`.
    /// There are far fewer different units, so a model needs less text.
    Plain,
}

impl UnitStyle {
    /// Every style.
    pub const ALL: &[Self] = &[Self::Paper, Self::Plain];

    /// Its name in `--units` and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Paper => "paper",
            Self::Plain => "plain",
        }
    }
}

by_name!(UnitStyle, "style of units");

/// All that decides which sequences a text gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StyledView {
    pub view: View,
    pub style: UnitStyle,
}

impl From<View> for StyledView {
    fn from(view: View) -> Self {
        view.styled(UnitStyle::default())
    }
}
