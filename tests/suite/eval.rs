//! `semlm eval`: its figures are those that `score` and `predict` imply, on gaps that no model can move.

use itertools::Itertools;
use needs::needs;
use serde_json::Value;

use crate::support::{Sandbox, assert_contains, corpus, peer};

/// Frame chains in which a frame mostly foretells the next, and low numbers are frequent.
pub fn chains(seed: u64, count: usize) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let chain = |_| {
        let (mut frame, mut units) = (rng.usize(..8), Vec::new());
        for _ in 0..rng.usize(2..9) {
            units.push(format!("v{frame}.01"));
            units.extend(rng.choice(["but", ".", "", ""]).filter(|unit| !unit.is_empty()).map(String::from));
            frame = if rng.f64() < 0.7 { (3 * frame + 1) % 40 } else { (60.0 * rng.f64().powi(3)) as usize };
        }
        units.join(" ")
    };
    (0..count).map(chain).collect()
}

fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("train.seq", chains(1, 500).join("\n"));
    sandbox.write("test.seq", chains(2, 120).join("\n"));
    sandbox.run("ingest store train.seq --view fc");
    sandbox.run("train store bigram --order 2 --min-count 8");
    sandbox.run("train store unigram --order 1 --min-count 8");
    sandbox
}

fn items(sandbox: &Sandbox, file: &str) -> Vec<Value> {
    sandbox.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn assert_close(found: &Value, wanted: f64) {
    assert!((number(found) - wanted).abs() <= 1e-9 * wanted.abs(), "{found} is not {wanted}");
}

#[test]
fn perplexity_follows_from_the_scores_with_and_without_the_end() {
    let sandbox = trained();
    let figures = sandbox.json("eval store bigram test.seq --max-gaps 0");
    for (key, flag) in [("perplexity_with_end", ""), ("perplexity", "--no-end")] {
        let scores = sandbox.json_lines(&format!("score store bigram test.seq {flag}"), "");
        let sum = |key: &str| scores.iter().map(|score| number(&score[key])).sum::<f64>();
        assert_close(&figures[key], 10f64.powf(-sum("log10") / sum("length")));
        assert_close(&figures["unknown"], sum("unknown"));
    }
    assert_eq!(figures["tokens"], sandbox.read("test.seq").split_whitespace().count());
    assert!(figures["unknown"] != 0 && figures["cloze_items"] == 0 && figures["mrr"].is_null());
}

#[needs(kenlm)]
#[test]
fn perplexity_with_the_end_is_kenlms() {
    let query = peer("query");
    let sandbox = trained();
    sandbox.write("test.seq", sandbox.read("test.seq") + "\n");
    sandbox.run("export store bigram bigram.arpa --format arpa");
    let mut query = std::process::Command::new(query);
    query.args(["-v", "summary"]).arg(sandbox.path("bigram.arpa"));
    let output = query.stdin(std::fs::File::open(sandbox.path("test.seq")).unwrap()).output().unwrap();
    let summary = String::from_utf8(output.stdout).unwrap();
    let theirs = summary.lines().find_map(|line| line.strip_prefix("Perplexity including OOVs:")).unwrap();
    let ours = number(&sandbox.json("eval store bigram test.seq")["perplexity_with_end"]);
    assert!((ours / theirs.trim().parse::<f64>().unwrap() - 1.0).abs() < 1e-5, "{ours} is not {theirs}");
}

#[test]
fn ranks_are_those_of_predict_with_ties_shared() {
    let sandbox = trained();
    sandbox.run("train store pmi --model pmi --min-count 8");
    sandbox.run("train store all-units --order 3 --min-count 1");
    for model in ["unigram", "bigram", "pmi", "bigram --mix all-units"] {
        let figures = sandbox.json(&format!("eval store {model} test.seq --gaps 2 --per-item items --force"));
        let items = items(&sandbox, "items");
        let query = |item: &Value| {
            let units = item["units"].as_array().unwrap().iter().enumerate();
            format!(
                "<s> {} </s>",
                units.map(|(at, unit)| if item["gap"] == at { "_" } else { unit.as_str().unwrap() }).join(" ")
            )
        };
        let answers =
            sandbox.json_lines(&format!("predict store {model} --top 0"), &items.iter().map(query).join("\n"));
        for (item, answer) in items.iter().zip_eq(&answers) {
            let fillers = answer["predictions"].as_array().unwrap();
            let weight = |filler: &Value| number(&filler[if model == "pmi" { "score" } else { "probability" }]);
            let rank = fillers.iter().find(|filler| filler["token"] == item["target"]).map(|target| {
                let places = fillers.iter().positions(|filler| weight(filler) == weight(target)).collect_vec();
                1.0 + places.iter().sum::<usize>() as f64 / places.len() as f64
            });
            assert_eq!(item["rank"].as_f64(), rank, "{model}: {item}");
        }
        for (figures, prefix) in [(&figures, ""), (&figures["frames"], "v")] {
            let chosen = items.iter().filter(|item| item["target"].as_str().unwrap().starts_with(prefix));
            let ranks = chosen.map(|item| item["rank"].as_f64().unwrap_or(f64::INFINITY)).collect_vec();
            let mean = |of: fn(&f64) -> f64| ranks.iter().map(of).sum::<f64>() / ranks.len() as f64;
            assert_eq!(figures["cloze_items"], ranks.len());
            assert_close(&figures["mrr"], mean(|rank| 1.0 / rank));
            assert_close(&figures["recall_at_30"], mean(|&rank| f64::from(rank <= 30.0)));
        }
        assert_eq!(figures["perplexity"].is_null(), model == "pmi");
        let ranks = || items.iter().map(|item| item["rank"].as_f64());
        assert!(model != "unigram" || (ranks().contains(&None) && ranks().flatten().any(|rank| rank.fract() == 0.5)));
    }
}

#[test]
fn gaps_depend_on_the_seed_and_the_sequence_alone() {
    let sandbox = trained();
    sandbox.run("train store bare --no-connectives --no-framenet --min-count 1");
    sandbox.write("reversed.seq", format!("\u{feff}{}", sandbox.read("test.seq").lines().rev().join(" </s>\r\n\r\n")));
    let gaps = |arguments: &str| {
        sandbox.run(&format!("eval store {arguments} --per-item items --force"));
        items(&sandbox, "items").iter().map(|item| format!("{} {}", item["units"], item["gap"])).sorted().collect_vec()
    };
    let wanted = gaps("bigram test.seq");
    assert_eq!(wanted.len(), 120);
    assert_ne!(gaps("bigram test.seq --seed 2"), wanted);
    assert_eq!(gaps("bigram test.seq --max-gaps 7").iter().filter(|gap| wanted.contains(gap)).count(), 7);
    assert_eq!(gaps("bare reversed.seq --memory 4M --threads 3"), wanted);
    let (dropped, kept): (Vec<_>, Vec<_>) =
        items(&sandbox, "items").into_iter().partition(|item| item["target"] == "but");
    assert!(!dropped.is_empty() && dropped.iter().all(|item| item["rank"].is_null()));
    assert!(kept.iter().filter(|item| item["rank"].is_null()).count() < 5);
}

#[test]
fn a_vocabulary_beyond_the_budget_gives_the_same_ranks() {
    let sandbox = Sandbox::new();
    let line = |start: usize| (start..start + 10).map(|word| format!("w{word}")).join(" ");
    sandbox.write("train.seq", (0..20_000).step_by(10).map(line).join("\n"));
    sandbox.write("test.seq", (5..19_000).step_by(190).map(line).join("\n"));
    sandbox.run("ingest store train.seq");
    sandbox.run("train store words --order 2");
    let figures = sandbox.json("eval store words test.seq --per-item roomy");
    sandbox.run("eval store words test.seq --per-item tight --memory 4M");
    assert_eq!(sandbox.read("tight"), sandbox.read("roomy"));
    assert!(number(&figures["mrr"]) > 0.5 && figures["frames"]["cloze_items"] == 0);
}

#[test]
fn items_replay_for_any_model() {
    let sandbox = trained();
    for task in ["cloze", "choice"] {
        let drawn = format!("test.seq --seed 5 --gaps 2 --task {task}");
        sandbox.run(&format!("eval store unigram {drawn} --per-item {task}"));
        let wanted = sandbox.json(&format!("eval store bigram {drawn}"));
        assert_eq!(sandbox.json(&format!("eval store bigram test.seq --items {task}")), wanted);
        assert_eq!(sandbox.json(&format!("eval store bigram --items {task}"))["mrr"], wanted["mrr"]);
    }
    let alone = sandbox.json("eval store bigram --items cloze");
    assert_eq!(alone["perplexity"], sandbox.json("eval store bigram test.seq")["perplexity"]);
    assert_contains(&sandbox.error("eval store bigram test.seq --per-item cloze"), "--force");
}

#[test]
fn frequency_alone_cannot_win_the_choice() {
    let sandbox = trained();
    sandbox.write("many.seq", chains(3, 3000).join("\n"));
    let accuracy = |model| number(&sandbox.json(&format!("eval store {model} many.seq --task choice"))["accuracy"]);
    assert!((accuracy("unigram") - 0.2).abs() < 0.03, "{}", accuracy("unigram"));
    assert!(accuracy("bigram") > 0.4);
}

#[test]
fn bad_input_is_named_and_leaves_no_file() {
    let sandbox = trained();
    let good = r#"{"units": ["v1.01", "but"], "gap": 1}"#;
    for (bad, cause) in [
        (r#"{"units": ["v1.01"], "gap": 1}"#, "gap 1 is not among 1 units"),
        (r#"{"units": ["v1.01"], "gap": 0, "target": "but"}"#, "not the target"),
        (r#"{"units": ["v1.01 but"], "gap": 0}"#, "is not a unit"),
        (r#"{"units": ["<s>", "but"], "gap": 1}"#, "is not a unit"),
        (r#"{"units": ["but"], "gap": 0, "choices": ["but", "."]}"#, "some have none"),
        ("v1.01 but", "not an item"),
        (r#"{"units": ["but"], "gap": 0.5}"#, "0.5 is not a whole number"),
        (r#"{"units": ["but"], "gap": 3.0, "sequence": 1.0}"#, "gap 3 is not among 1 units"),
    ] {
        sandbox.write("items", format!("{good}\n\n{bad}\n"));
        let error = sandbox.error("eval store bigram --items items --per-item out");
        assert_contains(&error, "items:3: ");
        assert_contains(&error, cause);
    }
    sandbox.write("bad.seq", "v1.01\nv1.01 <s> but\n");
    assert_contains(&sandbox.error("eval store bigram bad.seq --per-item out"), "bad.seq:2: ");
    assert_eq!(sandbox.json("eval store bigram bad.seq --skip-bad")["tokens"], 1);
    sandbox.write("empty.seq", "\n");
    assert_contains(&sandbox.error("eval store bigram empty.seq"), "no sequence");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn test_documents_that_are_in_the_store_get_a_warning() {
    let sandbox = trained();
    sandbox.write("copy.seq", sandbox.read("train.seq"));
    sandbox.write("other/train.seq", sandbox.read("test.seq"));
    sandbox.write("robbery.conllu", include_str!("../../samples/robbery.conllu"));
    let warnings = |path: &str| sandbox.warnings(&format!("eval store bigram {path} --max-gaps 0"));
    assert_eq!(warnings("test.seq other robbery.conllu"), "");
    assert_contains(&warnings("test.seq copy.seq"), "1 of 2 test documents are in the store (copy.seq)");
    sandbox.run("ingest store robbery.conllu");
    assert_contains(&warnings("robbery.conllu"), "1 of 1 test documents are in the store");
}

#[needs(corpora)]
#[test]
fn context_helps_on_the_english_web_treebank() {
    let (train, dev) = (corpus("ewt/ewt-train"), corpus("ewt/ewt-dev"));
    let sandbox = Sandbox::new();
    sandbox.run(&format!("ingest store '{}' --view fc", train.join("derived").display()));
    let [unigram, bigram, trigram] = [1, 2, 3].map(|order| {
        sandbox.run(&format!("train store {order}-gram --view fc --order {order} --min-count 5"));
        let figures = sandbox.json(&format!("eval store {order}-gram '{}'", dev.join("derived").display()));
        eprintln!("order {order}: {figures}");
        number(&figures["perplexity"])
    });
    assert!(bigram < 0.9 * unigram && trigram < 0.9 * unigram, "{unigram} {bigram} {trigram}");
    let fillers = sandbox.run("predict store 3-gram '. if _ let.01' --frames --top 5");
    assert!(["Possession", "Desiring", "Needing"].iter().any(|frame| fillers.contains(frame)), "{fillers}");
}

#[test]
fn the_starter_snapshot_is_small_and_gives_sensible_fillers() {
    let (sandbox, starter) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/assets/starter.semlm"));
    assert!(std::fs::metadata(starter).unwrap().len() < 25_000_000);
    for kind in ["trigram", "lbl"] {
        for (view, query, filler) in
            [("fc", "convict.01(of) and _ .", "Sentencing"), ("ec", "marry.01#subj _", "Forming")]
        {
            assert_contains(
                &sandbox.run(&format!("predict '{starter}' {view}-{kind} '{query}' --frames --top 5")),
                filler,
            );
        }
    }
}
