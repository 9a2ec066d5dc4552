//! Pooled PMI against a naive model.

use std::collections::{BTreeMap, HashMap};

use crate::support::{Sandbox, zipf_lines};

const WINDOW: usize = 4;

/// Every filler's score between `left` and `right`, straight from the definition.
fn naive_scores(corpus: &str, pruned_to: f64, left: &str, right: &str) -> BTreeMap<String, f64> {
    let (mut counts, mut pairs) = (HashMap::<&str, f64>::new(), HashMap::<_, f64>::new());
    for units in corpus.lines().map(|line| Vec::from_iter(line.split_whitespace())) {
        for (at, &a) in units.iter().enumerate() {
            *counts.entry(a).or_default() += 1.0;
            units[at + 1..].iter().take(WINDOW).for_each(|&b| *pairs.entry((a, b)).or_default() += 1.0);
        }
    }
    let (all_pairs, tokens): (f64, f64) = (pairs.values().sum(), counts.values().sum());
    let pmi = |a: &str, b: &str| {
        let [forward, backward] = [(a, b), (b, a)].map(|pair| pairs.get(&pair).copied().unwrap_or(0.0));
        let expected = 2.0 * all_pairs * counts[a] * counts[b] / (tokens * tokens);
        let is_pruned = pruned_to > 0.0 && (if a == b { forward } else { forward + backward }) <= pruned_to;
        let seen =
            if is_pruned { expected.min((pruned_to + 1.0) / 2.0) } else { (4.0 * forward + 2.0 * backward) / 3.0 };
        ((seen + 1.0) / (expected + 1.0)).ln()
    };
    let score = |filler| left.split(' ').map(|unit| pmi(unit, filler)).sum::<f64>() + pmi(filler, right);
    counts.keys().map(|&filler| (filler.into(), score(filler))).collect()
}

fn assert_naive(sandbox: &Sandbox, store: &str, corpus: &str, pruned_to: f64) {
    let wanted = naive_scores(corpus, pruned_to, "w1 w2 w1 w3 w2", "w4");
    let answer = sandbox.json(&format!("predict {store} m 'w1 w2 w1 w3 w2 _ w4' --top 0"));
    let fillers = answer["predictions"].as_array().unwrap();
    assert_eq!(fillers.len(), wanted.len());
    for filler in fillers {
        let (token, score) = (filler["token"].as_str().unwrap(), filler["score"].as_f64().unwrap());
        assert!((score - wanted[token]).abs() < 1e-9, "{filler}, not {}", wanted[token]);
    }
    sandbox.run(&format!("verify {store}"));
}

#[test]
fn any_history_and_its_pruned_snapshot_give_the_scores_of_the_documents_that_remain() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let mut documents = BTreeMap::new();
    for step in 0..6 {
        let (name, text) = (format!("{step}.seq"), zipf_lines(&mut random, 20, 25, 60));
        sandbox.write(&name, &text);
        sandbox.run(&format!("ingest store {name}"));
        documents.insert(name, text);
        if step % 2 == 1 {
            sandbox.run(&format!("remove store {}", documents.pop_first().unwrap().0));
        }
        sandbox.run(&format!("train store m --model pooled --window {WINDOW}"));
        assert_naive(&sandbox, "store", &documents.values().cloned().collect::<String>(), 0.0);
    }
    sandbox.run("snapshot store small.semlm --model m --prune 0,2");
    assert_naive(&sandbox, "small.semlm", &documents.into_values().collect::<String>(), 2.0);
}

#[test]
fn causes_differ_from_effects_and_a_sentiment_is_not_lost_among_words() {
    let sandbox = Sandbox::new();
    let lines =
        [":gun fire.01 die.01 -\n", ":coach fire.02 hire.01\n", "win.01 + cheer.01 +\n", "lose.02 - cry.02 -\n"];
    sandbox.write("stories.seq", lines.concat().repeat(20));
    sandbox.run("ingest store stories.seq --view arguments");
    sandbox.run("train store m --model pooled");
    let choice = |question: &str| sandbox.json(&format!("choose store m {question}"))["choice"].clone();
    assert_eq!(choice("fire.02 :coach hire.01"), 1);
    assert_eq!(choice("fire.02 :coach hire.01 --asks-for cause"), 0);
    assert_eq!(choice("'win.01 +' 'hire.01 -' 'hire.01 +'"), 1);
}

#[test]
fn association_weighs_the_arguments_of_an_event() {
    let sandbox = Sandbox::new();
    let lines = [":gun fire.01 die.01 say.01\n", ":coach fire.01 hire.01 say.01\n", "say.01 :word say.01\n"];
    sandbox.write("stories.seq", lines.concat().repeat(20));
    sandbox.run("ingest store stories.seq --view arguments");
    sandbox.run("train store m --model pooled");
    for (query, wanted) in [(":gun fire.01 _", "die.01"), (":coach fire.01 _", "hire.01")] {
        let fillers =
            sandbox.json(&format!("predict store m '{query}' --rank association --top 0"))["predictions"].take();
        assert_eq!(fillers[0]["token"], wanted);
        let sum: f64 = fillers.as_array().unwrap().iter().map(|filler| filler["probability"].as_f64().unwrap()).sum();
        assert!((sum - 1.0).abs() < 1e-9, "{sum}");
    }
}

#[test]
fn a_pruned_snapshot_has_no_unit_below_the_minimum_count() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "buy.01 sell.01\n".repeat(9) + "xylophone.01(quux) sell.01\n");
    sandbox.run("ingest store a.seq --view fc");
    sandbox.run("train store m --min-count 2");
    sandbox.run("train store v --min-count 2 --model cbow --dim 4 --epochs 1");
    sandbox.run("snapshot store small.semlm --model m --model v --prune 0,1");
    sandbox.run("verify small.semlm");
    assert_eq!(
        ["sell", "quux"].map(|unit| crate::schema::snapshot_holds(&sandbox, "small.semlm", unit)),
        [true, false]
    );
    let [whole, small] = ["store", "small.semlm"].map(|store| sandbox.run(&format!("predict {store} v 'sell.01 _'")));
    assert_eq!(whole, small);
}
