//! What the commands that query a model share.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::Context;
use crate::support::shares;
use crate::{Budget, Model, Monitor, Result, View};

/// The model that a query goes to.
#[derive(Args)]
pub(super) struct ModelArguments {
    /// The store, or a snapshot
    pub store: PathBuf,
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

    pub fn open_within(&self, context: &Context, budget: Budget) -> Result<Model> {
        let store = context.store_to_read(&self.store)?.with_budget(budget);
        match &self.mix {
            Some(other) => store.mixed_model(&self.name, other, self.weight),
            None => store.model(&self.name),
        }
    }
}

/// The longest line that a budget allows. Reading English takes many times the size of its text.
pub(super) fn longest_line(budget: Budget, is_english: bool) -> usize {
    let share = if is_english { shares::LONGEST_ENGLISH_LINE } else { shares::LONGEST_LINE };
    share.of(budget)
}

/// Warns of the units that English gave and that the model does not know.
pub(super) fn warn_of_unknown(model: &Model, read: &[String], monitor: &Monitor) -> Result<()> {
    if let Some(unknown) = unknown_units(model, &read.join(" "))? {
        monitor.warn(format!("{} reads as <unk>: {unknown}", model.info().name));
    }
    Ok(())
}

/// The first of these units that the model does not know, for a message.
pub(super) fn unknown_units(model: &Model, units: &str) -> Result<Option<String>> {
    const MAX_NAMED: usize = 20;
    let unknown = model.open.unknown_units(units)?;
    let more =
        if unknown.len() > MAX_NAMED { format!(" and {} more", unknown.len() - MAX_NAMED) } else { String::new() };
    Ok((!unknown.is_empty()).then(|| unknown.iter().take(MAX_NAMED).join(" ") + &more))
}

/// A tab and the label, unless that only repeats the token.
pub(super) fn label_column(token: &str, label: &str, model: &Model) -> String {
    if model.view() == View::Tokens || token == label { String::new() } else { format!("\t{label}") }
}
