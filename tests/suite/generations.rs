//! `train --keep-generations`, queries that name a generation, and `rollback`.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::json;

use crate::serve::Server;
use crate::stores::{listing, scores, text};
use crate::support::{Sandbox, assert_contains};

/// The store `s`, whose model `m` has learned the files `1.seq` to `4.seq` in turn, and its scores after each.
fn prepared(options: &str) -> (Sandbox, Vec<Vec<f64>>) {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let learn = |day| {
        sandbox.write(&format!("{day}.seq"), text(&mut rng, 100));
        sandbox.run(&format!("ingest s {day}.seq {}", if day > 1 { "--train m" } else { "" }));
        if day == 1 {
            sandbox.run(&format!("train s m --keep-generations 2 {options}"));
        }
        scores(&sandbox.store("s"), "m").unwrap()
    };
    let answers = (1..=4).map(learn).collect();
    (sandbox, answers)
}

/// The current generation, and the kept ones.
fn numbers(sandbox: &Sandbox, store: &str) -> (u64, Vec<u64>) {
    let model = sandbox.store(store).info().unwrap().models.remove("m").unwrap();
    (model.generation, model.kept.iter().map(|kept| kept.generation).collect())
}

#[test]
fn kept_generations_are_listed_queried_and_shipped() {
    let (sandbox, answers) = prepared("");
    assert_eq!(numbers(&sandbox, "s"), (4, vec![2, 3]));
    assert_contains(&sandbox.run("info s"), "kept m@2: ");
    sandbox.run("compact s");
    sandbox.run("verify s");
    for number in [2, 3] {
        assert_eq!(scores(&sandbox.store("s"), &format!("m@{number}")).unwrap(), answers[number - 1]);
    }
    assert_contains(&sandbox.error("score s m@1"), "m has no generation 1; it is at 4 and keeps 2, 3");
    sandbox.run("predict s m w1 --mix m@2");
    sandbox.run("snapshot s shipped --model m@2");
    assert_eq!(scores(&sandbox.store("shipped"), "m").unwrap(), answers[1]);
    let served = Server::start(&sandbox, "s").post("predict", json!({"model": "m@2", "query": "w1 _"})).json();
    assert_eq!(served["predictions"], sandbox.json("predict s m@2 'w1 _'")["predictions"]);
    assert_contains(&sandbox.stderr("train s m@2", 2), "names a generation of m");
    sandbox.run("train s other@2");
}

#[test]
fn a_rollback_goes_back_step_by_step_and_can_be_undone() {
    let (sandbox, answers) = prepared("");
    assert_contains(&sandbox.run("rollback s m"), "from generation 4 to 3\nit is behind the corpus by 100 sequences");
    let second = sandbox.json("rollback s m");
    assert_eq!(
        [&second["generation"], &second["sequences_added"], &second["stale"]],
        [&json!(2), &json!(200), &json!(true)]
    );
    assert_eq!(scores(&sandbox.store("s"), "m").unwrap(), answers[1]);
    assert_contains(&sandbox.error("rollback s m"), "does not keep a generation that 2 replaced");
    assert_contains(&sandbox.error("rollback s m --to 9"), "keeps 3, 4");
    assert_contains(&sandbox.run("rollback s m@4"), "up to date");
    assert_eq!(numbers(&sandbox, "s"), (4, vec![2, 3]));

    sandbox.run("rollback s m --to 2");
    sandbox.run("train s m");
    assert_eq!(numbers(&sandbox, "s"), (5, vec![2, 4]), "no number is used twice, and the last to be current stay");
    sandbox.run("compact s");
    assert_eq!(sandbox.json("rollback s m")["generation"], 2, "4 was rejected, and 5 was built on 2");
}

#[test]
fn a_model_that_was_rolled_back_takes_exact_updates() {
    let (sandbox, _) = prepared("");
    // The current generation subtracts these, and generation 3 has yet to.
    sandbox.run("remove s 2.seq 4.seq");
    sandbox.run("train s m");
    assert_contains(&sandbox.warnings("compact s"), "kept generations of m may hold removed documents");
    assert_contains(&sandbox.run("rollback s m --to 3"), "removed since; its next update");
    sandbox.run("snapshot s backup");
    sandbox.run("restore backup r");
    for store in ["s", "r"] {
        sandbox.assert_holds(store, &["1.seq", "3.seq"].iter().map(|file| sandbox.read(file)).join(""));
    }
    assert_eq!(numbers(&sandbox, "r").1, [3], "a restored store goes on keeping generations");
}

#[test]
fn checkpoints_are_not_kept_and_a_fresh_training_can_be_undone() {
    let (sandbox, answers) = prepared("--model cbow --dim 4 --epochs 3 --min-count 1");
    let kept = numbers(&sandbox, "s")
        .1
        .iter()
        .map(|number| scores(&sandbox.store("s"), &format!("m@{number}")).unwrap())
        .collect_vec();
    assert_eq!(kept, answers[1..3]);
    sandbox.run("train s m --fresh --model ngram");
    sandbox.run("rollback s m");
    assert_eq!(scores(&sandbox.store("s"), "m").unwrap(), answers[3]);
}

#[test]
fn generations_that_are_no_longer_kept_free_their_files() {
    let (sandbox, _) = prepared("");
    let tables = || {
        listing(&sandbox.path("s")).into_keys().filter(|file| file.extension().is_some_and(|end| end == "sst")).count()
    };
    sandbox.run("compact s");
    let before = tables();
    sandbox.run("train s m --keep-generations 0");
    assert!(numbers(&sandbox, "s").1.is_empty() && tables() < before);
    assert_contains(&sandbox.stderr("train s m --keep-generations 1001", 2), "from 0 to 1000");
    sandbox.run("train s m --keep-generations 1 --fresh");
    sandbox.run("drop s m");
    sandbox.run("train s m");
    assert_eq!(numbers(&sandbox, "s"), (1, vec![]));
}
