//! `semlm coref`

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Context;
use super::input::InputFlags;
use crate::{CorefScores, ResolverOptions, Result};

#[derive(Args)]
#[command(after_help = "Example:\n  semlm coref train news.store resolver train/ --entities ec3")]
pub(super) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Train a resolver on annotated chains, and store it
    #[command(after_help = "--entities can also name a skipgram model of the participants view, which helps more.\n\n\
        Example:\n  semlm coref train news.store resolver train/ --entities ec3")]
    Train {
        #[command(flatten)]
        target: Target,
        /// Add features from this model of the ec view
        #[arg(long, value_name = "MODEL")]
        entities: Option<String>,
        /// Use that model's probabilities alone, without its vectors
        #[arg(long, requires = "entities")]
        no_vectors: bool,
        /// The random seed
        #[arg(long, value_name = "N", default_value_t = ResolverOptions::default().seed)]
        seed: u64,
        #[command(flatten)]
        input: InputFlags,
    },
    /// Score a stored resolver against annotated chains
    #[command(after_help = "Example:\n  semlm coref eval news.store resolver dev/")]
    Eval {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        input: InputFlags,
    },
    /// Score any system's chains against annotated ones; needs no store
    #[command(after_help = "Example:\n  semlm coref score gold.conllu found.conllu")]
    Score {
        /// A file or folder with the right chains
        key: PathBuf,
        /// The same documents in the same order, with the chains to score
        response: PathBuf,
        /// Count chains of one mention too, as the CoNLL reference scorer does
        #[arg(long)]
        singletons: bool,
        #[command(flatten)]
        input: InputFlags,
    },
}

#[derive(Args)]
struct Target {
    /// The store
    store: PathBuf,
    /// The resolver's name
    name: String,
    /// Files or folders with chains: CoNLL-U with Entity=, or CoNLL-2012
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let scores = match self.action {
            Action::Train { target: Target { store, name, paths }, entities, no_vectors, seed, input } => {
                let input = input.options(context.writing_budget(), context);
                let options = ResolverOptions { entities, no_vectors, seed };
                let info = context.store_to_write(&store)?.train_resolver(&name, &paths, &input, &options)?;
                return context.terminal.emit(&info, || super::info::describe(&info));
            }
            Action::Eval { target: Target { store, name, paths }, input } => {
                let resolver = context.store_to_read(&store)?.resolver(&name)?;
                resolver.evaluate(&paths, &input.options(context.query_budget(), context))?
            }
            Action::Score { key, response, singletons, input } => {
                let input = input.options(context.query_budget(), context);
                crate::score_coref(&key, &response, &input, &crate::CorefScoreOptions { singletons })?
            }
        };
        context.terminal.emit(&scores, || table(&scores))
    }
}

fn table(scores: &CorefScores) -> String {
    let CorefScores { precision, recall, .. } = scores;
    let row =
        |name: &str, precision: f64, recall: f64, f1: f64| format!("{name:<9}{precision:>10.2}{recall:>8.2}{f1:>8.2}");
    [
        format!("{:<9}{:>10}{:>8}{:>8}", "", "precision", "recall", "F1"),
        format!("{:<9}{:>10.2}{:>8.2}", "mentions", precision.mentions, recall.mentions),
        row("MUC", precision.muc, recall.muc, scores.muc),
        row("B³", precision.b3, recall.b3, scores.b3),
        row("CEAF-e", precision.ceafe, recall.ceafe, scores.ceafe),
        format!("{:<27}{:>8.2}", "CoNLL", scores.conll),
    ]
    .join("\n")
}
