//! Language models of events and tokens, trained incrementally into an embedded store and queried from disk.

mod annotate;
mod budget;
pub mod cli;
mod coref;
mod corpus;
mod document;
mod embed;
mod error;
mod eval;
mod extract;
mod interchange;
mod language;
mod learn;
mod lexicon;
mod limits;
mod monitor;
mod ngram;
mod partial;
mod plot;
mod pmi;
mod projection;
mod report;
mod scoring;
mod senses;
mod serve;
mod sort;
mod spool;
mod storage;
mod store;
mod unit;

pub use annotate::resolver::{CorefMeasures, CorefScores, Resolver};
pub use budget::Budget;
pub use coref::{CorefFeatures, MentionFeatures};
pub use corpus::InputFormat;
pub use corpus::relations::RelationFormat;
pub use error::{Error, Place, Result};
pub use eval::EvalTask;
pub use language::{AnnotatedDocument, ExtractOptions, ExtractedSequence, InputOptions, annotate, extract};
pub use learn::Powers;
pub use monitor::{Monitor, MonitorEvent};
pub use report::{Estimate, Finding};
pub use senses::{
    CurvePoint, DiscourseFeatures, FrameFeatures, ImplicitMethod, LabelledRelation, SenseEvaluation, SenseOptions,
    SenseScore, SenseScores, SenseTraining,
};
pub use store::Neighbour;
pub use store::SenseClassifier;
pub use store::Store;
pub use store::{ClozeScores, EvalOptions, Evaluation};
pub use store::{Compacted, Migrated, SnapshotInfo, SnapshotOptions, Verified};
pub use store::{DocumentInfo, IngestBatch, IngestOptions, Ingested};
pub use store::{ExportOptions, ImportOptions, ModelFormat};
pub use store::{FeatureOptions, ResolverOptions, score_coref};
pub use store::{
    Model, ModelInfo, ModelKind, PredictOptions, Prediction, Score, ScoreOptions, StoreInfo, TokenScore, TrainOptions,
    ViewInfo,
};
pub use store::{Report, ReportOptions};
pub use unit::View;
