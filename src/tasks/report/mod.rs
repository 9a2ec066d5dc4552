//! The study of Peng and Roth 2016: which models it compares, its statistics, and its page.

mod bootstrap;
mod cache;
mod grid;
mod html;
mod mixing;
mod page;
mod paper;
mod results;
mod split;

pub(crate) use bootstrap::{Groups, RESAMPLES};
pub(crate) use cache::{Cache, write_whole};
pub(crate) use grid::{Family, Member, System, VIEWS, Variant};
pub(crate) use mixing::{MAX_FITTING_TOKENS, fit_weight};
pub(crate) use page::page;
pub use results::{Estimate, Finding};
pub(crate) use results::{Loss, Measured, Results, Settings, TestResults, ViewResults, Vocabulary};
pub(crate) use split::{DEVELOPMENT_SHARE, held_out};
