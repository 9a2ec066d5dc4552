//! Pruning an imported model, which has no counts, by how much each n-gram changes its predictions (after Stolcke 1998).
//!
//! A count of t keeps the 1 / (t + 1)² of an order that matter most, which is about the share of a text's bigrams that
//! occur more than t times. An n-gram that is kept keeps its prefix and its suffix. So no kept probability changes, and a
//! context's new backoff weight follows from the whole model's probabilities alone.

use super::backoff::{BackoffBuilder, Weights};
use super::{MAX_ORDER, NgramModel, NgramState, swap_first_two};
use crate::models::family::Thresholds;
use crate::models::lexicon::{END_ID, Lexicon, START_ID, Sequences};
use crate::storage::{Db, Tables, compare_keys};
use crate::support::error::{Error, Result};
use crate::support::monitor::Monitor;
use crate::support::sort::{Layout, RecordSorter, ScratchSpace, bits_for};

/// About so many n-grams of an order decide how much one must matter.
const SAMPLE: u64 = 1 << 15;
/// What an id takes while its batch is scored.
const BYTES_PER_ID: usize = 64;

/// An n-gram hw, with what the whole model says of it.
struct Rated<'a> {
    ngram: &'a [u32],
    weights: Weights,
    /// p(w | h) and p(w | h′).
    own: f64,
    shorter: f64,
    /// p(h) times the relative entropy between those two.
    gain: f64,
}

/// Visits every `stride`th n-gram of an order, in the order of [`NgramModel::for_each_ngram`].
fn for_each_rated(
    model: &NgramModel,
    (order, stride): (usize, u64),
    bytes: usize,
    monitor: &Monitor,
    mut visit: impl FnMut(Rated) -> Result<()>,
) -> Result<()> {
    // Sequences start as often as they end.
    let start = model.score_batch(&Sequences { ids: vec![END_ID], ends: vec![1] })?[0];
    let mut rate = |batch: Sequences, backoffs: Vec<f64>| {
        let log10s = model.score_batch(&batch)?;
        // Each n-gram is followed by its suffix.
        let rows = batch.ids.chunks(2 * order - 1).zip(log10s.chunks(2 * order - 1));
        rows.zip(backoffs).try_for_each(|((ids, log10s), backoff)| {
            let context = log10s[..order - 1].iter().sum::<f64>() + if ids[0] == START_ID { start } else { 0.0 };
            let weights = Weights { probability: log10s[order - 1].min(0.0), backoff };
            let [context, own, shorter] = [context, log10s[order - 1], log10s[2 * order - 2]].map(|it| 10f64.powf(it));
            let gain = context * (own * (own / shorter).ln() - own + shorter);
            visit(Rated { ngram: &ids[..order], weights, own, shorter, gain })
        })
    };
    let (mut batch, mut backoffs, mut listed) = (Sequences::default(), Vec::new(), 0u64);
    model.for_each_ngram(order, monitor, |ngram, backoff| {
        if listed.is_multiple_of(stride) {
            batch.push(ngram.iter().copied());
            batch.push(ngram[1..].iter().copied());
            backoffs.push(backoff);
        }
        listed += 1;
        if batch.ids.len() * BYTES_PER_ID < bytes {
            return Ok(());
        }
        rate(std::mem::take(&mut batch), std::mem::take(&mut backoffs))
    })?;
    rate(batch, backoffs)
}

/// The gain that an n-gram of this order must exceed under a count of `threshold`. `None` if all are kept.
fn least_gain(
    model: &NgramModel,
    order: usize,
    threshold: u64,
    bytes: usize,
    monitor: &Monitor,
) -> Result<Option<f64>> {
    if threshold == 0 {
        return Ok(None);
    }
    let (mut gains, stride) = (Vec::new(), model.state.ngrams[order - 1] / SAMPLE + 1);
    for_each_rated(model, (order, stride), bytes, monitor, |rated| {
        gains.push(rated.gain);
        Ok(())
    })?;
    gains.sort_unstable_by(|a, b| b.total_cmp(a));
    Ok(gains.get((gains.len() as f64 / (threshold as f64 + 1.0).powi(2)) as usize).copied())
}

/// The key by which [`NgramModel::for_each_ngram`] lists an n-gram.
fn listing_key(ngram: &[u32]) -> [u32; MAX_ORDER] {
    let mut key = [0; MAX_ORDER];
    key[..ngram.len()].copy_from_slice(ngram);
    if ngram.len() > 2 {
        swap_first_two(&mut key);
    }
    key
}

