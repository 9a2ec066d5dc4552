//! `semlm eval`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::Context;
use super::input::InputFlags;
use super::query::ModelArguments;
use crate::{ClozeScores, EvalOptions, EvalTask, Evaluation, Result};

#[derive(Args)]
#[command(after_help = "Examples:
  semlm eval news.store trigram test/
  semlm eval news.store trigram test/ --per-item gaps.jsonl
  semlm eval news.store lbl --mix trigram --items gaps.jsonl
  semlm eval news.store words huge.seq --max-gaps 0")]
pub(super) struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Test files or folders, or - for standard input
    #[arg(required_unless_present = "items", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Decides which units are taken out
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// cloze ranks the vocabulary; choice tells the true unit from four others drawn by frequency
    #[arg(long, default_value = "cloze")]
    task: EvalTask,
    /// How many gaps each sequence gives
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "items")]
    gaps: usize,
    /// The most gaps in all; 0 gives perplexity alone, which is much faster
    #[arg(long, value_name = "N", conflicts_with = "items")]
    max_gaps: Option<u64>,
    /// Write each gap, target and rank as a line of JSON
    #[arg(long, value_name = "FILE")]
    per_item: Option<PathBuf>,
    /// Use the gaps of a file that --per-item wrote
    #[arg(long, value_name = "FILE")]
    items: Option<PathBuf>,
    /// Let --per-item replace a file
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: InputFlags,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { model, paths, seed, task, gaps, max_gaps, per_item, items, force, input } = self;
        let input = input.options(context.query_budget(), context);
        let options = EvalOptions { seed, task, gaps, max_gaps, per_item, force, items, input };
        let evaluation = model.open(context)?.evaluate(&paths, &options)?;
        context.terminal.emit(&evaluation, || plain(&evaluation))
    }
}

fn plain(evaluation: &Evaluation) -> String {
    let Evaluation { perplexity, perplexity_with_end, sequences, tokens, unknown, cloze, frames } = evaluation;
    let perplexity = perplexity.zip(*perplexity_with_end);
    let lines = [
        Some(format!("tokens      {tokens} in {sequences} sequences, {unknown} unknown")),
        perplexity.map(|(without, with)| format!("perplexity  {without:.2} ({with:.2} with </s>)")),
        plain_cloze("all gaps", cloze),
        plain_cloze("frame gaps", frames),
    ];
    lines.into_iter().flatten().join("\n")
}

fn plain_cloze(label: &str, scores: &ClozeScores) -> Option<String> {
    let named = [("MRR", scores.mrr), ("recall@30", scores.recall_at_30), ("accuracy", scores.accuracy)];
    let figures = named.into_iter().filter_map(|(name, value)| Some(format!("{name} {:.4}", value?))).join(", ");
    (scores.cloze_items > 0).then(|| format!("{label:<11} {}: {figures}", scores.cloze_items))
}
