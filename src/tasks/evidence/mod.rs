//! Evidence from the corpus: counting and finding what it holds, and tracing that to its sentences.
//!
//! Every search reads blocks of the journal. An [index](crate::models::index) only narrows which blocks are read, or
//! counts a phrase outright, so the answers are the same with one and without.

mod automaton;
mod compare;
mod count;
mod find;
mod groups;
mod hits;
mod matcher;
#[cfg(store)]
mod overlap;
mod pattern;
mod search;
mod show;
mod tally;
mod term;
mod why;

pub use compare::{CompareOptions, Comparison, Contrast, SelectionSize};
pub use count::{Count, CountOptions, NextUnit};
pub use find::FindOptions;
pub use groups::{FieldInfo, Group};
pub(crate) use groups::{bar_chart, summarise_fields};
pub use hits::Hit;
#[cfg(store)]
pub use overlap::{Overlap, OverlapOptions};
pub(crate) use search::Search;
pub use show::ShownDocument;
pub(crate) use show::show;
pub use why::Why;
