//! Tests through the public API and the real binary.

mod connectives;
mod language;
mod support;
mod views;
