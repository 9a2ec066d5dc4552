//! `compare`.

use clap::Args;
use indicatif::HumanCount;
use itertools::Itertools;

use super::Context;
use super::search::{CorpusArguments, printable};
use super::terminal::counted;
use crate::{CompareOptions, Comparison, Result};

#[derive(Args)]
#[command(
    after_help = "--where selects the first set of documents, and --against the second. Each row has a unit or pair, its \
z-score, and its counts in the two sets.

Example:
  semlm compare novels.store --view fc --where 'year<1860' --against 'year>=1900'"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    corpus: CorpusArguments,
    /// A condition on the second set; may be repeated [default: all other documents]
    #[arg(long, value_name = "COND")]
    against: Vec<String>,
    /// How many units, and how many pairs, to list for each set
    #[arg(long, value_name = "K", default_value_t = CompareOptions::default().top)]
    top: usize,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { corpus: CorpusArguments { store, view, conditions }, against, top } = self;
        let options = CompareOptions { view, conditions, against, top };
        let comparison = context.evidence(&store)?.compare(&options)?;
        context.terminal.emit(&comparison, || plain(&comparison, &options))
    }
}

fn plain(Comparison { selections, units, pairs }: &Comparison, options: &CompareOptions) -> String {
    let name =
        |conditions: &Vec<String>| if conditions.is_empty() { "the others".into() } else { conditions.join(" and ") };
    let mut lines = Vec::new();
    for (side, name) in [&options.conditions, &options.against].map(name).into_iter().enumerate() {
        let (documents, size) = (counted(selections[side].documents, "document"), HumanCount(selections[side].units));
        lines.push(format!("# typical of {name} ({documents}, {size} units)"));
        for contrasts in [units, pairs] {
            let own = contrasts.iter().filter(|contrast| (contrast.z < 0.0) == (side == 1));
            lines.extend(own.sorted_by(|a, b| b.z.abs().total_cmp(&a.z.abs())).map(|contrast| {
                format!(
                    "{}\t{:.1}\t{}\t{}",
                    printable(&contrast.phrase),
                    contrast.z,
                    contrast.counts[0],
                    contrast.counts[1]
                )
            }));
        }
    }
    lines.join("\n")
}
