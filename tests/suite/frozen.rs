//! What each schema version stored, in `tests/stores`, still opens, gives the same answers and takes updates.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use needs::needs;
use serde_json::{Value, json};

use crate::serve::Server;
use crate::stores::listing;
use crate::support::{Sandbox, reader};

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stores");

/// A copy of the folder of one schema version.
pub fn copy_of(version: u64) -> Sandbox {
    let (folder, sandbox) = (Path::new(STORES).join(format!("v{version}")), Sandbox::new());
    for file in listing(&folder).into_keys().filter(|path| path.is_file()) {
        sandbox.write(file.strip_prefix(&folder).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    sandbox
}

/// Each version that has a folder, with a copy of it.
fn versions() -> impl Iterator<Item = (u64, Sandbox)> {
    (1..=Path::new(STORES).read_dir().unwrap().count() as u64).map(|version| (version, copy_of(version)))
}

fn schema(sandbox: &Sandbox, store: &str) -> u64 {
    sandbox.json(&format!("info {store}"))["schema"].as_u64().unwrap()
}

fn current_version() -> u64 {
    let sandbox = Sandbox::new();
    sandbox.pipe("ingest store - --format sequences", "a");
    schema(&sandbox, "store")
}

/// A later release may add keys, and another processor rounds otherwise.
fn agrees(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(_), Value::Object(keys)) => keys.iter().all(|(key, wanted)| agrees(&found[key], wanted)),
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(found, wanted)| agrees(found, wanted))
        }
        (Value::Number(_), Value::Number(_)) => (found.as_f64().unwrap() - wanted.as_f64().unwrap()).abs() < 1e-5,
        _ => found == wanted,
    }
}

/// What was asked of the frozen store, as commands for `store`, with the answers.
fn recorded_answers(sandbox: &Sandbox, store: &str) -> Vec<(String, Value)> {
    let read = |line| {
        let mut recorded: Value = serde_json::from_str(line).unwrap();
        (recorded["command"].as_str().unwrap().replace(" store ", &format!(" {store} ")), recorded["answer"].take())
    };
    sandbox.read("answers.jsonl").lines().map(read).collect()
}

pub fn assert_recorded_answers(sandbox: &Sandbox, store: &str) {
    for (command, wanted) in recorded_answers(sandbox, store) {
        let found = json!(sandbox.json_lines(&command, ""));
        assert!(agrees(&found, &wanted), "{command}\n{found}\n{wanted}");
    }
}

/// `semlm-reader` for aarch64 has other arithmetic, another zstd and no RocksDB.
#[needs(reader)]
#[test]
fn the_reader_gives_the_recorded_answers_on_arm() {
    for (version, sandbox) in versions() {
        let ask = |line: &str| {
            let ours = sandbox.command(&format!("{line} --json"));
            let mut qemu = Command::new("qemu-aarch64");
            qemu.arg(reader())
                .args(ours.get_args())
                .current_dir(sandbox.path(""))
                .env("SEMLM_CACHE", sandbox.path("arm"));
            let output = qemu.output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
            serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect::<Vec<Value>>()
        };
        sandbox.run("snapshot store base.semlm");
        sandbox.run("compact store");
        sandbox.run("snapshot store patch --since base.semlm");
        ask("apply base.semlm patch patched.semlm");
        assert_eq!(ask("verify patched.semlm"), [sandbox.json("verify patched.semlm")]);
        for snapshot in ["store.semlm", "patched.semlm"] {
            for (command, mut wanted) in recorded_answers(&sandbox, snapshot) {
                if !["senses", "coref"].iter().any(|classifier| command.starts_with(classifier)) {
                    forget_labels(&mut wanted);
                    let found = json!(ask(&command));
                    assert!(agrees(&found, &wanted), "version {version}: {command}\n{found}\n{wanted}");
                }
            }
        }
    }
}

/// Labels draw on the English assets, which the reader lacks.
fn forget_labels(answer: &mut Value) {
    answer.as_array_mut().into_iter().flatten().for_each(forget_labels);
    if let Some(fields) = answer.as_object_mut() {
        fields.remove("label");
        fields.values_mut().for_each(forget_labels);
    }
}

#[test]
fn a_recorded_patch_still_applies_and_a_kept_generation_still_answers() {
    for (_, sandbox) in versions().skip(1) {
        sandbox.run("apply earlier.semlm store.patch patched.semlm");
        assert_eq!(sandbox.run("vocab patched.semlm ngram"), sandbox.run("vocab store ngram"));
        assert_eq!(sandbox.run("score patched.semlm ngram log.seq"), sandbox.run("score store ngram log.seq"));
        assert_eq!(sandbox.run("score earlier.semlm ngram log.seq"), sandbox.run("score store ngram@1 log.seq"));
    }
}

