//! A linear classifier of senses, which chooses a family and then a sense in it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::inventory::Inventory;
use crate::Result;
use crate::support::learn::{Class, Features, Trainer, Training, Weights};

/// Its weights have a class for each sense, followed by a class for each family of senses.
#[derive(Serialize, Deserialize)]
pub(super) struct Linear(Weights);

/// Cases, each with the senses that are right for it.
pub(super) fn trainer<'a>(inventory: &Inventory, cases: impl Iterator<Item = (&'a Features, &'a [usize])>) -> Trainer {
    let mut trainer = Trainer::default();
    let class_of = |family: usize| (inventory.len() + family) as Class;
    for (features, senses) in cases {
        let families = senses.iter().map(|&sense| inventory.family(sense)).unique().collect_vec();
        let is_right = |class| families.iter().any(|&family| class_of(family) == class);
        trainer.add_classes(features, (0..inventory.family_count()).map(class_of), is_right);
        for &family in families.iter().filter(|&&family| inventory.members(family).count() > 1) {
            let members = inventory.members(family).map(|sense| sense as Class);
            trainer.add_classes(features, members, |class| senses.contains(&class.into()));
        }
    }
    trainer
}

impl Linear {
    pub fn train(trainer: &Trainer, training: &Training) -> Result<Self> {
        trainer.train(training).map(Self)
    }

    /// The probability of each sense. From a support vector machine they are good only for ranking.
    pub fn probabilities(&self, inventory: &Inventory, features: &Features) -> Vec<f32> {
        let mut scores = vec![0.0; inventory.len() + inventory.family_count()];
        self.0.add_scores(features, &mut scores);
        let (senses, families) = scores.split_at(inventory.len());
        let among_families = |family: usize| share(families[family], families.iter().copied());
        let in_family =
            |sense: usize| share(senses[sense], inventory.members(inventory.family(sense)).map(|other| senses[other]));
        (0..inventory.len()).map(|sense| among_families(inventory.family(sense)) * in_family(sense)).collect()
    }
}

/// The softmax of `score` among `all`, which include it.
fn share(score: f32, all: impl Iterator<Item = f32>) -> f32 {
    all.map(|other| (other - score).exp()).sum::<f32>().recip()
}
