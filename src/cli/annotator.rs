//! `semlm annotator`, hidden: what `tools/train-annotator` runs to rebuild and measure the weights in `assets/`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::Context;
use crate::english::training::{Corpus, Figures};
use crate::english::{connectives, parser, resolver, roles};
use crate::support::assets::require_english;
use crate::{Error, Result};

#[derive(Args)]
#[command(after_help = "Example:\n  semlm annotator eval roles en_ewt-up-dev.conllu")]
pub(super) struct Arguments {
    action: Action,
    layer: Layer,
    /// Files or folders with the gold layer
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// A parser's analyses of the same texts: `train` learns from them too, and `eval` uses them in place of the gold trees
    #[arg(long, value_name = "PATH")]
    parsed: Vec<PathBuf>,
    /// Where `train` writes the weights, and `eval` reads them [default for eval: those built in]
    #[arg(long, value_name = "DIR", required_if_eq("action", "train"))]
    assets: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    Train,
    Eval,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layer {
    Roles,
    Coreference,
    Connectives,
    Parser,
}

impl Layer {
    fn train(self, corpus: &Corpus, assets: &Path) -> Result<()> {
        match self {
            Self::Roles => roles::train(corpus, assets),
            Self::Coreference => resolver::train(corpus, assets),
            Self::Connectives => connectives::train(corpus, assets),
            Self::Parser => {
                Err(Error::Usage("the parser is trained with PyTorch; run tools/train-annotator parser".into()))
            }
        }
    }

    fn evaluate(self, corpus: &Corpus, assets: Option<&Path>) -> Result<Figures> {
        match self {
            Self::Roles => roles::evaluate(corpus, assets),
            Self::Coreference => resolver::evaluate(corpus, assets),
            Self::Connectives => connectives::evaluate(corpus, assets),
            Self::Parser => Ok(parser::evaluate(corpus)),
        }
    }
}

impl Arguments {
    pub fn run(self, context: &mut Context) -> Result<()> {
        require_english("training or measuring the annotator")?;
        let corpus = Corpus::read(&self.paths, &self.parsed)?;
        if let (Action::Train, Some(assets)) = (self.action, &self.assets) {
            return self.layer.train(&corpus, assets);
        }
        let figures = self.layer.evaluate(&corpus, self.assets.as_deref())?;
        let object: serde_json::Map<_, _> = figures.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        context.terminal.emit(&object, || figures.iter().map(|(name, value)| format!("{name} {value:.2}")).join("  "))
    }
}
