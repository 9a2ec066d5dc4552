//! `score` and `predict`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use serde::Serialize;

use super::batches::Limits;
use super::terminal::Terminal;
use super::{Context, batches};
use crate::corpus::Compression;
use crate::models::query::Reading;
use crate::support::budget::MIB;
use crate::support::shares;
use crate::support::unit::GAP;
use crate::{Budget, Error, Model, PredictOptions, Prediction, Result, Score, ScoreOptions, View};

/// Longer lists of fillers are printed as they are ranked, not held.
const MAX_HELD_FILLERS: usize = 1000;
const QUERIES_AT_ONCE: usize = 256;

/// The model that a query goes to.
#[derive(Args)]
pub(super) struct ModelArguments {
    /// The store, or a snapshot
    store: PathBuf,
    /// The model's name
    name: String,
    /// Interpolate this n-gram model in
    #[arg(long, value_name = "NGRAM")]
    mix: Option<String>,
    /// The weight of the model that is mixed in, from 0 to 1
    #[arg(long, value_name = "W", default_value_t = 0.5, requires = "mix", allow_negative_numbers = true)]
    weight: f64,
}

impl ModelArguments {
    pub fn open(&self, context: &Context) -> Result<Model> {
        self.open_within(context, context.query_budget())
    }

    fn open_within(&self, context: &Context, budget: Budget) -> Result<Model> {
        let store = context.store_to_read(&self.store)?.with_budget(budget);
        match &self.mix {
            Some(other) => store.mixed_model(&self.name, other, self.weight),
            None => store.model(&self.name),
        }
    }
}

/// The longest line that a budget allows. Reading English takes many times the size of its text.
fn longest_line(budget: Budget, is_english: bool) -> usize {
    let share = if is_english { shares::LONGEST_ENGLISH_LINE } else { shares::LONGEST_LINE };
    share.of(budget)
}

/// Each line's units: as written, or read from English.
fn units<'a>(model: &Model, lines: &[&'a str], is_english: bool, keeps_gap: bool) -> Result<Vec<Cow<'a, str>>> {
    let read = |(index, &line): (usize, &&'a str)| {
        if !is_english {
            return Ok(line.into());
        }
        let units = model.units_of_text(line).map_err(|error| match error {
            Error::Input { place, cause } => Error::input(place.source, index as u64 + 1, cause),
            other => other,
        })?;
        Ok(units.iter().filter(|&unit| keeps_gap || unit != GAP).join(" ").into())
    };
    lines.iter().enumerate().map(read).collect()
}

#[derive(Args)]
#[command(after_help = "Each line of output is log10 of the probability, a tab, and the number of unknown units.

Examples:
  semlm score news.store trigram chains.seq
  echo 'They robbed a bank, but were arrested.' | semlm score news.store trigram --text --per-token")]
pub(super) struct ScoreArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// A sequence a line [default: standard input]
    file: Option<PathBuf>,
    /// Give the first unit no context, in place of <s>
    #[arg(long)]
    no_start: bool,
    /// Leave out the probability of </s>
    #[arg(long)]
    no_end: bool,
    /// Show each unit's probability too
    #[arg(long)]
    per_token: bool,
    /// Read English, not units
    #[arg(long)]
    text: bool,
}

impl ScoreArguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let (file, budget) = (self.file.as_deref().unwrap_or(Path::new("-")), context.query_budget());
        let window = shares::INPUT_WINDOW.of(budget);
        let budget =
            if Compression::of(file).has_window() { budget.with_memory(budget.memory() - window) } else { budget };
        let model = self.model.open_within(context, budget)?;
        let options = ScoreOptions { no_start: self.no_start, no_end: self.no_end, per_token: self.per_token };
        // A model without probabilities says so at once, even if no line ever comes.
        model.score_batch(&[""; 0], &options)?;
        let limits = Limits { batch: shares::BATCH_TEXT.of(budget), line: longest_line(budget, self.text), window };
        batches::for_each(file, limits, |lines| {
            let print = |score: Score| context.terminal.emit(&score, || plain_score(&score));
            if self.text {
                model.for_each_score(&units(&model, lines, true, false)?, &options, print)?;
            } else {
                model.open.check_scores_fit(lines, &options)?;
                model.for_each_score(lines, &options, print)?;
            }
            context.terminal.flush()
        })
    }
}

fn plain_score(score: &Score) -> String {
    let total = format!("{:.6}\t{}", score.log10, score.unknown);
    let Some(tokens) = &score.tokens else { return total };
    format!(
        "{total}\t{}",
        tokens.iter().format_with(" ", |unit, f| f(&format_args!("{}={:.4}", unit.token, unit.log10)))
    )
}

