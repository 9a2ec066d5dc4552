//! The commands that change a store's corpus: `ingest`, `remove` and `merge`.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::Args;
use serde_json::json;

use super::Context;
use super::input::InputFlags;
use super::process::stop_on_signals;
use super::terminal::counted;
use super::values::{parse_age, parse_date, parse_tag};
use crate::{IngestOptions, Ingested, Result, UnitStyle, View};

#[derive(Args)]
#[command(
    after_help = "--view can also be arguments or participants, which are made only when they are named.\n\nExamples:\n  semlm ingest store samples/\n  \
    semlm ingest store logs/ --follow --train visits --keep 90d\n  \
    semlm ingest store novels.jsonl --meta author,year --view fc,arguments --units plain"
)]
pub(super) struct Ingest {
    /// The store's folder, which is created if need be
    store: PathBuf,
    /// Files or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// fc, ec, events or tokens; may be repeated [default: all for documents, tokens for sequences]
    #[arg(long = "view", value_name = "VIEW", value_delimiter = ',')]
    views: Vec<View>,
    /// Keep watching for new files and lines, until SIGINT or SIGTERM
    #[arg(long)]
    follow: bool,
    /// Bring this model up to date after each batch; may be repeated
    #[arg(long, value_name = "NAME")]
    train: Vec<String>,
    /// Drop and skip what is older than this, such as 90d, 12h or 30m
    #[arg(long, value_name = "AGE", value_parser = parse_age)]
    keep: Option<Duration>,
    /// The date of what is added, such as 2025-03-01, in UTC [default: each file's modification time]
    #[arg(long, value_parser = parse_date)]
    date: Option<SystemTime>,
    /// Let other content under a stored name take its place
    #[arg(long)]
    replace: bool,
    /// paper or plain: the units of fc, ec and events [default: those that the view holds, or else paper]
    #[arg(long, value_name = "STYLE")]
    units: Option<UnitStyle>,
    /// Do not keep the documents' text, which `find` and `show` give
    #[arg(long)]
    no_text: bool,
    /// Keep these JSONL fields, <doc> attributes or CoNLL-U `# meta::` comments as metadata
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    meta: Vec<String>,
    /// Give every document this metadata; may be repeated
    #[arg(long = "tag", value_name = "KEY=VALUE", value_parser = parse_tag)]
    tags: Vec<(String, String)>,
    /// How often --follow looks [default: 500ms]
    #[arg(long, value_name = "TIME", value_parser = parse_age, requires = "follow")]
    interval: Option<Duration>,
    /// With --follow, print a line for each batch once it is on disk
    #[arg(long, requires = "follow")]
    batches: bool,
    #[command(flatten)]
    input: InputFlags,
}

impl Ingest {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self {
            store,
            paths,
            views,
            follow,
            train,
            keep,
            date,
            replace,
            units,
            no_text,
            meta,
            tags,
            interval,
            batches,
            input,
        } = self;
        let store = context.store_to_write(&store)?;
        let input = input.options(context.writing_budget(), context);
        let interval = interval.unwrap_or_else(|| IngestOptions::default().interval);
        let (meta, tags) = (meta.iter().map(|field| field.trim().into()).collect(), tags.into_iter().collect());
        let options = IngestOptions { views, train, keep, date, replace, units, no_text, meta, tags, interval, input };
        let terminal = &mut context.terminal;
        let totals = if follow {
            stop_on_signals(&terminal.monitor)?;
            store.follow(&paths, &options, |batch| {
                if batches {
                    terminal.emit(&batch, || format!("{} in {:.3} s", summary(batch.documents), batch.seconds))?;
                }
                terminal.flush()
            })
        } else {
            store.ingest(&paths, &options)
        }?;
        terminal.emit(&totals, || summary(totals))
    }
}

fn summary(Ingested { added, skipped, removed }: Ingested) -> String {
    let removed = if removed > 0 { format!(", removed {removed}") } else { String::new() };
    format!("added {}, skipped {skipped}{removed}", counted(added, "document"))
}

#[derive(Args)]
#[command(after_help = "Examples:\n  semlm remove store story.txt\n  semlm remove store --before 2025-01-01")]
pub(super) struct Remove {
    /// The store's folder
    store: PathBuf,
    /// Names, as `info --documents` lists them
    #[arg(value_name = "NAME", required_unless_present_any = ["before", "conditions"])]
    names: Vec<String>,
    /// Take out every document dated before this, such as 2025-03-01, in UTC
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    before: Option<SystemTime>,
    /// Take out only the documents whose metadata meets this, such as 'year<1900'; may be repeated
    #[arg(long = "where", value_name = "COND")]
    conditions: Vec<String>,
}

impl Remove {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let removed =
            context.store_to_write(&self.store)?.remove_matching(&self.names, self.before, &self.conditions)?;
        context.terminal.emit(&json!({ "removed": removed }), || format!("removed {}", counted(removed, "document")))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm merge all.store monday.store tuesday.semlm")]
pub(super) struct Merge {
    /// The store to add to, which is created if need be
    store: PathBuf,
    /// Stores or snapshots
    #[arg(required = true, value_name = "OTHER")]
    others: Vec<PathBuf>,
}

impl Merge {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let totals = context.store_to_write(&self.store)?.merge(&self.others)?;
        context.terminal.emit(&totals, || summary(totals))
    }
}
