//! The words that go with each sense, and how like them a verb's own arguments are. This lets *fired the musket* count
//! as *fired the gun*, and lets PropBank's description speak for a sense that has no examples.

use std::ops::Range;

use itertools::Itertools;

use super::clauses::{Clauses, Verb};
use super::vectors::{DIMENSIONS, Meaning, Vectors};
use crate::english::syntax::{Pos, Relation};

/// How many words on either side of a verb show its topic.
const TOPIC_WIDTH: usize = 10;

/// How a word stands to a verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Slot {
    Subject,
    /// An object, or a passive's subject.
    Object,
    /// Any other complement or modifier.
    Other,
}

impl Slot {
    pub const ALL: [Self; 3] = [Self::Subject, Self::Object, Self::Other];
}

/// What training saw of a sense, and what PropBank says of it.
#[derive(Clone, Debug)]
pub(super) struct Cues {
    /// How many texts had it, among those whose senses are as frequent as in real use.
    pub texts: u32,
    /// How many sentences were written or picked to show it.
    pub examples: u32,
    /// The commonest words in each of its slots.
    pub seen: Vec<(Slot, Meaning)>,
    /// The words of PropBank's description.
    pub described: Vec<Meaning>,
    topic: [f32; DIMENSIONS],
}

impl Cues {
    /// `line` is the sense's line of `sense-cues.tsv` after its name, or is empty.
    pub fn new(line: &str, described: Vec<Meaning>, vectors: &Vectors) -> Self {
        let mut cells = line.split('\t');
        let [texts, examples] = [(); 2].map(|()| cells.next().and_then(|count| count.parse().ok()).unwrap_or(0));
        let mut seen = Vec::new();
        for (slot, words) in Slot::ALL.into_iter().zip(cells) {
            seen.extend(words.split(' ').filter_map(|word| Some((slot, Meaning(u16::from_str_radix(word, 16).ok()?)))));
        }
        Self { texts, examples, seen, described, topic: [0.0; DIMENSIONS] }.with_topic(vectors)
    }

    pub fn line(texts: usize, examples: usize, seen: &[(Slot, Meaning)]) -> String {
        let words = |slot| seen.iter().filter(|cue| cue.0 == slot).map(|cue| format!("{:x}", cue.1.0)).join(" ");
        format!("{texts}\t{examples}\t{}", Slot::ALL.map(words).join("\t"))
    }

    /// Call this after changing the words.
    pub fn with_topic(self, vectors: &Vectors) -> Self {
        let words = self.seen.iter().map(|cue| cue.1).chain(self.described.iter().copied());
        Self { topic: vectors.mean(words), ..self }
    }
}

/// The words around one verb.
pub(super) struct Context {
    pub words: Vec<(Slot, Meaning)>,
    /// Where the word in [`Slot::Object`] is.
    pub object: Option<usize>,
}

/// The best cosines between a context and a sense: for each slot, with the words seen in it; for each slot, with the
/// description; between subjects and objects, since *the gun fired* is like *fired the gun*; and between the topics. A
/// figure is `None` if one side has no words.
pub(super) type Likeness = [Option<f32>; 8];

impl Context {
    pub fn new(clauses: &Clauses, verb: &Verb) -> Self {
        use Relation::*;
        let (syntax, token) = (clauses.syntax, verb.token);
        let subject = verb.subject.or_else(|| clauses.understood_subject(verb));
        let antecedent = clauses.antecedent(verb.anchor);
        let subject = antecedent.filter(|_| subject.is_some_and(|subject| clauses.is_wh(subject))).or(subject);
        let gap = antecedent.filter(|&noun| Some(noun) != subject && verb.valency == 0);
        let first = syntax[token].head.filter(|_| syntax[token].relation == Conj);
        let outer = [
            (if verb.is_passive { Slot::Object } else { Slot::Subject }, subject),
            (Slot::Object, gap),
            (Slot::Other, first),
        ];
        let dependents = clauses.children_near(token, token).iter().filter_map(|&child| match syntax[child].relation {
            _ if Some(child) == verb.subject => None,
            Obj => Some((Slot::Object, Some(child))),
            Agent => Some((Slot::Subject, Some(child))),
            Iobj | Obl | Xcomp => Some((Slot::Other, Some(child))),
            Advmod | Advcl | Conj if child > token => Some((Slot::Other, Some(child))),
            _ => None,
        });
        let words = outer.into_iter().chain(dependents).filter_map(|(slot, at)| Some((slot, clauses[at?].meaning?)));
        let object = clauses[token].object.or(subject.filter(|_| verb.is_passive)).or(gap);
        Self { words: words.collect(), object }
    }

    /// How like this context each of these senses is.
    pub fn likenesses<'c>(
        &self,
        clauses: &Clauses,
        verb: &Verb,
        senses: impl Iterator<Item = &'c Cues>,
    ) -> Vec<Likeness> {
        let (Range { start, end }, token, vectors) = (&clauses.sentence, verb.token, &clauses.lexicon.vectors);
        let near = token.saturating_sub(TOPIC_WIDTH).max(*start)..(token + TOPIC_WIDTH + 1).min(*end);
        let near = near.filter(|&at| at != token && matches!(clauses.syntax[at].pos, Pos::Noun | Pos::Verb | Pos::Adj));
        let topic = vectors.mean(near.filter_map(|at| clauses[at].meaning));
        senses.map(|cues| self.likeness(&topic, cues, vectors)).collect()
    }

    fn likeness(&self, topic: &[f32; DIMENSIONS], cues: &Cues, vectors: &Vectors) -> Likeness {
        let mut best: Likeness = Default::default();
        for &(slot, word) in &self.words {
            let mut compare = |measure: usize, cue| {
                let similarity = vectors.similarity(word, cue);
                best[measure] = Some(best[measure].map_or(similarity, |best| best.max(similarity)));
            };
            for &(other, cue) in &cues.seen {
                if other == slot {
                    compare(slot as usize, cue);
                } else if slot != Slot::Other && other != Slot::Other {
                    compare(6, cue);
                }
            }
            cues.described.iter().for_each(|&cue| compare(3 + slot as usize, cue));
        }
        best[7] = Some(topic.iter().zip(cues.topic).map(|(a, b)| a * b).sum()).filter(|&cosine| cosine != 0.0);
        best
    }
}
