//! `semlm senses`

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use itertools::Itertools;
use serde::Serialize;

use super::Context;
use crate::support::error::AtPath;
use crate::support::partial::Partial;
use crate::{
    ImplicitMethod, ModelInfo, RelationFormat, RelationOptions, Result, SenseEvaluation, SenseOptions, SenseScores,
    SenseTraining,
};

#[derive(Args)]
#[command(after_help = "Example:\n  semlm senses train news.store senses gum/train --dev gum/dev")]
pub(super) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Train the classifiers of explicit and implicit senses
    Train(Train),
    /// Label relations, writing what the CoNLL-2016 scorer reads
    #[command(after_help = "Example:\n  semlm senses predict news.store senses conll16st-en-dev/ > output.json")]
    Predict(Relations),
    /// Give accuracy, the scores of each sense and a confusion matrix
    #[command(after_help = "Example:\n  semlm senses eval news.store senses gum/dev --level 2")]
    Eval {
        #[command(flatten)]
        relations: Relations,
        /// Compare senses down to this level [default: 2, or CoNLL-2016's 15 senses on its data]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=3))]
        level: Option<u8>,
    },
}

#[derive(Args)]
struct Relations {
    /// The store
    store: PathBuf,
    /// The classifiers' name in it
    name: String,
    /// CoNLL-U with PDTB=, DISRPT .rels or CoNLL-2016 folders, and any .ptb trees
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// conllu, rels or conll2016 [default: by each file's name]
    #[arg(long)]
    format: Option<RelationFormat>,
    /// A folder with a pretrained RoBERTa to learn from; after training, needed only if it has moved
    #[arg(long, value_name = "DIR")]
    encoder: Option<PathBuf>,
}

#[derive(Args)]
#[command(after_help = "Examples:
  semlm senses train news.store senses gum/train --dev gum/dev --words w2v --events pairs --frames lbl
  semlm senses train news.store paper gum/train --dev gum/dev --words w2v --implicit paper --curves curves.svg")]
struct Train {
    #[command(flatten)]
    relations: Relations,
    /// Relations to measure on; the paper's networks keep the epoch that does best there
    #[arg(long, value_name = "PATH")]
    dev: Vec<PathBuf>,
    /// A stored model with word vectors
    #[arg(long, value_name = "MODEL")]
    words: Option<String>,
    /// A stored model with vectors of the events view
    #[arg(long, value_name = "MODEL")]
    events: Option<String>,
    /// A stored model of the fc view
    #[arg(long, value_name = "MODEL")]
    frames: Option<String>,
    /// Take only probabilities from the --frames model
    #[arg(long, requires = "frames")]
    no_frame_vectors: bool,
    /// ensemble, linear or pooled; or the paper's: paper, adaboost, words or word-pairs
    #[arg(long, value_name = "METHOD", default_value_t)]
    implicit: ImplicitMethod,
    /// Give the explicit classifier only the paper's features of the connective
    #[arg(long)]
    connective_only: bool,
    /// Leave out the implicit senses that under 2% of the relations have
    #[arg(long)]
    drop_rare: bool,
    /// Do not learn implicit senses from explicit relations with their connectives removed
    #[arg(long)]
    own_examples_only: bool,
    /// Passes of the implicit classifier over the relations [default: by method]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    epochs: Option<u16>,
    /// Pad the paper's networks to the longest argument, as it does, and do not cut at 30 words
    #[arg(long)]
    whole_arguments: bool,
    /// How many networks AdaBoost trains [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// Decides the first weights, the order of examples and dropout
    #[arg(long, value_name = "N", default_value_t = SenseOptions::default().seed)]
    seed: u64,
    /// Plot the implicit classifier's learning curves as SVG
    #[arg(long, value_name = "FILE")]
    curves: Option<PathBuf>,
    /// Let --curves replace a file
    #[arg(long)]
    force: bool,
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self.action {
            Action::Train(train) => train.run(context),
            Action::Predict(Relations { store, name, paths, format, encoder }) => {
                let classifier = context.store_to_read(&store)?.sense_classifier(&name)?;
                context.terminal.json = true;
                let options = RelationOptions { format, level: None, encoder };
                classifier.predict(&paths, &options, |relation| context.terminal.emit(&relation, String::new))
            }
            Action::Eval { relations: Relations { store, name, paths, format, encoder }, level } => {
                let evaluation = context
                    .store_to_read(&store)?
                    .sense_classifier(&name)?
                    .evaluate(&paths, &RelationOptions { format, level, encoder })?;
                context.terminal.emit(&evaluation, || report(&evaluation))
            }
        }
    }
}

