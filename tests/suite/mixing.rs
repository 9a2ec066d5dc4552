//! `--mix`.

use std::collections::HashMap;

use crate::support::{Sandbox, assert_contains, zipf_lines};

/// `old` is a bigram with a minimum count, and `new` a trigram of other documents. Each knows units that the other
/// does not, and `new` has ids that are out of use. `twin` is a unigram with the vocabulary of `new`.
fn models() -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    sandbox.write("first.seq", zipf_lines(&mut random, 60, 10, 40) + "early early w1 early\n");
    sandbox.write("second.seq", zipf_lines(&mut random, 60, 10, 80) + "w1 late\n");
    sandbox.run("ingest store first.seq");
    sandbox.run("train store old --order 2 --min-count 3");
    sandbox.run("train store new");
    sandbox.run("ingest store second.seq");
    sandbox.run("remove store first.seq");
    sandbox.run("train store new");
    sandbox.run("train store twin --order 1");
    sandbox
}

fn fillers(sandbox: &Sandbox, model: &str, query: &str) -> HashMap<String, f64> {
    let answer = sandbox.json(&format!("predict store {model} '{query}' --top 0"));
    let fillers = answer["predictions"].as_array().unwrap().iter();
    fillers.map(|filler| (filler["token"].as_str().unwrap().into(), filler["probability"].as_f64().unwrap())).collect()
}

#[test]
fn it_interpolates_the_distributions_of_a_gap() {
    let sandbox = models();
    for query in ["w1 _ w2 w1", "<s> w3 _", "_ w1 </s>"] {
        let [first, second, mixed] =
            ["new", "twin", "new --mix twin --weight 0.2"].map(|model| fillers(&sandbox, model, query));
        assert_eq!(mixed.len(), first.len());
        for (token, probability) in mixed {
            assert!((probability - 0.8 * first[&token] - 0.2 * second[&token]).abs() < 1e-9, "{query}: {token}");
        }
    }
    assert_eq!(fillers(&sandbox, "new --mix old --weight 1", "w1"), fillers(&sandbox, "old", "w1"));
}

#[test]
fn over_different_vocabularies_scores_sum_to_one_and_agree_with_predictions() {
    let sandbox = models();
    for (model, context) in [("old --mix new", "<s> w1"), ("new --mix old --weight 0.3", "early late")] {
        let mut predicted = fillers(&sandbox, model, context);
        assert!(["early", "late", "w1", "</s>"].iter().all(|&unit| predicted.contains_key(unit)));
        predicted.insert("never-seen".into(), 1.0 - predicted.values().sum::<f64>());
        let lines: String = predicted.keys().map(|unit| format!("{context} {unit}\n")).collect();
        let scores = sandbox.json_lines(&format!("score store {model} --no-start --no-end --per-token"), &lines);
        assert_eq!(scores.len(), predicted.len());
        for ((unit, probability), score) in predicted.iter().zip(scores) {
            let last = score["tokens"].as_array().unwrap().last().unwrap();
            assert!((last["log10"].as_f64().unwrap() - probability.log10()).abs() < 1e-4, "{model}: {unit}");
            assert_eq!(last["unknown"], unit == "never-seen");
        }
    }
}

#[test]
fn eval_reads_the_units_of_either_model() {
    let sandbox = models();
    sandbox.write("test.seq", "early late w1\n");
    let (figures, score) =
        (sandbox.json("eval store old test.seq --mix new"), sandbox.json("score store old test.seq --mix new"));
    assert_eq!(figures["unknown"], 0);
    let perplexity = 10f64.powf(-score["log10"].as_f64().unwrap() / 4.0);
    assert!((figures["perplexity_with_end"].as_f64().unwrap() / perplexity - 1.0).abs() < 1e-9);
}

#[test]
fn what_cannot_be_mixed_is_refused() {
    let sandbox = models();
    sandbox.run("train store pmi --model pmi");
    sandbox.run("train store lower --lowercase");
    sandbox.run("ingest store first.seq --view events");
    sandbox.run("train store events --view events");
    for (other, cause) in [("pmi", "no probabilities"), ("lower", "--lowercase"), ("events", "different views")] {
        assert_contains(&sandbox.error(&format!("predict store new w1 --mix {other}")), cause);
    }
    assert_contains(&sandbox.stderr("predict store new w1 --mix old --weight 1.5", 2), "from 0 to 1");
    assert_contains(&sandbox.stderr("predict store new w1 --weight 0.5", 2), "--mix");
}

#[test]
fn it_names_the_memory_that_large_vocabularies_need() {
    let sandbox = Sandbox::new();
    sandbox.write("many.seq", (0..60_000).map(|unit| format!("u{unit} a\n")).collect::<String>());
    sandbox.run("ingest store many.seq");
    sandbox.run("train store words --order 1");
    assert_contains(&sandbox.error("predict store words a --mix words --memory 4M"), "needs --memory 6M");
    assert_contains(&sandbox.run("predict store words a --mix words --memory 6M"), "a\t");
}
