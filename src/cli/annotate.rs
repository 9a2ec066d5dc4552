//! `semlm annotate`

use std::path::PathBuf;

use clap::Args;

use super::Context;
use super::input::InputFlags;
use super::values::ModelInStore;
use crate::{AnnotateOptions, Result};

#[derive(Args)]
#[command(after_help = "Example:\n  semlm annotate samples/story.txt > story.conllu")]
pub(super) struct Arguments {
    /// Files or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Find chains with this stored resolver, in place of the built-in one
    #[arg(long, value_name = "STORE:NAME")]
    coref: Option<ModelInStore>,
    /// Write exactly ten columns, for other readers of CoNLL-U: senses and roles go into MISC
    #[arg(long)]
    strict: bool,
    /// Say where each word of prose stands in the original text, as TokenRange=START:END in characters
    #[arg(long)]
    offsets: bool,
    #[command(flatten)]
    input: InputFlags,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let mut input = self.input.options(context.query_budget(), context);
        if let Some(ModelInStore { store, name }) = &self.coref {
            input.resolver = context.store_to_read(store)?.resolver(name)?;
        }
        let terminal = &mut context.terminal;
        crate::annotate_with(
            &self.paths,
            &input,
            &AnnotateOptions { strict: self.strict, offsets: self.offsets },
            |document| {
                if terminal.json { terminal.emit(&document, || "") } else { terminal.write(document.conllu.as_bytes()) }
            },
        )
    }
}
