//! `predict`.

use std::path::Path;

use clap::Args;
use itertools::Itertools;
use serde::Serialize;

use super::batches::Limits;
use super::query::{ModelArguments, label_column, longest_line, unknown_units, warn_of_unknown};
use super::search::hit_in_a_line;
use super::terminal::Terminal;
use super::{Context, batches};
use crate::support::batch::{Emit, answer_up_to_fault, read_each};
use crate::support::budget::MIB;
use crate::support::shares;
use crate::{Error, Evidence, Model, PredictOptions, Prediction, Rank, Result, View, Why};

/// Longer lists of fillers are printed as they are ranked, not held.
const MAX_HELD_FILLERS: usize = 1000;
const QUERIES_AT_ONCE: usize = 256;

#[derive(Args)]
#[command(after_help = "Examples:
  semlm predict news.store trigram 'rob.01 but _ .' --frames
  semlm predict news.store trigram --text 'They robbed a bank, but _.'
  semlm predict news.store words '<s> the _ of' --top 30
  semlm predict news.store trigram --text 'He was arrested. _' --rank association --why
  semlm predict news.store words 'one of the' --prefix mo")]
pub(super) struct Arguments {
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
    /// probability, or association: by what the query's events add
    #[arg(long, value_name = "BY", default_value_t)]
    rank: Rank,
    /// Show how often the corpus has each filler in this context, with examples
    #[arg(long)]
    why: bool,
    /// List only the units that start with this, to complete a half-typed one
    #[arg(long, value_name = "STR", allow_hyphen_values = true, help_heading = "Completing a word")]
    prefix: Option<String>,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        if self.why && !(1..=MAX_HELD_FILLERS).contains(&self.top) {
            return Err(Error::Usage("--why needs a --top of a few fillers".into()));
        }
        let budget = if self.why {
            shares::MODEL_BESIDE_CORPUS.budget_from(context.query_budget())
        } else {
            context.query_budget()
        };
        let model = self.model.open_within(context, budget)?;
        let evidence =
            self.why.then(|| context.store_to_read(&self.model.store)?.with_budget(budget).evidence()).transpose()?;
        let evidence = evidence.as_ref();
        let limits = Limits { batch: 2 * MIB, line: longest_line(context.query_budget(), self.text), window: 0 };
        let terminal = &mut context.terminal;
        if self.frames && model.view() == View::Tokens {
            terminal.monitor.warn("the view tokens has no frames; leave out --frames");
        }
        if let Some(query) = &self.query {
            self.answer(&model, evidence, &[query], terminal, &mut |()| Ok(())).map_err(|error| match error {
                Error::Input { cause, .. } => Error::input("the query", None, cause),
                other => other,
            })?;
            if !self.text
                && let Some(unknown) = unknown_units(&model, query)?
            {
                terminal.monitor.warn(format!("read as <unk>: {unknown}; put spaces around _, and --text for English"));
            }
            return Ok(());
        }
        batches::for_each(Path::new("-"), limits, |lines| {
            for (index, queries) in lines.chunks(QUERIES_AT_ONCE).enumerate() {
                answer_up_to_fault(queries, |queries, done| self.answer(&model, evidence, queries, terminal, done), Ok)
                    .map_err(|error| error.lines_later(index * QUERIES_AT_ONCE))?;
                terminal.flush()?;
            }
            Ok(())
        })
    }

    /// Prints the fillers of each query, and then tells `done`.
    fn answer(
        &self,
        model: &Model,
        evidence: Option<&Evidence>,
        queries: &[&str],
        terminal: &mut Terminal,
        done: Emit<()>,
    ) -> Result<()> {
        let prefix = self.prefix.clone().unwrap_or_default();
        let options = PredictOptions { top: self.top, frames: self.frames, rank: self.rank, prefix };
        let read =
            self.text.then(|| read_each(queries, |text| Ok(model.query_of_text(text)?.join(" ")))).transpose()?;
        read.iter().try_for_each(|read| warn_of_unknown(model, read, &terminal.monitor))?;
        let units = read.as_ref().map_or(queries.to_vec(), |read| read.iter().map(String::as_str).collect());
        let is_held = (1..=MAX_HELD_FILLERS).contains(&self.top);
        let mut held = if is_held { model.predict_batch(&units, &options)? } else { Vec::new() }.into_iter();
        for (index, (query, units)) in queries.iter().zip(&units).enumerate() {
            let heading = Heading { query, units: self.text.then(|| units.split_ascii_whitespace().collect()) };
            let mut list = List { terminal, model, heading: Some(heading), is_one_of_many: self.query.is_none() };
            match held.next() {
                Some(fillers) => {
                    let tokens = fillers.iter().map(|filler| &filler.token).collect_vec();
                    let reasons = evidence.map_or(Ok(Vec::new()), |evidence| evidence.why(model, units, &tokens))?;
                    fillers.iter().enumerate().try_for_each(|(place, filler)| list.push(filler, reasons.get(place)))
                }
                None => model.for_each_prediction(units, &options, |filler| list.push(&filler, None)),
            }
            .map_err(|error| error.lines_later(index))?;
            list.finish().and_then(&mut *done)?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    filler: &'a Prediction,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'a Why>,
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
    model: &'a Model,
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

    fn push(&mut self, filler: &Prediction, why: Option<&Why>) -> Result<()> {
        let is_first = self.start()?;
        if self.terminal.json {
            self.terminal.write(if is_first { b"" } else { b"," })?;
            return self.terminal.write_json(&Explained { filler, why });
        }
        let Prediction { token, weight, association, label, .. } = filler;
        let association = association.map_or(String::new(), |association| format!("\t{association:.6}"));
        self.terminal
            .line(format_args!("{token}\t{weight:.6}{association}{}", label_column(token, label, self.model)))?;
        let Some(Why { count, nearby, examples }) = why else { return Ok(()) };
        let nearby = nearby.map_or(String::new(), |nearby| format!(", {nearby} near the query's event"));
        self.terminal.line(format_args!("  in the corpus: {count} in this context{nearby}"))?;
        examples.iter().try_for_each(|hit| self.terminal.line(format_args!("  {}", hit_in_a_line(hit))))
    }

    fn finish(mut self) -> Result<()> {
        self.start()?;
        self.terminal.write(if self.terminal.json { b"]}\n" } else { b"" })
    }
}
