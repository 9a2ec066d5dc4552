//! A model's features for the mentions or the discourse relations of documents, for someone else's classifier.

use std::path::Path;

use super::Model;
use super::senses::FrameSource;
use crate::annotate::Layers;
use crate::annotate::syntax::Syntax;
use crate::coref::{self, CorefFeatures};
use crate::document::Document;
use crate::error::{Error, Result};
use crate::language::InputOptions;
use crate::senses::{self, DiscourseFeatures};
use crate::unit::View;

/// Which features to give.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FeatureOptions {
    /// How many earlier mentions each is paired with; 20 by default.
    pub window: usize,
    /// Leaves out the model's vectors.
    pub no_vectors: bool,
}

impl Default for FeatureOptions {
    fn default() -> Self {
        Self { window: 20, no_vectors: false }
    }
}

impl Model {
    /// Hands `each` what this model of the `ec` view says about pairs of mentions in the documents at `paths`.
    pub fn coref_features(
        &self,
        paths: &[impl AsRef<Path>],
        input: &InputOptions,
        options: &FeatureOptions,
        mut each: impl FnMut(CorefFeatures) -> Result<()>,
    ) -> Result<()> {
        self.require_features_of(View::Ec, "coreference")?;
        each_with_frames(paths, input, |document, syntax| {
            coref::list_pairs(self, document, syntax, options.window, !options.no_vectors, &mut each)
        })
    }

    /// Hands `each` what this model of the `fc` view expects at each connective, and between each two sentences, of the
    /// documents at `paths`.
    pub fn discourse_features(
        &self,
        paths: &[impl AsRef<Path>],
        input: &InputOptions,
        options: &FeatureOptions,
        mut each: impl FnMut(DiscourseFeatures) -> Result<()>,
    ) -> Result<()> {
        let model = FrameSource::new(self.clone(), !options.no_vectors)?;
        each_with_frames(paths, input, |document, syntax| senses::list_relations(&model, document, syntax, &mut each))
    }

    /// Fails unless this model gives probabilities of the units of `view`.
    pub(super) fn require_features_of(&self, view: View, task: &str) -> Result<()> {
        let (name, kind) = (&self.info().name, self.info().kind);
        let cause = match self.view() {
            own if own != view => format!("{name} models the {own} view"),
            _ if !self.has_probabilities() => format!("{name} is a {kind} model, which has no probabilities"),
            _ => return Ok(()),
        };
        Err(Error::Unsupported(format!(
            "{cause}; {task} features need a model such as `semlm train STORE NAME --view {view}` makes"
        )))
    }
}

fn each_with_frames(
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    mut each: impl FnMut(&Document, &Syntax) -> Result<()>,
) -> Result<()> {
    let annotator = input.annotator();
    let work = |mut document: Document| {
        let syntax = annotator.annotate(&mut document, Layers { entities: false, ..Layers::ALL })?;
        Ok((document, syntax))
    };
    input.each_document(input.sources(paths), &annotator, work, |(document, syntax)| each(&document, &syntax))
}
