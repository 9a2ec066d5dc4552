//! Scoring a resolver, or anyone's chains, against annotated documents.

use std::path::Path;

use itertools::{EitherOrBoth, Itertools};

use crate::corpus::document::Document;
use crate::corpus::{self, ReadOptions};
use crate::english::resolver::{self, CorefScores, Resolver, Scorer};
use crate::english::syntax::Syntax;
use crate::english::{InputOptions, Layers};
use crate::support::error::{Error, Result};

impl Resolver {
    /// Measures the resolver on documents that are annotated with coreference. It finds the mentions and their chains
    /// by itself, and the result is scored against the annotation. A mention counts only if its span is exact, and
    /// chains of one mention are left out.
    pub fn evaluate(&self, paths: &[impl AsRef<Path>], input: &InputOptions) -> Result<CorefScores> {
        let layers = Layers { roles: self.needs_frames(), connectives: self.needs_frames(), entities: false };
        let resolve = |mut document: Document, syntax: Syntax| {
            let key = document.entities.take().unwrap_or_default();
            Ok((key, resolver::annotate(&document, &syntax, self)?))
        };
        let mut scorer = Scorer::default();
        input.each_with_chains(paths, &input.read_options_for_scoring(), layers, resolve, |(key, response)| {
            scorer.add_without_singletons(&key, &response);
            Ok(())
        })?;
        Ok(scorer.scores())
    }
}

/// How to score coreference chains. A *chain* is all the mentions of one entity.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CorefScoreOptions {
    /// Every chain counts, as in the CoNLL reference scorer. By default only those of two mentions or more do.
    pub singletons: bool,
}

/// Scores the coreference chains of any system against the right ones. `key` has the documents with the right chains,
/// and `response` those with the system's. Both must hold the same texts in the same order.
pub fn score_coref(
    key: impl AsRef<Path>,
    response: impl AsRef<Path>,
    input: &InputOptions,
    options: &CorefScoreOptions,
) -> Result<CorefScores> {
    let (key, response, reading) = (key.as_ref(), response.as_ref(), input.read_options_for_scoring());
    let (keys, responses) = ([key], [response]);
    let read = |paths| input.sources(paths).flat_map(|source| corpus::documents_of(source, &reading));
    let mismatch = |cause: String| {
        let way_out = format!("give the documents of {} with the same tokens, in the same order", key.display());
        Error::input(response.display(), None, format!("{cause}; {way_out}"))
    };
    let add = if options.singletons { Scorer::add } else { Scorer::add_without_singletons };
    let mut scorer = Scorer::default();
    for documents in read(&keys).zip_longest(read(&responses)) {
        input.monitor.check()?;
        let (key, response) = match documents {
            EitherOrBoth::Both(key, response) => (key?, response?),
            EitherOrBoth::Left(key) => return Err(mismatch(format!("nothing is given for {}", key?.name))),
            EitherOrBoth::Right(response) => return Err(mismatch(format!("{} has no key", response?.name))),
        };
        let (wanted, given) = (key.tokens.len(), response.tokens.len());
        if wanted != given {
            return Err(mismatch(format!("{} has {given} tokens, and {} has {wanted}", response.name, key.name)));
        }
        add(&mut scorer, &key.entities.unwrap_or_default(), &response.entities.unwrap_or_default());
    }
    Ok(scorer.scores())
}

impl InputOptions {
    /// A mention on an empty node counts like any other.
    fn read_options_for_scoring(&self) -> ReadOptions {
        ReadOptions { keeps_zero_mentions: true, ..self.read_options() }
    }

    /// Hands `each` what `work` makes of every document that has chains of its own, once it has `layers` too.
    pub(super) fn each_with_chains<T: Send>(
        &self,
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        layers: Layers,
        work: impl Fn(Document, Syntax) -> Result<T> + Sync,
        mut each: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let annotator = self.annotator();
        let annotated = |mut document: Document| {
            if document.entities.is_none() {
                return Ok(None);
            }
            let syntax = annotator.annotate(&mut document, layers)?;
            work(document, syntax).map(Some)
        };
        let (mut with, mut without) = (0u64, 0u64);
        self.each_document(self.sources(paths), options, &annotator, annotated, |outcome| {
            *if outcome.is_some() { &mut with } else { &mut without } += 1;
            outcome.map_or(Ok(()), &mut each)
        })?;
        if with == 0 {
            let cause = "no document has coreference chains; give CoNLL-U with Entity= in MISC, or CoNLL-2012";
            return Err(Error::input(paths.iter().map(|path| path.as_ref().display()).join(", "), None, cause));
        }
        if without > 0 {
            self.monitor.warn(format!("left out {without} of {} documents, which have no chains", with + without));
        }
        Ok(())
    }
}
