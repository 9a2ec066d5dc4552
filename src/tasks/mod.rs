//! Jobs that use models or the corpus: extraction, evaluation, stories, evidence, the comparative report, discourse senses
//! and coreference.

mod classifier;
pub(crate) mod coref;
pub(crate) mod eval;
pub(crate) mod evidence;
pub(crate) mod extraction;
pub(crate) mod features;
pub(crate) mod filter;
#[cfg(feature = "report")]
mod plot;
#[cfg(feature = "report")]
pub(crate) mod report;
pub(crate) mod senses;
pub(crate) mod stories;
