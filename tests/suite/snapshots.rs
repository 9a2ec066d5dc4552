//! `snapshot` and `restore`, and snapshots in place of stores.

use fastrand::Rng;
use semlm::Error;
use serde_json::json;

use crate::frozen;
use crate::serve::Server;
use crate::stores::{listing, rounds, scores, text};
use crate::support::{Sandbox, assert_contains};

/// The store `s` with the models `m` and `vectors`, and its snapshot.
fn prepared(lines: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", text(&mut Rng::with_seed(1), lines));
    sandbox.run("ingest s a.seq");
    sandbox.run("train s m");
    sandbox.run("train s vectors --model skipgram --dim 4 --epochs 1 --min-count 1");
    sandbox.run("snapshot s s.semlm");
    sandbox
}

/// Gives the unpacked content of format 1 a frame and a valid trailer, as if a faulty writer had made it.
fn sealed(content: &[u8]) -> Vec<u8> {
    let packed = zstd::encode_all(content, 1).unwrap();
    let checksum = xxhash_rust::xxh3::xxh3_128(&packed).to_be_bytes();
    [&packed[..], b"\x5e\x2a\x4d\x18\x18\0\0\0semlmsum", &checksum].concat()
}

#[test]
fn a_restored_store_carries_on_where_the_snapshot_was_taken() {
    let sandbox = prepared(200);
    sandbox.write("b.seq", "w1 w2\n");
    sandbox.run("ingest s b.seq --train m");
    sandbox.run("remove s b.seq");
    assert_contains(&sandbox.error("snapshot s s.semlm"), "--force");
    sandbox.run("snapshot s s.semlm --force");
    sandbox.run("restore s.semlm r");
    assert_eq!(sandbox.json("info r"), sandbox.json("info s"));
    assert_eq!(scores(&sandbox.store("r"), "vectors").unwrap(), scores(&sandbox.store("s"), "vectors").unwrap());
    sandbox.append("a.seq", "w3 w4\n");
    sandbox.run("ingest r a.seq");
    sandbox.assert_holds("r", &sandbox.read("a.seq"));
}

#[test]
fn commands_that_read_take_a_snapshot_and_change_nothing() {
    let sandbox = prepared(200);
    let before = listing(&sandbox.path("s"));
    for command in ["info {}", "info {} --documents", "verify {}", "predict {} m w1", "similar {} vectors w1"] {
        let [store, snapshot] = ["s", "s.semlm"].map(|path| sandbox.json_lines(&command.replace("{}", path), ""));
        assert_eq!(store, snapshot);
    }
    assert_eq!(listing(&sandbox.path("s")), before);
    assert_contains(&sandbox.error("predict s.semlm other w1"), "s.semlm has no model");
    assert_contains(&sandbox.error("train s.semlm m"), "semlm restore s.semlm");

    assert!(!sandbox.path("cache").exists());
}

#[test]
fn a_snapshot_is_queried_where_nothing_can_be_written() {
    const SCRIPT: &str = r#"
        set -e
        mount --bind -o ro . .
        cd "$PWD"
        touch probe && exit 1
        export HOME=$PWD TMPDIR=$PWD SEMLM_CACHE=$PWD
        "$0" verify s.semlm >&2
        "$0" count s.semlm w1
        "$0" similar s.semlm vectors w1
        "$0" score s.semlm m a.seq
    "#;
    let sandbox = prepared(200);
    let from_store = ["count s w1", "similar s vectors w1", "score s m a.seq"].map(|line| sandbox.run(line));
    assert_eq!(sandbox.run_with_own_mounts(SCRIPT), from_store.concat());
}

#[test]
fn deep_trees_long_keys_and_compressed_pages_give_the_answers_of_the_store() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(4));
    // Each of these units fills a page, and is that page's key in the level above.
    let long = (0..40).map(|number| format!("w1 {number}{}\n", "x".repeat(4094)));
    sandbox.write("a.seq", long.collect::<String>() + &text(&mut rng, 3000));
    for line in ["ingest s a.seq", "train s m", "train s index --model index", "snapshot s plain.semlm"] {
        sandbox.run(line);
    }
    let sizes = ["plain.semlm --force", "small.semlm --compress"].map(|to| sandbox.json(&format!("snapshot s {to}")));
    assert_eq!(sizes[0]["id"], sizes[1]["id"]);
    assert!(sizes[1]["bytes"].as_u64() < sizes[0]["bytes"].as_u64());
    for command in ["score {} m a.seq --memory 4M", "vocab {} m", "predict {} m w1 --top 0", "find {} w7", "verify {}"]
    {
        let answers = ["s", "plain.semlm", "small.semlm"].map(|path| sandbox.run(&command.replace("{}", path)));
        assert!(answers[0] == answers[1] && answers[0] == answers[2], "{command}");
    }
}

