//! Lists what an `fc` model says about a document's discourse relations, as features for someone else's classifier.

use std::collections::BTreeMap;

use itertools::Itertools;
use std::path::Path;

use serde::Serialize;

use super::models::FrameSource;
use super::{FrameContext, FrameModel};
use crate::Result;
use crate::corpus::document::Document;
use crate::english::InputOptions;
use crate::english::syntax::Syntax;
use crate::english::views::{connective_unit, frames};
use crate::models::query::OpenModel;
use crate::support::learn::Powers;
use crate::tasks::features::{FeatureOptions, each_with_frames};

/// What an `fc` model expects at an explicit connective, or between two sentences.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DiscourseFeatures {
    /// The document's id, or else its file's name.
    pub document: String,
    /// The first token of the connective or of the later sentence, counted from 0 over the whole document.
    pub position: usize,
    /// The explicit connective, or `None` between sentences.
    pub connective: Option<String>,
    /// The nearest event before.
    pub before: FrameFeatures,
    /// The nearest event after.
    pub after: FrameFeatures,
    /// How likely connectives are between those two events. At an explicit connective it lists only that one, and
    /// otherwise every connective that the model knows.
    pub connectives: BTreeMap<String, Powers>,
}

/// The event on one side of a discourse relation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FrameFeatures {
    /// Its unit, with the verb's PropBank sense, such as `arrest.01`.
    pub unit: String,
    /// Its vector, if the model has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vector: Option<Vec<f32>>,
}

/// In text order: each connective and each start of a sentence that has a frame on either side.
fn list_relations(
    model: &dyn FrameModel,
    document: &Document,
    syntax: &Syntax,
    mut each: impl FnMut(DiscourseFeatures) -> Result<()>,
) -> Result<()> {
    let frames = frames(document, syntax, &[]);
    let implicit = document.sentences.iter().map(|sentence| (sentence.start, None));
    let explicit = document.connectives.iter().flatten().filter_map(|connective| {
        Some((*connective.tokens.first()?, Some(connective_unit(document, &connective.tokens))))
    });
    for (position, connective) in implicit.merge(explicit) {
        let Some(context) = FrameContext::at(model, &frames, position)? else { continue };
        let own = connective.as_deref().map(|connective| [(connective, context.probability(connective))]);
        let listed = own.as_ref().map_or(&context.connectives[..], |own| own);
        let connectives = listed.iter().map(|&(name, probability)| (name.into(), Powers::of(probability))).collect();
        let [before, after] = [0, 1]
            .map(|side| FrameFeatures { unit: context.units[side].clone(), vector: context.vectors[side].clone() });
        each(DiscourseFeatures { document: document.name.clone(), position, connective, before, after, connectives })?;
    }
    Ok(())
}

/// See [`Model::discourse_features`](crate::Model::discourse_features).
pub(crate) fn list_features(
    model: &OpenModel,
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    options: &FeatureOptions,
    mut each: impl FnMut(DiscourseFeatures) -> Result<()>,
) -> Result<()> {
    let model = FrameSource::new(model.clone(), !options.no_vectors)?;
    each_with_frames(paths, input, |document, syntax| list_relations(&model, document, syntax, &mut each))
}
