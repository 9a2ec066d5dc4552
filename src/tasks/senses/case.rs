//! Turns each relation of a document into what the classifiers take.

use serde::{Deserialize, Serialize};

use super::arguments::Emphasis;
use super::context::{Argument, Link, Text};
use super::cues::Cues;
use super::frames::FrameContext;
use super::neighbours::Neighbours;
use super::placement::Placement;
use super::vectors::{Item, VectorCache};
use super::wording::Wording;
use super::{Sources, arguments, connective};
use crate::Result;
use crate::corpus::relations::{Discourse, Relation};
use crate::english::syntax::{Pos, Syntax};
use crate::english::views::{connective_unit, event, frames};
use crate::support::learn::{Features, combine};

/// Which features the classifiers take. A stored classifier must get those that it learned from, so a change to the
/// features is a new variant, at the end. Version 1 stored `connective_only` here, as the same byte.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum FeatureSet {
    V1,
    V1ConnectiveOnly,
    /// Adds [`Placement`] and [`Wording`].
    V2,
    V2ConnectiveOnly,
}

impl FeatureSet {
    pub fn newest(connective_only: bool) -> Self {
        if connective_only { Self::V2ConnectiveOnly } else { Self::V2 }
    }

    /// Whether an explicit relation is described without its arguments.
    fn is_connective_only(self) -> bool {
        matches!(self, Self::V1ConnectiveOnly | Self::V2ConnectiveOnly)
    }

    fn is_v1(self) -> bool {
        matches!(self, Self::V1 | Self::V1ConnectiveOnly)
    }
}

/// An implicit relation as the classifiers' input.
#[derive(Default)]
pub(super) struct Case {
    /// The features from the text and from the `fc` model.
    pub features: Features,
    /// Only the features from the `fc` model.
    pub frames: Features,
    pub passages: [Passage; 2],
    /// Whether it is *borrowed*: an explicit relation whose connective was removed to make one more training example.
    pub is_borrowed: bool,
}

/// An argument, for the classifiers that take its words in order.
#[derive(Default)]
pub(super) struct Passage {
    pub words: Vec<Item>,
    pub head: Option<Item>,
    pub events: Vec<Item>,
}

/// The vectors that the [`Item`]s of some cases refer to.
pub(super) struct VectorCaches<'a> {
    pub words: VectorCache<'a>,
    pub events: VectorCache<'a>,
}

impl<'a> VectorCaches<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        Self { words: VectorCache::new(sources.words), events: VectorCache::new(sources.events) }
    }
}

/// The link of each relation.
pub(super) fn links(discourse: &Discourse, syntax: &Syntax) -> Result<Vec<Link>> {
    let link = |relation: &Relation| {
        let connective = match relation.is_explicit && relation.connective.is_empty() {
            true => connective::find(&discourse.document, syntax, &relation.arguments)?,
            false => relation.connective.clone(),
        };
        Ok(Link::new(syntax, relation.is_explicit, connective, &relation.arguments))
    };
    discourse.relations.iter().map(link).collect()
}

/// Describes the relations of one document, each known by its index.
pub(super) struct Describer<'a> {
    discourse: &'a Discourse,
    set: FeatureSet,
    text: Text<'a>,
    links: Vec<Link>,
    neighbours: Neighbours,
    placement: Placement,
    wording: Wording<'a>,
    frame_contexts: Vec<Option<FrameContext<'a>>>,
}

impl<'a> Describer<'a> {
    pub fn new(discourse: &'a Discourse, syntax: &'a Syntax, sources: Sources<'a>, set: FeatureSet) -> Result<Self> {
        let document = &discourse.document;
        let links = links(discourse, syntax)?;
        let frames = sources.frames.map(|model| (model, frames(document, syntax, &[])));
        let frame_context = |link: &Link| {
            let position = link.connective.first().copied().unwrap_or_else(|| link.seam());
            frames.as_ref().map_or(Ok(None), |(model, frames)| FrameContext::at(*model, frames, position))
        };
        Ok(Self {
            discourse,
            set,
            text: Text::new(syntax, &document.sentences),
            neighbours: Neighbours::new(&links),
            placement: Placement::new(&links),
            wording: Wording::new(&document.tokens, syntax),
            frame_contexts: links.iter().map(frame_context).collect::<Result<_>>()?,
            links,
        })
    }

