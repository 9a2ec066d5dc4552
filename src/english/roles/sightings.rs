//! Collects each sense's [`Cues`] from the training documents.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use itertools::Itertools;

use super::cues::{Context, Cues, Slot};
use super::lexicon::{Lexicon, Roleset};
use super::training::{Source, gold_predicates};
use super::vectors::{Meaning, Vectors};
use crate::corpus::document::Document;
use crate::english::syntax::Syntax;
use crate::support::learn::hash;

/// How many words are kept for each [`Slot`].
const WORDS: [usize; 3] = [8, 20, 12];

/// The documents that have one sense, by the hashes of their names.
#[derive(Default)]
struct Sense {
    texts: BTreeSet<u64>,
    examples: BTreeSet<u64>,
    by_word: BTreeMap<(Slot, Meaning), BTreeSet<u64>>,
}

impl Sense {
    /// The words that most documents have in each slot. The document `ignored` does not count.
    fn commonest(&self, ignored: Option<u64>) -> Vec<(Slot, Meaning)> {
        let count = |names: &BTreeSet<u64>| names.len() - usize::from(ignored.is_some_and(|own| names.contains(&own)));
        let counted = self.by_word.iter().map(|(&cue, names)| (Reverse(count(names)), cue));
        let ranked = counted.filter(|(count, _)| count.0 > 0).sorted_unstable().map(|(_, cue)| cue).collect_vec();
        let of_slot = |slot: Slot| ranked.iter().filter(move |cue| cue.0 == slot).take(WORDS[slot as usize]);
        Slot::ALL.into_iter().flat_map(of_slot).copied().collect()
    }
}

/// Where each sense of an ambiguous verb was seen, and with which words.
#[derive(Default)]
pub(super) struct Sightings(BTreeMap<String, Sense>);

impl Sightings {
    pub fn new(lexicon: &Lexicon, documents: &[Document]) -> Self {
        let mut senses = BTreeMap::<_, Sense>::new();
        for document in documents {
            let (name, is_example) = (hash(&document.name), Source::of(document).is_example());
            let by_token: HashMap<_, _> = gold_predicates(document).map(|gold| (gold.token, &gold.roleset)).collect();
            super::for_each_verb(lexicon, document, &Syntax::new(document), |clauses, verb, rolesets| {
                let Some(&roleset) = by_token.get(&verb.token).filter(|_| rolesets.len() > 1) else { return };
                let sense = senses.entry(roleset.clone()).or_default();
                if is_example { &mut sense.examples } else { &mut sense.texts }.insert(name);
                for cue in Context::new(clauses, verb).words {
                    sense.by_word.entry(cue).or_default().insert(name);
                }
            });
        }
        Self(senses)
    }

    /// The content of `sense-cues.tsv`.
    pub fn table(&self) -> String {
        let cells = |sense: &Sense| Cues::line(sense.texts.len(), sense.examples.len(), &sense.commonest(None));
        self.0.iter().map(|(name, sense)| format!("{name}\t{}\n", cells(sense))).collect()
    }

    /// The cues that the roleset would have without this document. Training must use these, or it would find that
    /// cues always match.
    pub fn without(&self, document: &Document, roleset: &Roleset, vectors: &Vectors) -> Cues {
        let (name, mut cues) = (hash(&document.name), roleset.cues.clone());
        let Some(sense) = self.0.get(&*roleset.name) else { return cues };
        cues.texts -= u32::from(sense.texts.contains(&name));
        cues.examples -= u32::from(sense.examples.contains(&name));
        cues.seen = sense.commonest(Some(name));
        cues.with_topic(vectors)
    }
}
