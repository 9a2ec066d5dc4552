//! Labels discourse relations with their senses, such as cause or contrast (Pacheco et al. 2016). A relation links two
//! stretches of text, its *arguments*. A linear classifier labels the *explicit* relations, which have a connective, and one of
//! several methods labels the *implicit* ones, which have none.

mod arguments;
mod case;
mod classifiers;
mod connective;
mod context;
mod cues;
#[cfg(feature = "report")]
mod curves;
mod encoding;
mod forest;
mod frames;
mod implicit;
mod inventory;
mod labeller;
mod linear;
mod listing;
mod matrix;
mod models;
mod neighbours;
mod network;
mod neural;
mod options;
mod placement;
mod probe;
mod reading;
mod results;
mod scores;
mod stored;
mod vectors;
mod word_pairs;
mod wording;

pub(crate) use frames::{FrameContext, FrameModel};
pub(crate) use labeller::Labeller;
pub(crate) use listing::list_features;
pub use listing::{DiscourseFeatures, FrameFeatures};
pub use options::{ImplicitMethod, SenseOptions};
pub(crate) use reading::Reading;
pub use results::{CurvePoint, LabelledRelation, SenseTraining};
pub use scores::{SenseEvaluation, SenseScore, SenseScores};
pub use stored::{RelationOptions, SenseClassifier};
pub(crate) use stored::{open_classifier, train_senses};
pub(crate) use vectors::Vectors;

/// The stored models that give features.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sources<'a> {
    pub words: Option<&'a dyn Vectors>,
    pub events: Option<&'a dyn Vectors>,
    pub frames: Option<&'a dyn FrameModel>,
}
