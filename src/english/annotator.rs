//! Adds the layers that a document lacks, to one document or to a stream of them.

use itertools::{Either, Itertools};

use super::parser::{self, Parser, ParserChoice};
use super::resolver::{self, Resolver};
use super::sections::{self, EntityNumbers, Names};
use super::syntax::Syntax;
use super::views::{self, Gapped, Sequence};
use super::{connectives, pipeline, roles};
use crate::corpus;
use crate::corpus::document::Document;
use crate::support::assets::no_english;
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::unit::{self, GAP};
use crate::support::view::{StyledView, View};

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
        let frames = has(View::Fc) || has(View::Ec) || has(View::Arguments);
        let layers =
            Self { roles: frames, connectives: frames, entities: views.iter().any(|view| view.follows_entities()) };
        (layers != Self::default()).then_some(layers)
    }
}

/// Something that is made of a document a section at a time, such as its sequences or its CoNLL-U.
pub(crate) trait Assembly: Sync {
    /// What a worker makes of one section.
    type Part: Send;
    type Whole: Default + Send;

    /// The layers that it needs, or `None` if it does not even need trees.
    fn layers(&self) -> Option<Layers>;

    fn part(&self, section: Document, syntax: Option<&Syntax>) -> Self::Part;

    /// Adds the next section. `entity` gives the number in the whole document of each of the section's chains.
    fn add(&self, whole: &mut Self::Whole, part: Self::Part, entity: &dyn Fn(usize) -> usize);
}

/// Annotates documents from any thread. If it uses spaCy, those processes start when needed and end with this.
pub(crate) struct Annotator {
    budget: Budget,
    parser: Box<dyn Parser>,
    resolver: Resolver,
}

impl Annotator {
    pub fn new(budget: Budget, monitor: &Monitor, parser: &ParserChoice) -> Self {
        Self { budget, parser: parser.open(monitor), resolver: Resolver::default() }
    }

    /// Finds entities with this resolver, in place of the shipped one.
    pub fn with_resolver(self, resolver: Resolver) -> Self {
        Self { resolver, ..self }
    }

    /// Gives the document trees, and those of `layers` that it lacks.
    pub fn annotate(&self, document: &mut Document, layers: Layers) -> Result<Syntax> {
        // A constant condition, so that a build without the assets leaves out the rest.
        if !cfg!(feature = "english") {
            return Err(no_english("annotating English, as every view but `tokens` does,"));
        }
        if !document.parsed {
            parser::parse(&*self.parser, document)?;
        }
        let syntax = Syntax::new(document);
        let resolves = layers.entities && document.entities.is_none();
        let layers = if resolves && self.resolver.needs_frames() { Layers::ALL } else { layers };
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

    /// As [`for_each`](Self::for_each), but long prose is annotated in sections, which the threads share.
    pub fn assemble_each<Tag: Send, A: Assembly>(
        &self,
        documents: impl Iterator<Item = Result<(Tag, Document)>> + Send,
        assembly: &A,
        mut sink: impl FnMut(Result<(Tag, A::Whole)>) -> Result<()>,
    ) -> Result<()> {
        let layers = assembly.layers();
        let splits = layers.is_some() && self.parser.reads_sections();
        let sections = documents.flat_map(move |item| match item {
            Ok((tag, document)) if splits && sections::is_long(&document) => {
                let mut tag = Some(tag);
                let sections = sections::split(document).with_position();
                Either::Left(sections.map(move |(position, section)| {
                    Ok((tag.take_if(|_| position.is_last).map_or(Piece::Inner, Piece::Last), section))
                }))
            }
            item => Either::Right(std::iter::once(item.map(|(tag, document)| (Piece::Whole(tag), document)))),
        });
        let work = |piece: &Piece<Tag>, mut section: Document| {
            let syntax = layers.map(|layers| self.annotate(&mut section, layers)).transpose()?;
            let Some(syntax) = syntax.as_ref().filter(|_| !matches!(piece, Piece::Whole(_))) else {
                let mut whole = A::Whole::default();
                assembly.add(&mut whole, assembly.part(section, syntax.as_ref()), &|chain| chain);
                return Ok(Made::<A>::Whole(whole));
            };
            let names = sections::names(&section, syntax);
            Ok(Made::Part(assembly.part(section, Some(syntax)), names))
        };
        // The document so far, or the error of its first section that failed.
        let mut open: Result<(A::Whole, EntityNumbers)> = Ok(Default::default());
        pipeline::run(sections, self.budget, work, |outcome| {
            let (piece, made) = match outcome {
                Ok(outcome) => outcome,
                Err(unreadable) => return sink(Err(unreadable)),
            };
            match (&mut open, made) {
                (Ok((whole, _)), Ok(Made::Whole(made))) => *whole = made,
                (Ok((whole, numbers)), Ok(Made::Part(part, names))) => {
                    let entities = numbers.assign(names);
                    assembly.add(whole, part, &|chain| entities[chain]);
                }
                (Ok(_), Err(error)) => open = Err(error),
                (Err(_), _) => {}
            }
            let (Piece::Whole(tag) | Piece::Last(tag)) = piece else { return Ok(()) };
            sink(std::mem::replace(&mut open, Ok(Default::default())).map(|(whole, _)| (tag, whole)))
        })
    }

    /// Runs `work` on each document with the budget's threads, and hands `sink` the outcomes in order, on this thread.
    /// A document that failed to be read or worked on gives its error to `sink`, whose own error alone ends the stream.
    pub fn for_each<Tag: Send, Output: Send>(
        &self,
        documents: impl Iterator<Item = Result<(Tag, Document)>> + Send,
        work: impl Fn(Document) -> Result<Output> + Sync,
        mut sink: impl FnMut(Result<(Tag, Output)>) -> Result<()>,
    ) -> Result<()> {
        let sink = |outcome: Result<(Tag, Result<Output>)>| sink(outcome.and_then(|(tag, output)| Ok((tag, output?))));
        pipeline::run(documents, self.budget, |_, document| work(document), sink)
    }

    /// The units of an English query, in which `_` stands for a missing clause and gives the unit `_`.
    pub fn query_units(&self, query: &str, view: StyledView) -> Result<Sequence> {
        let units = self.units_as_written(query, view)?;
        // A connective needs a clause on each side, so one that ends the query shows only when a gap follows it.
        if matches!(view.view, View::Fc | View::Ec) && units.last().is_some_and(|last| unit::is_frame(last)) {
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

    fn units_as_written(&self, query: &str, view: StyledView) -> Result<Sequence> {
        const NAME: &str = "the query";
        let read = |text| corpus::prose_document(NAME, text).map_err(|cause| Error::input(NAME, None, cause));
        let Some(layers) = Layers::of(&[view.view]) else { return Ok(views::words(&read(query)?.text)) };
        let query = Gapped::new(query);
        let mut document = read(&query.text)?;
        let syntax = self.annotate(&mut document, layers)?;
        Ok(views::query_units(&query, &document, &syntax, view))
    }
}

/// How much of its document a job is. The document's tag travels with its last job.
enum Piece<Tag> {
    Whole(Tag),
    Inner,
    Last(Tag),
}

enum Made<A: Assembly> {
    Whole(A::Whole),
    /// With the names of the section's chains.
    Part(A::Part, Vec<Names>),
}
