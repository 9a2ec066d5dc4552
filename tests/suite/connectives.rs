//! The shipped connective weights on real text.

use needs::needs;

use crate::support::{Sandbox, corpus};

#[needs(corpora)]
#[test]
fn connectives_are_found_in_every_genre_of_gum() {
    let gum = corpus("gum/gum-dev");
    let figures = Sandbox::new().json(&format!("annotator eval connectives '{}/dep'", gum.display()));
    assert!(figures["f1"].as_f64().unwrap() >= 88.0, "{figures}");
}
