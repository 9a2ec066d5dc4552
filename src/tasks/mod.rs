//! Jobs that use models: evaluation, the comparative report, discourse senses and coreference features.

pub(crate) mod coref;
pub(crate) mod eval;
pub(crate) mod plot;
pub(crate) mod report;
pub(crate) mod senses;
