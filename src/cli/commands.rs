//! The commands of `semlm`.

use clap::Subcommand;

#[cfg(feature = "serve")]
use super::serve;
use super::{
    Context, annotate, annotator, apply, choose, command, compare, coref, corpus, count, eval, extract, features, find,
    info, interchange, overlap, predict, report, rollback, score, senses, similar, stories, train, upkeep, verify,
};
use crate::Result;

pub(super) const NAME: &str = "semlm";
pub(super) const EXAMPLE: &str = "Example:
  semlm ingest news.store articles/
  semlm train news.store trigram --view fc
  semlm predict news.store trigram --text 'They robbed a bank, but _.'";

#[derive(Subcommand)]
pub(super) enum Command {
    /// Add documents or sequences to a store
    Ingest(corpus::Ingest),
    /// Take documents out of a store, by name or by age
    Remove(corpus::Remove),
    /// Add the documents of other stores or snapshots
    Merge(corpus::Merge),
    /// Write documents as CoNLL-U, with senses, roles, coreference and connectives
    Annotate(annotate::Arguments),
    /// Print the sequences of documents, one a line
    Extract(extract::Arguments),
    /// Create a model, or bring it up to date
    Train(train::Arguments),
    /// Give the probability of each line
    Score(score::Arguments),
    /// Rank the fillers of a gap
    Predict(predict::Arguments),
    /// List the units with the nearest vectors
    Similar(similar::Arguments),
    /// Pick the likelier continuation or cause
    Choose(choose::Arguments),
    /// Put events or sentences in their likeliest order
    Order(stories::Order),
    /// Continue a chain, by sampling or by beam search
    Generate(stories::Generate),
    /// Show what usually comes before and after an event
    Script(stories::Script),
    /// Count a phrase in the corpus
    Count(count::Arguments),
    /// List the places where a pattern occurs, with their sentences
    Find(find::Find),
    /// Print a stored document with its chains
    Show(find::Show),
    /// Measure how much of each test document is in the corpus
    Overlap(overlap::Arguments),
    /// List what most distinguishes two selections of documents
    Compare(compare::Arguments),
    /// Measure perplexity and narrative cloze on test documents
    Eval(eval::Arguments),
    /// Train and compare the models of Peng and Roth 2016, and write the results as a page
    Report(report::Arguments),
    /// List a model's units by frequency
    Vocab(info::VocabArguments),
    /// Write a model in another tool's format
    Export(interchange::Export),
    /// Make a model of another tool's file
    Import(interchange::Import),
    /// Return a model to a generation that it has kept
    Rollback(rollback::Arguments),
    /// Delete a model
    Drop(train::DropArguments),
    /// Print a model's features for someone else's classifier
    Features(features::Arguments),
    /// Train or score a coreference resolver
    Coref(coref::Arguments),
    /// Train, apply or measure the classifiers of discourse senses
    Senses(senses::Arguments),
    /// Show what a store holds
    Info(info::Arguments),
    /// Write a store, or some of its models, to one file
    Snapshot(upkeep::Snapshot),
    /// Make the next snapshot of an earlier one and a patch
    Apply(apply::Arguments),
    /// Check a snapshot and make a store of it
    Restore(upkeep::Restore),
    /// Check every checksum and invariant of a store or snapshot
    Verify(verify::Arguments),
    /// Copy what is still whole out of a damaged store
    Salvage(upkeep::Salvage),
    /// Return a store's unused space
    Compact(upkeep::Compact),
    /// Upgrade a store to this release's schema
    Migrate(upkeep::Migrate),
    /// Answer queries over HTTP, and show a page for exploring the models
    #[cfg(feature = "serve")]
    Serve(serve::Arguments),
    /// Train or measure a layer of the annotator. For maintainers: it may change in any release
    #[command(hide = true)]
    Annotator(annotator::Arguments),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  semlm completions bash > ~/.local/share/bash-completion/completions/semlm")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Ingest(arguments) => arguments.run(context),
            Self::Remove(arguments) => arguments.run(context),
            Self::Merge(arguments) => arguments.run(context),
            Self::Snapshot(arguments) => arguments.run(context),
            Self::Apply(arguments) => arguments.run(context),
            Self::Rollback(arguments) => arguments.run(context),
            Self::Restore(arguments) => arguments.run(context),
            Self::Verify(arguments) => arguments.run(context),
            Self::Salvage(arguments) => arguments.run(context),
            Self::Compact(arguments) => arguments.run(context),
            Self::Migrate(arguments) => arguments.run(context),
            Self::Annotate(arguments) => arguments.run(context),
            Self::Extract(arguments) => arguments.run(context),
            Self::Train(arguments) => arguments.run(context),
            Self::Score(arguments) => arguments.run(context),
            Self::Predict(arguments) => arguments.run(context),
            Self::Similar(arguments) => arguments.run(context),
            Self::Choose(arguments) => arguments.run(context),
            Self::Order(arguments) => arguments.run(context),
            Self::Generate(arguments) => arguments.run(context),
            Self::Script(arguments) => arguments.run(context),
            Self::Count(arguments) => arguments.run(context),
            Self::Find(arguments) => arguments.run(context),
            Self::Show(arguments) => arguments.run(context),
            Self::Overlap(arguments) => arguments.run(context),
            Self::Compare(arguments) => arguments.run(context),
            Self::Eval(arguments) => arguments.run(context),
            Self::Report(arguments) => arguments.run(context),
            Self::Vocab(arguments) => arguments.run(context),
            Self::Export(arguments) => arguments.run(context),
            Self::Import(arguments) => arguments.run(context),
            Self::Drop(arguments) => arguments.run(context),
            Self::Features(arguments) => arguments.run(context),
            Self::Coref(arguments) => arguments.run(context),
            Self::Senses(arguments) => arguments.run(context),
            Self::Info(arguments) => arguments.run(context),
            #[cfg(feature = "serve")]
            Self::Serve(arguments) => arguments.run(context),
            Self::Annotator(arguments) => arguments.run(context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command(), NAME, &mut script);
                context.terminal.write(&script)
            }
        }
    }
}
