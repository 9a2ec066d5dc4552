//! `score --documents`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use itertools::Itertools;

use super::Context;
use super::input::InputFlags;
use super::query::ModelArguments;
use super::terminal::counted;
use crate::support::shares;
use crate::tasks::filter::Inputs;
use crate::{FilterOptions, FilterSummary, Result};

/// The arguments that mean nothing without `--documents`.
const DEPENDENT: [&str; 12] = [
    "more",
    "max_perplexity",
    "keep_best",
    "against",
    "max_difference",
    "field_prefix",
    "tokenised",
    "output",
    "format",
    "id_field",
    "text_field",
    "skip_bad",
];

#[derive(Args)]
#[command(override_usage = "semlm score [OPTIONS] <STORE> <NAME> [FILE]
       semlm score [OPTIONS] <STORE> <NAME> [PATH]... --documents")]
#[command(next_help_heading = "Documents")]
#[command(group(ArgGroup::new("of_documents").args(DEPENDENT).multiple(true).requires("documents")))]
pub(super) struct DocumentFlags {
    #[arg(value_name = "PATH", hide = true)]
    more: Vec<PathBuf>,
    /// Read files or folders as ingest does, and write each document as JSON with its perplexity
    #[arg(long, conflicts_with_all = ["no_start", "no_end", "per_token", "text"])]
    documents: bool,
    /// Keep the documents whose perplexity is at most this
    #[arg(long, value_name = "P")]
    max_perplexity: Option<f64>,
    /// Keep this share of them, such as 0.3: those of the lowest perplexity, or difference
    #[arg(long, value_name = "SHARE")]
    keep_best: Option<f64>,
    /// Add the Moore-Lewis difference from this model of general text, which may be in another store
    #[arg(long, value_name = "[STORE:]NAME")]
    against: Option<String>,
    /// Keep the documents whose difference is at most this
    #[arg(long, value_name = "D", requires = "against", allow_negative_numbers = true)]
    max_difference: Option<f64>,
    /// Put this before the names of the added fields, such as lm_
    #[arg(long, value_name = "STR")]
    field_prefix: Option<String>,
    /// Take each line of a document's text as the model's units, not as English
    #[arg(long, alias = "tokenized")]
    tokenised: bool,
    /// Write to this file, compressed if it ends in .gz, .zst, .bz2 or .xz [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    input: InputFlags,
}

impl DocumentFlags {
    pub fn are_given(&self) -> bool {
        self.documents
    }

    /// `first` is the path that `score` takes without `--documents` too.
    pub fn run(self, named: &ModelArguments, first: Option<PathBuf>, context: &mut Context) -> Result<()> {
        let Self { more, max_perplexity, keep_best, against, max_difference, field_prefix, output, force, .. } = self;
        let paths = [first.unwrap_or_else(|| "-".into())].into_iter().chain(more).collect_vec();
        let whole = context.query_budget();
        let input = self.input.options(whole, context);
        let inputs = Inputs::survey(&paths, &input)?;
        let window = if inputs.has_window { shares::INPUT_WINDOW.of(whole) } else { 0 };
        let budget = whole.with_memory((whole.memory() - window) / (1 + usize::from(against.is_some())));
        let model = named.open_within(context, budget)?;
        let open = |other: String| {
            // A path may hold colons, and a model's name cannot.
            let (store, name) = other.rsplit_once(':').map_or((&*named.store, &*other), |it| (Path::new(it.0), it.1));
            context.store_to_read(store)?.with_budget(budget).model(name)
        };
        let (against, field_prefix) = (against.map(open).transpose()?, field_prefix.unwrap_or_default());
        let tokenised = self.tokenised;
        let options =
            FilterOptions { against, max_perplexity, max_difference, keep_best, field_prefix, tokenised, force, input };

        let terminal = &mut context.terminal;
        // Flushing clears the progress bar, so it is done only for someone who may be waiting for each answer.
        let is_awaited = inputs.bytes.is_none() || io::stdout().is_terminal();
        let summary = match output.filter(|output| output != "-") {
            Some(output) => model.filter_documents(&paths, output, &options),
            None => model.score_batches_of_documents(&paths, &options, |kept| match kept {
                Some(kept) => terminal.line(kept.json),
                None if is_awaited => terminal.flush(),
                None => Ok(()),
            }),
        }?;
        terminal.flush()?;
        if !context.flags.quiet {
            let text = if terminal.json { serde_json::json!(summary).to_string() } else { plain_summary(&summary) };
            let _ = writeln!(io::stderr(), "{text}");
        }
        Ok(())
    }
}

fn plain_summary(summary: &FilterSummary) -> String {
    let FilterSummary { documents, kept, empty, skipped, length, unknown, .. } = *summary;
    let mut text = format!("kept {kept} of {}", counted(documents, "document"));
    let (ranked_by, digits) = if summary.difference_deciles.is_empty() { ("perplexity", 1) } else { ("difference", 4) };
    text.extend(summary.cutoff.map(|cutoff| format!(", up to a {ranked_by} of {cutoff:.digits$}")));
    text.extend((empty > 0).then(|| format!("; {empty} gave nothing to score")));
    text.extend((skipped > 0).then(|| format!("; skipped {skipped} malformed")));
    let Some(perplexity) = summary.perplexity else { return text };
    let unknown = 100.0 * unknown as f64 / length as f64;
    text += &format!("\nperplexity {perplexity:.1} over {}, {unknown:.1}% unknown", counted(length, "unit"));
    let mut columns = vec![vec!["decile".to_owned()]];
    columns[0].extend((0..=10).map(|tenths| format!("{}%", 10 * tenths)));
    for (name, deciles, digits) in
        [("perplexity", &summary.perplexity_deciles, 1), ("difference", &summary.difference_deciles, 4)]
    {
        let cells = deciles.iter().map(|decile| format!("{decile:.digits$}"));
        columns.extend((!deciles.is_empty()).then(|| [name.into()].into_iter().chain(cells).collect()));
    }
    for row in 0..columns[0].len() {
        text += &format!("\n{}", columns.iter().map(|column| format!("{:>10}", column[row])).join("  "));
    }
    text
}
