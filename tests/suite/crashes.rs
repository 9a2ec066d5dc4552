//! `kill -9` at random moments. Two stores get the same commands, and one of them is killed during each.
//! `tools/crash-test` runs this at length.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Instant;

use fastrand::Rng;
use itertools::Itertools;
use semlm::PredictOptions;

use crate::stores::{listing, rounds, text};
use crate::support::Sandbox;

const MODELS: [(&str, &str); 4] = [
    ("ngram", "--min-count 2"),
    ("pmi", "--model pmi --window 2"),
    ("index", "--model index"),
    ("skipgram", "--model skipgram --dim 8 --epochs 2 --window 2"),
];

#[derive(Clone, Debug, PartialEq)]
struct State {
    /// How many documents have each name.
    names: BTreeMap<String, usize>,
    /// Each model's fillers of one gap.
    answers: Vec<String>,
}

fn state(sandbox: &Sandbox, store: &str) -> State {
    let mut options = PredictOptions::default();
    options.top = 0;
    let answers = ["ngram", "pmi", "skipgram"]
        .map(|name| format!("{:?}", sandbox.store(store).model(name).unwrap().predict("w1 _ w2", &options).unwrap()));
    assert_index_is_exact(&sandbox.store(store));
    State { names: sandbox.names(store).into_iter().counts().into_iter().collect(), answers: answers.into() }
}

/// Counting by a field reads the corpus, and not the index.
fn assert_index_is_exact(store: &semlm::Store) {
    let (evidence, mut by_field) = (store.evidence().unwrap(), semlm::CountOptions::default());
    by_field.by = Some("none".into());
    for phrase in ["w1", "w1 w2"] {
        let [indexed, scanned] =
            [&Default::default(), &by_field].map(|options| evidence.count(phrase, options).unwrap());
        assert_eq!((indexed.count, indexed.documents), (scanned.count, scanned.documents));
    }
}

/// Makes the input of a command of this kind, and returns the command with `{}` for the store.
fn prepare(kind: usize, round: usize, sandbox: &Sandbox, rng: &mut Rng) -> String {
    match kind {
        0 => {
            sandbox.write(&format!("{round}.seq"), text(rng, 400));
            let record = |number| format!("{{\"id\": \"{round}-{number}\", \"text\": \"w1 w{number} w2\"}}\n");
            sandbox.write(&format!("{round}.jsonl"), (0..5).map(record).join(""));
            sandbox.append("log.seq", text(rng, 30) + "w1 w");
            format!(
                "ingest {{}} {round}.seq log.seq {round}.jsonl --view tokens --train index --train {}",
                MODELS[round % 4].0
            )
        }
        1 => format!("train {{}} {}{}", MODELS[rng.usize(..4)].0, ["", " --fresh"][rng.usize(..2)]),
        2 => {
            let names = sandbox.names("unbroken").into_iter().filter(|name| name != "base.seq");
            format!("remove {{}} none {}", rng.choose_multiple(names, 4).join(" "))
        }
        3 => {
            let (shard, name) = (sandbox.store(&format!("shard{round}")), round.to_string());
            shard.ingest_sequences(Some(&name), text(rng, 400).lines().map(Ok), &Default::default()).unwrap();
            format!("merge {{}} shard{round}")
        }
        4 => "compact {}".into(),
        5 => "snapshot {} {}.semlm --force".into(),
        _ => "restore {}.semlm {} --force".into(),
    }
}

#[test]
fn a_kill_loses_nothing_acknowledged_and_the_same_command_finishes() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(rounds("SEMLM_SEED", 1) as u64));
    sandbox.write("base.seq", text(&mut rng, 400));
    for store in ["unbroken", "killed"] {
        sandbox.run(&format!("ingest {store} base.seq"));
        for (name, options) in MODELS {
            sandbox.run(&format!("train {store} {name} {options} --threads 1"));
        }
        sandbox.run(&format!("snapshot {store} {store}.semlm"));
    }
    let (mut before, mut kills) = (state(&sandbox, "unbroken"), BTreeMap::new());
    for round in 0.. {
        if kills.values().sum::<usize>() >= rounds("SEMLM_KILLS", 10) {
            break;
        }
        let kind = if round < 7 { round } else { [0, 0, 1, 1, 2, 3, 4, 5, 6][rng.usize(..9)] };
        let line = prepare(kind, round, &sandbox, &mut rng) + " --threads 1 --quiet";
        let started = Instant::now();
        sandbox.run(&line.replace("{}", "unbroken"));
        let (duration, after) = (started.elapsed(), state(&sandbox, "unbroken"));

        let line = line.replace("{}", "killed");
        // Now and then the repeat is killed too.
        for _ in 0..rng.usize(1..=2) {
            let mut child = sandbox.command(&line).stdout(Stdio::null()).spawn().unwrap();
            std::thread::sleep(duration.mul_f64(rng.f64()));
            let status = child.kill().and_then(|()| child.wait()).unwrap();
            assert!(status.success() || status.signal() == Some(libc::SIGKILL), "{line}: {status}");
            *kills.entry(line.split(' ').next().unwrap().to_owned()).or_default() += usize::from(!status.success());
            sandbox.store("killed").verify().unwrap();
            assert_between(&state(&sandbox, "killed"), &before, &after, &line);
        }
        sandbox.run(&line);
        assert!(state(&sandbox, "killed") == after, "round {round}: {line}");
        before = after;
    }
    sandbox.run("verify killed.semlm");
    assert!(!listing(&sandbox.path("")).keys().any(|path| path.to_string_lossy().ends_with(".partial")));
    println!("kills survived: {kills:?}");
}

fn assert_between(found: &State, before: &State, after: &State, line: &str) {
    for name in [found, before, after].iter().flat_map(|state| state.names.keys()) {
        let [found, before, after] = [found, before, after].map(|state| state.names.get(name).copied().unwrap_or(0));
        assert!((before.min(after)..=before.max(after)).contains(&found), "{line}: {found} of {name}");
    }
    // A vector model also publishes between its epochs.
    for model in 0..2 {
        assert!([before, after].iter().any(|state| state.answers[model] == found.answers[model]), "{line}");
    }
}

#[test]
fn a_store_whose_creation_is_killed_is_empty_and_usable() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(2));
    sandbox.write("a.seq", "w1 w2\n");
    for round in 0..rounds("SEMLM_KILLS", 10) / 2 {
        let (store, line) = (round.to_string(), format!("ingest {round} a.seq"));
        let mut child = sandbox.command(&line).stdout(Stdio::null()).spawn().unwrap();
        let files = rng.usize(2..12);
        while listing(&sandbox.path(&store)).len() < files && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        sandbox.store(&store).verify().unwrap();
        sandbox.run(&line);
        assert_eq!(sandbox.size(&store), (1, 2));
    }
}
