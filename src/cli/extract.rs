//! `semlm extract`

use std::path::PathBuf;

use clap::Args;

use super::Context;
use super::input::InputFlags;
use crate::{ExtractOptions, ExtractedSequence, Result, View};

#[derive(Args)]
#[command(after_help = "Example:\n  semlm extract samples/story.txt --view ec --framenet")]
pub(super) struct Arguments {
    /// Files or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// fc, ec, events or tokens
    #[arg(long)]
    view: View,
    /// Replace PropBank senses by FrameNet frames
    #[arg(long)]
    framenet: bool,
    /// Replace senses by this map: a TSV file or a SemLink folder
    #[arg(long, value_name = "FILE")]
    frame_map: Option<PathBuf>,
    /// Leave out connectives
    #[arg(long)]
    no_connectives: bool,
    /// Put words in lower case
    #[arg(long)]
    lowercase: bool,
    #[command(flatten)]
    input: InputFlags,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { paths, view, framenet, frame_map, no_connectives, lowercase, input } = self;
        let input = input.options(context.query_budget(), context);
        let print = |sequence: ExtractedSequence| context.terminal.emit(&sequence, || sequence.units.join(" "));
        let options = ExtractOptions { view, framenet, frame_map, connectives: !no_connectives, lowercase };
        crate::extract(&paths, &input, &options, print)
    }
}
