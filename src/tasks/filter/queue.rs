//! Hands batches from the thread that reads to the one that scores.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::support::budget::locked;

pub(super) struct Batch<T> {
    pub items: Vec<T>,
    /// How far into the input files its end is.
    pub bytes_read: u64,
}

/// Holds one batch while it fills.
pub(super) struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    batch_bytes: usize,
    /// A batch is taken once it has this many bytes.
    least_bytes: usize,
}

struct State<T> {
    batch: Batch<T>,
    bytes: usize,
    is_closed: bool,
}

/// Closes a queue when it is dropped, so that neither side waits for one that has left.
pub(super) struct Closing<'a, T>(&'a Queue<T>);

impl<T> Drop for Closing<'_, T> {
    fn drop(&mut self) {
        locked(&self.0.state).is_closed = true;
        self.0.changed.notify_all();
    }
}

impl<T> Queue<T> {
    /// A pipe is never waited for: its batch is whatever has arrived while the last one was being scored.
    pub fn new(batch_bytes: usize, is_piped: bool) -> Self {
        let state = State { batch: Batch { items: Vec::new(), bytes_read: 0 }, bytes: 0, is_closed: false };
        let least_bytes = if is_piped { 1 } else { batch_bytes };
        Self { state: state.into(), changed: Condvar::new(), batch_bytes, least_bytes }
    }

    /// Adds an item that takes so many `bytes`, and waits until there is room for more. Returns whether more are wanted.
    pub fn push(&self, item: T, bytes: usize, bytes_read: u64) -> bool {
        let mut state = locked(&self.state);
        if (state.bytes + 1..=state.bytes + bytes).contains(&self.least_bytes) {
            self.changed.notify_all();
        }
        state.batch.items.push(item);
        (state.bytes, state.batch.bytes_read) = (state.bytes + bytes, bytes_read);
        let waited = self.changed.wait_while(state, |state| state.bytes >= self.batch_bytes && !state.is_closed);
        !waited.unwrap_or_else(PoisonError::into_inner).is_closed
    }

    /// Waits for the next batch. There is none once the queue is closed and empty.
    pub fn take(&self) -> Option<Batch<T>> {
        let is_short = |state: &mut State<T>| state.bytes < self.least_bytes && !state.is_closed;
        let mut state = self.changed.wait_while(locked(&self.state), is_short).unwrap_or_else(PoisonError::into_inner);
        let (items, bytes_read) = (std::mem::take(&mut state.batch.items), state.batch.bytes_read);
        state.bytes = 0;
        self.changed.notify_all();
        (!items.is_empty()).then_some(Batch { items, bytes_read })
    }

    pub fn closing_on_drop(&self) -> Closing<'_, T> {
        Closing(self)
    }
}
