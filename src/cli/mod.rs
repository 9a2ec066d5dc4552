//! The `semlm` command: argument parsing and printing, over the public API.

// Doc comments here are the text of `--help`, where `<s>` is no tag.
#![allow(rustdoc::invalid_html_tags)]

#[cfg(store)]
mod annotate;
#[cfg(store)]
mod annotator;
mod apply;
mod batches;
#[cfg(store)]
mod choose;
#[cfg_attr(not(store), path = "reader_commands.rs")]
mod commands;
#[cfg(store)]
mod compare;
#[cfg(store)]
mod coref;
#[cfg(store)]
mod corpus;
mod count;
#[cfg(store)]
mod eval;
#[cfg(store)]
mod extract;
#[cfg(store)]
mod features;
mod find;
mod info;
#[cfg(store)]
mod input;
#[cfg(store)]
mod interchange;
#[cfg(store)]
mod overlap;
mod predict;
mod process;
#[cfg(store)]
mod projection;
mod query;
#[cfg(store)]
mod report;
#[cfg(store)]
mod rollback;
mod score;
#[cfg(store)]
mod score_documents;
mod search;
#[cfg(store)]
mod senses;
#[cfg(feature = "serve")]
mod serve;
mod similar;
#[cfg(store)]
mod stories;
mod terminal;
#[cfg(store)]
mod train;
#[cfg(store)]
mod upkeep;
mod values;
mod verify;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

use clap::{Args, CommandFactory, Parser};

use crate::{Budget, Error, Evidence, ParserKind, Result, Store};
use commands::{Command, EXAMPLE, NAME};
use terminal::Terminal;
pub use values::parse_memory;

/// Language models of events and tokens, trained incrementally into a store and queried from disk.
#[derive(Parser)]
#[command(name = NAME, bin_name = NAME, version, max_term_width = 110, after_help = EXAMPLE)]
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
    process::fit_address_space_limit();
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
