//! From stored entries to probabilities: p(w | h) = (a(hw) − D) / S(h) + b(h) p(w | h′).
//!
//! An imported model follows the backoff rule instead: p(w | h) is stored, or else it is b(h) p(w | h′).

use super::backoff::{self, ROOT};
use super::codebook::Codebook;
use super::discounts::Discounts;
use super::entry::Entry;
use super::{MAX_ORDER, NgramState};
use crate::models::lexicon::UNKNOWN_ID;
use crate::storage::Numbers;

/// An n-gram's part in the formula, both as hw and as h.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// a − D. For a unigram, its whole probability.
    pub kept: f64,
    /// 1 / S
    pub scale: f64,
    /// b
    pub backoff: f64,
}

impl Node {
    pub const UNSEEN: Self = Self { kept: 0.0, scale: 0.0, backoff: 1.0 };
}

pub(super) struct Estimator {
    /// By order, from 1; one more than can be needed, for the highest order's entries as contexts.
    discounts: [Discounts; MAX_ORDER + 1],
    /// 1 / S of the empty context.
    unigram_scale: f64,
    /// b / V of the empty context, which every unit gets.
    uniform_share: f64,
    /// Whether nodes are those of [`backoff`], which hold a root of each number.
    is_backoff: bool,
    /// By order, from 1.
    codebooks: Vec<[Codebook; 2]>,
}

impl Estimator {
    /// `units` leaves out `<unk>` and `</s>`, which count in V.
    pub fn new(state: &NgramState, units: u64) -> Self {
        let of_order =
            |order: usize| state.orders.get(order).and_then(Discounts::estimate).unwrap_or(Discounts::FALLBACK);
        let discounts: [Discounts; MAX_ORDER + 1] = std::array::from_fn(of_order);
        let [once, twice, more @ ..] = state.orders[0].0.map(|ngrams| ngrams as f64);
        let unigram_scale = 1.0 / state.unigram_total as f64;
        let uniform_share = discounts[0].freed([once, twice, more.iter().sum()]) * unigram_scale / (units as f64 + 2.0);
        Self { discounts, unigram_scale, uniform_share, is_backoff: !state.has_counts(), codebooks: state.codebooks() }
    }

    /// The node of an n-gram of this order, or `None` if it was never seen.
    #[inline(always)]
    pub fn node(&self, order: usize, stored: Numbers) -> Option<Node> {
        let entry = Entry(stored);
        (entry.count() > 0).then(|| self.seen(order, entry))
    }

    #[inline(always)]
    fn seen(&self, order: usize, entry: Entry) -> Node {
        if self.is_backoff {
            let books = &self.codebooks[order - 1];
            return backoff::node([0, 1].map(|field| books[field].number(entry.0[field])));
        }
        let (kept, total) = (self.discounts[order - 1].kept(entry.count()), entry.total());
        if total == 0.0 {
            return Node { kept, ..Node::UNSEEN };
        }
        let scale = 1.0 / total;
        Node { kept, scale, backoff: (self.discounts[order].freed(entry.successors()) + entry.pruned()) * scale }
    }

    /// Whether an entry of `successors` leaves its probability to the bigram's entry in `ngrams`.
    #[inline]
    pub fn defers(&self, stored: &Numbers) -> bool {
        self.is_backoff && self.codebooks[1][0].number(stored[0]) == backoff::FILLED_IN
    }

    /// `<s>` has no probability, and `<unk>` has some even if it was never counted.
    #[inline]
    pub fn unigram(&self, id: u32, stored: Numbers) -> Node {
        let entry = Entry(stored);
        let node = self.seen(1, entry);
        if self.is_backoff {
            return node;
        }
        let is_in_vocabulary = entry.count() > 0 || id == UNKNOWN_ID;
        Node { kept: if is_in_vocabulary { node.kept * self.unigram_scale + self.uniform_share } else { 0.0 }, ..node }
    }

    /// p(w | h), from hw's `kept` times h's `scale`, h's `backoff`, and p(w | h′).
    #[inline]
    pub fn interpolate(&self, own: f64, backoff: f64, shorter: f64) -> f64 {
        if self.is_backoff && own > 0.0 { own } else { own + backoff * shorter }
    }

    fn root(&self) -> f64 {
        if self.is_backoff { ROOT.into() } else { 1.0 }
    }

    /// The log10 of the probability or backoff weight that a number made of nodes stands for.
    #[inline]
    pub fn log10(&self, number: f64) -> f64 {
        number.ln() * (std::f64::consts::LOG10_E * self.root())
    }

    pub fn of_log10(&self, log10: f64) -> f64 {
        10f64.powf(log10 / self.root())
    }

    /// Turns numbers made of nodes into what they stand for.
    pub fn undo_root(&self, numbers: &mut [f64]) {
        if self.is_backoff {
            numbers.iter_mut().for_each(|number| *number = number.powi(ROOT));
        }
    }
}
