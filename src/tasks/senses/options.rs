//! What can be chosen in training the sense classifiers.

use std::path::PathBuf;

use crate::corpus::relations::RelationFormat;
use crate::support::error::{Error, Result};
use crate::support::named::by_name;

/// How the senses of implicit relations are learned. A relation is *implicit* if no connective, such as *because*,
/// marks it. Its *arguments* are the two stretches of text that it relates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImplicitMethod {
    /// The mean of `Linear`, `Pooled` and a forest of decision trees.
    #[default]
    Ensemble,
    /// Logistic regression on lexical, syntactic and positional features.
    Linear,
    /// A small network on those features and on each argument's mean word vector, head and mean event vector.
    Pooled,
    /// The network of Pacheco et al. 2016, on each argument's padded word and event vectors.
    Paper,
    /// AdaBoost over that network.
    Adaboost,
    /// One hidden layer on the padded word vectors alone.
    Words,
    /// A support vector machine on the 500 word pairs of highest information gain.
    WordPairs,
}

impl ImplicitMethod {
    /// Every method.
    pub const ALL: &[Self] =
        &[Self::Ensemble, Self::Linear, Self::Pooled, Self::Paper, Self::Adaboost, Self::Words, Self::WordPairs];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ensemble => "ensemble",
            Self::Linear => "linear",
            Self::Pooled => "pooled",
            Self::Paper => "paper",
            Self::Adaboost => "adaboost",
            Self::Words => "words",
            Self::WordPairs => "word-pairs",
        }
    }
}

by_name!(ImplicitMethod, "method");

/// How to train the sense classifiers. The default uses no stored model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SenseOptions {
    /// The format of the relations, where their files' names do not tell it.
    pub format: Option<RelationFormat>,
    /// Development relations to measure on. `Paper` and `Words` keep the epoch that does best on them.
    pub dev: Vec<PathBuf>,
    /// The name of a stored model with word vectors.
    pub words: Option<String>,
    /// The name of a stored model with vectors of the `events` view.
    pub events: Option<String>,
    /// The name of a stored model of the `fc` view, whose probabilities and vectors become features.
    pub frames: Option<String>,
    /// Takes only probabilities from the `frames` model, and leaves out its vectors.
    pub no_frame_vectors: bool,
    /// A folder with a pretrained RoBERTa, such as Hugging Face's `FacebookAI/roberta-base`, whose vectors of the text
    /// make both classifiers more accurate, and much slower. Labelling needs the same files.
    pub encoder: Option<PathBuf>,
    /// How implicit senses are learned.
    pub implicit: ImplicitMethod,
    /// Classifies an explicit relation by its connective alone, as Pacheco et al. 2016 do. By default its arguments
    /// count too.
    pub connective_only: bool,
    /// Leaves out the implicit senses that under 2% of the relations have.
    pub drop_rare: bool,
    /// Trains the implicit classifier on implicit relations only. By default `Ensemble`, `Linear` and `Pooled` also
    /// learn from explicit relations whose connectives have been removed.
    pub own_examples_only: bool,
    /// How many passes the implicit classifier makes over the relations. By default each method has its own number.
    pub epochs: Option<usize>,
    /// Pads the arguments of `Paper`, `Adaboost` and `Words` to the longest in training, as Pacheco et al. 2016 do. By
    /// default each is cut to 30 words and 6 events, which makes the networks smaller.
    pub whole_arguments: bool,
    /// How many networks `Adaboost` trains; 5 by default.
    pub rounds: Option<usize>,
    /// The random seed; 1 by default. The same relations, options and seed give the same classifiers, with any number
    /// of threads.
    pub seed: u64,
    /// Records learning curves: the implicit classifier's accuracy as training goes on. That takes longer.
    pub curves: bool,
}

impl Default for SenseOptions {
    fn default() -> Self {
        Self {
            format: None,
            dev: Vec::new(),
            words: None,
            events: None,
            frames: None,
            no_frame_vectors: false,
            encoder: None,
            implicit: ImplicitMethod::default(),
            connective_only: false,
            drop_rare: false,
            own_examples_only: false,
            epochs: None,
            whole_arguments: false,
            rounds: None,
            seed: 1,
            curves: false,
        }
    }
}

impl SenseOptions {
    pub(super) fn check(&self) -> Result<()> {
        let is_padded =
            matches!(self.implicit, ImplicitMethod::Paper | ImplicitMethod::Adaboost | ImplicitMethod::Words);
        let cause = if self.epochs == Some(0) {
            "the number of epochs must be at least 1"
        } else if self.rounds == Some(0) {
            "the number of rounds must be at least 1"
        } else if self.rounds.is_some() && self.implicit != ImplicitMethod::Adaboost {
            "--rounds is for AdaBoost; add --implicit adaboost"
        } else if self.whole_arguments && !is_padded {
            "--whole-arguments is for the paper's networks; add --implicit paper, adaboost or words"
        } else {
            return Ok(());
        };
        Err(Error::Usage(cause.into()))
    }

    /// Whether explicit relations serve as examples of implicit ones. The paper's methods never use them.
    pub(super) fn borrows(&self) -> bool {
        !self.own_examples_only
            && matches!(self.implicit, ImplicitMethod::Ensemble | ImplicitMethod::Linear | ImplicitMethod::Pooled)
    }
}
