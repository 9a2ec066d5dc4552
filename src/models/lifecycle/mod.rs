//! What happens to a stored model of any family: it is trained or imported, described, checked, shipped and dropped.

#[cfg(store)]
mod import;
mod info;
mod options;
#[cfg(store)]
mod rollback;
#[cfg(store)]
mod snapshot;
#[cfg(store)]
mod train;
mod upkeep;

#[cfg(store)]
pub use import::ImportOptions;
#[cfg(store)]
pub(crate) use import::import;
pub use info::{KeptGeneration, ModelInfo};
pub(crate) use options::Definition;
pub use options::TrainOptions;
#[cfg(store)]
pub use rollback::RolledBack;
#[cfg(store)]
pub(crate) use rollback::{roll_back, warn_of_kept_removals};
#[cfg(store)]
pub(crate) use snapshot::{prune_models, quantise_models, ship_model, warn_of_removed};
#[cfg(store)]
pub(crate) use train::{purge_model, train, update_model};
pub(crate) use upkeep::verify_model;
#[cfg(store)]
pub(crate) use upkeep::{drop_model, fold_model};
