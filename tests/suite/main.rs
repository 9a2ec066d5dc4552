//! Tests through the public API and the real binary.

mod commands;
mod connectives;
mod coref;
mod crashes;
mod eval;
mod faults;
mod following;
mod ingesting;
mod language;
mod merging;
mod mixing;
mod naive_arpa;
mod naive_kneser_ney;
mod ngram_files;
mod ngrams;
mod pmi;
mod report;
mod roles;
mod schema;
mod serve;
mod snapshots;
mod stores;
mod support;
mod vector_files;
mod vectors;
mod views;
