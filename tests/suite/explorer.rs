//! What the HTTP API gives the explorer. `tests/browser` drives the page itself.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::serve::{Server, add_story, store_with};
use crate::support::{Sandbox, assert_contains};

#[test]
fn a_text_is_marked_in_code_points_whatever_its_line_ends() {
    let sandbox = store_with(&[]);
    let server = Server::start(&sandbox, "store --no-corpus");
    let text = "\u{feff}🙂\r\n\r\nTom robbed a bank,\r\nbut the police  arrested him.";
    let marked = server.post("mark", json!({ "text": text })).json();
    let words = |mark: &Value| {
        let [start, end] = [0, 1].map(|side| mark[side].as_u64().unwrap() as usize);
        String::from_iter(text.chars().take(end).skip(start))
    };
    let units = marked["units"].as_array().unwrap().iter().map(|unit| words(&unit["mark"]));
    assert_eq!(units.collect_vec(), ["robbed", "but", "arrested"]);
    let tom = &marked["entities"][0];
    assert_eq!(tom["mentions"].as_array().unwrap().iter().map(words).collect_vec(), ["Tom", "him"]);
    assert_eq!(tom["chain"][2]["label"], "arrest (done to them)");
    assert_eq!(server.post("mark", json!({ "text": "" })).json(), json!({ "units": [], "entities": [] }));
    assert_eq!(server.post("mark", json!({ "text": "a ".repeat(9000) })).status, 413);
    assert_eq!(server.post("why", json!({ "model": "trigram", "query": "_", "answer": "and" })).status, 403);
}

#[test]
fn english_names_its_protagonist_and_a_snapshot_what_it_learned_from() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "rob.01#ARG0 arrest.01#ARG1\nbuy.01#ARG0 sell.01#ARG0 buy.01#ARG0\n");
    for line in ["ingest s a.seq --view ec", "train s m --min-count 1", "snapshot s m.semlm --model m"] {
        sandbox.run(line);
    }
    let server = Server::start(&sandbox, "m.semlm");
    let described = server.post("describe", json!({ "model": "m" })).json();
    assert_eq!([&described["sequences"], &described["tokens"]], [2, 5]);
    let query = "The old man purchased a car and _. The police arrested him.";
    let read = server.post("units", json!({ "model": "m", "query": query, "text": true, "labels": true })).json();
    assert_eq!([&read["protagonist"], &read["units"][0]["label"]], ["The old man", "purchase (done by them)"]);
}

#[test]
fn the_evidence_for_an_answer_is_sought_near_an_event() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "rob.01 :bank flee.05\neat.01 :cake - flee.05\neat.01 :pie - flee.05\n");
    sandbox.run("ingest s a.seq --view arguments");
    sandbox.run("train s m --model pooled --min-count 1");
    let request = json!({ "model": "m", "query": "rob.01 :shop - _", "answer": "flee.05" });
    let why = Server::start(&sandbox, "s").post("why", request).json();
    assert_eq!([&why["count"], &why["nearby"]], [0, 1]);
    assert_eq!(why["examples"][0]["units"], json!(["rob.01", ":bank", "flee.05"]));
}

#[test]
fn answers_carry_warnings_and_stories_can_be_read_as_english() {
    let sandbox = store_with(&[]);
    add_story(&sandbox);
    let server = Server::start(&sandbox, "store");
    for (route, mut request) in [
        ("find", json!({ "pattern": "rob" })),
        ("count", json!({ "phrases": ["a"] })),
        ("overlap", json!({ "texts": ["a"] })),
    ] {
        request["where"] = json!(["genre=crime"]);
        assert_eq!(server.post(route, &request).json().get("warnings"), None);
        request["where"] = json!(["gnere=crime"]);
        assert_contains(server.post(route, &request).json()["warnings"][0].as_str().unwrap(), "\"gnere\"");
    }

    // The sense would make this be read as units.
    let events = ["They arrested him for rob.01.", "He robbed a bank.", "He fled to rob.01 ."];
    let order = |text| server.post("order", json!({ "model": "trigram", "events": events, "text": text })).json();
    assert_ne!(order(true)["score"], order(false)["score"]);
    let printed = sandbox.json(&format!("order store trigram --text '{}'", events.join("' '")));
    assert_eq!([&order(true)["order"], &order(true)["score"]], [&printed["order"], &printed["score"]]);
    let script = server.post("script", json!({ "model": "trigram", "event": "They arrested him.", "text": true }));
    assert_eq!(script.json()["event"]["token"], "Arrest");
}
