//! `semlm annotate`

use std::path::PathBuf;

use clap::Args;

use super::Context;
use super::input::InputFlags;
use crate::Result;

#[derive(Args)]
#[command(after_help = "Example:\n  semlm annotate samples/story.txt > story.conllu")]
pub(super) struct Arguments {
    /// Files or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let input = self.input.options(context.query_budget(), context);
        let terminal = &mut context.terminal;
        crate::annotate(&self.paths, &input, |document| {
            if terminal.json { terminal.emit(&document, || "") } else { terminal.write(document.conllu.as_bytes()) }
        })
    }
}
