//! The study of Peng and Roth 2016: which models it compares, its statistics, and its page.

mod bootstrap;
mod cache;
mod departures;
mod grid;
mod html;
mod mixing;
mod page;
mod paper;
mod results;
mod run;
mod shortage;
mod split;
mod study;
mod summary;
mod terms;

pub use results::{Estimate, Finding};
pub(crate) use run::report;
pub use run::{Report, ReportOptions};
