//! Features from a model of frame chains: which connectives it expects between two events (Peng and Roth 2016).

use crate::Result;
use crate::english::views::Frame;
use crate::support::learn::{Features, Powers, hash, normalised};

const TEMPLATES: u32 = 2000;
const PROBABILITY_STRENGTH: f32 = 2.0;
/// How many of a model's connectives, the commonest first, describe an implicit relation.
const MOST_CONNECTIVES: usize = 100;

/// What the features need from a model of the `fc` view. Units are passed with their PropBank senses, and the model
/// projects them.
pub(crate) trait FrameModel: Sync {
    /// The connectives that the model knows, the commonest first.
    fn connectives(&self) -> &[String];

    /// The probability of each of [`connectives`](Self::connectives) among all fillers of `before _ after`.
    fn fill(&self, before: &str, after: &str) -> Result<Vec<f64>>;

    /// `None` if vectors are not used, or the model does not know the unit.
    fn vector(&self, unit: &str) -> Result<Option<Vec<f32>>>;
}

/// The nearest event on either side of a token, and the connectives that a model expects between them.
pub(crate) struct FrameContext<'a> {
    pub units: [String; 2],
    pub vectors: [Option<Vec<f32>>; 2],
    /// Each connective of the model, the commonest first, with its probability there.
    pub connectives: Vec<(&'a str, f64)>,
}

impl<'a> FrameContext<'a> {
    /// `position` is a connective's first token, or where the later argument of an implicit relation starts. `None` if
    /// one side has none of the document's `frames`.
    pub fn at(model: &'a dyn FrameModel, frames: &[Frame<'_>], position: usize) -> Result<Option<Self>> {
        let (earlier, later) = frames.split_at(frames.partition_point(|frame| frame.start() < position));
        let (Some(before), Some(after)) = (earlier.last(), later.first()) else { return Ok(None) };
        let (before, after) = (before.unit.as_str(), after.unit.as_str());
        Ok(Some(Self {
            units: [before, after].map(String::from),
            vectors: [model.vector(before)?, model.vector(after)?],
            connectives: model.connectives().iter().map(String::as_str).zip(model.fill(before, after)?).collect(),
        }))
    }

    /// 0 for a connective that the model does not know.
    pub fn probability(&self, connective: &str) -> f64 {
        self.connectives.iter().find(|(known, _)| *known == connective).map_or(0.0, |&(_, probability)| probability)
    }

    /// Adds the features of an explicit relation's connective, or else those of every connective.
    pub(super) fn describe(&self, connective: Option<&str>, features: &mut Features) {
        let own = connective.map(|connective| (connective, self.probability(connective)));
        let all = self.connectives.iter().copied().take(if own.is_some() { 0 } else { MOST_CONNECTIVES });
        for (connective, probability) in all.chain(own) {
            let mut powers = Powers::of(probability).to_array();
            // Most connectives are unlikely everywhere, and together their inverses would drown the other features.
            powers[3] /= if own.is_some() { 1.0 } else { 10.0 };
            for (power, value) in (0..).zip(powers).filter(|&(_, value)| value > 0.005) {
                features.add_real(TEMPLATES, [hash(connective), power], PROBABILITY_STRENGTH * value as f32);
            }
        }
        for (side, vector) in (0..).zip(&self.vectors) {
            for (index, value) in (0..).zip(vector.iter().flat_map(|vector| normalised(vector))) {
                features.add_real(TEMPLATES + 1, [side, index], value);
            }
        }
    }
}
