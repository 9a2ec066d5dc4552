//! The commands of `semlm-reader`: those of `semlm` that only need a snapshot.

use clap::Subcommand;

use super::{Context, apply, count, find, info, predict, score, similar, verify};
use crate::Result;

pub(super) const NAME: &str = "semlm-reader";
pub(super) const EXAMPLE: &str =
    "This build reads only snapshots. Its commands are those of `semlm`, and give the same answers.

Example:
  semlm-reader predict news.semlm trigram 'rob.01 but _'";

#[derive(Subcommand)]
pub(super) enum Command {
    /// Give the probability of each line
    Score(score::Arguments),
    /// Rank the fillers of a gap
    Predict(predict::Arguments),
    /// List the units with the nearest vectors
    Similar(similar::Arguments),
    /// Count a phrase in the corpus
    Count(count::Arguments),
    /// List the places where a pattern occurs, with their sentences
    Find(find::Find),
    /// List a model's units by frequency
    Vocab(info::VocabArguments),
    /// Show what a snapshot holds
    Info(info::Arguments),
    /// Make the next snapshot of an earlier one and a patch
    Apply(apply::Arguments),
    /// Check every checksum and invariant of a snapshot
    Verify(verify::Arguments),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Score(arguments) => arguments.run(context),
            Self::Predict(arguments) => arguments.run(context),
            Self::Similar(arguments) => arguments.run(context),
            Self::Count(arguments) => arguments.run(context),
            Self::Find(arguments) => arguments.run(context),
            Self::Vocab(arguments) => arguments.run(context),
            Self::Info(arguments) => arguments.run(context),
            Self::Apply(arguments) => arguments.run(context),
            Self::Verify(arguments) => arguments.run(context),
        }
    }
}