#[test]
fn the_current_version_is_frozen() {
    assert_eq!(versions().count() as u64, current_version(), "run tools/freeze-store");
}

#[test]
fn stores_and_snapshots_are_read_as_they_are() {
    for (version, sandbox) in versions() {
        let (before, info) = (listing(&sandbox.path("store")), sandbox.json("info store"));
        let kinds = info["models"].as_object().unwrap().values().map(|model| model["kind"].as_str().unwrap());
        let wanted = match version {
            1 => "cbow coref lbl ngram pmi senses skipgram vectors",
            _ => "cbow coref index lbl ngram pmi pooled senses skipgram vectors",
        };
        assert_eq!(kinds.sorted().dedup().join(" "), wanted);
        assert_eq!(info["schema"], version);
        for line in ["verify store", "snapshot store again.semlm", "merge merged store"] {
            sandbox.run(line);
        }
        assert_eq!(sandbox.json("info merged")["views"], info["views"]);
        for store in ["store", "store.semlm", "again.semlm"] {
            assert_recorded_answers(&sandbox, store);
        }
        assert_eq!(listing(&sandbox.path("store")), before);
    }
}

#[test]
fn stores_are_read_and_salvaged_on_a_read_only_file_system() {
    const SCRIPT: &str = r#"
        set -e
        mount --bind -o ro store store
        touch store/probe && exit 1
        "$0" verify store >&2
        "$0" salvage store saved >&2
        "$0" score store ngram asked.seq
    "#;
    for (_, sandbox) in versions() {
        assert_eq!(sandbox.run_with_own_mounts(SCRIPT), sandbox.run("score store ngram asked.seq"));
    }
}

#[test]
fn stores_are_served_as_they_are() {
    for (version, sandbox) in versions() {
        let server = Server::start(&sandbox, "store");
        let served = server.post("predict", json!({"model": "ngram", "query": "home _ product"})).json();
        assert_eq!(served["predictions"], sandbox.json("predict store ngram 'home _ product'")["predictions"]);
        assert_eq!(schema(&sandbox, "store"), version);
    }
}

#[test]
fn a_migrated_store_gives_the_recorded_answers() {
    let current = current_version();
    for (version, sandbox) in versions() {
        assert_eq!(sandbox.json("migrate store"), json!({"schema_before": version, "schema": current}));
        assert_eq!(sandbox.json("migrate store")["schema_before"], current);
        sandbox.run("verify store");
        assert_recorded_answers(&sandbox, "store");
    }
}

#[test]
fn stores_and_restored_snapshots_go_on_where_they_were() {
    let current = current_version();
    for (_, sandbox) in versions() {
        sandbox.run("restore store.semlm restored");
        sandbox.append("log.seq", "ing\n");
        for store in ["store", "restored"] {
            let sequences = || sandbox.json(&format!("info {store}"))["views"]["tokens"]["sequences"].clone();
            let before = sequences();
            sandbox.run(&format!("ingest {store} log.seq --train ngram --train pmi --train cbow"));
            assert_eq!(sequences(), before, "only the unfinished line is completed");
            assert_eq!(schema(&sandbox, store), current, "the first write migrates");
            sandbox.run(&format!("train {store} anew --view tokens --min-count 2"));
            let [updated, anew] = ["ngram", "anew"].map(|model| sandbox.run(&format!("score {store} {model} log.seq")));
            assert_eq!(updated, anew);
            sandbox.run(&format!("ingest {store} asked.conllu --train frames --train lbl --train skipgram"));
            sandbox.run(&format!("verify {store}"));
        }
    }
}

#[test]
fn a_model_keeps_its_frame_map_and_mixes_with_one_of_today() {
    let sandbox = copy_of(1);
    sandbox.run("train store today --view fc --min-count 1");
    let frame_of = |model: &str| {
        let mut line = sandbox.json_lines(&format!("score store {model} --per-token"), "charge.01 play.02\n");
        line.remove(0)["tokens"][1]["token"].take()
    };
    assert_eq!(frame_of("frames"), "Cause_to_make_noise");
    assert_ne!(frame_of("today"), "Cause_to_make_noise");
    assert_eq!(sandbox.json("predict store frames 'rob.01 but _' --mix today")["predictions"][0]["token"], "Arrest");
}
