//! `similar`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use serde::Serialize;

use super::Context;
use super::query::label_column;
use crate::{Neighbour, Result};

#[derive(Args)]
#[command(after_help = "Each line of output is a unit, a tab, and its cosine.
An event also has its label in plain words.

Example:
  semlm similar news.store events 'arrest#obj' --top 5")]
pub(super) struct Arguments {
    /// The store, or a snapshot
    store: PathBuf,
    /// The model's name
    name: String,
    /// The unit whose neighbours to find
    token: String,
    /// How many neighbours to list; 0 lists all
    #[arg(long, value_name = "K", default_value_t = 10)]
    top: usize,
}

#[derive(Serialize)]
struct Answer<'a> {
    token: &'a str,
    neighbours: &'a [Neighbour],
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let model = context.store_to_read(&self.store)?.model(&self.name)?;
        let neighbours = model.similar(self.token.trim_ascii(), self.top)?;
        context.terminal.emit(&Answer { token: &self.token, neighbours: &neighbours }, || {
            neighbours.iter().format_with("\n", |near, f| {
                f(&format_args!(
                    "{}\t{:.6}{}",
                    near.token,
                    near.similarity,
                    label_column(&near.token, &near.label, &model)
                ))
            })
        })
    }
}