    pub fn explicit(&self, index: usize) -> Features {
        let (link, mut features) = (&self.links[index], Features::default());
        connective::describe(&self.text, &self.discourse.trees, link, &mut features);
        if !self.set.is_connective_only() {
            self.describe_arguments(index, link.name(self.text.syntax), &Emphasis::EXPLICIT, &mut features);
            arguments::describe_companions(self.text.syntax, link, &mut features);
        }
        if self.set == FeatureSet::V2 {
            connective::stress(self.text.syntax, link, &mut features);
        }
        if let Some(context) = &self.frame_contexts[index] {
            let unit = connective_unit(&self.discourse.document, &link.connective);
            context.describe(Some(&unit), &mut features);
        }
        features
    }

    /// An explicit relation is described with its connective removed from the text.
    pub fn implicit(&self, index: usize, tables: &mut VectorCaches<'_>) -> Result<Case> {
        let link = &self.links[index];
        let mut case = Case { is_borrowed: link.is_explicit, ..Case::default() };
        if let Some(context) = &self.frame_contexts[index] {
            context.describe(None, &mut case.frames);
            case.features = case.frames.clone();
        }
        // Features are also combined with the removed connective. What is peculiar to that connective is then learned
        // there, and only the rest carries over to implicit relations.
        let scope = combine(link.name(self.text.syntax), u64::from(link.is_between_sentences(self.text.syntax)));
        self.describe_arguments(index, scope, &Emphasis::IMPLICIT, &mut case.features);
        if !self.set.is_v1() {
            let mut cues = Cues { features: &mut case.features, scope, is_shared: true };
            self.wording.describe_cohesion(&self.text, link, &mut cues);
        }
        for (passage, argument) in case.passages.iter_mut().zip(&link.arguments) {
            *passage = self.passage(argument, tables)?;
        }
        Ok(case)
    }

    /// Whether the text would still read well without the relation's connective.
    pub fn can_lose_connective(&self, index: usize) -> bool {
        let (link, syntax) = (&self.links[index], self.text.syntax);
        link.phrase().is_some_and(|phrase| link.is_between_sentences(syntax) || syntax[phrase.start].pos == Pos::Cconj)
    }

    fn describe_arguments(&self, index: usize, scope: u64, emphasis: &Emphasis, features: &mut Features) {
        arguments::describe(&self.text, &self.links[index], scope, emphasis, features);
        self.neighbours.describe(&self.text, &self.links, index, scope, emphasis.neighbours, features);
        if !self.set.is_v1() {
            let mut cues = Cues { features, scope, is_shared: emphasis.is_shared };
            self.placement.describe(&self.text, &self.links, index, &mut cues);
            self.wording.describe(self.text.syntax, &self.links[index], &mut cues);
        }
    }

    fn passage(&self, argument: &Argument, tables: &mut VectorCaches<'_>) -> Result<Passage> {
        let (document, syntax) = (&self.discourse.document, self.text.syntax);
        let mut word = |token: usize| tables.words.item(&document.tokens[token].form);
        let words = argument.tokens.iter().copied().filter(|&token| syntax[token].pos != Pos::Punct);
        let events = argument.tokens.iter().filter_map(|&token| event(document, syntax, token));
        Ok(Passage {
            words: words.map(&mut word).collect::<Result<_>>()?,
            head: document.parsed.then(|| word(argument.head)).transpose()?,
            events: events.map(|(_, unit)| tables.events.item(&unit)).collect::<Result<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::FeatureSet;
    use crate::storage::{decode, encode};

    #[test]
    fn the_flag_of_version_1_reads_as_its_features() {
        let read = |connective_only: bool| decode::<FeatureSet>(&encode(&connective_only).unwrap()).unwrap();
        assert_eq!([false, true].map(read), [FeatureSet::V1, FeatureSet::V1ConnectiveOnly]);
    }
}
