//! The classifier of implicit senses, by each of its methods.

use fastrand::Rng;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::case::{Case, VectorCaches};
use super::forest::Forest;
use super::inventory::{Inventory, at_level};
use super::linear::{self, Linear};
use super::network::{Example, Input, Network, Shape};
use super::neural::{self, Design, Encoder, Padding};
use super::{CurvePoint, ImplicitMethod, SenseOptions, word_pairs};
use crate::support::budget::{MIB, both};
use crate::support::error::{Error, Result};
use crate::support::learn::{Loss, Training, combine};
use crate::support::monitor::Monitor;

/// A sense is rare if under this share of the relations have it.
const RARE: f32 = 0.02;
const BOOSTING_ROUNDS: usize = 5;
/// Each of AdaBoost's networks trains only briefly, since boosting works best on weak learners.
const BOOSTED_EPOCHS: usize = 5;
/// The most that a classifier's networks may take. A stored classifier of over a GiB could not be read back.
const MOST_NETWORK_BYTES: usize = 768 * MIB;

/// A case with the senses that are right for it.
pub(super) type Labelled = (Case, Vec<String>);

#[derive(Serialize, Deserialize)]
pub(super) struct Implicit {
    pub inventory: Inventory,
    /// The classifiers whose probabilities are averaged, each with its weight.
    members: Vec<(Member, f32)>,
}

#[derive(Serialize, Deserialize)]
enum Member {
    Linear(Linear),
    /// A linear classifier, and the word pairs that it uses.
    WordPairs(Linear, Vec<u64>),
    Network(Encoder, Network),
    /// One of AdaBoost's networks, which casts its whole vote for its likeliest sense.
    Voter(Encoder, Network),
    Forest(Forest),
}

impl Implicit {
    /// For each case, numbers in proportion to the senses' probabilities.
    pub fn probabilities(&self, cases: &[&Case], tables: &VectorCaches<'_>) -> Vec<Vec<f32>> {
        let members = self.members.iter().map(|(member, weight)| (member, *weight));
        weighted_sums(&self.inventory, members, cases, tables)
    }

    /// Also gives the learning curves, if the options ask for them.
    pub fn train(
        train: &[Labelled],
        dev: &[Labelled],
        tables: &VectorCaches<'_>,
        options: &SenseOptions,
        monitor: &Monitor,
    ) -> Result<(Self, Vec<CurvePoint>)> {
        let own = train.iter().filter(|(case, _)| !case.is_borrowed).collect_vec();
        let senses = || own.iter().flat_map(|(_, senses)| senses);
        let counts = senses().counts_by(|sense| at_level(sense, 2));
        let least = (RARE * own.len() as f32).min(counts.values().max().map_or(0.0, |&most| most as f32));
        let inventory =
            Inventory::new(senses().filter(|sense| !options.drop_rare || counts[at_level(sense, 2)] as f32 >= least))?;
        let examples = train
            .iter()
            .map(|(case, senses)| (case, inventory.indices(senses)))
            .filter(|(_, senses)| !senses.is_empty());
        let learner = Learner {
            inventory: &inventory,
            examples: examples.collect(),
            train: own,
            dev: dev.iter().collect(),
            tables,
            options,
            monitor,
        };
        let alone = |(member, curve)| (vec![(member, 1.0)], curve);
        let (members, curve) = match options.implicit {
            ImplicitMethod::Ensemble => learner.ensemble()?,
            ImplicitMethod::Linear => alone(learner.linear(options.curves)?),
            ImplicitMethod::WordPairs => alone(learner.word_pairs()?),
            ImplicitMethod::Pooled => alone(learner.network(Design::Pooled)?),
            ImplicitMethod::Paper => alone(learner.network(Design::Paper)?),
            ImplicitMethod::Words => alone(learner.network(Design::Words)?),
            ImplicitMethod::Adaboost => learner.adaboost()?,
        };
        Ok((Self { inventory, members }, curve))
    }
}

