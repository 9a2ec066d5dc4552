//! Jobs that use models: extraction, evaluation, the comparative report, discourse senses and coreference.

mod classifier;
pub(crate) mod coref;
pub(crate) mod eval;
pub(crate) mod extraction;
pub(crate) mod features;
pub(crate) mod plot;
pub(crate) mod report;
pub(crate) mod senses;
