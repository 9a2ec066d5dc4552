//! How `score` and `predict` take their lines: as a stream, in great numbers, or very long.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::{Sandbox, assert_contains};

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
