//! Learns and measures the weights, on documents whose connectives are marked.

use std::path::Path;

use foldhash::HashSet;

use super::lexicon::{Class, candidates};
use super::{WEIGHTS, features, find};
use crate::Result;
use crate::english::syntax::Syntax;
use crate::english::training::{Aligned, Corpus, Figures, read_weights, write_weights};
use crate::support::learn::{Features, Loss, Trainer, Training};

const FILE: &str = "connectives.bin";

pub(crate) fn train(corpus: &Corpus, assets: &Path) -> Result<()> {
    let (mut trainer, mut features) = (Trainer::default(), Features::default());
    for pair in corpus.on_gold_trees().into_iter().chain(corpus.aligned()) {
        let (document, marked) = (pair.parsed, marked_tokens(&pair));
        let syntax = Syntax::new(document);
        let all = document.sentences.iter().flat_map(|sentence| candidates(&syntax, sentence.clone()));
        for candidate in all.filter(|candidate| candidate.phrase.class != Class::Opener) {
            let is_marked =
                2 * candidate.span.clone().filter(|token| marked.contains(token)).count() >= candidate.span.len();
            features::describe(document, &syntax, &candidate, &mut features);
            trainer.add_candidate(&features, f32::from(!is_marked));
            trainer.add_candidate(&Features::default(), f32::from(is_marked));
            trainer.end_case();
        }
    }
    let training = Training { loss: Loss::Likelihood, epochs: 15, rate: 0.05, dropout: 0.3, ..Training::default() };
    write_weights(assets, FILE, &trainer.train(&training)?)
}

/// Precision, recall and F1 over the tokens of all explicit connectives.
pub(crate) fn evaluate(corpus: &Corpus, assets: Option<&Path>) -> Result<Figures> {
    let read = assets.map(|assets| read_weights(assets, FILE)).transpose()?;
    let weights = read.as_ref().map_or_else(|| WEIGHTS.get(), Ok)?;
    let (mut right, mut found, mut gold) = (0, 0, 0);
    for pair in if corpus.parsed.is_empty() { corpus.on_gold_trees() } else { corpus.aligned() } {
        let marked = marked_tokens(&pair);
        gold += marked.len();
        for token in
            find(weights, pair.parsed, &Syntax::new(pair.parsed)).iter().flat_map(|connective| &connective.tokens)
        {
            found += 1;
            right += usize::from(marked.contains(token));
        }
    }
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
    Ok(vec![
        ("precision", percent(right, found)),
        ("recall", percent(right, gold)),
        ("f1", percent(2 * right, found + gold)),
    ])
}

fn marked_tokens(pair: &Aligned<'_>) -> HashSet<usize> {
    pair.gold
        .connectives
        .iter()
        .flatten()
        .flat_map(|connective| &connective.tokens)
        .map(|&token| pair.positions[token])
        .collect()
}
