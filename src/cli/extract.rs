//! `semlm extract`

use std::path::PathBuf;

use clap::Args;

use super::Context;
use super::input::InputFlags;
use super::projection::ProjectionFlags;
use super::values::ModelInStore;
use crate::{Error, ExtractOptions, ExtractedSequence, Result, UnitStyle, View};

#[derive(Args)]
#[command(
    after_help = "--view can also be arguments or participants.\n\nExample:\n  semlm extract samples/story.txt --view ec --framenet"
)]
pub(super) struct Arguments {
    /// Files or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// fc, ec, events or tokens
    #[arg(long, required_unless_present = "like")]
    view: Option<View>,
    /// Replace PropBank senses by FrameNet frames
    #[arg(long)]
    framenet: bool,
    #[command(flatten)]
    projection: ProjectionFlags,
    /// paper or plain: the units of fc, ec and events
    #[arg(long, value_name = "STYLE", default_value_t, conflicts_with = "like")]
    units: UnitStyle,
    /// Print the tokens of this model: in its view, mapped as it maps them, with unknown ones marked
    #[arg(long, value_name = "STORE:NAME", conflicts_with_all = ["framenet", "frame_map", "no_connectives", "lowercase"])]
    like: Option<ModelInStore>,
    #[command(flatten)]
    input: InputFlags,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { paths, view, framenet, projection, units, like, input } = self;
        let ProjectionFlags { frame_map, no_connectives, lowercase } = projection;
        let input = input.options(context.query_budget(), context);
        let model = like.map(|like| context.store_to_read(&like.store)?.model(&like.name)).transpose()?;
        let print = |sequence: ExtractedSequence| context.terminal.emit(&sequence, || sequence.units.join(" "));
        match (model, view) {
            (Some(model), Some(view)) if view != model.view() => {
                Err(Error::Usage(format!("that is a model of {}, not of {view}; leave out --view", model.view())))
            }
            (Some(model), _) => model.extract(&paths, &input, print),
            (None, Some(view)) => {
                let options = ExtractOptions { view, framenet, frame_map, no_connectives, lowercase, units };
                crate::extract(&paths, &input, &options, print)
            }
            (None, None) => Err(Error::Usage("give --view or --like".into())),
        }
    }
}
