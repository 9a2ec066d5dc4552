//! Ordered PMI against a naive model.

use std::collections::{BTreeMap, HashMap};

use semlm::{Budget, ModelKind, PredictOptions, Store, TrainOptions};

use crate::support::{Sandbox, assert_contains, zipf_lines};

/// Every filler's score, straight from the definition.
fn naive_scores(corpus: &str, min_count: usize, window: usize, query: &str) -> BTreeMap<String, f64> {
    let mut counts = HashMap::<&str, usize>::new();
    corpus.split_whitespace().for_each(|unit| *counts.entry(unit).or_default() += 1);
    counts.retain(|_, count| *count >= min_count);
    let read = |text: &str| -> Vec<&str> {
        let units = text.split_whitespace().filter(|unit| !["<s>", "</s>"].contains(unit));
        units.map(|unit| counts.get_key_value(unit).map_or("<unk>", |(known, _)| known)).collect()
    };
    let (mut pairs, mut firsts, mut seconds) = (HashMap::new(), HashMap::new(), HashMap::new());
    for units in corpus.lines().map(read) {
        for (at, &a) in units.iter().enumerate() {
            for &b in units[at + 1..].iter().take(window) {
                *pairs.entry((a, b)).or_insert(0.0) += 1.0;
                *firsts.entry(a).or_insert(0.0) += 1.0;
                *seconds.entry(b).or_insert(0.0) += 1.0;
            }
        }
    }
    let total: f64 = pairs.values().sum();
    let pmi = |a: &str, b: &str| {
        let expected = firsts.get(a).unwrap_or(&0.0) * seconds.get(b).unwrap_or(&0.0) / total.max(1.0);
        ((pairs.get(&(a, b)).unwrap_or(&0.0) + 1.0) / (expected + 1.0)).ln()
    };
    let (left, right) = query.split_once('_').unwrap();
    let (left, right) = (read(left), read(right));
    let score = |filler: &str| {
        let before = left.iter().rev().take(window).map(|unit| pmi(unit, filler));
        before.chain(right.iter().take(window).map(|unit| pmi(filler, unit))).sum()
    };
    counts.keys().map(|&filler| (filler.into(), score(filler))).collect()
}

fn assert_naive(store: &Store, corpus: &str, min_count: usize, window: usize, random: &mut fastrand::Rng) {
    let mut side = || zipf_lines(random, 1, 25, 70).trim().to_owned();
    let queries = [format!("{} _ {}", side(), side()), format!("<s> {} _", side()), format!("_ {} </s>", side())];
    let mut options = PredictOptions::default();
    options.top = 4000;
    let answers = store.model("pmi").unwrap().predict_batch(&queries, &options).unwrap();
    for (query, fillers) in queries.iter().zip(answers) {
        let wanted = naive_scores(corpus, min_count, window, query);
        assert_eq!(fillers.len(), wanted.len(), "{query}");
        for filler in fillers {
            assert!((filler.weight - wanted[&filler.token]).abs() < 1e-9, "{query}: {filler:?}");
        }
    }
}

fn options(min_count: usize, window: usize) -> TrainOptions {
    let mut options = TrainOptions::default();
    (options.kind, options.min_count, options.window) = (Some(ModelKind::Pmi), Some(min_count as u64), Some(window));
    options
}

#[test]
fn any_history_gives_the_scores_of_the_documents_that_remain() {
    for (seed, min_count, window) in [(1, 1, 20), (2, 3, 1), (3, 2, 4), (4, 5, 30)] {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        let store = Store::create(sandbox.path("store")).unwrap();
        let mut documents: Vec<(String, String)> = Vec::new();
        for step in 0..12 {
            if documents.len() > 1 && random.u8(..3) == 0 {
                let (name, _) = documents.swap_remove(random.usize(..documents.len()));
                sandbox.run(&format!("remove store {name}"));
            } else {
                let (name, text) = (format!("{step}.seq"), zipf_lines(&mut random, 6, 35, 60));
                sandbox.write(&name, &text);
                sandbox.run(&format!("ingest store {name}"));
                documents.push((name, text));
            }
            if random.u8(..3) > 0 {
                store.train("pmi", &options(min_count, window)).unwrap();
                let corpus: String = documents.iter().map(|(_, text)| text.as_str()).collect();
                assert_naive(&store, &corpus, min_count, window, &mut random);
            }
        }
    }
}

#[test]
fn the_least_budget_spills_and_gives_the_same_scores() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(5));
    // One pair is also too frequent for a single record.
    let corpus = zipf_lines(&mut random, 1500, 40, 3500) + &"w1 ".repeat(4000) + "\n";
    sandbox.write("corpus.seq", &corpus);
    sandbox.run("ingest store corpus.seq");
    let budget = Budget::for_writing().with_memory(Budget::MIN_MEMORY).with_threads(64);
    let store = Store::open(sandbox.path("store")).unwrap().with_budget(budget.with_threads(2));
    store.train("pmi", &options(1, 20)).unwrap();
    // With so many threads, each weighs the vocabulary in several blocks.
    assert_naive(&store.with_budget(budget), &corpus, 1, 20, &mut random);
}

#[test]
fn a_sequence_that_is_stored_in_parts_counts_as_one() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(6));
    let (store, mut corpus) = (Store::create(sandbox.path("store")).unwrap(), String::new());
    for _ in 0..2 {
        let line = zipf_lines(&mut random, 2000, 40, 3500).replace('\n', " ") + "\n";
        store.ingest_sequences(None, [Ok(&line)], &Default::default()).unwrap();
        store.train("pmi", &options(3, 4)).unwrap();
        corpus += &line;
    }
    assert_naive(&store, &corpus, 3, 4, &mut random);
}

#[test]
fn it_ranks_by_order_and_has_no_probabilities() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus.seq", "rob flee arrest\nrob hide arrest\nrob flee\ncook eat\ncook eat\neat rob\n");
    sandbox.run("ingest store corpus.seq");
    sandbox.run("train store pmi --model pmi");
    let best = |query| sandbox.json(&format!("predict store pmi '{query}'"))["predictions"][0].clone();
    assert_eq!(best("cook _")["token"], "eat");
    assert_eq!(best("_ eat")["token"], "cook");
    assert!(best("cook _")["score"].as_f64().unwrap() > 0.0);
    assert_contains(&sandbox.error("score store pmi corpus.seq"), "has no probabilities");
}
