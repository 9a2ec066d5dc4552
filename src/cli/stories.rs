//! `order`, `generate` and `script`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::Context;
use super::query::ModelArguments;
use super::search::printable;
use super::terminal::write_file;
use crate::{GenerateOptions, Generated, Model, Rank, Result, ScriptEvent, ScriptOptions, View};

#[derive(Args)]
pub(super) struct TextFlag {
    /// Read English, even where it looks like units [default: units if there is a sense or role, or every word is known]
    #[arg(long)]
    text: bool,
}

impl TextFlag {
    pub fn read(&self, model: &Model, text: &str) -> Result<String> {
        if self.text { model.units_of_text(text).map(|units| units.join(" ")) } else { Ok(text.into()) }
    }
}

#[derive(Args)]
#[command(after_help = "Each line of output is an event's place among those given, from 0, a tab, and the event.

Example:
  semlm order assets/starter.semlm fc-lbl 'He was sentenced.' 'He was arrested.' 'He was convicted.'")]
pub(super) struct Order {
    #[command(flatten)]
    model: ModelArguments,
    /// From 2 to 16 events or sentences, in English or in units
    #[arg(required = true, value_name = "EVENT")]
    parts: Vec<String>,
    #[command(flatten)]
    text: TextFlag,
}

impl Order {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let model = self.model.open(context)?;
        let order =
            model.order(&self.parts.iter().map(|part| self.text.read(&model, part)).collect::<Result<Vec<_>>>()?)?;
        for &part in &order.unknown {
            context
                .terminal
                .monitor
                .warn(format!("the model knows no event in {:?}, so its place says nothing", self.parts[part]));
        }
        context.terminal.emit(&order, || {
            order.order.iter().map(|&part| format!("{part}\t{}", printable(&self.parts[part]))).join("\n")
        })
    }
}

#[derive(Args)]
#[command(after_help = "Each line of output is a continuation's units, a tab, and in a view of events their labels.

Examples:
  semlm generate assets/starter.semlm ec-lbl 'He was arrested.' --beam 5 --rank association
  semlm generate news.store words '<s>' --length 30 --count 3 --seed 7")]
pub(super) struct Generate {
    #[command(flatten)]
    model: ModelArguments,
    /// What to continue, in English or in units
    #[arg(default_value = "<s>")]
    start: String,
    /// The most units to add
    #[arg(long, value_name = "N", default_value_t = GenerateOptions::default().length)]
    length: usize,
    /// How many continuations to give
    #[arg(long, value_name = "N", default_value_t = GenerateOptions::default().count)]
    count: usize,
    /// Search for the best with a beam of this width [default: draw each unit at random]
    #[arg(long, value_name = "WIDTH")]
    beam: Option<usize>,
    /// The seed of the draws
    #[arg(long, value_name = "N", default_value_t = GenerateOptions::default().seed)]
    seed: u64,
    /// probability, or association: prefer what the events so far make likelier
    #[arg(long, value_name = "BY", default_value_t)]
    rank: Rank,
    #[command(flatten)]
    text: TextFlag,
}

impl Generate {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { model, start, length, count, beam, seed, rank, text } = self;
        let model = model.open(context)?;
        let plain = |Generated { units, labels, .. }: &Generated| match model.view() {
            View::Tokens => printable(&units.join(" ")),
            _ => format!("{}\t{}", printable(&units.join(" ")), printable(&labels.join(" → "))),
        };
        let continuations =
            model.generate(&text.read(&model, &start)?, &GenerateOptions { length, count, beam, seed, rank })?;
        continuations.iter().try_for_each(|generated| context.terminal.emit(generated, || plain(generated)))
    }
}

#[derive(Args)]
#[command(
    after_help = "Each event is shown with how many times likelier the central one makes it, its label, and its unit. A model \
of ec or events also gives the protagonist's part.

Example:
  semlm script assets/starter.semlm ec-lbl arrest --svg arrest.svg"
)]
pub(super) struct Script {
    #[command(flatten)]
    model: ModelArguments,
    /// A verb, a unit, or a sentence such as 'He was arrested.'
    event: String,
    /// The most events on each side
    #[arg(long, value_name = "K", default_value_t = ScriptOptions::default().top)]
    top: usize,
    /// Also draw the graph in this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Also write the graph to this file for Graphviz
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Replace those files if they exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    text: TextFlag,
}

impl Script {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let model = self.model.open(context)?;
        let event = if self.event.contains(' ') { self.text.read(&model, &self.event)? } else { self.event };
        let script = model.script(&event, &ScriptOptions { top: self.top })?;
        self.svg.map_or(Ok(()), |file| write_file(&file, &script.to_svg(), self.force))?;
        self.dot.map_or(Ok(()), |file| write_file(&file, &script.to_dot(), self.force))?;
        let row = |(side, ScriptEvent { token, label, strength, .. }): (&str, &ScriptEvent)| {
            let times = strength.map_or(String::new(), |strength| format!("×{:.1}", strength.exp()));
            format!("{side}\t{times}\t{}\t{}", printable(label), printable(token))
        };
        let (before, after) =
            (script.before.iter().map(|it| ("before", it)), script.after.iter().map(|it| ("after", it)));
        context.terminal.emit(&script, || before.chain([("event", &script.event)]).chain(after).map(row).join("\n"))
    }
}
