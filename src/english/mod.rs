//! Adds the layers that a document lacks.

pub(crate) mod connectives;
mod input;
mod parser;
mod pipeline;
pub(crate) mod resolver;
pub(crate) mod roles;
pub(crate) mod syntax;
#[cfg(test)]
pub(crate) mod test_trees;
pub(crate) mod training;
pub(crate) mod views;

use std::path::PathBuf;

use crate::corpus;
use crate::corpus::document::Document;
use crate::support::assets::require_english;
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::unit::{self, GAP, View};
pub use input::InputOptions;
use parser::{Parser, Spacy};
use resolver::Resolver;
use syntax::Syntax;
use views::{Extracted, Gapped, Sequence};

/// Which layers are wanted, besides the trees that each of them needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layers {
    pub roles: bool,
    pub connectives: bool,
    pub entities: bool,
}

impl Layers {
    pub const ALL: Self = Self { roles: true, connectives: true, entities: true };

    /// Those that these views are made from, or `None` if they do not even need trees.
    pub fn of(views: &[View]) -> Option<Self> {
        let has = |view| views.contains(&view);
        let frames = has(View::Fc) || has(View::Ec);
        let layers = Self { roles: frames, connectives: frames, entities: has(View::Ec) || has(View::Events) };
        (layers != Self::default()).then_some(layers)
    }
}

/// Annotates documents from any thread. Parser processes start when the first is needed, and end with this.
pub(crate) struct Annotator {
    budget: Budget,
    parser: Box<dyn Parser>,
    resolver: Resolver,
}

impl Annotator {
    /// `python` is the interpreter that has spaCy, unless `SEMLM_PYTHON` names one. With neither, it is looked for.
    pub fn new(budget: Budget, monitor: &Monitor, python: Option<PathBuf>) -> Self {
        Self { budget, parser: Box::new(Spacy::new(python, monitor.clone())), resolver: Resolver::default() }
    }

    /// Finds entities with this resolver, in place of the shipped one.
    pub fn with_resolver(self, resolver: Resolver) -> Self {
        Self { resolver, ..self }
    }

    /// Gives the document trees, and those of `layers` that it lacks.
    pub fn annotate(&self, document: &mut Document, layers: Layers) -> Result<Syntax> {
        require_english("annotating English, as every view but `tokens` does,")?;
        if !document.parsed {
            parser::parse(&*self.parser, document)?;
        }
        let syntax = Syntax::new(document);
        let resolves = layers.entities && document.entities.is_none();
        let layers = if resolves && self.resolver.is_extended() { Layers::ALL } else { layers };
        if layers.roles && document.predicates.is_none() {
            document.predicates = Some(roles::annotate(document, &syntax)?);
        }
        if layers.connectives && document.connectives.is_none() {
            document.connectives = Some(connectives::annotate(document, &syntax)?);
        }
        if resolves {
            document.entities = Some(resolver::annotate(document, &syntax, &self.resolver)?);
        }
        Ok(syntax)
    }

    /// The sequences of these views, after annotating what they need.
    pub fn extract(&self, mut document: Document, views: &[View]) -> Result<Extracted> {
        let syntax = Layers::of(views).map(|layers| self.annotate(&mut document, layers)).transpose()?;
        Ok(views::extract(&document, syntax.as_ref(), views))
    }

    /// [`extract`](Self::extract) for a stream, as [`for_each`](Self::for_each) runs it.
    pub fn extract_all<Tag: Send>(
        &self,
        documents: impl Iterator<Item = Result<(Tag, Document)>> + Send,
        views: &[View],
        sink: impl FnMut(Result<(Tag, Extracted)>) -> Result<()>,
    ) -> Result<()> {
        self.for_each(documents, |document| self.extract(document, views), sink)
    }

    /// Runs `work` on each document with the budget's threads, and hands `sink` the outcomes in order, on this thread.
    /// A document that failed to be read or worked on gives its error to `sink`, whose own error alone ends the stream.
    pub fn for_each<Tag: Send, Output: Send>(
        &self,
        documents: impl Iterator<Item = Result<(Tag, Document)>> + Send,
        work: impl Fn(Document) -> Result<Output> + Sync,
        sink: impl FnMut(Result<(Tag, Output)>) -> Result<()>,
    ) -> Result<()> {
        pipeline::run(documents, self.budget, work, sink)
    }

    /// The units of an English query, in which `_` stands for a missing clause and gives the unit `_`.
    pub fn query_units(&self, query: &str, view: View) -> Result<Sequence> {
        let units = self.units_as_written(query, view)?;
        // A connective needs a clause on each side, so one that ends the query shows only when a gap follows it.
        if matches!(view, View::Fc | View::Ec) && units.last().is_some_and(|last| unit::is_frame(last)) {
            let continued = self.units_as_written(&format!("{query} {GAP}"), view)?;
            if let Some([connective, gap]) = continued.strip_prefix(units.as_slice())
                && unit::is_connective(connective)
                && gap == GAP
            {
                return Ok(continued[..=units.len()].to_vec());
            }
        }
        Ok(units)
    }

    fn units_as_written(&self, query: &str, view: View) -> Result<Sequence> {
        const NAME: &str = "the query";
        let paragraphs = |text| corpus::paragraphs(text).map_err(|cause| Error::input(NAME, None, cause));
        let Some(layers) = Layers::of(&[view]) else { return Ok(views::words(&paragraphs(query)?)) };
        let query = Gapped::new(query);
        let mut document = Document { name: NAME.into(), text: paragraphs(&query.text)?, ..Document::default() };
        let syntax = self.annotate(&mut document, layers)?;
        Ok(views::query_units(&query, &document, &syntax, view))
    }
}
