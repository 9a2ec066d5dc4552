//! Ranking by association, labels, and the questions about stories.

use itertools::Itertools;
use semlm::{PredictOptions, Rank};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains};

const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/starter.semlm");

/// Two kinds of story, in which `say.01` is common everywhere.
fn stories(models: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let crime = "rob.01 . arrest.01 . convict.01 . sentence.01 .\n".repeat(10);
    let meal = "cook.01 and eat.01 . sleep.01 .\n".repeat(30);
    let talk = ["arrest.01", "eat.01", "sleep.01", "cook.01"]
        .map(|event| format!("say.01 . {event} . say.01 . say.01 .\n").repeat(12));
    sandbox.write("a.seq", [crime, meal, talk.concat()].concat());
    sandbox.run("ingest s a.seq --view fc");
    models
        .iter()
        .for_each(|model| drop(sandbox.run(&format!("train s {model} --min-count 1 --no-framenet --threads 1"))));
    sandbox
}

fn tokens(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["token"].as_str().unwrap()).collect()
}

#[test]
fn association_is_exact_for_every_model_with_probabilities() {
    let vectors = ["cbow", "skipgram", "lbl"].map(|kind| format!("{kind} --model {kind} --dim 8 --epochs 2"));
    let sandbox = stories(&["ngram", &vectors[0], &vectors[1], &vectors[2]]);
    let store = sandbox.store("s");
    let models = ["ngram", "cbow", "skipgram", "lbl"].map(|name| store.model(name).unwrap());
    for model in models.into_iter().chain([store.mixed_model("lbl", "ngram", 0.3).unwrap()]) {
        let [with, without] =
            ["<s> arrest.01 . _ . unseen.01", "<s> . _ ."].map(|query| model.distribution(query).unwrap());
        let exact =
            itertools::izip!(model.units().unwrap(), with, without).filter(|(unit, p, _)| *p > 0.0 && unit != "<unk>");
        let exact = exact
            .map(|(unit, p, p0)| (unit, p, p * (p / p0).ln()))
            .sorted_by(|a, b| b.2.total_cmp(&a.2).then(a.0.cmp(&b.0)))
            .collect_vec();
        for top in [3, 0] {
            let mut options = PredictOptions::default();
            (options.rank, options.top) = (Rank::Association, top);
            let found = model.predict("<s> arrest.01 . _ . unseen.01", &options).unwrap();
            assert_eq!(found.len(), if top == 0 { exact.len() } else { top });
            for (found, (unit, p, association)) in found.iter().zip(&exact) {
                assert_eq!(&found.token, unit);
                assert!((found.weight - p).abs() < 1e-12 && (found.association.unwrap() - association).abs() < 1e-12);
            }
        }
    }
}

#[test]
fn association_passes_over_what_is_common_everywhere() {
    let sandbox = stories(&["trigram", "events --order 2 --no-periods --no-connectives", "pairs --model pmi"]);
    let first = |line: &str| tokens(&sandbox.json(&format!("predict s {line} --frames"))["predictions"])[0].to_owned();
    assert_eq!(first("trigram 'arrest.01 . _'"), "say.01");
    assert_eq!(first("events 'arrest.01 . and then _' --rank association"), "convict.01");
    assert_eq!(first("trigram '. _' --rank association"), first("trigram '. _'"));
    assert_contains(&sandbox.error("predict s pairs arrest.01 --rank association"), "no probabilities");
}

#[test]
fn a_label_names_the_commonest_verb_through_updates_and_snapshots() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "go.02#ARG0 purchase.01(not)#ARG1 buy.01#ARG0\n".repeat(2));
    sandbox.write("b.seq", "go.02#ARG0 buy.01(not)#ARG1\n".repeat(3));
    let label = |store: &str| sandbox.json(&format!("predict {store} m go.02#ARG0"))["predictions"][0]["label"].clone();
    sandbox.run("ingest s a.seq --view ec");
    sandbox.run("train s m --min-count 1");
    assert_eq!(label("s"), "purchase (not; done to them)");
    sandbox.run("ingest s b.seq --view ec --train m");
    assert_eq!(label("s"), "buy (not; done to them)");
    for line in ["remove s b.seq", "train s m", "snapshot s m.semlm --model m --prune 0,0,1"] {
        sandbox.run(line);
    }
    assert_eq!(label("m.semlm"), "purchase (not; done to them)");
}

