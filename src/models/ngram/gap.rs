//! The exact weight of every unit in a gap, in one pass in id order.
//!
//! A filler w weighs p(w | left) times the probability of each unit after it that has w in its context. Most units
//! were never seen beside either neighbour, and weigh a constant times their own p(w) b(w). The others are the
//! successors of the left neighbour and the predecessors of the right one, which are two ranges of the tables.

use super::estimator::Node;
use super::{MAX_ORDER, NGRAMS, NgramModel, SUCCESSORS, UNIGRAMS, swap_first_two};
use crate::models::lexicon::{Sequences, UNKNOWN_ID};
use crate::models::scoring::Gap;
use crate::storage::{Caching, Cursor, Grams, Numbers};
use crate::support::error::Result;

const MAX_WALKED: usize = 8;
pub(super) const BLOCK_UNITS: usize = 2048;
pub(super) const BLOCK_BYTES: usize = BLOCK_UNITS * 3 * size_of::<f32>();

/// The unigram nodes of consecutive ids.
pub(super) struct UnitBlock {
    probabilities: Vec<f32>,
    scales: Vec<f32>,
    backoffs: Vec<f32>,
}

impl UnitBlock {
    fn set(&mut self, index: usize, node: Node) {
        self.probabilities[index] = node.kept as f32;
        self.scales[index] = node.scale as f32;
        self.backoffs[index] = node.backoff as f32;
    }

    #[inline]
    fn get(&self, index: usize) -> Node {
        let (kept, scale, backoff) = (self.probabilities[index], self.scales[index], self.backoffs[index]);
        Node { kept: kept.into(), scale: scale.into(), backoff: backoff.into() }
    }
}

/// The bigrams whose keys start with one id, by their other id.
struct Neighbours<'a> {
    cursor: Cursor<'a, Grams>,
    of: u32,
    /// The current neighbour, or `u32::MAX` past the last.
    id: u32,
}

impl<'a> Neighbours<'a> {
    fn new(cursor: Cursor<'a, Grams>, of: Option<&u32>) -> Result<Self> {
        let mut neighbours = Self { cursor, of: of.copied().unwrap_or(0), id: u32::MAX };
        if of.is_some() {
            neighbours.seek(0)?;
        }
        Ok(neighbours)
    }

    #[inline]
    fn seek(&mut self, id: u32) -> Result<()> {
        self.cursor.seek(&[self.of, id])?;
        self.note_id();
        Ok(())
    }

    #[inline]
    fn advance(&mut self) -> Result<()> {
        self.cursor.advance()?;
        self.note_id();
        Ok(())
    }

    #[inline]
    fn note_id(&mut self) {
        self.id = match self.cursor.key() {
            Some(&[of, id, ..]) if of == self.of => id,
            _ => u32::MAX,
        };
    }

    #[inline]
    fn entry_of(&self, id: u32) -> Numbers {
        if self.id == id { self.cursor.value() } else { Numbers::default() }
    }
}

/// One gap's pass.
struct Filling<'a> {
    model: &'a NgramModel,
    /// The left context, the filler and the right context.
    text: Vec<u32>,
    before: usize,
    after: usize,
    /// The nodes of the last 1, 2, … units of the left context, as far as they were seen.
    contexts: Vec<Node>,
    /// The probability of each unit of the right context, given only those before it there. Weights are relative to
    /// these.
    bases: Vec<f64>,
    successors: Neighbours<'a>,
    predecessors: Neighbours<'a>,
    /// The key of the longest n-gram that can start at the gap.
    path: Vec<u32>,
    /// The filler's entries with 1, 2, … units after it, and how many of them are set.
    starting_entries: [Numbers; MAX_ORDER],
    starting: usize,
    /// For the n-grams that start 1, 2, … units before the gap.
    cursors: Vec<Cursor<'a, Grams>>,
}

