//! `choose`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Context;
use super::query::ModelArguments;
use super::search::printable;
use super::stories::TextFlag;
use super::terminal::Terminal;
use crate::corpus::{LineLimit, Lines, Source};
use crate::support::shares;
use crate::{Accuracy, AsksFor, Choice, Error, Model, Question, Result};

#[derive(Args)]
#[command(
    after_help = "An item is a line of JSON with context, options, and perhaps asks_for (cause or effect) and answer \
(from 0). If any have answers, the last line of output is the accuracy.

Examples:
  semlm choose assets/starter.semlm stories 'The police arrested him.' 'He baked a cake.' 'He went to prison.'
  semlm choose assets/starter.semlm stories --items questions.jsonl"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// What is known to have happened, in English or in units
    #[arg(required_unless_present = "items", requires = "options")]
    context: Option<String>,
    /// Two or more to choose from
    #[arg(value_name = "OPTION")]
    options: Vec<String>,
    /// cause or effect, unless an item says
    #[arg(long, value_name = "WHAT", default_value_t)]
    asks_for: AsksFor,
    /// A JSONL file of questions, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "context")]
    items: Option<PathBuf>,
    #[command(flatten)]
    text: TextFlag,
}

#[derive(Deserialize)]
struct Item {
    id: Option<serde_json::Value>,
    context: Sentences,
    options: Vec<String>,
    #[serde(alias = "asksfor")]
    asks_for: Option<String>,
    answer: Option<usize>,
}

/// Other fields are passed over, so a key that is only spelled otherwise, as COPA's `asks-for` is, must not be.
fn parse_item(line: &str) -> serde_json::Result<Item> {
    let fields: serde_json::Map<_, _> = serde_json::from_str(line)?;
    let respelled = fields.into_iter().map(|(key, value)| (key.trim().to_lowercase().replace(['-', ' '], "_"), value));
    serde_json::from_value(serde_json::Value::Object(respelled.collect()))
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "context must be a string, or a list of them")]
enum Sentences {
    Joined(String),
    Listed(Vec<String>),
}

#[derive(Serialize)]
struct Answered {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<serde_json::Value>,
    #[serde(flatten)]
    choice: Choice,
    #[serde(skip_serializing_if = "Option::is_none")]
    correct: Option<bool>,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let (model, budget, terminal) = (self.model.open(context)?, context.query_budget(), &mut context.terminal);
        let Some(items) = &self.items else { return self.ask_one(&model, terminal) };
        let source = Source::plain(items).within(shares::SMALL_INPUT_WINDOW.of(budget));
        let limit = LineLimit::new(shares::LONGEST_ENGLISH_LINE, budget);
        let (mut lines, mut answers) = (Lines::new(source.open()?, source.label()).limited(limit), [0, 0]);
        let mut is_empty = true;
        while lines.advance()? {
            if !lines.bytes().is_empty() {
                let answered = self.ask_item(&model, lines.text()?).map_err(|error| match error {
                    Error::Input { cause, .. } | Error::Usage(cause) => lines.error(cause),
                    other => other,
                })?;
                answered.correct.into_iter().for_each(|is_correct| answers[usize::from(is_correct)] += 1);
                let Choice { choice, scores, .. } = &answered.choice;
                terminal.emit(&answered, || format!("{choice}\t{:.4}", scores.iter().format("\t")))?;
                terminal.flush()?;
                is_empty = false;
            }
        }
        if is_empty {
            return Err(Error::input(source.label(), None, "it has no items"));
        }
        let Some(total) = Accuracy::new(answers[1], answers[0] + answers[1]) else { return Ok(()) };
        let [accuracy, low, high] = [total.accuracy, total.interval[0], total.interval[1]].map(|share| 100.0 * share);
        terminal
            .emit(&total, || format!("accuracy {accuracy:.1}% of {}, 95% interval {low:.1} to {high:.1}", total.items))
    }

    fn ask(&self, model: &Model, context: &str, options: &[String], asks_for: AsksFor) -> Result<Choice> {
        let options = options.iter().map(|option| self.text.read(model, option)).try_collect()?;
        model.choose(&Question { context: self.text.read(model, context)?, options, asks_for })
    }

    fn ask_one(&self, model: &Model, terminal: &mut Terminal) -> Result<()> {
        let choice = self.ask(model, self.context.as_deref().unwrap_or_default(), &self.options, self.asks_for)?;
        if choice.tied {
            terminal
                .monitor
                .warn("the best options tie, so the choice says nothing; the model may know none of their events");
        }
        terminal.emit(&choice, || {
            let line = |(index, (option, score)): (usize, (&String, &f64))| {
                format!("{}\t{score:.4}\t{}", if index == choice.choice { '*' } else { ' ' }, printable(option))
            };
            self.options.iter().zip(&choice.scores).enumerate().map(line).join("\n")
        })
    }

    fn ask_item(&self, model: &Model, line: &str) -> Result<Answered> {
        let Item { id, context, options, asks_for, answer } = parse_item(line).map_err(|cause| {
            Error::Usage(format!("this is no item ({cause}); write a JSON object with context and options"))
        })?;
        if answer.is_some_and(|answer| answer >= options.len()) {
            return Err(Error::Usage(format!(
                "answer must count from 0, and be below {}, the number of options",
                options.len()
            )));
        }
        let context = match context {
            Sentences::Joined(text) => text,
            Sentences::Listed(sentences) => sentences.join(" "),
        };
        let choice =
            self.ask(model, &context, &options, asks_for.map_or(Ok(self.asks_for), |name| name.trim().parse())?)?;
        Ok(Answered { id, correct: answer.map(|answer| answer == choice.choice), choice })
    }
}
