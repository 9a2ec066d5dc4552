//! The flags that say how units become tokens.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub(super) struct ProjectionFlags {
    /// Map senses to frames by this TSV file or SemLink folder
    #[arg(long, value_name = "FILE")]
    pub frame_map: Option<PathBuf>,
    /// Drop connectives
    #[arg(long)]
    pub no_connectives: bool,
    /// Fold words to lower case
    #[arg(long)]
    pub lowercase: bool,
}
