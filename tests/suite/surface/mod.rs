//! What is promised for good, held to the records in `tests/surface`. `tools/record-surface` rewrites those.

mod help;
mod http;
mod json;
mod layers;
mod rust;
mod source;

use std::path::Path;

#[track_caller]
fn assert_recorded(name: &str, text: &str) {
    expect_test::expect_file![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/surface").join(name)].assert_eq(text);
}
