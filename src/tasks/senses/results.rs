//! What training and labelling return.

use serde::{Serialize, Serializer};
use serde_json::json;

use super::SenseEvaluation;

/// What the sense classifiers learned from, and how well.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SenseTraining {
    /// How many explicit relations there were.
    pub explicit_relations: u64,
    /// How many implicit ones.
    pub implicit_relations: u64,
    /// The scores on the development relations, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dev: Option<SenseEvaluation>,
    /// The learning curves, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub curves: Vec<CurvePoint>,
}

/// The implicit classifier's accuracy at level 2, from 0 to 1, at one point of its training.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// How many passes over the relations it has made.
    pub epoch: usize,
    /// The accuracy on the training relations.
    pub train: f64,
    /// The accuracy on the development relations, if there are any.
    pub dev: Option<f64>,
}

/// A relation with its predicted sense. It serialises as a line of CoNLL-2016's system output.
///
/// Tokens are counted from 0 over the whole document.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LabelledRelation {
    /// The document's id, or else its file's name.
    pub document: String,
    /// Its own id, or else its place in the input, from 0.
    pub id: u64,
    /// Whether it has a connective.
    pub is_explicit: bool,
    /// Such as `Contingency.Cause.Result`.
    pub sense: String,
    /// The connective's tokens, where the input gave them.
    pub connective: Vec<usize>,
    /// The tokens of its two arguments: Arg1 and Arg2, or the two units of a `.rels` row.
    pub arguments: [Vec<usize>; 2],
}

impl Serialize for LabelledRelation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind = match (self.is_explicit, self.sense.as_str()) {
            (true, _) => "Explicit",
            (false, "EntRel") => "EntRel",
            (false, _) => "Implicit",
        };
        json!({
            "DocID": self.document,
            "ID": self.id,
            "Type": kind,
            "Sense": [self.sense],
            "Connective": {"TokenList": self.connective},
            "Arg1": {"TokenList": self.arguments[0]},
            "Arg2": {"TokenList": self.arguments[1]},
        })
        .serialize(serializer)
    }
}
