//! `semlm report`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::Context;
use super::input::InputFlags;
use crate::{Finding, Report, ReportOptions, Result};

#[derive(Args)]
#[command(
    after_help = "The models stay in the store, under names such as report-fc-lbl. If the command is interrupted, \
run it again.

Example:
  semlm report news.store results --test gold=ontonotes/development"
)]
pub(super) struct Arguments {
    /// The store
    store: PathBuf,
    /// The folder for index.html and results.json
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The share of documents that no model sees
    #[arg(long, value_name = "SHARE", default_value_t = ReportOptions::default().holdout)]
    holdout: f64,
    /// Documents to fit the mixing weights on [default: three tenths of those held out]
    #[arg(long, value_name = "PATH")]
    dev: Vec<PathBuf>,
    /// A further test set; paths with one label make one set
    #[arg(long = "test", value_name = "LABEL=PATH", value_parser = parse_test)]
    tests: Vec<(String, PathBuf)>,
    /// Decides the gaps and the resamples
    #[arg(long, value_name = "N", default_value_t = ReportOptions::default().seed)]
    seed: u64,
    /// The most gaps that a test set gives
    #[arg(long, value_name = "N", default_value_t = ReportOptions::default().max_gaps)]
    max_gaps: u64,
    /// Rarer units become <unk> [default: 20]
    #[arg(long, value_name = "N")]
    min_count: Option<u64>,
    /// The width of the neural models' vectors [default: each model's own]
    #[arg(long, value_name = "N")]
    dim: Option<usize>,
    /// How many units on each side the log-bilinear model sees; LBL5 keeps the paper's 5 [default: 256]
    #[arg(long, value_name = "N")]
    window: Option<usize>,
    /// How many times the neural models read the corpus [default: each model's own]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Replace the files and models of a report on other data or with other options
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: InputFlags,
}

fn parse_test(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (label, path) = text.split_once('=').ok_or("write LABEL=PATH, such as gold=test.conllu")?;
    Ok((label.into(), path.into()))
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { store, folder, holdout, dev, tests, seed, max_gaps, min_count, dim, window, epochs, force, input } =
            self;
        let input = input.options(context.writing_budget(), context);
        let options =
            ReportOptions { holdout, dev, tests, seed, max_gaps, min_count, dim, window, epochs, force, input };
        let report = context.store_to_write(&store)?.report(folder, &options)?;
        context.terminal.emit(&report, || plain(&report))
    }
}

fn plain(Report { page, results, summary, findings }: &Report) -> String {
    let percent = |share: f64| format!("{:+.1}%", 100.0 * share);
    let mut lines = summary.clone();
    for findings in findings.chunk_by(|a, b| (a.view, &a.test) == (b.view, &b.test)) {
        let Finding { view, test, too_little_data, .. } = &findings[0];
        if *too_little_data {
            lines.push(format!("{view}, {test}: too little data for any finding"));
            continue;
        }
        lines.push(format!("{view}, {test}"));
        for Finding { measure, system, baseline, change, paper, departures, .. } in findings {
            let interval =
                change.low.zip(change.high).map(|(low, high)| format!("{} to {}", percent(low), percent(high)));
            let paper = paper.map(|paper| format!("paper {}", percent(paper)));
            let departures = (!departures.is_empty()).then(|| format!("departs in {}", departures.join(", ")));
            let notes = [interval, paper, departures].into_iter().flatten().join("; ");
            let systems = format!("{system} against {baseline}");
            lines.push(format!("  {measure:<20} {systems:<32} {:>7}  {notes}", percent(change.value)));
        }
    }
    lines.push(format!("wrote {}, which explains the terms, and {}", page.display(), results.display()));
    lines.join("\n")
}
