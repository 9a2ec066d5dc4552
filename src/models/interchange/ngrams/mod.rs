//! Files of n-grams: ARPA models, and raw counts.

mod arpa_reader;
mod arpa_text;
mod writer;

pub(crate) use arpa_reader::read_arpa;
pub(crate) use writer::NgramWriter;