impl<'a> Filling<'a> {
    fn new(model: &'a NgramModel, gap: Gap) -> Result<Self> {
        let left = &gap.left[gap.left.len().saturating_sub(model.order - 1)..];
        let right = &gap.right[..gap.right.len().min(model.order - 1)];
        let cursor = |table| model.cursor(table, Caching::Keep);
        let mut contexts = Vec::new();
        for length in 1..=left.len() {
            let mut key = left[left.len() - length..].to_vec();
            swap_first_two(&mut key);
            let node = match key[..] {
                [id] => Some(model.estimator.unigram(id, cursor(&UNIGRAMS).get(&key)?)),
                _ => model.estimator.node(length, cursor(&NGRAMS).get(&key)?),
            };
            let Some(node) = node else { break };
            contexts.push(node);
        }
        let bases = model.score_batch(&Sequences { ids: right.to_vec(), ends: vec![right.len()] })?;
        Ok(Self {
            model,
            text: [&left[left.len() - contexts.len()..], &[0], right].concat(),
            before: contexts.len(),
            after: right.len(),
            bases: bases.into_iter().map(|log10| model.estimator.of_log10(log10)).collect(),
            successors: Neighbours::new(cursor(&SUCCESSORS), left.last())?,
            predecessors: Neighbours::new(cursor(&NGRAMS), right.first())?,
            path: right.iter().take(1).chain(&[0]).chain(right.iter().skip(1)).copied().collect(),
            starting_entries: Default::default(),
            starting: 0,
            cursors: contexts.iter().map(|_| cursor(&NGRAMS)).collect(),
            contexts,
        })
    }

    /// Replaces the weights of this block's neighbours of either side.
    fn weigh_neighbours(&mut self, first: u32, units: &UnitBlock, weights: &mut [f64]) -> Result<()> {
        loop {
            let id = self.successors.id.min(self.predecessors.id);
            let index = id.wrapping_sub(first) as usize;
            let Some(weight) = weights.get_mut(index) else { return Ok(()) };
            self.starting = 0;
            if self.predecessors.id == id {
                self.pass_predecessor(id)?;
            }
            *weight = self.weigh(id, units.get(index))?;
            if self.successors.id == id {
                self.successors.advance()?;
            }
        }
    }

    /// Notes the entries of the n-grams that start with this predecessor, and moves to the next. Most have only a few
    /// entries below them, which are quicker to walk than to search.
    #[inline(always)]
    fn pass_predecessor(&mut self, id: u32) -> Result<()> {
        self.path[1] = id;
        let (path, cursor) = (&self.path[..], &mut self.predecessors.cursor);
        for _ in 0..MAX_WALKED {
            let Some(key) = cursor.key().filter(|key| key.get(1) == Some(&id) && key[0] == path[0]) else {
                self.predecessors.note_id();
                return Ok(());
            };
            if key.len() == self.starting + 2 && key.len() <= path.len() && key.iter().zip(path).all(|(a, b)| a == b) {
                self.starting_entries[self.starting] = cursor.value();
                self.starting += 1;
            }
            cursor.advance()?;
        }
        while self.starting < self.after {
            self.starting_entries[self.starting] = cursor.get(&path[..self.starting + 2])?;
            self.starting += 1;
        }
        self.predecessors.seek(id + 1)
    }

    /// The n-gram of the filler with so many units before and after it.
    #[inline(always)]
    fn node(&mut self, id: u32, before: usize, after: usize) -> Result<Option<Node>> {
        let stored = match (before, after) {
            (1, 0) if !self.model.estimator.defers(&self.successors.entry_of(id)) => self.successors.entry_of(id),
            (0, _) if after > self.starting => return Ok(None),
            (0, _) => self.starting_entries[after - 1],
            _ => {
                let (mut key, ngram) = ([0; MAX_ORDER], &self.text[self.before - before..=self.before + after]);
                key.iter_mut().zip(ngram).for_each(|(to, from)| *to = *from);
                swap_first_two(&mut key);
                self.cursors[before - 1].get(&key[..ngram.len()])?
            }
        };
        Ok(self.model.estimator.node(before + 1 + after, stored))
    }