#[test]
fn one_of_format_1_is_converted_once_and_checked() {
    let sandbox = frozen::copy_of(1);
    sandbox.run("info store.semlm");
    let converted = listing(&sandbox.path("cache"));
    sandbox.run("info store.semlm");
    assert_eq!(listing(&sandbox.path("cache")), converted);
    let copy = converted.keys().find(|file| file.extension().is_some_and(|end| end == "semlm")).unwrap();
    std::fs::write(copy, "cut").unwrap();
    sandbox.run("verify store.semlm");

    let mut flipped = std::fs::read(sandbox.path("store.semlm")).unwrap();
    flipped[300] ^= 1;
    sandbox.write("flipped.semlm", flipped);
    assert_contains(&sandbox.error("predict flipped.semlm ngram home"), "flipped.semlm fails its checksum");
}

#[test]
fn a_query_opens_only_its_own_model_and_outlives_its_deletion() {
    let sandbox = prepared(200);
    let (store, folder) = (sandbox.store("s"), sandbox.path("s").canonicalize().unwrap());
    let open_files = || {
        let files = std::fs::read_dir("/proc/self/fd").unwrap().flatten().flat_map(|entry| entry.path().read_link());
        files.filter(|file| file.starts_with(&folder)).count()
    };
    (0..12).for_each(|number| _ = store.train(&format!("m{number}"), &Default::default()).unwrap());
    let (wanted, model) = (scores(&store, "m11").unwrap(), store.model("m11").unwrap());
    // RocksDB opens 16 tables of each family unasked, of the 70 that there are.
    assert!(open_files() < 60 && open_files() < listing(&folder).len() - 20, "{}", open_files());
    sandbox.run("drop s m11");
    sandbox.run("compact s");
    let lines = text(&mut Rng::with_seed(0), 12);
    let found = lines.lines().map(|line| model.score(line, &Default::default()).unwrap().log10);
    assert_eq!(Vec::from_iter(found), wanted);
    assert!(!model.predict("w1 _", &Default::default()).unwrap().is_empty());
}

#[test]
fn a_server_moves_to_a_replaced_snapshot_and_drops_no_request() {
    let sandbox = prepared(200);
    let server = Server::start(&sandbox, "s.semlm");
    let generation = || server.post("predict", json!({"model": "m", "query": "w1 _"})).json()["generation"].take();
    for round in 2..5 {
        sandbox.pipe("ingest s - --format sequences --train m", "w1 w2\n");
        std::thread::scope(|scope| {
            let asking = scope.spawn(|| while generation() != round {});
            match round {
                2 => _ = sandbox.run("snapshot s s.semlm --force"),
                3 => {
                    sandbox.run("snapshot s patch --since s.semlm");
                    sandbox.run("apply s.semlm patch s.semlm --force");
                }
                // As `cp` does, this cuts and rewrites the very file that is being read.
                _ => {
                    sandbox.run("snapshot s next.semlm");
                    sandbox.write("s.semlm", "");
                    let waiting =
                        scope.spawn(|| server.post("similar", json!({"model": "vectors", "token": "w1"})).json());
                    std::thread::sleep(std::time::Duration::from_millis(200));
                    std::fs::copy(sandbox.path("next.semlm"), sandbox.path("s.semlm")).unwrap();
                    waiting.join().unwrap();
                }
            }
            asking.join().unwrap();
        });
    }
}

#[test]
fn a_snapshot_of_models_holds_no_corpus_and_says_so() {
    let sandbox = prepared(200);
    assert_eq!(sandbox.json("snapshot s.semlm m.semlm --model m")["models"], json!(["m"]));
    sandbox.run("restore m.semlm r");
    sandbox.run("verify r");
    assert_eq!(sandbox.size("r"), (0, 0));
    assert_eq!(scores(&sandbox.store("r"), "m").unwrap(), scores(&sandbox.store("s"), "m").unwrap());
    assert_contains(&sandbox.error("train r m"), "no corpus");
    assert_contains(&sandbox.error("ingest r a.seq --train m"), "no corpus");
}

#[test]
fn restore_replaces_only_a_store_and_only_by_force() {
    let sandbox = prepared(20);
    sandbox.write("other/notes", "keep me");
    assert_contains(&sandbox.error("restore s.semlm other --force"), "is not a store");
    assert_contains(&sandbox.error("restore s.semlm s"), "--force");
    assert_contains(&sandbox.error("restore a.seq s --force"), "not a store or a snapshot");
    sandbox.run("drop s m");
    sandbox.write("s/CURRENT", "damaged");
    std::os::unix::fs::symlink("s", sandbox.path("link")).unwrap();
    sandbox.run("restore s.semlm link --force");
    assert_eq!(sandbox.json("verify s")["models"], sandbox.json("snapshot s all.semlm --force")["models"]);
    assert_eq!(sandbox.read("other/notes"), "keep me");
}