#[test]
fn neither_a_frequent_nor_a_short_option_has_a_head_start() {
    let sandbox = stories(&["trigram", "pairs --model pmi --window 4", "lbl --model lbl --dim 16"]);
    let items = [
        json!({ "id": 7, "context": "convict.01 .", "options": ["say.01", "sentence.01 ."], "answer": 1 }),
        json!({ "context": "He was convicted.", "options": ["He ate.", "He was arrested."], "asks_for": "cause", "answer": 1 }),
        json!({ "context": "cook.01", "options": ["eat.01 . eat.01 . eat.01", "eat.01"] }),
        json!({ "context": "rob.01", "options": ["arrest.01", "sleep.01"], "answer": 1 }),
    ];
    sandbox.write("items.jsonl", format!("\u{feff}{}\r\n\r\n", items.iter().join("\r\n")));
    for model in ["trigram", "pairs", "lbl"] {
        let lines = sandbox.json_lines(&format!("choose s {model} --items items.jsonl"), "");
        assert_eq!(
            json!([lines[0]["id"], lines[0]["choice"], lines[1]["choice"], lines[3]["correct"]]),
            json!([7, 1, 1, false]),
            "{model}"
        );
        let [long, short] = [0, 1].map(|option| lines[2]["scores"][option].as_f64().unwrap());
        assert!(short > 0.0 && (long - short).abs() < 1e-9, "{model}");
        assert_eq!((&lines[4]["correct"], &lines[4]["items"]), (&json!(2), &json!(3)));
        assert!((lines[4]["interval"][0].as_f64().unwrap() - 0.2077).abs() < 1e-4);
    }
}