#[derive(Args)]
#[command(after_help = "Examples:
  semlm predict news.store trigram 'rob.01 but _ .' --frames
  semlm predict news.store trigram --text 'They robbed a bank, but _.'
  semlm predict news.store words '<s> the _ of' --top 30")]
pub(super) struct PredictArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Units with _ for the gap, which is otherwise at the end [default: each line of standard input]
    query: Option<String>,
    /// How many fillers to list; 0 lists all
    #[arg(long, value_name = "K", default_value_t = PredictOptions::default().top)]
    top: usize,
    /// List frames alone
    #[arg(long)]
    frames: bool,
    /// Read English, where _ stands for a missing clause
    #[arg(long)]
    text: bool,
}

impl PredictArguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let model = self.model.open(context)?;
        let limits = Limits { batch: 2 * MIB, line: longest_line(context.query_budget(), self.text), window: 0 };
        let terminal = &mut context.terminal;
        if self.frames && model.view() == View::Tokens {
            terminal.monitor.warn("the view tokens has no frames; leave out --frames");
        }
        if let Some(query) = &self.query {
            self.answer(&model, &[query], terminal).map_err(|error| match error {
                Error::Input { cause, .. } => Error::input("the query", None, cause),
                other => other,
            })?;
            let readings = if self.text { Vec::new() } else { model.read(query)? };
            let unknown = readings.iter().filter_map(Reading::unknown).unique().join(" ");
            if !unknown.is_empty() {
                terminal.monitor.warn(format!("read as <unk>: {unknown}; put spaces around _, and --text for English"));
            }
            return Ok(());
        }
        batches::for_each(Path::new("-"), limits, |lines| {
            for (index, queries) in lines.chunks(QUERIES_AT_ONCE).enumerate() {
                self.answer(&model, queries, terminal).map_err(|error| error.lines_later(index * QUERIES_AT_ONCE))?;
                terminal.flush()?;
            }
            Ok(())
        })
    }

    fn answer(&self, model: &Model, queries: &[&str], terminal: &mut Terminal) -> Result<()> {
        let options = PredictOptions { top: self.top, frames: self.frames };
        let units = units(model, queries, self.text, true)?;
        let is_held = (1..=MAX_HELD_FILLERS).contains(&self.top);
        let mut held = if is_held { model.predict_batch(&units, &options)? } else { Vec::new() }.into_iter();
        for (index, (query, units)) in queries.iter().zip(&units).enumerate() {
            let heading = Heading { query, units: self.text.then(|| units.split_ascii_whitespace().collect()) };
            let mut list = List { terminal, heading: Some(heading), is_one_of_many: self.query.is_none() };
            match held.next() {
                Some(fillers) => fillers.into_iter().try_for_each(|filler| list.push(&filler)),
                None => model.for_each_prediction(units, &options, |filler| list.push(&filler)),
            }
            .map_err(|error| error.lines_later(index))?;
            list.finish()?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct Heading<'a> {
    query: &'a str,
    /// What an English query was read as.
    #[serde(skip_serializing_if = "Option::is_none")]
    units: Option<Vec<&'a str>>,
}

/// Prints one query's fillers as they come.
struct List<'a> {
    terminal: &'a mut Terminal,
    /// Held back until the first filler, so that a query that fails prints nothing.
    heading: Option<Heading<'a>>,
    is_one_of_many: bool,
}

impl List<'_> {
    /// Prints the heading, unless it has been. Returns whether it did.
    fn start(&mut self) -> Result<bool> {
        let Some(heading) = self.heading.take() else { return Ok(false) };
        if self.terminal.json {
            let object = serde_json::json!(heading).to_string();
            self.terminal.write(&object.as_bytes()[..object.len() - 1])?;
            self.terminal.write(br#","predictions":["#)?;
        } else if self.is_one_of_many || heading.units.is_some() {
            let query = heading.units.map_or(heading.query.into(), |units| units.join(" "));
            self.terminal.line(format_args!("# {query}"))?;
        }
        Ok(true)
    }

    fn push(&mut self, filler: &Prediction) -> Result<()> {
        let is_first = self.start()?;
        if !self.terminal.json {
            return self.terminal.line(format_args!("{}\t{:.6}", filler.token, filler.weight));
        }
        self.terminal.write(if is_first { b"" } else { b"," })?;
        self.terminal.write_json(filler)
    }

    fn finish(mut self) -> Result<()> {
        self.start()?;
        self.terminal.write(if self.terminal.json { b"]}\n" } else { b"" })
    }
}
