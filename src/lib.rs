//! Language models of events and tokens, trained incrementally into an embedded store and queried from disk.
//!
//! A [`Store`] is a folder that holds sequences and the models trained on them. A [`Model`] answers queries.
//!
//! ```
//! use semlm::{PredictOptions, Store, TrainOptions};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("visits.store");
//! let store = Store::create(path)?;
//! let visits = ["home search shoes", "home search shoes cart", "home search hats"];
//! store.ingest_sequences(None, visits.map(Ok), &Default::default())?;
//!
//! let mut options = TrainOptions::default();
//! options.order = Some(2);
//! store.train("clicks", &options)?;
//!
//! let model = store.model("clicks")?;
//! assert_eq!(model.predict("search _ cart", &PredictOptions::default())?[0].token, "shoes");
//!
//! // An update counts only what is new.
//! store.ingest_sequences(None, ["home search socks"].map(Ok), &Default::default())?;
//! store.train("clicks", &Default::default())?;
//! assert!(model.refreshed()?.contains("socks")?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | call |
//! |---|---|
//! | change the corpus | [`Store::ingest`], [`Store::follow`], [`Store::remove`], [`Store::merge`] |
//! | make a model | [`Store::train`], [`Store::import`], [`Store::rollback`] |
//! | query it | [`Model::score_batch`], [`Model::predict`], [`Model::similar`], [`Model::evaluate`] |
//! | filter documents by perplexity | [`Model::score_documents`], [`Model::filter_documents`] |
//! | ask about stories | [`Model::choose`], [`Model::order`], [`Model::generate`], [`Model::script`] |
//! | search the corpus | [`Store::count`], [`Store::find`], [`Store::evidence`] |
//! | ship it | [`Store::snapshot`], [`Store::apply`], [`Store::restore`], [`Model::export`] |
//! | turn English into events, without a store | [`extract()`], [`annotate()`] |
//! | classify | [`Store::train_senses`], [`Store::train_resolver`] |
//! | bound, watch or stop the work | [`Budget`], [`Monitor`] |
//!
//! # Cargo features
//!
//! All are on by default. With `default-features = false` the library still ingests sequences, trains every kind of
//! language model and answers queries.
//!
//! | feature | adds |
//! |---|---|
//! | `english` | the weights and word lists for finding events in English, and FrameNet's frames. Without it, a call that needs them gives [`Error::Unsupported`] |
//! | `report` | `Store::report` and `SenseTraining::plot` |
//! | `cli` | the `semlm` command, and with it `report` |
//! | `serve` | the command's HTTP server, and with it `cli` |
//!
//! # Conventions
//!
//! - A *sequence* is a list of *units*: the words of a sentence, the pages of a visit, or the events of a story. A
//!   [`View`] is one way of turning documents into sequences.
//! - A *token* is a unit as a model names it: the unit `rob.01` may be the token `Robbery`. `<s>` and `</s>` mark the
//!   start and end of a sequence, and `<unk>` stands for any unit that a model does not know.
//! - Logarithms are to base 10.
//! - Options start from their `default()` or `new()`, and their fields are then set. A field is named after the
//!   command's flag, which is how messages refer to it, and every switch is off by default.
//! - A result serialises to what the command prints under `--json`.
//! - A call whose output has no bound hands it to a closure, `each`. An error from that ends the call and is returned;
//!   to stop early, return [`Error::Interrupted`].
//! - Handles are `Send + Sync`, and cheap to clone. The library prints nothing.
//!
//! What is documented here keeps working in later releases. Options, results and enums may gain fields and variants,
//! and the wording of messages may change.

#![deny(missing_docs)]
#![cfg_attr(store, deny(unnameable_types))]
// Lower layers keep the few items that only the command and the server use. The full build reports what nothing uses.
#![cfg_attr(not(feature = "serve"), allow(dead_code, unused_imports))]

mod api;
// Public only for the binary and the Python package. It is outside the promised API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod corpus;
mod english;
#[cfg(store)]
mod ingest;
mod models;
#[cfg(feature = "serve")]
mod serve;
mod storage;
mod support;
mod tasks;

#[cfg(store)]
pub use api::language::{AnnotateOptions, AnnotatedDocument, ExtractOptions, annotate, annotate_with, extract};
pub use api::{ApplyOptions, DocumentInfo, Evidence, Model, SnapshotInfo, Store, StoreInfo, Verified, ViewInfo};
#[cfg(store)]
pub use api::{Compacted, FilterOptions, IngestOptions, Migrated, RestoreOptions, SnapshotOptions};
#[cfg(store)]
pub use corpus::InputFormat;
#[cfg(store)]
pub use corpus::relations::RelationFormat;
#[cfg(store)]
pub use english::resolver::{CorefMeasures, CorefScores, Resolver};
pub use english::{InputOptions, ParserKind};
#[cfg(store)]
pub use ingest::{IngestBatch, Ingested};
pub use models::family::ModelKind;
#[cfg(store)]
pub use models::interchange::ModelFormat;
#[cfg(store)]
pub use models::lifecycle::{ImportOptions, RolledBack, TrainOptions};
pub use models::lifecycle::{KeptGeneration, ModelInfo};
#[cfg(store)]
pub use models::query::ExportOptions;
pub use models::query::{
    GenerateOptions, Generated, Neighbour, PredictOptions, Prediction, Rank, Score, ScoreOptions, State, StateScorer,
    Step, TokenScore,
};
#[cfg(store)]
pub use storage::Salvaged;
pub use support::budget::Budget;
pub use support::error::{Error, Place, Result};
#[cfg(store)]
pub use support::learn::Powers;
pub use support::monitor::{Monitor, MonitorEvent};
pub use support::view::{UnitStyle, View};
#[cfg(store)]
pub use tasks::coref::{CorefFeatures, CorefScoreOptions, MentionFeatures, ResolverOptions, score_coref};
#[cfg(store)]
pub use tasks::eval::{ClozeScores, EvalOptions, EvalTask, Evaluation};
pub use tasks::evidence::{
    CompareOptions, Comparison, Contrast, Count, CountOptions, FieldInfo, FindOptions, Group, Hit, NextUnit,
    SelectionSize, ShownDocument, Why,
};
#[cfg(store)]
pub use tasks::evidence::{Overlap, OverlapOptions};
#[cfg(store)]
pub use tasks::extraction::ExtractedSequence;
#[cfg(store)]
pub use tasks::features::FeatureOptions;
#[cfg(store)]
pub use tasks::filter::{DocumentScore, FilterSummary, ScoredDocument};
#[cfg(feature = "report")]
pub use tasks::report::{Estimate, Finding, Report, ReportOptions};
#[cfg(store)]
pub use tasks::senses::{
    CurvePoint, DiscourseFeatures, FrameFeatures, ImplicitMethod, LabelledRelation, RelationOptions, SenseClassifier,
    SenseEvaluation, SenseOptions, SenseScore, SenseScores, SenseTraining,
};
#[cfg(store)]
pub use tasks::stories::{Accuracy, AsksFor, Choice, Order, Question, Script, ScriptEvent, ScriptLink, ScriptOptions};
