//! Tests through the public API and the real binary.

mod commands;
mod connectives;
mod language;
mod naive_kneser_ney;
mod ngrams;
mod roles;
mod support;
mod views;
