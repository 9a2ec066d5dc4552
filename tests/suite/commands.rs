//! `train`, `score`, `predict`, `vocab`, `info` and `drop` as a user meets them.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Sandbox, assert_contains};

const CORPUS: &str = "the cat sat on the mat\nthe dog sat on the rug\nthe cat ate\n";

fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("corpus.seq", CORPUS);
    sandbox.run("ingest store corpus.seq");
    sandbox.run("train store model --view tokens");
    sandbox
}

fn log10(sandbox: &Sandbox, flags: &str, line: &str) -> f64 {
    sandbox.json_lines(&format!("score store model {flags}"), line)[0]["log10"].as_f64().unwrap()
}

#[test]
fn info_follows_the_corpus_and_its_models() {
    let sandbox = trained();
    let info = sandbox.json("info store");
    assert_eq!((&info["schema"], &info["documents"]), (&json!(2), &json!(1)));
    assert_eq!(info["views"], json!({"tokens": {"sequences": 3, "tokens": 15}}));
    let model = &info["models"]["model"];
    let facts = ["kind", "view", "generation", "vocabulary", "ngrams", "stale"].map(|key| model[key].clone());
    assert_eq!(json!(facts), json!(["ngram", "tokens", 1, 8, [11, 13, 13], false]));
    assert_contains(&sandbox.run("info store"), "try: semlm predict store model 'the _'");

    sandbox.pipe("ingest store - --format sequences", "a bird sang\n");
    assert_eq!(sandbox.json("info store")["models"]["model"]["stale"], true);
    for _ in 0..2 {
        let model = sandbox.json("train store model");
        assert_eq!(json!([model["generation"], model["vocabulary"], model["stale"]]), json!([2, 11, false]));
    }
    sandbox.run("drop store model");
    assert_eq!(sandbox.json("info store")["models"], json!({}));
}

#[test]
fn other_options_need_fresh() {
    let sandbox = trained();
    assert_eq!(sandbox.json("train store model --view tokens --order 3 --model ngram")["generation"], 1);
    assert_contains(&sandbox.error("train store model --order 2"), "--order 3, not 2; add --fresh");
    assert_contains(&sandbox.error("train store model --lowercase"), "no --lowercase");
    assert_eq!(sandbox.json("train store model --order 2 --min-count 2 --fresh")["vocabulary"], 4);
    let again = sandbox.json("train store model --fresh");
    assert_eq!(json!([again["order"], again["min_count"], again["generation"]]), json!([2, 2, 3]));
    assert_contains(&sandbox.stderr("train store other --order 9", 2), "from 1 to 8");
    assert_contains(&sandbox.stderr("train store other --dim 9", 2), "take no --dim");
    assert_contains(&sandbox.stderr("train store a:b", 2), "cannot name a model");
}

#[test]
fn a_tiny_corpus_falls_back_with_a_warning() {
    let sandbox = trained();
    assert_contains(&sandbox.warnings("train store other"), "falling back to 0.5, 1 and 1.5");
    assert_eq!(sandbox.warnings("train store quiet --quiet"), "");
}

#[test]
fn score_gives_a_line_for_each_line_however_it_was_saved() {
    let sandbox = trained();
    let clean = sandbox.json_lines("score store model --per-token", "the cat flew\n\nthe dog\n");
    assert_eq!(clean.iter().map(|score| score["unknown"].clone()).collect::<Vec<_>>(), [1, 0, 0]);
    let tokens = clean[0]["tokens"].as_array().unwrap();
    assert_eq!(tokens.iter().map(|unit| unit["token"].clone()).collect::<Vec<_>>(), ["the", "cat", "flew", "</s>"]);
    let sum: f64 = tokens.iter().map(|unit| unit["log10"].as_f64().unwrap()).sum();
    assert!((sum - clean[0]["log10"].as_f64().unwrap()).abs() < 1e-9);

    sandbox.write("saved.seq", "\u{feff}<s> the\tcat  flew </s> \r\n\r\n\u{feff} the dog");
    assert_eq!(sandbox.json_lines("score store model saved.seq --per-token", ""), clean);
    assert_eq!(log10(&sandbox, "--no-start --no-end", "<s> the cat </s>"), log10(&sandbox, "", "the cat"));
    assert!(log10(&sandbox, "--no-end", "the") > log10(&sandbox, "--no-start --no-end", "the"));
}

