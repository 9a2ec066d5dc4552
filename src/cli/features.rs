//! `semlm features`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::Context;
use super::input::InputFlags;
use crate::{CorefFeatures, DiscourseFeatures, FeatureOptions, Powers, Result};

#[derive(Args)]
#[command(after_help = "Example:\n  semlm features news.store ec3 samples/robbery.conllu --for coref --json")]
pub(super) struct Arguments {
    /// The store
    store: PathBuf,
    /// A model of the ec view for coref, or of the fc view for discourse
    name: String,
    /// Files or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The task
    #[arg(long = "for", value_name = "TASK", ignore_case = true)]
    task: Task,
    /// How many earlier mentions each is paired with, for coref
    #[arg(long, value_name = "N", default_value_t = FeatureOptions::default().window as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    window: u16,
    /// Leave out the vectors, which only --json prints
    #[arg(long)]
    no_vectors: bool,
    #[command(flatten)]
    input: InputFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Task {
    /// A line for each pair of mentions
    Coref,
    /// A line for each connective, and for each that could stand between two sentences
    Discourse,
}

const POWERS: &str = "probability\tsquare\troot\tinverse";

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let model = context.store_to_read(&self.store)?.model(&self.name)?;
        let input = self.input.options(context.query_budget(), context);
        let terminal = &mut context.terminal;
        let options = FeatureOptions { window: self.window.into(), no_vectors: self.no_vectors || !terminal.json };
        match self.task {
            Task::Coref => {
                let mut header = Some(format!(
                    "document\tantecedent\tanaphor\tantecedent_unit\tconnective\tanaphor_unit\t{POWERS}\n"
                ));
                model.coref_features(&self.paths, &input, &options, |pair| {
                    terminal.emit(&pair, || header.take().unwrap_or_default() + &coref_row(&pair))
                })
            }
            Task::Discourse => {
                let mut header = Some(format!("document\tposition\ttype\tbefore\tconnective\tafter\t{POWERS}\n"));
                model.discourse_features(&self.paths, &input, &options, |relation| {
                    if terminal.json {
                        return terminal.emit(&relation, String::new);
                    }
                    terminal.write((header.take().unwrap_or_default() + &discourse_rows(&relation)).as_bytes())
                })
            }
        }
    }
}

fn coref_row(pair: &CorefFeatures) -> String {
    let CorefFeatures { document, antecedent, anaphor, connective, powers, .. } = pair;
    let [earlier, later] = [antecedent, anaphor].map(|mention| format!("{:?}", mention.span));
    let units = [&antecedent.unit, connective.as_deref().unwrap_or_default(), &anaphor.unit].map(cell).join("\t");
    format!("{}\t{earlier}\t{later}\t{units}\t{}", cell(document), cells(powers))
}

fn discourse_rows(relation: &DiscourseFeatures) -> String {
    let DiscourseFeatures { document, position, before, after, .. } = relation;
    let kind = if relation.connective.is_some() { "explicit" } else { "implicit" };
    let row = |(connective, powers): (&String, _)| {
        let units = [&*before.unit, connective, &after.unit].map(cell).join("\t");
        format!("{}\t{position}\t{kind}\t{units}\t{}\n", cell(document), cells(powers))
    };
    relation.connectives.iter().map(row).collect()
}

fn cells(powers: &Powers) -> String {
    powers.to_array().iter().map(|value| format!("{value:.4e}")).join("\t")
}

/// Text that stays one cell of a table, and that a spreadsheet takes for no formula.
fn cell(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@', '"']) { "'" } else { "" };
    format!("{guard}{}", text.replace(char::is_control, " "))
}
