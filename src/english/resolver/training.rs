//! Learns a resolver's weights from annotated chains.

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;

use super::phrases::Phrases;
use super::{Choice, Extension, Problem, Resolver, Scorer, annotate};
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::Syntax;
use crate::english::training::{Aligned, Corpus, Figures, read_weights, write_weights};
use crate::support::learn::{Loss, Trainer, Training, Weights};
use crate::support::shares;
use crate::{Budget, Error, Result};

const ASSET: &str = "coref.weights";

/// The template of the features that only partly annotated documents have.
const PARTLY_ANNOTATED: u32 = 999;

/// What each kind of mistake costs (Durrett and Klein 2013).
const FALSE_LINK: f32 = 0.5;
const FALSE_NEW: f32 = 1.5;
const WRONG_LINK: f32 = 1.0;

/// Writes the weights that are shipped.
pub(crate) fn train(corpus: &Corpus, assets: &Path) -> Result<()> {
    let aligned = corpus.aligned();
    let documents = corpus.gold.iter().cloned().chain(aligned.iter().map(with_gold_chains));
    let mut learner = Learner::new(None, Budget::for_writing());
    for document in documents {
        learner.add(&document, &Syntax::new(&document))?;
    }
    write_weights(assets, ASSET, &learner.finish(1)?)
}

/// Scores the weights in `assets`, or those built in, on the parser's trees if there are any.
pub(crate) fn evaluate(corpus: &Corpus, assets: Option<&Path>) -> Result<Figures> {
    let weights = assets.map(|assets| read_weights(assets, ASSET)).transpose()?;
    let resolver = weights.map_or_else(Resolver::default, |weights| Resolver::new(weights, None));
    let parsed: Vec<_> = corpus.aligned().iter().map(with_gold_chains).collect();
    let mut scorer = Scorer::default();
    for document in if corpus.parsed.is_empty() { &corpus.gold } else { &parsed } {
        let found = annotate(document, &Syntax::new(document), &resolver)?;
        scorer.add_without_singletons(document.entities.as_deref().unwrap_or_default(), &found);
    }
    let scores = scorer.scores();
    Ok(vec![("muc", scores.muc), ("b3", scores.b3), ("ceafe", scores.ceafe), ("conll", scores.conll)])
}

fn with_gold_chains(aligned: &Aligned) -> Document {
    let positions = &aligned.positions;
    let moved = |Mention { span }: &Mention| {
        let start = positions[span.start];
        Mention { span: start..positions[span.end - 1].max(start) + 1 }
    };
    let chains = aligned.gold.entities.iter().flatten().map(|chain| chain.iter().map(moved).collect());
    Document { entities: Some(chains.collect()), ..aligned.parsed.clone() }
}

/// Learns from parsed documents with their chains. Each phrase is shown with the right entities so far.
pub(crate) struct Learner {
    trainer: Trainer,
    extension: Option<Arc<dyn Extension>>,
    budget: Budget,
    documents: usize,
}

impl Learner {
    pub fn new(extension: Option<Arc<dyn Extension>>, budget: Budget) -> Self {
        Self { trainer: Trainer::default(), extension, budget, documents: 0 }
    }

    pub fn add(&mut self, document: &Document, syntax: &Syntax) -> Result<()> {
        LabelledDocument::new(document, Problem::new(document, syntax, self.extension.as_deref())?)
            .add_examples(&mut self.trainer);
        self.documents += 1;
        // The rest is for the documents in the pipeline, and the model that gives features.
        if self.trainer.bytes() > shares::RESOLVER_EXAMPLES.of(self.budget) {
            return Err(Error::Unsupported(format!(
                "the examples of {} documents fill the memory budget; raise --memory, or give fewer documents",
                self.documents
            )));
        }
        Ok(())
    }

    pub fn finish(self, seed: u64) -> Result<Weights> {
        let schedule = Training { loss: Loss::Likelihood, epochs: 8, rate: 0.025, seed, ..Training::default() };
        self.trainer.train(&Training { dropout: 0.2, min_count: 8, prune: 0.01, ..schedule })
    }
}

struct LabelledDocument<'a> {
    problem: Problem<'a>,
    /// By phrase.
    chains: Vec<Option<usize>>,
    /// Whether only some sorts of entity are marked, as in LitBank, so that an unmarked phrase teaches nothing.
    is_partial: bool,
}

impl<'a> LabelledDocument<'a> {
    fn new(document: &Document, problem: Problem<'a>) -> Self {
        let chains = align(document, problem.syntax, &problem.phrases);
        // Annotators who mark singletons and still leave out many nouns were asked for some sorts alone.
        let gold = document.entities.as_deref().unwrap_or_default();
        let marks_singletons = 4 * gold.iter().filter(|chain| chain.len() == 1).count() > gold.len();
        let nouns = problem.phrases.all.iter().zip(&chains).filter(|(phrase, _)| !phrase.form.is_pronoun());
        let (marked, all) =
            nouns.fold((0, 0), |(marked, all), (_, chain)| (marked + usize::from(chain.is_some()), all + 1));
        Self { problem, chains, is_partial: marks_singletons && 3 * marked < 2 * all }
    }

    fn add_examples(&self, trainer: &mut Trainer) {
        self.problem.resolve(|anaphor, choices| {
            let chain = self.chains[anaphor];
            if self.is_partial {
                chain?;
                let form = self.problem.phrases.all[anaphor].form;
                choices[0].features.add(PARTLY_ANNOTATED, [form as u64]);
            }
            let is_right = |choice: &&Choice| {
                chain.is_some() && choice.antecedent.is_some_and(|other| self.chains[other] == chain)
            };
            let right = choices.iter().find(is_right).and_then(|choice| choice.antecedent);
            for choice in &*choices {
                let cost = match (choice.antecedent, right) {
                    (None, None) => 0.0,
                    (None, Some(_)) => FALSE_NEW,
                    (Some(_), None) => FALSE_LINK,
                    _ if is_right(&choice) => 0.0,
                    _ => WRONG_LINK,
                };
                trainer.add_candidate(&choice.features, cost);
            }
            trainer.end_case();
            right
        });
    }
}

/// Each phrase's chain: that of the mention with its span, or else of one with its head.
fn align(document: &Document, syntax: &Syntax, phrases: &Phrases) -> Vec<Option<usize>> {
    let by_span: HashMap<_, _> = phrases.all.iter().enumerate().map(|(index, phrase)| (&phrase.span, index)).collect();
    let mut chains = vec![None; phrases.all.len()];
    for (chain, mentions) in document.entities.iter().flatten().enumerate() {
        for mention in mentions {
            if let Some(&index) = by_span.get(&mention.span) {
                chains[index] = Some(chain);
            } else if let Some(index) = phrases.headed_by[syntax.head_of(mention.span.clone())] {
                chains[index as usize].get_or_insert(chain);
            }
        }
    }
    chains
}
