//! How work below the public API reaches the store that it was called on.

use crate::english::ParserChoice;
use crate::storage::{Db, Scope, Writer};
use crate::support::budget::Budget;
use crate::support::error::Result;
use crate::support::monitor::Monitor;

/// A store that can be opened, with the budgets, monitor and parser that its user chose. Long jobs take this in place of an
/// open store, so that they hold the writer's lock only while they write.
pub(crate) trait StoreAccess {
    /// The store as it was last published.
    fn reader(&self, scope: Scope) -> Result<Db>;

    /// Takes the store's lock.
    #[cfg(store)]
    fn writer(&self) -> Result<Writer>;

    /// Fails if the store is a snapshot, which can only be read.
    fn require_writable(&self) -> Result<()>;

    fn query_budget(&self) -> Budget;

    fn writing_budget(&self) -> Budget;

    fn monitor(&self) -> &Monitor;

    fn parser(&self) -> &ParserChoice;
}