impl Member {
    fn probabilities(&self, inventory: &Inventory, cases: &[&Case], tables: &VectorCaches<'_>) -> Vec<Vec<f32>> {
        let through = |encoder: &Encoder, network| {
            neural::probabilities(network, &inputs(encoder, Padding::of(network), cases), tables)
        };
        let vote = |row: Vec<f32>| {
            let best = row.iter().position_max_by(|a, b| a.total_cmp(b));
            (0..row.len()).map(|sense| f32::from(Some(sense) == best)).collect()
        };
        match self {
            Self::Linear(model) => cases.iter().map(|case| model.probabilities(inventory, &case.features)).collect(),
            Self::WordPairs(model, pairs) => {
                cases.iter().map(|case| model.probabilities(inventory, &word_pairs::describe(case, pairs))).collect()
            }
            Self::Network(encoder, network) => through(encoder, network),
            Self::Voter(encoder, network) => through(encoder, network).into_iter().map(vote).collect(),
            Self::Forest(forest) => cases.iter().map(|case| forest.probabilities(inventory, &case.features)).collect(),
        }
    }
}

fn inputs(encoder: &Encoder, padding: Padding, cases: &[&Case]) -> Vec<Input> {
    cases.iter().map(|case| encoder.input(case, padding)).collect()
}

fn weighted_sums<'a>(
    inventory: &Inventory,
    members: impl Iterator<Item = (&'a Member, f32)>,
    cases: &[&Case],
    tables: &VectorCaches<'_>,
) -> Vec<Vec<f32>> {
    let mut sums = vec![vec![0.0; inventory.len()]; cases.len()];
    for (member, weight) in members {
        let probabilities = member.probabilities(inventory, cases, tables);
        sums.iter_mut()
            .flatten()
            .zip(probabilities.iter().flatten())
            .for_each(|(sum, probability)| *sum += weight * probability);
    }
    sums
}

/// A trained classifier and its learning curves.
type Learned<T> = Result<(T, Vec<CurvePoint>)>;

/// The training examples as one design of network takes them.
struct Encoded {
    encoder: Encoder,
    shape: Shape,
    inputs: Vec<Input>,
}

struct Learner<'a> {
    inventory: &'a Inventory,
    examples: Vec<(&'a Case, Vec<usize>)>,
    /// The training cases, without those borrowed from explicit relations.
    train: Vec<&'a Labelled>,
    dev: Vec<&'a Labelled>,
    tables: &'a VectorCaches<'a>,
    options: &'a SenseOptions,
    monitor: &'a Monitor,
}

