//! What each schema version stored, in `tests/stores`, still opens, gives the same answers and takes updates.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::stores::listing;
use crate::support::Sandbox;

/// A migrated copy of each version's folder, up to the current one.
fn versions() -> impl Iterator<Item = Sandbox> {
    let empty = Sandbox::new();
    empty.pipe("ingest store - --format sequences", "a");
    (1..=empty.json("info store")["schema"].as_u64().unwrap()).map(|version| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stores/v{version}"));
        let sandbox = Sandbox::new();
        for file in listing(&folder).into_keys().filter(|path| path.is_file()) {
            sandbox.write(file.strip_prefix(&folder).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        assert_eq!(sandbox.json("migrate store")["schema_before"], version);
        sandbox
    })
}

/// A later release may add keys, and another processor rounds otherwise.
fn agrees(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(_), Value::Object(keys)) => keys.iter().all(|(key, wanted)| agrees(&found[key], wanted)),
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(found, wanted)| agrees(found, wanted))
        }
        (Value::Number(_), Value::Number(_)) => (found.as_f64().unwrap() - wanted.as_f64().unwrap()).abs() < 1e-5,
        _ => found == wanted,
    }
}

#[test]
fn stores_and_snapshots_give_their_recorded_answers() {
    for sandbox in versions() {
        let info = sandbox.json("info store");
        let kinds = info["models"].as_object().unwrap().values().map(|model| model["kind"].as_str().unwrap());
        assert_eq!(kinds.sorted().dedup().join(" "), "cbow coref lbl ngram pmi senses skipgram vectors");
        for line in sandbox.read("answers.jsonl").lines() {
            let recorded: Value = serde_json::from_str(line).unwrap();
            let command = recorded["command"].as_str().unwrap();
            for command in [command, &command.replace(" store ", " store.semlm ")].into_iter().dedup() {
                let found = json!(sandbox.json_lines(command, ""));
                assert!(agrees(&found, &recorded["answer"]), "{command}\n{found}\n{}", recorded["answer"]);
            }
        }
    }
}

#[test]
fn stores_and_restored_snapshots_go_on_where_they_were() {
    for sandbox in versions() {
        sandbox.run("restore store.semlm restored");
        sandbox.append("log.seq", "ing\n");
        for store in ["store", "restored"] {
            let sequences = || sandbox.json(&format!("info {store}"))["views"]["tokens"]["sequences"].clone();
            let before = sequences();
            sandbox.run(&format!("ingest {store} log.seq --train ngram --train pmi --train cbow"));
            assert_eq!(sequences(), before, "only the unfinished line is completed");
            sandbox.run(&format!("train {store} anew --view tokens --min-count 2"));
            let [updated, anew] = ["ngram", "anew"].map(|model| sandbox.run(&format!("score {store} {model} log.seq")));
            assert_eq!(updated, anew);
            sandbox.run(&format!("ingest {store} asked.conllu --train frames --train lbl --train skipgram"));
            sandbox.run(&format!("verify {store}"));
        }
    }
}
