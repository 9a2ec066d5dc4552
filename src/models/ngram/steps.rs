//! Scoring one unit at a time, as a decoder does.

use std::fmt;

use foldhash::HashMap;

use super::{MAX_ORDER, NGRAMS, NgramModel, SUCCESSORS, UNIGRAMS, swap_first_two};
use crate::models::family::StoredModel;
use crate::models::lexicon::{START_ID, UNKNOWN_ID, UnitFinder};
use crate::storage::{Caching, Finder, Grams};
use crate::support::error::Result;

/// What a kept n-gram takes in a hash table that is about to double.
const BYTES_PER_NGRAM: usize = 256;

/// The context of a sequence so far: as many of its last units as the model can still use.
///
/// Sequences with equal states give every continuation the same probability, so a decoder may merge them. The default
/// is no context at all. A state has meaning only for the generation of the model that made it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State {
    length: u8,
    /// The oldest first, and zeros after the last.
    ids: [u32; MAX_ORDER - 1],
}

impl State {
    fn of(ids: &[u32]) -> Self {
        Self { length: ids.len() as u8, ids: padded(ids) }
    }
}

#[inline]
fn padded<const N: usize>(ids: &[u32]) -> [u32; N] {
    std::array::from_fn(|index| ids.get(index).copied().unwrap_or(0))
}

/// A unit's probability after a [`State`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The logarithm to base 10.
    pub log10: f64,
    /// The length of the longest n-gram of the model that ends in the unit.
    pub ngram_length: usize,
    /// Whether it was scored as `<unk>`.
    pub unknown: bool,
    /// The state after the unit.
    pub state: State,
}

/// What scoring needs of an n-gram that the model has.
#[derive(Clone, Copy)]
struct Known {
    kept: f64,
    scale: f64,
    backoff: f32,
    /// Whether it bears on the unit after it: it has successors, or a backoff weight other than 1.
    is_context: bool,
}

/// Scores one unit at a time with an n-gram model. [`Model::state_scorer`](crate::Model::state_scorer) makes one.
///
/// It keeps what it has read, in up to a quarter of the model's budget. Give each thread its own.
pub struct StateScorer {
    model: NgramModel,
    units: UnitFinder,
    unigrams: Finder<Grams>,
    ngrams: Finder<Grams>,
    /// By length and ids.
    recent: HashMap<(u8, [u32; MAX_ORDER]), Option<Known>>,
    most_recent: usize,
}

impl StateScorer {
    /// For an n-gram model that is not empty. It keeps up to `bytes`.
    pub(crate) fn new(stored: &StoredModel, bytes: usize) -> Result<Self> {
        let (lexicon, sixteenth) = (&stored.lexicon, bytes / 16);
        Ok(Self {
            model: NgramModel::new(lexicon.clone(), &stored.decode_state()?, 0)?,
            units: UnitFinder::new(lexicon, 3 * sixteenth),
            unigrams: UNIGRAMS.finder(&lexicon.db, &lexicon.tables, sixteenth),
            ngrams: NGRAMS.finder(&lexicon.db, &lexicon.tables, 11 * sixteenth),
            recent: HashMap::default(),
            most_recent: sixteenth / BYTES_PER_NGRAM,
        })
    }

    /// The length of the model's longest n-grams.
    pub fn order(&self) -> usize {
        self.model.order
    }

    /// The state at the start of a sequence, after `<s>`.
    pub fn start(&self) -> State {
        State::of(if self.model.order > 1 { &[START_ID] } else { &[] })
    }

    /// Whether the model knows a unit. It knows `<s>` and `</s>`, but not `<unk>`.
    pub fn knows(&mut self, unit: &str) -> Result<bool> {
        Ok(self.units.id(unit)?.is_some_and(|id| id != UNKNOWN_ID))
    }

    /// The probability of `unit` after `state`, as [`Model::score`](crate::Model::score) gives it. `</s>` ends a
    /// sequence.
    ///
    /// Two things have a probability of 1: `<s>`, which starts a sequence anew, and a unit that the model leaves out,
    /// such as a connective under `--no-connectives`.
    pub fn score(&mut self, state: State, unit: &str) -> Result<Step> {
        let id = match self.units.id(unit)? {
            None => return Ok(Step { log10: 0.0, ngram_length: 0, unknown: false, state }),
            Some(START_ID) => return Ok(Step { log10: 0.0, ngram_length: 1, unknown: false, state: self.start() }),
            Some(id) => id,
        };
        let last = usize::from(state.length);
        let mut ids: [u32; MAX_ORDER] = padded(&state.ids);
        ids[last] = id;
        let mut longer = self.known(&[id])?;
        // Numbers pass through single precision where they do in a batch, so that both give the same score.
        let single = |number: f64| f64::from(number as f32);
        let mut probability = longer.map_or(0.0, |unigram| single(unigram.kept));
        let (mut ngram_length, mut kept) = (1, usize::from(longer.is_some_and(|unigram| unigram.is_context)));
        for length in 2..=self.model.order.min(last + 1) {
            let first = last + 1 - length;
            let Some(context) = self.known(&ids[first..last])? else { break };
            longer = if longer.is_some() { self.known(&ids[first..=last])? } else { None };
            let own = longer.map_or(0.0, |ngram| match length {
                2 => single(ngram.kept) * single(context.scale),
                _ => single(ngram.kept * context.scale),
            });
            probability = self.model.estimator.interpolate(own, context.backoff.into(), probability);
            if longer.is_some_and(|ngram| ngram.kept > 0.0 || self.model.state.has_counts()) {
                ngram_length = length;
            }
            if longer.is_some_and(|ngram| ngram.is_context) {
                kept = length;
            }
        }
        let (log10, state) = (self.model.estimator.log10(probability), State::of(&ids[last + 1 - kept..=last]));
        Ok(Step { log10, ngram_length, unknown: id == UNKNOWN_ID, state })
    }

    #[inline]
    fn known(&mut self, ngram: &[u32]) -> Result<Option<Known>> {
        let key = (ngram.len() as u8, padded(ngram));
        if let Some(&known) = self.recent.get(&key) {
            return Ok(known);
        }
        let known = self.read(ngram)?;
        if self.recent.len() >= self.most_recent {
            self.recent.clear();
        }
        self.recent.insert(key, known);
        Ok(known)
    }

    fn read(&mut self, ngram: &[u32]) -> Result<Option<Known>> {
        let (model, mut key) = (&self.model, padded::<MAX_ORDER>(ngram));
        let key = &mut key[..ngram.len()];
        swap_first_two(key);
        let node = match *key {
            [id] => Some(model.estimator.unigram(id, self.unigrams.get(key)?)),
            _ => model.estimator.node(key.len(), self.ngrams.get(key)?),
        };
        let Some(node) = node else { return Ok(None) };
        let is_context = match model.state.has_counts() {
            _ if key.len() == model.order => false,
            true => node.scale > 0.0,
            false => node.backoff != 1.0 || model.has_successors(key)?,
        };
        Ok(Some(Known { kept: node.kept, scale: node.scale, backoff: node.backoff as f32, is_context }))
    }
}

impl NgramModel {
    /// Whether any longer n-gram starts with that of this key.
    fn has_successors(&self, key: &[u32]) -> Result<bool> {
        let mut longer = self.cursor(if key.len() == 1 { &SUCCESSORS } else { &NGRAMS }, Caching::Keep);
        longer.seek(&[key, &[0]].concat())?;
        Ok(longer.key().is_some_and(|longer| longer.starts_with(key)))
    }
}

impl fmt::Debug for StateScorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateScorer").field("order", &self.order()).finish_non_exhaustive()
    }
}