impl Learner<'_> {
    /// The curves are those of its network.
    fn ensemble(&self) -> Learned<Vec<(Member, f32)>> {
        let (network, (linear, forest)) =
            both(|| self.network(Design::Pooled), || both(|| self.linear(false), || self.forest()));
        let (network, curve) = network?;
        // The linear classifier is the best of the three alone.
        Ok((vec![(linear?.0, 2.0), (forest?, 1.0), (network, 1.0)], curve))
    }

    fn linear(&self, with_curve: bool) -> Learned<Member> {
        let trainer =
            linear::trainer(self.inventory, self.examples.iter().map(|(case, senses)| (&case.features, &senses[..])));
        let training = Training {
            loss: Loss::Likelihood,
            epochs: 8,
            rate: 0.008,
            dropout: 0.5,
            min_count: 2,
            step: 1.0 / 1024.0,
            ..Training::default()
        };
        self.by_epochs(training, with_curve, |training| Linear::train(&trainer, training).map(Member::Linear))
    }

    fn forest(&self) -> Result<Member> {
        let own = self.examples.iter().filter(|(case, _)| !case.is_borrowed);
        let examples = own.flat_map(|(case, senses)| senses.iter().map(|&sense| (&case.features, sense))).collect_vec();
        Forest::train(self.inventory, &examples, self.options.seed, self.monitor).map(Member::Forest)
    }

    fn word_pairs(&self) -> Learned<Member> {
        let families =
            self.examples.iter().map(|(case, senses)| (*case, self.inventory.family(senses[0]))).collect_vec();
        let pairs = word_pairs::select(&families, self.inventory.family_count());
        let described = self.examples.iter().map(|(case, _)| word_pairs::describe(case, &pairs)).collect_vec();
        let trainer =
            linear::trainer(self.inventory, described.iter().zip(self.examples.iter().map(|(_, senses)| &senses[..])));
        self.by_epochs(Training::default(), self.options.curves, |training| {
            Ok(Member::WordPairs(Linear::train(&trainer, training)?, pairs.clone()))
        })
    }

    /// Averaged weights exist only once training ends, so each point of a learning curve needs a separate training.
    fn by_epochs(
        &self,
        training: Training,
        with_curve: bool,
        train: impl Fn(&Training) -> Result<Member>,
    ) -> Learned<Member> {
        let training =
            Training { epochs: self.options.epochs.unwrap_or(training.epochs), seed: self.options.seed, ..training };
        let point = |epochs| {
            self.monitor.check()?;
            Ok(self.point(epochs, &[(&train(&Training { epochs, ..training })?, 1.0)]))
        };
        Ok((train(&training)?, (1..=training.epochs).filter(|_| with_curve).map(point).collect::<Result<_>>()?))
    }

    fn network(&self, design: Design) -> Learned<Member> {
        let encoded = self.encode(design, 1)?;
        let epochs = self.options.epochs.unwrap_or(design.epochs());
        // A pooled network's rate falls to zero, so it is at its best when it ends.
        let stops_early = design != Design::Pooled && !self.dev.is_empty();
        let (mut curve, mut best, mut epoch) = (Vec::new(), None::<(f64, Member)>, 0);
        let after_epoch = |network: &Network| {
            epoch += 1;
            let member = || Member::Network(encoded.encoder.clone(), network.clone());
            if self.options.curves {
                curve.push(self.point(epoch, &[(&member(), 1.0)]));
            }
            if stops_early {
                let member = member();
                let accuracy = self.accuracy(&[(&member, 1.0)], &self.dev);
                best = best.take().filter(|best| best.0 >= accuracy).or(Some((accuracy, member)));
            }
            self.monitor.progress("learning senses", epoch as u64, Some(epochs as u64), "")
        };
        let mut rng = Rng::with_seed(combine(self.options.seed, 0));
        let last = self.fit(&encoded, 0..self.examples.len(), (epochs, &mut rng), after_epoch)?;
        Ok((best.map_or(Member::Network(encoded.encoder, last), |(_, member)| member), curve))
    }

    /// SAMME (Zhu et al. 2009), by resampling. The curves have a point for each round.
    fn adaboost(&self) -> Learned<Vec<(Member, f32)>> {
        let rounds = self.options.rounds.unwrap_or(BOOSTING_ROUNDS);
        let encoded = self.encode(Design::Paper, rounds)?;
        let epochs = self.options.epochs.unwrap_or(BOOSTED_EPOCHS);
        let mut rng = Rng::with_seed(self.options.seed);
        let (mut weights, mut members, mut curve) = (vec![1.0; self.examples.len()], Vec::new(), Vec::new());
        let cases = self.examples.iter().map(|(case, _)| *case).collect_vec();
        for round in 1..=rounds {
            let sample = resample(&weights, &mut rng);
            let progress = |_: &Network| self.monitor.progress("boosting", round as u64 - 1, Some(rounds as u64), "");
            let network = self.fit(&encoded, sample.into_iter(), (epochs, &mut rng), progress)?;
            let member = Member::Voter(encoded.encoder.clone(), network);
            let votes = member.probabilities(self.inventory, &cases, self.tables);
            let is_wrong = votes
                .iter()
                .zip(&self.examples)
                .map(|(votes, (_, senses))| senses.iter().all(|&sense| votes[sense] == 0.0))
                .collect_vec();
            let say = reweigh(&mut weights, &is_wrong, self.inventory.len());
            members.push((member, say));
            if self.options.curves {
                curve.push(
                    self.point(round * epochs, &members.iter().map(|(member, say)| (member, *say)).collect_vec()),
                );
            }
        }
        Ok((members, curve))
    }

    /// Fails if this many networks would be too large to store.
    fn encode(&self, design: Design, networks: usize) -> Result<Encoded> {
        let cases = self.examples.iter().map(|(case, _)| *case).collect_vec();
        let encoder = Encoder::new(design, &cases);
        let padding = if self.options.whole_arguments { Padding::whole(&cases) } else { Padding::SHORT };
        let shape = encoder.shape(self.tables, padding, self.inventory.len());
        let bytes = shape.bytes().saturating_mul(networks);
        if bytes > MOST_NETWORK_BYTES {
            let (needed, most) = (bytes / MIB, MOST_NETWORK_BYTES / MIB);
            let advice = "give fewer --rounds or narrower vectors";
            return Err(Error::Unsupported(format!("the networks need {needed}M, and the limit is {most}M; {advice}")));
        }
        Ok(Encoded { inputs: inputs(&encoder, padding, &cases), encoder, shape })
    }

    /// Trains a new network on the examples with these indices.
    fn fit(
        &self,
        Encoded { encoder, shape, inputs }: &Encoded,
        sample: impl Iterator<Item = usize>,
        (epochs, rng): (usize, &mut Rng),
        after_epoch: impl FnMut(&Network) -> Result<()>,
    ) -> Result<Network> {
        let examples = sample.flat_map(|index| {
            self.examples[index].1.iter().map(move |&class| Example { input: &inputs[index], class })
        });
        let network = Network::new(shape, rng);
        neural::fit(encoder, network, examples.collect(), self.tables, (epochs, rng), after_epoch)
    }

    fn point(&self, epoch: usize, members: &[(&Member, f32)]) -> CurvePoint {
        CurvePoint {
            epoch,
            train: self.accuracy(members, &self.train),
            dev: (!self.dev.is_empty()).then(|| self.accuracy(members, &self.dev)),
        }
    }

    /// The accuracy of these members together, comparing senses at level 2.
    fn accuracy(&self, members: &[(&Member, f32)], relations: &[&Labelled]) -> f64 {
        let sums = weighted_sums(
            self.inventory,
            members.iter().copied(),
            &relations.iter().map(|(case, _)| case).collect_vec(),
            self.tables,
        );
        let is_right = |(chosen, (_, senses)): &(&str, &&Labelled)| {
            senses.iter().any(|sense| at_level(sense, 2) == at_level(chosen, 2))
        };
        sums.iter().map(|row| self.inventory.choose(row)).zip(relations).filter(is_right).count() as f64
            / relations.len() as f64
    }
}

