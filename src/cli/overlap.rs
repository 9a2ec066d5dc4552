//! `overlap`.

use std::path::PathBuf;

use clap::Args;

use super::Context;
use super::input::InputFlags;
use super::search::{CorpusArguments, printable};
use crate::support::svg::shortened;
use crate::{Overlap, OverlapOptions, Result};

const SHOWN_CHARACTERS: usize = 100;

#[derive(Args)]
#[command(
    after_help = "Each line of output has a test document's name, the share of its n-grams that are in the corpus, the \
length of its longest match, a stored document that has that match, and the match. Without --view, a store of several \
views is searched in tokens.

Example:
  semlm overlap news.store test-set/ --ngram 13"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    corpus: CorpusArguments,
    /// Files or folders of test documents, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The length of the n-grams
    #[arg(long, short, value_name = "N", default_value_t = OverlapOptions::default().ngram)]
    ngram: usize,
    #[command(flatten)]
    input: InputFlags,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { corpus: CorpusArguments { store, view, conditions }, paths, ngram, input } = self;
        let options = OverlapOptions { view, conditions, ngram, input: input.options(context.query_budget(), context) };
        context
            .evidence(&store)?
            .overlap(&paths, &options, |overlap| context.terminal.emit(&overlap, || plain(&overlap)))
    }
}

fn plain(Overlap { document, longest, longest_match, source, share, .. }: &Overlap) -> String {
    let share = share.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share));
    let [document, source, units] =
        [document, source.as_deref().unwrap_or("-"), &shortened(longest_match, SHOWN_CHARACTERS)].map(printable);
    format!("{document}\t{share}\t{longest}\t{source}\t{units}")
}
