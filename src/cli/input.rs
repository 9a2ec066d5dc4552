//! The flags of every command that reads documents.

use clap::Args;

use super::Context;
use crate::{Budget, InputFormat, InputOptions};

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct InputFlags {
    /// sequences, conllu, conll2012, text or jsonl [default: by each file's extension]
    #[arg(long)]
    format: Option<InputFormat>,
    /// The field of a JSONL record that names it
    #[arg(long, value_name = "FIELD", default_value = "id")]
    id_field: String,
    /// The field of a JSONL record that holds its prose
    #[arg(long, value_name = "FIELD", default_value = "text")]
    text_field: String,
    /// Report a malformed document and go on
    #[arg(long)]
    skip_bad: bool,
}

impl InputFlags {
    pub fn options(self, budget: Budget, context: &Context) -> InputOptions {
        let Self { format, id_field, text_field, skip_bad } = self;
        let monitor = context.terminal.monitor.clone();
        let parser = context.flags.parser;
        InputOptions { parser, format, id_field, text_field, skip_bad, budget, monitor, ..InputOptions::default() }
    }
}
