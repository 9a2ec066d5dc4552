//! `#[needs(corpora, kenlm, spacy, reader)]` on a test adds `#[ignore = "…"]` if any of those is missing. In CI it adds nothing,
//! so the test runs and fails.
//!
//! Rust's test runner cannot skip a test at run time, so the decision is made when the tests are compiled. A build script
//! could make it too, but would rebuild the whole library whenever one of the variables changed.

mod places;

use std::path::Path;

use proc_macro::{TokenStream, TokenTree};

/// Cargo compiles the tests again when a variable changes that they read with `option_env!`.
const VARIABLES: [&str; 6] = ["CI", "SEMLM_DATA", "SEMLM_PEERS", "SEMLM_PYTHON", "SEMLM_CACHE", "SEMLM_ARM_READER"];

#[proc_macro_attribute]
pub fn needs(names: TokenStream, test: TokenStream) -> TokenStream {
    let names = names.into_iter().filter(|token| matches!(token, TokenTree::Ident(_)));
    let missing: Vec<_> = names.filter_map(|name| missing(&name.to_string())).collect();
    let mut added = VARIABLES.map(|name| format!("const _: Option<&str> = option_env!({name:?});")).concat();
    if !missing.is_empty() && !std::env::var("CI").is_ok_and(|value| value == "true") {
        added += &format!("#[ignore = {:?}]", missing.join("; "));
    }
    let mut output: TokenStream = added.parse().expect("the added code is valid");
    output.extend(test);
    output
}

/// Why a test that needs this cannot run, if it cannot.
fn missing(name: &str) -> Option<String> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in tests/");
    let (what, path, variable) = match name {
        "corpora" => ("the corpora", places::corpora(repository), "SEMLM_DATA"),
        "kenlm" => ("KenLM", places::kenlm().join("query"), "SEMLM_PEERS"),
        "spacy" => ("spaCy", places::spacy(), "SEMLM_PYTHON"),
        "reader" => ("the reader for aarch64", places::reader(), "SEMLM_ARM_READER"),
        _ => panic!("a test can need corpora, kenlm, spacy or reader, not {name}"),
    };
    (!path.exists()).then(|| format!("needs {what} at {} (or set {variable})", path.display()))
}
