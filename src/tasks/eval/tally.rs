//! Sums of outcomes, from which every figure follows.

use serde::{Deserialize, Serialize};

use super::rank::Rank;
use super::{Answer, Outcome};

const RECALL_RANK: f64 = 30.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Likelihood {
    pub sequences: u64,
    /// How many units were scored, without `</s>`.
    pub tokens: u64,
    pub unknown: u64,
    pub log10: f64,
    /// The summed log10 probability of the sequences' `</s>`.
    pub end_log10: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ranks {
    pub items: u64,
    reciprocals: f64,
    recalled: f64,
    firsts: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub likelihood: Likelihood,
    pub all: Ranks,
    /// The ranks for only the gaps whose true unit is an event.
    pub frames: Ranks,
}

fn mean(sum: f64, count: u64) -> Option<f64> {
    (count > 0).then(|| sum / count as f64)
}

impl Likelihood {
    pub fn perplexity(&self) -> Option<f64> {
        mean(self.log10, self.tokens).map(|log10| 10f64.powf(-log10))
    }

    pub fn perplexity_with_end(&self) -> Option<f64> {
        mean(self.log10 + self.end_log10, self.tokens + self.sequences).map(|log10| 10f64.powf(-log10))
    }

    fn add(&mut self, other: &Self) {
        self.sequences += other.sequences;
        self.tokens += other.tokens;
        self.unknown += other.unknown;
        self.log10 += other.log10;
        self.end_log10 += other.end_log10;
    }
}

impl Ranks {
    fn of(answer: &Answer) -> Self {
        let rank = answer.rank.map_or(f64::INFINITY, Rank::mean);
        let firsts = answer.rank.map_or(0.0, Rank::first);
        Self { items: 1, reciprocals: 1.0 / rank, recalled: f64::from(rank <= RECALL_RANK), firsts }
    }

    pub fn mrr(&self) -> Option<f64> {
        mean(self.reciprocals, self.items)
    }

    pub fn recall_at_30(&self) -> Option<f64> {
        mean(self.recalled, self.items)
    }

    pub fn accuracy(&self) -> Option<f64> {
        mean(self.firsts, self.items)
    }

    fn add(&mut self, other: &Self) {
        self.items += other.items;
        self.reciprocals += other.reciprocals;
        self.recalled += other.recalled;
        self.firsts += other.firsts;
    }
}

impl Tally {
    pub fn count(&mut self, outcome: &Outcome) {
        self.likelihood.add(&outcome.likelihood);
        for answer in outcome.answers {
            let ranks = Ranks::of(answer);
            self.all.add(&ranks);
            if answer.is_frame {
                self.frames.add(&ranks);
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.likelihood.add(&other.likelihood);
        self.all.add(&other.all);
        self.frames.add(&other.frames);
    }
}