#[derive(Serialize)]
struct Trained {
    #[serde(flatten)]
    model: ModelInfo,
    #[serde(flatten)]
    training: SenseTraining,
}

impl Train {
    fn run(self, context: &mut Context) -> Result<()> {
        let plot = self.curves.as_deref().map(|path| Partial::new_file(path, self.force)).transpose()?;
        let Relations { store, name, paths, format, encoder } = self.relations;
        let options = SenseOptions {
            format,
            dev: self.dev,
            words: self.words,
            events: self.events,
            frames: self.frames,
            no_frame_vectors: self.no_frame_vectors,
            encoder,
            implicit: self.implicit,
            connective_only: self.connective_only,
            drop_rare: self.drop_rare,
            own_examples_only: self.own_examples_only,
            epochs: self.epochs.map(usize::from),
            whole_arguments: self.whole_arguments,
            rounds: self.rounds.map(usize::from),
            seed: self.seed,
            curves: plot.is_some(),
        };
        let (model, training) = context.store_to_write(&store)?.train_senses(&name, &paths, &options)?;
        if let Some(plot) = plot {
            plot.handle().write_all(training.plot()?.as_bytes()).at(plot.path())?;
            plot.finish()?;
        }
        let (explicit, implicit) = (training.explicit_relations, training.implicit_relations);
        let learned = format!("{name}: senses of {explicit} explicit and {implicit} implicit relations");
        let dev = training
            .dev
            .iter()
            .flat_map(|dev| kinds(dev).map(|(kind, scores)| accuracy(&format!("dev, {kind}"), scores)));
        let plain = std::iter::once(learned).chain(dev).join("\n");
        context.terminal.emit(&Trained { model, training }, || plain)
    }
}

/// Those that have relations.
fn kinds(evaluation: &SenseEvaluation) -> impl Iterator<Item = (&str, &SenseScores)> {
    [("explicit", &evaluation.explicit), ("implicit", &evaluation.implicit)]
        .into_iter()
        .filter(|(_, scores)| scores.count > 0)
}

fn accuracy(label: &str, scores: &SenseScores) -> String {
    format!("{label}: accuracy {:.4} on {} relations", scores.accuracy, scores.count)
}

fn report(evaluation: &SenseEvaluation) -> String {
    let tables = kinds(evaluation).map(|(kind, scores)| format!("{}\n{}\n", accuracy(kind, scores), table(scores)));
    tables.chain([accuracy("all", &evaluation.all)]).join("\n")
}

/// A row for each sense: its scores, and then how often its relations got each sense, by number.
fn table(scores: &SenseScores) -> String {
    let width = scores.by_sense.keys().map(|sense| sense.chars().count()).max().unwrap_or(0).max("sense".len());
    let cell = scores.count.to_string().len().max(2);
    let numbers = (1..=scores.by_sense.len()).map(|number| format!("{number:>cell$}")).join(" ");
    let header = format!("   {:width$} precision recall    F1  count | {numbers}  (predicted)", "sense");
    let rows = scores.by_sense.iter().zip(1..).map(|((sense, score), number): (_, usize)| {
        let confused = |predicted| {
            scores.confusion.get(sense).and_then(|row| row.get(predicted)).map_or(".".into(), u64::to_string)
        };
        let cells = scores.by_sense.keys().map(|predicted| format!("{:>cell$}", confused(predicted))).join(" ");
        let sense = sense.replace(char::is_control, " ");
        format!(
            "{number:>2} {sense:width$} {:9.3} {:6.3} {:5.3} {:6} | {cells}",
            score.precision, score.recall, score.f1, score.count
        )
    });
    std::iter::once(header).chain(rows).join("\n")
}
