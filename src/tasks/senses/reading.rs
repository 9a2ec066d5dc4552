//! Reads relations, and gives their documents the layers that the classifiers use.

use std::path::PathBuf;

use super::Sources;
use crate::corpus::document::{Document, Token};
use crate::corpus::relations::{self, Discourse, RelationFormat, Trees};
use crate::english::transformer::Transformer;
use crate::english::{Annotator, Layers, ParserChoice};
use crate::support::budget::Budget;
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;

/// The settings for reading relations, in training and in labelling.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub format: Option<RelationFormat>,
    pub sources: Sources<'a>,
    pub encoder: Option<&'a Transformer>,
    pub budget: Budget,
    pub monitor: &'a Monitor,
    pub parser: &'a ParserChoice,
}

impl Reading<'_> {
    /// Visits each document with relations. If `parses`, one without trees is parsed, unless the parser is missing.
    pub(super) fn each(
        &self,
        paths: &[PathBuf],
        parses: bool,
        mut visit: impl FnMut(Discourse) -> Result<()>,
    ) -> Result<()> {
        let (annotator, pool) = (Annotator::new(self.budget, self.monitor, self.parser), self.budget.thread_pool()?);
        let layers = Layers { roles: self.sources.frames.is_some(), ..Layers::default() };
        let needs_lemmas = self.sources.frames.is_some() || self.sources.events.is_some();
        let (mut has_parser, mut done) = (true, 0);
        relations::read(paths, self.format, self.budget, self.monitor, &mut |mut discourse| {
            let document = &mut discourse.document;
            let was_parsed = document.parsed;
            let lacks_lemmas = needs_lemmas && document.tokens.iter().all(|token| token.lemma.is_empty());
            if parses && has_parser && (!was_parsed || lacks_lemmas) {
                document.parsed = false;
                match pool.install(|| annotator.annotate(document, layers)) {
                    Err(Error::Parser(cause)) => {
                        self.monitor
                            .warn(format!("{cause}. Going on with what the input holds, which is less accurate"));
                        (document.parsed, has_parser) = (was_parsed, false);
                    }
                    outcome => drop(outcome?),
                }
            }
            if document.parsed && layers.roles {
                annotator.annotate(document, layers)?;
            }
            done += discourse.relations.len() as u64;
            self.monitor.progress("reading relations", done, None, "")?;
            visit(discourse)
        })
    }
}

/// The same relations with their words but no trees, as from a `.rels` file that has no parses.
pub(super) fn without_syntax(discourse: Discourse) -> Discourse {
    let Document { name, tokens, sentences, .. } = discourse.document;
    let tokens = tokens.into_iter().map(|token| Token { form: token.form, ..Token::default() }).collect();
    let document = Document { name, tokens, sentences, ..Document::default() };
    Discourse { document, trees: Trees::default(), ..discourse }
}