/// Each copy of a file with one bit of one byte flipped, and each that is cut short.
pub fn damaged_copies(intact: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..intact.len()).flat_map(|at| {
        let mut flipped = intact.to_vec();
        flipped[at] ^= 1 << (at % 8);
        [flipped, intact[..at].to_vec()]
    })
}

#[track_caller]
pub fn assert_names_damage(error: &Error, file: &str) {
    assert!(matches!(error, Error::Damaged(_) | Error::Input { .. }), "{error}");
    assert_contains(&error.to_string(), file);
}

#[test]
fn a_flipped_or_cut_snapshot_gives_an_error_or_the_right_answer() {
    let sandbox = prepared(3);
    let store = sandbox.store("in/bad.semlm");
    let answers = || {
        let similar = store.model("vectors").and_then(|model| model.similar("w1", 3));
        let (count, scores) = (store.count("w1", &Default::default()), scores(&store, "m"));
        [scores.map(|it| format!("{it:?}")), similar.map(|it| format!("{it:?}")), count.map(|it| format!("{it:?}"))]
    };
    let intact = std::fs::read(sandbox.path("s.semlm")).unwrap();
    sandbox.write("in/bad.semlm", &intact);
    let (right, mut answered) = (answers().map(Result::unwrap), 0);
    for damaged in damaged_copies(&intact) {
        sandbox.write("in/bad.semlm", damaged);
        for (answer, right) in answers().iter().zip(&right) {
            match answer {
                Ok(answer) => assert_eq!(answer, right),
                Err(error) => assert_names_damage(error, "bad.semlm"),
            }
            answered += usize::from(answer.is_ok());
        }
        assert_names_damage(&store.verify().unwrap_err(), "bad.semlm");
        assert_names_damage(
            &sandbox.store("in/r").restore(store.path(), &Default::default()).unwrap_err(),
            "bad.semlm",
        );
        assert_eq!(listing(&sandbox.path("in")).len(), 1);
    }
    assert!(answered > intact.len(), "a query reads only the pages that it needs");
}

#[test]
fn arbitrary_content_under_a_valid_checksum_never_panics() {
    let (sandbox, mut rng) = (frozen::copy_of(1), Rng::with_seed(2));
    let intact = zstd::decode_all(&std::fs::read(sandbox.path("small.semlm")).unwrap()[..]).unwrap();
    let restore = |content: &[u8]| {
        sandbox.write("in/odd.semlm", sealed(content));
        sandbox.store("in/r").restore(sandbox.path("in/odd.semlm"), &Default::default())
    };
    restore(&intact).unwrap();
    std::fs::remove_dir_all(sandbox.path("in/r")).unwrap();
    let version = intact.windows(9).position(|window| window == b"\"schema\":").unwrap() + 9;
    assert!(matches!(restore(&[&intact[..version], b"9", &intact[version..]].concat()), Err(Error::Version(_))));

    for round in 0..rounds("SEMLM_MUTATIONS", 24) {
        let (mut content, at) = (intact.clone(), rng.usize(..intact.len()));
        match round % 3 {
            0 => content.truncate(at),
            1 => content[at] = rng.u8(..),
            _ => rng.fill(&mut content[at..intact.len().min(at + 8)]),
        }
        if restore(&content).is_ok() {
            assert_ne!(round % 3, 0);
            let _ = (sandbox.store("in/r").verify(), scores(&sandbox.store("in/r"), "ngram"));
            std::fs::remove_dir_all(sandbox.path("in/r")).unwrap();
        }
        assert_eq!(listing(&sandbox.path("in")).len(), 1);
    }
}

#[test]
fn unpacking_evicts_old_copies_and_nothing_else() {
    let sandbox = frozen::copy_of(1);
    let old_copy = format!("{}-1", "0".repeat(32));
    let entries = [&old_copy, "backup.semlm", "2025-03"].map(|name| sandbox.path(&format!("cache/snapshots/{name}")));
    for entry in &entries {
        std::fs::create_dir_all(entry).unwrap();
        std::fs::File::open(entry).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    sandbox.run("info small.semlm");
    assert_eq!(entries.map(|entry| entry.exists()), [false, true, true]);
}

#[test]
fn a_snapshot_is_not_written_to_a_file_called_dash() {
    assert_contains(&prepared(20).stderr("snapshot s -", 2), "standard output");
}
