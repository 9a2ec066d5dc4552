//! Where a short text has its events, connectives and entities, for showing them in place.

use std::ops::Range;

use itertools::Itertools;

use super::views::{self, Chain, Gapped};
use super::{Annotator, Layers};
use crate::corpus::document::{Document, Mention};
use crate::corpus::{distinct_chains, prose_document};
use crate::support::error::{Error, Result};
use crate::support::unit::{PERIOD, split_units};
use crate::support::view::{StyledView, View};

/// A unit, and the characters of the text that gave it.
pub(crate) type Placed = (String, Range<u32>);

pub(crate) struct Marking {
    /// The events and connectives, as in `fc`.
    pub units: Vec<Placed>,
    /// Those that are mentioned at least twice.
    pub entities: Vec<MarkedEntity>,
}

pub(crate) struct MarkedEntity {
    /// In characters of the text.
    pub mentions: Vec<Range<usize>>,
    /// As in `ec`, however short.
    pub chain: Vec<Placed>,
}

impl Annotator {
    pub fn mark(&self, text: &str) -> Result<Marking> {
        let mut document = read(text)?;
        let syntax = self.annotate(&mut document, Layers::ALL)?;
        let [events, chains] =
            [View::Fc, View::Ec].map(|view| views::chains(&document, Some(&syntax), &[view]).concat());
        let entities = distinct_chains(document.entities.as_deref().unwrap_or_default());
        let entity = |(mentions, chain): (&Vec<Mention>, &Chain)| MarkedEntity {
            mentions: mentions.iter().filter_map(|mention| place(&document, mention)).collect(),
            chain: placed(chain).collect(),
        };
        Ok(Marking {
            units: events.iter().flat_map(placed).filter(|(unit, _)| unit != PERIOD).collect(),
            entities: entities.iter().zip(&chains).map(entity).collect(),
        })
    }

    /// The first mention of the entity whose chain [`query_units`](Self::query_units) gives, in a view that has one.
    pub fn query_protagonist(&self, query: &str, view: StyledView) -> Result<Option<String>> {
        let Some(layers) = Layers::of(&[view.view]).filter(|layers| layers.entities) else { return Ok(None) };
        let query = Gapped::new(query);
        let mut document = read(&query.text)?;
        let syntax = self.annotate(&mut document, layers)?;
        let words = views::query_protagonist(&query, &document, &syntax, view).and_then(|it| place(&document, &it));
        Ok(words.map(|words| query.text.chars().take(words.end).skip(words.start).collect()))
    }
}

fn read(text: &str) -> Result<Document> {
    const NAME: &str = "the text";
    prose_document(NAME, text).map_err(|cause| Error::input(NAME, None, cause))
}

fn place(document: &Document, mention: &Mention) -> Option<Range<usize>> {
    let tokens = &document.tokens[mention.span.clone()];
    Some(tokens.first()?.offsets.as_ref()?.start..tokens.last()?.offsets.as_ref()?.end)
}

fn placed(chain: &Chain) -> impl Iterator<Item = Placed> {
    split_units(&chain.units).map_into().zip(chain.places.iter().cloned())
}
