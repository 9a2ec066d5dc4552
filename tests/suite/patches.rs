//! `snapshot --since` and `apply`.

use std::process::Stdio;

use fastrand::Rng;

use crate::frozen;
use crate::snapshots::{assert_names_damage, damaged_copies};
use crate::stores::{listing, rounds, text};
use crate::support::{Sandbox, assert_contains, zipf_lines};

fn bytes(sandbox: &Sandbox, file: &str) -> Vec<u8> {
    std::fs::read(sandbox.path(file)).unwrap()
}

/// The store `s`, its snapshot `old`, and the `patch` from that to its snapshot `full`.
fn prepared(lines: usize) -> Sandbox {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    sandbox.write("a.seq", text(&mut rng, lines));
    sandbox.write("b.seq", text(&mut rng, 2));
    for line in ["ingest s a.seq", "train s m", "snapshot s old", "ingest s b.seq --train m", "snapshot s full"] {
        sandbox.run(line);
    }
    sandbox.run("snapshot s patch --since old");
    sandbox
}

#[test]
fn after_any_history_a_chain_of_patches_gives_the_very_snapshot() {
    const CHOICES: [&str; 3] = ["", "--model m --model vectors --prune 0,1 --quantize 8", "--model pmi --compress"];
    const UPDATE: &str = "--train m --train pmi --train index";
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(rounds("SEMLM_SEED", 1) as u64));
    sandbox.write("base.seq", zipf_lines(&mut rng, 3000, 12, 3000));
    sandbox.run("ingest s base.seq --tag year=1900");
    for model in ["m --min-count 2", "pmi --model pmi --window 2", "index --model index"] {
        sandbox.run(&format!("train s {model} --keep-generations 1"));
    }
    sandbox.run("train s vectors --model cbow --dim 4 --epochs 1");
    for (number, options) in CHOICES.iter().enumerate() {
        sandbox.run(&format!("snapshot s full{number} {options}"));
        sandbox.run(&format!("snapshot s device{number} {options}"));
    }
    let changes = [
        "",
        "",
        "remove s 0.seq",
        "",
        "compact s",
        "rollback s m",
        "train s m --fresh --order 2",
        "train s vectors",
        "train s added --order 1",
        "drop s added",
    ];
    for (day, change) in changes.iter().enumerate() {
        sandbox.write(&format!("{day}.seq"), zipf_lines(&mut rng, 150, 12, 3000));
        sandbox.run(&format!("ingest s {day}.seq {UPDATE}"));
        if !change.is_empty() {
            sandbox.run(change);
        }
        for (number, options) in CHOICES.iter().enumerate() {
            let [full, device] = ["full", "device"].map(|name| format!("{name}{number}"));
            sandbox.run(&format!("snapshot s patch --since {full} {options} --force"));
            let applied = sandbox.json(&format!("apply {device} patch {device} --force"));
            assert_eq!(applied, sandbox.json(&format!("snapshot s {full} {options} --force")));
            assert!(bytes(&sandbox, &device) == bytes(&sandbox, &full), "after {change:?}, {options}");
        }
    }
    sandbox.run("restore device0 r");
    assert_eq!(sandbox.json("verify r"), sandbox.json("verify s"));
}

#[test]
fn a_patch_stays_small_when_runs_are_folded() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(2));
    sandbox.pipe("ingest s - --format sequences", &zipf_lines(&mut rng, 20_000, 12, 50_000));
    sandbox.run("train s m");
    for options in ["--model m", ""] {
        let whole = sandbox.json(&format!("snapshot s old {options} --force"))["bytes"].as_u64().unwrap();
        sandbox.pipe("ingest s - --format sequences --train m", &zipf_lines(&mut rng, 200, 12, 50_000));
        sandbox.run("compact s");
        let patch = sandbox.json(&format!("snapshot s patch --since old {options} --force"))["bytes"].as_u64().unwrap();
        assert!(patch < whole / 20, "{patch} of {whole}");
    }
}

#[test]
fn the_wrong_files_are_refused_by_name_and_nothing_is_written() {
    let sandbox = prepared(20);
    sandbox.run("snapshot s other --model m");
    let before = listing(&sandbox.path(""));
    for (line, cause) in [
        ("apply other patch new", r#"this patch is for "old" (id "#),
        ("apply other patch new", "not for other (id "),
        ("apply full patch new", "has its changes already"),
        ("apply old full new", "full: this is a snapshot, not a patch"),
        ("apply patch old new", "patch: this is a patch, not a snapshot"),
        ("apply s patch new", "s is a folder"),
        ("apply old patch old", "add --force"),
        ("apply old a.seq new", "a.seq: this is not a store or a snapshot"),
        ("score patch m", r#"apply it to "old""#),
        ("restore patch r", r#"apply it to "old""#),
        ("snapshot s new --since patch", "this is a patch"),
        ("snapshot s new --since s", "not a file"),
    ] {
        assert_contains(&sandbox.error(line), cause);
    }
    assert_contains(&sandbox.stderr("snapshot s ./old --since old --force", 2), "would replace old");
    assert_eq!(listing(&sandbox.path("")), before);
    assert_eq!(sandbox.json("verify patch"), sandbox.json("verify full"));
}

#[test]
fn a_flipped_or_cut_patch_or_base_never_gives_a_wrong_snapshot() {
    let sandbox = prepared(3);
    let [old, patch, full] = ["old", "patch", "full"].map(|file| bytes(&sandbox, file));
    let apply = |old: &str, patch: &str| {
        sandbox.store(old).apply(sandbox.path(patch), sandbox.path("new"), &Default::default())
    };
    for damaged in damaged_copies(&patch) {
        sandbox.write("bad", damaged);
        assert_names_damage(&apply("old", "bad").unwrap_err(), "bad");
        assert!(!sandbox.path("new").exists());
    }
    for damaged in damaged_copies(&old) {
        sandbox.write("bad", damaged);
        match apply("bad", "patch") {
            Ok(_) => {
                assert!(bytes(&sandbox, "new") == full);
                std::fs::remove_file(sandbox.path("new")).unwrap();
            }
            Err(error) => assert_names_damage(&error, "bad"),
        }
    }
}

#[test]
fn a_kill_leaves_the_old_snapshot_or_the_new() {
    let (sandbox, mut rng) = (prepared(20_000), Rng::with_seed(3));
    let (old, full, started) = (bytes(&sandbox, "old"), bytes(&sandbox, "full"), std::time::Instant::now());
    sandbox.run("apply old patch new");
    let duration = started.elapsed();
    for _ in 0..rounds("SEMLM_KILLS", 10) {
        sandbox.write("old", &old);
        let mut child = sandbox.command("apply old patch old --force").stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(duration.mul_f64(rng.f64()));
        child.kill().and_then(|()| child.wait()).unwrap();
        if bytes(&sandbox, "old") == old {
            sandbox.run("apply old patch old --force");
        }
        assert!(bytes(&sandbox, "old") == full);
    }
}

#[test]
fn a_snapshot_of_format_1_takes_a_patch() {
    let sandbox = frozen::copy_of(1);
    sandbox.run("ingest store asked.seq --view tokens --train ngram");
    let patch = sandbox.json("snapshot store patch --since store.semlm");
    let full = sandbox.json("snapshot store full");
    assert!(patch["bytes"].as_u64().unwrap() < full["bytes"].as_u64().unwrap() / 10);
    sandbox.run("apply store.semlm patch new");
    assert!(bytes(&sandbox, "new") == bytes(&sandbox, "full"));
}
