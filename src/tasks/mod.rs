//! Jobs that use models or the corpus: extraction, evaluation, stories, evidence, the comparative report, discourse senses
//! and coreference.

#[cfg(store)]
mod classifier;
#[cfg(store)]
pub(crate) mod coref;
#[cfg(store)]
pub(crate) mod eval;
pub(crate) mod evidence;
#[cfg(store)]
pub(crate) mod extraction;
#[cfg(store)]
pub(crate) mod features;
#[cfg(store)]
pub(crate) mod filter;
#[cfg(feature = "report")]
mod plot;
#[cfg(feature = "report")]
pub(crate) mod report;
#[cfg(store)]
pub(crate) mod senses;
#[cfg(store)]
pub(crate) mod stories;
