//! Chooses among the ways to resolve a phrase.

use std::sync::LazyLock;

use itertools::Itertools;

use super::Choices;
use super::lexicon::{Form, Sort};
use super::network::Network;
use super::phrases::Phrase;
use crate::support::assets::english_asset;
use crate::support::learn::{Asset, Weights};
use crate::{Error, Result};

/// The measures reward a link that linear weights alone find somewhat less likely than not.
const LINK_BONUS: f32 = 0.6;
/// The network is slower, so it is asked only about choices whose linear scores are this close to the best.
const MARGIN: f32 = 3.0;
/// Its share in their scores.
const NETWORK_SHARE: f32 = 0.6;

/// Linear weights, which know words, and for the built-in resolver a network too, which weighs the situation.
#[derive(Clone, Copy)]
pub(super) struct Ranker<'a> {
    pub weights: &'a Weights,
    pub network: Option<&'a Network>,
}

impl<'a> Ranker<'a> {
    pub fn shipped() -> Result<Self> {
        static WEIGHTS: Asset = Asset::new(english_asset!(bytes "coref.weights"));
        static NETWORK: LazyLock<Option<Network>> =
            LazyLock::new(|| Network::from_bytes(english_asset!(bytes "coref.network")).ok());
        let damaged = || Error::Damaged("the network built into this program cannot be read".into());
        Ok(Self { weights: WEIGHTS.get()?, network: Some(NETWORK.as_ref().ok_or_else(damaged)?) })
    }

    pub fn linear(weights: &'a Weights) -> Self {
        Self { weights, network: None }
    }

    pub fn best(self, choices: &Choices) -> usize {
        let mut scores = choices.features.iter().map(|features| self.weights.score(features)).enumerate().collect_vec();
        let mut bonus = LINK_BONUS;
        if let Some(network) = self.network {
            let least = scores.iter().fold(f32::MIN, |top, &(_, score)| top.max(score)) - MARGIN;
            scores.retain(|&(_, score)| score >= least);
            if scores.len() > 1 {
                let score_of = network.scorer(&choices.shared_facts());
                for (choice, score) in &mut scores {
                    *score += NETWORK_SHARE * (score_of(&choices.facts(*choice)) - *score);
                }
            }
            bonus = link_bonus_with_network(&choices.scene.phrases.all[choices.anaphor]);
        }
        let scores = scores.into_iter().map(|(choice, score)| (choice, if choice > 0 { score + bonus } else { score }));
        scores.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(choice, _)| choice)
    }
}

/// What the built-in resolver adds to a link's score, as tuned on the dev sets.
fn link_bonus_with_network(phrase: &Phrase) -> f32 {
    match (phrase.form, phrase.sort) {
        // The network learns from LitBank to leave *they* alone, since things are not marked there.
        (Form::They, _) => 0.5,
        (form, _) if form.is_pronoun() || form == Form::Name => 0.0,
        // Stories repeat nouns such as *the way* without meaning one thing.
        (_, Sort::Unknown | Sort::Thing | Sort::Time) => -0.3,
        _ => 0.0,
    }
}
