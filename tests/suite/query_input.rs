//! How `score` and `predict` take their lines: as a stream, in great numbers, or very long.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::{Sandbox, assert_contains, zipf_lines};

fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "the cat sat\nthe dog sat\na cat ran\n");
    sandbox.run("ingest store a.seq");
    sandbox.run("train store model --order 2");
    sandbox
}

#[test]
fn a_stream_that_never_pauses_is_answered_as_it_comes() {
    let sandbox = trained();
    for command in ["score store model", "predict store model --top 1 --json"] {
        let mut child = sandbox.command(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdin, stdout, is_answered) =
            (child.stdin.take().unwrap(), child.stdout.take().unwrap(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            let answers = scope.spawn(|| {
                BufReader::new(stdout).lines().inspect(|_| is_answered.store(true, Ordering::Relaxed)).count()
            });
            // The stream goes on until the first answer, and all of it would be far less than a full batch.
            let mut sent = 0;
            while !is_answered.load(Ordering::Relaxed) && sent < 50_000 {
                stdin.write_all(b"the cat\n").unwrap();
                std::thread::sleep(std::time::Duration::from_millis(1));
                sent += 1;
            }
            let was_answered = is_answered.load(Ordering::Relaxed);
            drop(stdin);
            assert!(was_answered, "{command}");
            assert_eq!(answers.join().unwrap(), sent);
        });
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn lines_keep_their_numbers_across_batches() {
    let sandbox = trained();
    let input = "the cat\n\n".repeat(20_000) + "a <s> b\n";
    sandbox.write("many.seq", &input);
    assert_contains(&sandbox.error("score store model many.seq --memory 4M"), "many.seq:40001: <s> may only");
    let piped = sandbox.output("score store model --memory 4M", input.as_bytes());
    assert_contains(&String::from_utf8_lossy(&piped.stderr), "standard input:40001: <s> may only");
}

#[test]
fn a_long_line_is_scored_within_the_budget_or_refused_with_the_budget_that_it_needs() {
    let sandbox = trained();
    let log10 = |repeats: usize| {
        sandbox.json_lines("score store model --memory 4M", &"the cat sat ".repeat(repeats))[0]["log10"]
            .as_f64()
            .unwrap()
    };
    // Under a bigram model, each repeat after the first adds the same amount.
    let (one, two) = (log10(1), log10(2));
    assert!((log10(40_001) - (one + 40_000.0 * (two - one))).abs() < 1e-3);

    sandbox.write("long.seq", format!("the cat\n{}\n", "the cat sat ".repeat(40_000)));
    let refusal = sandbox.error("score store model long.seq --memory 4M --per-token");
    assert_contains(&refusal, "long.seq:2: a line of 120000 units does not fit in the budget");
    let enough = refusal.trim().rsplit(' ').next().unwrap();
    assert_eq!(sandbox.run(&format!("score store model long.seq --per-token --memory {enough}")).lines().count(), 2);

    // These markers fall on the two sides of the first cut between pieces.
    for misplaced in [format!("{}</s> cat", "cat ".repeat(16_384)), format!("{}sat <s> cat", "cat ".repeat(16_384))] {
        sandbox.write("long.seq", misplaced);
        assert_contains(&sandbox.error("score store model long.seq"), "long.seq:1: <s> may only begin");
    }
    let too_long = format!("the\n{}", "cat ".repeat(300_000));
    for command in ["score", "predict"] {
        let output = sandbox.output(&format!("{command} store model --memory 4M"), too_long.as_bytes());
        assert_contains(
            &String::from_utf8_lossy(&output.stderr),
            "standard input:2: the line is longer than the limit of 1 MiB",
        );
        assert!(!output.stdout.is_empty());
    }
}

#[test]
fn the_lines_before_a_bad_one_are_answered() {
    let sandbox = trained();
    let long_word = "x".repeat(5000);
    for (command, bad) in [
        ("score store model", "a <s> b"),
        ("score store model --text", &long_word),
        ("predict store model --top 1", "_ _"),
        ("predict store model --top 0", "a </s> b"),
        ("predict store model --top 1 --rank association", "_ _"),
        ("predict store model --top 1 --text", &long_word),
        ("count store --text", &long_word),
    ] {
        // A later fault of another kind is noticed sooner.
        let (good, later) = ("the cat\n".repeat(300), format!("{long_word} _ _ <s> a\n"));
        let command = format!("{command} --json --quiet");
        let output = sandbox.output(&command, format!("{good}{bad}\nthe dog\n{later}").as_bytes());
        assert_contains(&String::from_utf8_lossy(&output.stderr), "standard input:301: ");
        assert!(output.stdout == sandbox.pipe(&command, &good).as_bytes(), "{command}");
    }
    let (model, mut handed) = (semlm::Store::open(sandbox.path("store")).unwrap().model("model").unwrap(), 0);
    let outcome = model.for_each_score(&["a", "the", "a <s> b", "a"], &Default::default(), |_| {
        handed += 1;
        Ok(())
    });
    assert!(outcome.is_err() && handed == 2);
}

#[test]
fn input_that_is_not_in_the_models_units_is_warned_of_once() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    sandbox.pipe("ingest store - --format sequences", &zipf_lines(&mut random, 1000, 20, 3000));
    sandbox.run("train store model --order 2");
    let held_out = zipf_lines(&mut random, 300, 20, 3000);
    let warnings = |input: String| {
        sandbox.write("input", input);
        sandbox.warnings("score store model input").matches("are unknown to model").count()
    };
    assert_eq!(warnings(held_out.clone()), 0);
    assert_eq!(warnings("w1 unheard w2\n".into()), 0);
    assert_eq!(warnings(held_out.replace('\n', ".\n").replace("1 ", "1, ")), 1);
    assert_eq!(warnings(r#"{"id": 1, "text": "w1 w2 w3"}"#.into()), 1);
}

#[test]
fn a_prefix_leaves_the_fillers_that_start_with_it() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    sandbox.pipe("ingest store - --format sequences", &zipf_lines(&mut random, 200, 9, 300));
    for model in ["all", "common --min-count 4", "pairs --model pmi --min-count 1"] {
        sandbox.run(&format!("train store {model} --lowercase"));
    }
    for flags in ["all", "pairs", "common --mix all", "all --rank association"] {
        let fillers = |more: &str| {
            let answer = sandbox.json(&format!("predict store {flags} 'w1 _ w2' {more}"));
            let weight = |it: &serde_json::Value| it.get("probability").unwrap_or(&it["score"]).as_f64().unwrap();
            let list = answer["predictions"].as_array().unwrap().iter();
            Vec::from_iter(list.map(|it| (it["token"].as_str().unwrap().to_owned(), format!("{:.9}", weight(it)))))
        };
        let wanted = Vec::from_iter(fillers("--top 0").into_iter().filter(|(token, _)| token.starts_with("w2")));
        assert_eq!(fillers("--top 0 --prefix w2"), wanted, "{flags}");
        assert_eq!(fillers("--top 5 --prefix W2"), wanted[..5], "{flags}");
        assert_eq!(fillers("--prefix z"), []);
    }
}

#[test]
fn a_sense_as_a_prefix_stands_for_its_own_frame_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("map.tsv", "blow.01\tMotion\nroar.01\tMotion_noise\n");
    sandbox.write("chains.seq", "go.01 blow.01\ngo.01 blow.01(not)\ngo.01 roar.01\n");
    sandbox.run("ingest store chains.seq --view fc");
    sandbox.run("train store frames --min-count 1 --frame-map map.tsv");
    let count = |prefix| {
        sandbox.json(&format!("predict store frames 'go.01 _' --prefix {prefix}"))["predictions"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!([count("blow.01"), count("Motion")], [2, 3]);
}
