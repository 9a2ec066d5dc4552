//! Code shared by coreference and discourse senses, the two tasks that take features from a language model.

use std::path::Path;

use crate::corpus::document::Document;
use crate::english::syntax::Syntax;
use crate::english::{InputOptions, Layers};
use crate::models::query::OpenModel;
use crate::support::error::{Error, Result};
use crate::support::unit::View;

/// Options for listing a model's features for a classifier of your own.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FeatureOptions {
    /// How many earlier mentions each mention is paired with; 20 by default.
    pub window: usize,
    /// Leaves out the model's vectors.
    pub no_vectors: bool,
}

impl Default for FeatureOptions {
    fn default() -> Self {
        Self { window: 20, no_vectors: false }
    }
}

/// Fails unless the model gives probabilities of the units of `view`.
pub(super) fn require_probabilities_of(model: &OpenModel, view: View, task: &str) -> Result<()> {
    model.require_trained()?;
    let (name, kind) = (&model.info().name, model.info().kind);
    let cause = match model.view() {
        own if own != view => format!("{name} models the {own} view"),
        _ if !model.has_probabilities() => format!("{name} is a {kind} model, which has no probabilities"),
        _ => return Ok(()),
    };
    Err(Error::Unsupported(format!(
        "{cause}; {task} features need a model such as `semlm train STORE NAME --view {view}` makes"
    )))
}

/// Hands `each` the documents at `paths`, once they have trees, roles and connectives.
pub(super) fn each_with_frames(
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    mut each: impl FnMut(&Document, &Syntax) -> Result<()>,
) -> Result<()> {
    let annotator = input.annotator();
    let work = |mut document: Document| {
        let syntax = annotator.annotate(&mut document, Layers { entities: false, ..Layers::ALL })?;
        Ok((document, syntax))
    };
    input.each_document(input.sources(paths), &input.read_options(), &annotator, work, |(document, syntax)| {
        each(&document, &syntax)
    })
}