    #[inline(always)]
    fn weigh(&mut self, id: u32, unigram: Node) -> Result<f64> {
        let model = self.model;
        self.text[self.before] = id;
        // The n-grams that end at the unit last predicted, by how far before the gap they start. An n-gram can have
        // been seen only if its prefix and its suffix were.
        let (mut nodes, mut seen) = ([unigram; MAX_ORDER], 1);
        let mut weight = unigram.kept;
        for (before, slot) in (1..=self.before).zip(&mut nodes[1..]) {
            let node = if seen == before { self.node(id, before, 0)? } else { None };
            seen += usize::from(node.is_some());
            *slot = node.unwrap_or(Node::UNSEEN);
            let context = self.contexts[before - 1];
            weight = model.estimator.interpolate(slot.kept * context.scale, context.backoff, weight);
        }
        for after in 1..=self.after {
            let contexts = std::mem::take(&mut seen).min(model.order - after);
            if contexts == 0 {
                break;
            }
            let mut probability = self.bases[after - 1];
            for (before, slot) in nodes[..contexts].iter_mut().enumerate() {
                let node = if seen == before { self.node(id, before, after)? } else { None };
                seen += usize::from(node.is_some());
                let context = std::mem::replace(slot, node.unwrap_or(Node::UNSEEN));
                probability = model.estimator.interpolate(slot.kept * context.scale, context.backoff, probability);
            }
            weight *= probability / self.bases[after - 1];
        }
        Ok(weight)
    }
}

impl NgramModel {
    pub(super) fn weigh_gap(&self, gap: Gap, sink: &mut dyn FnMut(u32, &mut [f64]) -> Result<()>) -> Result<()> {
        let mut filling = Filling::new(self, gap)?;
        let left_backoff: f64 = filling.contexts.iter().map(|context| context.backoff).product();
        let (mut unigrams, mut weights) = (self.cursor(&UNIGRAMS, Caching::Skip), Vec::with_capacity(BLOCK_UNITS));
        for (block, first) in (0..self.lexicon.state.id_bound).step_by(BLOCK_UNITS).enumerate() {
            let decoded;
            let units = match self.unit_blocks.get(block).map(|cached| (cached, cached.get())) {
                Some((_, Some(units))) => units,
                Some((cached, None)) => {
                    let units = self.decode_units(first, &mut unigrams)?;
                    cached.get_or_init(|| units)
                }
                None => {
                    decoded = self.decode_units(first, &mut unigrams)?;
                    &decoded
                }
            };
            weights.clear();
            let alone = units.probabilities.iter().map(|&probability| left_backoff * f64::from(probability));
            if filling.after == 0 {
                weights.extend(alone);
            } else {
                weights.extend(alone.zip(&units.backoffs).map(|(weight, &backoff)| weight * f64::from(backoff)));
            }
            filling.weigh_neighbours(first, units, &mut weights)?;
            sink(first, &mut weights)?;
        }
        Ok(())
    }

    fn decode_units(&self, first: u32, unigrams: &mut Cursor<Grams>) -> Result<UnitBlock> {
        let length = BLOCK_UNITS.min((self.lexicon.state.id_bound - first) as usize);
        let mut units =
            UnitBlock { probabilities: vec![0.0; length], scales: vec![0.0; length], backoffs: vec![1.0; length] };
        if first == UNKNOWN_ID {
            units.set(0, self.estimator.unigram(UNKNOWN_ID, Numbers::default()));
        }
        unigrams.seek(&[first])?;
        while let Some(&[id]) = unigrams.key().filter(|key| (key[0].wrapping_sub(first) as usize) < length) {
            units.set((id - first) as usize, self.estimator.unigram(id, unigrams.value()));
            unigrams.advance()?;
        }
        Ok(units)
    }
}
