//! What happens to a stored model of any family: it is trained or imported, described, checked, shipped and dropped.

mod import;
mod info;
mod options;
mod rollback;
mod snapshot;
mod train;
mod upkeep;

pub use import::ImportOptions;
pub(crate) use import::import;
pub use info::{KeptGeneration, ModelInfo};
pub(crate) use options::Definition;
pub use options::TrainOptions;
pub use rollback::RolledBack;
pub(crate) use rollback::{roll_back, warn_of_kept_removals};
pub(crate) use snapshot::{prune_models, quantise_models, ship_model, warn_of_removed};
pub(crate) use train::{purge_model, train, update_model};
pub(crate) use upkeep::{drop_model, fold_model, verify_model};
