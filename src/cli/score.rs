//! `score`.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::batches::Limits;
use super::query::{ModelArguments, longest_line, warn_of_unknown};
#[cfg(store)]
use super::score_documents::DocumentFlags;
use super::{Context, batches};
use crate::corpus::Compression;
use crate::support::batch::answer_up_to_fault;
use crate::support::shares;
use crate::{Result, Score, ScoreOptions};

#[derive(Args)]
#[command(after_help = "Each line of output is log10 of the probability, a tab, and the number of unknown units.
With --per-token, an n-gram model adds a last column: the length of the n-gram that matched each unit.

Examples:
  semlm score news.store trigram chains.seq
  echo 'They robbed a bank, but were arrested.' | semlm score news.store trigram --text --per-token
  semlm score wiki.store words crawl/ --documents --keep-best 0.3 --output clean.jsonl.zst")]
pub(super) struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// A sequence a line [default: standard input]
    file: Option<PathBuf>,
    /// Give the first unit no context, in place of <s>
    #[arg(long)]
    no_start: bool,
    /// Leave out the probability of </s>
    #[arg(long)]
    no_end: bool,
    /// Show each unit's probability too
    #[arg(long)]
    per_token: bool,
    /// Read English, not units
    #[arg(long)]
    text: bool,
    #[cfg(store)]
    #[command(flatten)]
    documents: DocumentFlags,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        #[cfg(store)]
        if self.documents.are_given() {
            return self.documents.run(&self.model, self.file, context);
        }
        let (file, budget) = (self.file.as_deref().unwrap_or(Path::new("-")), context.query_budget());
        let window = shares::INPUT_WINDOW.of(budget);
        let budget =
            if Compression::of(file).has_window() { budget.with_memory(budget.memory() - window) } else { budget };
        let model = self.model.open_within(context, budget)?;
        let options = ScoreOptions { no_start: self.no_start, no_end: self.no_end, per_token: self.per_token };
        // A model without probabilities says so at once, even if no line ever comes.
        model.score_batch(&[""; 0], &options)?;
        let limits = Limits { batch: shares::BATCH_TEXT.of(budget), line: longest_line(budget, self.text), window };
        let (terminal, monitor) = (&mut context.terminal, model.open.monitor());
        let (mut unknown, mut length, mut has_warned) = (0, 0, false);
        batches::for_each(file, limits, |lines| {
            let print = |score: Score| {
                (unknown, length) = (unknown + score.unknown, length + score.length);
                terminal.emit(&score, || plain_score(&score))
            };
            if self.text {
                model.for_each_text_score(lines, &options, |read| warn_of_unknown(&model, read, monitor), print)?;
                return terminal.flush();
            }
            let answer = |lines: &[&str], emit: &mut dyn FnMut(Score) -> Result<()>| {
                model.open.check_scores_fit(lines, &options)?;
                model.open.for_each_score(lines, &options, emit)
            };
            answer_up_to_fault(lines, answer, print)?;
            if let Some(warning) = model.unknown_warning(unknown, length).filter(|_| !has_warned) {
                monitor.warn(format!("{warning}; if the input is prose give --text, and if it is JSONL, --documents"));
                has_warned = true;
            }
            terminal.flush()
        })
    }
}

fn plain_score(score: &Score) -> String {
    let total = format!("{:.6}\t{}", score.log10, score.unknown);
    let Some(tokens) = &score.tokens else { return total };
    let each = tokens.iter().format_with(" ", |unit, f| f(&format_args!("{}={:.4}", unit.token, unit.log10)));
    let lengths = tokens.iter().map(|unit| unit.ngram_length).filter(|&length| length > 0).join(" ");
    format!("{total}\t{each}{}{lengths}", if lengths.is_empty() { "" } else { "\t" })
}
