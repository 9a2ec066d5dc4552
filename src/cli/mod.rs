//! The `semlm` command: argument parsing and printing, over the public API.

// Doc comments here are the text of `--help`, where `<s>` is no tag.
#![allow(rustdoc::invalid_html_tags)]

mod annotate;
mod annotator;
mod batches;
mod choose;
mod compare;
mod coref;
mod corpus;
mod count;
mod eval;
mod extract;
mod features;
mod find;
mod info;
mod input;
mod interchange;
mod overlap;
mod predict;
mod process;
mod projection;
mod query;
mod report;
mod score;
mod score_documents;
mod search;
mod senses;
#[cfg(feature = "serve")]
mod serve;
mod similar;
mod stories;
mod terminal;
mod train;
mod upkeep;
mod values;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::{Budget, Error, Evidence, ParserKind, Result, Store};
use terminal::Terminal;
pub use values::parse_memory;

/// Language models of events and tokens, trained incrementally into a store and queried from disk.
#[derive(Parser)]
#[command(name = "semlm", bin_name = "semlm", version, max_term_width = 110)]
#[command(after_help = "Example:
  semlm ingest news.store articles/
  semlm train news.store trigram --view fc
  semlm predict news.store trigram --text 'They robbed a bank, but _.'")]
struct Arguments {
    #[command(flatten)]
    shared: SharedFlags,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct SharedFlags {
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    /// Memory budget, such as 64M or 2G [default: 256M for queries, 1G for writing]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<usize>,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Show no progress or warnings
    #[arg(long, short, global = true)]
    quiet: bool,
    /// What parses English: builtin or spacy [default: builtin, or spacy if SEMLM_PYTHON is set]
    #[arg(long, global = true, value_name = "NAME")]
    parser: Option<ParserKind>,
}

#[derive(Subcommand)]
enum Command {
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
    /// Check a snapshot and make a store of it
    Restore(upkeep::Restore),
    /// Check every checksum and invariant of a store or snapshot
    Verify(upkeep::Verify),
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
    fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Ingest(arguments) => arguments.run(context),
            Self::Remove(arguments) => arguments.run(context),
            Self::Merge(arguments) => arguments.run(context),
            Self::Snapshot(arguments) => arguments.run(context),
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
                clap_complete::generate(shell, &mut command(), "semlm", &mut script);
                context.terminal.write(&script)
            }
        }
    }
}

/// What every command runs with.
struct Context {
    flags: SharedFlags,
    terminal: Terminal,
}

impl Context {
    /// The store or snapshot at `path`, for a command that only reads.
    fn store_to_read(&self, path: &Path) -> Result<Store> {
        Ok(self.configured(Store::open(path)?.with_budget(self.query_budget())))
    }

    /// The store at `path`, for a command that writes. Only those calls that say so create one.
    fn store_to_write(&self, path: &Path) -> Result<Store> {
        Ok(self.configured(Store::create(path)?.with_budget(self.writing_budget())))
    }

    /// The corpus of the store or snapshot at `path`.
    fn evidence(&self, path: &Path) -> Result<Evidence> {
        self.store_to_read(path)?.evidence()
    }

    fn configured(&self, store: Store) -> Store {
        self.flags.parser.into_iter().fold(store.with_monitor(self.terminal.monitor.clone()), Store::with_parser)
    }

    fn query_budget(&self) -> Budget {
        self.overriding(Budget::for_queries())
    }

    fn writing_budget(&self) -> Budget {
        self.overriding(Budget::for_writing())
    }

    fn overriding(&self, default: Budget) -> Budget {
        default
            .with_memory(self.flags.memory.unwrap_or(default.memory()))
            .with_threads(self.flags.threads.map_or(default.threads(), usize::from))
    }
}

/// The commands and their flags.
pub fn command() -> clap::Command {
    Arguments::command()
}

/// Runs the command with these arguments, the first being the program's name, and returns its exit status:
/// 0 done, 1 failed, 2 wrong usage.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    process::return_freed_memory();
    process::survive_file_size_limit();
    process::allow_many_open_files();
    let Arguments { shared, command } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let mut context = Context { terminal: Terminal::new(shared.json, shared.quiet), flags: shared };
    let outcome = command.run(&mut context);
    match outcome.and(context.terminal.flush()) {
        Ok(()) => 0,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            context.terminal.fail(&error);
            if matches!(error, Error::Usage(_)) { 2 } else { 1 }
        }
    }
}
