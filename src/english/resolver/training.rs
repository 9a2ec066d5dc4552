//! Learns a resolver's weights from annotated chains.

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;

use super::network::Examples;
use super::phrases::Phrases;
use super::{Extension, Problem};
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::Syntax;
use crate::english::training::{Aligned, Corpus, write_weights};
use crate::support::error::AtPath;
use crate::support::learn::{Loss, Trainer, Training, Weights};
use crate::support::shares;
use crate::{Budget, Error, Result};

pub(super) const WEIGHTS: &str = "coref.weights";
pub(super) const NETWORK: &str = "coref.network";

/// The template of the features that only partly annotated documents have.
const PARTLY_ANNOTATED: u32 = 999;

/// What each kind of mistake costs (Durrett and Klein 2013).
const FALSE_LINK: f32 = 0.5;
const FALSE_NEW: f32 = 1.5;
const WRONG_LINK: f32 = 1.0;

/// Writes the weights and the network that are shipped.
pub(crate) fn train(corpus: &Corpus, assets: &Path) -> Result<()> {
    let aligned = corpus.aligned();
    let (mut trainer, mut examples) = (Trainer::default(), Examples::default());
    for document in corpus.gold.iter().cloned().chain(aligned.iter().map(with_gold_chains)) {
        let syntax = Syntax::new(&document);
        LabelledDocument::new(&document, Problem::new(&document, &syntax, None)?)
            .add_examples(&mut trainer, Some(&mut examples));
    }
    write_weights(assets, WEIGHTS, &train_weights(&trainer, 1)?)?;
    let path = assets.join(NETWORK);
    std::fs::write(&path, examples.train(1).to_bytes()).at(&path)
}

fn train_weights(trainer: &Trainer, seed: u64) -> Result<Weights> {
    let schedule = Training { loss: Loss::Likelihood, epochs: 8, rate: 0.025, seed, ..Training::default() };
    trainer.train(&Training { dropout: 0.2, min_count: 8, prune: 0.01, ..schedule })
}

/// The parser's analysis of a document, with the gold chains moved onto its tokens.
pub(super) fn with_gold_chains(aligned: &Aligned) -> Document {
    let positions = &aligned.positions;
    let moved = |Mention { span }: &Mention| {
        let start = positions[span.start];
        Mention { span: start..positions[span.end - 1].max(start) + 1 }
    };
    let chains = aligned.gold.entities.iter().flatten().map(|chain| chain.iter().map(moved).collect());
    Document { entities: Some(chains.collect()), ..aligned.parsed.clone() }
}

/// Learns linear weights from parsed documents with their chains. Each phrase is shown with the right entities so far.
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
            .add_examples(&mut self.trainer, None);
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
        train_weights(&self.trainer, seed)
    }
}

struct LabelledDocument<'a> {
    problem: Problem<'a>,
    /// By phrase.
    chains: Vec<Option<usize>>,
    /// Whether only some sorts of entity are marked, as in LitBank, so that two unmarked phrases may corefer.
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

    fn add_examples(&self, trainer: &mut Trainer, mut examples: Option<&mut Examples>) {
        self.problem.resolve(|choices| {
            let chain = self.chains[choices.anaphor];
            if self.is_partial {
                let form = self.problem.phrases.all[choices.anaphor].form;
                choices.features[0].add(PARTLY_ANNOTATED, [form as u64]);
            }
            let mut antecedents = choices.links.iter().map(|link| link.antecedent);
            let right = antecedents.find(|&other| chain.is_some() && self.chains[other] == chain);
            let cost = |choice: usize| match (choices.antecedent(choice), right) {
                (None, None) => 0.0,
                (None, Some(_)) => FALSE_NEW,
                // Two unmarked phrases may be one entity, for all that is known.
                (Some(other), _) if self.chains[other] == chain && (chain.is_some() || self.is_partial) => 0.0,
                (Some(_), None) => FALSE_LINK,
                (Some(_), Some(_)) => WRONG_LINK,
            };
            let all = 0..choices.features.len();
            all.clone().for_each(|choice| trainer.add_candidate(&choices.features[choice], cost(choice)));
            trainer.end_case();
            if let Some(examples) = &mut examples {
                examples.add(&choices.shared_facts(), all.map(|choice| (choices.facts(choice), cost(choice))));
            }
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
