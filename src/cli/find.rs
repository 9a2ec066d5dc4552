//! `find` and `show`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::Context;
use super::search::{CorpusArguments, hit_in_a_line, printable};
use crate::{FindOptions, Result, ShownDocument, View};

#[derive(Args)]
#[command(
    after_help = "A pattern is units, with _ for any one, * for any stretch, and a|b for either. In a view of events, a lemma, \
sense or frame also matches its longer forms. A backslash makes the next character plain.

Each line of output is a document's name, a tab, and the hit with its words in brackets.

Examples:
  semlm find news.store 'arrest.01 * convict.01' --view fc --within 10
  semlm find novels.store 'a|the _ of honour' --view tokens --where 'year<1850' --sample 20"
)]
pub(super) struct Find {
    #[command(flatten)]
    corpus: CorpusArguments,
    /// What to look for
    pattern: String,
    /// The most units that each * stands for [default: the rest of the sequence]
    #[arg(long, value_name = "N")]
    within: Option<usize>,
    /// List at most so many hits [default: all]
    #[arg(long, value_name = "N", alias = "top")]
    limit: Option<u64>,
    /// Pass over so many hits first
    #[arg(long, value_name = "N", default_value_t = 0, alias = "offset")]
    skip: u64,
    /// List so many hits, drawn at random
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of that draw
    #[arg(long, value_name = "N", default_value_t = 0, requires = "sample")]
    seed: u64,
}

impl Find {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { corpus: CorpusArguments { store, view, conditions }, pattern, within, limit, skip, sample, seed } =
            self;
        let options = FindOptions { view, conditions, within, skip, limit, sample, seed };
        let mut is_found = false;
        context.evidence(&store)?.for_each_hit(&pattern, &options, |hit| {
            is_found = true;
            context.terminal.emit(&hit, || hit_in_a_line(&hit))
        })?;
        if !is_found && !context.terminal.json {
            context
                .terminal
                .monitor
                .warn("there is no hit; units are case-sensitive, and punctuation is a unit of its own");
        }
        Ok(())
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm show news.store story.txt --view fc,ec")]
pub(super) struct Show {
    /// The store, or a snapshot with its corpus
    store: PathBuf,
    /// Its name, as `info --documents` lists it
    document: String,
    /// Print the sequences of these views alone; may be repeated [default: all, but tokens only if there is no text]
    #[arg(long = "view", value_name = "VIEW", value_delimiter = ',')]
    views: Vec<View>,
}

impl Show {
    pub fn run(self, context: &mut Context) -> Result<()> {
        context
            .evidence(&self.store)?
            .show(&self.document, &self.views, |shown| context.terminal.emit(&shown, || self.plain(&shown)))
    }

    fn plain(&self, ShownDocument { document, meta, text, sequences }: &ShownDocument) -> String {
        let mut lines = vec![format!("# {}", printable(document))];
        lines.extend(meta.iter().map(|(field, value)| printable(&format!("# {field} = {value}"))));
        let is_harmless = |c: char| !c.is_control() || matches!(c, '\n' | '\t');
        lines.extend(text.iter().map(|text| text.trim_end().chars().filter(|&c| is_harmless(c)).collect()));
        for (view, sequences) in sequences {
            if *view != View::Tokens || text.is_none() || !self.views.is_empty() {
                lines.push(format!("\n## {view}"));
                lines.extend(sequences.iter().map(|units| printable(units)));
            }
        }
        lines.iter().join("\n")
    }
}
