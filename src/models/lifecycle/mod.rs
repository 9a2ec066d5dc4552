//! What happens to a stored model of any family: it is trained or imported, described, checked, shipped and dropped.

mod import;
mod info;
mod options;
mod snapshot;
mod train;
mod upkeep;

pub use import::ImportOptions;
pub(crate) use import::import;
pub use info::ModelInfo;
pub(crate) use options::Definition;
pub use options::TrainOptions;
pub(crate) use snapshot::{prune_models, quantise_models, ship_model, warn_of_removed};
pub(crate) use train::{purge_model, train, update_model};
pub(crate) use upkeep::{drop_model, fold_model, verify_model};
