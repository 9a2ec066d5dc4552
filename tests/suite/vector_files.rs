//! Vectors in and out of a store: other tools' formats, and quantised snapshots.

use itertools::Itertools;
use semlm::Store;

use crate::support::{Sandbox, assert_contains};
use crate::vectors::topical;

const SAMPLE: &str = "4 2\ncat 1.0 0.0\n</s> 0.0 -1.0\ndog 0.8 0.6\ncar -1.0 0.0\n";

fn neighbours(sandbox: &Sandbox, query: &str) -> Vec<String> {
    let answer = sandbox.json(&format!("similar {query}"));
    answer["neighbours"].as_array().unwrap().iter().map(|near| near["token"].as_str().unwrap().into()).collect()
}

#[test]
fn every_format_carries_trained_vectors_exactly() {
    let sandbox = Sandbox::new();
    sandbox.write("text.seq", topical(0..10, 200));
    sandbox.run("ingest store text.seq");
    sandbox.run("train store trained --model cbow --dim 19 --epochs 1");
    for format in ["word2vec", "word2vec-binary", "glove", "npy"] {
        sandbox.run(&format!("export store trained vectors.{format} --format {format}"));
        let info = sandbox.json(&format!("import other {format} vectors.{format} --format {format}"));
        assert_eq!((&info["vocabulary"], &info["dim"]), (&50.into(), &19.into()));
        assert_eq!(
            sandbox.run(&format!("similar other {format} t1u1 --top 0")),
            sandbox.run("similar store trained t1u1 --top 0")
        );
    }
    assert!(sandbox.read("vectors.word2vec").starts_with("50 19\n"));
    assert_eq!(sandbox.read("vectors.vocab").lines().count(), 50);
    std::fs::remove_file(sandbox.path("vectors.npy")).unwrap();
    assert_contains(&sandbox.error("export store trained vectors.npy --format npy"), "vectors.vocab exists");
    sandbox.run("verify other");
}

#[test]
fn imported_vectors_answer_queries_but_take_no_updates() {
    let sandbox = Sandbox::new();
    sandbox.write("vectors.txt", SAMPLE);
    sandbox.run("import store pets vectors.txt --format word2vec");
    assert_eq!(neighbours(&sandbox, "store pets cat"), ["dog", "</s>", "car"]);
    let filler = &sandbox.json("predict store pets 'cat _ cat'")["predictions"][0];
    let weights = [1.0f64, 0.8, -1.0, 0.0].map(f64::exp);
    assert_eq!(filler["token"], "cat");
    assert!((filler["probability"].as_f64().unwrap() - weights[0] / weights.iter().sum::<f64>()).abs() < 1e-6);
    assert_contains(&sandbox.error("train store pets"), "takes no updates");

    sandbox.run("export store pets back.txt --format word2vec");
    assert!(sandbox.read("back.txt").lines().sorted().eq(SAMPLE.lines().sorted()));
}

#[test]
fn very_long_vectors_still_give_probabilities() {
    let sandbox = Sandbox::new();
    sandbox.write("vectors.txt", "a 9e9 0\nb 0 9e9\nnothing 0 0\n");
    sandbox.run("import store long vectors.txt --format glove");
    assert_eq!(sandbox.json("predict store long 'a _'")["predictions"][0]["probability"], 1.0);
    assert!(sandbox.json_lines("score store long", "a b\n")[0]["log10"].is_f64());
    assert_eq!(neighbours(&sandbox, "store long nothing"), ["a", "b"]);
}

#[test]
fn rows_that_gensim_passes_over_are_left_out_with_a_warning() {
    let sandbox = Sandbox::new();
    let rows = "7 2\ncat 1 0\n</s> 0 2\n 5 5\ncat 0 1\ndog\x0c 6 6\n</s> 7 7\ndog 3 4\nbeyond 8 8\n";
    sandbox.write("v.txt", rows);
    let warnings = sandbox.warnings("import store m v.txt --format word2vec");
    for wanted in [
        "v.txt:4: no query can hold the token \"\"",
        "v.txt:5: the token \"cat\" occurs again",
        "v.txt:6: no query can hold",
        "v.txt:7: the token \"</s>\" occurs again",
        "v.txt: its header declares 7 vectors",
    ] {
        assert_contains(&warnings, wanted);
    }
    assert_eq!(sandbox.run("export store m - --format glove"), "</s> 0.0 2.0\ncat 1.0 0.0\ndog 3.0 4.0\n");
    sandbox.run("verify store");
}

#[test]
fn repeats_are_found_among_more_tokens_than_fit_in_memory() {
    let sandbox = Sandbox::new();
    let row = |number: usize| format!("{:060} {number}.0\n", number * 7919 % 20_000);
    sandbox.write("v.txt", String::from_iter((0..30_000).map(row)));
    let warnings = sandbox.warnings("import store m v.txt --format glove --memory 4M");
    assert_eq!(warnings.lines().count(), 11, "{warnings}");
    assert_contains(&warnings, "10000 vectors are left out in all");
    assert!(sandbox.run("export store m - --format glove") == String::from_iter((0..20_000).map(row)));
}

#[test]
fn a_faulty_file_is_named_and_leaves_no_store() {
    let sandbox = Sandbox::new();
    sandbox.write("long.txt", format!("a 1\n\n{} 2\n", "b".repeat(5000)));
    assert_contains(&sandbox.error("import store m long.txt --format glove"), "long.txt:3: a token is longer");
    sandbox.write("short.txt", &SAMPLE[..SAMPLE.len() - 5]);
    assert_contains(&sandbox.error("import store m short.txt --format word2vec"), "short.txt:5:");
    assert!(!sandbox.path("store").exists());
}

#[test]
fn quantised_vectors_are_a_quarter_the_size_and_keep_their_neighbours() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let mut row = |word| format!("w{word} {}\n", (0..100).map(|_| rng.f32() + rng.f32() + rng.f32() - 1.4).join(" "));
    sandbox.write("vectors.txt", (0..1000).map(&mut row).join(""));
    sandbox.run("import store model vectors.txt --format glove");
    sandbox.run("snapshot store once.semlm --model model --quantize 8");
    sandbox.run("snapshot once.semlm twice.semlm --model model --quantize 8");
    sandbox.run("restore twice.semlm small");
    sandbox.run("verify small");
    let [exact, small] =
        ["store", "small"].map(|store| Store::open(sandbox.path(store)).unwrap().model("model").unwrap());
    assert!(small.info().bytes < exact.info().bytes / 3);
    let kept = |word| {
        let [before, after] = [&exact, &small].map(|model| model.similar(&format!("w{word}"), 10).unwrap());
        before.iter().filter(|near| after.iter().any(|other| other.token == near.token)).count()
    };
    assert!((0..50).map(kept).sum::<usize>() >= 475);
    assert_contains(&sandbox.stderr("snapshot store other.semlm --quantize 4", 2), "8");
}
