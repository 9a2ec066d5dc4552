//! Scoring a unit at a time, and batches of every size, against each other.

use std::collections::HashMap;

use fastrand::Rng;
use itertools::Itertools;
use semlm::{Budget, Model, ScoreOptions, State, Store};

use crate::support::{Sandbox, assert_contains, zipf_lines};

fn open(sandbox: &Sandbox, name: &str) -> Model {
    let least = Budget::for_queries().with_memory(0).with_threads(2);
    Store::open(sandbox.path("store")).unwrap().with_budget(least).model(name).unwrap()
}

#[test]
fn steps_give_the_scores_of_a_batch_and_equal_states_have_one_future() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let parts = [2500, 60].map(|lines| zipf_lines(&mut rng, lines, 12, 300));
    for part in &parts {
        sandbox.pipe("ingest store - --format sequences", part);
        for (name, order) in [("unigram", 1), ("model", 4)] {
            sandbox.run(&format!("train store {name} --order {order} --min-count 3"));
        }
    }
    sandbox.run("export store model model.arpa --format arpa --prune 0,0,1");
    sandbox.run("import store imported model.arpa --format arpa");
    let text = parts[1].clone() + &zipf_lines(&mut rng, 400, 12, 400);
    let (lines, mut options) = (text.lines().collect_vec(), ScoreOptions::default());
    options.per_token = true;
    for name in ["unigram", "model", "imported"] {
        let model = open(&sandbox, name);
        let (mut scorer, mut futures) = (model.state_scorer().unwrap(), HashMap::new());
        for (line, score) in lines.iter().zip(model.score_batch(&lines, &options).unwrap()) {
            let mut state = scorer.start();
            for (unit, wanted) in line.split(' ').chain(["</s>"]).zip_eq(score.tokens.unwrap()) {
                let step = scorer.score(state, unit).unwrap();
                assert_eq!((step.log10, step.ngram_length), (wanted.log10, wanted.ngram_length), "{name}: {line}");
                assert_eq!((step.unknown, scorer.knows(unit).unwrap()), (wanted.unknown, !wanted.unknown));
                assert_eq!(*futures.entry((state, unit)).or_insert(wanted.log10), wanted.log10);
                state = step.state;
            }
            assert_eq!(state, State::default(), "nothing follows the end");
        }
        assert_eq!(scorer.score(State::default(), "<s>").unwrap().state, scorer.start());
    }
    sandbox.run("train store pmi --model pmi");
    assert_contains(&open(&sandbox, "pmi").state_scorer().unwrap_err().to_string(), "pmi is a pmi model");
}

/// Every n-gram of the training text is found, which takes more room than a batch has at first.
#[test]
fn a_batch_that_outgrows_its_room_gives_the_same_scores() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(2));
    let text = (0..1500).map(|_| (0..30).map(|_| rng.u16(..3000)).join(" ") + "\n").join("");
    sandbox.pipe("ingest store - --format sequences", &text);
    sandbox.run("train store model --order 5");
    let (model, lines) = (open(&sandbox, "model"), text.lines().collect_vec());
    let scores = |lines: &[&str]| model.score_batch(lines, &Default::default()).unwrap();
    let in_small_batches = lines.chunks(200).flat_map(scores).collect_vec();
    // The second time, the model knows how much room they take.
    assert!((0..2).all(|_| scores(&lines) == in_small_batches));
}