/// Draws as many indices as there are weights, each about in proportion to its weight. Equal weights give each index
/// once.
fn resample(weights: &[f32], rng: &mut Rng) -> Vec<usize> {
    let mean = weights.iter().sum::<f32>() / weights.len() as f32;
    let copies = |(index, weight): (usize, &f32)| std::iter::repeat_n(index, (weight / mean + rng.f32()) as usize);
    weights.iter().enumerate().flat_map(copies).collect()
}

/// Raises the weights of the examples that a learner got wrong, and returns that learner's weight in the vote.
fn reweigh(weights: &mut [f32], is_wrong: &[bool], classes: usize) -> f32 {
    let wrong: f32 = weights.iter().zip(is_wrong).map(|(weight, &is_wrong)| weight * f32::from(is_wrong)).sum();
    let error = (wrong / weights.iter().sum::<f32>()).clamp(1e-3, 1.0 - 1e-3);
    // A learner no better than chance keeps a tiny weight, so that a vote always has a winner.
    let odds = ((1.0 - error) / error * (classes - 1) as f32).max(1.001);
    weights.iter_mut().zip(is_wrong).filter(|(_, is_wrong)| **is_wrong).for_each(|(weight, _)| *weight *= odds);
    odds.ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boosting_makes_the_last_learner_no_better_than_chance() {
        let mut weights = [1.0; 4];
        let say = reweigh(&mut weights, &[true, false, false, false], 3);
        assert_eq!((weights, say), ([6.0, 1.0, 1.0, 1.0], 6f32.ln()));
        assert_eq!(resample(&[3.0, 0.0, 0.0, 1.0], &mut Rng::with_seed(1)), [0, 0, 0, 3]);
    }
}
