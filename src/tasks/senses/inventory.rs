//! Sense labels, which are paths such as `Contingency.Cause.Result`.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::support::error::{Error, Result};
use crate::support::learn::MAX_CLASSES;

/// The senses that the CoNLL-2016 scorer knows.
const CONLL2016: [&str; 15] = [
    "Comparison.Concession",
    "Comparison.Contrast",
    "Contingency.Cause.Reason",
    "Contingency.Cause.Result",
    "Contingency.Condition",
    "EntRel",
    "Expansion.Alternative",
    "Expansion.Alternative.Chosen alternative",
    "Expansion.Conjunction",
    "Expansion.Exception",
    "Expansion.Instantiation",
    "Expansion.Restatement",
    "Temporal.Asynchronous.Precedence",
    "Temporal.Asynchronous.Succession",
    "Temporal.Synchrony",
];

pub(super) fn is_conll2016(sense: &str) -> bool {
    CONLL2016.contains(&sense)
}

/// The nearest of CoNLL-2016's senses to one of the PDTB-3, or else the sense itself.
pub(super) fn nearest_conll2016(sense: &str) -> &str {
    match at_level(sense, 2) {
        _ if is_conll2016(sense) => sense,
        kind if is_conll2016(kind) => kind,
        "Comparison.Similarity" => "Expansion.Conjunction",
        "Contingency.Cause+belief" | "Contingency.Cause+speechact" if sense.contains("Reason") => {
            "Contingency.Cause.Reason"
        }
        "Contingency.Cause+belief" | "Contingency.Cause+speechact" | "Contingency.Purpose" => {
            "Contingency.Cause.Result"
        }
        "Contingency.Negative-condition" => "Contingency.Condition",
        "Expansion.Disjunction" => "Expansion.Alternative",
        "Expansion.Equivalence" | "Expansion.Level-of-detail" | "Expansion.Manner" => "Expansion.Restatement",
        "Expansion.Substitution" => "Expansion.Alternative.Chosen alternative",
        "Temporal.Synchronous" => "Temporal.Synchrony",
        _ => sense,
    }
}

/// The first `level` parts of a sense.
pub(super) fn at_level(sense: &str, level: u8) -> &str {
    let end = sense.match_indices('.').nth(usize::from(level).saturating_sub(1));
    end.map_or(sense, |(end, _)| &sense[..end])
}

/// The senses that a classifier chooses among. Those that are the same at level 2 are a *family*.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Inventory {
    senses: Vec<String>,
    /// The index of each sense's family.
    families: Vec<usize>,
}

impl Inventory {
    pub fn new<'a>(senses: impl Iterator<Item = &'a String>) -> Result<Self> {
        let senses = senses.unique().sorted().cloned().collect_vec();
        let (count, most) = (senses.len(), MAX_CLASSES / 2);
        if count > most {
            return Err(Error::Unsupported(format!(
                "the relations have {count} senses, and the limit is {most}; merge some"
            )));
        }
        let names = senses.iter().map(|sense| at_level(sense, 2)).unique().collect_vec();
        let families =
            senses.iter().filter_map(|sense| names.iter().position(|&name| name == at_level(sense, 2))).collect();
        Ok(Self { senses, families })
    }

    pub fn len(&self) -> usize {
        self.senses.len()
    }

    pub fn family_count(&self) -> usize {
        self.families.iter().max().map_or(0, |last| last + 1)
    }

    pub fn family(&self, sense: usize) -> usize {
        self.families[sense]
    }

    pub fn members(&self, family: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(move |&sense| self.families[sense] == family)
    }

    /// The indices of those of `senses` that are known.
    pub fn indices(&self, senses: &[String]) -> Vec<usize> {
        senses.iter().filter_map(|sense| self.senses.binary_search(sense).ok()).collect()
    }

    /// The likeliest sense of the likeliest family.
    pub fn choose(&self, probabilities: &[f32]) -> &str {
        self.choose_by(probabilities, |_, probability| probability)
    }

    /// The likeliest sense of the family with the highest `score`, which is given a family's name and probability.
    pub fn choose_by(&self, probabilities: &[f32], score: impl Fn(&str, f32) -> f32) -> &str {
        let score_of = |family| {
            let name = self.members(family).next().map_or("", |sense| at_level(&self.senses[sense], 2));
            score(name, self.members(family).map(|sense| probabilities[sense]).sum())
        };
        let family = (0..self.family_count()).max_by(|&a, &b| score_of(a).total_cmp(&score_of(b))).unwrap_or_default();
        let sense = self.members(family).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]));
        sense.map_or("", |sense| &self.senses[sense])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_outweighs_a_likelier_single_sense() {
        let senses =
            ["Contingency.Cause.Reason", "Contingency.Cause.Result", "Expansion.Conjunction"].map(String::from);
        let inventory = Inventory::new(senses.iter()).unwrap();
        assert_eq!(inventory.choose(&[0.25, 0.35, 0.4]), "Contingency.Cause.Result");
        assert_eq!(inventory.choose(&[0.1, 0.3, 0.6]), "Expansion.Conjunction");
    }

    #[test]
    fn levels_and_the_shared_task_cut_senses_short() {
        let sense = "Comparison.Concession.Arg2-as-denier";
        assert_eq!([1, 2, 3].map(|level| at_level(sense, level)), ["Comparison", "Comparison.Concession", sense]);
        assert_eq!(at_level("EntRel", 2), "EntRel");
        assert_eq!(nearest_conll2016(sense), "Comparison.Concession");
        assert_eq!(nearest_conll2016("Temporal.Synchronous"), "Temporal.Synchrony");
        assert_eq!(nearest_conll2016("Contingency.Cause.Reason"), "Contingency.Cause.Reason");
    }
}