#[test]
fn score_answers_a_program_that_waits() {
    let sandbox = trained();
    let mut child = sandbox.command("score store model").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut answers) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (line, unknown) in [("the cat", "\t0"), ("a b", "\t2")] {
        writeln!(stdin, "{line}").unwrap();
        assert!(answers.next().unwrap().unwrap().ends_with(unknown));
    }
    drop(answers);
    writeln!(stdin, "to a closed pipe").unwrap();
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn predict_uses_both_sides() {
    let sandbox = trained();
    let answers = sandbox.json_lines("predict store model --top 1", "the _ ate\non the _ </s>\nthe cat ate\n");
    let best: Vec<_> = answers.iter().map(|answer| answer["predictions"][0]["token"].clone()).collect();
    assert_eq!(best, ["cat", "mat", "</s>"]);
    assert_eq!(answers[0]["query"], "the _ ate");
    let all = sandbox.json("predict store model 'the _ ate' --top 0");
    assert_eq!(all["predictions"].as_array().unwrap().len(), 8);
    assert_eq!(all["predictions"][0]["token"], "cat");
    assert!(sandbox.run("predict store model 'the _ ate'").starts_with("cat\t0."));
}

#[test]
fn queries_in_senses_are_mapped_and_frames_can_be_listed_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("chains.seq", "rob.01 but arrest.01 .\nescape.01 .\nrob.01 but arrest.01 .\n");
    sandbox.run("ingest store chains.seq --view fc");
    sandbox.run("train store model --min-count 1");
    assert_eq!(sandbox.json("predict store model 'rob.01 but _'")["predictions"][0]["token"], "Arrest");
    assert_eq!(sandbox.json("predict store model rob.01")["predictions"][0]["token"], "but");
    assert_eq!(sandbox.json("predict store model rob.01 --frames")["predictions"].as_array().unwrap().len(), 3);
    sandbox.run("train store plain --min-count 1 --no-framenet --no-connectives");
    assert_eq!(sandbox.run("vocab store plain"), ".\t3\narrest.01\t2\nrob.01\t2\nescape.01\t1\n");
}

#[test]
fn vocab_lists_by_frequency() {
    let sandbox = trained();
    assert_eq!(sandbox.json_lines("vocab store model", "")[0], json!({"token": "the", "count": 5}));
    assert_eq!(sandbox.run("vocab store model ca"), "cat\t2\n");
}

#[test]
fn mistakes_get_a_clear_error_and_change_nothing() {
    let sandbox = trained();
    let before = sandbox.json("info store");
    sandbox.write("latin1.seq", b"the cat\ncaf\xe9\n");
    sandbox.write("utf16.seq", "a\0\n\0");
    sandbox.write("mac.seq", "the cat\rthe dog\r");
    sandbox.write("anchors.seq", "the cat\n\nthe <s> cat\n");
    for (command, message) in [
        ("score nowhere model", "no store at nowhere"),
        ("train nowhere model --view tokens", "no store at nowhere"),
        ("score store other", "no model called \"other\"; it has model"),
        ("drop store other", "no model called"),
        ("score store model missing.seq", "missing.seq"),
        ("score store model latin1.seq", "latin1.seq:2: this is not UTF-8"),
        ("score store model utf16.seq", "utf16.seq:1: this is not UTF-8"),
        ("score store model mac.seq", "mac.seq:1: lines end in CR alone"),
        ("ingest store mac.seq", "mac.seq:1: lines end in CR alone"),
        ("score store model anchors.seq", "anchors.seq:3: <s> may only begin"),
        ("ingest store anchors.seq", "anchors.seq:3"),
        ("predict store model '_ cat _'", "one gap"),
        ("predict store model 'cat </s> _'", "</s> only end it"),
        ("train store other --view fc", "the view fc is empty"),
    ] {
        assert_contains(&sandbox.error(command), message);
    }
    assert_eq!(sandbox.json("info store"), before);
    assert!(!sandbox.path("nowhere").exists());
}

#[test]
fn a_second_writer_is_refused_while_readers_see_what_was_published() {
    let sandbox = trained();
    let published = log10(&sandbox, "", "the cat sat");
    let store = semlm::Store::open(sandbox.path("store")).unwrap();
    let held = store.model("model").unwrap();
    // The lines are drawn while the store is locked.
    let lines = std::iter::once_with(|| {
        assert_contains(&sandbox.error("train store model --fresh"), "another process");
        assert_eq!(log10(&sandbox, "", "the cat sat"), published);
        Ok("the cat sat")
    });
    store.ingest_sequences(None, lines, &Default::default()).unwrap();
    assert_eq!(log10(&sandbox, "", "the cat sat"), published);
    sandbox.run("train store model --fresh");
    let score = |model: &semlm::Model| model.score("the cat sat", &Default::default()).unwrap().log10;
    assert!((score(&held) - published).abs() < 1e-12);
    assert!(score(&held.refreshed().unwrap()) > published);
}

#[test]
fn a_refreshed_model_can_still_be_stopped() {
    let (sandbox, monitor) = (trained(), semlm::Monitor::default());
    let model = semlm::Store::open(sandbox.path("store")).unwrap().model("model").unwrap();
    let model = model.with_monitor(monitor.clone()).refreshed().unwrap();
    monitor.stop();
    assert!(matches!(model.score("the cat", &Default::default()), Err(semlm::Error::Interrupted)));
}
