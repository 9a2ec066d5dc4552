//! `info` and `vocab`.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{HumanBytes, HumanCount};
use itertools::Itertools;
use serde_json::json;

use super::Context;
use super::search::printable;
use super::terminal::counted;
use crate::support::svg::shortened;
use crate::{FieldInfo, KeptGeneration, ModelInfo, ModelKind, Result, Store, StoreInfo, UnitStyle};

#[derive(Args)]
#[command(after_help = "Example:\n  semlm info news.store")]
pub(super) struct Arguments {
    /// The store, or a snapshot
    store: PathBuf,
    /// List the documents: a line for each, with its name, date and sequences
    #[arg(long)]
    documents: bool,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let store = context.store_to_read(&self.store)?;
        if self.documents {
            return store.for_each_document(|document| {
                context.terminal.emit(&document, || {
                    let sizes = document.sequences.iter().map(|(view, sequences)| format!("{view} {sequences}"));
                    format!(
                        "{}\t{}\t{}{}",
                        document.name.replace(char::is_control, " "),
                        document.date_text(),
                        sizes.format(", "),
                        document.annotator.as_ref().map_or(String::new(), |annotator| format!("\t{annotator}"))
                    )
                })
            });
        }
        let info = store.info()?;
        if context.terminal.json {
            return context.terminal.emit(&info, String::new);
        }
        let terminal = &mut context.terminal;
        terminal.line(format_args!(
            "{}: schema {}, {} documents",
            self.store.display(),
            info.schema,
            HumanCount(info.documents)
        ))?;
        for (annotator, &documents) in &info.annotators {
            terminal.line(format_args!("annotator {annotator}: {}", counted(documents, "document")))?;
        }
        for (view, size) in &info.views {
            terminal.line(format_args!(
                "view {view}: {} sequences, {} {}units",
                HumanCount(size.sequences),
                HumanCount(size.tokens),
                if size.units == UnitStyle::Plain { "plain " } else { "" }
            ))?;
        }
        if info.texts > 0 {
            terminal.line(format_args!("text: kept for {}", counted(info.texts, "document")))?;
        }
        info.meta.iter().try_for_each(|(name, field)| {
            terminal.line(printable(&format!("field {name}: {}", describe_field(field))))
        })?;
        for model in info.models.values() {
            terminal.line(format_args!("model {}", describe(model)))?;
            for KeptGeneration { generation, replaced, vocabulary, own_bytes } in &model.kept {
                let (name, units, bytes) = (&model.name, HumanCount(*vocabulary), HumanBytes(*own_bytes));
                terminal.line(format_args!(
                    "  kept {name}@{generation}: {units} units, {bytes} of its own, replaced {replaced}"
                ))?;
            }
        }
        terminal.line(format_args!("try: {}", next_step(&store, &self.store, &info)?))
    }
}

fn describe_field(field: &FieldInfo) -> String {
    const SHOWN: usize = 5;
    let values = field.values.as_ref().map_or("many values".into(), |values| counted(values.len() as u64, "value"));
    let examples = match &field.range {
        Some([lowest, highest]) => format!(" from {lowest} to {highest}"),
        None => {
            field.commonest().take(SHOWN).map(|(value, count)| format!(", {} ({count})", shortened(value, 40))).join("")
        }
    };
    format!("{}, {values}{examples}", counted(field.documents, "document"))
}

/// One line about a model.
pub(super) fn describe(model: &ModelInfo) -> String {
    let facts = [
        Some(model.view.map_or_else(|| model.kind.to_string(), |view| format!("{} on {view}", model.kind))),
        model.order.map(|order| format!("order {order}")),
        model.dim.map(|dim| format!("{dim} wide")),
        model.lowercase.filter(|&is_folded| is_folded).map(|_| "in lower case".into()),
        model.connectives.filter(|&are_kept| !are_kept).map(|_| "without connectives".into()),
        model.no_periods.then(|| "without periods".into()),
        (!model.conditions.is_empty()).then(|| format!("where {}", model.conditions.join(" and "))),
        model.view.map(|_| format!("{} units", HumanCount(model.vocabulary))),
        (!model.ngrams.is_empty()).then(|| format!("{} n-grams", HumanCount(model.ngrams.iter().sum()))),
        (!model.uses.is_empty()).then(|| format!("using {}", model.uses.join(" and "))),
        Some(HumanBytes(model.bytes).to_string()),
        Some(format!("generation {}", model.generation)),
        model.keep_generations.map(|limit| format!("keeps {limit} earlier")),
        (model.view.is_some() && !model.updatable).then(|| "takes no updates".into()),
        model.needs_fresh.then(|| "learned from removed documents: needs train --fresh".into()),
        (model.stale && !model.needs_fresh).then(|| "behind the corpus: train it again".into()),
    ];
    format!("{}: {}", model.name, facts.into_iter().flatten().join(", "))
}

/// A command that suits what the store holds.
fn next_step(store: &Store, path: &Path, info: &StoreInfo) -> Result<String> {
    let path = path.to_string_lossy();
    let models = info.models.values().filter(|model| model.vocabulary > 0 && model.kind != ModelKind::Index);
    let model = models.min_by_key(|model| model.kind != ModelKind::Ngram);
    let words = match (model, info.views.iter().find(|(_, size)| size.sequences > 0)) {
        (Some(model), _) => {
            let unit = store.model(&model.name)?.common_unit()?.unwrap_or_default();
            let (command, query) =
                if model.kind == ModelKind::Vectors { ("similar", unit) } else { ("predict", unit + " _") };
            vec![command.into(), path.into(), model.name.clone(), query]
        }
        (None, Some((view, _))) => {
            vec!["train".into(), path.into(), "trigram".into(), "--view".into(), view.to_string()]
        }
        (None, None) => vec!["ingest".into(), path.into(), "PATH".into()],
    };
    Ok(format!("semlm {}", shell_words::join(words)))
}

#[derive(Args)]
#[command(after_help = "Example:\n  semlm vocab news.store trigram Arrest")]
pub(super) struct VocabArguments {
    /// The store, or a snapshot
    store: PathBuf,
    /// The model's name
    name: String,
    /// List only the units that start with this
    prefix: Option<String>,
}

impl VocabArguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let model = context.store_to_read(&self.store)?.model(&self.name)?;
        model.for_each_unit(self.prefix.as_deref().unwrap_or(""), |token, count| {
            let entry = json!({ "token": token, "count": count });
            context.terminal.emit(&entry, || format!("{token}\t{count}"))
        })
    }
}
