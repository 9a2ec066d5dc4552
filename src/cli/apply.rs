//! `apply`.

use std::path::PathBuf;

use clap::Args;
use indicatif::HumanBytes;

use super::Context;
use super::terminal::counted;
use crate::{ApplyOptions, Result, SnapshotInfo};

#[derive(Args)]
#[command(after_help = "Examples:
  semlm apply monday.semlm tuesday.patch tuesday.semlm
  semlm apply model.semlm tuesday.patch model.semlm --force     # in one step, also under a server")]
pub(super) struct Arguments {
    /// The snapshot that the patch was made for
    old: PathBuf,
    /// What `snapshot --since` wrote
    patch: PathBuf,
    /// The snapshot to write
    new: PathBuf,
    /// Replace the new snapshot if it exists
    #[arg(long)]
    force: bool,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let options = ApplyOptions { force: self.force };
        // `store_to_read` would take a missing file for a missing store.
        let info = context.store_to_write(&self.old)?.apply(&self.patch, &self.new, &options)?;
        let plain = || format!("wrote {} to {}, {}", contents(&info), self.new.display(), HumanBytes(info.bytes));
        context.terminal.emit(&info, plain)
    }
}

pub(super) fn contents(info: &SnapshotInfo) -> String {
    format!("{} and {}", counted(info.documents, "document"), counted(info.models.len() as u64, "model"))
}
