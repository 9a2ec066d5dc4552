//! `verify`.

use std::path::PathBuf;

use clap::Args;

use super::Context;
use super::terminal::counted;
use crate::Result;

#[derive(Args)]
#[command(after_help = "Example:\n  semlm verify news.store")]
pub(super) struct Arguments {
    /// The store, or a snapshot
    store: PathBuf,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let sound = context.store_to_read(&self.store)?.verify()?;
        let plain = || {
            format!("ok: {} and {}", counted(sound.documents, "document"), counted(sound.models.len() as u64, "model"))
        };
        context.terminal.emit(&sound, plain)
    }
}
