//! Trains the classifiers on files of relations, and labels or scores other files.

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::case::FeatureSet;
use super::classifiers::{Classifiers, Examples, labelled};
use super::encoding::encode;
use super::inventory::{is_conll2016, nearest_conll2016};
use super::probe::{ProbeExamples, Probes};
use super::reading::without_syntax;
use super::{ImplicitMethod, LabelledRelation, Reading, SenseEvaluation, SenseOptions, SenseTraining, Sources};
use crate::corpus::relations::Discourse;
use crate::english::transformer::Origin;
use crate::support::budget::{MIB, both};
use crate::support::error::{Error, Result};

/// All that is learned.
#[derive(Serialize, Deserialize)]
pub(crate) struct Labeller {
    main: Classifiers,
    /// Linear classifiers that use only words, for input without trees. They exist only if `main` was trained with
    /// trees.
    of_words: Option<Classifiers>,
    probes: Option<Probes>,
}

impl Labeller {
    /// The encoder that it learned from, if any.
    pub(super) fn encoder(&self) -> Option<&Origin> {
        self.probes.as_ref().map(|probes| &probes.encoder)
    }

    pub fn train(paths: &[PathBuf], reading: Reading<'_>, options: &SenseOptions) -> Result<(Self, SenseTraining)> {
        let plain_options = SenseOptions {
            implicit: ImplicitMethod::Linear,
            own_examples_only: true,
            seed: options.seed,
            ..SenseOptions::default()
        };
        let mut main = Examples::new(reading.sources, options, FeatureSet::newest(options.connective_only));
        // Most of the later features need trees, and would only slow these down.
        let mut of_words = Examples::new(Sources::default(), &plain_options, FeatureSet::V1);
        let mut encoded = reading.encoder.map(ProbeExamples::new);
        let (mut training, mut any_parsed) = (SenseTraining::default(), false);
        reading.each(paths, true, |discourse| {
            for (index, _) in labelled(&discourse) {
                let is_explicit = discourse.relations[index].is_explicit;
                *if is_explicit { &mut training.explicit_relations } else { &mut training.implicit_relations } += 1;
            }
            any_parsed |= discourse.document.parsed;
            main.add(&discourse)?;
            if let Some(encoded) = &mut encoded {
                encoded.add(&discourse, reading)?;
            }
            of_words.add(&without_syntax(discourse))?;
            check_memory(main.bytes() + of_words.bytes() + encoded.as_ref().map_or(0, ProbeExamples::bytes), reading)
        })?;
        if training.explicit_relations + training.implicit_relations == 0 {
            return Err(unlabelled(paths));
        }
        for (count, kind) in [(training.explicit_relations, "explicit"), (training.implicit_relations, "implicit")] {
            if count == 0 {
                reading
                    .monitor
                    .warn(format!("no relation is {kind}, so such senses will be guessed from the other kind"));
            }
        }
        if !options.dev.is_empty() {
            let seen_as = |discourse| if any_parsed { discourse } else { without_syntax(discourse) };
            reading.each(&options.dev, any_parsed, |discourse| main.add_dev(&seen_as(discourse)))?;
        }
        let learn_words = || any_parsed.then(|| of_words.train(reading.monitor)).transpose();
        let (learned, of_words) = reading.budget.parallel(|| Ok(both(|| main.train(reading.monitor), learn_words)))?;
        let (main, curves) = learned?;
        let probes = encoded.map(|encoded| encoded.train(reading.monitor)).transpose()?;
        let labeller = Self { main, of_words: of_words?.map(|(classifiers, _)| classifiers), probes };
        let dev = (!options.dev.is_empty()).then(|| labeller.evaluate(&options.dev, reading, None)).transpose()?;
        Ok((labeller, SenseTraining { dev, curves, ..training }))
    }

    pub fn predict(
        &self,
        paths: &[PathBuf],
        reading: Reading<'_>,
        mut each: impl FnMut(LabelledRelation) -> Result<()>,
    ) -> Result<()> {
        let mut count = 0;
        self.each(paths, reading, |discourse, senses| {
            let position = |token: usize| discourse.positions.as_ref().map_or(token, |positions| positions[token]);
            for (relation, sense) in discourse.relations.iter().zip(senses) {
                each(LabelledRelation {
                    document: discourse.document.name.clone(),
                    id: relation.id.unwrap_or(count),
                    is_explicit: relation.is_explicit,
                    sense: sense.into(),
                    connective: relation.connective.iter().copied().map(position).collect(),
                    arguments: relation
                        .arguments
                        .clone()
                        .map(|spans| spans.into_iter().flatten().map(position).collect()),
                })?;
                count += 1;
            }
            Ok(())
        })
    }

    /// Without a `level`, CoNLL-2016 data is scored on its 15 senses, and other data at level 2.
    pub fn evaluate(&self, paths: &[PathBuf], reading: Reading<'_>, level: Option<u8>) -> Result<SenseEvaluation> {
        let mut evaluation = SenseEvaluation::default();
        self.each(paths, reading, |discourse, senses| {
            let level = level.unwrap_or(if discourse.is_conll2016 { 3 } else { 2 });
            for (relation, sense) in discourse.relations.iter().zip(senses) {
                if relation.senses.first().is_some_and(|first| !discourse.is_conll2016 || is_conll2016(first)) {
                    evaluation.add(relation.is_explicit, &relation.senses, sense, level);
                }
            }
            Ok(())
        })?;
        Some(evaluation.finished()).filter(|evaluation| evaluation.all.count > 0).ok_or_else(|| unlabelled(paths))
    }

    /// Visits each document with the senses of its relations.
    fn each(
        &self,
        paths: &[PathBuf],
        reading: Reading<'_>,
        mut visit: impl FnMut(&Discourse, Vec<&str>) -> Result<()>,
    ) -> Result<()> {
        reading.each(paths, self.of_words.is_some(), |discourse| {
            let opinions = match self.probes.as_ref().zip(reading.encoder) {
                Some((probes, encoder)) => probes.opinions(&encode(encoder, &discourse, reading)?, &discourse),
                None => Vec::new(),
            };
            let (classifiers, sources, discourse) = match &self.of_words {
                Some(_) if discourse.document.parsed => (&self.main, reading.sources, discourse),
                Some(of_words) => (of_words, Sources::default(), without_syntax(discourse)),
                None => (&self.main, reading.sources, without_syntax(discourse)),
            };
            let senses = classifiers.predict(&discourse, sources, &opinions)?.into_iter();
            visit(
                &discourse,
                senses.map(|sense| if discourse.is_conll2016 { nearest_conll2016(sense) } else { sense }).collect(),
            )
        })
    }
}

fn check_memory(needed: usize, reading: Reading<'_>) -> Result<()> {
    let allowed = reading.budget.memory();
    if needed <= allowed {
        return Ok(());
    }
    let cause = "the classifiers hold all their relations while they learn, and these need over";
    Err(Error::Unsupported(format!("{cause} {}M; raise --memory, or give fewer", allowed / MIB)))
}

fn unlabelled(paths: &[PathBuf]) -> Error {
    let cause = "no relation here has a sense (in CoNLL-2016 data, one of its scorer's 15); `semlm senses predict` \
                 labels relations that have none";
    Error::input(paths.iter().map(|path| path.display()).join(", "), None, cause)
}
