//! Turns each relation of a document into what the classifiers take.

use super::arguments::Emphasis;
use super::context::{Argument, Link, Text};
use super::frames::{FrameContext, FrameModel};
use super::neighbours::Neighbours;
use super::vectors::{Item, Table};
use super::{Sources, arguments, connective};
use crate::Result;
use crate::annotate::connectives;
use crate::annotate::syntax::{Pos, Syntax};
use crate::corpus::relations::{Discourse, Relation, Trees};
use crate::extract::{self, Frame};
use crate::learn::{Features, combine};

/// An implicit relation, described.
#[derive(Default)]
pub(super) struct Case {
    /// Of the text and of the frame model.
    pub features: Features,
    /// Of the frame model alone.
    pub frames: Features,
    pub passages: [Passage; 2],
    /// Whether it is an explicit relation without its connective.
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
pub(super) struct Tables<'a> {
    pub words: Table<'a>,
    pub events: Table<'a>,
}

impl<'a> Tables<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        Self { words: Table::new(sources.words), events: Table::new(sources.events) }
    }
}

/// Describes the relations of one document, each known by its index.
pub(super) struct Describer<'a> {
    discourse: &'a Discourse,
    text: Text<'a>,
    links: Vec<Link>,
    neighbours: Neighbours,
    frame_model: Option<&'a dyn FrameModel>,
    frames: Vec<Frame<'a>>,
}

impl<'a> Describer<'a> {
    pub fn new(discourse: &'a Discourse, syntax: &'a Syntax, sources: Sources<'a>) -> Result<Self> {
        let document = &discourse.document;
        let link = |relation: &Relation| {
            let connective = match relation.is_explicit && relation.connective.is_empty() {
                true => connectives::locate(document, syntax, &relation.arguments)?,
                false => relation.connective.clone(),
            };
            Ok(Link::new(syntax, relation.is_explicit, connective, &relation.arguments))
        };
        let links: Vec<_> = discourse.relations.iter().map(link).collect::<Result<_>>()?;
        Ok(Self {
            discourse,
            text: Text::new(syntax, &document.sentences),
            neighbours: Neighbours::new(&links),
            links,
            frame_model: sources.frames,
            frames: if sources.frames.is_some() { extract::frames(document, syntax, &[]) } else { Vec::new() },
        })
    }

    /// The features of an explicit relation with each of `trees`.
    pub fn explicit<const N: usize>(
        &self,
        index: usize,
        trees: [&Trees; N],
        connective_only: bool,
    ) -> Result<[Features; N]> {
        let (link, mut shared) = (&self.links[index], Features::default());
        if !connective_only {
            self.describe_arguments(index, link.name(self.text.syntax), &Emphasis::EXPLICIT, &mut shared);
        }
        if let Some(context) = self.frame_context(link)? {
            context.describe(Some(&extract::connective_unit(&self.discourse.document, &link.connective)), &mut shared);
        }
        Ok(trees.map(|trees| {
            let mut features = shared.clone();
            connective::describe(&self.text, trees, link, &mut features);
            features
        }))
    }

    /// An explicit relation is described with its connective removed from the text.
    pub fn implicit(&self, index: usize, tables: &mut Tables<'_>) -> Result<Case> {
        let link = &self.links[index];
        let mut case = Case { is_borrowed: link.is_explicit, ..Case::default() };
        if let Some(context) = self.frame_context(link)? {
            context.describe(None, &mut case.frames);
            case.features = case.frames.clone();
        }
        // Each connective is a scope of its own, so that only what its relations share with implicit ones carries over.
        let scope = combine(link.name(self.text.syntax), u64::from(link.is_between_sentences(self.text.syntax)));
        self.describe_arguments(index, scope, &Emphasis::IMPLICIT, &mut case.features);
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
    }

    fn frame_context(&self, link: &Link) -> Result<Option<FrameContext<'_>>> {
        let position = link.connective.first().copied().unwrap_or_else(|| link.seam());
        self.frame_model.map_or(Ok(None), |model| FrameContext::at(model, &self.frames, position))
    }

    fn passage(&self, argument: &Argument, tables: &mut Tables<'_>) -> Result<Passage> {
        let (document, syntax) = (&self.discourse.document, self.text.syntax);
        let mut word = |token: usize| tables.words.item(&document.tokens[token].form);
        let words = argument.tokens.iter().copied().filter(|&token| syntax[token].pos != Pos::Punct);
        let events = argument.tokens.iter().filter_map(|&token| extract::event(document, syntax, token));
        Ok(Passage {
            words: words.map(&mut word).collect::<Result<_>>()?,
            head: document.parsed.then(|| word(argument.head)).transpose()?,
            events: events.map(|(_, unit)| tables.events.item(&unit)).collect::<Result<_>>()?,
        })
    }
}
