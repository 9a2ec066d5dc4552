//! `train` and `drop`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::Context;
use super::info::describe;
use super::projection::ProjectionFlags;
use crate::{ModelKind, Result, TrainOptions, View};

#[derive(Args)]
#[command(after_help = "--view can also be arguments, whose default --min-count is 20, or participants (10).
--model can also be pooled, whose default --window is 10, or index.

Examples:
  semlm train news.store trigram --view fc
  semlm train news.store words --view tokens --order 5 --lowercase
  semlm train news.store trigram     # after more has been ingested
  semlm train news.store index --view tokens --model index     # speeds up count and find")]
pub(super) struct Arguments {
    /// The store
    store: PathBuf,
    /// The model's name
    name: String,
    /// fc, ec, events or tokens
    #[arg(long)]
    view: Option<View>,
    /// ngram, pmi, skipgram, cbow or lbl [default: ngram]
    #[arg(long, value_name = "KIND")]
    model: Option<ModelKind>,
    /// The longest n-gram, from 1 to 8 [default: 3]
    #[arg(long, value_name = "N")]
    order: Option<usize>,
    /// Rarer units become <unk> [default: 20 on fc and ec; 5 on events; on tokens, 1 for counts and 5 for vectors]
    #[arg(long, value_name = "N")]
    min_count: Option<u64>,
    /// Keep PropBank's senses in place of FrameNet's frames
    #[arg(long)]
    no_framenet: bool,
    #[command(flatten)]
    projection: ProjectionFlags,
    /// Drop the periods that end sentences; with --no-connectives, an n-gram of fc is events alone
    #[arg(long)]
    no_periods: bool,
    /// Learn only from the documents whose metadata meets this, such as 'year>=1900'; may be repeated
    #[arg(long = "where", value_name = "COND")]
    conditions: Vec<String>,
    /// The width of vectors [default: 300; 150 for lbl]
    #[arg(long, value_name = "N")]
    dim: Option<usize>,
    /// Units of context on each side [default: 20 for pmi, 10 for skipgram, 5 for cbow and lbl]
    #[arg(long, value_name = "N")]
    window: Option<usize>,
    /// Passes over the corpus, for vector models [default: 5, and more for a small corpus]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The random seed, for vector models [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Leave out this share of the documents, as `report` does
    #[arg(long, value_name = "SHARE")]
    holdout: Option<f64>,
    /// Train anew: with the model's own options, or with those given
    #[arg(long)]
    fresh: bool,
    /// From now on keep so many earlier generations, for queries such as NAME@3 and for `rollback`
    #[arg(long, value_name = "N", help_heading = "Earlier generations")]
    keep_generations: Option<usize>,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let options = TrainOptions {
            view: self.view,
            kind: self.model,
            order: self.order,
            min_count: self.min_count,
            no_framenet: self.no_framenet,
            frame_map: self.projection.frame_map,
            no_connectives: self.projection.no_connectives,
            no_periods: self.no_periods,
            conditions: self.conditions,
            lowercase: self.projection.lowercase,
            dim: self.dim,
            window: self.window,
            epochs: self.epochs,
            seed: self.seed,
            holdout: self.holdout,
            fresh: self.fresh,
            keep_generations: self.keep_generations,
        };
        let info = context.store_to_write(&self.store)?.train(&self.name, &options)?;
        context.terminal.emit(&info, || describe(&info))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm drop news.store trigram")]
pub(super) struct DropArguments {
    /// The store
    store: PathBuf,
    /// The model's name
    name: String,
}

impl DropArguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        context.store_to_write(&self.store)?.drop_model(&self.name)?;
        context.terminal.emit(&json!({ "dropped": self.name }), || format!("dropped {}", self.name))
    }
}
