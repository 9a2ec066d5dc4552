//! What the learned layers share in training and evaluation.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use crate::Result;
use crate::corpus::document::Document;
use crate::corpus::{self, ReadOptions};
use crate::support::error::AtPath;
use crate::support::learn::Weights;

/// Named results of an evaluation. Scores are percentages.
pub(crate) type Figures = Vec<(&'static str, f64)>;

/// Documents to learn from or to be judged on.
pub(crate) struct Corpus {
    pub gold: Vec<Document>,
    /// Parsers' analyses of the same texts, in any order. May be empty.
    pub parsed: Vec<Document>,
}

/// A gold document, and the parser's analysis of its text.
pub(crate) struct Aligned<'a> {
    pub gold: &'a Document,
    pub parsed: &'a Document,
    /// For each gold token, the parsed token that holds its first letter.
    pub positions: Vec<usize>,
}

impl Corpus {
    pub fn read(gold: &[PathBuf], parsed: &[PathBuf]) -> Result<Self> {
        let read = |paths: &[PathBuf]| -> Result<Vec<Document>> {
            paths.iter().flat_map(|path| corpus::read_path(path, None, &ReadOptions::default())).collect()
        };
        Ok(Self { gold: read(gold)?, parsed: read(parsed)? })
    }

    /// Each gold document, aligned with itself.
    pub fn on_gold_trees(&self) -> Vec<Aligned<'_>> {
        let aligned = |gold| Aligned { gold, parsed: gold, positions: (0..gold.tokens.len()).collect() };
        self.gold.iter().map(aligned).collect()
    }

    /// Each parsed document, aligned with the gold one that has the same letters and digits.
    pub fn aligned(&self) -> Vec<Aligned<'_>> {
        let text = |document: &Document| -> String { document.tokens.iter().flat_map(|t| letters(&t.form)).collect() };
        let by_text: HashMap<_, _> = self.gold.iter().map(|gold| (text(gold), gold)).collect();
        let pairs = self.parsed.iter().filter_map(|parsed| Some((*by_text.get(&text(parsed))?, parsed)));
        pairs.map(|(gold, parsed)| Aligned { gold, parsed, positions: align(gold, parsed) }).collect()
    }
}

fn letters(form: &str) -> impl Iterator<Item = char> {
    form.chars().filter(|letter| letter.is_alphanumeric())
}

/// A token without letters goes with the parsed token after that of the token before it.
fn align(gold: &Document, parsed: &Document) -> Vec<usize> {
    let tokens = parsed.tokens.iter().enumerate();
    let mut owners = tokens.flat_map(|(index, token)| letters(&token.form).map(move |_| index));
    let mut next = 0;
    let position = |form: &str| {
        let own: Vec<usize> = owners.by_ref().take(letters(form).count()).collect();
        let first = own.first().copied().unwrap_or(next);
        next = own.last().unwrap_or(&first) + 1;
        first.min(parsed.tokens.len().saturating_sub(1))
    };
    gold.tokens.iter().map(|token| token.form.as_str()).map(position).collect()
}

pub(crate) fn read_weights(assets: &Path, name: &str) -> Result<Weights> {
    let path = assets.join(name);
    Weights::from_bytes(&std::fs::read(&path).at(&path)?)
}

pub(crate) fn write_weights(assets: &Path, name: &str, weights: &Weights) -> Result<()> {
    let path = assets.join(name);
    std::fs::write(&path, weights.to_bytes()?).at(&path)
}
