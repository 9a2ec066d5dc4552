//! Language models: the families, what they share, and what is done with a model of any family.
//!
//! | | |
//! |---|---|
//! | `query`, `lifecycle` | ask, train, import and check a model, whatever its family |
//! | `registry` | finds the family of a kind of model |
//! | `ngram`, `pmi`, `embed`, `index` | one family each |
//! | `family` | the trait that a family implements, and the record that every model has |
//! | `scoring`, `lexicon`, `projection`, `interchange` | parts that families share |

mod access;
mod embed;
pub(crate) mod family;
pub(crate) mod index;
pub(crate) mod interchange;
pub(crate) mod lexicon;
pub(crate) mod lifecycle;
mod ngram;
mod pmi;
pub(crate) mod projection;
pub(crate) mod query;
mod registry;
pub(crate) mod scoring;

pub(crate) use access::StoreAccess;