/// The n-grams of one order that longer ones need. With each come two floats, `scale` and `shift`: a backoff weight b
/// becomes b × scale + shift. Both are zero where it is needed only as a suffix.
struct Needed(RecordSorter);

impl Needed {
    fn new(model: &NgramModel, order: usize, space: ScratchSpace) -> Self {
        let ids = std::iter::repeat_n(bits_for(model.lexicon.state.id_bound.into()), order.max(1));
        Self(RecordSorter::new(Layout::new(ids, [32, 32]), space))
    }

    fn push(&mut self, ngram: &[u32], change: [f64; 2]) -> Result<()> {
        self.0.push(&listing_key(ngram)[..ngram.len()], &change.map(|number| (number as f32).to_bits().into()))
    }
}

/// The sums over the successors of one context.
#[derive(Default)]
struct Context {
    ids: Vec<u32>,
    keeps_any: bool,
    /// Of p(w | h′), for all of them.
    shorter: f64,
    /// Of p(w | h) and p(w | h′), for those that are dropped.
    dropped_own: f64,
    dropped_shorter: f64,
}

impl Context {
    /// The units that now back off keep the probability that they had in all.
    fn close(self, needed: &mut Needed) -> Result<()> {
        let unlisted = (1.0 - self.shorter).max(0.0);
        let whole = unlisted + self.dropped_shorter;
        let change = if self.dropped_shorter > 0.0 { [unlisted / whole, self.dropped_own / whole] } else { [1.0, 0.0] };
        if self.keeps_any { needed.push(&self.ids, change) } else { Ok(()) }
    }
}

/// Writes a pruned copy of an imported model's own tables into `target`, and returns its state and those.
pub(super) fn prune_imported(
    model: &NgramModel,
    thresholds: Thresholds,
    target: &Db,
    space: &ScratchSpace,
    monitor: &Monitor,
) -> Result<(NgramState, Tables)> {
    let mut builder = BackoffBuilder::new(model.order, model.lexicon.state.id_bound, space.clone());
    let (mut needed, bytes) = (Needed::new(model, model.order, space.part(8)), space.bytes / 4);
    for order in (1..=model.order).rev() {
        monitor.progress("pruning", (model.order - order) as u64, Some(model.order as u64), "")?;
        let least_gain = least_gain(model, order, thresholds.of(order), bytes, monitor)?;
        let sorted = std::mem::replace(&mut needed, Needed::new(model, order - 1, space.part(8))).0.finish()?;
        let (mut needs, mut context) = (sorted.reader()?, Context::default());
        for_each_rated(model, (order, 1), bytes, monitor, |Rated { ngram, mut weights, own, shorter, gain }| {
            let (key, mut other) = (listing_key(ngram), [0; MAX_ORDER]);
            let (mut is_kept, mut backoff) = (least_gain.is_none_or(|least| gain > least), 0.0);
            while let Some(record) = needs.peek() {
                needs.layout.ids(record, &mut other[..order]);
                if compare_keys(&other, &key).is_gt() {
                    break;
                }
                let float = |field| f64::from(f32::from_bits(needs.layout.field(record, order + field) as u32));
                (is_kept, backoff) = (true, backoff + 10f64.powf(weights.backoff) * float(0) + float(1));
                needs.advance()?;
            }
            if order > 1 {
                if context.ids != ngram[..order - 1] {
                    let next = Context { ids: ngram[..order - 1].to_vec(), ..Context::default() };
                    std::mem::replace(&mut context, next).close(&mut needed)?;
                }
                context.shorter += shorter;
                context.keeps_any |= is_kept;
                if is_kept {
                    needed.push(&ngram[1..], [0.0; 2])?;
                } else {
                    context.dropped_own += own;
                    context.dropped_shorter += shorter;
                }
            }
            // A context without successors backs off wholly.
            weights.backoff = if backoff > 0.0 { backoff.log10() } else { 0.0 };
            if is_kept { builder.push(ngram, weights, 0) } else { Ok(()) }
        })?;
        context.close(&mut needed)?;
    }
    let mut lexicon = Lexicon { db: target.clone(), tables: Tables::new(), state: model.lexicon.state.clone() };
    let state = builder.finish(&mut lexicon, monitor, |_, _| Error::Damaged("an n-gram is stored twice".into()))?;
    Ok((state, lexicon.tables))
}
