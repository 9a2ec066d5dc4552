//! `count`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Context;
use super::batches::{self, Limits};
use super::query::longest_line;
use super::search::{CorpusArguments, printable};
use super::terminal::{Terminal, counted, write_file};
use crate::support::batch::{answer_up_to_fault, read_each};
use crate::support::shares;
use crate::tasks::evidence::bar_chart;
use crate::{Count, CountOptions, Result};

const PHRASES_AT_ONCE: usize = 8192;
const LONGEST_BAR: f64 = 30.0;

#[derive(Args)]
#[command(after_help = "Each line of output is the number of occurrences, a tab, and the number of documents.

Examples:
  semlm count news.store 'the police arrested' --view tokens --next
  semlm count novels.store telephone --by year --chart telephone.svg")]
pub(super) struct Arguments {
    #[command(flatten)]
    corpus: CorpusArguments,
    /// Units with spaces between them [default: each line of standard input]
    phrase: Option<String>,
    /// Read English, not units
    #[arg(long)]
    text: bool,
    /// List the units that follow the phrase
    #[arg(long)]
    next: bool,
    /// How many of them; 0 lists all
    #[arg(long, value_name = "K", default_value_t = 10, requires = "next")]
    top: usize,
    /// Count it, and give its rate, for each value of this field of metadata
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
    /// Draw those rates in this SVG file
    #[arg(long, value_name = "FILE", requires_all = ["by", "phrase"])]
    chart: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "chart")]
    force: bool,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let CorpusArguments { store, view, conditions } = self.corpus;
        let (evidence, budget) = (context.evidence(&store)?, context.query_budget());
        let options = CountOptions { view, conditions, next: self.next.then_some(self.top), by: self.by };
        let read = |phrase: &&str| {
            if self.text {
                evidence.units_of_text(phrase, view).map(|units| units.join(" "))
            } else {
                Ok(phrase.to_string())
            }
        };
        let terminal = &mut context.terminal;
        if let Some(phrase) = &self.phrase {
            let count = evidence.count(&read(&phrase.as_str())?, &options)?;
            if let (Some(file), Some(groups), Some(field)) = (&self.chart, &count.groups, &options.by) {
                let title = format!("“{}” for each million units, by {field}", count.phrase);
                write_file(file, &bar_chart(&title, groups)?, self.force)?;
            }
            return print(&count, terminal);
        }
        let limits =
            Limits { batch: shares::BATCH_TEXT.of(budget) / 8, line: longest_line(budget, self.text), window: 0 };
        batches::for_each(Path::new("-"), limits, |lines| {
            let mut done = 0;
            // A blank line is answered too, so that the output has a line for each line of the input.
            let stretches = lines.chunk_by(|a, b| a.trim().is_empty() == b.trim().is_empty());
            for lines in stretches.flat_map(|lines| lines.chunks(PHRASES_AT_ONCE)) {
                let answer = |lines: &[&str], emit: &mut dyn FnMut(Count) -> Result<()>| {
                    if lines[0].trim().is_empty() {
                        return lines.iter().try_for_each(|_| emit(Count::default()));
                    }
                    evidence.count_batch(&read_each(lines, read)?, &options)?.into_iter().try_for_each(emit)
                };
                answer_up_to_fault(lines, answer, |count| print(&count, terminal))
                    .map_err(|error| error.lines_later(done))?;
                done += lines.len();
            }
            terminal.flush()
        })
    }
}

fn print(count: &Count, terminal: &mut Terminal) -> Result<()> {
    terminal.emit(count, || {
        let mut lines = vec![format!("{}\t{}", count.count, counted(count.documents, "document"))];
        lines.extend(
            count
                .next
                .iter()
                .flatten()
                .map(|next| format!("{}\t{}\t{:.4}", printable(&next.token), next.count, next.share)),
        );
        if let Some(groups) = &count.groups {
            let highest = groups.iter().map(|group| group.per_million).fold(f64::MIN_POSITIVE, f64::max);
            lines.push("value\tcount\tdocuments\tunits\tper million".into());
            lines.extend(groups.iter().map(|group| {
                let bar = "#".repeat((LONGEST_BAR * (group.per_million / highest)).round() as usize);
                let value = printable(group.value.as_deref().unwrap_or("(none)"));
                format!(
                    "{value}\t{}\t{}\t{}\t{:.1}\t{bar}",
                    group.count, group.documents, group.units, group.per_million
                )
            }));
        }
        lines.join("\n")
    })
}
