//! The explicit and the implicit classifier together, and what they learn from.

use serde::{Deserialize, Serialize};

use super::case::{Describer, FeatureSet, VectorCaches};
use super::implicit::{Implicit, Labelled};
use super::inventory::{Inventory, is_conll2016};
use super::linear::{self, Linear};
use super::probe::Opinion;
use super::{CurvePoint, SenseOptions, Sources};
use crate::corpus::relations::Discourse;
use crate::english::syntax::Syntax;
use crate::support::error::Result;
use crate::support::learn::{Features, Loss, Training};
use crate::support::monitor::Monitor;

/// The two classifiers. One is missing if training had no relation of its kind, and the other is then used in its
/// place.
#[derive(Serialize, Deserialize)]
pub(super) struct Classifiers {
    explicit: Option<(Inventory, Linear)>,
    features: FeatureSet,
    implicit: Option<Implicit>,
}

impl Classifiers {
    /// The sense of each relation. `opinions` are those of the probes, by relation; it is empty without an encoder.
    pub fn predict(
        &self,
        discourse: &Discourse,
        sources: Sources<'_>,
        opinions: &[Option<Opinion>],
    ) -> Result<Vec<&str>> {
        let opinion = |index: usize| opinions.get(index).and_then(Option::as_ref);
        let syntax = Syntax::new(&discourse.document);
        let describer = Describer::new(discourse, &syntax, sources, self.features)?;
        let mut tables = VectorCaches::new(sources);
        let (mut senses, mut waiting, mut cases) = (vec![""; discourse.relations.len()], Vec::new(), Vec::new());
        for (index, relation) in discourse.relations.iter().enumerate() {
            match self.explicit.as_ref().filter(|_| relation.is_explicit || self.implicit.is_none()) {
                Some((inventory, model)) => {
                    let features = describer.explicit(index);
                    senses[index] = choose(inventory, &model.probabilities(inventory, &features), opinion(index));
                }
                None => {
                    waiting.push(index);
                    cases.push(describer.implicit(index, &mut tables)?);
                }
            }
        }
        let cases: Vec<_> = cases.iter().collect();
        if let Some(implicit) = &self.implicit {
            for (index, probabilities) in waiting.into_iter().zip(implicit.probabilities(&cases, &tables)) {
                senses[index] = choose(&implicit.inventory, &probabilities, opinion(index));
            }
        }
        Ok(senses)
    }
}

fn choose<'a>(inventory: &'a Inventory, probabilities: &[f32], opinion: Option<&Opinion>) -> &'a str {
    match opinion {
        Some(opinion) => inventory.choose_by(probabilities, |family, probability| opinion.blend(family, probability)),
        None => inventory.choose(probabilities),
    }
}

/// What a feature takes during training, with its copies in the learners, in bytes.
const EXPLICIT_FEATURE_BYTES: usize = 24;
const IMPLICIT_FEATURE_BYTES: usize = 64;

/// Labelled relations, turned into features for training.
pub(super) struct Examples<'a> {
    sources: Sources<'a>,
    options: &'a SenseOptions,
    features: FeatureSet,
    tables: VectorCaches<'a>,
    explicit: Vec<(Features, Vec<String>)>,
    implicit: Vec<Labelled>,
    dev: Vec<Labelled>,
    feature_bytes: usize,
}

impl<'a> Examples<'a> {
    pub fn new(sources: Sources<'a>, options: &'a SenseOptions, features: FeatureSet) -> Self {
        let tables = VectorCaches::new(sources);
        let (explicit, implicit, dev) = Default::default();
        Self { sources, options, features, tables, explicit, implicit, dev, feature_bytes: 0 }
    }

    /// About how much memory training on them takes.
    pub fn bytes(&self) -> usize {
        self.feature_bytes + size_of::<f32>() * (self.tables.words.view().len() + self.tables.events.view().len())
    }

    pub fn add(&mut self, discourse: &Discourse) -> Result<()> {
        let syntax = Syntax::new(&discourse.document);
        let describer = Describer::new(discourse, &syntax, self.sources, self.features)?;
        for (index, senses) in labelled(discourse) {
            let is_explicit = discourse.relations[index].is_explicit;
            if !is_explicit || (self.options.borrows() && describer.can_lose_connective(index)) {
                let case = describer.implicit(index, &mut self.tables)?;
                self.feature_bytes += IMPLICIT_FEATURE_BYTES * case.features.iter().count();
                self.implicit.push((case, senses.clone()));
            }
            if is_explicit {
                let features = describer.explicit(index);
                self.feature_bytes += EXPLICIT_FEATURE_BYTES * features.iter().count();
                self.explicit.push((features, senses));
            }
        }
        Ok(())
    }

    /// Adds a document's implicit relations to the development set, which is measured on but not trained on.
    pub fn add_dev(&mut self, discourse: &Discourse) -> Result<()> {
        let syntax = Syntax::new(&discourse.document);
        let describer = Describer::new(discourse, &syntax, self.sources, self.features)?;
        for (index, senses) in labelled(discourse).filter(|&(index, _)| !discourse.relations[index].is_explicit) {
            self.dev.push((describer.implicit(index, &mut self.tables)?, senses));
        }
        Ok(())
    }

    pub fn train(&self, monitor: &Monitor) -> Result<(Classifiers, Vec<CurvePoint>)> {
        let implicit = || Implicit::train(&self.implicit, &self.dev, &self.tables, self.options, monitor);
        let (explicit, implicit) = crate::support::budget::both(
            || (!self.explicit.is_empty()).then(|| self.train_explicit()).transpose(),
            || self.implicit.iter().any(|(case, _)| !case.is_borrowed).then(implicit).transpose(),
        );
        let (implicit, curve) = implicit?.unzip();
        let classifiers = Classifiers { explicit: explicit?, features: self.features, implicit };
        Ok((classifiers, curve.unwrap_or_default()))
    }

    fn train_explicit(&self) -> Result<(Inventory, Linear)> {
        let inventory = Inventory::new(self.explicit.iter().flat_map(|(_, senses)| senses))?;
        let senses: Vec<_> = self.explicit.iter().map(|(_, senses)| inventory.indices(senses)).collect();
        let cases = self.explicit.iter().zip(&senses).map(|((features, _), senses)| (features, &senses[..]));
        // The paper's classifier is an SVM. With all the features, logistic regression does better.
        let (loss, rate, min_count) =
            if self.features == FeatureSet::V2 { (Loss::Likelihood, 0.009, 2) } else { (Loss::Hinge, 0.012, 1) };
        let training = Training {
            loss,
            epochs: 8,
            rate,
            dropout: 0.5,
            min_count,
            step: 1.0 / 1024.0,
            seed: self.options.seed,
            ..Training::default()
        };
        let model = Linear::train(&linear::trainer(&inventory, cases), &training)?;
        Ok((inventory, model))
    }
}

/// The relations that have a sense to learn, which in CoNLL-2016 data is one that its scorer knows.
pub(super) fn labelled(discourse: &Discourse) -> impl Iterator<Item = (usize, Vec<String>)> {
    discourse.relations.iter().enumerate().filter_map(|(index, relation)| {
        let senses: Vec<_> =
            relation.senses.iter().filter(|sense| !discourse.is_conll2016 || is_conll2016(sense)).cloned().collect();
        (!senses.is_empty()).then_some((index, senses))
    })
}
