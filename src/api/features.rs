//! A model's features for the mentions or the discourse relations of documents, for someone else's classifier.

use std::path::Path;

use super::Model;
use super::senses::FrameSource;
use crate::api::language::InputOptions;
use crate::corpus::document::Document;
use crate::english::Layers;
use crate::english::syntax::Syntax;
use crate::models::scoring::Gap;
use crate::support::error::{Error, Result};
use crate::support::unit::View;
use crate::tasks::coref::{self, CorefFeatures};
use crate::tasks::senses::{self, DiscourseFeatures};

/// Which features to give.
#[derive(Clone, Debug, PartialEq)]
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
    ///
    /// ```no_run
    /// # fn main() -> semlm::Result<()> {
    /// let model = semlm::Store::open("news.store")?.model("ec3")?;
    /// model.coref_features(&["story.conllu"], &Default::default(), &Default::default(), |pair| {
    ///     println!("{} … {}: {}", pair.antecedent.text, pair.anaphor.text, pair.powers.probability);
    ///     Ok(())
    /// })
    /// # }
    /// ```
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

    /// For each gap, the probability of each of its `wanted` ids among all its fillers.
    pub(super) fn filler_probabilities(&self, gaps: &[Gap], wanted: &[impl AsRef<[u32]>]) -> Result<Vec<Vec<f64>>> {
        let mut weights: Vec<_> = wanted.iter().map(|ids| vec![0.0; ids.as_ref().len()]).collect();
        let mut sums = vec![0.0; gaps.len()];
        self.scorer().fill(gaps, &mut |gap, first, block| {
            sums[gap] += block.iter().sum::<f64>();
            for (weight, id) in weights[gap].iter_mut().zip(wanted[gap].as_ref()) {
                *weight += id.checked_sub(first).and_then(|offset| block.get(offset as usize)).unwrap_or(&0.0);
            }
            Ok(())
        })?;
        weights.iter_mut().zip(sums).for_each(|(row, sum)| row.iter_mut().for_each(|weight| *weight /= sum));
        Ok(weights)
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
