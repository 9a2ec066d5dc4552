//! Verb senses and semantic roles on real text.

use std::path::Path;

use itertools::Itertools;
use needs::needs;
use serde_json::Value;

use crate::support::{Sandbox, corpus, spacy};

#[track_caller]
fn assert_reaches(figures: &Value, name: &str, least: f64) {
    assert!(figures[name].as_f64().unwrap() >= least, "{name} is below {least}: {figures}");
}

#[needs(corpora)]
#[test]
fn senses_and_roles_are_found_on_gold_trees() {
    let ewt = corpus("ewt/ewt-dev");
    for trees in ["derived", "up"] {
        let figures = Sandbox::new().json(&format!("annotator eval roles '{}/{trees}'", ewt.display()));
        assert_reaches(&figures, "sense_accuracy", 92.0);
        assert_reaches(&figures, "unseen_sense_accuracy", 60.0);
        assert_reaches(&figures, "numbered_f1", 89.0);
    }
}

/// The paragraphs of a CoNLL-U file.
fn prose(path: &Path) -> String {
    let content = std::fs::read_to_string(path).unwrap();
    let pieces = content
        .lines()
        .filter_map(|line| if line.starts_with("# newpar") { Some("\n\n") } else { line.strip_prefix("# text = ") });
    pieces.collect_vec().join(" ")
}

#[needs(corpora, spacy)]
#[test]
fn roles_are_found_in_what_spacy_parses() {
    let (ewt, python) = (corpus("ewt/ewt-dev"), spacy());
    let sandbox = Sandbox::new();
    let entries = walkdir::WalkDir::new(ewt.join("ud")).sort_by_file_name().into_iter().map(Result::unwrap);
    for (number, file) in entries.filter(|entry| entry.file_type().is_file()).step_by(2).enumerate() {
        sandbox.write(&format!("texts/{number}.txt"), prose(file.path()));
    }
    let output = sandbox.command("annotate texts --threads 1").env("SEMLM_PYTHON", python).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    sandbox.write("parsed.conllu", output.stdout);
    let figures = sandbox.json(&format!("annotator eval roles '{}/derived' --parsed parsed.conllu", ewt.display()));
    assert_reaches(&figures, "documents", 140.0);
    assert_reaches(&figures, "numbered_f1", 78.0);
}

#[test]
fn training_learns_the_roles_that_it_is_shown() {
    // PropBank has no such roleset, so only new weights can give it.
    let sentence = "1\tCats\tcat\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\t_\tARG2\n\
                    2\tpurr\tpurr\tVERB\tVBP\t_\t0\troot\t_\t_\tpurr.07\tV\n\n";
    let sandbox = Sandbox::new();
    sandbox.write("gold.conllu", sentence.repeat(5));
    sandbox.write("assets/rolesets.tsv", "purr\tpurr.01\t\t0:PAG\t\t0\npurr\tpurr.07\t\t2:PAG\t\t5\n");
    sandbox.write("assets/event-nouns.txt", "");
    sandbox.write("assets/word-vectors.bin", "");
    sandbox.run("annotator train roles gold.conllu --assets assets");
    for (weights, score) in [("--assets assets", 100.0), ("", 0.0)] {
        let figures = sandbox.json(&format!("annotator eval roles gold.conllu {weights}"));
        assert_eq!(["sense_accuracy", "numbered_f1", "fc_unit_f1"].map(|name| &figures[name]), [score; 3], "{figures}");
    }
}
