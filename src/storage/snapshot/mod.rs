//! Snapshots, which hold a store's records in one [container](super::container), and patches from one to the next.
//!
//! A snapshot holds keys and values, never file names, so nothing in it decides where anything is written.

mod apply;
mod cache;
mod format1;
#[cfg(store)]
mod pack;
#[cfg(store)]
mod patch;
mod recipe;
#[cfg(store)]
mod restore;

pub(crate) use apply::apply;
#[cfg(store)]
pub(crate) use pack::Contents;