#[test]
fn a_bad_item_is_told_its_line() {
    let sandbox = stories(&["trigram"]);
    let good = json!({ "context": "rob.01", "options": ["arrest.01", "eat.01"] });
    for (bad, cause) in [
        (r#"{"context": "rob.01"}"#, "missing field `options`"),
        (r#"{"context": "rob.01", "options": ["eat.01"]}"#, "from 2 to 100 options"),
        (r#"{"context": "rob.01", "options": ["a", "b"], "answer": 2}"#, "count from 0"),
        (r#"{"context": "rob.01", "options": ["a", "b"], "asks_for": "why"}"#, "cause or effect"),
    ] {
        sandbox.write("items.jsonl", format!("{good}\n{bad}\n"));
        let error = sandbox.error("choose s trigram --items items.jsonl");
        assert!(error.contains("items.jsonl:2") && error.contains(cause), "{error}");
    }
}

#[test]
fn events_are_put_in_order_however_they_are_given() {
    let sandbox = stories(&["trigram", "pairs --model pmi"]);
    let story = ["rob.01", "'He was arrested.'", "convict.01", "sentence.01"];
    for (model, places) in [("trigram", [2, 0, 3, 1]), ("trigram", [3, 2, 1, 0]), ("pairs", [1, 3, 0, 2])] {
        let order =
            sandbox.json(&format!("order s {model} {}", places.map(|place| story[place]).join(" ")))["order"].clone();
        assert_eq!([0, 1, 2, 3].map(|step| places[order[step].as_u64().unwrap() as usize]), [0, 1, 2, 3], "{model}");
    }
    assert_contains(&sandbox.warnings("order s trigram rob.01 sneeze.01"), "knows no event in \"sneeze.01\"");
}

#[test]
fn continuations_are_seeded_or_the_best_of_a_beam() {
    let sandbox = stories(&["trigram"]);
    let generate = |flags: &str| sandbox.json_lines(&format!("generate s trigram {flags}"), "");
    let best = &generate("'arrest.01 . convict.01' --beam 3 --length 3")[0];
    assert_eq!(best["units"], json!([".", "sentence.01", "."]));
    let score =
        |line: &str| sandbox.json_lines("score s trigram --no-start --no-end", line)[0]["log10"].as_f64().unwrap();
    let added = score("arrest.01 . convict.01 . sentence.01 .") - score("arrest.01 . convict.01");
    assert!((best["log10"].as_f64().unwrap() - added).abs() < 1e-5);

    let drawn = generate("--count 400 --length 1 --seed 5");
    assert!(
        drawn == generate("--count 400 --length 1 --seed 5") && drawn != generate("--count 400 --length 1 --seed 6")
    );
    let share = drawn.iter().filter(|it| it["units"][0] == "cook.01").count() as f64 / 400.0;
    assert!((0.22..0.38).contains(&share), "three stories in ten start so, not {share}");
}

#[test]
fn a_script_has_what_comes_before_and_after() {
    let sandbox = stories(&["trigram", "pairs --model pmi"]);
    for model in ["trigram", "pairs"] {
        let script = sandbox.json(&format!("script s {model} convict --top 2"));
        assert_eq!(tokens(&script["before"]).last(), Some(&"arrest.01"), "{model}");
        assert_eq!(tokens(&script["after"])[0], "sentence.01", "{model}");
    }
    assert_contains(&sandbox.error("script s trigram sneeze"), "knows no event");

    sandbox.pipe("ingest odd - --format sequences", &"<a>\" x &b\\\nu v w\n".repeat(5));
    sandbox.run("train odd m");
    sandbox.run("script odd m x --svg x.svg --dot x.dot");
    assert!(sandbox.read("x.svg").contains(">&lt;a&gt;&quot;<") && !sandbox.read("x.svg").contains("<a>"));
    assert_contains(&sandbox.read("x.dot"), r#"[label="&amp;b\\\n&amp;b\\"]"#);
}

#[test]
fn the_view_arguments_has_head_words_and_sentiment() {
    let text = "The owner fired the coach. Tom was delighted. Ann did not enjoy the long trip.";
    let units = Sandbox::new().pipe("extract - --format text --view arguments", text);
    assert_contains(&units, ":owner fire.02 :coach ");
    assert!(units.ends_with("+ enjoy.01(not) :long :trip -\n"), "{units}");
}

#[test]
fn the_starter_answers_in_english() {
    let sandbox = Sandbox::new();
    let ask = |line: &str| sandbox.json(&line.replace("STARTER", STARTER));
    let fillers =
        ask("predict STARTER ec-lbl --text 'He was convicted of murder. _' --rank association --frames --top 5");
    assert!(
        fillers["predictions"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["label"].as_str().unwrap().starts_with("sentence"))
    );
    assert_eq!(
        ask("choose STARTER stories 'She fired the gun.' 'The team won the league.' 'The bullet hit the wall.'")["choice"],
        1
    );
    assert_eq!(
        ask("choose STARTER stories 'She fired the coach.' 'The team won the league.' 'The bullet hit the wall.'")["choice"],
        0
    );
}

#[test]
fn bare_verbs_and_respelled_keys_are_read_and_an_unknown_start_is_pointed_out() {
    let sandbox = stories(&["m"]);
    assert_eq!(sandbox.json("order s m sentence arrest convict")["order"], json!([1, 2, 0]));
    let item = r#"{"Context": "convict.01", "asks-for": "cause", "options": ["sentence.01", "arrest.01"]}"#;
    assert_eq!(sandbox.json_lines("choose s m --items -", item)[0]["choice"], 1);
    assert_contains(&sandbox.warnings("generate s m zzz.01"), "knows no event");
    assert_ne!(sandbox.json("generate s m 'sentence.01 .' --beam 2")["units"], json!([]));
}
