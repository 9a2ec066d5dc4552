//! `rollback`.

use std::path::PathBuf;

use clap::Args;

use super::Context;
use super::terminal::counted;
use crate::{Result, RolledBack};

#[derive(Args)]
#[command(
    after_help = "A model keeps earlier generations once it is trained with --keep-generations N, and `info` lists them.
Any query can name one, as in trigram@3.

Examples:
  semlm rollback news.store trigram
  semlm rollback news.store trigram --to 3"
)]
pub(super) struct Arguments {
    /// The store
    store: PathBuf,
    /// The model's name
    name: String,
    /// The generation to return to [default: the one that the current replaced]
    #[arg(long, value_name = "N")]
    to: Option<u64>,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let outcome = context.store_to_write(&self.store)?.rollback(&self.name, self.to)?;
        let RolledBack { from, model, .. } = &outcome;
        let plain =
            || format!("{} went from generation {from} to {}\n{}", model.name, model.generation, standing(&outcome));
        context.terminal.emit(&outcome, plain)
    }
}

/// How the model stands to the corpus, and what its next update will do.
fn standing(RolledBack { model, sequences_added, sequences_removed, .. }: &RolledBack) -> String {
    if !model.updatable {
        return "it takes no updates".into();
    }
    let added = (*sequences_added > 0).then(|| {
        let added = counted(*sequences_added, "sequence");
        format!("it is behind the corpus by {added}, which its next update learns; to prevent that, `remove` their documents")
    });
    let removed = sequences_removed.then(|| {
        let cure = if model.needs_fresh { "only train --fresh" } else { "its next update" };
        format!("documents have been removed since; {cure} takes out what it learned from them")
    });
    let lines = Vec::from_iter(added.into_iter().chain(removed));
    if lines.is_empty() { "it is up to date with the corpus".into() } else { lines.join("\n") }
}
