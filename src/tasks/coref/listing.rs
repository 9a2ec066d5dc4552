//! The features of mention pairs, for someone else's resolver.

use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::EntityModel;
use super::steps::Steps;
use crate::Result;
use crate::corpus::document::Document;
use crate::english::InputOptions;
use crate::english::resolver::{Pair, possible_mentions};
use crate::english::syntax::Syntax;
use crate::models::query::OpenModel;
use crate::support::learn::Powers;
use crate::support::unit::View;
use crate::tasks::features::{FeatureOptions, each_with_frames, require_probabilities_of};

/// What an `ec` model says about two mentions that have roles in different events.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CorefFeatures {
    /// The document's id, or else its file's name.
    pub document: String,
    /// The earlier mention.
    pub antecedent: MentionFeatures,
    /// The later mention.
    pub anaphor: MentionFeatures,
    /// The connective that links their events, if there is one.
    pub connective: Option<String>,
    /// The probability of the later event's unit, given the earlier event's unit and the connective.
    #[serde(flatten)]
    pub powers: Powers,
    /// Whether the model does not know the later unit, so that the probability is that of `<unk>`.
    pub unknown: bool,
}

/// One mention of a pair.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MentionFeatures {
    /// Its tokens, counted from 0 over the whole document.
    #[serde(flatten)]
    pub span: Range<usize>,
    /// Those tokens, between spaces.
    pub text: String,
    /// The event that it takes part in and its role there, such as `arrest.01#ARG1`.
    pub unit: String,
    /// The unit's vector, if the model has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vector: Option<Vec<f32>>,
}

/// See [`Model::coref_features`](crate::Model::coref_features).
pub(crate) fn list_features(
    model: &OpenModel,
    paths: &[impl AsRef<Path>],
    input: &InputOptions,
    options: &FeatureOptions,
    mut each: impl FnMut(CorefFeatures) -> Result<()>,
) -> Result<()> {
    require_probabilities_of(model, View::Ec, "coreference")?;
    each_with_frames(paths, input, |document, syntax| {
        list_pairs(model, document, syntax, options.window, !options.no_vectors, &mut each)
    })
}

/// Pairs each mention with the `window` mentions before it. They are the document's own if it has any, whatever their
/// chains, and otherwise all that the resolver would consider.
fn list_pairs(
    model: &dyn EntityModel,
    document: &Document,
    syntax: &Syntax,
    window: usize,
    with_vectors: bool,
    mut each: impl FnMut(CorefFeatures) -> Result<()>,
) -> Result<()> {
    /// How many pairs are held at once.
    const BATCH: usize = 1 << 20;
    let mut mentions =
        document.entities.as_ref().map_or_else(|| possible_mentions(document, syntax), |chains| chains.concat());
    mentions.sort_by_key(|mention| (mention.span.start, usize::MAX - mention.span.end));
    mentions.dedup();
    let pairs_of = |anaphor: usize| {
        (anaphor.saturating_sub(window)..anaphor)
            .map(move |antecedent| Pair { antecedent: antecedent as u32, anaphor: anaphor as u32 })
    };
    for pairs in &(0..mentions.len()).flat_map(pairs_of).chunks(BATCH) {
        let pairs = pairs.collect_vec();
        let steps = Steps::new(model, document, syntax, &mentions, &pairs)?;
        let vectors = if with_vectors { steps.vectors(model)? } else { Vec::new() };
        let describe = |mention: u32, unit: u32| {
            let span = mentions[mention as usize].span.clone();
            let text = document.tokens[span.clone()].iter().map(|token| &token.form).join(" ");
            let vector = vectors.get(unit as usize).cloned().flatten();
            MentionFeatures { span, text, unit: steps.units[unit as usize].clone(), vector }
        };
        for (index, pair) in pairs.iter().enumerate() {
            let Some(((step, estimate), [earlier, later])) = steps.of_pair(index).zip(steps.units_of(pair)) else {
                continue;
            };
            each(CorefFeatures {
                document: document.name.clone(),
                antecedent: describe(pair.antecedent, earlier),
                anaphor: describe(pair.anaphor, later),
                connective: step.connective.map(|unit| steps.units[unit as usize].clone()),
                powers: Powers::of(10f64.powf(estimate.log10)),
                unknown: estimate.is_unknown,
            })?;
        }
    }
    Ok(())
}
